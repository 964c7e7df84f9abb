"""Splines for the columns that can follow a curve."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.preprocessing import MinMaxScaler, SplineTransformer
from sklearn.utils.validation import validate_data


class SplineExpansion(TransformerMixin, BaseEstimator):
    """`SplineTransformer`, but a column of two values stays one column.

    Its splines would all be multiples of it. It gets the length that they have together, so that
    a ridge penalty gives the same model. Most columns are such once categories are encoded.
    """

    def __init__(self, n_knots: int = 5, degree: int = 3, include_bias: bool = True) -> None:
        self.n_knots = n_knots
        self.degree = degree
        self.include_bias = include_bias

    def fit(self, X: Any, y: Any = None) -> Self:
        X = validate_data(self, X)
        splines = SplineTransformer(self.n_knots, self.degree, include_bias=self.include_bias)
        ends = splines.fit_transform([[0], [1]])
        flags = MinMaxScaler((0, float(np.linalg.norm(ends[1] - ends[0]))), clip=True)
        curved = ((X.min(axis=0) < X) & (X.max(axis=0) > X)).any(axis=0)
        self.parts_ = [
            (part.fit(X[:, columns]), columns)
            for part, columns in ((splines, curved), (flags, ~curved))
            if columns.any()
        ]
        return self

    def transform(self, X: Any) -> Any:
        X = validate_data(self, X, reset=False)
        return np.hstack([part.transform(X[:, columns]) for part, columns in self.parts_])

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        if input_features is None:
            numbered = [f"x{i}" for i in range(self.n_features_in_)]
            input_features = getattr(self, "feature_names_in_", numbered)
        names = np.asarray(input_features, dtype=object)
        return np.concatenate([part.get_feature_names_out(names[at]) for part, at in self.parts_])
