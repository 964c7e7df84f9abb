"""Insert rows so that what is there stays, and no two writers can deadlock."""

import json
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from operator import itemgetter
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from kdplan.experience import schema

Row = tuple[sa.Table, tuple[Any, ...]]  # The values are in the order of the table's columns.


def write(connection: sa.Connection, rows: Iterable[Row]) -> None:
    """Insert rows, in an order that is the same for every writer."""
    by_table = defaultdict(list)
    for table, values in rows:
        by_table[table].append(values)
    batches = {
        table: _named(table, by_table[table]) for table in schema.CONTENT if table in by_table
    }
    dialect = connection.dialect.name
    if dialect == "postgresql":
        # A round trip for each table would take longer than all the rest of recording a run.
        tables = tuple(table for table in batches if table is not schema.sealed)
        sent = {f"new_{t.name}": json.dumps(batches.pop(t), default=str) for t in tables}
        connection.execute(_insert_from_json(tables), sent)
    for table, batch in batches.items():
        connection.execute(_insert(dialect, table), batch)


def _named(table: sa.Table, rows: list[tuple[Any, ...]]) -> list[dict[str, Any]]:
    """Return rows by column name, in the order of their keys, and one for each key."""
    names, key = _layout(table)
    if table is schema.runs:  # Of several runs of a setup, the first success counts.
        rows = sorted(rows, key=lambda row: row[names.index("status")] != "ok")
    first = {key(row): row for row in reversed(rows)}
    return [dict(zip(names, first[each], strict=True)) for each in sorted(first)]


@cache
def _layout(table: sa.Table) -> tuple[list[str], Any]:
    names = table.c.keys()
    return names, itemgetter(*(names.index(column.name) for column in table.primary_key))


@cache
def _insert(dialect: str, table: sa.Table) -> Any:
    """Return an insert that keeps the row that is there, unless the new one supersedes it."""
    statement: Any = (sqlite if dialect == "sqlite" else postgresql).insert(table)
    new = statement.excluded
    if table is schema.runs:
        supersedes = (table.c.status != "ok") & (new.status == "ok")
    elif table is schema.feedback:
        supersedes = new.given > table.c.given
    else:
        return statement.on_conflict_do_nothing()
    values = {column.name: new[column.name] for column in table.c if not column.primary_key}
    return statement.on_conflict_do_update(
        index_elements=list(table.primary_key), set_=values, where=supersedes
    )


@cache
def _insert_from_json(tables: tuple[sa.Table, ...]) -> Any:
    """Return one statement that fills each table from a JSON array, bound as `new_<table>`."""
    inserts = []
    for table in tables:
        rows = sa.text(f"json_populate_recordset(NULL::{table.name}, :new_{table.name})")
        select: Any = sa.select(*map(sa.column, table.c.keys())).select_from(rows)
        inserts.append(_insert("postgresql", table).from_select(table.c.keys(), select).cte())
    return sa.select(1).add_cte(*inserts)
