"""Related tables, typed and joined, and their description as knowledge."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from kdplan.data.cells import count
from kdplan.data.dataset import size_band, target_kind
from kdplan.data.relational.layout import Link

if TYPE_CHECKING:
    from kdplan.data.relational.schema import DatabaseSchema


@dataclass(frozen=True, eq=False)
class Join:
    """A foreign key, as row numbers."""

    parents: np.ndarray  # For each row its parent's, or -1 for an orphan or a missing key.
    parent_count: int

    @cached_property
    def children(self) -> tuple[np.ndarray, np.ndarray]:
        """`bounds` and `rows`: the children of row p are `rows[bounds[p] : bounds[p + 1]]`."""
        rows = np.flatnonzero(self.parents >= 0)
        # Building a sparse matrix is a counting sort, which takes linear time.
        shape = self.parent_count, len(self.parents)
        matrix = sparse.csr_array((np.ones(len(rows), bool), (self.parents[rows], rows)), shape)
        return matrix.indptr.astype(np.intp), matrix.indices.astype(np.intp)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Database:
    """What `read` makes of related tables. Rows are numbered from 0, in the source's order.

    The target is in `examples` and in no table, so no join can reach a label.
    """

    tables: Mapping[str, pd.DataFrame]  # The typed columns to learn from.
    ids: Mapping[str, pd.DataFrame]  # Each table's primary key, as written; perhaps no columns.
    joins: Mapping[Link, Join]
    times: Mapping[str, np.ndarray]  # For the tables with a time: numbers, or microseconds.
    # A Dataset, or in a run a Table. Its one feature, "row", is a row of `schema.main`.
    examples: Any
    schema: "DatabaseSchema"
    notes: tuple[str, ...] = ()
    name: str = "database"

    def __len__(self) -> int:
        return len(self.examples)

    def __repr__(self) -> str:
        sizes = ", ".join(f"{name} {len(table):,}" for name, table in self.tables.items())
        target = self.examples.target
        labelled = "" if target is None else f", target {target.name!r}"
        return f"<Database {self.name}: {count(len(self), 'example')}{labelled}; rows: {sizes}>"

    @property
    def rows(self) -> np.ndarray:
        """The row of the main table that each example is."""
        return self.examples.features["row"].to_numpy()

    def with_examples(self, examples: Any) -> Self:
        """Return the same tables, with other rows as the examples."""
        return replace(self, examples=examples)

    def take(self, rows: Any) -> Self:
        """Return the same tables, with only the examples at these positions."""
        return self.with_examples(self.examples.take(rows))

    def describe(self) -> str:
        """Return the class of knowledge. Dates and text are those of the main table."""
        present = {column.kind for column in self.schema.tables[self.schema.main].columns}
        facets = {"format": "InMemory", "targetKind": target_kind(self.examples.target)}
        facets |= {kind: "Raw" if kind in present else "Absent" for kind in ("dates", "text")}
        facets["size"] = size_band(len(self))
        return " and ".join(["Database", *(f"{f} value {value}" for f, value in facets.items())])
