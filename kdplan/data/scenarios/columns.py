"""Tables of results, whose columns have fixed meanings and must be read without loss."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from kdplan.data.building import only_records
from kdplan.data.cells import quote
from kdplan.data.habits import Habits
from kdplan.data.inference import infer
from kdplan.data.options import Options
from kdplan.data.sources import load
from kdplan.errors import DataError


class Columns:
    """The cells of a file or a frame, read a column at a time.

    The `wanted` columns are found in any case, and with spaces for underscores.
    """

    def __init__(self, source: Any, options: Options, wanted: Sequence[Any] = ()) -> None:
        table = only_records(load(source, options, wanted))
        if not isinstance(table.cells, pd.DataFrame):
            raise DataError("A sparse matrix has no named columns. Pass a DataFrame.")
        self.name, self.notes = table.name, table.notes
        spelled = {_folded(name): name for name in table.cells if name not in wanted}
        absent = (name for name in wanted if name is not None and name not in table.cells)
        renamed = {spelled[_folded(name)]: name for name in absent if _folded(name) in spelled}
        self.cells = table.cells.rename(columns=renamed)
        self.habits = Habits(replace(table, cells=self.cells), options)

    def others(self, *names: str | None) -> list[str]:
        """Return the columns but for these."""
        return [name for name in self.cells if name not in names]

    def numbers(self, names: Sequence[str]) -> pd.DataFrame:
        """Return columns of numbers, which may have gaps."""
        columns = {}
        for name in names:
            read, _ = infer(self._column(name), self.habits, "numbers")
            if read.unread:
                raise DataError(
                    f"Column {name!r} of {self.name} holds {quote(read.unread)}. Write numbers."
                )
            columns[name] = read.values
        return pd.DataFrame(columns, index=self.cells.index, dtype=float)

    def counts(self, name: str) -> pd.Series:
        """Return a column of whole numbers."""
        values = self.numbers([name])[name]
        self._check_rows(values % 1 == 0, "a whole number", name)
        return values.astype("int64")

    def names(self, name: str) -> pd.Series:
        """Return a column of names."""
        cells = self._column(name)
        if cells.dtype.kind == "f" and (cells % 1 == 0).all():
            cells = cells.astype("int64")  # One file may call 7 what another calls 7.0.
        values = cells.astype("str").str.strip()
        self._check_rows(values.str.len() > 0, "a name", name)
        return values

    def _column(self, name: str) -> pd.Series:
        if name not in self.cells:
            raise DataError(
                f"{self.name} has no column {quote([name])}. Check that it is the file meant."
            )
        return self.cells[name]

    def _check_rows(self, holds: pd.Series, wanted: str, name: str) -> None:
        if not holds.all():
            raise DataError(
                f"Each row of {self.name} needs {wanted} in {name!r}, and row "
                f"{holds.argmin() + 1:,} has none. Correct it."
            )


def _folded(name: Any) -> str:
    return str(name).casefold().replace(" ", "_")


def matched(table: Any, instances: pd.Index, name: str, other: str) -> Any:
    """Return a table's rows in the order of the instances, which must be the same ones."""
    if len(repeated := table.index[table.index.duplicated()]):
        raise DataError(f"{name} has {quote(repeated.unique())} twice. Give each instance once.")
    for lacking, holder, missing in (
        (name, other, instances.difference(table.index)),
        (other, name, table.index.difference(instances)),
    ):
        if len(missing):
            raise DataError(
                f"{lacking} lacks instances that {holder} has: {quote(missing, 3)}. "
                "Give the same instances in both."
            )
    return table.reindex(instances)
