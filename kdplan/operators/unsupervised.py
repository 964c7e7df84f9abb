"""Operators around clusterers and outlier detectors. Both ignore any target."""

from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.metrics import silhouette_score
from sklearn.neighbors import KNeighborsClassifier, LocalOutlierFactor

from kdplan.operators.base import Context, Prediction
from kdplan.operators.fitting import Wrapped
from kdplan.operators.table import Table

SAMPLE = 2_000
MOST_CLUSTERS = 10


def silhouette(features: Any, labels: Any, seed: int) -> float:
    """Return the mean silhouette of a sample of rows, or -1 if they are not split into groups."""
    rows = np.random.default_rng(seed).permutation(len(labels))[:SAMPLE]
    if not 1 < len(np.unique(labels[rows])) < len(rows):
        return -1.0
    return float(silhouette_score(_rows(features, rows), labels[rows]))


def _rows(features: Any, rows: Any) -> Any:
    return features.take(rows) if hasattr(features, "iloc") else features[rows]


class Clusterer(Wrapped):
    """A clusterer. Unless the number of clusters is given, the best silhouette decides it."""

    predicts = True

    def fit(self, *inputs: Any, context: Context) -> None:
        (table,) = inputs
        features, seed = self.readable(table), context.random_state
        estimator = self.prepared(table, context)
        settings = estimator.get_params()
        count = next((key for key in ("n_clusters", "n_components") if key in settings), None)
        if count and count not in self.given:
            chosen = _best_count(estimator, count, features, seed)
            estimator.set_params(**{count: chosen})
            context.note(
                f"{type(estimator).__name__} makes {chosen} clusters, the number with the best "
                f"silhouette. Set the parameter {count} for another number."
            )
        self.labels_ = np.asarray(estimator.fit_predict(features))
        self.scores_ = {"silhouette": silhouette(features, self.labels_, seed)}
        self.estimator_ = self.assigner_ = estimator
        if not hasattr(estimator, "predict"):
            # Some methods only label their own rows; a new row joins the nearest of those.
            self.assigner_ = KNeighborsClassifier(1, algorithm="brute").fit(features, self.labels_)

    def apply(self, *inputs: Any) -> Prediction:
        return Prediction(self.assigner_.predict(self.readable(inputs[0])))


def _best_count(estimator: Any, keyword: str, features: Any, seed: int) -> int:
    sample = _rows(features, np.random.default_rng(seed).permutation(features.shape[0])[:SAMPLE])

    def quality(count: int) -> float:
        labels = clone(estimator).set_params(**{keyword: count}).fit_predict(sample)
        return silhouette(sample, labels, seed)

    return max(range(2, min(MOST_CLUSTERS, sample.shape[0] // 2) + 1), key=quality, default=1)


class Detector(Wrapped):
    """An outlier detector: -1 marks an outlier, and a lower score a more unusual row."""

    predicts = True

    def fit(self, *inputs: Any, context: Context) -> None:
        (table,) = inputs
        self.estimator_ = self.prepared(table, context).fit(self.readable(table))
        self.labels_ = self.apply(table).values

    def readable(self, table: Table) -> Any:
        features = super().readable(table)
        # It drops the columns' names itself, and then warns that they are missing.
        nameless = isinstance(self.estimator, LocalOutlierFactor) and not table.is_sparse
        return features.to_numpy() if nameless else features

    def apply(self, *inputs: Any) -> Prediction:
        scores = self.estimator_.decision_function(self.readable(inputs[0]))
        return Prediction(np.where(scores < 0, -1, 1), scores=scores)
