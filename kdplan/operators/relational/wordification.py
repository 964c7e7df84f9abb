"""Wordification (Perovšek, Vavpetič, Kranjc, Cestnik and Lavrač 2015).

An example is a document. Each related row adds a word for its table, for each of its values, and
for each pair of them. A word weighs its count times the log of its rarity in the training examples.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from heapq import nlargest
from itertools import combinations, islice
from typing import Any

import numpy as np
import pandas as pd

from kdplan.data.cells import spell
from kdplan.operators.base import Context, Operator
from kdplan.operators.relational.base import (
    note_copies,
    note_limit,
    summarise,
    whole,
    with_own_columns,
)
from kdplan.operators.relational.columns import Columns
from kdplan.operators.relational.paths import Path, Reach, reaches
from kdplan.operators.relational.statistics import Tally
from kdplan.operators.relational.summaries import Count, Summary
from kdplan.operators.relational.walking import Groups
from kdplan.operators.table import Table

_MOST_LABELS = 100  # Of one column.
_MOST_PAIRS = 200  # Of the columns of one table.


@dataclass(frozen=True)
class Letters:
    """A column as a few terms: its common values, or the intervals between some cuts."""

    table: str
    column: str
    labels: tuple[Any, ...] = ()
    cuts: tuple[float, ...] = ()

    def __len__(self) -> int:
        return len(self.labels) or len(self.cuts) + 1

    def term(self, code: int) -> str:
        if self.labels:
            return f"{self.column} = {spell(self.labels[code])}"
        if code == len(self.cuts):
            return f"{self.column} > {spell(self.cuts[-1])}"
        above = f"{spell(self.cuts[code - 1])} < " if code else ""
        return f"{above}{self.column} <= {spell(self.cuts[code])}"

    def codes(self, columns: Columns, rows: np.ndarray) -> np.ndarray:
        if self.labels:
            coded = columns.coded(self.table, self.column)
            return np.append(pd.Index(self.labels).get_indexer(coded.labels), -1)[coded.codes[rows]]
        values = columns.numbers(self.table, self.column)[rows]
        return np.where(np.isnan(values), -1, np.searchsorted(self.cuts, values))


@dataclass(frozen=True)
class Words:
    """Some of the words that one or two columns spell together."""

    parts: tuple[Letters, ...]
    words: tuple[int, ...] = ()

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(map(len, self.parts))

    def spelled(self, codes: list[np.ndarray]) -> np.ndarray:
        """Return the word of each row, or -1, given its term in each part."""
        words = codes[0] if len(codes) == 1 else codes[0] * self.shape[1] + codes[1]
        return np.where(np.minimum(codes[0], codes[-1]) < 0, -1, words)

    def names(self, path: str) -> list[str]:
        each = (zip(self.parts, np.unravel_index(w, self.shape), strict=True) for w in self.words)
        return [f"{path}({', '.join(part.term(int(c)) for part, c in terms)})" for terms in each]

    def values(self, columns: Columns, groups: Groups) -> list[Any]:
        words = self.spelled([part.codes(columns, groups.rows) for part in self.parts])
        return list(Tally(groups, words, int(np.prod(self.shape))).counts(np.array(self.words)))


class Wordification(Operator):
    """One row for each example: its own columns, and the weights of the commonest words."""

    def __init__(self, join_depth: int = 2, feature_limit: int = 1000, intervals: int = 4) -> None:
        self.join_depth = whole("join_depth", join_depth, 1)
        self.feature_limit = whole("feature_limit", feature_limit, 1)
        self.intervals = whole("intervals", intervals, 2)

    def fit(self, *inputs: Any, context: Context) -> Table:
        columns, room = Columns(inputs[0]), self.feature_limit
        self.paths_: list[tuple[Path, str, list[Summary]]] = []
        for reach in reaches(columns.database, self.join_depth, context):
            itself = [] if reach.is_single or not room else [Count()]
            room -= len(itself)
            found, is_all = _vocabulary(reach, columns, self.intervals, room)
            self.paths_.append((reach.path, reach.name, [*itself, *found]))
            room -= sum(len(words.words) for words in found)
            if not is_all:
                note_limit(self.feature_limit, context)
                break
        counts, documents = self._counts(columns), len(columns.database)
        holders = (np.count_nonzero(count) for count in counts)
        # The 1 keeps a word that every example has, since how often still tells them apart.
        self.weights_ = [float(np.log(documents / n) + 1) if n else 0.0 for n in holders]
        self.kept_ = [i for i, count in enumerate(counts) if np.ptp(count)]
        return note_copies(self._table(columns, counts), inputs[0], context)

    def apply(self, *inputs: Any) -> Table:
        columns = Columns(inputs[0])
        return self._table(columns, self._counts(columns))

    def _counts(self, columns: Columns) -> list[np.ndarray]:
        return [v for path, _, found in self.paths_ for v in summarise(columns, path, found)]

    def _table(self, columns: Columns, counts: list[np.ndarray]) -> Table:
        names = [n for _, path, found in self.paths_ for words in found for n in words.names(path)]
        weights = [counts[i] * self.weights_[i] for i in self.kept_]
        return with_own_columns(columns.database, [names[i] for i in self.kept_], weights)


def _vocabulary(
    reach: Reach, columns: Columns, intervals: int, room: int
) -> tuple[list[Words], bool]:
    """Return the words of a path that are used most, single ones first, and whether that is all."""
    rows = np.flatnonzero(reach.visits)
    codes = {part: part.codes(columns, rows) for part in _letters(reach, columns, intervals)}
    pairs = list(islice(combinations(codes, 2), _MOST_PAIRS))
    kinds, uses = [Words(parts) for parts in (*zip(codes), *pairs)], []
    for position, kind in enumerate(kinds):
        used = np.bincount(kind.spelled([codes[p] for p in kind.parts]) + 1, reach.visits[rows])[1:]
        uses += [(-len(kind.parts), used[w], position, int(w)) for w in np.flatnonzero(used > 1)]
    chosen: dict[int, list[int]] = {}
    for position, word in sorted(use[2:] for use in nlargest(room, uses)):
        chosen.setdefault(position, []).append(word)
    found = [replace(kinds[position], words=tuple(words)) for position, words in chosen.items()]
    return found, len(uses) <= room


def _letters(reach: Reach, columns: Columns, intervals: int) -> Iterator[Letters]:
    table, visits = reach.table, reach.visits
    for name in reach.columns(columns.database):
        dtype = columns.database.tables[table][name].dtype
        if dtype == "category" or (dtype.kind == "f" and columns.may_be_codes(table, name, visits)):
            coded = columns.coded(table, name)
            if labels := coded.labels[coded.commonest(visits, _MOST_LABELS)].tolist():
                yield Letters(table, name, labels=tuple(labels))
        elif dtype.kind == "f":
            values = columns.numbers(table, name)
            values = values[(visits > 0) & ~np.isnan(values)]
            shares = np.arange(1, intervals) / intervals
            if len(values):
                cuts = np.unique(np.quantile(values, shares, method="lower"))
                yield Letters(table, name, cuts=tuple(cuts.tolist()))
