"""Fit a scikit-learn estimator on a table, whatever the table's size and storage."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.utils import gen_batches, get_tags

from kdplan.errors import LimitError
from kdplan.operators.base import Context, Operator
from kdplan.operators.table import Table

MOST_DENSE_CELLS = 250_000_000
_BATCH_CELLS = 2**17  # A megabyte.


def batches(rows: int, columns: int) -> Iterator[slice]:
    """Yield slices of rows, so that the copies that work on one makes stay small."""
    return gen_batches(rows, max(256, _BATCH_CELLS // columns))


def dense(features: Any) -> Any:
    """Return sparse features as an array, unless that would exhaust memory."""
    if not sparse.issparse(features):
        return features
    rows, columns = features.shape
    if rows * columns > MOST_DENSE_CELLS:
        raise LimitError(
            f"This step cannot read sparse data, and {rows:,} rows by {columns:,} columns are over "
            f"the limit of {MOST_DENSE_CELLS:,} dense cells. Reduce the columns first, as "
            "TruncatedSVD does, or use another algorithm."
        )
    return features.toarray()


class Wrapped(Operator):
    """An operator around an estimator. `given` lists the parameters that were set on purpose."""

    estimator_: Any

    def __init__(self, estimator: Any, given: Sequence[str] = ()) -> None:
        self.estimator = estimator
        self.given = list(given)

    def prepared(self, table: Table, context: Context) -> Any:
        """Return an unfitted copy, seeded, and with its counts cut to what the table allows."""
        estimator = clone(self.estimator)
        settings = estimator.get_params()
        rows = len(table)
        most = {"n_neighbors": rows - 1, "n_quantiles": rows, "n_clusters": rows}
        if hasattr(estimator, "predict") or type(estimator).__name__ == "Nystroem":
            most["n_components"] = rows
        else:
            most |= {"n_components": min(rows, table.width), "n_clusters": table.width}
        changes: dict[str, Any] = {}
        for key, value in settings.items():
            keyword = key.rpartition("__")[2]
            if keyword == "random_state" and value is None:
                changes[key] = context.random_state
            elif keyword in most and isinstance(value, int) and value > most[keyword]:
                changes[key] = max(1, most[keyword])
        if "target_type" in settings and "target_type" not in self.given:
            changes["target_type"] = _target_type(table)
        threaded = type(estimator).__module__.startswith(("sklearn.ensemble", "kdplan"))
        if threaded and "n_jobs" in settings and "n_jobs" not in self.given:
            changes["n_jobs"] = context.n_jobs
        return estimator.set_params(**changes)

    def readable(self, table: Table) -> Any:
        """Return the features in a form that the estimator takes."""
        if table.is_sparse and not takes_sparse(
            self.estimator, np.isnan(table.features.data).any()
        ):
            return pd.DataFrame(dense(table.features), copy=False)
        return table.features

    def trainable(self, table: Table) -> Any:
        """Return the features, with zeros in any numeric column that a fold leaves empty.

        Such a column tells nothing either way, and some estimators that take gaps fail on it.
        """
        features = self.readable(table)
        if isinstance(features, pd.DataFrame) and table.width:
            unsure = features.columns[features.iloc[:1].isna().to_numpy()[0]]
            empty = [
                n for n in unsure if features[n].dtype.kind == "f" and features[n].isna().all()
            ]
            return features.fillna(dict.fromkeys(empty, 0.0)) if empty else features
        return features


def takes_sparse(estimator: Any, gaps: bool) -> bool:
    """Say whether an estimator reads sparse data. Two kinds do less than their tags claim."""
    tree = type(estimator).__module__.startswith(("sklearn.tree", "sklearn.ensemble"))
    if isinstance(estimator, PCA) or (tree and gaps):
        return False
    return get_tags(estimator).input_tags.sparse


def _target_type(table: Table) -> str:
    if table.classes is None:
        return "continuous"
    return "binary" if len(np.unique(table.y)) <= 2 else "multiclass"
