"""Sets of items, from a basket a line, from a row for each item, or from a table of ticks."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from kdplan.data import files
from kdplan.data.categories import as_categorical
from kdplan.data.cells import count, distinct, matches, quote, tidy
from kdplan.data.delimited import long_fields, records
from kdplan.data.options import Options
from kdplan.data.sources import READERS, load
from kdplan.data.table import Table, find_column
from kdplan.errors import DataError

_TICK = r"(?i)true|t|yes|y|x|[1-9]\d*"
_NO_TICK = r"(?i)|false|f|no|n|0|\?"
_LONG_FORM = 'name the two columns, as in baskets=("order", "item")'


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Baskets:
    """A boolean matrix with a row for each basket and a column for each item, in sorted order."""

    matrix: sparse.csr_array
    items: tuple[str, ...]
    groups: pd.Series | None = None  # Of the table whose rows these are.
    notes: tuple[str, ...] = ()
    name: str = "data"
    # The keywords of `read` that made these baskets, for a script that is to repeat them.
    reading: dict[str, Any] = field(default_factory=dict)

    def __len__(self) -> int:
        return self.matrix.shape[0]

    def __repr__(self) -> str:
        size = f"{count(len(self), 'basket')}, {count(len(self.items), 'item')}"
        return f"<Baskets {self.name}: {size}>"

    def describe(self) -> str:
        """Return the baskets as a class of knowledge, in Manchester syntax."""
        return "Transactions and format value InMemory"


def read_baskets(source: Any, form: bool | Sequence[str], options: Options) -> Baskets:
    """Read baskets. `form` is True, or the names of the basket column and the item column."""
    baskets = _read(source, form, options)
    return replace(baskets, reading={"baskets": form, **options.stated()})


def _read(source: Any, form: bool | Sequence[str], options: Options) -> Baskets:
    if form is not True:
        if not isinstance(form, list | tuple) or len(form) != 2:
            raise DataError(f"baskets must be True, or {_LONG_FORM}; it is {form!r}.")
        return _from_long_form(load(source, options, form), form)
    if isinstance(source, str | PathLike):
        path = files.local_path(source)
        if files.suffix(path) not in READERS:
            return _from_lines(path, options)
    elif isinstance(source, list | tuple | pd.Series):
        return _from_lists(list(source), "data")
    return _from_ticks(load(source, options))


def _build(rows: np.ndarray, items: pd.Series, size: int, name: str, notes: list[str]) -> Baskets:
    """Make `size` baskets from the basket number and the item of each purchase."""
    labels = as_categorical(distinct(items).tidied())
    present = labels.codes >= 0
    if not present.any():
        raise DataError(f"{name} holds no items. Check that it was saved or exported in full.")
    positions = rows[present].astype(np.int32), labels.codes[present].astype(np.int32)
    shape = size, len(labels.categories)
    matrix = sparse.csr_array((np.ones(present.sum(), dtype=bool), positions), shape=shape)
    if repeats := int(present.sum()) - matrix.nnz:
        notes = [*notes, f"Ignored {count(repeats, 'repeat')} of an item within a basket."]
    return Baskets(matrix=matrix, items=tuple(labels.categories), notes=tuple(notes), name=name)


def _from_lists(baskets: Sequence[Collection[Any]], name: str) -> Baskets:
    for at, basket in enumerate(baskets):
        if isinstance(basket, str | bytes | dict) or not isinstance(basket, Collection):
            raise DataError(
                f"Basket {at} is {quote([basket])}, not a list of items. "
                'Pass lists such as [["milk", "tea"], ["milk"]].'
            )
    rows = np.repeat(np.arange(len(baskets)), [len(basket) for basket in baskets])
    items = pd.Series(list(chain.from_iterable(baskets)), dtype=object)
    return _build(rows, items, len(baskets), name, [])


@long_fields()
def _from_lines(path: Path, options: Options) -> Baskets:
    text = files.read_text(path, options.encoding)
    separator = options.separator or _find_separator(text[: 2**16])
    lines = records(text, separator, path.name)
    rows = [
        row for above, row in lines if above >= (options.skip_rows or 0) and "".join(row).strip()
    ]
    if options.header is not False and len(rows) > 1 and len({len(row) for row in rows}) == 1:
        below = {cell.strip() for row in rows[1:] for cell in row}
        if all(re.fullmatch(r"(?i)|true|false|[tfyn01?]|yes|no", cell) for cell in below):
            return _from_ticks(load(path, options))
        unique = len(rows) > 10 and len(rows[0]) > 1 and below.isdisjoint(filter(None, rows[0]))
        if options.header is None and unique:
            raise DataError(
                f"The first line of {path.name} ({quote(rows[0])}) looks like a header. If the "
                f"file has a row for each item bought, {_LONG_FORM}. If it has a basket a line, "
                "pass header=True to skip that line or header=False to keep it."
            )
    return _from_lists(rows[1:] if options.header else rows, path.name)


def _find_separator(head: str) -> str:
    if re.fullmatch(r"[\d \r\n]+", head):  # The FIMI benchmarks' numbered items.
        return " "
    unquoted = re.sub(r'"[^"]*"', "", head)
    return max(",;\t|", key=unquoted.count)


def _from_long_form(table: Table, form: Sequence[str]) -> Baskets:
    known = [] if sparse.issparse(table.cells) else table.cells
    names = [find_column(name, known, "to make baskets of", table.name) for name in form]
    keys, items = (distinct(table.cells[name]).tidied() for name in names)
    whole = (keys.codes >= 0) & (items.codes >= 0)
    rows, found = pd.factorize(keys.codes[whole])
    notes = list(table.notes)
    if lacking := int((~whole).sum()):
        notes.append(f"Left out {count(lacking, 'row')} with no {names[0]!r} or no {names[1]!r}.")
    return _build(rows, pd.Series(as_categorical(items)[whole]), len(found), table.name, notes)


def _from_ticks(table: Table) -> Baskets:
    """Read a table with a column for each item, which is ticked or counted where present."""
    if sparse.issparse(table.cells):
        rows, columns = (table.cells > 0).nonzero()
        return _build(rows, pd.Series(columns), table.cells.shape[0], table.name, [])
    ticked, names, notes = [np.arange(0)], [], list(table.notes)
    for name, cells in table.cells.items():
        found = distinct(cells)
        labels = tidy(found.labels)
        ticks = matches(labels, _TICK)
        numbers_rows = len(labels) == len(cells) > 10
        if (ticks | matches(labels, _NO_TICK)).all() and not numbers_rows:
            ticked.append(np.flatnonzero(found.spread(ticks, False)))
            names.append(name)
    if others := table.cells.columns.difference(names, sort=False).tolist():
        if len(others) >= len(names):
            raise DataError(
                f"{table.name} is not a table of items that are present or absent: see "
                f"{quote(others)}. If it has a row for each item bought, {_LONG_FORM}. "
                "To find rules in an ordinary table, do not pass baskets."
            )
        notes.append(f"Left out, as they do not say whether an item is present: {quote(others)}.")
    codes = np.repeat(np.arange(len(names)), [len(rows) for rows in ticked[1:]])
    items = pd.Series(pd.Categorical.from_codes(codes, names))
    return _build(np.concatenate(ticked), items, len(table.cells), table.name, notes)
