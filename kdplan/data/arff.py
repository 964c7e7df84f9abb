"""Weka's attribute-relation file format, dense and sparse.

liac-arff and SciPy each reject files that Weka ships (dates; strings and sparse rows).
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.extensions import ExtensionArray

from kdplan.data.casting import cast_plainly
from kdplan.data.cells import TEXT, count, distinct
from kdplan.data.dates import ISO, with_offsets
from kdplan.data.delimited import LINE
from kdplan.data.files import MAX_LOOSE_CELLS, check_cells, read_text
from kdplan.data.numbers import parse_numbers
from kdplan.data.options import Options
from kdplan.data.table import Table, check_names
from kdplan.errors import DataError

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_TOKEN = re.compile(rf"""{_QUOTED}|%.*|[{{}}]|[^\s,{{}}%]+""")
_SPECIAL = re.compile(r"['\"%{}]")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_JAVA_FIELDS = {"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m"}
_JAVA_FIELDS |= {"dd": "%d", "d": "%d", "HH": "%H", "H": "%H", "hh": "%I", "mm": "%M", "ss": "%S"}
_JAVA_FIELDS |= {"SSS": "%f", "a": "%p", "EEE": "%a", "Z": "%z", "X": "%z", "XXX": "%z"}


@dataclass(frozen=True)
class _Attribute:
    name: str
    type: str
    details: tuple[str, ...]  # The values of a nominal attribute, or the format of a date.


def read_arff(path: Path, options: Options) -> Table:
    """Read an ARFF file. Each column has the type that its attribute declares."""
    lines = _token_lines(read_text(path, options.encoding))
    attributes = _read_header(lines, path.name)
    names = [attribute.name for attribute in attributes]
    check_names(names, path.name)
    rows = list(lines)
    check_cells(len(rows), len(names), path.name, MAX_LOOSE_CELLS)
    # A sparse row leaves out zeros, and the first value of a nominal attribute.
    zeros = [f"'{_escape(a.details[0])}'" if a.type == "{" else "0" for a in attributes]
    listed, weights = [], set()
    for line, tokens in rows:
        weighted = len(tokens) > 3 and (tokens[-3], tokens[-1]) == ("{", "}")
        weights.add(tokens[-2] if weighted else "1")
        listed += _fill_row(tokens[:-3] if weighted else tokens, zeros, line, path.name)
    cells = pd.array(pa.array(listed, pa.large_string()), dtype=TEXT)
    del rows, listed
    columns = {
        attribute.name: _convert(pd.Series(cells[at :: len(names)]), attribute, path.name)
        for at, attribute in enumerate(attributes)
    }
    if len(np.unique(parse_numbers(pa.array(weights, pa.string()), "."))) > 1:
        odd = max(weights - {"1"})
        raise DataError(
            f"The rows of {path.name} have unequal weights, such as {{{odd}}}, "
            "but kdplan counts each row once. If the weights are counts, repeat each row that "
            "often; if they do not matter, delete them from the ends of the lines."
        )
    return Table(cells=pd.DataFrame(columns), name=path.name)


def _token_lines(text: str) -> Iterator[tuple[int, list[str]]]:
    for number, line in enumerate(LINE.findall(text), 1):
        tokens = _TOKEN.findall(line) if _SPECIAL.search(line) else line.replace(",", " ").split()
        if tokens and tokens[-1].startswith("%"):
            tokens.pop()
        if tokens:
            yield number, tokens


def _escape(value: str) -> str:
    return re.sub(r"(['\\])", r"\\\1", value)


def _unquote(token: str) -> str:
    if len(token) < 2 or token[0] not in "'\"" or token[0] != token[-1]:
        return token
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), token[1:-1])


def _read_header(lines: Iterator[tuple[int, list[str]]], source: str) -> list[_Attribute]:
    attributes: list[_Attribute] = []
    for line, (keyword, *rest) in lines:
        if keyword.lower() == "@data" and attributes:
            return attributes
        if keyword.lower() == "@relation":
            continue
        kind = rest[1].lower() if keyword.lower() == "@attribute" and len(rest) > 1 else None
        if kind == "relational":
            raise DataError(
                f"The attribute {_unquote(rest[0])!r} of {source} is relational: each row holds a "
                "table of its own. Flatten it first, for example with Weka's "
                "MultiInstanceToPropositional filter."
            )
        nominal = kind == "{" and len(rest) > 3 and rest[-1] == "}"
        if not nominal and kind not in ("numeric", "real", "integer", "string", "date"):
            raise DataError(
                f"Line {line:,} of {source} is not an ARFF declaration. Expected @relation, "
                "@attribute with a name and a type, or @data. The file may be truncated."
            )
        details = tuple(_unquote(token) for token in (rest[2:-1] if nominal else rest[2:]))
        attributes.append(_Attribute(_unquote(rest[0]), str(kind), details))
    raise DataError(f"{source} has no @data section. The file may be truncated; copy it again.")


def _fill_row(tokens: list[str], zeros: list[str], line: int, source: str) -> list[str]:
    if tokens[0] != "{":
        if len(tokens) == len(zeros):
            return tokens
        fault = f"has {count(len(tokens), 'value')} for {count(len(zeros), 'attribute')}"
    else:
        positions, values = tokens[1:-1:2], tokens[2:-1:2]
        known = all(at.isdecimal() and len(at) < 10 and int(at) < len(zeros) for at in positions)
        if tokens[-1] == "}" and known and len(positions) == len(values):
            row = zeros.copy()
            for at, value in zip(positions, values, strict=True):
                row[int(at)] = value
            return row
        fault = "is not a sparse row of the form {position value, ...}"
    raise DataError(
        f"Line {line:,} of {source} {fault}. The file may be truncated; if not, correct that line."
    )


def _convert(tokens: pd.Series, attribute: _Attribute, source: str) -> ExtensionArray:
    found = distinct(tokens)
    texts = [
        None if token == "?" else _unquote(token) if token[0] in "'\"" else token
        for token in found.labels.to_pylist()
    ]
    if attribute.type == "string":
        values = pd.array(texts, dtype="str")
    elif attribute.type == "{":
        declared = {value: code for code, value in enumerate(dict.fromkeys(attribute.details))}
        values = pd.Categorical.from_codes([declared.get(t or "", -1) for t in texts], [*declared])
    elif attribute.type == "date":
        layout = _date_format(" ".join(attribute.details), source)
        zoned = "%z" in layout or bool(with_offsets(pa.array(texts, pa.string())).any())
        values = pd.to_datetime(texts, format=layout, errors="coerce", utc=zoned).array
    else:
        values = _numbers(pa.array(texts, pa.large_string()))
    for at in np.flatnonzero(values.isna()):
        if (text := texts[at]) not in (None, "NaN"):
            raise DataError(
                f"The attribute {attribute.name!r} of {source} holds {text!r}, which its "
                "declaration does not allow. Correct the value or the @attribute line."
            )
    return values.take(found.codes)


def _numbers(texts: pa.Array) -> ExtensionArray:
    """Return the numbers, as integers if all are, with NaN for a text that is none."""
    values = cast_plainly(texts, "float64")
    values = parse_numbers(texts, ".") if values is None else values
    whole = (values == np.rint(values)).all() and (np.abs(values) < 2**53).all()
    return pd.Series(values.astype(np.int64) if whole else values).array


def _date_format(java: str, source: str) -> str:
    """Translate a pattern of Java's SimpleDateFormat."""

    def translate(field: re.Match[str]) -> str:
        if field[0].startswith("'"):
            return field[0].strip("'")
        if field[0] not in _JAVA_FIELDS:
            raise DataError(
                f"The date format {java!r} in {source} has the field {field[0]!r}, which kdplan "
                "cannot read. Write the dates as yyyy-MM-dd HH:mm:ss."
            )
        return _JAVA_FIELDS[field[0]]

    layout = re.sub(r"'[^']*'|([A-Za-z])\1*", translate, java.replace("%", "%%")) or ISO
    try:
        return str(Options(date_format=layout).date_format)
    except DataError as error:
        raise DataError(
            f"The date format {java!r} in {source} cannot be read. "
            "Write the dates as yyyy-MM-dd HH:mm:ss."
        ) from error
