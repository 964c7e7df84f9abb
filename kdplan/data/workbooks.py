"""Workbooks of Excel and LibreOffice."""

from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from kdplan.data import files, layout
from kdplan.data.cells import quote, spell
from kdplan.data.options import Options
from kdplan.data.table import Table
from kdplan.data.workbook_sizes import check_size
from kdplan.errors import DataError, suggest

_NEAR_COLUMNS = 100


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
    cells, trimmed = layout.trim(_as_cells(body, names))
    return Table(
        cells=cells,
        name=name,
        notes=(*notes, *layout.title_notes(head[:at]), *trimmed),
        named=options.header is not False,
        untyped=True,  # Spreadsheets store many a number as text, and every integer as a float.
        spreadsheet=True,
    )


def _as_cells(body: list[list[Any]], names: list[str]) -> pd.DataFrame:
    grid = np.array(body, dtype=object).reshape(len(body), len(names))
    empty = grid == ""
    grid[empty] = np.nan
    # A stray cell can bring thousands of columns with no name and no value. A model may need a
    # near one all the same.
    spare = empty.all(axis=0) & [name.startswith("Unnamed: ") for name in names]
    spare[:_NEAR_COLUMNS] = False
    return pd.DataFrame(grid[:, ~spare], columns=pd.Index(names)[~spare], dtype=object, copy=False)


def _sheet_rows(path: Path, sheet: str | int | None) -> tuple[list[list[Any]], str, list[str]]:
    """Return the rows of a sheet, its name, and the names of the other sheets."""
    from python_calamine import CalamineError, CalamineWorkbook

    content = files.read_bytes(path)
    check_size(content, path)
    try:
        book = CalamineWorkbook.from_filelike(BytesIO(content))
        names = book.sheet_names
        if not names:
            raise files.damaged(path, "a workbook", ValueError("it has no sheet"))
        best = _first_table(book, None if sheet is None else _find_sheet(sheet, names, path))
        last_row, last_column = best.end or (0, 0)
        files.check_cells(last_row + 1, last_column + 1, path.name, files.MAX_LOOSE_CELLS)
        others = [name for name in names if name != best.name]
        return best.to_python(skip_empty_area=False), best.name, others
    except BaseException as error:
        # The class of a panic in Rust cannot be imported.
        if isinstance(error, CalamineError | OSError) or type(error).__name__ == "PanicException":
            raise files.damaged(path, "a workbook", error) from error
        raise


def _first_table(book: Any, wanted: str | None) -> Any:
    """Return the wanted sheet or the first with a table. A cover page of a line or two is none."""
    from python_calamine import SheetVisibleEnum

    shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    best = None
    for name in (shown or book.sheet_names) if wanted is None else [wanted]:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        if sheet.height > 2 and sheet.width > 1:
            return sheet
        best = sheet if best is None or not best.height else best
    return best


def _find_sheet(sheet: str | int, names: list[str], path: Path) -> str:
    by_position = {str(position): name for position, name in enumerate(names)}
    if found := (sheet if sheet in names else by_position.get(str(sheet))):
        return str(found)
    advice = suggest(str(sheet), names) or f" Its sheets are {quote(names, 20)}."
    raise DataError(f"{path.name} has no sheet {sheet!r}.{advice}")
