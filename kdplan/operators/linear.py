"""Linear and kernel models that choose their own penalty."""

from functools import cache
from typing import Any, Self

import numpy as np
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.utils import Tags, check_array

from kdplan.operators.folds import inner_folds

RIDGE_PENALTIES = tuple(10.0**power for power in np.arange(-4, 5.5, 0.5).tolist())
_INVERSE_PENALTIES = (0.0003, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 100.0)


class TunedLogisticRegression(ClassifierMixin, BaseEstimator):
    """Logistic regression whose penalty is moved for as long as the held-out log loss falls.

    Unlike `LogisticRegressionCV`, it stops early and copes with a class of one member.
    """

    def __init__(self, random_state: int | None = None) -> None:
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X = check_array(X, accept_sparse="csr")
        self.classes_, y = np.unique(y, return_inverse=True)
        weights = np.ones(len(y)) if sample_weight is None else np.asarray(sample_weight)
        self.C_ = self._best_inverse_penalty(X, y, weights)
        self.model_ = LogisticRegression(C=self.C_, max_iter=300).fit(X, y, weights)
        return self

    def _best_inverse_penalty(self, X: Any, y: Any, weights: Any) -> float:
        folds = inner_folds(y, True, 3, self.random_state)
        if not folds:
            return 1.0
        models = [LogisticRegression(warm_start=True, tol=1e-3) for _ in folds]

        @cache
        def loss(place: int) -> float:
            total = 0.0
            for model, (train, test) in zip(models, folds, strict=True):
                model.C = _INVERSE_PENALTIES[place]
                model.fit(X[train], y[train], weights[train])
                right = model.predict_proba(X[test])[np.arange(len(test)), y[test]]
                total -= weights[test] @ np.log(np.maximum(right, 1e-15))
            return total

        place = _INVERSE_PENALTIES.index(0.3)
        with config_context(assume_finite=True, skip_parameter_validation=True):
            for step in (-1, 1):
                while 0 <= place + step < len(_INVERSE_PENALTIES) and loss(place) > loss(
                    place + step
                ):
                    place += step
        return _INVERSE_PENALTIES[place]

    def predict_proba(self, X: Any) -> Any:
        return self.model_.predict_proba(check_array(X, accept_sparse="csr"))

    def predict(self, X: Any) -> Any:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


class _OnKernel(BaseEstimator):
    """A linear model on a Nyström approximation of a Gaussian kernel."""

    def __init__(self, n_components: int = 200, random_state: int | None = None) -> None:
        self.n_components = n_components
        self.random_state = random_state

    def _fit(self, model: Any, X: Any, y: Any, weights: Any) -> Self:
        X = check_array(X)
        gamma = 0.5 / (X.var(axis=0).sum() or 1.0)
        count = min(self.n_components, len(X))
        self.map_ = Nystroem(gamma=gamma, n_components=count, random_state=self.random_state)
        self.model_ = model.fit(self.map_.fit_transform(X), y, sample_weight=weights)
        return self

    def predict(self, X: Any) -> Any:
        return self.model_.predict(self.map_.transform(check_array(X)))


class KernelLogisticRegression(ClassifierMixin, _OnKernel):
    """Tuned logistic regression on similarities to a sample of the rows."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self.classes_ = np.unique(y)
        return self._fit(TunedLogisticRegression(self.random_state), X, y, sample_weight)

    def predict_proba(self, X: Any) -> Any:
        return self.model_.predict_proba(self.map_.transform(check_array(X)))


class KernelRidge(RegressorMixin, _OnKernel):
    """Tuned ridge regression on similarities to a sample of the rows."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        return self._fit(RidgeCV(RIDGE_PENALTIES), X, y, sample_weight)
