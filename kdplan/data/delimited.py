"""Delimited text. Every cell is read as text, so that codes such as 007 survive."""

import csv
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain, islice
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from kdplan.data import layout
from kdplan.data.cells import count, quote
from kdplan.data.files import empty, read_text
from kdplan.data.options import Options
from kdplan.data.table import Table
from kdplan.errors import DataError

SEPARATORS = "\t;|,"  # The comma is last, because it also turns up inside names and numbers.
LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_END = "\0end"


def records(
    text: str, separator: str, name: str = "", skipped: int = 0
) -> Iterator[tuple[int, list[str]]]:
    """Yield each record, with the number of lines above it.

    With a file's `name`, a quotation mark that is never closed is an error.
    """
    lines = chain((line[0] for line in LINE.finditer(text)), [_END])
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    above = skipped
    for row in reader:
        if row == [_END]:
            return
        if name and row and row[-1].endswith(_END):
            raise DataError(
                f"A quotation mark on line {above + 1:,} of {name} is never closed. "
                "The file may be truncated; if not, close or double the mark."
            )
        yield above, row
        above = skipped + reader.line_num


@contextmanager
def long_fields() -> Iterator[None]:
    """Lift the csv module's limit on a field, which a document in a cell may pass."""
    before = csv.field_size_limit(2**31 - 1)
    try:
        yield
    finally:
        csv.field_size_limit(before)


@long_fields()
def read_delimited(path: Path, options: Options) -> Table:
    """Read a CSV or TSV file, however a spreadsheet has laid it out."""
    text = read_text(path, options.encoding)
    declared = re.match(r'"?sep=(.)"?[\r\n]', text)  # Excel's hint.
    separator = options.separator or (declared[1] if declared else None)
    skipped = options.skip_rows or int(bool(declared))
    start = _offset(text, skipped)
    head_text = text[start : _offset(text, skipped + 5 * layout.HEAD_ROWS, start + 2**20)]
    separator = separator or _find_separator(head_text)
    head = _head(head_text, separator)
    rows = [row for _, row in head]
    if not layout.usual_width(rows)[0]:
        raise empty(path.name)

    at = layout.find_header(rows, options)
    width, share = layout.usual_width(rows[at:])
    named_width = max(i + 1 for i, cell in enumerate(rows[at]) if cell.strip())
    if share <= 0.5 or not named_width <= width <= len(rows[at]) + 1:
        width = len(rows[at])
    first = at if options.header is False else at + 1
    above = skipped + (head[first][0] if first < len(head) else head_text.count("\n") + 1)
    body = text[_offset(text, above) :]
    del text
    cells = _read_quickly(body, separator, width)
    if cells is None:
        cells = _read_carefully(body, separator, width, above, path.name)
    cells.columns = layout.column_names(rows, at, width, options, path.name)
    cells, notes = layout.trim(cells)
    return Table(
        cells=cells,
        name=path.name,
        notes=(*layout.title_notes(rows[:at]), *notes),
        named=options.header is not False,
        untyped=True,
        spreadsheet=True,
        separator=separator,
    )


def _offset(text: str, lines: int, enough: int | None = None) -> int:
    """Return where this many lines end, or where the few that reach `enough` characters do."""
    end = 0
    for number, line in enumerate(islice(LINE.finditer(text), lines)):
        end = line.end()
        if enough and end > enough and number > 10:
            break
    return end


def _head(text: str, separator: str) -> list[tuple[int, list[str]]]:
    return list(islice(records(text, separator), layout.HEAD_ROWS))


def _find_separator(text: str) -> str:
    """Return the separator that splits the most rows into the same number of cells."""

    def regularity(separator: str) -> float:
        rows = [row for _, row in _head(text, separator)]
        width, share = layout.usual_width(rows)
        return share if width > 1 else 0.01 * any(len(row) > 1 for row in rows[:1])

    best = max((mark for mark in SEPARATORS if mark in text), key=regularity, default=",")
    return best if regularity(best) else ","


def _read_quickly(body: str, separator: str, width: int) -> pd.DataFrame | None:
    """Read a regular file with Arrow, or return None."""
    if '"' in body and (body.count('"') % 2 or f'{separator} "' in body):
        return None
    names = [str(position) for position in range(width)]
    with suppress(pa.ArrowInvalid):
        table = pyarrow.csv.read_csv(
            pa.py_buffer(body.encode()),
            pyarrow.csv.ReadOptions(column_names=names, block_size=2**24),
            pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values='"' in body),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
        )
        return table.to_pandas()
    return None


def _read_carefully(body: str, separator: str, width: int, above: int, name: str) -> pd.DataFrame:
    """Read what Arrow cannot, such as padded cells, or say which line is at fault."""
    rows, faults = [], []
    for line, row in records(body, separator, name, above):
        if len(row) >= width and not "".join(row[width:]).strip():
            rows.append(row[:width])
        elif "".join(row).strip():
            faults.append((line + 1, row, len(rows)))
    if not faults:
        return pd.DataFrame(rows, columns=range(width), dtype="str")
    line, row, rows_before = faults[0]
    if len(faults) == 1 and rows_before == len(rows) and len(row) < width:
        advice = "The file may be truncated. Copy it again, or complete or delete that line."
    else:
        advice = (
            f"In all, {count(len(faults), 'line')} did not fit. If the file has no header and "
            "each line is a basket of items, pass baskets=True. Otherwise give every line one "
            f"cell a column, and put cells that hold {separator!r} in quotation marks."
        )
    raise DataError(
        f"Line {line:,} of {name} has {count(len(row), 'cell')} ({quote(row, 3)}), but the table "
        f"has {count(width, 'column')}. {advice}"
    )
