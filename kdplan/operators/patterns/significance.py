"""Tests of dependence, and the correction for having searched. Chances are natural logarithms."""

from math import comb, log

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln

from kdplan.operators.patterns.bitsets import Bits, Floats, count

SAME_ROWS = 0.7  # Patterns whose rows correlate more than this tell one story.
_EXACT_TERMS = 4


def log_fisher(both: ArrayLike, first: ArrayLike, second: ArrayLike, rows: ArrayLike) -> Floats:
    """Bound from above the chance that two random sets of these sizes share `both` rows or more.

    This is Fisher's one-sided exact test. The ratio of each term of the tail to the one before
    it falls, so after a few terms a geometric series bounds the rest, closely where it matters.

    >>> round(float(np.exp(log_fisher(3, 3, 3, 6))), 6)
    0.05
    """
    both, first, second, rows = (np.asarray(x, float) for x in (both, first, second, rows))
    only_first, only_second, neither = first - both, second - both, rows - first - second + both
    margins = sum(gammaln(x + 1) for x in (first, second, rows - first, rows - second))
    cells = sum(gammaln(x + 1) for x in (both, only_first, only_second, neither, rows))
    positive = both * rows > first * second
    term, tail = positive * 1.0, 0.0
    for step in range(_EXACT_TERMS + 1):
        # Counts that were divided by a design effect are not whole, and may step below 0.
        ratio = np.maximum(only_first - step, 0) * np.maximum(only_second - step, 0)
        ratio = ratio / (both + step + 1)
        ratio = ratio * positive / (neither + step + 1)
        tail = tail + (term if step < _EXACT_TERMS else term / np.maximum(1 - ratio, 1e-300))
        term = term * ratio
    return np.where(positive, np.minimum(margins - cells + np.log(tail + ~positive), 0), 0)


def correlation(first: Bits, second: Bits, rows: int) -> Floats:
    """Return the correlation between being in one set and being in the other."""
    left, right, both = (count(bits) / rows for bits in (first, second, first & second))
    return (both - left * right) / np.sqrt(left * (1 - left) * right * (1 - right))


def log_search_space(choices: int, length: int, lengths: int) -> float:
    """Return Bonferroni's factor for a pattern of `length` out of so many choices.

    Each of the `lengths` searched gets an equal part of the risk, so that short patterns do not
    pay for the many long ones (Webb, "Layered critical values", 2008).
    """
    return log(lengths * comb(choices, length))
