"""Itemsets and association rules of transactions, as tables in the user's words."""

from collections.abc import Sequence
from fractions import Fraction
from math import ceil
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from kdplan.data.baskets import Baskets
from kdplan.errors import BindingError, LimitError
from kdplan.operators.base import Context
from kdplan.operators.patterns import bitsets
from kdplan.operators.patterns.apriori import Itemsets, apriori
from kdplan.operators.patterns.associations import Association, confident_rules, significant_rules
from kdplan.operators.patterns.bitsets import Bits, Conjunction
from kdplan.operators.patterns.columns import Note, ignore
from kdplan.operators.patterns.settings import check_whole, share
from kdplan.operators.patterns.wording import ARROW

_SHORT_LIST = 20
_MAX_ITEMS = 4
_LEAST_COUNT = 3
# With no threshold given, one level gets this many candidates and words to intersect.
_CANDIDATES, _WORK = 400_000, 500_000_000


class _Mined(NamedTuple):
    names: NDArray[np.object_]  # Sorted.
    bits: Bits  # Rarest first.
    places: NDArray[np.intp]  # Of each bitset's name.
    itemsets: Itemsets


def frequent_itemsets(
    baskets: Baskets,
    *,
    min_support: float | None = None,
    max_items: int | None = None,
    max_patterns: int | None = None,
    significance: float = 0.05,
    unfiltered: bool = False,
    context: Context | None = None,
) -> pd.DataFrame:
    """Return itemsets, most frequent first: those that hold a significant rule, or all."""
    note = context.note if context else ignore
    check_whole(1 if unfiltered else 2, max_items=max_items)
    check_whole(1, max_patterns=max_patterns)
    mined = _mine(baskets, min_support, max_items, unfiltered, note)
    extra = {}
    if unfiltered:
        items, counts = _all_itemsets(mined)
        items, counts = items[1:], counts[1:]
    else:
        rules = _select(mined, Fraction(0), significance, max_items, max_patterns, note)
        items, counts = _describe(mined, [rule.antecedent + rule.consequent for rule in rules])
        extra["p_value"] = np.array([rule.p_value for rule in rules])
    order = np.argsort(-counts, kind="stable")[:max_patterns]
    if unfiltered and not len(order):
        note(f"No item is in a share of {min_support} of the transactions. Lower min_support.")
    return pd.DataFrame(
        {
            "rule": pd.array(_texts(items)[order], dtype="str"),
            "count": counts[order],
            "support": counts[order] / len(baskets),
            **{name: column[order] for name, column in extra.items()},
            "items": items[order],
        },
        copy=False,
    )


def association_rules(
    baskets: Baskets,
    *,
    min_support: float | None = None,
    min_confidence: float = 0.1,
    max_items: int | None = None,
    max_patterns: int | None = None,
    significance: float = 0.05,
    unfiltered: bool = False,
    context: Context | None = None,
) -> pd.DataFrame:
    """Return rules, greatest leverage first: a few significant and distinct ones, or all."""
    note = context.note if context else ignore
    check_whole(2, max_items=max_items)
    check_whole(1, max_patterns=max_patterns)
    confidence = share("min_confidence", min_confidence, zero=True)
    mined = _mine(baskets, min_support, max_items, unfiltered, note)
    if unfiltered:
        places = confident_rules(mined.itemsets, confidence)
        if not places.size:
            note("No rule meets the thresholds. Lower min_support or min_confidence.")
        return _rule_table(*_all_itemsets(mined), places, len(baskets), max_patterns)
    rules = _select(mined, confidence, significance, max_items, max_patterns, note)
    sides = [side for r in rules for side in (r.antecedent + r.consequent, *r[:2])]
    places = np.arange(len(sides)).reshape(-1, 3).T
    p_values = np.array([rule.p_value for rule in rules])
    return _rule_table(*_describe(mined, sides), places, len(baskets), None, p_value=p_values)


