"""Follow keys from many rows at once, in pieces small enough to stay in memory."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import pandas as pd

from kdplan.data.relational.database import Database
from kdplan.operators.relational.paths import Hop, Path, split_at_fan

PIECE = 2**17  # Joined rows.


@dataclass(frozen=True, eq=False)
class Groups:
    """The rows that each of some starting rows reaches, one group after another."""

    sizes: np.ndarray
    rows: np.ndarray
    cutoffs: np.ndarray | None  # For each group, the latest time that it may see.

    @cached_property
    def bounds(self) -> np.ndarray:
        return _running(self.sizes)

    @cached_property
    def owners(self) -> np.ndarray:
        """The group of each row."""
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    def reduce(self, operation: np.ufunc, values: np.ndarray, empty: float = np.nan) -> np.ndarray:
        """Combine the values of each group's rows."""
        filled = self.sizes > 0
        combined = np.full(len(self.sizes), empty, dtype=np.float64)
        combined[filled] = operation.reduceat(values, self.bounds[:-1][filled], dtype=np.float64)
        return combined

    def each_row(self) -> "Groups":
        """Return every row as a group of its own, which keeps its cutoff."""
        cutoffs = None if self.cutoffs is None else np.repeat(self.cutoffs, self.sizes)
        return Groups(np.ones(len(self.rows), np.intp), self.rows, cutoffs)

    def keeping(self, mask: np.ndarray) -> "Groups":
        if mask.all():
            return self
        return Groups(np.diff(_running(mask)[self.bounds]), self.rows[mask], self.cutoffs)


def of_examples(database: Database) -> Groups:
    """Return a group for each example, which holds its own row."""
    rows, times = database.rows, database.times.get(database.schema.main)
    return Groups(np.ones(len(rows), np.intp), rows, None if times is None else times[rows])


def walk(database: Database, path: Path, groups: Groups) -> Iterator[Groups]:
    """Yield what the groups reach by a path, as an inner join would, some groups at a time."""
    if not path:
        yield groups
        return
    for reached in (_down if path[0].down else _up)(database, path[0], groups):
        if reached.cutoffs is not None and (times := database.times.get(path[0].end)) is not None:
            reached = reached.keeping(
                times[reached.rows] <= np.repeat(reached.cutoffs, reached.sizes)
            )
        yield from walk(database, path[1:], reached)


def walk_once(database: Database, path: Path) -> tuple[Iterator[Groups], np.ndarray | slice]:
    """Walk from the examples, but only once for those that share a parent and a cutoff.

    Also return the group of each example.
    """
    ups, rest = split_at_fan(path)
    (start,) = walk(database, ups, of_examples(database))
    if not ups or not rest:
        return walk(database, rest, start), slice(None)
    anchors = np.full(len(start.sizes), -1)
    anchors[start.sizes > 0] = start.rows
    keys = anchors + 1
    if start.cutoffs is not None:
        keys = keys * (len(keys) + 1) + pd.factorize(start.cutoffs)[0] + 1
    _, first, group_of = np.unique(keys, return_index=True, return_inverse=True)
    anchors, cutoffs = anchors[first], None if start.cutoffs is None else start.cutoffs[first]
    shared = Groups((anchors >= 0).astype(np.intp), anchors[anchors >= 0], cutoffs)
    return walk(database, rest, shared), group_of


def _up(database: Database, hop: Hop, groups: Groups) -> Iterator[Groups]:
    parents = database.joins[hop.link].parents[groups.rows]
    yield Groups(groups.sizes, parents, groups.cutoffs).keeping(parents >= 0)


def _down(database: Database, hop: Hop, groups: Groups) -> Iterator[Groups]:
    bounds, children = database.joins[hop.link].children
    firsts = bounds[groups.rows]
    fans = bounds[groups.rows + 1] - firsts
    before = _running(fans)  # For each row, how many children come before its own.
    edges = before[groups.bounds]
    cuts = np.flatnonzero(np.diff(edges[:-1] // PIECE)) + 1
    for start, end in pairwise([0, *cuts.tolist(), len(groups.sizes)]):
        own = slice(groups.bounds[start], groups.bounds[end])
        places = np.repeat(firsts[own] - before[own], fans[own])
        places += np.arange(edges[start], edges[end])
        cutoffs = None if groups.cutoffs is None else groups.cutoffs[start:end]
        yield Groups(np.diff(edges[start : end + 1]), children[places], cutoffs)


def _running(counts: np.ndarray) -> np.ndarray:
    totals = np.zeros(len(counts) + 1, np.intp)
    np.cumsum(counts, out=totals[1:])
    return totals
