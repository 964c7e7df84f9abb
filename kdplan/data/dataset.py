"""A clean, typed table, and its description as knowledge."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from kdplan.data.cells import count
from kdplan.data.roles import is_whole
from kdplan.data.schema import KINDS, Schema


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Dataset:
    """What `read` makes of a table. All parts have the same rows, numbered from 0.

    `features` is a DataFrame, or a sparse matrix if the source was one. It may share memory
    with the source, so nothing may write to it.
    """

    features: Any
    schema: Schema
    target: pd.Series | None = None
    groups: pd.Series | None = None
    time: pd.Series | None = None
    notes: tuple[str, ...] = ()
    name: str = "data"

    def __len__(self) -> int:
        return self.features.shape[0]

    def __repr__(self) -> str:
        kinds = [f"{len(names)} of {kind}" for kind in KINDS if (names := self.schema.names(kind))]
        size = f"{count(len(self), 'row')}, {count(len(self.schema.columns), 'feature')}"
        target = "" if self.target is None else f", target {self.target.name!r}"
        return f"<Dataset {self.name}: {size} ({', '.join(kinds)}){target}>"

    def _repr_html_(self) -> str:
        from kdplan.display.dataset import to_html

        return to_html(self)

    @property
    def target_kind(self) -> str:
        """The value of the facet kd:targetKind."""
        return target_kind(self.target)

    def describe(self) -> str:
        """Return the table as a class of knowledge, in Manchester syntax.

        Gaps and scaling stay unstated: they are unknown for the data that a model may meet.
        """
        rows, columns = self.features.shape
        present = {column.kind for column in self.schema.columns}
        facets = {"format": "InMemory", "targetKind": self.target_kind}
        facets |= {kind: "Raw" if kind in present else "Absent" for kind in KINDS}
        facets["size"] = size_band(rows)
        facets["width"] = "Narrow" if columns <= 100 and columns < rows else "Wide"
        facets["density"] = "Sparse" if self.schema.sparse else "Dense"
        return " and ".join(["Table", *(f"{f} value {value}" for f, value in facets.items())])

    def take(self, rows: ArrayLike) -> "Dataset":
        """Return the rows at these positions, or under this mask, with the same schema."""
        parts = ("features", "target", "groups", "time")
        return replace(self, **{part: take_rows(getattr(self, part), rows) for part in parts})


def target_kind(target: pd.Series | None) -> str:
    """Return the value of the facet kd:targetKind."""
    if target is None:
        return "NoTarget"
    if target.dtype.kind not in "iuf":
        return "Classes"
    return "WholeNumbers" if target.dtype.kind != "f" or is_whole(target) else "Quantities"


def size_band(rows: int) -> str:
    """Return the value of the facet kd:size."""
    return "Small" if rows < 1_000 else "Medium" if rows < 20_000 else "Large"


def take_rows(part: Any, rows: ArrayLike) -> Any:
    """Return some rows of a frame, a series or a sparse matrix, numbered from 0."""
    positions = np.asarray(rows) if np.size(rows) else np.arange(0)
    if isinstance(part, pd.DataFrame | pd.Series):
        return part.iloc[positions].reset_index(drop=True)
    return None if part is None else part[positions]
