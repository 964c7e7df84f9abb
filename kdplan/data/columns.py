"""How one column is read. Training data and new data go through the same conversions."""

import warnings
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from kdplan.data import dates, numbers
from kdplan.data.casting import cast_plainly
from kdplan.data.categories import as_categorical, respelled
from kdplan.data.cells import (
    BOOLEANS,
    MARKER,
    TEXT,
    Distinct,
    as_text,
    count,
    distinct,
    matches,
    quote,
    tidy,
    without_empty,
)
from kdplan.data.habits import Habits
from kdplan.errors import DataError

KINDS = ("numbers", "categories", "dates", "text")
STRAY_SHARE = 0.1
_FEW_CATEGORIES = 50
_NUMERIC_OBJECTS = ("integer", "floating", "mixed-integer-float", "decimal", "empty")


@dataclass(frozen=True, slots=True)
class Column:
    """A column's name and kind, and what it takes to read more of it in the same way."""

    name: str
    kind: str
    decimal: str | None = None
    unit: str | None = None
    date_format: str | None = None
    time_zone: str | None = None
    # The categories of the training data, which new data may spell in other ways.
    categories: tuple[str, ...] = ()
    # Words found among the numbers or dates, which were read as gaps.
    strays: tuple[str, ...] = ()


@dataclass(frozen=True)
class Converted:
    """The values of a column, and the count of each text that had no value."""

    column: Column
    values: Any
    unread: Counter[str] = field(default_factory=Counter)


def plain_dtype(cells: pd.Series) -> pd.Series:
    """Give nullable, Arrow, sparse and object columns the plain dtype of what they hold."""
    dtype = cells.dtype
    if dtype.kind == "c":
        raise DataError(
            f"Complex data not supported: split column {cells.name!r} into two real columns."
        )
    if isinstance(dtype, pd.ArrowDtype):
        cells = pa.chunked_array(pa.array(cells)).to_pandas().rename(cells.name)
    elif isinstance(dtype, pd.SparseDtype):
        cells = cells.sparse.to_dense()
    elif isinstance(dtype, pd.PeriodDtype):
        cells = cells.dt.to_timestamp()
    if cells.dtype == object:
        cells = _from_objects(cells)
    return cells.dt.total_seconds() if cells.dtype.kind == "m" else cells


def _from_objects(cells: pd.Series) -> pd.Series:
    """Return Python's objects as numbers, moments or durations, or else as their texts."""
    held = pd.api.types.infer_dtype(cells)
    if held in _NUMERIC_OBJECTS:
        with suppress(OverflowError):
            values = cells.to_numpy(np.float64, na_value=np.nan)
            # Such integers may be codes, whose last digits a float would lose.
            if held != "integer" or not (np.abs(values) >= 2**53).any():
                return pd.Series(values, cells.index, name=cells.name, copy=False)
    elif held in ("datetime", "timedelta") and (typed := typed_objects(cells)).dtype != object:
        return typed
    return pd.Series(pd.array(as_text(cells), dtype=TEXT), cells.index, name=cells.name)


def typed_objects(cells: pd.Series) -> pd.Series:
    """Give objects the dtype that they share, if they share one and it can hold them."""
    with suppress(ValueError, OverflowError):
        return cells.infer_objects()
    return cells


def convert(cells: pd.Series, column: Column, habits: Habits) -> Converted:
    """Read cells of a plain dtype as a column of the given kind."""
    if column.kind == "numbers":
        return _to_numbers(cells, column, habits)
    if column.kind == "dates":
        return _to_dates(cells, column, habits)
    if column.kind == "text":
        return Converted(column, pd.array(without_empty(tidy(as_text(cells))), dtype=TEXT))
    found = distinct(cells)
    found = respelled(found, column.categories) if column.categories else found.tidied()
    return Converted(column, as_categorical(found))


