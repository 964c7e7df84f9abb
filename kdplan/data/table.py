"""A table as its source gives it, before any column is interpreted."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from kdplan.data.cells import fold, quote
from kdplan.errors import DataError, suggest


@dataclass(frozen=True, kw_only=True, eq=False)
class Table:
    """Cells under distinct text names, in rows numbered from 0."""

    cells: Any  # A DataFrame, or a sparse matrix.
    name: str = "data"
    notes: tuple[str, ...] = ()
    named: bool = True  # False if the names are only positions.
    untyped: bool = False  # The format cannot tell the text "1" from the number 1.
    spreadsheet: bool = False  # A row of empty cells may be mere spacing.
    separator: str | None = None


def check_names(names: Sequence[str], source: str) -> None:
    """Refuse duplicate column names, since columns are matched by name."""
    if repeated := [name for name, times in Counter(names).items() if times > 1]:
        raise DataError(
            f"{source} has more than one column named {quote(repeated)}. "
            "Give each column its own name."
        )


def find_column(name: Any, names: Collection[str], purpose: str, source: str) -> str:
    """Return the column that the user named, or refuse with the nearest names."""
    for candidate in (str(name), str(name).strip()):
        if candidate in names:
            return candidate
    if len(alike := [other for other in names if fold(other) == fold(str(name))]) == 1:
        return alike[0]
    advice = suggest(str(name), names) or f" Its columns are {quote(names, 20)}."
    raise DataError(f"{source} has no column {str(name)!r} {purpose}.{advice}")
