"""Where to cut a numeric column. Cuts are round numbers, so a rule means exactly what it says."""

from collections.abc import Callable, Sequence
from math import floor, log10
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from kdplan.operators.patterns.wording import range_text, value_text

_SLACK = 0.1  # How far, as a share of an interval, a cut may move to reach a rounder number.


class Distribution(NamedTuple):
    """The distinct finite values of a column, rising, and the rows up to and including each."""

    values: NDArray
    ranks: NDArray[np.intp]


def distribution(column: NDArray) -> Distribution:
    """Sort and count a column."""
    ordered = np.sort(column[np.isfinite(column)])
    ends = np.ones(len(ordered), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=ends[:-1])
    return Distribution(ordered[ends], np.flatnonzero(ends) + 1)


def equal_frequency(spread: Distribution, intervals: int) -> list[float]:
    """Return cuts with about equally many rows between them. Ties are never split.

    >>> equal_frequency(distribution(np.arange(1.0, 100.0)), 3)
    [34.0, 70.0]
    """
    values, ranks = spread
    if len(values) <= intervals:
        return [roundest(values[i], values[i + 1]) for i in range(len(values) - 1)]
    inner, done = ranks[:-1], 0
    cuts: list[float] = []
    for remaining in range(intervals, 1, -1):
        step = (int(ranks[-1]) - done) / remaining
        start = int(inner.searchsorted(done, "right"))
        if start == len(inner):
            break
        aim = done + step
        first = int(inner.searchsorted(int(aim - _SLACK * step), "right"))
        last = int(inner.searchsorted(int(aim + _SLACK * step), "right")) - 1
        if first > last:  # A run of ties spans the window: take its nearer end.
            ends = [end for end in (last, first) if start <= end < len(inner)]
            first = last = min(ends, key=lambda end: abs(int(inner[end]) - aim))
        cuts.append(roundest(values[first], values[last + 1]))
        done = int(ranks[values.searchsorted(values.dtype.type(cuts[-1])) - 1])
    return cuts


def equal_width(spread: Distribution, intervals: int) -> list[float]:
    """Return cuts about equally far apart.

    >>> equal_width(distribution(np.array([0.0, 1.0, 2.0, 91.0])), 3)
    [30.0, 60.0]
    """
    low, high = float(spread.values[0]), float(spread.values[-1])
    step = high / intervals - low / intervals
    aims = [low + step * i for i in range(1, intervals)]
    return sorted({roundest(aim - _SLACK * step, aim + _SLACK * step) for aim in aims})


def roundest(above: float, at_most: float) -> float:
    """Return the number with the fewest digits in a range that is open below.

    >>> roundest(17.2, 23.9), roundest(0.1, 0.2), roundest(-3.0, 8.0)
    (20.0, 0.2, 0.0)
    """
    # Through text, a single-precision 0.7 becomes the 0.7 that its owner would type.
    above, at_most = float(str(above)), float(str(at_most))
    if above < 0 <= at_most:
        return 0.0
    middle = above / 2 + at_most / 2
    coarsest = -floor(log10(max(abs(above), abs(at_most))))
    for digits in range(coarsest, coarsest + 17):
        for near in (middle, at_most):
            if above < (cut := round(near, digits)) <= at_most:
                return cut
    return at_most


class Binning(NamedTuple):
    """A learned way to turn one numeric column into categories."""

    points: Sequence[float]
    cut: bool  # The points are cuts between intervals; otherwise each is a category of its own.

    def categories(self, name: str, column: NDArray) -> pd.Categorical:
        """Return ordered categories whose labels are statements about the column."""
        points = np.array(self.points, column.dtype)
        if self.cut:
            ends = zip([None, *self.points], [*self.points, None], strict=True)
            labels = [range_text(name, low, high) for low, high in ends]
            codes = np.where(np.isnan(column), -1, points.searchsorted(column, "right"))
        else:
            labels = [f"{name} = {value_text(point)}" for point in self.points]
            codes = pd.Index(points).get_indexer(column + 0)
        return pd.Categorical.from_codes(codes, pd.Index(labels, dtype="str"), ordered=True)


def learn_binning(
    column: NDArray, intervals: int, cutter: Callable[[Distribution, int], list[float]]
) -> Binning:
    """Cut a column, unless it has so few values that each can stand for itself."""
    spread = distribution(column)
    if len(spread.values) <= intervals:
        return Binning([float(str(value)) for value in spread.values], cut=False)
    return Binning(cutter(spread, intervals), cut=True)
