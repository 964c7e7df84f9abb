"""The columns of a table, and how to read new data in the same way."""

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd
from scipy import sparse

from kdplan.data.cells import count, fold, quote
from kdplan.data.columns import KINDS, Column, convert_new
from kdplan.data.files import check_cells
from kdplan.data.frames import assemble, numeric_names
from kdplan.data.habits import Habits
from kdplan.data.layout import without_units
from kdplan.data.options import Options
from kdplan.data.sources import as_sparse, load
from kdplan.data.table import Table
from kdplan.errors import DataError, suggest

__all__ = ["KINDS", "Column", "Schema"]


@dataclass(frozen=True)
class Schema:
    """The features that a model was fitted on. It is saved with the model.

    >>> schema = Schema((Column("code", "categories", categories=("007",)), Column("x", "numbers")))
    >>> schema.conform([{"x": "1,5", "code": 7, "other": 0}]).to_dict("records")
    [{'code': '007', 'x': 1.5}]
    """

    columns: tuple[Column, ...]
    sparse: bool = False
    # The source's columns in order, and which were the target or groups: arrays go by position.
    header: tuple[str, ...] = ()
    roles: tuple[str, ...] = ()
    named: bool = True
    options: Options = field(default_factory=Options)

    @classmethod
    def for_sparse(cls, width: int) -> "Schema":
        """Return the schema of a sparse matrix with this many columns."""
        header = tuple(map(str, range(width)))
        columns = tuple(Column(name, "numbers") for name in header)
        return cls(columns, sparse=True, header=header, named=False)

    def names(self, *kinds: str) -> list[str]:
        """Return the names of the features of these kinds, or of all features."""
        return [column.name for column in self.columns if not kinds or column.kind in kinds]

    def conform(self, source: Any, **options: Any) -> Any:
        """Return the features of new data, read as the training data was: a row for each row.

        The options are those of `read`, for a file that is laid out in another way.
        """
        if hasattr(source, "features") and isinstance(getattr(source, "schema", None), Schema):
            source = source.features
        # Each column knows its spelling, and a file that proves another is believed.
        settings = replace(self.options, **{"decimal": None, "date_format": None} | options)
        table = load(source, settings, self.names())
        if sparse.issparse(table.cells):
            if self.sparse:
                self._names_by_position(table)
                return table.cells
            check_cells(table.cells.shape[0], table.cells.shape[1], table.name)
            table = replace(table, cells=load(table.cells.toarray(), settings).cells)
        features = self.typed(table, self._matched(table), settings)
        return as_sparse(sparse.csr_array(features.to_numpy())) if self.sparse else features

    def typed(self, table: Table, cells: pd.DataFrame, settings: Options) -> pd.DataFrame:
        """Return the features among a table's cells, which bear the training data's names."""
        decimals = {c.name: c.decimal for c in self.columns if c.kind == "numbers"}
        if table.spreadsheet:
            cells, _ = without_units(cells, decimals)
        habits = Habits(replace(table, cells=cells), settings, decimals)
        numeric = numeric_names(cells)
        read = {
            column.name: convert_new(cells[column.name], column, habits)
            for column in self.columns
            if column.kind != "numbers" or column.name not in numeric
        }
        return assemble(cells, self.names(), read)[0]

    def _matched(self, table: Table) -> pd.DataFrame:
        """Return the cells under the names that they had in the training data."""
        cells, present = table.cells, set(table.cells.columns.tolist())
        missing = [name for name in self.names() if name not in present]
        numbered = not self.named or all(name.isdigit() for name in cells)
        if not table.named or (numbered and len(missing) == len(self.columns)):
            return cells.set_axis(self._names_by_position(table), axis=1)
        if not missing:
            return cells
        spare = sorted(present - set(self.header) - set(self.names()))
        times = Counter(map(fold, spare))
        alike = {fold(name): name for name in spare if times[fold(name)] == 1}
        renamed = {alike.pop(fold(name)): name for name in missing if fold(name) in alike}
        cells = cells.rename(columns=renamed)
        missing = [name for name in missing if name not in cells]
        spare = [name for name in spare if name not in renamed]
        if missing:
            raise DataError(
                f"{table.name} lacks {count(len(missing), 'column')} that the model needs: "
                f"{quote(missing, 20)}.{suggest(missing[0], spare)} "
                "Add each one, with empty cells where the value is unknown."
            )
        return cells

    def _names_by_position(self, table: Table) -> list[str]:
        header = list(self.header) or self.names()
        inputs = [name for name in header if name not in self.roles]
        width = table.cells.shape[1]
        for names in (inputs, header):
            if len(names) == width:
                return names
        raise DataError(
            f"{table.name} has {count(width, 'column')}, but the training data had "
            f"{len(inputs):,}. Columns without names are matched by position: give the same ones."
        )
