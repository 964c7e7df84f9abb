"""Putting a table of features together without copying the numbers that are already floats."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from kdplan.data.columns import finite

_CHUNK_CELLS = 2**19


def numeric_names(cells: pd.DataFrame) -> set[str]:
    """Return the columns that hold plain numbers, and so need no reading one by one."""
    dtypes = zip(cells.columns.tolist(), cells.dtypes.tolist(), strict=True)
    return {name for name, dtype in dtypes if isinstance(dtype, np.dtype) and dtype.kind in "iuf"}


def select(cells: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    """Return these columns as views. `cells[names]` would copy them."""
    if list(names) == cells.columns.tolist():
        return cells
    positions = cells.columns.get_indexer(names)
    if len(positions) and (np.diff(positions) == 1).all():
        return cells.iloc[:, positions[0] : positions[-1] + 1]
    return pd.DataFrame({name: cells[name] for name in names}, index=cells.index, copy=False)


def assemble(
    cells: pd.DataFrame, names: Sequence[str], read: Mapping[str, Any]
) -> tuple[pd.DataFrame, list[str]]:
    """Return the named columns: from `read` if they are there, or else as floats from `cells`.

    Also return the names of the latter in which infinities became gaps.
    """
    if len(read) == len(names):
        # Nothing is shared, and one block of many columns is far quicker to work on.
        columns = {name: read[name] for name in names}
        return pd.DataFrame(columns, index=cells.index, copy=len(names) > 100), []
    floats = _as_floats(select(cells, [name for name in names if name not in read]))
    infinite = _with_infinities(floats)
    changed = {name: finite(floats[name].to_numpy()) for name in infinite} | dict(read)
    if not changed:
        return floats, []
    columns = {name: changed[name] if name in changed else floats[name] for name in names}
    return pd.DataFrame(columns, index=cells.index, copy=False), infinite


def _as_floats(numbers: pd.DataFrame) -> pd.DataFrame:
    dtypes = set(numbers.dtypes)
    if np.dtype(np.float32) not in dtypes:
        return numbers.astype(np.float64)
    others = {name: np.float64 for name, dtype in numbers.dtypes.items() if dtype != np.float32}
    return numbers.astype(others) if others else numbers


def _with_infinities(floats: pd.DataFrame) -> list[str]:
    """Scan some rows at a time, which is quick whether rows or columns are contiguous."""
    found = np.zeros(floats.shape[1], dtype=bool)
    step = max(_CHUNK_CELLS // max(floats.shape[1], 1), 4096)
    for start in range(0, len(floats) if len(found) else 0, step):
        infinite = np.isinf(floats.iloc[start : start + step].to_numpy())
        if infinite.any():
            found |= infinite.any(axis=0)
    return list(floats.columns[found])
