"""From related tables to a Database: settle the keys and roles, then type and join the tables."""

import os
from collections.abc import Collection, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from kdplan.data.building import Request, check_kinds, read_examples
from kdplan.data.columns import Column
from kdplan.data.dataset import Dataset
from kdplan.data.habits import Habits
from kdplan.data.options import Options
from kdplan.data.relational import timing
from kdplan.data.relational.attributes import read_attributes
from kdplan.data.relational.database import Database
from kdplan.data.relational.joining import check_unique, join
from kdplan.data.relational.request import Plan, make_plan
from kdplan.data.relational.schema import DatabaseSchema, TableSchema
from kdplan.data.relational.sources import MANIFEST, is_dict_of_tables, is_sql, open_source
from kdplan.data.screening import copy_notes
from kdplan.data.table import Table
from kdplan.errors import DataError


def accepts(source: Any) -> bool:
    """Whether a source shows by itself that it holds related tables."""
    if isinstance(source, Database) or is_sql(source) or is_dict_of_tables(source):
        return True
    if not isinstance(source, str | PathLike):
        return False
    path = Path(source)
    return path.name == MANIFEST or os.path.exists(os.path.expanduser(path / MANIFEST))


def read(source: Any, request: Request, options: Options) -> Database:
    """Return the tables that keys join to the table of the target."""
    if isinstance(source, Database):
        return _unchanged(source, request)
    check_kinds(request.kinds)
    opened = open_source(source, options)
    plan = make_plan(opened, request)
    tables = opened.load({table: plan.named(table) for table in plan.tables})
    plan.check_columns(tables)
    notes = [*opened.notes, *plan.notes, *(n for table in tables.values() for n in table.notes)]
    cells = {name: table.cells for name, table in tables.items()}
    for name, key in plan.keys.primary.items():
        if key and not any((k.parent, k.parent_columns) == (name, key) for k in plan.keys.links):
            check_unique(cells[name], key, name)
    joins, frames, columns = {}, {}, {}
    for link in plan.keys.links:
        joins[link], found = join(link, cells)
        notes += found
    for name in tables:
        frames[name], columns[name], found = read_attributes(name, tables, plan, options)
        notes += found
    clocks, times = _read_times(tables, columns, plan, options)
    notes += timing.time_notes(clocks, times, tables) if times else []
    examples = _examples(tables[plan.main], plan, times.get(plan.main), options)
    notes += examples.notes
    if examples.target is not None and len(frames[plan.main].columns):
        own = frames[plan.main].iloc[examples.features["row"]].add_prefix(f"{plan.main}.")
        notes += copy_notes(own.reset_index(drop=True), examples.target)
    schema = DatabaseSchema(
        main=plan.main,
        tables={n: TableSchema(plan.key(n), columns[n], clocks.get(n)) for n in tables},
        links=plan.keys.links,
        options=options,
        reading=plan.reading | options.stated(),
    )
    return Database(
        tables=frames,
        ids={name: cells[name][list(plan.key(name))] for name in tables},
        joins=joins,
        times=times,
        examples=examples,
        schema=schema,
        notes=tuple(dict.fromkeys(notes)),
        name=opened.name,
    )


def _unchanged(database: Database, request: Request) -> Database:
    same = all(
        isinstance(given, str | list | dict) and given == database.schema.reading.get(role)
        for role, given in request.roles.items()
    )
    if not same or request.drop or request.kinds or request.keys:
        raise DataError(
            "This database has been read already. Give the target and the other options to the "
            "call of read() that reads its source."
        )
    return database


def _read_times(
    tables: Mapping[str, Table],
    columns: Mapping[str, Collection[Column]],
    plan: Plan,
    options: Options,
) -> tuple[dict[str, Column], dict[str, np.ndarray]]:
    clocks: dict[str, Column] = {}
    times = {}
    for name in sorted(tables, key=lambda name: name != plan.main) if plan.times else ():
        table, column = tables[name], plan.times.get(name)
        if name not in plan.times:
            dates = [column.name for column in columns[name] if column.kind == "dates"]
            dates = dates or timing.dates_among(table, plan.named(name))
            column = timing.likely_time(name, list(table.cells), dates, clocks[plan.main])
        if column is not None:
            kind = plan.kinds.get((name, column))
            if clocks and not table.cells[column].count():
                kind = clocks[plan.main].kind
            read = timing.time_column(table.cells[column], Habits(table, options), kind)
            clocks[name], times[name] = read
    timing.check_comparable(clocks, plan.main)
    return clocks, times


def _examples(table: Table, plan: Plan, time: np.ndarray | None, options: Options) -> Dataset:
    roles: dict[str, Any] = dict(plan.roles)
    if time is not None:
        roles["time"] = pd.Series(time, name=plan.times[plan.main])
    kinds = {column: kind for (name, column), kind in plan.kinds.items() if name == plan.main}
    return read_examples(table, Request(roles=roles, kinds=kinds), options)
