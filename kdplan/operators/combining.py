"""Operators that read models. Each refits all the steps above them, so none can leak."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from scipy.optimize import nnls
from scipy.special import logit
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression

from kdplan.errors import BindingError
from kdplan.operators.base import Context, Operator, Prediction


def _numbers(prediction: Prediction, classes: int) -> Any:
    """Return what can be averaged: quantities, probabilities, or failing those, votes."""
    if not classes:
        return prediction.values
    if prediction.probabilities is None:
        return np.eye(classes)[prediction.values]
    return prediction.probabilities


class Voting(Operator):
    """Averages its members."""

    predicts = True
    refits = True

    def fit(self, *inputs: Any, context: Context) -> None:
        self.classes_ = len(inputs[0].examples.classes) if "Classifier" in context.makes else 0
        self.members_ = self._members(inputs, context)
        self.weights_ = self._weights(inputs)

    def _members(self, recipes: Sequence[Any], context: Context) -> list[Any]:
        if context.n_jobs == 1:
            return [recipe.fit() for recipe in recipes]
        share = max(1, context.n_jobs // len(recipes))
        with ThreadPoolExecutor(context.n_jobs) as threads:
            return list(threads.map(lambda recipe: recipe.fit(cores=share), recipes))

    def _weights(self, recipes: Sequence[Any]) -> Any:
        return np.ones(len(self.members_))

    def apply(self, *inputs: Any) -> Prediction:
        each = [_numbers(member.predict(*inputs), self.classes_) for member in self.members_]
        mean = np.average(each, axis=0, weights=self.weights_)
        return Prediction(mean.argmax(axis=1), mean) if self.classes_ else Prediction(mean)


class WeightedAverage(Voting):
    """Averages its members with given weights, such as "0.75 0.25"; by default, equal ones."""

    def __init__(self, weights: str = "") -> None:
        self.weights = weights

    def _weights(self, recipes: Sequence[Any]) -> Any:
        weights = np.array(str(self.weights).split() or ["1"] * len(recipes), dtype=float)
        if len(weights) != len(recipes) or not (weights.min() >= 0 and 0 < weights.sum() < np.inf):
            raise BindingError(
                f"WeightedAverage has {len(recipes)} models, so it needs {len(recipes)} weights "
                f"from 0 up, separated by spaces, not {self.weights!r}."
            )
        return weights


class Stacking(Voting):
    """Averages its members with weights fitted to their held-out predictions (Breiman, 1996)."""

    def _weights(self, recipes: Sequence[Any]) -> Any:
        rows, predictions = zip(*(recipe.held_out() for recipe in recipes), strict=True)
        target = recipes[0].examples.target
        truth = recipes[0].examples.y if self.classes_ else target.to_numpy(dtype=float)
        wanted = _numbers(Prediction(truth[rows[0]]), self.classes_)
        errors = np.column_stack(
            [np.ravel(_numbers(p, self.classes_) - wanted) for p in predictions]
        )
        errors /= np.linalg.norm(errors) or 1.0
        # The added row asks for a fixed total, so that the answer is the best weighted mean.
        system = np.vstack([errors, np.ones(len(recipes))])
        return nnls(system, np.append(np.zeros(len(errors)), 1.0))[0]


class Bagging(Voting):
    """Averages refits on random samples.

    Samples are drawn without replacement, since copies would mislead a learner's inner folds.
    """

    def __init__(self, bags: int = 10) -> None:
        self.bags = bags

    def _members(self, recipes: Sequence[Any], context: Context) -> list[Any]:
        (recipe,) = recipes
        rows, random = len(recipe.examples), np.random.default_rng(context.random_state)
        size = min(rows, max(2, round(0.7 * rows)))
        return [recipe.fit(np.sort(random.permutation(rows)[:size])) for _ in range(self.bags)]


class SigmoidCalibration(Operator):
    """Maps each class's held-out score to a probability with a logistic curve (Platt, 1999)."""

    predicts = True
    refits = True

    def fit(self, *inputs: Any, context: Context) -> None:
        (recipe,) = inputs
        self.classes_ = len(recipe.examples.classes)
        rows, prediction = recipe.held_out()
        truth, scores = recipe.examples.y[rows], self._scores(prediction)
        self.curves_ = [self._curve(scores[:, k], truth == k) for k in range(self.classes_)]
        self.floor_ = 1 / (len(rows) + 2)
        self.member_ = recipe.fit()

    def apply(self, *inputs: Any) -> Prediction:
        scores = self._scores(self.member_.predict(*inputs))
        shares = np.column_stack([self._read(c, scores[:, k]) for k, c in enumerate(self.curves_)])
        shares = np.maximum(shares, self.floor_)
        return Prediction(shares.argmax(axis=1), shares / shares.sum(axis=1, keepdims=True))

    def _scores(self, prediction: Prediction) -> Any:
        if prediction.scores is not None:
            return prediction.scores
        return logit(np.clip(_numbers(prediction, self.classes_), 1e-6, 1 - 1e-6))

    def _curve(self, scores: Any, hits: Any) -> Any:
        # Platt's soft targets: each example counts a little for the other side too.
        share = np.where(hits, (hits.sum() + 1) / (hits.sum() + 2), 1 / ((~hits).sum() + 2))
        both, sides = np.tile(scores, 2)[:, None], np.repeat([1, 0], len(hits))
        return LogisticRegression(C=1e4).fit(both, sides, np.append(share, 1 - share))

    def _read(self, curve: Any, scores: Any) -> Any:
        return curve.predict_proba(scores[:, None])[:, 1]


class IsotonicCalibration(SigmoidCalibration):
    """Maps each class's held-out score to a probability with a rising function."""

    def _curve(self, scores: Any, hits: Any) -> Any:
        curve = IsotonicRegression().fit(scores, hits)
        return [curve.X_thresholds_, curve.y_thresholds_]

    def _read(self, curve: Any, scores: Any) -> Any:
        return np.interp(scores, *curve)


class CrossValidation(Operator):
    """Scores a model on examples that it has not seen."""

    refits = True

    def fit(self, *inputs: Any, context: Context) -> Any:
        return inputs[0].evaluate()
