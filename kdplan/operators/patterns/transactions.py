"""From a table to transactions: numbers become intervals, and each category an item."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from kdplan.data.baskets import Baskets
from kdplan.operators.base import Context, Operator
from kdplan.operators.patterns import intervals as cutting
from kdplan.operators.patterns.columns import (
    MAX_CLASSES,
    column_of,
    frame_of,
    holds_class_codes,
    name_of,
    usable_columns,
)
from kdplan.operators.patterns.settings import check_whole
from kdplan.operators.patterns.wording import category_text, value_text
from kdplan.operators.table import Table, kind_of

_INTERVALS = 3


class EqualFrequencyDiscretiser(Operator):
    """Replaces each numeric column by intervals with about equally many rows. Gaps stay gaps."""

    cutter = staticmethod(cutting.equal_frequency)

    def __init__(self, intervals: int = _INTERVALS) -> None:
        check_whole(2, intervals=intervals)
        self.intervals = intervals

    def fit(self, *inputs: Any, context: Context) -> Table:
        self.binnings_ = {
            name: cutting.learn_binning(_numbers(series), self.intervals, self.cutter)
            for name, series in frame_of(inputs[0]).items()
            if kind_of(series.dtype) == "numbers"
        }
        return self.apply(*inputs)

    def apply(self, *inputs: Any) -> Table:
        frame = frame_of(inputs[0])
        columns = dict(frame.items())
        for name, binning in self.binnings_.items():
            columns[name] = binning.categories(name, _numbers(frame[name]))
        return inputs[0].with_features(pd.DataFrame(columns, index=frame.index))


class EqualWidthDiscretiser(EqualFrequencyDiscretiser):
    """Replaces each numeric column by intervals of about equal width. Gaps stay gaps."""

    cutter = staticmethod(cutting.equal_width)


def table_to_transactions(table: Table, *, context: Context) -> Baskets:
    """Return each row as its items `column = value`, the target's included. A gap gives no item."""
    columns = usable_columns(table, context.note)
    if table.target is not None:
        columns[name_of(table.target)] = column_of(table.target)
    names: list[str] = []
    rows, items = [np.empty(0, np.intp)], [np.empty(0, np.intp)]
    for name, column in columns.items():
        if not isinstance(column, pd.Categorical):  # The target, which discretisers leave alone.
            intervals = MAX_CLASSES if holds_class_codes(column) else _INTERVALS
            binning = cutting.learn_binning(column, intervals, cutting.equal_frequency)
            column = binning.categories(name, column)
        rows.append(np.flatnonzero(column.codes >= 0))
        items.append(column.codes[rows[-1]].astype(np.intp) + len(names))
        names += [category_text(name, value_text(label)) for label in column.categories.tolist()]
    order = sorted(range(len(names)), key=names.__getitem__)
    places = np.concatenate(rows), np.argsort(order)[np.concatenate(items)]
    matrix = sparse.csr_array((np.ones(len(places[0]), bool), places), (len(table), len(names)))
    return Baskets(matrix=matrix, items=tuple(names[at] for at in order), groups=table.groups)


def _numbers(series: pd.Series) -> Any:
    return column_of(series.astype(float) if series.dtype.kind == "b" else series)
