"""A clean, typed table, and its description as knowledge."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from kdplan.data.schema import KINDS, Schema


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Dataset:
    """What `read` makes of a table. All parts have the same rows, numbered from 0."""

    features: Any
    schema: Schema
    target: pd.Series | None = None
    groups: pd.Series | None = None
    time: pd.Series | None = None
    notes: tuple[str, ...] = ()
    name: str = "data"

    def __len__(self) -> int:
        return self.features.shape[0]

    @property
    def target_kind(self) -> str:
        if self.target is None:
            return "NoTarget"
        if self.target.dtype.kind in "iu":
            return "WholeNumbers"
        if self.target.dtype.kind == "f":
            return "WholeNumbers" if (self.target % 1 == 0).all() else "Quantities"
        return "Classes"

    def describe(self) -> str:
        rows, columns = self.features.shape
        facets = {"format": "InMemory", "targetKind": self.target_kind}
        facets |= {kind: "Raw" if self.schema.names(kind) else "Absent" for kind in KINDS}
        facets["size"] = "Small" if rows < 1_000 else "Medium" if rows < 20_000 else "Large"
        facets["width"] = "Narrow" if columns <= 100 and columns < rows else "Wide"
        return " and ".join(["Table", *(f"{f} value {value}" for f, value in facets.items())])

    def take(self, rows: ArrayLike) -> "Dataset":
        def pick(part: Any) -> Any:
            if isinstance(part, pd.DataFrame | pd.Series):
                return part.iloc[np.asarray(rows)].reset_index(drop=True)
            return None if part is None else part[np.asarray(rows)]

        parts = ("features", "target", "groups", "time")
        return replace(self, **{part: pick(getattr(self, part)) for part in parts})