def convert_plainly(texts: pa.Array, column: Column, habits: Habits) -> Converted | None:
    """Read the commonest case, numbers or dates as programs write them, or return None."""
    if column.kind == "numbers":
        values = cast_plainly(texts, "float64")
        if values is not None and habits.assumed_decimal(column.name, ".") == ".":
            return Converted(replace(column, decimal=habits.decimal), finite(values))
        return None
    stated = {habits.options.date_format, column.date_format} - {None, dates.ISO}
    values = None if stated else cast_plainly(texts, "datetime64[us]")
    return None if values is None else Converted(replace(column, date_format=dates.ISO), values)


def convert_new(cells: pd.Series, column: Column, habits: Habits) -> Any:
    """Return the values of new cells. A few unreadable ones are gaps; many are an error."""
    converted = convert(plain_dtype(cells), column, habits)
    unread = Counter({text: n for text, n in converted.unread.items() if text not in column.strays})
    if unread:
        found = (
            f"Column {column.name!r} held {column.kind} in the training data, but "
            f"{count(unread.total(), 'cell')} in {habits.table.name} cannot be read "
            f"as such: {quote(unread)}."
        )
        # One date in another order means that others were read wrongly without a sign.
        reordered = column.kind == "dates" and matches(pa.array(list(unread)), dates.ANY_DATE).any()
        if reordered or unread.total() > STRAY_SHARE * len(cells):
            raise DataError(f"{found} Write them as in the training data, or leave them empty.")
        warnings.warn(f"{found} They count as gaps.", stacklevel=2)
    # Among many categories a new one is normal. Among few it is often a slip.
    if 0 < len(column.categories) <= _FEW_CATEGORIES:
        labels = pa.array(converted.values.categories.array).to_pylist()
        if unseen := [label for label in labels if label not in column.categories]:
            warnings.warn(
                f"Column {column.name!r} holds {quote(unseen)}, which the model has never seen. "
                f"It knows {quote(column.categories, 10)}.",
                stacklevel=2,
            )
    return converted.values


def finite(values: np.ndarray) -> np.ndarray:
    """Return the values with NaN for infinities, copying only if there are any."""
    infinite = np.isinf(values)
    return np.where(infinite, np.nan, values) if infinite.any() else values


def _to_numbers(cells: pd.Series, column: Column, habits: Habits) -> Converted:
    if cells.dtype.kind in "biuf":
        return Converted(column, finite(cells.to_numpy(np.float64, na_value=np.nan)))
    if plain := convert_plainly(as_text(cells), column, habits):
        return plain
    found = distinct(cells)
    labels = tidy(found.labels)
    digits = numbers.bare(labels, column.unit)
    decimal = habits.decimal_for(column.name, digits)
    values = numbers.parse_numbers(digits, decimal or ".")
    for word, truth in BOOLEANS.items():
        values[np.asarray(pc.equal(pc.ascii_lower(labels), word))] = truth
    unread = _unread(found, labels, np.isnan(values))
    return Converted(replace(column, decimal=decimal), found.spread(finite(values), np.nan), unread)


def _to_dates(cells: pd.Series, column: Column, habits: Habits) -> Converted:
    if cells.dtype.kind == "M":
        return Converted(column, dates.local_times(cells, column.time_zone))
    if plain := convert_plainly(as_text(cells), column, habits):
        return plain
    found = distinct(cells)
    labels = tidy(found.labels)
    written = labels.filter(~matches(labels, MARKER))
    layout = habits.date_format_for(column.name, written, column.date_format)
    values = dates.parse_dates(labels, layout, column.time_zone)
    unread = _unread(found, labels, np.isnat(values))
    column = replace(column, date_format=layout)
    return Converted(column, found.spread(values, dates.NO_DATE), unread)


def _unread(found: Distinct, labels: pa.Array, valueless: np.ndarray) -> Counter[str]:
    texts, counts = labels.filter(valueless), found.counts[valueless]
    words = ~matches(texts, MARKER)
    unread: Counter[str] = Counter()
    for text, times in zip(texts.filter(words).to_pylist(), counts[words].tolist(), strict=True):
        unread[text] += times
    return unread
