"""Itemsets and association rules of transactions, as tables in the user's words."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import chain
from math import ceil
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from kdplan.data.baskets import Baskets
from kdplan.errors import BindingError, LimitError
from kdplan.operators.base import Context
from kdplan.operators.patterns import bitsets
from kdplan.operators.patterns.apriori import Itemsets, apriori
from kdplan.operators.patterns.associations import Association, confident_rules, significant_rules
from kdplan.operators.patterns.bitsets import Bits, Conjunction, Indices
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
    places: NDArray[np.int32]  # Of each bitset's name.
    itemsets: Itemsets


class _Listed(NamedTuple):
    """Itemsets by name. Arrow joins their texts, of which there may be millions."""

    items: NDArray[np.object_]  # Tuples of names.
    counts: NDArray[np.int64]
    members: pa.LargeListArray  # Places in `names`.
    names: pa.LargeStringArray

    def texts(self, places: Indices) -> pa.LargeStringArray:
        chosen = self.members.take(places)
        named = pa.LargeListArray.from_arrays(chosen.offsets, self.names.take(chosen.values))
        return pc.binary_join(named, _text(", "))


def _text(text: str) -> pa.Scalar:
    return pa.scalar(text, pa.large_string())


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
        listed = _list_all(mined)
    else:
        rules = _select(mined, Fraction(0), significance, max_items, max_patterns, note)
        listed = _list(mined, [rule.antecedent + rule.consequent for rule in rules])
        extra["p_value"] = np.array([rule.p_value for rule in rules])
    # Narrow integers sort fastest. Of all itemsets the empty one is first, and is left out.
    absences = (len(baskets) - listed.counts).astype(np.min_scalar_type(len(baskets)))
    order = np.argsort(absences, kind="stable")[int(unfiltered) :][:max_patterns]
    counts = listed.counts[order]
    if unfiltered and not len(order):
        note(f"No item is in a share of {min_support} of the transactions. Lower min_support.")
    return pd.DataFrame(
        {
            "rule": pd.array(listed.texts(order), dtype="str"),
            "count": counts,
            "support": counts / len(baskets),
            **{name: column[order] for name, column in extra.items()},
            "items": listed.items[order],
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
        return _rule_table(_list_all(mined), places, len(baskets), max_patterns)
    rules = _select(mined, confidence, significance, max_items, max_patterns, note)
    sides = [side for r in rules for side in (r.antecedent + r.consequent, *r[:2])]
    places = np.arange(len(sides)).reshape(-1, 3).T
    p_values = np.array([rule.p_value for rule in rules])
    return _rule_table(_list(mined, sides), places, len(baskets), None, p_value=p_values)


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
    return _Mined(np.array(baskets.items, object)[frequent], bits, places.astype(np.int32), itemsets)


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


def _list_all(mined: _Mined) -> _Listed:
    """List every itemset, level by level from the empty one."""
    blocks = [level.members for level in mined.itemsets.levels]
    return _listed(mined, blocks, np.concatenate(mined.itemsets.counts))


def _list(mined: _Mined, itemsets: Sequence[Conjunction]) -> _Listed:
    counts = [bitsets.count(bitsets.cover(mined.bits, items)) for items in itemsets]
    return _listed(mined, [np.array([items]) for items in itemsets], np.array(counts, np.int64))


def _listed(mined: _Mined, blocks: Sequence[Indices], counts: NDArray[np.int64]) -> _Listed:
    """Name the itemsets in some matrices, which have one itemset a row."""
    blocks = [np.sort(mined.places.take(block), axis=1) for block in blocks]
    tuples = (
        zip(*mined.names.take(block.T).tolist(), strict=True) if block.shape[1] else [()]
        for block in blocks
    )
    items = np.fromiter(chain.from_iterable(tuples), object, len(counts))
    lengths = np.repeat([0, *(b.shape[1] for b in blocks)], [1, *map(len, blocks)])
    flat = np.concatenate([mined.places[:0], *(block.ravel() for block in blocks)])
    members = pa.LargeListArray.from_arrays(lengths.cumsum(), flat)
    return _Listed(items, counts, members, pa.array(mined.names, pa.large_string()))


def _rule_table(
    listed: _Listed,
    places: NDArray[np.intp],
    rows: int,
    limit: int | None,
    **extra: Any,
) -> pd.DataFrame:
    """Tabulate rules, given the places of their itemsets, antecedents and consequents."""
    both, left, right = listed.counts[places]
    order = np.lexsort((left, left * right - both * rows))[:limit]
    both, left, right = both[order], left[order], right[order]
    _, antecedent, consequent = places[:, order]
    texts = pc.binary_join_element_wise(listed.texts(antecedent), listed.texts(consequent), _text(ARROW))
    return pd.DataFrame(
        {
            "rule": pd.array(texts, dtype="str"),
            "count": both,
            "support": both / rows,
            "confidence": both / left,
            "lift": both * rows / (left * right),
            "leverage": (both * rows - left * right) / rows**2,
            **{name: column[order] for name, column in extra.items()},
            "antecedent": listed.items[antecedent],
            "consequent": listed.items[consequent],
        },
        copy=False,
    )
