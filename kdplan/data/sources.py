"""Any file or value in memory, as a Table."""

from collections.abc import Mapping, Sequence, Sized
from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from kdplan.data import files
from kdplan.data.arff import read_arff
from kdplan.data.cells import broken_text
from kdplan.data.delimited import read_delimited
from kdplan.data.json_lines import read_json_lines
from kdplan.data.options import Options
from kdplan.data.parquet import read_parquet
from kdplan.data.table import Table, check_names
from kdplan.data.workbooks import read_excel
from kdplan.errors import DataError

# Any other extension means delimited text.
READERS = {
    ".arff": read_arff,
    **dict.fromkeys((".parquet", ".pq"), read_parquet),
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), read_excel),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), read_json_lines),
}
_PLAIN_VALUES = "Rows must hold numbers, text or dates"


def load(source: Any, options: Options, wanted: Sequence[Any] = ()) -> Table:
    """Return the cells of a source, without copying those that are in memory.

    A frame's index is dropped, but for the levels whose names are `wanted` as columns.
    """
    if sparse.issparse(source):
        return Table(cells=as_sparse(source), named=False)
    try:
        table = _table(source, options)
        return replace(table, cells=_with_plain_axes(table.cells, wanted, table.name))
    except UnicodeEncodeError as error:  # Arrow holds pandas' text, and takes only valid UTF-8.
        raise broken_text(error) from error


def _table(source: Any, options: Options) -> Table:
    if isinstance(source, str | PathLike):
        path = files.local_path(source)
        return READERS.get(files.suffix(path), read_delimited)(path, options)
    frame = _as_frame(source)
    return Table(cells=frame, named=frame is source or not isinstance(frame.columns, pd.RangeIndex))


def _with_plain_axes(cells: pd.DataFrame, wanted: Sequence[Any], source: str) -> pd.DataFrame:
    """Give the columns distinct texts as names, and number the rows from 0."""
    levels = [n for n in cells.index.names if n is not None and n in wanted and n not in cells]
    cells = cells.reset_index(levels) if levels else cells
    given = cells.columns.tolist()
    names = [" ".join(map(str, n)).strip() if isinstance(n, tuple) else str(n) for n in given]
    check_names(names, source)
    cells = cells.copy(deep=False)
    cells.columns, cells.index = pd.Index(names, dtype="str"), pd.RangeIndex(len(cells))
    return cells


def as_sparse(matrix: Any) -> sparse.csr_array:
    """Return a sparse matrix by rows, with floats for values and NaN for infinities."""
    if matrix.ndim != 2 or matrix.dtype.kind == "c":
        raise DataError("A sparse matrix must have two dimensions and hold real numbers.")
    matrix = sparse.csr_array(matrix)
    if matrix.dtype not in (np.float32, np.float64):
        matrix = matrix.astype(np.float64)
    if (infinite := np.isinf(matrix.data)).any():
        values = np.where(infinite, np.nan, matrix.data)
        matrix = sparse.csr_array((values, matrix.indices, matrix.indptr), shape=matrix.shape)
    return matrix


def _as_frame(source: Any) -> pd.DataFrame:
    if type(source).__name__ == "LazyFrame":
        source = source.collect()
    if hasattr(source, "to_pandas"):  # Polars and Arrow.
        source = source.to_pandas()
    if isinstance(source, pd.DataFrame):
        return source
    if isinstance(source, Mapping):
        return _built(dict(source), "A dict must map names to columns of one length")
    if isinstance(source, list | tuple):
        return _from_rows(source)
    if not hasattr(source, "__array__"):
        raise DataError(
            f"Cannot read a value of type {type(source).__name__}. "
            "Pass a path, a DataFrame, an array or a list of rows."
        )
    array = source if isinstance(source, np.ma.MaskedArray) else np.asarray(source)
    if array.ndim != (1 if array.dtype.names else 2):
        raise _not_two_dimensional(array.ndim)
    return pd.DataFrame(array, copy=False)


def _from_rows(rows: Sequence[Any]) -> pd.DataFrame:
    if all(isinstance(row, Mapping) for row in rows):
        return _built(list(rows), _PLAIN_VALUES)
    if not all(pd.api.types.is_list_like(row) and isinstance(row, Sized) for row in rows):
        raise _not_two_dimensional(1)
    if len({len(row) for row in rows}) > 1 or isinstance(rows[0], set | frozenset):
        raise DataError(
            "The rows are not sequences of one length. Give every row one value a column, "
            "or pass baskets=True if each is a basket of items."
        )
    return _built(list(rows), _PLAIN_VALUES)


def _built(values: Any, advice: str) -> pd.DataFrame:
    try:
        return pd.DataFrame(values)
    except UnicodeEncodeError:
        raise
    except (ValueError, TypeError, OverflowError) as error:
        raise DataError(f"{advice}: {str(error).rstrip('.')}.") from error


def _not_two_dimensional(dimensions: int) -> DataError:
    return DataError(
        f"Expected rows and columns, but the data is {dimensions}-dimensional. Reshape your data: "
        "array.reshape(-1, 1) if it is one column, or array.reshape(1, -1) if it is one row."
    )
