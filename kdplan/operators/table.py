"""The value that flows between steps wherever the ontology says `kd:Table`."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Protocol, Self, runtime_checkable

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


def seen_categories(column: pd.Series) -> list[Any]:
    """Return, sorted, the categories that some row of a categorical column holds."""
    counts = np.bincount(column.array.codes + np.intp(1), minlength=1)[1:]
    return sorted(column.cat.categories[np.flatnonzero(counts)].tolist())


def codes_of(column: pd.Series, categories: list[Any]) -> NDArray[np.float64]:
    """Return each value's position among some categories: NaN for a gap, -1 for any other."""
    held = column.astype("category").array
    return np.append(pd.Index(categories).get_indexer(held.categories), np.nan)[held.codes]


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
    # The same number for rows that a learner's own folds must keep together.
    units: NDArray[np.intp] | None = None
    # The names of sparse features that were made from a DataFrame.
    sparse_names: list[str] | None = None

    def __len__(self) -> int:
        return self.features.shape[0]

    def __repr__(self) -> str:
        return f"Table({len(self)} rows, {self.width} columns)"

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            hint = " Its DataFrame is `table.features`." * hasattr(pd.DataFrame, name)
            raise AttributeError(f"A kdplan.Table has no attribute {name!r}.{hint}")

    @property
    def width(self) -> int:
        """The number of feature columns."""
        return self.features.shape[1]

    @property
    def is_sparse(self) -> bool:
        """Whether `features` is a sparse array."""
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

    @property
    def examples(self) -> "Table":
        """The table itself: its rows are what folds are made of."""
        return self

    def with_examples(self, examples: "Table") -> "Table":
        """Return those examples, since a table holds nothing else."""
        return examples

    def names(self, *kinds: str) -> list[str]:
        """Return the names of the columns of these kinds; a sparse table has no names."""
        if self.is_sparse:
            return []
        return [name for name, dtype in self.features.dtypes.items() if kind_of(dtype) in kinds]

    def with_features(self, features: Any, sparse_names: list[str] | None = None) -> "Table":
        """Return the same examples with other columns: a DataFrame, an array or a sparse one."""
        if sparse.issparse(features):
            return replace(self, features=sparse.csr_array(features), sparse_names=sparse_names)
        frame = pd.DataFrame(features, copy=False)
        if frame.columns.inferred_type != "string":
            frame = frame.rename(columns=str)
        return replace(self, features=frame.reset_index(drop=True), sparse_names=None)

    def take(self, rows: NDArray[np.intp]) -> "Table":
        """Return the examples at these positions."""

        def pick(part: Any) -> Any:
            if isinstance(part, pd.DataFrame | pd.Series):
                return part.take(rows).reset_index(drop=True)
            return None if part is None else part[rows]

        parts = {name: pick(part) for name, part in vars(self).items() if name != "sparse_names"}
        return replace(self, **parts)


@runtime_checkable
class HoldsExamples(Protocol):
    """Knowledge that can be cross-validated, such as a table or a database.

    Its examples are the rows of a table, whose columns need only say which example a row is.
    """

    @property
    def examples(self) -> Table:
        """The examples, with their target, groups and time."""

    def with_examples(self, examples: Table) -> Self:
        """Return the same knowledge about some of its examples, perhaps without their target."""


def as_table(dataset: Dataset, classifies: bool) -> Table:
    """Return a dataset's examples, with the target read as the goal asks."""
    table = Table(dataset.features, dataset.target, groups=dataset.groups, time=dataset.time)
    return with_classes(table, classifies)


def with_classes(table: Table, classifies: bool) -> Table:
    """Fix the class list. A target of numbers holds classes only if the goal `classifies`."""
    if table.target is None or (table.target.dtype.kind in "iuf" and not classifies):
        return table
    labels = table.target.astype("category").cat.remove_unused_categories()
    # scikit-learn's scorers take for granted that `classes_` is sorted.
    in_order = labels.cat.categories.sort_values()
    return replace(table, target=labels.cat.reorder_categories(in_order, ordered=False))
