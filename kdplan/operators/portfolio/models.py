"""Performance models: scikit-learn estimators from an instance's features to a row of losses.

Only the order within a row counts. Features are floats, and may have gaps.
"""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.ensemble import RandomForestRegressor

from kdplan.metalearning.ranking import mean_ranks, neighbours, regrets
from kdplan.metalearning.similarity import distances, quantiles
from kdplan.operators.base import Context

_LARGEST = 1e30  # Trees compute in single precision.


class NearestInstances(BaseEstimator):
    """The mean rank of each algorithm on the instances with the nearest features."""

    def __init__(self, n_neighbors: int = 5) -> None:
        self.n_neighbors = n_neighbors

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        self.features_, self.ranks_ = X, quantiles(y, axis=1)
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        batches = np.array_split(X, len(X) * len(self.features_) // 2**22 + 1)
        weights = (neighbours(distances(self.features_, x), self.n_neighbors) for x in batches)
        return np.vstack([mean_ranks(self.ranks_, each) for each in weights])


class PerformanceForest(BaseEstimator):
    """One forest that predicts how far each algorithm's loss is from the instance's mean.

    Without the mean, splits tell algorithms apart and not hard instances from easy ones. They are
    also judged by regrets, which are bounded, so that the worst algorithms do not decide them all.
    """

    def __init__(self, forest: Any) -> None:
        self.forest = forest

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        targets = np.hstack([_centred(y), _centred(regrets(y))])
        self.forest.fit(X.clip(-_LARGEST, _LARGEST), targets)
        self.forest.set_params(n_jobs=None)  # Threads would add up the trees in any order.
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return np.hsplit(self.forest.predict(X.clip(-_LARGEST, _LARGEST)), 2)[0]


def _centred(losses: np.ndarray) -> np.ndarray:
    """Take away each row's mean, and give the whole a spread of 1."""
    gaps = losses - losses.mean(axis=1, keepdims=True)
    gaps /= np.abs(gaps).max() or 1
    return gaps / (np.sqrt(gaps.var(axis=0).mean()) or 1)


def nearest_instances(scenario: Any, n_neighbors: int = 5) -> NearestInstances:
    """Return the model, for a selection step to fit."""
    return NearestInstances(n_neighbors)


def performance_forest(
    scenario: Any,
    context: Context,
    n_estimators: int = 500,
    max_features: float = 0.33,
    min_samples_leaf: int = 1,
) -> PerformanceForest:
    """Return the model, for a selection step to fit."""
    forest = RandomForestRegressor(
        n_estimators,
        max_features=max_features,
        min_samples_leaf=min_samples_leaf,
        n_jobs=context.n_jobs,
        random_state=context.random_state,
    )
    return PerformanceForest(forest)
