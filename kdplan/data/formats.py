"""Files whose cells carry their own types: Parquet, Excel and JSON Lines."""

import json
import re
import zipfile
import zlib
from io import BytesIO
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from kdplan.data import files, layout
from kdplan.data.cells import quote, spell
from kdplan.data.options import Options
from kdplan.data.table import Table, check_names
from kdplan.errors import DataError, suggest

_MAX_SHEET_CELLS = 10**8


def read_parquet(path: Path, options: Options) -> Table:
    """Read a Parquet file."""
    import pyarrow.parquet

    content = files.read_bytes(path)
    try:
        file = pyarrow.parquet.ParquetFile(pa.py_buffer(content))
        files.check_cells(file.metadata.num_rows, file.metadata.num_columns, path.name)
        check_names(file.schema_arrow.names, path.name)
        return Table(cells=file.read().to_pandas(), name=path.name)
    except (pa.ArrowException, OSError) as error:
        raise files.damaged(path, "Parquet", error) from error


def read_json_lines(path: Path, options: Options) -> Table:
    """Read one JSON object a line, or one array of objects. Nested keys are joined by dots."""
    text = files.read_text(path, options.encoding)
    is_array = text.lstrip().startswith("[")
    rows: list[Any] = []
    for above, line in enumerate([text] if is_array else re.split(r"\r\n?|\n", text)):
        try:
            rows += json.loads(line) if is_array else [json.loads(line)] if line.strip() else []
        except (json.JSONDecodeError, RecursionError) as error:
            raise DataError(
                f"Line {above + getattr(error, 'lineno', 1):,} of {path.name} is not complete "
                "JSON. The file may be truncated; it must hold one object a line."
            ) from error
    if not all(isinstance(row, dict) for row in rows):
        raise DataError(f'Each row of {path.name} must be an object, such as {{"age": 31}}.')
    files.check_cells(len(rows), len(set().union(*rows)), path.name)
    nested = any(dict in map(type, row.values()) for row in rows)
    cells = pd.json_normalize(rows) if nested else pd.DataFrame(rows, dtype=object)
    return Table(cells=cells, name=path.name)


def read_excel(path: Path, options: Options) -> Table:
    """Read one sheet of a workbook, by default the first that holds a table."""
    rows, sheet, others = _sheet_rows(path, options.sheet)
    name = f"{path.name} (sheet {sheet!r})" if others else path.name
    notes = []
    if others and options.sheet is None:
        notes.append(f"Read the sheet {sheet!r}. Pass sheet to read {quote(others)} instead.")
    rows = rows[options.skip_rows :]
    head = [[spell(cell) for cell in row] for row in rows[: layout.HEAD_ROWS]]
    if not layout.usual_width(head)[0]:
        raise files.empty(name)
    at = layout.find_header(head, options)
    names = layout.column_names(head, at, len(head[at]), options, name)
    body = rows[at if options.header is False else at + 1 :]
    cells = pd.DataFrame(body, columns=names, dtype=object)
    cells, trimmed = layout.trim(cells.mask(cells == ""))
    return Table(
        cells=cells,
        name=name,
        notes=(*notes, *layout.title_notes(head[:at]), *trimmed),
        named=options.header is not False,
        untyped=True,  # Spreadsheets store many a number as text, and every integer as a float.
        spreadsheet=True,
    )


def _sheet_rows(path: Path, sheet: str | int | None) -> tuple[list[list[Any]], str, list[str]]:
    """Return the rows of a sheet, its name, and the names of the other sheets."""
    from python_calamine import CalamineError, CalamineWorkbook

    content = files.read_bytes(path)
    try:
        _check_workbook_size(content, path)
        book = CalamineWorkbook.from_filelike(BytesIO(content))
        names = book.sheet_names
        wanted = names if sheet is None else [_find_sheet(sheet, names, path)]
        sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in wanted)
        # A cover page of a line or two loses to a table. Otherwise the first wins.
        best = max(sheets, key=lambda s: (s.height > 2 and s.width > 1, s.height > 0))
        others = [name for name in names if name != best.name]
        return best.to_python(skip_empty_area=False), best.name, others
    except (CalamineError, zipfile.BadZipFile, zlib.error) as error:
        raise files.damaged(path, "a workbook", error) from error


def _find_sheet(sheet: str | int, names: list[str], path: Path) -> str:
    by_position = {str(position): name for position, name in enumerate(names)}
    if found := (sheet if sheet in names else by_position.get(str(sheet))):
        return str(found)
    advice = suggest(str(sheet), names) or f" Its sheets are {quote(names, 20)}."
    raise DataError(f"{path.name} has no sheet {sheet!r}.{advice}")


def _check_workbook_size(content: bytes, path: Path) -> None:
    """One stray cell in a far corner makes the reader allocate the whole rectangle."""
    if not content.startswith(b"PK"):
        return
    with zipfile.ZipFile(BytesIO(content)) as archive:
        parts = archive.infolist()
        files.check_unpacked_size(sum(part.file_size for part in parts), len(content), path)
        for part in parts:
            with archive.open(part) as stream:
                corner = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', stream.read(4096))
            if corner:
                columns = sum((c - 64) * 26**place for place, c in enumerate(corner[1][::-1]))
                files.check_cells(int(corner[2]), columns, path.name, _MAX_SHEET_CELLS)
