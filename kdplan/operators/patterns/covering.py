"""An ordered list of classification rules, learned by sequential covering.

Each rule is the conjunction whose classes differ most from those of all the rows still uncovered,
in log-likelihood, less the cost of naming its conditions. The gain is discounted by the rule's
size, since rows that a broad and impure rule takes cannot be told apart later. Last, the list
as a whole is pruned.
"""

from collections.abc import Callable
from functools import cache, partial
from itertools import combinations
from math import log
from typing import NamedTuple

import numpy as np
from scipy.special import xlogy

from kdplan.operators.patterns import bitsets
from kdplan.operators.patterns.beam import beam_search
from kdplan.operators.patterns.bitsets import Bits, Conjunction, Floats, Indices

_BEAM_WIDTH = 10
_MIN_ROWS = 2


class Rule(NamedTuple):
    """A conjunction, and the rows of each class that it is the first to cover."""

    conditions: Conjunction
    counts: tuple[int, ...]


def learn_rules(
    conditions: Bits,
    labels: Indices,
    *,
    depth: int,
    limit: int,
    choices: int | None = None,
    lengths: Floats | None = None,
) -> list[Rule]:
    """Return up to `limit` rules, then one with no conditions. Labels are numbered from 0.

    `choices` is the number of conditions to price a rule by, if some are near copies of others.
    `lengths` gives the share of that price that each condition pays, if some are simpler.

    >>> labels = np.repeat([0, 1], 20)
    >>> learn_rules(bitsets.pack(labels[None, :] == 1), labels, depth=2, limit=5)
    [Rule(conditions=(0,), counts=(0, 20)), Rule(conditions=(), counts=(20, 0))]
    """
    left = np.bincount(labels).astype(float)
    # Each word holds rows of one class, so one matrix product counts all classes.
    parts = bitsets.regroup(conditions, [np.flatnonzero(labels == c) for c in range(len(left))])
    bits = np.hstack(parts)
    classes = np.eye(len(left)).repeat([part.shape[1] for part in parts], axis=0)
    cost = log(max(choices or len(conditions), 2))
    whole, open_bits = left, bits.copy()
    rules: list[Conjunction] = []
    while len(rules) < limit and np.count_nonzero(left) > 1:
        score = partial(_score, left=left, cost=cost, rules_left=limit - len(rules))
        found = beam_search(
            open_bits, classes, score, depth=depth, width=_BEAM_WIDTH, lengths=lengths
        )
        if not found or found[0][0] <= 0:
            break
        rules.append(found[0][1])
        rows = bitsets.cover(open_bits, rules[-1])
        open_bits &= ~rows
        left = left - bitsets.weigh(rows, classes)
    cover = cache(partial(bitsets.cover, bits))

    def tally(rules: list[Conjunction]) -> Floats:
        """Count the classes that each rule takes, and those that none does."""
        covers = np.array([np.zeros(len(classes), np.uint64), *map(cover, rules)])
        taken = bitsets.weigh(np.bitwise_or.accumulate(covers), classes)
        return np.diff(taken, axis=0, append=[whole])

    rules = _prune(rules, tally, cost * (np.ones(len(bits)) if lengths is None else lengths))
    counts = tally(rules).astype(int).tolist()
    return [Rule(rule, tuple(row)) for rule, row in zip([*rules, ()], counts, strict=True)]


def _prune(
    rules: list[Conjunction], tally: Callable[[list[Conjunction]], Floats], costs: Floats
) -> list[Conjunction]:
    """Drop rules and conditions, one at a time, while the list is then worth no less."""

    def worth(rules: list[Conjunction]) -> float:
        counts = tally(rules)
        return _fit(counts, counts.sum(axis=1)).sum() - sum(costs[list(r)].sum() for r in rules)

    while rules:
        shorter = [rules[:i] + rules[i + 1 :] for i in range(len(rules))]
        for i, rule in enumerate(rules):
            parts = combinations(rule, len(rule) - 1)
            shorter += [[*rules[:i], part, *rules[i + 1 :]] for part in parts if part]
        if worth(best := max(shorter, key=worth)) < worth(rules):
            break
        rules = best
    return rules


def _score(counts: Floats, length: int, *, left: Floats, cost: float, rules_left: int) -> Floats:
    size = counts @ np.ones(len(left))
    gain = _fit(counts, size) + _fit(left - counts, left.sum() - size) - _fit(left, left.sum())
    gain -= cost * length
    # The fewer rules are left, the more each must cover.
    discount = np.maximum(size, 1) ** (1 - 1 / rules_left)
    usable = (size >= _MIN_ROWS) & (size < left.sum())
    return np.where(usable, np.where(gain > 0, gain / discount, gain), -np.inf)


def _fit(counts: Floats, size: Floats) -> Floats:
    """Return the log-likelihood of class counts under their own shares."""
    return xlogy(counts, counts) @ np.ones(counts.shape[-1]) - xlogy(size, size)
