"""Weka's attribute-relation file format, dense and sparse.

liac-arff and SciPy each reject files that Weka ships (dates; strings and sparse rows).
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from kdplan.data.cells import count
from kdplan.data.delimited import LINE
from kdplan.data.files import check_cells, read_text
from kdplan.data.options import Options
from kdplan.data.table import Table, check_names
from kdplan.errors import DataError

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_TOKEN = re.compile(rf"""{_QUOTED}|%.*|[{{}}]|[^\s,{{}}%]+""")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_JAVA_FIELDS = {"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m"}
_JAVA_FIELDS |= {"dd": "%d", "d": "%d", "HH": "%H", "H": "%H", "hh": "%I", "mm": "%M", "ss": "%S"}
_JAVA_FIELDS |= {"SSS": "%f", "a": "%p", "EEE": "%a", "Z": "%z", "X": "%z", "XXX": "%z"}
_MAX_SPARSE_CELLS = 10**8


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
    if any(tokens[0] == "{" for _, tokens in rows):
        check_cells(len(rows), len(names), path.name, _MAX_SPARSE_CELLS)
    # A sparse row leaves out zeros, and the first value of a nominal attribute.
    zeros = [f"'{_escape(a.details[0])}'" if a.type == "{" else "0" for a in attributes]
    grid, weights = np.empty((len(rows), len(names)), dtype=object), ["1"] * len(rows)
    for at, (line, tokens) in enumerate(rows):
        if len(tokens) > 3 and (tokens[-3], tokens[-1]) == ("{", "}"):
            tokens, weights[at] = tokens[:-3], tokens[-2]
        grid[at] = _fill_row(tokens, zeros, f"Line {line:,} of {path.name}")
    columns = {a.name: _convert(grid[:, at], a, path.name) for at, a in enumerate(attributes)}
    if len(set(pd.to_numeric(list(set(weights)), errors="coerce"))) > 1:
        odd = max(set(weights) - {"1"})
        raise DataError(
            f"The rows of {path.name} have unequal weights, such as {{{odd}}}, "
            "but kdplan counts each row once. If the weights are counts, repeat each row that "
            "often; if they do not matter, delete them from the ends of the lines."
        )
    return Table(cells=pd.DataFrame(columns), name=path.name)


def _token_lines(text: str) -> Iterator[tuple[int, list[str]]]:
    for number, line in enumerate(LINE.findall(text), 1):
        tokens = _TOKEN.findall(line)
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


def _fill_row(tokens: list[str], zeros: list[str], where: str) -> list[str]:
    if tokens[0] != "{":
        if len(tokens) == len(zeros):
            return tokens
        fault = f"has {count(len(tokens), 'value')} for {count(len(zeros), 'attribute')}"
    else:
        positions, values = tokens[1:-1:2], tokens[2:-1:2]
        known = all(at.isdecimal() and int(at) < len(zeros) for at in positions)
        if tokens[-1] == "}" and known and len(positions) == len(values):
            row = zeros.copy()
            for at, value in zip(positions, values, strict=True):
                row[int(at)] = value
            return row
        fault = "is not a sparse row of the form {position value, ...}"
    raise DataError(f"{where} {fault}. The file may be truncated; if not, correct that line.")


def _convert(tokens: np.ndarray, attribute: _Attribute, source: str) -> ExtensionArray:
    codes, written = pd.factorize(tokens)
    texts = [None if token == "?" else _unquote(token) for token in written]
    if attribute.type == "string":
        values = pd.array(texts, dtype="str")
    elif attribute.type == "{":
        declared = {value: code for code, value in enumerate(dict.fromkeys(attribute.details))}
        values = pd.Categorical.from_codes([declared.get(t or "", -1) for t in texts], [*declared])
    elif attribute.type == "date":
        layout = _date_format(" ".join(attribute.details), source)
        values = pd.to_datetime(texts, format=layout, errors="coerce", utc="%z" in layout).array
    else:
        values = pd.Series(pd.to_numeric(texts, errors="coerce")).array
    for text, is_gap in zip(texts, values.isna(), strict=True):
        if is_gap and text not in (None, "NaN"):
            raise DataError(
                f"The attribute {attribute.name!r} of {source} holds {text!r}, which its "
                "declaration does not allow. Correct the value or the @attribute line."
            )
    return values.take(codes)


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

    return re.sub(r"'[^']*'|([A-Za-z])\1*", translate, java) or "ISO8601"
