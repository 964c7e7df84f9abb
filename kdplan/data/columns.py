"""How one column is read. Training data and new data go through the same conversions."""

import warnings
from collections import Counter
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from kdplan.data import dates, numbers
from kdplan.data.cells import (
    BOOLEANS,
    MARKER,
    Distinct,
    as_text,
    count,
    distinct,
    matches,
    quote,
    tidy,
)
from kdplan.data.habits import Habits
from kdplan.errors import DataError

KINDS = ("numbers", "categories", "dates", "text")
STRAY_SHARE = 0.1
_VALUE = r"(?i)true|false|[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d{1,3})?"
_TYPED_OBJECTS = {
    **dict.fromkeys(("integer", "floating", "mixed-integer-float", "decimal", "empty"), "float64"),
    "timedelta": "timedelta64[us]",
}


@dataclass(frozen=True, slots=True)
class Column:
    """A column's name and kind, and what it takes to read more of it in the same way."""

    name: str
    kind: str
    decimal: str | None = None
    unit: str | None = None
    date_format: str | None = None
    time_zone: str | None = None
    # Categories that another reader might respell, as it makes 7 of 007.
    spellings: tuple[str, ...] = ()
    # Words found among the numbers or dates, which were read as gaps.
    strays: tuple[str, ...] = ()


@dataclass(frozen=True)
class Converted:
    """The values of a column, and the count of each text that had no value."""

    column: Column
    values: Any
    unread: Counter[str]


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
        held = pd.api.types.infer_dtype(cells)
        if held in _TYPED_OBJECTS:
            cells = cells.where(cells.notna(), None).astype(_TYPED_OBJECTS[held])
        elif held == "datetime":
            cells = cells.infer_objects()
    return cells.dt.total_seconds() if cells.dtype.kind == "m" else cells


def convert(cells: pd.Series, column: Column, habits: Habits) -> Converted:
    """Read cells of a plain dtype as a column of the given kind."""
    if column.kind == "numbers":
        return _to_numbers(cells, column, habits)
    if column.kind == "dates":
        return _to_dates(cells, column, habits)
    found = distinct(cells)
    labels = _known_spellings(found.labels, column) if column.spellings else tidy(found.labels)
    labels = pc.if_else(pc.equal(labels, ""), None, labels)
    if column.kind == "text":
        values = pd.array(labels, dtype="str").take(found.codes, allow_fill=True)
    else:
        categories = pc.unique(labels).drop_null().sort()
        codes = np.asarray(pc.index_in(labels, categories).fill_null(-1))
        dtype = pd.CategoricalDtype(pd.Index(pd.array(categories, dtype="str")))
        values = pd.Categorical.from_codes(found.spread(codes, -1), dtype=dtype, validate=False)
    return Converted(column, values, Counter())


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
    return converted.values


def finite(values: np.ndarray) -> np.ndarray:
    """Return the values with NaN for infinities, copying only if there are any."""
    infinite = np.isinf(values)
    return np.where(infinite, np.nan, values) if infinite.any() else values


def _to_numbers(cells: pd.Series, column: Column, habits: Habits) -> Converted:
    if cells.dtype.kind in "biuf":
        return Converted(column, finite(cells.to_numpy(np.float64, na_value=np.nan)), Counter())
    by_point = habits.assumed_decimal(column.name, ".") == "."
    if by_point and (plain := numbers.plain_numbers(as_text(cells))) is not None:
        return Converted(replace(column, decimal=habits.decimal), finite(plain), Counter())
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
        return Converted(column, dates.local_times(cells, column.time_zone), Counter())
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


def respellable(labels: pa.Array) -> tuple[str, ...]:
    """Return the categories that are padded, or that read as a number or a truth value."""
    tidied = tidy(labels)
    odd = matches(tidied, _VALUE) | np.asarray(pc.not_equal(labels, tidied))
    return tuple(sorted(labels.filter(odd & ~matches(tidied, "")).to_pylist()))


def _meanings(labels: pa.Array) -> list[Any]:
    """Return keys under which "007" meets "7.0", and "TRUE" meets "True" and "1"."""
    tidied = tidy(labels)
    return [
        text if not is_value else BOOLEANS[text.lower()] if text.isalpha() else Decimal(text)
        for text, is_value in zip(tidied.to_pylist(), matches(tidied, _VALUE), strict=True)
    ]


def _known_spellings(labels: pa.Array, column: Column) -> pa.Array:
    """Respell each label as the one training category that has the same value."""
    known = set(column.spellings)
    if known.issuperset(labels.to_pylist()):
        return labels
    meanings = _meanings(pa.array(column.spellings))
    rivals = Counter(meanings)
    by_meaning = {m: s for m, s in zip(meanings, column.spellings, strict=True) if rivals[m] == 1}
    texts = zip(labels.to_pylist(), tidy(labels).to_pylist(), _meanings(labels), strict=True)
    respelled = [raw if raw in known else by_meaning.get(key, text) for raw, text, key in texts]
    return pa.array(respelled, labels.type)
