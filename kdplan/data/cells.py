"""Cells as text: the one spelling of any value, and the markers that stand for a gap.

Text is examined once per distinct value, whatever the number of rows.
"""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from kdplan.display.words import count as count
from kdplan.errors import DataError

# These are gaps among numbers and dates. Among categories they are values like any other.
MARKER = (
    r"(?i)|na|n/a|n\.a\.?|<na>|[+-]?nan|nat|null|none|nil|missing|\\n|\?|\.+"
    "|[-\u2013\u2014]+|[+-]?(inf|infinity|∞)|#n/a|#[a-z/0]+[!?]"
)
# Unlike "None" or "-", these are hardly ever the name of a class or a category.
NO_LABEL = r"NA|N/A|n/a|<NA>|NaN|nan|NULL|null|\\N|\?|#N/A|#[A-Z/0]+[!?]"
BOOLEANS = {"true": True, "false": False}
TEXT = pd.StringDtype("pyarrow", na_value=np.nan)

_EMPTY, _NULL = pa.scalar("", pa.large_string()), pa.scalar(None, pa.large_string())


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

    def relabelled(self, labels: pa.Array) -> "Distinct":
        """Give each label a new text. Equal texts merge, and empty ones become gaps."""
        labels = without_empty(labels)
        if labels.equals(self.labels):
            return self
        merged = _encoded(labels)
        return Distinct(merged.labels, self.spread(merged.codes, -1))

    def tidied(self) -> "Distinct":
        """Merge the labels that a reader cannot tell apart."""
        return self.relabelled(tidy(self.labels))

    def texts(self) -> pd.api.extensions.ExtensionArray:
        """Return the label of each row."""
        return pd.array(self.labels, dtype=TEXT).take(self.codes, allow_fill=True)


def spell(value: Any) -> str:
    """Return the text of a value, such that equal numbers have equal texts.

    >>> spell(7), spell(7.0), spell("007")
    ('7', '7', '007')
    """
    if isinstance(value, float | np.floating) and value.is_integer() and abs(float(value)) < 1e16:
        return str(int(value))
    if type(value) is int and value.bit_length() > 64:  # str() refuses thousands of digits.
        return str(Decimal(value))
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)


def as_text(cells: pd.Series) -> pa.Array | pa.ChunkedArray:
    """Return the text of each cell, or null for a missing one."""
    try:
        if isinstance(cells.dtype, pd.StringDtype):
            return pa.array(cells.array).cast(pa.large_string())
        values = cells.to_numpy(object)
        if pd.api.types.infer_dtype(values) != "string":
            filled, texts = pd.notna(values), np.full(len(values), None)
            texts[filled] = np.fromiter(map(spell, values[filled]), object)
            values = texts
        return pa.array(values, pa.large_string(), from_pandas=True)
    except UnicodeEncodeError as error:
        raise broken_text(error) from error


def broken_text(error: UnicodeEncodeError) -> DataError:
    """Return the error for a lone surrogate, which Python's and JSON's strings can hold."""
    around = error.object[max(error.start - 20, 0) : error.end + 20]
    return DataError(
        f"The text {quote([around])} holds half a character, as happens when text is cut short "
        "or wrongly decoded. Correct or delete it."
    )


def distinct(cells: pd.Series) -> Distinct:
    """Return the distinct texts of a column, as they are written."""
    # Objects may be unhashable, and True must not merge with 1.
    if cells.dtype == object or isinstance(cells.dtype, pd.StringDtype):
        return _encoded(as_text(cells))
    codes, values = cells.array.factorize()
    if isinstance(values, pd.Categorical):
        values = values.categories.array.take(values.codes)
    found = _encoded(as_text(pd.Series(values)))
    return Distinct(found.labels, np.append(found.codes, np.intp(-1))[codes])


def _encoded(texts: pa.Array | pa.ChunkedArray) -> Distinct:
    encoded = texts.dictionary_encode()
    if isinstance(encoded, pa.ChunkedArray):
        encoded = encoded.combine_chunks() if encoded.num_chunks != 1 else encoded.chunk(0)
    codes = encoded.indices.fill_null(-1) if encoded.null_count else encoded.indices
    return Distinct(encoded.dictionary, codes.to_numpy())


def tidy(labels: pa.Array) -> pa.Array:
    """Remove the differences that a reader cannot see: padding, and how accents are stored."""
    # No character below U+0300 combines with another.
    if not is_ascii(labels) and matches(labels, "(?s).*[^\\x00-\u02ff].*").any():
        composed = [text and unicodedata.normalize("NFC", text) for text in labels.to_pylist()]
        labels = pa.array(composed, labels.type)
    return pc.utf8_trim(labels, " \t\r\n\0\xa0\u202f\u3000\ufeff")


def fold(text: str) -> str:
    """Return a key that the spellings of one name share.

    >>> fold(" Pay  LATER.")
    'pay later'
    """
    key = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    return key.removesuffix(".") if key[-2:-1].isalpha() else key


def is_ascii(labels: pa.Array) -> bool:
    """Whether no text has a character beyond ASCII."""
    return pc.all(pc.string_is_ascii(labels)).as_py() is not False


def without_empty(texts: pa.Array) -> pa.Array:
    """Return the texts with null for each empty one."""
    return pc.if_else(pc.equal(texts, _EMPTY), _NULL, texts)


def matches(labels: pa.Array, pattern: str) -> np.ndarray:
    """Return, for each text, whether the whole of it matches a pattern fit for both re and RE2."""
    # Arrow compiles the pattern at each call, which would be most of the work on a wide table.
    if len(labels) <= 512:
        texts = labels.to_pylist()
        different = set(texts) - {None}
        if sum(len(text) + 8 for text in different) <= 2048:  # Too little to backtrack for long.
            found = set(filter(re.compile(pattern, re.ASCII).fullmatch, different))
            return np.fromiter(map(found.__contains__, texts), bool, len(texts))
    whole = pc.match_substring_regex(labels, f"^(?:{pattern})$")
    return whole.fill_null(False).to_numpy(zero_copy_only=False)


def is_blank(texts: pa.Array) -> np.ndarray:
    """Return, for each text, whether it is missing or holds nothing but spaces."""
    blank = pc.or_(pc.equal(texts, _EMPTY), pc.utf8_is_space(texts))
    return blank.fill_null(True).to_numpy(zero_copy_only=False)


def spaced(cells: pd.Series, size: int = 500) -> pa.Array:
    """Return the texts of evenly spaced cells."""
    if len(cells) <= size:
        return as_text(cells)
    step = len(cells) // size + 1
    if cells.dtype != TEXT:
        return as_text(cells.iloc[::step])
    parts, start = [], 0
    # Taking from all chunks at once would first join them.
    for chunk in pa.chunked_array(as_text(cells)).chunks:
        parts.append(chunk.take(np.arange(-start % step, len(chunk), step)))
        start += len(chunk)
    return pa.concat_arrays(parts)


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
