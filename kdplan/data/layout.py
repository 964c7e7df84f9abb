"""Where the data lies in a sheet: below its title and header, and above its totals."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from kdplan.data.cells import MARKER, as_text, count, is_blank, matches, quote, sample, spell, tidy
from kdplan.data.numbers import bare, parse_numbers
from kdplan.data.options import Options
from kdplan.data.table import check_names
from kdplan.errors import DataError

Rows = Sequence[Sequence[str]]

HEAD_ROWS = 200
_NUMBER = re.compile(r"\s*[-+]?\d[\d.,]*([eE][-+]?\d+)?\s*")
_TOTAL = re.compile(r"(?i)\s*((grand )?totals?|sum|summe|gesamt|totale|totaal):?\s*")


def usual_width(rows: Rows) -> tuple[int, float]:
    """Return the commonest number of cells in a row, and the share of rows that have it."""
    widths = Counter(len(row) for row in rows if "".join(row).strip())
    width = max(widths, key=lambda width: (widths[width], width), default=0)
    return width, widths[width] / max(widths.total(), 1)


def find_header(rows: Rows, options: Options) -> int:
    """Return the position of the header among the first rows, or of the data if it has none."""
    used = [at for at, row in enumerate(rows) if _filled(row)]
    if options.header is False or options.skip_rows is not None:
        return used[0]
    width, _ = usual_width(rows)
    full = max(_filled(rows[at]) for at in used if len(rows[at]) == width)
    # Whatever is narrower than the table and set off by a blank row is a title.
    narrow = next(at for at in used if _filled(rows[at]) >= full)
    start = max((at for at in range(narrow) if not _filled(rows[at])), default=-1)
    for candidates in ([at for at in used if at > start], used):
        header = next(at for at in candidates if not _is_title(rows[at], width, full))
        if not _is_data(rows[header], rows[header + 1 :], any_number=True):
            return header
    return next((at for at in used if _filled(rows[at]) > 1), used[0])


def _filled(row: Sequence[str]) -> int:
    return len(list(filter(str.strip, row)))


def _is_title(row: Sequence[str], width: int, full: int) -> bool:
    filled = _filled(row)
    if filled == full - 1 and (not row[0].strip() or (len(row) == width - 1 and filled > 2)):
        return False  # Only the column of row names has no name.
    return filled < full and (filled <= full / 2 or len(row) < width - 1 or filled == len(row) <= 2)


def _is_data(row: Sequence[str], below: Rows, *, any_number: bool = False) -> bool:
    """Whether a supposed header is like the rows below it."""
    numeric = [at for at, cell in enumerate(row) if _NUMBER.fullmatch(cell)]
    below = [other for other in below if len(other) == len(row)]
    if not numeric or not below:
        return False
    words = [at for at, cell in enumerate(row) if cell.strip() and not _NUMBER.fullmatch(cell)]
    heads_numbers = any(_NUMBER.fullmatch(other[at]) for at in words for other in below[:3])
    if heads_numbers and not any_number:
        return False
    if any(other[at] == row[at] for at in words for other in below):
        return True
    # Years, positions and wavelengths are names. They come in order.
    parts = (row[at].replace(",", ".").rpartition(".") for at in numeric)
    values = [float(whole.replace(".", "") + mark + rest) for whole, mark, rest in parts]
    steps = [after - before for before, after in pairwise(values)]
    if len(steps) >= 9:
        return not (min(steps) > 0 or max(steps) < 0)
    return not (values == list(range(len(values))) or all(1800 <= v <= 2200 for v in values))


def column_names(rows: Rows, at: int, width: int, options: Options, source: str) -> list[str]:
    """Return the names in the header, with a name made up for each column that has none."""
    if options.header is False:
        return [str(position) for position in range(width)]
    if options.header is None and _is_data(rows[at], rows[at + 1 :]):
        raise DataError(
            f"The first row of {source} ({quote(rows[at])}) looks like data, not column names. "
            "Pass header=False if there are no names, header=True if these are the names, "
            "or baskets=True if each line is a basket of items."
        )
    header = tidy(pa.array(rows[at], pa.string())).to_pylist()
    spare = [""] * (width - len(header))
    ends_blank = all(not row[-1].strip() for row in rows[at + 1 :] if len(row) == width)
    header = header + spare if ends_blank else spare + header  # R names no column of row names.
    names = [name or f"Unnamed: {position}" for position, name in enumerate(header[:width])]
    check_names(names, source)
    return names


def title_notes(above: Rows) -> list[str]:
    """Say which rows above the header were passed over."""
    titles = [" ".join(filter(None, row)).strip() for row in above if _filled(row)]
    note = f"Skipped {count(len(titles), 'row')} above the header: {quote(titles)}."
    return [note] * bool(titles)


def blank_rows(cells: pd.DataFrame, among: np.ndarray | None = None) -> np.ndarray:
    """Return the positions of the rows with nothing in them."""
    return _rows_where(cells, lambda _, texts: is_blank(texts), among)


def _header_rows(cells: pd.DataFrame) -> np.ndarray:
    return _rows_where(cells, lambda name, texts: pc.equal(texts, name).fill_null(False))


def _rows_where(
    cells: pd.DataFrame, test: Callable[[str, pa.Array], Any], among: np.ndarray | None = None
) -> np.ndarray:
    """Return the rows in which every cell passes. The first column usually rules out all."""
    rows = np.arange(len(cells)) if among is None else among
    for name, column in cells.items():
        if not len(rows):
            break
        column = column if len(rows) == len(cells) else column.iloc[rows]
        rows = rows[np.asarray(test(name, as_text(column)))]
    return rows


def without_rows(cells: pd.DataFrame, rows: Sequence[int] | np.ndarray) -> pd.DataFrame:
    """Leave out the rows at these positions, and number the rest from 0."""
    return cells.drop(index=rows).reset_index(drop=True) if len(rows) else cells


def without_spacing(cells: pd.DataFrame) -> pd.DataFrame:
    """Leave out the blank rows, and the columns that have neither a name nor a value."""
    unnamed = (name for name in cells.columns.tolist() if name.startswith("Unnamed: "))
    if spare := [name for name in unnamed if is_blank(as_text(cells[name])).all()]:
        cells = cells.drop(columns=spare)
    return without_rows(cells, blank_rows(cells))


def trim(cells: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Leave out what is not data: blank rows at the end, totals, a repeated header."""
    cells, notes = _without_blank_end(cells), []
    if cells.shape[1] > 1 and not all(name.isdigit() for name in cells):
        if len(repeats := _header_rows(cells)):
            notes.append(f"Left out {count(len(repeats), 'row')} repeating the header.")
            cells = without_rows(cells, repeats)
        if len(cells) > 2 and _ends_with_totals(cells):
            notes.append("Left out the last row, which holds totals.")
            cells = _without_blank_end(cells.iloc[:-1])
    return cells, notes


