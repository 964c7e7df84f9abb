"""What can be said of the rows at the end of a path. Each summary makes a few features."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import pandas as pd

from kdplan.data.cells import spell
from kdplan.operators.relational import statistics
from kdplan.operators.relational.columns import DATE_PARTS, DAY, Columns
from kdplan.operators.relational.paths import Hop, Reach
from kdplan.operators.relational.walking import Groups, walk

_OUTER = ("mean", "min", "max", "std")


class Summary(Protocol):
    def names(self, path: str) -> list[str]:
        """Return the name of each feature, given that of the path."""

    def values(self, columns: Columns, groups: Groups) -> list[Any]:
        """Return each feature, with a value for each group."""


@dataclass(frozen=True)
class Count:
    """How many rows there are."""

    def names(self, path: str) -> list[str]:
        return [f"count({path})"]

    def values(self, columns: Columns, groups: Groups) -> list[Any]:
        return [groups.sizes.astype(np.float64)]


@dataclass(frozen=True)
class Value:
    """A column of the one row. A date is told as by `Span`."""

    table: str
    column: str
    unit: str = ""

    def names(self, path: str) -> list[str]:
        name = f"{path}.{self.column}"
        return [f"{self.unit}({name})" if self.unit else name]

    def values(self, columns: Columns, groups: Groups) -> list[Any]:
        if columns.database.tables[self.table][self.column].dtype != "category":
            values = _known_numbers(columns, self.table, self.column, groups)
            return [_in_unit(groups.reduce(np.add, values), self.unit, groups)]
        coded = columns.coded(self.table, self.column)
        codes = groups.reduce(np.add, coded.codes[groups.rows], -1).astype(np.intp)
        return [pd.Categorical.from_codes(codes, coded.labels)]


@dataclass(frozen=True)
class Numbers:
    """The statistics of a column of numbers."""

    table: str
    column: str

    def names(self, path: str) -> list[str]:
        return [f"{function}({path}.{self.column})" for function in statistics.OF_NUMBERS]

    def values(self, columns: Columns, groups: Groups) -> list[Any]:
        return statistics.of_numbers(groups, columns.numbers(self.table, self.column)[groups.rows])


@dataclass(frozen=True)
class Span:
    """The first and last date: as an age in days at the example's time, or as days since 1970."""

    table: str
    column: str
    unit: str

    def names(self, path: str) -> list[str]:
        return [f"{self.unit}({end}({path}.{self.column}))" for end in ("min", "max")]

    def values(self, columns: Columns, groups: Groups) -> list[Any]:
        dates = _known_numbers(columns, self.table, self.column, groups)
        return [
            _in_unit(groups.reduce(end, dates), self.unit, groups) for end in (np.fmin, np.fmax)
        ]


def _known_numbers(columns: Columns, table: str, column: str, groups: Groups) -> np.ndarray:
    return columns.known(table, column, groups, columns.numbers(table, column), np.nan)


def _in_unit(values: np.ndarray, unit: str, groups: Groups) -> np.ndarray:
    if unit == "age" and groups.cutoffs is not None:
        values = groups.cutoffs - values
    return values / DAY if unit else values


@dataclass(frozen=True)
class Labels:
    """How many distinct values there are, the commonest, and how often some occur."""

    table: str
    column: str
    part: str = ""
    counted: tuple[Any, ...] = ()

    def names(self, path: str) -> list[str]:
        name = f"{self.part}({path}.{self.column})" if self.part else f"{path}.{self.column}"
        counts = (f"count({name} = {spell(label)})" for label in self.counted)
        return [f"distinct({name})", f"mode({name})", *counts]

    def values(self, columns: Columns, groups: Groups) -> list[Any]:
        coded = columns.coded(self.table, self.column, self.part)
        codes = columns.known(self.table, self.column, groups, coded.codes, -1)
        tally = statistics.Tally(groups, codes, len(coded.labels))
        if columns.database.tables[self.table][self.column].dtype == "category":
            mode = pd.Categorical.from_codes(tally.mode(), coded.labels, validate=False)
        else:
            mode = np.append(coded.labels.to_numpy(np.float64), np.nan)[tally.mode()]
        counts = tally.counts(coded.labels.get_indexer(list(self.counted)))
        return [tally.distinct().astype(np.float64), mode, *counts]


@dataclass(frozen=True)
class Nested:
    """Statistics of a summary that each row has of its own children."""

    hop: Hop
    label: str
    inner: Count | Numbers

    def names(self, path: str) -> list[str]:
        return [f"{f}({path}.{name})" for name in self.inner.names(self.label) for f in _OUTER]

    def values(self, columns: Columns, groups: Groups) -> list[Any]:
        pieces = walk(columns.database, (self.hop,), groups.each_row())
        inner = zip(*(self.inner.values(columns, piece) for piece in pieces), strict=True)
        outer = (statistics.of_numbers(groups, np.concatenate(parts)) for parts in inner)
        return [found[statistics.OF_NUMBERS.index(f)] for found in outer for f in _OUTER]


def summaries_of(reach: Reach, columns: Columns, counted: int) -> Iterator[Summary]:
    """Yield the summaries that suit a path. The training examples settle which values count."""
    database, table = columns.database, reach.table
    clock = database.schema.tables[database.schema.main].time
    unit = "age" if clock and clock.kind == "dates" else "days"
    if not reach.is_single:
        yield Count()
    for name in reach.columns(database):
        dtype = database.tables[table][name].dtype
        if reach.is_single:
            yield Value(table, name, unit * (dtype.kind == "M"))
            continue
        if dtype.kind == "M":
            yield Span(table, name, unit)
            yield from (Labels(table, name, part) for part in DATE_PARTS)
            continue
        if dtype.kind == "f":
            yield Numbers(table, name)
        if dtype == "category" or (counted and columns.may_be_codes(table, name, reach.visits)):
            coded = columns.coded(table, name)
            common = coded.labels[coded.commonest(reach.visits, counted)]
            yield Labels(table, name, counted=tuple(common.tolist()))