def _mine(
    baskets: Baskets, min_support: float | None, max_items: int | None, unfiltered: bool, note: Note
) -> _Mined:
    rows, words = len(baskets), bitsets.words_for(len(baskets))
    if min_support is None and unfiltered:
        raise BindingError("The unfiltered list needs a threshold. Give one: min_support=0.01.")
    basket, item = baskets.matrix.nonzero()
    sizes = np.bincount(item, minlength=len(baskets.items))
    if min_support is None:
        budget = max(10_000, min(_CANDIDATES, _WORK // words))
        too_many = np.sort(sizes)[: -ceil((2 * budget) ** 0.5) - 1]
        min_count = max(_LEAST_COUNT, too_many.max(initial=0) + 1)
    else:
        budget, min_count = None, max(1, ceil(share("min_support", min_support) * rows))
    frequent = np.flatnonzero(sizes >= min_count)
    if len(frequent) * words > bitsets.MAX_WORDS:
        raise LimitError(
            f"{len(frequent):,} frequent items in {rows:,} transactions are past the limit of "
            f"{8 * bitsets.MAX_WORDS:,} bytes. Raise min_support."
        )
    places = np.argsort(sizes[frequent], kind="stable")
    slots = np.full(len(sizes), -1)
    slots[frequent[places]] = np.arange(len(places))
    bits = bitsets.scatter(slots[item], basket, len(places), rows)
    longest = max_items or (None if unfiltered else _MAX_ITEMS)
    itemsets = apriori(bits, rows, int(min_count), max_items=longest, max_candidates=budget)
    if min_support is None and itemsets.min_counts[-1] > _LEAST_COUNT:
        floors = enumerate(itemsets.min_counts)
        told = ", ".join(f"{count:,} for {n} items" for n, count in floors if n > 1)
        note(
            f"To keep the search short, itemsets had to be in this many of the {rows:,} "
            f"transactions: {told or min_count}. Set min_support to choose the threshold."
        )
    return _Mined(np.array(baskets.items, object)[frequent], bits, places, itemsets)


def _select(
    mined: _Mined,
    confidence: Fraction,
    significance: float,
    max_items: int | None,
    limit: int | None,
    note: Note,
) -> list[Association]:
    share("significance", significance)
    rules = significant_rules(
        mined.bits,
        mined.itemsets,
        min_confidence=confidence,
        significance=significance,
        max_items=max_items or _MAX_ITEMS,
        limit=limit or _SHORT_LIST,
    )
    if not rules:
        note(
            "No items that meet the thresholds occur together more than chance explains. To list "
            "patterns untested, set unfiltered=True and a min_support."
        )
    return rules


def _all_itemsets(mined: _Mined) -> tuple[NDArray[np.object_], NDArray[np.int64]]:
    """Return the names and the count of every itemset, from the empty one."""
    named: list[tuple[str, ...]] = [()]
    for level in mined.itemsets.levels[1:]:
        columns = mined.names[np.sort(mined.places[level.members], axis=1).T]
        named += zip(*columns.tolist(), strict=True)
    return np.fromiter(named, object, len(named)), np.concatenate(mined.itemsets.counts)


def _describe(
    mined: _Mined, itemsets: Sequence[Conjunction]
) -> tuple[NDArray[np.object_], NDArray[np.int64]]:
    """Return the names and the counts of some itemsets."""
    named = [tuple(mined.names[np.sort(mined.places[list(items)])]) for items in itemsets]
    counts = [bitsets.count(bitsets.cover(mined.bits, items)) for items in itemsets]
    return np.fromiter(named, object, len(named)), np.array(counts, np.int64)


def _texts(itemsets: NDArray[np.object_]) -> NDArray[np.object_]:
    return np.fromiter(map(", ".join, itemsets.tolist()), object, len(itemsets))


def _rule_table(
    items: NDArray[np.object_],
    counts: NDArray[np.int64],
    places: NDArray[np.intp],
    rows: int,
    limit: int | None,
    **extra: Any,
) -> pd.DataFrame:
    """Tabulate rules, given the places of their itemsets, antecedents and consequents."""
    both, left, right = counts[places]
    order = np.lexsort((left, left * right - both * rows))[:limit]
    both, left, right = both[order], left[order], right[order]
    _, antecedent, consequent = places[:, order]
    texts = _texts(items)
    return pd.DataFrame(
        {
            "rule": pd.array(texts[antecedent] + ARROW + texts[consequent], dtype="str"),
            "count": both,
            "support": both / rows,
            "confidence": both / left,
            "lift": both * rows / (left * right),
            "leverage": (both * rows - left * right) / rows**2,
            **{name: column[order] for name, column in extra.items()},
            "antecedent": items[antecedent],
            "consequent": items[consequent],
        },
        copy=False,
    )
