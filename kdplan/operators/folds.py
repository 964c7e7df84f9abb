"""Deal examples into folds."""

from typing import Any

import numpy as np

Split = tuple[Any, Any]  # The positions to train on, and those to test on.


def deal(units: Any, strata: Any, count: int, seed: int | None) -> Any:
    """Return each row's fold. Rows of one unit stay together, and strata are spread evenly.

    Units are numbered from 0 without holes, and count as of their first row's stratum.

    >>> deal(np.array([0, 0, 1, 2, 3]), np.array([0, 0, 0, 1, 1]), 2, seed=0)[:3]
    array([0, 0, 1])
    """
    sizes = np.bincount(units)
    stratum = np.empty(len(sizes), dtype=np.intp)
    stratum[units[::-1]] = strata[::-1]
    shuffled = np.random.default_rng(seed).permutation(len(sizes))
    order = shuffled[np.lexsort((-sizes[shuffled], stratum[shuffled]))]
    fold = np.empty(len(sizes), dtype=np.intp)
    fold[order] = np.arange(len(sizes)) % count
    return fold[units]


def inner_folds(y: Any, classes: bool, count: int, seed: int | None) -> list[Split]:
    """Return folds for a learner's own tuning, whose training parts each hold every class."""
    fold = deal(np.arange(len(y)), y if classes else np.zeros(len(y)), count, seed)
    if classes:
        fold[np.bincount(y)[y] == 1] = -1
    return [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in set(fold) - {-1}]
