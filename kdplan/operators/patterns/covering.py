"""An ordered list of classification rules, learned by sequential covering.

Each rule is the conjunction whose classes differ most from those of all the rows still uncovered,
in log-likelihood, less the cost of naming its conditions. The gain is discounted by the rule's
size, since rows that a broad and impure rule takes cannot be told apart later.
"""

from functools import partial
from math import log
from typing import NamedTuple

import numpy as np
from scipy.special import xlogy

from kdplan.operators.patterns import bitsets
from kdplan.operators.patterns.beam import beam_search
from kdplan.operators.patterns.bitsets import Bits, Conjunction, Floats, Indices

_BEAM_WIDTH = 10
_SIZE_DISCOUNT = 0.9
_CONDITION_COST = 1.1  # As a share of the logarithm of the number of conditions.
_MIN_ROWS = 2


class Rule(NamedTuple):
    """A conjunction, and the rows of each class that it is the first to cover."""

    conditions: Conjunction
    counts: tuple[int, ...]


def learn_rules(
    conditions: Bits, labels: Indices, *, depth: int, limit: int, choices: int | None = None
) -> list[Rule]:
    """Return up to `limit` rules, then one with no conditions. Labels are numbered from 0.

    `choices` is the number of conditions to price a rule by, if some are near copies of others.

    >>> labels = np.repeat([0, 1], 20)
    >>> learn_rules(bitsets.pack(labels[None, :] == 1), labels, depth=2, limit=5)
    [Rule(conditions=(0,), counts=(0, 20)), Rule(conditions=(), counts=(20, 0))]
    """
    left = np.bincount(labels).astype(float)
    # Each word holds rows of one class, so one matrix product counts all classes.
    parts = bitsets.regroup(conditions, [np.flatnonzero(labels == c) for c in range(len(left))])
    bits = np.hstack(parts)
    classes = np.eye(len(left)).repeat([part.shape[1] for part in parts], axis=0)
    cost = _CONDITION_COST * log(max(choices or len(conditions), 2))
    rules: list[Rule] = []
    while len(rules) < limit and np.count_nonzero(left) > 1:
        score = partial(_score, left=left, cost=cost, rules_left=limit - len(rules))
        found = beam_search(bits, classes, score, depth=depth, width=_BEAM_WIDTH)
        if not found or found[0][0] <= 0:
            break
        rows = bitsets.cover(bits, found[0][1])
        counts = bitsets.weigh(rows, classes)
        rules.append(Rule(found[0][1], tuple(map(int, counts))))
        bits &= ~rows
        left = left - counts
    return [*rules, Rule((), tuple(map(int, left)))]


def _score(counts: Floats, length: int, *, left: Floats, cost: float, rules_left: int) -> Floats:
    size = counts @ np.ones(len(left))
    gain = _fit(counts, size) + _fit(left - counts, left.sum() - size) - _fit(left, left.sum())
    gain -= cost * length
    discount = np.maximum(size, 1) ** (_SIZE_DISCOUNT * (1 - 1 / rules_left))
    usable = (size >= _MIN_ROWS) & (size < left.sum())
    return np.where(usable, np.where(gain > 0, gain / discount, gain), -np.inf)


def _fit(counts: Floats, size: Floats) -> Floats:
    """Return the log-likelihood of class counts under their own shares."""
    return xlogy(counts, counts) @ np.ones(counts.shape[-1]) - xlogy(size, size)
