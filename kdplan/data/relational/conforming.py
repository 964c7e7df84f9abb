"""Another database, read as the one that a model was fitted on."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from kdplan.data.cells import quote
from kdplan.data.columns import Column
from kdplan.data.dataset import Dataset
from kdplan.data.options import Options
from kdplan.data.relational.database import Database
from kdplan.data.relational.joining import check_unique, join
from kdplan.data.relational.schema import DatabaseSchema
from kdplan.data.relational.sources import open_source
from kdplan.data.relational.timing import as_numbers
from kdplan.data.schema import Schema
from kdplan.data.table import Table, find_column
from kdplan.errors import DataError, suggest


def conform(schema: DatabaseSchema, source: Any, stated: dict[str, Any]) -> Database:
    """Return the database of a source. The keys are the schema's, whatever the source says."""
    if isinstance(source, Database):
        return _checked(schema, source)
    options = replace(schema.options, **{"decimal": None, "date_format": None} | stated)
    opened = open_source(source, options)
    if missing := [name for name in schema.tables if name not in opened.tables]:
        raise DataError(
            f"The new data lacks tables that the model needs: {quote(missing, 20)}."
            f"{suggest(missing[0], opened.tables)} Add each one, even if it has no rows."
        )
    tables = opened.load({name: _needed(schema, name) for name in schema.tables})
    cells = {name: table.cells for name, table in tables.items()}
    for name, table in schema.tables.items():
        for column in _needed(schema, name):
            find_column(column, cells[name], "that the model needs", f"The table {name!r}")
        if table.key:
            check_unique(cells[name], table.key, name)
    rows = pd.DataFrame({"row": np.arange(len(cells[schema.main]))})
    return Database(
        tables={n: _read(tables[n], t.columns, options) for n, t in schema.tables.items()},
        ids={name: cells[name][list(table.key)] for name, table in schema.tables.items()},
        joins={link: join(link, cells)[0] for link in schema.links},
        times={
            name: as_numbers(_read(tables[name], (table.time,), options).iloc[:, 0])
            for name, table in schema.tables.items()
            if table.time
        },
        examples=Dataset(features=rows, schema=Schema(())),
        schema=schema,
        name=opened.name,
    )


def _needed(schema: DatabaseSchema, name: str) -> list[str]:
    table = schema.tables[name]
    needed = [*table.key, *(column.name for column in (*table.columns, table.time) if column)]
    needed += [c for link in schema.links if link.table == name for c in link.columns]
    return needed + [c for link in schema.links if link.parent == name for c in link.parent_columns]


def _read(table: Table, columns: tuple[Column, ...], options: Options) -> pd.DataFrame:
    return Schema(columns).typed(table, table.cells, options)


def _checked(schema: DatabaseSchema, database: Database) -> Database:
    """Accept a database that has been read already, if it has all that the schema has."""

    def parts(form: DatabaseSchema) -> set[str]:
        found = {f"examples in {form.main}", *(f"{k} -> {k.parent}" for k in form.links)}
        for name, table in form.tables.items():
            found |= {f"{name}.{column.name} as {column.kind}" for column in table.columns}
            found |= {f"{name}.{table.time.name} as time" if table.time else f"{name} with no time"}
        return found

    if lacking := sorted(parts(schema) - parts(database.schema)):
        raise DataError(
            f"This database was read in another way than the model's. It lacks {quote(lacking)}. "
            "Pass the folder, dict or URL itself, and the model will read it."
        )
    return database
