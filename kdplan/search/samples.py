"""Cheaper stand-ins for a cross-validation: fewer folds, and fewer rows."""

import math
from typing import Any

import numpy as np

from kdplan.execution.splits import Splits
from kdplan.operators.table import Table

_FEWEST_TESTED = 2_000  # With fewer rows, luck would choose among the candidates.
_FEWEST_TRAINED = 1_000
_FEW_CLASSES = 10


def as_dear(rows: int, examples: Table) -> int:
    """Return how many of these examples take about as long to learn as so many ordinary ones.

    Boosting and linear models do their work again for each class.
    """
    classes = 0 if examples.classes is None else len(examples.classes)
    return max(rows * _FEW_CLASSES // max(classes, _FEW_CLASSES), 1)


def sample(examples: Table, rows: Any, size: int, seed: int) -> Any:
    """Return some of these rows, in order: each class at least once, and then in proportion."""
    if size >= len(rows):
        return rows
    shuffled = np.random.default_rng(seed).permutation(rows)
    if examples.classes is not None:
        labels = examples.y[shuffled]
        order, counts = np.argsort(labels, kind="stable"), np.bincount(labels)
        place = np.arange(len(rows)) - np.repeat(np.cumsum(counts) - counts, counts)
        shuffled = shuffled[order[np.argsort(place / counts[labels[order]], kind="stable")]]
        size = max(size, int(np.count_nonzero(counts)))
    return np.sort(shuffled[:size])


def rung(examples: Table, splits: Splits, size: int, seed: int) -> Splits:
    """Return one fold that trains on `size` rows. All sizes test the same rows."""
    train, test = splits.folds[-1]
    fold = sample(examples, train, size, seed), sample(examples, test, _FEWEST_TESTED, seed)
    return Splits((fold,), "a sample", sampled=True)


def affordable(examples: Table, splits: Splits, fits: float, seed: int) -> Splits:
    """Cut a cross-validation down to the work of about this many of its folds."""
    every, fewest_tested = len(splits.folds), as_dear(_FEWEST_TESTED, examples)
    count = min(max(int(fits), math.ceil(fewest_tested * every / len(splits.rows))), every)
    # The last folds, since time-ordered ones then train on the most.
    kept = Splits(splits.folds[-count:], splits.method)
    method = splits.method if count == every else f"{count} of the folds of {splits.method}"
    size = max(int(kept.train_rows * fits / count), as_dear(_FEWEST_TRAINED, examples))
    if size > 0.7 * kept.train_rows:  # So small a saving is not worth the doubt.
        return Splits(kept.folds, method)
    tested = max(size // 2, _FEWEST_TESTED)
    folds = tuple(
        (sample(examples, train, size, seed), sample(examples, test, tested, seed))
        for train, test in kept.folds
    )
    return Splits(folds, f"{method}, training on {size:,} rows", sampled=True)
