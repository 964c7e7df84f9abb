"""The columns of a database as numbers or codes, each worked out once."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from kdplan.data.relational.database import Database
from kdplan.data.relational.timing import as_numbers
from kdplan.operators.relational.walking import Groups

DAY = 86_400e6  # Microseconds.
DATE_PARTS = {"year": "year", "month": "month", "day": "day", "weekday": "day_of_week"}
# Whole numbers with no more values than this may be codes, and are counted as well.
FEW_VALUES = 48


@dataclass(frozen=True, eq=False)
class Coded:
    """Each row's position among the sorted labels, or -1 for a gap."""

    codes: np.ndarray
    labels: pd.Index

    def commonest(self, visits: np.ndarray, most: int) -> list[int]:
        """Return, in order, the codes that are reached most often, and more than once."""
        weights = np.bincount(self.codes + 1, visits, len(self.labels) + 1)[1:]
        best = np.argsort(-weights, kind="stable")[:most]
        return sorted(best[weights[best] > 1].tolist())


@dataclass(frozen=True, eq=False)
class Columns:
    """A view of a database that lasts for one fit or one prediction."""

    database: Database
    _numbers: dict[tuple[str, str], np.ndarray] = field(default_factory=dict)
    _moments: dict[tuple[str, str], np.ndarray] = field(default_factory=dict)
    _coded: dict[tuple[str, str, str], Coded] = field(default_factory=dict)

    def numbers(self, table: str, column: str) -> np.ndarray:
        """Return a column of numbers, or of dates in microseconds."""
        if (table, column) not in self._numbers:
            self._numbers[table, column] = as_numbers(self.database.tables[table][column])
        return self._numbers[table, column]

    def known(self, table: str, column: str, groups: Groups, values: np.ndarray, gap: Any) -> Any:
        """Return a column's values in the groups' rows, with a gap for each date yet to come."""
        values, schema = values[groups.rows], self.database.schema
        clock, cells = schema.tables[schema.main].time, self.database.tables[table][column]
        if groups.cutoffs is None or cells.dtype.kind != "M" or not clock or clock.kind != "dates":
            return values
        if (own := schema.tables[table].time) and own.name == column:  # Its rows are cut already.
            return values
        if (table, column) not in self._moments:
            zone = next(c.time_zone for c in schema.tables[table].columns if c.name == column)
            # Cutoffs are in UTC. Where a local hour comes twice, the later one is the safe one.
            late = np.zeros(len(cells), bool)
            local = cells.dt.tz_localize(zone or "UTC", late, nonexistent="shift_forward")
            self._moments[table, column] = as_numbers(local.dt.tz_convert(None))
        later = self._moments[table, column][groups.rows] > np.repeat(groups.cutoffs, groups.sizes)
        return np.where(later, gap, values)

    def coded(self, table: str, column: str, part: str = "") -> Coded:
        """Return the values of a column, or one of the `DATE_PARTS` of its dates."""
        key = table, column, part
        if key not in self._coded:
            self._coded[key] = self._code(table, column, part)
        return self._coded[key]

    def _code(self, table: str, column: str, part: str) -> Coded:
        cells = self.database.tables[table][column]
        if part in DATE_PARTS:
            days = self.coded(table, column, "date")
            codes, labels = pd.factorize(getattr(days.labels, DATE_PARTS[part]), sort=True)
            return Coded(np.append(codes, np.int32(-1)).astype(np.int32)[days.codes], labels)
        if cells.dtype == "category":
            return Coded(cells.array.codes.astype(np.int32), cells.cat.categories)
        codes, labels = pd.factorize(cells.dt.floor("D") if part else cells, sort=True)
        return Coded(codes.astype(np.int32), labels)

    def may_be_codes(self, table: str, column: str, visits: np.ndarray) -> bool:
        """Whether the numbers in the reached rows are whole and few."""
        values = self.numbers(table, column)
        step = len(values) // 2_000 + 1
        some = pd.unique(values[::step][visits[::step] > 0])
        if len(some) > FEW_VALUES + 1 or (some % 1 > 0).any():
            return False
        coded = self.coded(table, column)
        seen = coded.labels[np.bincount(coded.codes + 1, visits, len(coded.labels) + 1)[1:] > 0]
        return 1 < len(seen) <= FEW_VALUES and not (seen % 1 > 0).any()
