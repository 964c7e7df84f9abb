"""The value that flows between steps wherever the ontology says `kd:Table`."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from kdplan.data.dataset import Dataset


def kind_of(dtype: Any) -> str:
    """Return the kind of column that a dtype stands for."""
    if isinstance(dtype, pd.CategoricalDtype):
        return "categories"
    return "dates" if dtype.kind == "M" else "numbers" if dtype.kind in "fiub" else "text"


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """Rows of examples. It may share memory with the user's data: never write in place."""

    # A DataFrame with string names, whose dtypes tell the kinds; or a sparse array of numbers.
    features: Any
    # Categorical where it is read as classes, and its categories are then the fixed class list.
    target: pd.Series | None = None
    weights: NDArray[np.float64] | None = None
    groups: pd.Series | None = None
    time: pd.Series | None = None

    def __len__(self) -> int:
        return self.features.shape[0]

    def __repr__(self) -> str:
        return f"Table({len(self)} rows, {self.width} columns)"

    @property
    def width(self) -> int:
        return self.features.shape[1]

    @property
    def is_sparse(self) -> bool:
        return sparse.issparse(self.features)

    @property
    def classes(self) -> NDArray[Any] | None:
        """The class labels, the same in every fold; None unless the target is read as classes."""
        if self.target is None or kind_of(self.target.dtype) != "categories":
            return None
        return self.target.cat.categories.to_numpy()

    @property
    def y(self) -> Any:
        """The target as positions in `classes`, or as floats; None if there is no target."""
        if self.target is None:
            return None
        if kind_of(self.target.dtype) == "categories":
            return self.target.array.codes.astype(np.intp)
        return self.target.to_numpy(dtype=float)

    def names(self, *kinds: str) -> list[str]:
        """Return the names of the columns of these kinds; a sparse table has no names."""
        if self.is_sparse:
            return []
        return [name for name, dtype in self.features.dtypes.items() if kind_of(dtype) in kinds]

    def with_features(self, features: Any) -> "Table":
        """Return the same examples with other columns: a DataFrame, an array or a sparse one."""
        if sparse.issparse(features):
            return replace(self, features=sparse.csr_array(features))
        frame = pd.DataFrame(features, copy=False)
        if frame.columns.inferred_type != "string":
            frame = frame.rename(columns=str)
        return replace(self, features=frame.reset_index(drop=True))

    def take(self, rows: NDArray[np.intp]) -> "Table":
        """Return the examples at these positions."""

        def pick(part: Any) -> Any:
            if isinstance(part, pd.DataFrame | pd.Series):
                return part.take(rows).reset_index(drop=True)
            return None if part is None else part[rows]

        return Table(*map(pick, (self.features, self.target, self.weights, self.groups, self.time)))


def as_table(dataset: Dataset, classifies: bool) -> Table:
    """Return a dataset's examples. A target of whole numbers holds classes if `classifies`."""
    target = dataset.target
    if target is not None and (classifies or dataset.target_kind == "Classes"):
        labels = target.astype("category").cat.remove_unused_categories()
        # scikit-learn's scorers take for granted that `classes_` is sorted.
        target = labels.cat.reorder_categories(labels.cat.categories.sort_values(), ordered=False)
    return Table(dataset.features, target, groups=dataset.groups, time=dataset.time)
