"""Rows of one group, such as a patient's visits, are less evidence than as many independent rows.

The design effect of a test says how many rows are worth one. Counts are divided by it, as in Rao
and Scott's correction. It is 1 for independent rows, and a group's size if its rows are all alike.
"""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from kdplan.operators.patterns import bitsets
from kdplan.operators.patterns.bitsets import Bits, Floats, Indices
from kdplan.operators.patterns.significance import log_fisher


class Grouping:
    """The group of each row, numbered from 0."""

    def __init__(self, codes: Indices) -> None:
        self.codes, self.sizes = codes, np.bincount(codes)
        # How many other rows a row shares its group with, on average.
        self.mates = float(self.sizes @ self.sizes / len(codes) - 1)

    @classmethod
    def of(cls, groups: pd.Series | None) -> "Grouping | None":
        """Return the grouping of a table's rows, if it has groups."""
        return None if groups is None else cls(pd.factorize(groups, use_na_sentinel=False)[0])

    def among(self, rows: NDArray) -> "Grouping":
        """Return the grouping of some of the rows."""
        return Grouping(self.codes[rows])

    def likeness(self, values: NDArray) -> float:
        """Return the correlation between the values of two rows of one group, or 0 if negative."""
        centred = values - values.mean()
        totals, spread = np.bincount(self.codes, centred), centred @ centred
        if not (spread and self.mates):
            return 0.0
        return max(0.0, float(totals @ totals / spread - 1) / self.mates)

    def likenesses(self, sets: Bits) -> Floats:
        """Return the likeness of each set of rows."""
        return np.array([self.likeness(bitsets.unpack(rows, len(self.codes))) for rows in sets])

    def expected_effect(self, first: Any, second: Any) -> Any:
        """Return the design effect of comparing two variables, given the likeness of each.

        Moulton's product holds if all rows of a group are equally alike. Values that drift need
        up to the smaller likeness.
        """
        return 1 + self.mates * np.maximum(first * second, np.minimum(first, second))

    def effect(self, first: NDArray, second: NDArray) -> float:
        """Return that design effect, or more if the relation itself differs between groups."""
        products = (first - first.mean()) * (second - second.mean())
        expected = self.expected_effect(self.likeness(first), self.likeness(second))
        return max(float(expected), 1 + self.mates * self.likeness(products))

    def log_fisher(self, first: Bits, second: Bits, within: Bits | None = None) -> float:
        """Test the overlap of two sets of rows, among all rows or `within` a third set."""
        rows = len(self.codes)
        kept = np.arange(rows) if within is None else np.flatnonzero(bitsets.unpack(within, rows))
        one, other = (bitsets.unpack(bits, rows)[kept] for bits in (first, second))
        counts = np.array([(one & other).sum(), one.sum(), other.sum(), len(kept)])
        return float(log_fisher(*counts / self.among(kept).effect(one, other)))

    def prices(self, conditions: Bits, labels: Indices) -> Floats:
        """Return how many times the usual gain each condition needs to enter a rule list."""
        classes = [labels == label for label in np.unique(labels)]
        weights = [rows.var() + 1e-12 for rows in classes]
        of_labels = np.average([self.likeness(rows) for rows in classes], weights=weights)
        return self.expected_effect(self.likenesses(conditions), of_labels)
