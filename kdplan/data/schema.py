"""The columns of a table, and how to read new data in the same way."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

KINDS = ("numbers", "categories", "dates", "text")


@dataclass(frozen=True)
class Column:
    name: str
    kind: str


def load(source: Any) -> pd.DataFrame:
    is_path = isinstance(source, str) or hasattr(source, "__fspath__")
    frame = pd.read_csv(source, na_values=[" "]) if is_path else pd.DataFrame(source, copy=False)
    return frame.rename(columns=str).reset_index(drop=True)


@dataclass(frozen=True)
class Schema:
    columns: tuple[Column, ...]
    sparse: bool = False

    def names(self, *kinds: str) -> list[str]:
        return [column.name for column in self.columns if not kinds or column.kind in kinds]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "Schema":
        return cls(tuple(Column(**column) for column in stored["columns"]), stored["sparse"])

    def conform(self, source: Any) -> Any:
        if self.sparse:
            return sparse.csr_array(source)
        frame = load(source)[self.names()]
        for name in self.names("numbers"):
            frame[name] = frame[name].astype(float).replace([np.inf, -np.inf], np.nan)
        for name in self.names("categories"):
            frame[name] = frame[name].astype("str").astype("category")
        return frame
