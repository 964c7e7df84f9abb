"""scikit-learn transformers for dates, text and categories, where it has none of its own."""

from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer


class CalendarEncoder(TransformerMixin, BaseEstimator):
    """Turns each date column into the days since 1970 and its calendar parts; gaps stay gaps."""

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        parts = self._all_parts(X)
        varying = parts.max() > parts.min()
        self.names_ = list(parts.columns[varying] if varying.any() else parts.columns[:1])
        return self

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        return self._all_parts(X)[self.names_]

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        return np.array(self.names_, dtype=object)

    def _all_parts(self, X: pd.DataFrame) -> pd.DataFrame:
        parts = {}
        for name in X.columns:
            dates = X[name].astype("datetime64[ms]")
            days = (dates - np.datetime64(0, "ms")).dt.total_seconds() / 86_400
            for part, values in {"days": days, **self._parts(dates.dt, days)}.items():
                parts[f"{name}_{part}"] = values
        return pd.DataFrame(parts, dtype=float)

    def _parts(self, dates: Any, days: pd.Series) -> dict[str, pd.Series]:
        return {part: getattr(dates, part) for part in ("month", "day", "day_of_week", "hour")}


class CyclicDateEncoder(CalendarEncoder):
    """Turns each date column into the days since 1970 and points on three circles."""

    def _parts(self, dates: Any, days: pd.Series) -> dict[str, pd.Series]:
        return {
            f"{cycle}_{wave.__name__}": wave(2 * np.pi * (days % length) / length)
            for cycle, length in {"year": 365.2425, "week": 7, "day": 1}.items()
            for wave in (np.sin, np.cos)
        }


class TextEncoder(TransformerMixin, BaseEstimator):
    """TF-IDF for each text column, reduced to `n_components` dense columns if that is given."""

    def __init__(
        self,
        analyzer: str = "word",
        max_features: int = 10_000,
        n_components: int | None = None,
        random_state: int | None = None,
    ) -> None:
        self.analyzer = analyzer
        self.max_features = max_features
        self.n_components = n_components
        self.random_state = random_state

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        self.fit_transform(X)
        return self

    def fit_transform(self, X: pd.DataFrame, y: Any = None, **_: Any) -> Any:
        self.vectorizers_ = {}
        blocks = []
        for name in X.columns:
            vectorizer = TfidfVectorizer(
                analyzer=self.analyzer,
                ngram_range=(1, 1) if self.analyzer == "word" else (2, 4),
                max_features=self.max_features,
                sublinear_tf=True,
            )
            texts = _texts(X[name])
            if any(map(vectorizer.build_analyzer(), texts)):
                blocks.append(vectorizer.fit_transform(texts))
                self.vectorizers_[name] = vectorizer
        weights = _side_by_side(blocks, len(X))
        self.svd_ = None
        if self.n_components and weights.shape[1] > self.n_components:
            self.svd_ = TruncatedSVD(self.n_components, random_state=self.random_state).fit(weights)
        return self._reduced(weights)

    def transform(self, X: pd.DataFrame) -> Any:
        blocks = [each.transform(_texts(X[name])) for name, each in self.vectorizers_.items()]
        return self._reduced(_side_by_side(blocks, len(X)))

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        if self.svd_ is not None:
            return self.svd_.get_feature_names_out()
        return [
            f"{name}_{term}"
            for name, vectorizer in self.vectorizers_.items()
            for term in vectorizer.get_feature_names_out()
        ]

    def _reduced(self, weights: Any) -> Any:
        return weights if self.svd_ is None else self.svd_.transform(weights)


def _texts(column: pd.Series) -> list[str]:
    return column.astype("str").fillna("").tolist()


def _side_by_side(blocks: list[Any], rows: int) -> Any:
    return sparse.hstack(blocks or [sparse.csr_array((rows, 1))], format="csr")


class FrequencyEncoder(TransformerMixin, BaseEstimator):
    """Replaces each category with its share of the training rows; any other value gets 0."""

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        self.shares_ = {name: X[name].value_counts(normalize=True).to_dict() for name in X.columns}
        return self

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        columns = {name: X[name].astype("str").map(shares) for name, shares in self.shares_.items()}
        return pd.DataFrame(columns, dtype=float).fillna(0.0)