def _without_blank_end(cells: pd.DataFrame) -> pd.DataFrame:
    if len(cells) and len(blank_rows(cells, np.array([len(cells) - 1]))):
        used = np.delete(np.arange(len(cells)), blank_rows(cells))
        return cells.iloc[: used.max(initial=-1) + 1]
    return cells


def _row(cells: pd.DataFrame, at: int) -> list[str]:
    return ["" if pd.isna(cell) else spell(cell).strip() for cell in cells.iloc[at]]


def without_units(cells: pd.DataFrame, numeric: Collection[str]) -> tuple[pd.DataFrame, list[str]]:
    """Leave out a first row that has no number, and words on top of these columns of numbers."""
    first = _row(cells, 0) if len(cells) > 2 and cells.shape[1] > 1 else []
    if not first or matches(pa.array(first), r"[-+(]?\d.*|[<>].*").any():
        return cells, []
    words = cells.columns[~matches(pa.array(first), MARKER)]
    below = (sample(cells[name].iloc[1:HEAD_ROWS]) for name in words if name in numeric)
    on_numbers = sum(len(set(b)) > 1 and matches(b, _NUMBER.pattern).all() for b in below)
    if on_numbers <= len(words) / 2:
        return cells, []
    return without_rows(cells, [0]), [f"Left out the row of units: {quote(filter(None, first))}."]


def _ends_with_totals(cells: pd.DataFrame) -> bool:
    """Whether the last row says that it holds totals, and some column does add up to it."""
    last = _row(cells, -1)
    if not any(_TOTAL.fullmatch(cell) for cell in last):
        return False
    for name, cell in zip(cells, last, strict=True):
        for decimal in ".," if re.search(r"[1-9]", cell) else "":
            values = parse_numbers(bare(as_text(cells[name]).fill_null("")), decimal)
            if np.isclose(np.nansum(values[:-1]), values[-1], rtol=1e-3):
                return True
    return False
