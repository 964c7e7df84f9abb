"""What both ways to make one table of a database share."""

from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from kdplan.data.relational.database import Database
from kdplan.data.screening import copies
from kdplan.errors import BindingError, DataError
from kdplan.operators.base import Context
from kdplan.operators.relational.columns import Columns
from kdplan.operators.relational.paths import Path
from kdplan.operators.relational.summaries import Summary
from kdplan.operators.relational.walking import walk_once
from kdplan.operators.table import Table


def whole(name: str, value: Any, least: int) -> int:
    """Return a parameter that must be a whole number."""
    if not isinstance(value, Integral) or int(value) < least:
        raise BindingError(f"{name} must be a whole number from {least}, not {value!r}.")
    return int(value)


def note_limit(limit: int, context: Context) -> None:
    context.note(
        f"Features of related rows stopped at the limit of {limit:,}. "
        'For more, pass parameters={"feature_limit": ...}.'
    )


def note_copies(table: Table, database: Database, context: Context) -> Table:
    """Warn where another table holds the target again, and return the table as it is."""
    built = table.features.iloc[:, database.tables[database.schema.main].shape[1] :]
    if table.target is not None and built.shape[1] and (found := copies(built, table.target)):
        context.note(
            f"The feature {found[0]!r} is a copy of the target, so scores will flatter any model "
            "that uses it. Unless new data will have its column too, name that in drop=."
        )
    return table


def summarise(columns: Columns, path: Path, summaries: Sequence[Summary]) -> list[Any]:
    """Return the features of some summaries of one path, with a value for each example."""
    pieces, group_of = walk_once(columns.database, path)
    found = [[v for summary in summaries for v in summary.values(columns, g)] for g in pieces]
    return [_joined(parts)[group_of] for parts in zip(*found, strict=True)]


def _joined(parts: Sequence[Any]) -> Any:
    if len(parts) == 1:
        return parts[0]
    is_labels = isinstance(parts[0], pd.Categorical)
    return union_categoricals(parts) if is_labels else np.concatenate(parts)


def with_own_columns(database: Database, names: Sequence[str], values: Sequence[Any]) -> Table:
    """Return the examples, with their own columns and then the features of related rows."""
    own = database.tables[database.schema.main].take(database.rows).reset_index(drop=True)
    features: dict[str, Any] = dict(own.items())
    features |= dict(zip(_distinct(names, features), values, strict=True))
    if not features:
        raise DataError(
            f"Nothing tells the rows of {database.schema.main!r} apart: they have no columns, and "
            "no related rows differ. Check that the keys match."
        )
    return database.examples.with_features(pd.DataFrame(features, copy=False))


def _distinct(names: Sequence[str], taken: Mapping[str, Any]) -> list[str]:
    """Users' names may spell anything, so two features can come to the same name."""
    seen, distinct = set(taken), []
    for name in names:
        while name in seen:
            name += "'"
        seen.add(name)
        distinct.append(name)
    return distinct
