"""The columns that a readable pattern can speak of: numbers and categories."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from kdplan.errors import DataError
from kdplan.operators.fitting import dense
from kdplan.operators.patterns.wording import names_text
from kdplan.operators.table import Table, kind_of

Column: TypeAlias = NDArray[np.floating] | pd.Categorical
Note: TypeAlias = Callable[[str], None]

# Whole numbers with no more distinct values than this are taken for class codes.
MAX_CLASSES = 10


def ignore(text: str) -> None:
    """Drop a note."""


def frame_of(table: Table) -> pd.DataFrame:
    """Return a table's features with names, even if they are sparse."""
    if table.is_sparse:
        return pd.DataFrame(dense(table.features), copy=False).rename(columns=str)
    return table.features


def column_of(series: pd.Series) -> Column:
    """Return numbers as floats with NaN for gaps, and anything else as categories."""
    if isinstance(series.dtype, pd.CategoricalDtype):
        return series.array
    if series.dtype in (np.float64, np.float32):
        return series.to_numpy()
    if series.dtype.kind in "fiu":
        return series.to_numpy(dtype=float, na_value=np.nan)
    return pd.Categorical(series.astype("str"))


def usable_columns(table: Table, note: Note) -> dict[str, Column]:
    """Return the numbers and categories by name, and note the rest."""
    columns: dict[str, Column] = {}
    unused: dict[str, list[str]] = {}
    for name, series in frame_of(table).items():
        if (kind := kind_of(series.dtype)) in ("numbers", "categories"):
            columns[name] = column_of(series)
        else:
            unused.setdefault("dates" if kind == "dates" else "free text", []).append(name)
    for kind, names in unused.items():
        note(f"Patterns do not use {kind}, so they leave out {names_text(names)}.")
    if unused and not columns:
        raise DataError(
            f"Patterns need a column of numbers or categories, but there are only "
            f"{' and '.join(unused)}. To read a column as categories, give "
            'kinds={"name": "categories"}.'
        )
    return columns


def name_of(target: Any) -> str:
    """Return what rules call the target."""
    name = getattr(target, "name", None)
    return "target" if name is None else str(name)


def holds_class_codes(values: NDArray, max_classes: int = MAX_CLASSES) -> bool:
    """Say whether numbers are whole, and take few distinct values."""
    distinct = pd.unique(values)
    return len(distinct) <= max_classes and bool((distinct % 1 == 0).all())
