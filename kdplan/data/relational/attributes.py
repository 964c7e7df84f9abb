"""The columns of one related table that can be learned from."""

from collections.abc import Mapping

import pandas as pd

from kdplan.data.cells import quote
from kdplan.data.columns import Column
from kdplan.data.features import read_columns
from kdplan.data.frames import select
from kdplan.data.habits import Habits
from kdplan.data.options import Options
from kdplan.data.relational.request import Plan
from kdplan.data.screening import row_ids
from kdplan.data.table import Table

# A foreign key is a category too, if it names a few rows many times each.
_MOST_NAMED, _LEAST_REPEATS = 2_000, 20


def read_attributes(
    name: str, tables: Mapping[str, Table], plan: Plan, options: Options
) -> tuple[pd.DataFrame, tuple[Column, ...], list[str]]:
    """Return the typed columns, how each is read, and notes."""
    table = tables[name]
    kinds = {column: kind for (owner, column), kind in plan.kinds.items() if owner == name}
    aside = set(plan.key(name) if len(plan.key(name)) == 1 else ())
    for link in plan.keys.links:
        aside.update(link.columns if link.table == name else ())
        aside.update(link.parent_columns if link.parent == name else ())
    kinds = dict.fromkeys(_telling_keys(name, tables, plan), "categories") | kinds
    aside -= set(kinds)
    aside |= {column for owner, column in plan.drop if owner == name}
    aside |= set(plan.roles.values() if name == plan.main else ())
    cells = select(table.cells, [column for column in table.cells if column not in aside])
    features, columns, remarks = read_columns(cells, kinds, Habits(table, options))
    text = {column.name for column in columns.values() if column.kind == "text"}
    ids = row_ids(features, text, {*kinds, plan.times.get(name) or ""})
    if name != plan.main and any(link.parent == name for link in plan.keys.links):
        # The name of a shop tells its rows apart, but is a category of each of its sales.
        ids = [column for column in ids if columns[column].kind != "categories"]
    unread = [column for column in columns if column in text and name != plan.main]
    empty = [column for column in columns if features[column].isna().all()]
    kept = [column for column in columns if column not in {*ids, *unread, *empty}]
    notes = [f"In {name!r}: {note}" for column in kept for note in remarks.get(column, ())]
    if ids:
        notes.append(
            f"Left out of {name!r} as a row id: {quote(ids, 20)}. Name it in kinds to keep it."
        )
    for why, left_out in {"free text": unread, "empty": empty}.items():
        notes += [f"Left out of {name!r} as {why}: {quote(left_out, 20)}."] * bool(left_out)
    return select(features, kept), tuple(columns[column] for column in kept), notes


def _telling_keys(name: str, tables: Mapping[str, Table], plan: Plan) -> list[str]:
    cells = tables[name].cells
    return [
        link.columns[0]
        for link in plan.keys.links
        if link.table == name
        and len(link.columns) == 1
        and link.parent != plan.main
        and len(tables[link.parent].cells) <= _MOST_NAMED
        and cells[link.columns[0]].nunique() * _LEAST_REPEATS <= len(cells)
    ]
