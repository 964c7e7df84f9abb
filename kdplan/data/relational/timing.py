"""When each row came to be, so that no example sees a later one."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from kdplan.data.cells import count, matches, quote, sample
from kdplan.data.columns import Column, convert_new
from kdplan.data.dates import ANY_DATE
from kdplan.data.habits import Habits
from kdplan.data.inference import infer
from kdplan.data.relational.layout import split_name
from kdplan.data.roles import read_time
from kdplan.data.table import Table
from kdplan.errors import DataError
from kdplan.shapes import listed


def stated_times(time: Any, tables: Collection[str], main: str) -> dict[str, str | None]:
    """Return the time column of each table that was named; None says that it has none."""
    if isinstance(time, Mapping):
        time = [table if column is None else f"{table}.{column}" for table, column in time.items()]
    stated: dict[str, str | None] = {}
    for name in listed(time):
        table, column = split_name(name, tables, "as a time")
        if stated.setdefault(table, column) != column:
            raise DataError(f"The table {table!r} was given two times. Name one column of it.")
    if stated and stated.get(main) is None:
        raise DataError(
            f"The examples, in {main!r}, have no time to compare other rows with. "
            f'Name that too: time=["{main}.COLUMN", ...].'
        )
    return stated


def dates_among(table: Table, names: Collection[str]) -> list[str]:
    """Return which keys or dropped columns hold dates: these tell the time, though no features."""
    written = {name: table.cells[name].dropna() for name in names}
    return [
        name
        for name, cells in written.items()
        if cells.dtype.kind == "M"
        or (len(cells) and matches(sample(cells), ANY_DATE).sum() > min(len(cells), 250) / 2)
    ]


def likely_time(table: str, names: Collection[str], dates: list[str], own: Column) -> str | None:
    """Return the time of a table for which none was named: leaving it out would show the future."""
    if own.name in names:
        return own.name
    if len(dates) > 1 or (dates and own.kind != "dates"):
        raise DataError(
            f"It is unclear when the rows of {table!r} became known: it has the dates "
            f'{quote(dates)}. Add "{table}.{dates[0]}" to the list in time=, or just "{table}" '
            "if all its rows were always known."
        )
    return next(iter(dates), None)


def time_column(cells: pd.Series, habits: Habits, kind: str | None) -> tuple[Column, np.ndarray]:
    """Return how a time is read, and its values."""
    converted, _ = infer(cells, habits, kind if kind in ("numbers", "dates") else None)
    if converted.column.kind not in ("numbers", "dates"):
        read_time(cells, habits, kind)  # It refuses whatever is not a code such as 007.
        converted, _ = infer(cells, habits, "numbers")
    column = converted.column
    if column.time_zone in (None, "UTC"):
        return column, as_numbers(converted.values)
    column = replace(column, time_zone="UTC")  # Tables may keep the clocks of different places.
    return column, as_numbers(convert_new(cells, column, habits))


def as_numbers(values: Any) -> np.ndarray:
    """Return times as floats, which hold the microseconds of this era exactly."""
    values = np.asarray(values)
    if values.dtype.kind != "M":
        return values.astype(np.float64, copy=False)
    return np.where(np.isnat(values), np.nan, values.astype("M8[us]").astype(np.float64))


def check_comparable(columns: Mapping[str, Column], main: str) -> None:
    """Refuse times that are dates in one table and numbers in another."""
    for table, column in columns.items():
        if column.kind != columns[main].kind:
            raise DataError(
                f"The time {table}.{column.name} holds {column.kind}, but {main}."
                f"{columns[main].name} holds {columns[main].kind}. Write both in the same way."
            )


def time_notes(
    columns: Mapping[str, Column], times: Mapping[str, np.ndarray], tables: Collection[str]
) -> list[str]:
    """Say which rows an example can see."""
    named = quote((f"{table}.{column.name}" for table, column in columns.items()), 20)
    notes = [f"No feature uses a row later than its example, by the times {named}."]
    if timeless := [table for table in tables if table not in columns]:
        notes.append(f"These tables have no time, so all their rows count: {quote(timeless, 20)}.")
    for table, values in times.items():
        if gaps := int(np.isnan(values).sum()):
            notes.append(f"No example sees the {count(gaps, 'row')} of {table!r} with no time.")
    return notes
