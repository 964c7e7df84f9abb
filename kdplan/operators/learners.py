"""Operators around classifiers and regressors."""

from typing import Any

import numpy as np
from sklearn.compose import TransformedTargetRegressor
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.utils.validation import has_fit_parameter

from kdplan.errors import BindingError, DataError
from kdplan.operators.base import Context, Prediction
from kdplan.operators.fitting import Wrapped
from kdplan.operators.table import Table


class Learner(Wrapped):
    """What classifiers and regressors share."""

    predicts = True

    def train(self, table: Table, y: Any, constant: Any, context: Context) -> None:
        """Fit the estimator, or `constant` where there is nothing to learn from."""
        idle = not table.width or (y == y[0]).all()
        self.estimator_ = constant if idle else self.prepared(table, context)
        extra: dict[str, Any] = {} if table.weights is None else {"sample_weight": table.weights}
        inner = self.estimator_
        inner = inner.regressor if isinstance(inner, TransformedTargetRegressor) else inner
        if extra and not has_fit_parameter(inner, "sample_weight"):
            raise BindingError(
                f"{type(inner).__name__} cannot weight its examples. Leave the weighting step "
                "out, or use another learner."
            )
        if table.units is not None and has_fit_parameter(inner, "groups"):
            extra["groups"] = table.units
        self.grouped_ = "groups" in extra
        if has_fit_parameter(inner, "deadline"):
            extra["deadline"] = context.deadline
        self.estimator_.fit(self.trainable(table), y, **extra)


class Classifier(Learner):
    """A classifier whose answers always refer to the whole class list."""

    def fit(self, *inputs: Any, context: Context) -> None:
        (table,) = inputs
        if table.classes is None:
            raise DataError("A classifier needs a target that holds classes. Name one: target=...")
        self.class_count_ = len(table.classes)
        self.rows_ = len(table)
        self.train(table, table.y, DummyClassifier(), context)

    def apply(self, *inputs: Any) -> Prediction:
        features, estimator = self.readable(inputs[0]), self.estimator_
        present = np.asarray(estimator.classes_)
        if hasattr(self.estimator, "predict_proba"):
            probabilities = estimator.predict_proba(features)
            if len(present) < self.class_count_:
                # A class that n examples did not show is unlikely, not impossible.
                probabilities = self._widened(probabilities, 1 / (self.rows_ + 1))
                probabilities /= probabilities.sum(axis=1, keepdims=True)
            return Prediction(probabilities.argmax(axis=1), probabilities)
        values = estimator.predict(features)
        if not hasattr(self.estimator, "decision_function"):
            return Prediction(values)
        if hasattr(estimator, "decision_function"):
            scores = estimator.decision_function(features)
        else:
            scores = (values[:, None] == present).astype(float)
        scores = np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
        return Prediction(values, scores=self._widened(scores, min(scores.min(), 0) - 1))

    def _widened(self, columns: Any, absent: float) -> Any:
        wide = np.full((len(columns), self.class_count_), absent)
        wide[:, self.estimator_.classes_] = columns
        return wide


class Regressor(Learner):
    """A regressor of one quantity."""

    def fit(self, *inputs: Any, context: Context) -> None:
        (table,) = inputs
        if table.target is None:
            raise DataError("A regressor needs a target that holds numbers. Name one: target=...")
        self.train(table, table.target.to_numpy(dtype=float), DummyRegressor(), context)

    def apply(self, *inputs: Any) -> Prediction:
        return Prediction(np.ravel(self.estimator_.predict(self.readable(inputs[0]))).astype(float))
