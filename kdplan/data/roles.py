"""The columns that are not mere features: the target, the groups and the time."""

import math
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from scipy import sparse

from kdplan.data.categories import unified
from kdplan.data.cells import (
    BOOLEANS,
    MARKER,
    NO_LABEL,
    as_text,
    count,
    distinct,
    is_blank,
    matches,
    quote,
    spell,
    tidy,
)
from kdplan.data.columns import Converted, plain_dtype, typed_objects
from kdplan.data.habits import Habits
from kdplan.data.inference import FEW_VALUES, infer
from kdplan.errors import DataError


def is_name(given: Any) -> bool:
    """Whether a role was given as the name of a column, and not as its values."""
    return isinstance(given, str | int | np.integer)


def as_series(given: Any, role: str, rows: int) -> pd.Series:
    """Return the values given for a role, which are matched to the rows by position."""
    if hasattr(given, "to_pandas"):
        given = given.to_pandas()
    if isinstance(given, pd.DataFrame) and given.shape[1] == 1:
        given = given.iloc[:, 0]
    if not isinstance(given, pd.Series | pd.Index | pd.api.extensions.ExtensionArray):
        listed = isinstance(given, list | tuple) or sparse.issparse(given)
        array = np.asarray(given, dtype=object if listed else None)
        if array.ndim == 0 or array.shape[1:] not in ((), (1,)):
            raise DataError(
                f"{role} must be the name of one column, or hold one value a row. "
                f"This {type(given).__name__} has the shape {np.shape(given)}."
            )
        try:
            given = pd.Series(array.ravel(), copy=False)
        except ValueError:  # No dtype holds the values that pandas took them for.
            given = pd.Series(array.ravel(), dtype=object)
    series = pd.Series(given, copy=False).reset_index(drop=True)
    if len(series) != rows:
        raise DataError(
            f"{role} has {count(len(series), 'value')}, but the data has {count(rows, 'row')}. "
            "Give one value a row, or the name of one column."
        )
    return series.rename(role if series.name is None else str(series.name))


def read_target(
    cells: pd.Series, habits: Habits, kind: str | None, *, in_table: bool
) -> tuple[pd.Series, np.ndarray, list[str]]:
    """Return the labels, which rows have one, and notes. Typed labels keep their type."""
    notes: list[str] = []
    if kind in ("dates", "text") or cells.dtype.kind == "M":
        raise DataError(
            f"The target {cells.name!r} must hold classes or numbers, not {kind or 'dates'}. "
            "For dates, subtract a start date and predict the number of days."
        )
    if cells.dtype.kind in "cm" or (
        isinstance(cells.dtype, pd.ArrowDtype | pd.SparseDtype) and not _is_arrow_integer(cells)
    ):
        cells = plain_dtype(cells)
    if cells.dtype == "category":
        cells = cells.astype(object)
    elif in_table and kind != "categories" and pd.api.types.is_string_dtype(cells.dtype):
        cells, notes = _parse_target(cells, habits, kind)
    known = cells.notna().to_numpy()
    if cells.dtype.kind == "f":
        known = known & np.isfinite(cells.to_numpy(na_value=np.nan))
    elif pd.api.types.is_string_dtype(cells.dtype):
        known = known & ~is_blank(as_text(cells))
        if cells.dtype == object:
            known &= ~np.fromiter(map(_is_infinite, cells), bool)
    if kind == "categories" and cells.dtype.kind == "f" and (cells[known] % 1).any():
        cells = cells.map(spell)
    return cells, known, notes


def _is_infinite(value: Any) -> bool:
    """Whether a value is a number beyond the range of floats."""
    if not isinstance(value, float | np.floating | int | Decimal):
        return False
    try:
        return math.isinf(value)
    except OverflowError:
        return True


def _is_arrow_integer(cells: pd.Series) -> bool:
    """Such a column would turn into floats for the sake of its gaps."""
    return isinstance(cells.dtype, pd.ArrowDtype) and cells.dtype.kind in "iu"


