"""Itemsets and association rules of transactions, as tables in the user's words."""

from fractions import Fraction
from math import ceil, isqrt
from typing import NamedTuple

import numpy as np
import pandas as pd

from kdplan.data.baskets import Baskets
from kdplan.errors import BindingError, LimitError
from kdplan.operators.base import Context
from kdplan.operators.patterns import bitsets
from kdplan.operators.patterns.apriori import Itemsets, apriori
from kdplan.operators.patterns.associations import Association, confident_rules, significant_rules
from kdplan.operators.patterns.bitsets import Bits, Indices
from kdplan.operators.patterns.columns import Note, ignore
from kdplan.operators.patterns.grouping import Grouping
from kdplan.operators.patterns.listing import itemset_table, list_all, list_some, rule_table
from kdplan.operators.patterns.settings import check_whole, share

_SHORT_LIST = 20
_MAX_ITEMS = 4
_LEAST_COUNT = 3
# With no threshold given, one level gets this many candidates and words to intersect.
_CANDIDATES, _WORK = 400_000, 500_000_000


class _Mined(NamedTuple):
    names: list[str]  # The frequent items, rarest first.
    bits: Bits
    itemsets: Itemsets
    groups: pd.Series | None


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
    if unfiltered:
        if not mined.names:
            note(f"No item is in a share of {min_support} of the transactions. Lower min_support.")
        all_but_empty = slice(1, max_patterns and max_patterns + 1)
        return itemset_table(list_all(mined.itemsets, mined.names), len(baskets), all_but_empty)
    rules = _select(mined, Fraction(0), significance, max_items, max_patterns, note)
    listing = list_some([r.antecedent + r.consequent for r in rules], mined.bits, mined.names)
    p_values = np.array([rule.p_value for rule in rules])
    return itemset_table(listing, len(baskets), slice(None), p_value=p_values)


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
        listing = list_all(mined.itemsets, mined.names)
        return rule_table(listing, places, len(baskets), slice(max_patterns))
    rules = _select(mined, confidence, significance, max_items, max_patterns, note)
    sides = [side for r in rules for side in (r.antecedent + r.consequent, *r[:2])]
    places = np.arange(len(sides)).reshape(-1, 3).T
    p_values = np.array([rule.p_value for rule in rules])
    listing = list_some(sides, mined.bits, mined.names)
    return rule_table(listing, places, len(baskets), slice(None), p_value=p_values)


def _mine(
    baskets: Baskets, min_support: float | None, max_items: int | None, unfiltered: bool, note: Note
) -> _Mined:
    rows, words = len(baskets), bitsets.words_for(len(baskets))
    if min_support is None and unfiltered:
        raise BindingError("The unfiltered list needs a threshold. Give one: min_support=0.01.")
    basket, item = baskets.matrix.nonzero()
    sizes = np.bincount(item, minlength=len(baskets.items))
    if min_support is None:
        budget, min_count = max(10_000, min(_CANDIDATES, _WORK // words)), _LEAST_COUNT
        frequent = _telling_items(sizes, rows, isqrt(2 * budget), note)
    else:
        budget, min_count = None, max(1, ceil(share("min_support", min_support) * rows))
        frequent = np.flatnonzero(sizes >= min_count)
    if len(frequent) * words > bitsets.MAX_WORDS:
        raise LimitError(
            f"{len(frequent):,} frequent items in {rows:,} transactions are past the limit of "
            f"{8 * bitsets.MAX_WORDS:,} bytes. Raise min_support."
        )
    frequent = frequent[np.argsort(sizes[frequent], kind="stable")]
    slots = np.full(len(sizes), -1)
    slots[frequent] = np.arange(len(frequent))
    bits = bitsets.scatter(slots[item], basket, len(frequent), rows)
    longest = max_items or (None if unfiltered else _MAX_ITEMS)
    itemsets = apriori(bits, rows, min_count, max_items=longest, max_candidates=budget)
    if min_support is None and itemsets.min_counts[-1] > _LEAST_COUNT:
        floors = enumerate(itemsets.min_counts)
        told = ", ".join(f"{count:,} for {n} items" for n, count in floors if count > min_count)
        note(
            f"To keep the search short, itemsets had to be in this many of the {rows:,} "
            f"transactions: {told}. Set min_support to choose the threshold."
        )
    return _Mined([baskets.items[place] for place in frequent], bits, itemsets, baskets.groups)


def _telling_items(sizes: Indices, rows: int, most: int, note: Note) -> Indices:
    """Return the items that divide the transactions most evenly, and so allow most leverage."""
    rarer_side = np.minimum(sizes, rows - sizes)
    items = np.flatnonzero(rarer_side >= _LEAST_COUNT)
    if len(items) > most:
        note(
            f"To keep the search short, it used {most:,} of the {len(sizes):,} items, and not "
            "those in fewest or in nearly all transactions. Set min_support to choose."
        )
    return np.sort(items[np.argsort(-rarer_side[items], kind="stable")[:most]])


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
        grouping=Grouping.of(mined.groups),
    )
    if not rules:
        note(
            "No items that meet the thresholds occur together more than chance explains. To list "
            "patterns untested, set unfiltered=True and a min_support."
        )
    return rules
