"""Aggregates of every group at once. As in SQL, gaps are passed over."""

import numpy as np

from kdplan.operators.relational.walking import Groups

OF_NUMBERS = ("mean", "min", "max", "sum", "std", "skew")


def of_numbers(groups: Groups, values: np.ndarray) -> list[np.ndarray]:
    """Return `OF_NUMBERS`, each missing where a group has too few values. `values` is used up."""
    gaps = np.flatnonzero(np.isnan(values))
    low = groups.reduce(np.fmin if len(gaps) else np.minimum, values)
    high = groups.reduce(np.fmax if len(gaps) else np.maximum, values)
    n = groups.sizes.astype(np.float64)
    if len(gaps):
        n -= np.diff(np.searchsorted(gaps, groups.bounds))
        values[gaps] = 0
    with np.errstate(all="ignore"):
        total = np.where(n > 0, groups.reduce(np.add, values), np.nan)
        mean = np.where(low == high, low, total / n)
        # Powers of the values themselves would lose a small spread beside a large mean.
        values -= np.repeat(mean, groups.sizes)
        values[gaps] = 0
        powers = values * values
        second = groups.reduce(np.add, powers)
        powers *= values
        third = groups.reduce(np.add, powers)
        std = np.where(n > 1, np.sqrt(second / (n - 1)), np.nan)
        skew = np.where(second > 0, n * np.sqrt(n - 1) / (n - 2) * third / second**1.5, 0)
    found = [mean, low, high, total, std, np.where(n > 2, skew, np.nan)]
    return [np.where(np.isinf(part), np.nan, part) for part in found]


class Tally:
    """How often each group holds each code. The code -1 is a gap."""

    def __init__(self, groups: Groups, codes: np.ndarray, width: int) -> None:
        self._count, self._width = len(groups.sizes), width
        cells = groups.owners * (width + 1) + codes + 1
        if self._count * width <= 8 * len(cells):
            counts = np.bincount(cells)
            cells = np.flatnonzero(counts)
            counts = counts[cells]
        else:
            cells, counts = np.unique(cells, return_counts=True)
        owners, codes = np.divmod(cells, width + 1)
        known = codes > 0
        self._owners, self._codes, self._counts = owners[known], codes[known] - 1, counts[known]

    def distinct(self) -> np.ndarray:
        return np.bincount(self._owners, minlength=self._count)

    def mode(self) -> np.ndarray:
        """Return the commonest code, the lowest of equals, or -1."""
        best = np.zeros(self._count, np.intp)
        np.maximum.at(best, self._owners, (self._counts + 1) * self._width - 1 - self._codes)
        return np.where(best > 0, self._width - 1 - best % max(self._width, 1), -1)

    def counts(self, codes: np.ndarray) -> np.ndarray:
        """Return a row of counts for each of some codes; -1 stands for one that no row has."""
        place = np.full(self._width + 1, len(codes))
        place[codes] = np.arange(len(codes))
        counts = np.zeros((len(codes) + 1, self._count))
        counts[place[self._codes], self._owners] = self._counts
        return counts[:-1]
