"""Deal examples into folds."""

from typing import Any

import numpy as np

Split = tuple[Any, Any]  # The positions to train on, and those to test on.


def deal(units: Any, strata: Any, count: int, seed: int | None) -> Any:
    """Return each row's fold. Rows of one unit stay together, and strata are spread evenly.

    Units are numbered from 0 without holes, and count as of their first row's stratum.

    >>> deal(np.array([0, 0, 1, 2]), np.array([0, 0, 0, 1]), 2, seed=0)
    array([0, 0, 1, 0])
    """
    sizes = np.bincount(units)
    stratum = np.empty(len(sizes), dtype=np.intp)
    stratum[units[::-1]] = strata[::-1]
    shuffled = np.random.default_rng(seed).permutation(len(sizes))
    order = shuffled[np.lexsort((-sizes[shuffled], stratum[shuffled]))]
    fold = np.empty(len(sizes), dtype=np.intp)
    fold[order] = np.arange(len(sizes)) % count
    return fold[units]


def inner_folds(y: Any, classes: bool, count: int, seed: int | None, groups: Any) -> list[Split]:
    """Return folds for a learner's own tuning, whose training parts each hold every class."""
    strata = y if classes else np.zeros(len(y), dtype=np.intp)
    units = np.arange(len(y)) if groups is None else np.unique(groups, return_inverse=True)[1]
    fold = deal(units, strata, count, seed)
    held = np.zeros((strata.max() + 1, count), dtype=bool)
    held[strata, fold] = True
    fold[held.sum(axis=1)[strata] == 1] = -1  # A class that is in one fold only is never tested.
    tested = np.unique(fold[fold >= 0])
    return [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in tested]
