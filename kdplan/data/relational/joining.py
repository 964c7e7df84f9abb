"""From key columns to row numbers. The number 7 and the texts "7" and "7.0" are one key."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from kdplan.data.cells import count, distinct, quote, tidy
from kdplan.data.relational.database import Join
from kdplan.data.relational.layout import Link
from kdplan.errors import DataError

_ORPHAN, _MISSING = -1, -2


def check_unique(cells: pd.DataFrame, columns: Sequence[str], table: str) -> None:
    """Refuse a key that two rows share."""
    _rows_by_key(
        [_codes(cells[name], cells[name][:0])[0] for name in columns], cells, columns, table
    )


def join(link: Link, tables: Mapping[str, pd.DataFrame]) -> tuple[Join, list[str]]:
    """Return each row's parent, and a note on the rows that have none."""
    child, parent = tables[link.table], tables[link.parent]
    pairs = zip(link.parent_columns, link.columns, strict=True)
    own, named = zip(*(_codes(parent[theirs], child[ours]) for theirs, ours in pairs), strict=True)
    rows, keys = _rows_by_key(own, parent, link.parent_columns, link.parent)
    found = keys.get_indexer(named[0] if len(named) == 1 else pd.MultiIndex.from_arrays(named))
    parents = np.append(rows, -1)[found]
    missing = int(np.logical_or.reduce([codes == _MISSING for codes in named]).sum())
    orphans = int((parents < 0).sum()) - missing
    notes = [
        f"The key {link} has {count(orphans, 'orphan')}, naming no row of {link.parent!r}."
    ] * bool(orphans)
    notes += [f"The key {link} is missing in {count(missing, 'row')}."] * bool(missing)
    return Join(parents, len(parent)), notes


def _rows_by_key(
    codes: Sequence[np.ndarray], cells: pd.DataFrame, columns: Sequence[str], table: str
) -> tuple[np.ndarray, pd.Index]:
    """Return the rows whose key is complete, and their keys."""
    rows = np.flatnonzero(np.logical_and.reduce([part >= 0 for part in codes]))
    parts = [part[rows] for part in codes]
    keys = pd.Index(parts[0]) if len(parts) == 1 else pd.MultiIndex.from_arrays(parts)
    if not keys.is_unique:
        repeats = cells[list(columns)].iloc[rows[keys.duplicated()]].drop_duplicates()
        shown = quote(", ".join(map(str, key)) for key in repeats.itertuples(index=False))
        raise DataError(
            f"The key {quote(columns)} of the table {table!r} has duplicates: {shown}. "
            "Keep one row for each, or name a key that tells the rows apart."
        )
    return rows, keys


def _codes(own: pd.Series, named: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Number the values of a key, and give those numbers to the column that refers to it."""
    if all(isinstance(c.dtype, np.dtype) and c.dtype.kind == "i" for c in (own, named)):
        index = pd.Index(own)
        codes, values = (np.arange(len(own)), index) if index.is_unique else index.factorize()
        return codes, values.get_indexer(named)
    ours, theirs = distinct(own), distinct(named)
    labels = [_spelling(ours.labels), _spelling(theirs.labels)]
    values = pc.unique(labels[0]).drop_null()
    positions = (
        np.where(part.is_null(), _MISSING, pc.index_in(part, values).fill_null(_ORPHAN))
        for part in labels
    )
    return ours.spread(next(positions), _MISSING), theirs.spread(next(positions), _MISSING)


def _spelling(labels: pa.Array) -> pa.Array:
    labels = tidy(labels)
    if pc.any(pc.ends_with(labels, ".0")).as_py():  # As whole numbers are saved beside a gap.
        labels = pc.replace_substring_regex(labels, r"^(-?\d+)\.0$", r"\1")
    return pc.if_else(pc.equal(labels, ""), None, labels)
