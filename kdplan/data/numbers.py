"""Numbers as people write them: 1,234.5 and 1.234,5 and (12) and $3 and 4 kg."""

import re
from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kdplan.data.cells import is_ascii, matches

_CURRENCY = "[$€£¥₹₩₽]"
# Only these may touch the number: 12kg is a weight, but 12B is a seat.
_SYMBOL = "[kcmµn]?m|[kmµ]?g|m?s|min|h|ml|lbs?|oz|ft|in|°[CF]?"
_UNIT = re.compile(
    rf"[-+(]?({_CURRENCY}) ?[-+\d.,' ]+\)?"
    rf"|[-+(]?[\d.,' ]*\d(?: ?(%|{_CURRENCY}|{_SYMBOL})| ([^\d\s]{{1,8}}))\)?"
)
_TO_ASCII = {0x2212: "-", 0x2013: "-", 0x2019: "'", 0xA0: " ", 0x2009: " ", 0x202F: " "}
_TO_ASCII |= {code: chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)}  # Full-width forms.


def _pattern(decimal: str, thousands: str) -> str:
    indian = r"|[1-9]\d?(,\d\d)+,\d{3}" if thousands == "," else ""
    whole = rf"\d+|[1-9]\d{{0,2}}([{thousands} ']\d{{3}})+{indian}"
    return rf"[+-]?(({whole})([{decimal}]\d*)?|[{decimal}]\d+)([eE][+-]?\d+)?"


PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}


def has_zero_padding(texts: pa.Array) -> bool:
    """Whether some text is a code such as 007, which a number could not keep."""
    zeros = texts.filter(pc.and_not(pc.starts_with(texts, "0"), pc.starts_with(texts, "0.")))
    codes = zeros.filter(pc.ascii_is_decimal(zeros)) if len(zeros) else zeros
    return bool(len(codes)) and pc.max(pc.binary_length(codes)).as_py() > 1


def find_unit(texts: pa.Array) -> str | None:
    """Return the currency sign or unit that most of these texts carry.

    >>> find_unit(pa.array(["3 kg", "4.5 kg"])), find_unit(pa.array(["1 cat", "2 dogs"]))
    ('kg', None)
    """
    units: Counter[str] = Counter()
    for text, times in Counter(texts[:100].to_pylist()).items():
        if match := _UNIT.fullmatch(text.translate(_TO_ASCII)):
            units[match[match.lastindex or 0]] += times
    if len(units) == 1 and 2 * units.total() > min(len(texts), 100):
        return next(iter(units))
    return None


def bare(labels: pa.Array, unit: str | None = None) -> pa.Array:
    """Take the unit off each text, and put its sign in front."""
    if unit:
        labels = pc.replace_substring(labels, unit, "")
    if not is_ascii(labels):
        labels = pa.array([text.translate(_TO_ASCII) for text in labels.to_pylist()], labels.type)
    labels = pc.utf8_trim_whitespace(labels)
    if pc.any(pc.or_(pc.ends_with(labels, ")"), pc.ends_with(labels, "-"))).as_py():
        negative = r"^(?:\( ?([\d.,' ]*\d) ?\)|([\d.,' ]*\d)-)$"
        labels = pc.replace_substring_regex(labels, negative, r"-\1\2")
    return labels


def parse_numbers(labels: pa.Array, decimal: str) -> np.ndarray:
    """Return the value of each bare text under this decimal mark, or NaN if it has none.

    >>> parse_numbers(pa.array(["1.234,5", "1.5"]), ",").tolist()
    [1234.5, nan]
    """
    valid = matches(labels, PATTERNS[decimal])
    digits = labels.filter(valid)
    for mark in ".,' ".replace(decimal, ""):
        digits = pc.replace_substring(digits, mark, "")
    values = np.full(len(labels), np.nan)
    values[valid] = pc.replace_substring(digits, ",", ".").cast(pa.float64())
    return values


def proven_decimal(labels: pa.Array) -> str | None:
    """Return the decimal mark under which more of these bare texts are numbers, if there is one."""
    point, comma = (matches(labels, PATTERNS[mark]).sum() for mark in ".,")
    return None if point == comma else "." if point > comma else ","
