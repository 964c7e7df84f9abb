"""Cells as text: the one spelling of any value, and the markers that stand for a gap.

Text is examined once per distinct value, with Arrow's kernels, whatever the number of rows.
"""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

# These are gaps among numbers and dates. Among categories they are values like any other.
MARKER = (
    r"(?i)|na|n/a|n\.a\.?|<na>|[+-]?nan|nat|null|none|nil|missing|\\n|\?|\.+|[-\x{2013}\x{2014}]+"
    r"|[+-]?(inf|infinity|∞)|#n/a|#[a-z/0]+[!?]"
)
BOOLEANS = {"true": True, "false": False}


@dataclass(frozen=True)
class Distinct:
    """A column as its distinct texts, and the position of each row among them (-1 for a gap)."""

    labels: pa.Array
    codes: np.ndarray

    @property
    def counts(self) -> np.ndarray:
        """The number of rows that hold each label."""
        return np.bincount(self.codes + 1, minlength=len(self.labels) + 1)[1:]

    def spread(self, values: np.ndarray, gap: Any) -> np.ndarray:
        """Turn one value per label into one value per row."""
        return np.append(values, np.array([gap], dtype=values.dtype))[self.codes]


def spell(value: Any) -> str:
    """Return the text of a value, such that equal numbers have equal texts.

    >>> spell(7), spell(7.0), spell("007")
    ('7', '7', '007')
    """
    if isinstance(value, float | np.floating) and value.is_integer() and abs(float(value)) < 1e16:
        return str(int(value))
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)


def as_text(cells: pd.Series) -> pa.Array | pa.ChunkedArray:
    """Return the text of each cell, or null for a missing one."""
    if isinstance(cells.dtype, pd.StringDtype):
        return pa.array(cells.array).cast(pa.large_string())
    if pd.api.types.infer_dtype(cells) == "string":
        return pa.array(cells.where(cells.notna(), None), from_pandas=True).cast(pa.large_string())
    texts = [None if gap else spell(cell) for cell, gap in zip(cells, cells.isna(), strict=True)]
    return pa.array(texts, pa.large_string())


def distinct(cells: pd.Series) -> Distinct:
    """Return the distinct texts of a column, as they are written."""
    if cells.dtype == object:  # Cells may be unhashable, and True must not merge with 1.
        cells = pd.Series(as_text(cells), dtype="str")
    codes, values = cells.array.factorize()
    if isinstance(values, pd.Categorical):
        values = values.categories.array.take(values.codes)
    labels = as_text(pd.Series(values))
    return Distinct(labels.combine_chunks() if hasattr(labels, "chunks") else labels, codes)


def tidy(labels: pa.Array) -> pa.Array:
    """Remove the differences that a reader cannot see: padding, and how accents are stored."""
    if pc.all(pc.string_is_ascii(labels)).as_py() is False:
        composed = [text and unicodedata.normalize("NFC", text) for text in labels.to_pylist()]
        labels = pa.array(composed, labels.type)
    return pc.utf8_trim(labels, " \t\r\n\0\xa0\u202f\u3000\ufeff")


def matches(labels: pa.Array, pattern: str) -> np.ndarray:
    """Return, for each text, whether the whole of it matches the pattern."""
    found = pc.match_substring_regex(labels, f"^(?:{pattern})$")
    return found.fill_null(False).to_numpy(zero_copy_only=False)


def is_blank(texts: pa.Array) -> np.ndarray:
    """Return, for each text, whether it is missing or holds nothing but spaces."""
    blank = pc.or_(pc.equal(texts, ""), pc.utf8_is_space(texts))
    return blank.fill_null(True).to_numpy(zero_copy_only=False)


def spaced(cells: pd.Series, size: int = 500) -> pa.Array:
    """Return the texts of evenly spaced cells."""
    return as_text(cells if len(cells) <= size else cells.iloc[:: len(cells) // size + 1])


def sample(cells: pd.Series) -> pa.Array:
    """Return the tidy texts of evenly spaced cells, gaps and their markers aside."""
    texts = tidy(spaced(cells).drop_null())
    return texts.filter(~matches(texts, MARKER))


def quote(values: Iterable[Any], most: int = 5) -> str:
    """List the first few values for a message.

    >>> quote("abc", most=2)
    "'a', 'b', ..."
    """
    texts = [str(value) for value in islice(values, most + 1)]
    shown = [repr(text if len(text) <= 60 else text[:57] + "...") for text in texts[:most]]
    return ", ".join(shown + ["..."] * (len(texts) > most))


def count(number: int, noun: str) -> str:
    """Return "1 row" or "2 rows"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
