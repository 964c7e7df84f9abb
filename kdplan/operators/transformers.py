"""Operators around transformers."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.cluster import FeatureAgglomeration
from sklearn.decomposition import TruncatedSVD
from sklearn.model_selection import KFold
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, TargetEncoder

from kdplan.operators.base import Context
from kdplan.operators.fitting import Wrapped, dense
from kdplan.operators.table import Table, codes_of, seen_categories

WORTH_SPARSE = 500_000  # Cells; below this most learners are quicker on dense data.
_NEED_TWO_COLUMNS = (TruncatedSVD, FeatureAgglomeration)


class Transformer(Wrapped):
    """A transformer of a table's features. A table with too few columns passes through."""

    def fit(self, *inputs: Any, context: Context) -> Table:
        (table,) = inputs
        self.estimator_ = None
        if table.width < (2 if isinstance(self.estimator, _NEED_TWO_COLUMNS) else 1):
            return table
        self.estimator_ = self.prepared(table, context)
        made = self.estimator_.fit_transform(self.trainable(table), table.y)
        rows, width = made.shape
        stays_sparse = table.is_sparse or (width > 100 and rows * width > WORTH_SPARSE)
        self.sparse_ = sparse.issparse(made) and stays_sparse
        nameless = self.sparse_ and table.is_sparse and table.sparse_names is None
        self.names_ = None if nameless else self._names(width, table.sparse_names)
        return self._named(table, made)

    def apply(self, *inputs: Any) -> Table:
        (table,) = inputs
        if self.estimator_ is None:
            return table
        return self._named(table, self.estimator_.transform(self.readable(table)))

    def _names(self, width: int, before: list[str] | None) -> list[str]:
        try:
            given = [] if before is None else [before]  # It saw any other names when it was fitted.
            names = [str(name) for name in self.estimator_.get_feature_names_out(*given)]
        except AttributeError:
            names = []
        if len(set(names)) == len(names) == width:
            return names
        return [f"{type(self.estimator_).__name__.lower()}{i}" for i in range(width)]

    def _named(self, table: Table, made: Any) -> Table:
        if not self.sparse_ and not isinstance(made, pd.DataFrame):
            made = pd.DataFrame(dense(made), columns=self.names_, copy=False)
        return table.with_features(made, self.names_)


class CategoryEncoder(Transformer):
    """One of scikit-learn's encoders, given codes in place of text: the same, but far quicker."""

    @staticmethod
    def suits(estimator: Any) -> bool:
        """Say whether an estimator is such an encoder, with no setting that names a category."""
        if type(estimator) not in (OneHotEncoder, OrdinalEncoder, TargetEncoder):
            return False
        settings = estimator.get_params()
        return all(isinstance(settings.get(key), str | None) for key in ("categories", "drop"))

    def fit(self, *inputs: Any, context: Context) -> Table:
        (table,) = inputs
        names = table.names("categories")
        self.categories_ = {name: seen_categories(table.features[name]) for name in names}
        return super().fit(table, context=context)

    def prepared(self, table: Table, context: Context) -> Any:
        encoder = super().prepared(table, context)
        if isinstance(getattr(encoder, "cv", None), int):
            # Unstratified folds, which rare classes and tiny tables allow.
            count = min(encoder.cv, len(table))
            encoder.set_params(cv=KFold(count, shuffle=True, random_state=context.random_state))
        return encoder

    def trainable(self, table: Table) -> Any:
        return self.readable(table)

    def readable(self, table: Table) -> Any:
        features = super().readable(table)
        coded = {name: codes_of(features[name], seen) for name, seen in self.categories_.items()}
        return pd.DataFrame(dict(features.items()) | coded, copy=False) if coded else features

    def _names(self, width: int, before: list[str] | None) -> list[str]:
        names = super()._names(width, before)
        if not isinstance(self.estimator_, OneHotEncoder):
            return names
        spelled = {
            f"{column}_{np.float64(code)}": f"{column}_{label}"
            for column, seen in self.categories_.items()
            for code, label in enumerate(seen)
        }
        readable = [spelled.get(name, name) for name in names]
        return readable if len(set(readable)) == width else names