def _parse_target(
    cells: pd.Series, habits: Habits, kind: str | None
) -> tuple[pd.Series, list[str]]:
    """Find the numbers or truth values in a target that is written as text."""
    untyped = habits.table.untyped
    if untyped or kind or len(distinct(cells).labels) > 2 * FEW_VALUES:
        converted, notes = infer(cells, habits, kind)
        if converted.column.kind == "numbers" and (kind or not _are_class_names(converted)):
            return pd.Series(converted.values, name=cells.name), notes
    if not untyped:
        return cells, []
    found = distinct(cells).tidied()
    labels = found.labels
    gaps = matches(labels, NO_LABEL)
    if matches(labels.filter(~gaps), "[A-Z]{2,5}").all() and not matches(labels, "YES|TRUE").any():
        gaps = gaps & ~matches(labels, "NA")  # Among EU and APAC it is North America.
    if (matches(labels, f"{MARKER}|true|false")).all() and matches(labels, "(?i)true|false").any():
        truths = pd.array([BOOLEANS.get(text.lower()) for text in labels.to_pylist()], "boolean")
        return pd.Series(truths.take(found.codes, allow_fill=True), name=cells.name), []
    found, notes = unified(found.relabelled(pc.if_else(gaps, "", labels)), str(cells.name))
    return pd.Series(found.texts(), name=cells.name), notes


def _are_class_names(numbers: Converted) -> bool:
    """Whether a few labels would lose something as numbers: "2 stars", or X among 1 to 20."""
    values, unit = np.unique(numbers.values), numbers.column.unit or ""
    if len(values) > min(4 * FEW_VALUES, len(numbers.values) / 2) or (values % 1 > 0).any():
        return False
    return unit.isalpha() or bool(numbers.unread) or bool((np.abs(values) >= 2**53).any())


def plain_labels(labels: pd.Series, *, untyped: bool) -> pd.Series:
    """Give labels without gaps a dtype that scikit-learn can sort and compare."""
    if labels.dtype == object:
        labels = typed_objects(labels)
    if labels.dtype == object:
        held = pd.api.types.infer_dtype(labels)
        if held in ("decimal", "mixed-integer-float"):
            return labels.astype(np.float64)
        return pd.Series(as_text(labels), dtype="str", name=labels.name)
    if isinstance(labels.dtype, pd.StringDtype):
        return labels.astype("str")
    labels = labels.astype(getattr(labels.dtype, "numpy_dtype", labels.dtype))
    if untyped and labels.dtype.kind == "f" and is_whole(labels) and labels.abs().max() < 2**53:
        return labels.astype(np.int64)
    return labels


def is_whole(numbers: pd.Series) -> bool:
    """Whether no number has a fraction. The first few usually tell."""
    values = numbers.to_numpy()
    return all((part == np.rint(part)).all() for part in (values[:100], values))


def read_groups(cells: pd.Series) -> tuple[pd.Series, list[str]]:
    """Return the group of each row. Rows without one stay together, as they may be related."""
    cells = typed_objects(cells)
    if isinstance(cells.dtype, np.dtype) and cells.dtype.kind in "biuf" and not cells.hasnans:
        return cells, []
    groups = pd.Series(distinct(cells).tidied().texts(), name=cells.name)
    missing = int(groups.isna().sum())
    note = f"Put {count(missing, 'row')} with no value for {cells.name!r} in one group."
    return groups.fillna(""), [note] * bool(missing)


def read_time(cells: pd.Series, habits: Habits, kind: str | None) -> pd.Series:
    """Return the time of each row as a number or a date, in UTC if it has a zone."""
    if isinstance(cells.dtype, pd.DatetimeTZDtype):  # Local clocks go back once a year.
        cells = cells.dt.tz_convert("UTC")
    if cells.dtype == "category":
        if cells.cat.ordered:
            return cells.cat.codes.where(cells.notna()).rename(cells.name)
        cells = cells.astype(object)
    converted, _ = infer(cells, habits, kind if kind in ("numbers", "dates") else None)
    if converted.column.kind not in ("numbers", "dates"):
        labels = tidy(distinct(cells).labels)
        if not matches(labels, rf"{MARKER}|\d+").all():
            raise DataError(
                f"The time {cells.name!r} must hold dates or numbers, but it holds "
                f"{quote(labels.to_pylist())}. If these are dates, pass a date_format "
                'such as "%d/%m/%Y".'
            )
        converted, _ = infer(cells, habits, "numbers")
    return pd.Series(converted.values, name=cells.name)
