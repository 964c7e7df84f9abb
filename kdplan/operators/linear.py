"""Linear and kernel models that choose their own penalty.

Their `fit` takes `groups`: rows with the same one stay together in the inner folds.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression, Ridge, RidgeCV
from sklearn.utils import Tags, check_array

from kdplan.operators.fitting import batches
from kdplan.operators.folds import inner_folds
from kdplan.operators.hedging import hedge
from kdplan.operators.ridge import best_ridge

_RIDGE_PENALTIES = tuple(10.0 ** (half / 2) for half in range(-8, 11))
_INVERSE_PENALTIES = (0.0003, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 100.0, 1000.0)
_MOST_TO_DECOMPOSE = 1_000


def _descend(loss: Callable[[float], float], settings: Sequence[float], start: float) -> float:
    """Move along some settings for as long as the loss falls."""
    place = settings.index(start)
    with config_context(assume_finite=True, skip_parameter_validation=True):
        for step in (-1, 1):
            while 0 <= place + step < len(settings):
                if loss(settings[place]) <= loss(settings[place + step]):
                    break
                place += step
    return settings[place]


def _matrix(X: Any) -> Any:
    return check_array(X, accept_sparse="csr", dtype=np.float64)


class _Tuned(BaseEstimator):
    model_: Any
    __metadata_request__fit: ClassVar = {"groups": True}

    def __init__(self, random_state: int | None = None) -> None:
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


class TunedLogisticRegression(ClassifierMixin, _Tuned):
    """Logistic regression with the penalty that gives the least held-out log loss.

    Unlike `LogisticRegressionCV`, it stops early and copes with a class of one member.
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        return self.fit_matrix(_matrix(X), y, sample_weight, groups)

    def fit_matrix(self, X: Any, y: Any, sample_weight: Any, groups: Any) -> Self:
        """Fit on a matrix that is checked already, in whatever precision it has."""
        self.classes_, y = np.unique(y, return_inverse=True)
        weights = np.ones(len(y)) if sample_weight is None else np.asarray(sample_weight)
        folds = inner_folds(y, True, 3, self.random_state, groups)
        models = [LogisticRegression(warm_start=True) for _ in folds]

        @cache
        def loss(inverse_penalty: float) -> float:
            total = 0.0
            for model, (train, test) in zip(models, folds, strict=True):
                model.C = inverse_penalty
                model.fit(X[train], y[train], weights[train])
                right = model.predict_proba(X[test])[np.arange(len(test)), y[test]]
                total -= weights[test] @ np.log(np.maximum(right, 1e-15))
            return total

        self.C_ = _descend(loss, _INVERSE_PENALTIES, 0.3)
        self.hedge_ = hedge(y, weights, folds, loss(self.C_))
        self.model_ = LogisticRegression(C=self.C_, max_iter=300).fit(X, y, weights)
        return self

    def predict_proba(self, X: Any) -> Any:
        return self.hedge_.apply(self.model_.predict_proba(_matrix(X)))

    def predict(self, X: Any) -> Any:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


class TunedRidge(RegressorMixin, _Tuned):
    """Ridge regression with the penalty that gives the least held-out squared error.

    It leaves out one row at a time where that has a cheap closed form, and uses folds elsewhere.
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        return self.fit_matrix(_matrix(X), y, sample_weight, groups)

    def fit_matrix(self, X: Any, y: Any, sample_weight: Any, groups: Any) -> Self:
        """Fit on a matrix that is checked already, in whatever precision it has."""
        y = np.asarray(y, dtype=float)
        weights = np.ones(len(y)) if sample_weight is None else np.asarray(sample_weight, float)
        closed_form = groups is None and min(X.shape) <= _MOST_TO_DECOMPOSE
        if closed_form and X.shape[0] > X.shape[1]:
            self.coef_, self.intercept_ = best_ridge(X, y, weights, _RIDGE_PENALTIES)
            return self
        X = _matrix(X)  # Small penalties need double precision.
        model = RidgeCV(_RIDGE_PENALTIES) if closed_form else self._by_folds(X, y, weights, groups)
        model.fit(X, y, weights)
        self.coef_, self.intercept_ = model.coef_, model.intercept_
        return self

    def _by_folds(self, X: Any, y: Any, weights: Any, groups: Any) -> Ridge:
        folds = inner_folds(y, False, 3, self.random_state, groups)

        @cache
        def loss(penalty: float) -> float:
            total = 0.0
            for train, test in folds:
                model = Ridge(penalty).fit(X[train], y[train], weights[train])
                total += weights[test] @ (model.predict(X[test]) - y[test]) ** 2
            return total

        return Ridge(_descend(loss, _RIDGE_PENALTIES, 1.0))

    def predict(self, X: Any) -> Any:
        return _matrix(X) @ self.coef_ + self.intercept_


class _OnKernel(_Tuned):
    """A tuned linear model on a Nyström approximation of a Gaussian kernel."""

    def __init__(
        self, n_components: int = 200, sharpness: float = 1.0, random_state: int | None = None
    ) -> None:
        self.n_components = n_components
        self.sharpness = sharpness
        self.random_state = random_state

    def _fit(self, model: Any, X: Any, *rest: Any) -> Self:
        X = _matrix(X)
        if sparse.issparse(X):
            spread = X.multiply(X).sum() / X.shape[0] - np.square(X.mean(axis=0)).sum()
        else:
            spread = X.var(axis=0).sum()
        self.map_ = Nystroem(
            gamma=0.5 * self.sharpness / spread if spread > 1e-12 else 1.0,
            n_components=min(self.n_components, X.shape[0]),
            random_state=self.random_state,
        )
        self.map_.fit(X)
        # This is the largest array of most searches, so it is kept once and in single precision.
        features = np.empty((X.shape[0], self.map_.n_components), dtype=np.float32)
        for rows in batches(*features.shape):
            features[rows] = self.map_.transform(X[rows])
        self.model_ = model.fit_matrix(features, *rest)
        return self

    def _in_batches(self, answer: Callable[[Any], Any], X: Any) -> Any:
        X = _matrix(X)
        parts = batches(X.shape[0], self.map_.n_components)
        return np.concatenate([answer(self.map_.transform(X[rows])) for rows in parts])

    def predict(self, X: Any) -> Any:
        return self._in_batches(self.model_.predict, X)


class KernelLogisticRegression(ClassifierMixin, _OnKernel):
    """Tuned logistic regression on similarities to a sample of the rows."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        self.classes_ = np.unique(y)
        return self._fit(TunedLogisticRegression(self.random_state), X, y, sample_weight, groups)

    def predict_proba(self, X: Any) -> Any:
        return self._in_batches(self.model_.predict_proba, X)


class KernelRidge(RegressorMixin, _OnKernel):
    """Tuned ridge regression on similarities to a sample of the rows."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        return self._fit(TunedRidge(self.random_state), X, y, sample_weight, groups)
