"""Operators that read a table, split it by kind of column, join it, and weight its rows."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from kdplan.operators.base import Context, Operator
from kdplan.operators.fitting import dense
from kdplan.operators.table import Table


def read_table(source: Any) -> Any:
    """Hand on the table: a run reads its files first, because folds are made of their rows."""
    return source


class SelectColumns(Operator):
    """Keeps the columns of one kind."""

    def __init__(self, kinds: str) -> None:
        self.kinds = kinds

    def fit(self, *inputs: Any, context: Context) -> Table:
        self.names_ = inputs[0].names(self.kinds)
        return self.apply(*inputs)

    def apply(self, *inputs: Any) -> Table:
        (table,) = inputs
        if not table.is_sparse:
            return replace(table, features=table.features[self.names_])
        if self.kinds == "numbers":
            return table
        return table.with_features(np.empty((len(table), 0)))


class JoinColumns(Operator):
    """Sets the columns of several tables side by side. The result is sparse if a part is."""

    def fit(self, *inputs: Any, context: Context) -> Table:
        self.sparse_ = any(table.is_sparse for table in inputs) and not any(
            table.names("categories", "dates", "text") for table in inputs
        )
        return self.apply(*inputs)

    def apply(self, *inputs: Any) -> Table:
        tables = [table for table in inputs if table.width]
        if len(tables) <= 1:
            return next(iter(tables), inputs[0])
        if self.sparse_:
            blocks = [sparse.csr_array(table.features) for table in tables]
            return inputs[0].with_features(sparse.hstack(blocks, format="csr"), _names(tables))
        frames = [table.with_features(dense(table.features)).features for table in tables]
        joined = pd.concat(frames, axis=1)
        joined.columns = _distinct(list(joined.columns))
        if all(dtype.kind == "f" for dtype in joined.dtypes):
            # One block in row order, which estimators read without making copies of their own.
            matrix = np.empty(joined.shape)
            np.concatenate([frame.to_numpy() for frame in frames], axis=1, out=matrix)
            joined = pd.DataFrame(matrix, columns=joined.columns, copy=False)
        return inputs[0].with_features(joined)


def _names(tables: list[Table]) -> list[str] | None:
    each = [table.sparse_names if table.is_sparse else list(table.features) for table in tables]
    return None if None in each else _distinct([name for names in each for name in names or ()])


def _distinct(names: list[str]) -> list[str]:
    return names if len(set(names)) == len(names) else [f"{n}#{i}" for i, n in enumerate(names)]


def class_weighting(table: Table) -> Table:
    """Weight the examples so that each class has the same total weight."""
    if table.classes is None:
        return table
    counts = np.bincount(table.y)
    return replace(table, weights=len(table) / (np.count_nonzero(counts) * counts[table.y]))
