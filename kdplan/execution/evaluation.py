"""Cross-validation, and its scores beside those of a constant guess."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.dummy import DummyClassifier, DummyRegressor

from kdplan.errors import RunError
from kdplan.execution.metrics import all_scores, subset
from kdplan.execution.result import HeldOut
from kdplan.execution.splits import Splits
from kdplan.operators.base import Context, Prediction
from kdplan.operators.learners import Classifier, Regressor
from kdplan.operators.table import Table


@dataclass(frozen=True, kw_only=True, eq=False)
class Evaluation:
    """How well a model does on examples that it has not seen."""

    validation: str
    scores: dict[str, float]
    baseline: dict[str, float]
    fold_scores: tuple[dict[str, float], ...]


def cross_validate(try_split: Callable[[Any, Any], Prediction], splits: Splits) -> Prediction:
    """Return the predictions for `splits.rows`."""
    return joined(try_split(train, test) for train, test in splits.folds)


def joined(parts: Iterable[Prediction]) -> Prediction:
    """Join the predictions of the folds, which must all be finite."""
    prediction = concatenate(parts)
    if any(part is not None and not np.isfinite(part).all() for part in prediction):
        raise RunError("The model predicted values that are not finite. Try another algorithm.")
    return prediction


def concatenate(parts: Iterable[Prediction]) -> Prediction:
    """Join predictions, keeping only what all of them have."""
    columns = zip(*parts, strict=True)
    return Prediction(*(None if any(p is None for p in c) else np.concatenate(c) for c in columns))


def truth_of(examples: Table, classes: bool) -> Any:
    """Return the target as positions in the class list, or as floats."""
    assert examples.target is not None
    return examples.y if classes else examples.target.to_numpy(dtype=float)


def evaluate(examples: Table, classes: bool, splits: Splits, prediction: Prediction) -> Evaluation:
    """Score the predictions for `splits.rows`."""
    truth, fold_of = truth_of(examples, classes)[splits.rows], splits.fold_of
    scores = all_scores(truth, prediction, fold_of)
    baseline = all_scores(truth, constant_guess(examples, classes, splits), fold_of)
    return Evaluation(
        validation=splits.method,
        scores=scores,
        baseline={name: baseline[name] for name in scores},
        fold_scores=fold_scores(truth, prediction, splits),
    )


def fold_scores(truth: Any, prediction: Prediction, splits: Splits) -> tuple[dict[str, float], ...]:
    """Score each fold by itself. The truth and the predictions are for `splits.rows`."""
    folds = (splits.fold_of == k for k in range(len(splits.folds)))
    return tuple(all_scores(truth[f], subset(prediction, f), splits.fold_of[f]) for f in folds)


def held_out(examples: Table, classes: bool, splits: Splits, prediction: Prediction) -> HeldOut:
    """Return the predictions for `splits.rows` in the examples' order and the user's labels."""
    order = np.argsort(splits.rows, kind="stable")
    rows, made = splits.rows[order], subset(prediction, order)
    truth, labels = truth_of(examples, classes)[rows], examples.classes
    if labels is None or not classes:
        return HeldOut(rows, truth, made.values)
    return HeldOut(rows, labels[truth], labels[made.values], made.probabilities, labels)


def constant_guess(examples: Table, classes: bool, splits: Splits) -> Prediction:
    """Predict each training fold's class shares, or its mean."""
    blank = Table(np.empty((len(examples), 0)), examples.target)

    def try_split(train: Any, test: Any) -> Prediction:
        guess = Classifier(DummyClassifier()) if classes else Regressor(DummyRegressor())
        guess.fit(blank.take(train), context=Context())
        return guess.apply(replace(blank, target=None).take(test))

    return cross_validate(try_split, splits)
