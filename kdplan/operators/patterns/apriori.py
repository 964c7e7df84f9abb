"""Frequent itemsets, found level by level and counted on bitsets.

An itemset is a key if it is rarer than each of its subsets. All subsets of a key are keys, so an
itemset with a subset that is none needs no counting: it is as frequent as its rarest subset
(Bastide and others, "Mining frequent patterns with counting inference", 2000).
"""

from dataclasses import dataclass
from functools import reduce
from math import comb

import numpy as np
from numpy.typing import NDArray

from kdplan.errors import LimitError
from kdplan.operators.patterns import bitsets, lattice
from kdplan.operators.patterns.bitsets import Bits, Indices
from kdplan.operators.patterns.lattice import Level

MAX_ITEMSETS = 2_000_000
_MAX_WORK = 10**11  # Words to intersect for one level: some minutes.
_PROBED_ITEMS = 500
_JOIN_WORK = 16  # What generating a candidate costs, in words.


@dataclass(frozen=True, slots=True)
class Itemsets:
    """Itemsets and their counts, by length. Position 0 holds the empty itemset."""

    levels: tuple[Level, ...]
    counts: tuple[NDArray[np.int64], ...]
    min_counts: tuple[int, ...]  # Each length that was tried is complete down to this count.

    @property
    def rows(self) -> int:
        return int(self.counts[0][0])

    def without(self, length: int, places: Indices, dropped: tuple[int, ...]) -> Indices:
        """Return the places of some itemsets once the items at these positions are dropped."""
        for position in sorted(dropped, reverse=True):
            places = self.levels[length].subsets[places, position]
            length -= 1
        return places


def apriori(
    items: Bits,
    rows: int,
    min_count: int,
    *,
    max_items: int | None = None,
    max_candidates: int | None = None,
) -> Itemsets:
    """Return every itemset that at least `min_count` rows hold.

    With `max_candidates`, the threshold rises before each length until no more than that many
    candidates are left. The search is fastest with the rarest items first.

    >>> items = bitsets.pack(np.array([[1, 1, 0], [1, 1, 1], [0, 0, 1]], bool))
    >>> apriori(items, rows=3, min_count=2).levels[2].members.tolist()
    [[0, 1]]
    """
    max_items = max_items or len(items)
    sizes = bitsets.count(items)
    if max_candidates is None:
        _refuse_long_itemset(items[np.argsort(sizes)[-_PROBED_ITEMS:]], min_count, max_items)
    frequent = np.flatnonzero(sizes >= min_count)
    nothing = np.empty((1, 0), np.intp)
    levels = [Level(nothing, nothing), lattice.singles(frequent)]
    counts, min_counts = [np.array([rows]), sizes[frequent]], [min_count, min_count]
    keys = counts[1] < rows
    while len(levels) <= max_items:
        base = np.arange(len(levels[-1]))
        level = levels[-1]
        while max_candidates is not None and lattice.join_size(level) > max_candidates:
            min_count += 1 + min_count // 8
            kept = counts[-1] >= min_count
            base, level = np.flatnonzero(kept), levels[-1].take(kept)
        min_counts.append(min_count)
        if not lattice.join_size(level):
            break
        room = MAX_ITEMSETS - sum(map(len, levels[1:]))
        longer, sizes, keys = _next_level(
            items, level, counts[-1][base], keys[base], min_count, room
        )
        whole = level is levels[-1]
        levels.append(longer if whole else Level(longer.members, base[longer.subsets]))
        counts.append(sizes)
    return Itemsets(tuple(levels), tuple(counts), tuple(min_counts))


def _next_level(
    items: Bits, level: Level, known: NDArray, keys: NDArray, min_count: int, room: int
) -> tuple[Level, NDArray[np.int64], NDArray[np.bool_]]:
    """Return the frequent itemsets one item longer, their counts, and which are keys."""
    words = items.shape[1]
    if (size := lattice.join_size(level)) * (words + _JOIN_WORK) > _MAX_WORK:
        raise _too_low(f"{size:,} candidate itemsets of {level.members.shape[1] + 1} items")
    # Single precision is faster, and counts exactly up to 2**24.
    ones = np.ones(words, np.float32 if 64 * words <= 2**24 else np.float64)
    parts, counts, new_keys = [], [], []
    for subsets, last in lattice.candidates(level):
        rarest = reduce(np.minimum, map(known.take, subsets.T))
        unknown = np.flatnonzero(reduce(np.logical_and, map(keys.take, subsets.T)))
        sizes = rarest.copy()
        sizes[unknown] = bitsets.weigh_extensions(
            items, ones, level.members, subsets[unknown, -1], last[unknown]
        )
        kept = np.flatnonzero(sizes >= min_count)
        if (room := room - len(kept)) < 0:
            raise _too_low(f"more than {MAX_ITEMSETS:,} itemsets")
        parts.append(lattice.extend(level, subsets.take(kept, axis=0), last[kept]))
        counts.append(sizes[kept])
        new_keys.append((sizes < rarest)[kept])
    return lattice.concatenate(parts), np.concatenate(counts), np.concatenate(new_keys)


def _refuse_long_itemset(items: Bits, min_count: int, max_items: int) -> None:
    """Grow one itemset greedily: all its subsets are frequent, and may alone be too many."""
    length = 0
    while len(items) and length < 100:
        sizes = bitsets.count(items)
        best = sizes.argmax()
        if sizes[best] < min_count:
            break
        length += 1
        sizes[best] = 0
        items = items[sizes >= min_count] & items[best]
    if sum(comb(length, size) for size in range(1, min(length, max_items) + 1)) > MAX_ITEMSETS:
        raise _too_low(f"more than {MAX_ITEMSETS:,} itemsets, as {length} items occur together")


def _too_low(outcome: str) -> LimitError:
    return LimitError(
        f"This support threshold gives {outcome}, which is past the limit. "
        "Raise min_support or lower max_items."
    )
