"""Apriori's candidate generation (Agrawal and Srikant, 1994), a whole level at a time.

It serves any search in which a conjunction is worth a look only if all its subsets were.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from kdplan.operators.patterns.bitsets import Indices

_BATCH = 50_000
_LARGEST_TABLE = 4_000_000


@dataclass(frozen=True, slots=True)
class Level:
    """Conjunctions of one length, in lexical order."""

    members: Indices
    subsets: Indices  # [i, j] is the place of conjunction i without member j, one level down.

    def __len__(self) -> int:
        return len(self.members)

    def take(self, kept: NDArray[np.bool_]) -> "Level":
        return Level(self.members.compress(kept, axis=0), self.subsets.compress(kept, axis=0))


def singles(members: Indices) -> Level:
    """Return the first level. The level below it holds only the empty conjunction."""
    return Level(members[:, None], np.zeros((len(members), 1), np.intp))


def concatenate(parts: Sequence[Level]) -> Level:
    """Put the batches of one level together."""
    members = np.concatenate([part.members for part in parts])
    return Level(members, np.concatenate([part.subsets for part in parts]))


def join_size(level: Level) -> int:
    """Return an upper bound on the size of the next level."""
    siblings = np.bincount(level.subsets[:, -1])
    return int(siblings @ (siblings - 1)) // 2


def candidates(level: Level) -> Iterator[tuple[Indices, Indices]]:
    """Yield, in batches, the longer conjunctions whose subsets are all in `level`.

    A batch gives each candidate's subsets, of which the last is its prefix, and its last member.
    """
    parent, last = level.subsets[:, -1].copy(), level.members[:, -1].copy()
    later = np.searchsorted(parent, parent, side="right") - np.arange(1, len(level) + 1)
    ends = later.cumsum()
    width = int(last.max()) + 1
    finder = _Finder(parent * width + last, (int(level.subsets.max()) + 1) * width)
    start = 0
    while ends[-1] > (done := ends[start] - later[start]):
        stop = int(np.searchsorted(ends, done + _BATCH)) + 1
        lefts = np.arange(start, min(stop, len(level)))
        left = lefts.repeat(later[lefts])
        offsets = lefts + 1 - (ends[lefts] - later[lefts] - done)
        right = np.arange(len(left)) + offsets.repeat(later[lefts])
        others: list[Indices] = []
        for column in level.subsets.T[:-1]:
            places = finder.find(column[left] * width + last[right])
            found = np.flatnonzero(places >= 0)
            left, right = left[found], right[found]
            others = [part[found] for part in (*others, places)]
        yield np.column_stack([*others, right, left]), last[right]
        start = min(stop, len(level) - 1)


def extend(level: Level, subsets: Indices, last: Indices) -> Level:
    """Spell out some candidates."""
    return Level(np.column_stack([level.members.take(subsets[:, -1], axis=0), last]), subsets)


class _Finder:
    """Finds the places of keys in a sorted array, or -1, by a table where one is small."""

    def __init__(self, keys: Indices, bound: int) -> None:
        self.keys = keys
        self.table = None
        if bound <= _LARGEST_TABLE:
            self.table = np.full(bound, -1, np.int32)
            self.table[keys] = np.arange(len(keys))

    def find(self, wanted: Indices) -> NDArray:
        if self.table is not None:
            return self.table.take(wanted)
        places = np.searchsorted(self.keys, wanted)
        return np.where(self.keys.take(places, mode="clip") == wanted, places, -1)
