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

from kdplan.data import files, layout
from kdplan.data.cells import TEXT, count, quote
from kdplan.data.options import Options
from kdplan.data.table import Table
from kdplan.errors import DataError

SEPARATORS = "\t;|,"  # The comma is last, because it also turns up inside names and numbers.
LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]+")
_LINE_OF_BYTES = re.compile(LINE.pattern.encode())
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
            raise _never_closed(above, name)
        yield above, row
        above = skipped + reader.line_num


def _never_closed(above: int, name: str) -> DataError:
    return DataError(
        f"A quotation mark on line {above + 1:,} of {name} is never closed. "
        "The file may be truncated; if not, close or double the mark."
    )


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
    content = files.read_utf8(path, options.encoding)
    declared = re.match(rb'"?sep=([^"\r\n\0\x80-\xff])"?[\r\n]', content)  # Excel's hint.
    separator = options.separator or (declared[1].decode() if declared else None)
    skipped = options.skip_rows or int(bool(declared))
    top = _top(content, skipped, separator or SEPARATORS, path.name)
    separator = separator or _find_separator(top)
    head = _head(top, separator)
    rows = [row for _, row in head[: layout.HEAD_ROWS]]
    if not layout.usual_width(rows)[0]:
        raise files.empty(path.name)

    at = layout.find_header(rows, options)
    width, share = layout.usual_width(rows[at:])
    named_width = max(i + 1 for i, cell in enumerate(rows[at]) if cell.strip())
    if share <= 0.5 or not named_width <= width <= len(rows[at]) + 1:
        width = len(rows[at])
    first = at if options.header is False else at + 1
    if first and rows[at][-1].endswith(_END):
        raise _never_closed(skipped + head[at][0], path.name)
    above = skipped + (head[first][0] if first < len(head) else len(LINE.findall(top)))
    names = layout.column_names(rows, at, width, options, path.name)
    start = _offset(content, above)
    if len(content) > files.MAX_CELLS:  # A cell takes a byte at least.
        files.check_cells(content.count(b"\n", start), width, path.name, files.MAX_CELLS)
    cells = _read_quickly(content, start, separator, names)
    if cells is None:
        cells = _read_carefully(content[start:].decode(), separator, names, above, path.name)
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


def _offset(content: bytes, lines: int, enough: int | None = None, start: int = 0) -> int:
    """Return where this many lines end, or where the few that reach `enough` bytes do."""
    end = start
    for number, line in zip(range(lines), _LINE_OF_BYTES.finditer(content, start), strict=False):
        end = line.end()
        if enough and end - start > enough and number > 10:
            break
    return end


def _top(content: bytes, skipped: int, separators: str, name: str) -> str:
    """Return the lines that show how a file is laid out."""
    start = _offset(content, skipped)
    top = content[start : _offset(content, 5 * layout.HEAD_ROWS, 2**20, start)].decode()
    if len(top) > files.MAX_COLUMNS:
        widest = max(line.count(mark) for line in LINE.findall(top) for mark in separators)
        files.check_cells(1, widest + 1, name)
    return top


def _head(text: str, separator: str) -> list[tuple[int, list[str]]]:
    return list(islice(records(text, separator), layout.HEAD_ROWS + 1))


def _find_separator(text: str) -> str:
    """Return the separator that splits the most rows into the same number of cells."""

    def regularity(separator: str) -> float:
        rows = [row for _, row in _head(text, separator)]
        width, share = layout.usual_width(rows)
        return share if width > 1 else 0.01 * any(len(row) > 1 for row in rows[:1])

    best = max((mark for mark in SEPARATORS if mark in text), key=regularity, default=",")
    return best if regularity(best) else ","


def _read_quickly(
    content: bytes, start: int, separator: str, names: list[str]
) -> pd.DataFrame | None:
    """Read a regular file with Arrow, or return None."""
    quoted = content.find(b'"', start) >= 0
    if not separator.isascii() or (quoted and _has_odd_quotes(content, start, separator)):
        return None
    with suppress(pa.ArrowInvalid):
        table = pyarrow.csv.read_csv(
            pa.py_buffer(content)[start:],
            # Small blocks stay in the cache, but each makes a chunk of every column.
            pyarrow.csv.ReadOptions(
                column_names=names, block_size=min(max(2**22, len(names) * 2**15), 2**30)
            ),
            pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=quoted),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.large_string()), check_utf8=False
            ),
        )
        columns = (pd.array(column, dtype=TEXT) for column in table.columns)
        return pd.DataFrame(dict(zip(names, columns, strict=True)), copy=False)
    return None


def _has_odd_quotes(content: bytes, start: int, separator: str) -> bool:
    """Whether a quotation mark may be unclosed, or open a cell after spaces. Arrow sees neither."""
    if content.count(b'"', start) % 2:
        return True
    mark = re.escape(separator)
    # A doubled mark before a word lies inside a cell: "He said, ""no"".".
    padded = re.compile(rf'[{mark}\r\n] {{1,999}}"(?!"[^{mark}\s"])'.encode())
    return content.find(b' "', start) >= 0 and bool(
        content.startswith(b" ", start) or padded.search(content, start)
    )


def _read_carefully(
    body: str, separator: str, names: list[str], above: int, name: str
) -> pd.DataFrame:
    """Read what Arrow cannot, such as padded cells, or say which line is at fault."""
    rows, faults, width = [], [], len(names)
    for line, row in records(body, separator, name, above):
        if len(row) >= width and not "".join(row[width:]).strip():
            rows.append(row[:width])
        elif "".join(row).strip():
            faults.append((line + 1, row, len(rows)))
    if not faults:
        return pd.DataFrame(rows, columns=names, dtype=TEXT)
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
