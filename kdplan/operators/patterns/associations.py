"""Association rules from frequent itemsets: all of them, or a few that chance does not explain."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import combinations
from math import exp, log
from typing import NamedTuple

import numpy as np

from kdplan.errors import LimitError
from kdplan.operators.patterns import bitsets
from kdplan.operators.patterns.apriori import Itemsets
from kdplan.operators.patterns.bitsets import Bits, Conjunction, Floats, Indices
from kdplan.operators.patterns.grouping import Grouping
from kdplan.operators.patterns.significance import (
    SAME_ROWS,
    correlation,
    log_fisher,
    log_search_space,
)

MAX_RULES = 2_000_000
_LEAST_PART = 0.2  # Of a rule's gain in confidence, what each item must account for.


class Association(NamedTuple):
    """A significant rule."""

    antecedent: Conjunction
    consequent: Conjunction
    p_value: float  # Corrected for the search.


def confident_rules(itemsets: Itemsets, min_confidence: Fraction) -> Indices:
    """Return each rule's itemset, antecedent and consequent, in three rows.

    Itemsets are numbered through all levels, from the empty one.
    """
    starts = np.cumsum([0, *map(len, itemsets.levels)])
    found, total = [np.empty((3, 0), np.intp)], 0
    for length in range(2, len(itemsets.levels)):
        everything = np.arange(len(itemsets.levels[length]))
        for moved, places, left in _splits(itemsets, length, everything, (), min_confidence):
            if (total := total + len(places)) > MAX_RULES:
                raise LimitError(
                    f"These thresholds give more than {MAX_RULES:,} rules, which is past the "
                    "limit. Raise min_support or min_confidence, or lower max_items."
                )
            right = itemsets.without(length, places, tuple(set(range(length)) - set(moved)))
            lengths = [length, length - len(moved), len(moved)]
            found.append(np.stack([places, left, right]) + starts[lengths, None])
    return np.concatenate(found, axis=1)


def _splits(
    itemsets: Itemsets, length: int, places: Indices, moved: tuple[int, ...], least: Fraction
) -> Iterator[tuple[tuple[int, ...], Indices, Indices]]:
    """Move one more item to the consequent in each way. Confidence can only fall as it grows."""
    if len(moved) == length - 1:
        return
    for position in range(moved[-1] + 1 if moved else 0, length):
        grown = (*moved, position)
        left = itemsets.without(length, places, grown)
        whole, part = itemsets.counts[length][places], itemsets.counts[length - len(grown)][left]
        kept = _confident(whole, part, least)
        if kept.any():
            yield grown, places[kept], left[kept]
            yield from _splits(itemsets, length, places[kept], grown, least)


def _confident(whole: np.ndarray, antecedent: np.ndarray, least: Fraction) -> np.ndarray:
    return whole * least.denominator >= antecedent * least.numerator


def significant_rules(
    items: Bits,
    itemsets: Itemsets,
    *,
    min_confidence: Fraction,
    significance: float,
    max_items: int,
    limit: int,
    grouping: Grouping | None = None,
) -> list[Association]:
    """Return the significant rules of most leverage, no two about mostly the same rows.

    Every item of the antecedent must raise the chance of the consequent, given the other items
    (Webb, "Discovering significant patterns", 2007). The consequent is then widened by the
    items that are in all the rule's rows and in few others, so that a bundle shows whole.
    """
    effects = None
    if grouping:  # These weed out most rules at once. The few that remain are tested one by one.
        likeness = grouping.likenesses(items)
        effects = grouping.expected_effect(likeness[:, None], likeness)
    scored = [
        _productive(itemsets, length, min_confidence, max_items, log(significance), effects)
        for length in range(2, len(itemsets.levels))
    ]
    if not scored:
        return []
    table = np.concatenate(scored)
    chosen: list[Association] = []
    taken = np.empty((0, items.shape[1]), np.uint64)
    order = np.lexsort(-table[:, [6, 2, 1, 0]].T)
    everything = bitsets.pack(np.ones(itemsets.rows, bool))
    # An item and its complement divide the rows in one way, and give mirror images of a rule.
    divisions = [min(item.tobytes(), (item ^ everything).tobytes()) for item in items]
    told: set[frozenset[bytes]] = set()
    for *_, log_p, length, place, position in table[order]:
        members = itemsets.levels[int(length)].members[int(place)].tolist()
        rows = bitsets.cover(items, members)
        topic = frozenset(divisions[member] for member in members)
        if topic in told or (correlation(taken, rows, itemsets.rows) > SAME_ROWS).any():
            continue
        consequent = members.pop(int(position))
        if grouping:
            chance = _log_grouped(items, members, consequent, grouping)
            log_p = max(log_p, chance + _penalty(itemsets, int(length), max_items))
            if log_p > log(significance):
                continue
        told.add(topic)
        taken = np.vstack([taken, rows])
        implied = _companions(items, itemsets.rows, rows) - set(members)
        chosen.append(Association(tuple(members), tuple({consequent} | implied), exp(log_p)))
        if len(chosen) == limit:
            break
    return chosen


def _log_grouped(items: Bits, antecedent: list[int], consequent: int, grouping: Grouping) -> float:
    """Return the worst test of a rule: as a whole, and of each item given the others."""
    tests = [grouping.log_fisher(bitsets.cover(items, antecedent), items[consequent])]
    for item in antecedent if len(antecedent) > 1 else ():
        others = bitsets.cover(items, [other for other in antecedent if other != item])
        tests.append(grouping.log_fisher(items[item], items[consequent], others))
    return max(tests)


def _penalty(itemsets: Itemsets, length: int, max_items: int) -> float:
    return log(length) + log_search_space(len(itemsets.levels[1]), length, max_items - 1)


def _productive(
    itemsets: Itemsets,
    length: int,
    least: Fraction,
    max_items: int,
    log_risk: float,
    effects: Floats | None,
) -> Floats:
    """Return a row for each significant rule of one length and with one item as consequent.

    The columns are leverage, rarity, confidence, log p, length, the itemset's place and the
    consequent's position. `effects` has the design effect of each pair of items.
    """
    counts, level, rows = itemsets.counts, itemsets.levels[length], itemsets.rows
    if not len(level):
        return np.empty((0, 7))
    penalty = _penalty(itemsets, length, max_items)
    whole = counts[length][:, None]
    antecedent = counts[length - 1][level.subsets]
    consequent = counts[1][np.searchsorted(itemsets.levels[1].members[:, 0], level.members)]
    confidence = whole / antecedent
    needed = _LEAST_PART * (confidence - consequent / rows)
    log_p = np.where(_confident(whole, antecedent, least), -np.inf, np.inf)
    for i, j in combinations(range(length), 2):
        live = np.flatnonzero(np.minimum(log_p[:, i], log_p[:, j]) <= log_risk)
        context = counts[length - 2][itemsets.without(length, live, (i, j))]
        sizes = [whole[live, 0], antecedent[live, i], antecedent[live, j], context]
        if effects is not None:
            effect = effects[level.members[live, i], level.members[live, j]]
            sizes = [size / effect for size in sizes]
        test = log_fisher(*sizes)
        for side, other in ((i, j), (j, i)):
            gain = confidence[live, side] - antecedent[live, other] / context
            chance = np.where(gain >= needed[live, side], test + penalty, np.inf)
            log_p[live, side] = np.maximum(log_p[live, side], chance)
    place, position = np.nonzero(log_p <= log_risk)
    both, left, right = whole[place, 0], antecedent[place, position], consequent[place, position]
    worst = np.maximum(log_p[place, position], log_fisher(both, left, right, rows) + penalty)
    columns = [both * rows - left * right, -both, both / left, worst, np.full(len(place), length)]
    return np.column_stack([*columns, place, position])[worst <= log_risk]


def _companions(items: Bits, total: int, rows: Bits) -> set[int]:
    """Return the items that are in all of these rows and in few others."""
    sizes, size = bitsets.count(items), bitsets.count(rows)
    always = np.flatnonzero((bitsets.count(items & rows) == size) & (sizes < total))
    return set(always[correlation(items[always], rows, total) > SAME_ROWS].tolist())
