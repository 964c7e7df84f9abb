"""Choose among cross-validated candidates, and score that choice without flattering it."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from kdplan.execution.evaluation import concatenate
from kdplan.execution.metrics import METRICS, score, subset
from kdplan.operators.base import Prediction

# From a metric, the truth, the candidates' predictions and the rows' folds, to their weights.
Choice = Callable[[str, Any, Sequence[Prediction], Any], Any]
_PARTS = 5


def default_metric(classes: bool, scores: Sequence[Mapping[str, float]]) -> str:
    """Return the most telling metric that all the candidates can be scored by."""
    if not classes:
        return "rmse"
    return "log_loss" if all("log_loss" in each for each in scores) else "accuracy"


def best_first(
    metric: str, truth: Any, predictions: Sequence[Prediction], fold_of: Any
) -> list[int]:
    """Return the candidates' positions by score. Ties keep their order, which is by suitability."""
    losses = [METRICS[metric].sign * score(metric, truth, made, fold_of) for made in predictions]
    return np.argsort(losses, kind="stable").tolist()


def best_alone(metric: str, truth: Any, predictions: Sequence[Prediction], fold_of: Any) -> Any:
    """Return weights that give the best candidate all the say."""
    return np.eye(len(predictions))[best_first(metric, truth, predictions, fold_of)[0]]


def averaged(predictions: Sequence[Prediction], weights: Any) -> Prediction:
    """Return the weighted mean of quantities, or of probabilities."""
    members = np.flatnonzero(weights).tolist()
    if len(members) == 1:
        return predictions[members[0]]
    if predictions[members[0]].probabilities is None:
        return Prediction(sum(weights[i] * predictions[i].values for i in members))
    shares = sum(weights[i] * predictions[i].probabilities for i in members)
    return Prediction(np.argmax(shares, axis=1), shares)


def unflattered(
    metric: str,
    truth: Any,
    predictions: Sequence[Prediction],
    fold_of: Any,
    choose: Choice = best_alone,
) -> Prediction:
    """Return, for each fold, the predictions of the candidates that the other folds would choose.

    The winner's own score is the best of several noisy ones, and so is too good. Here no row
    helps to choose the candidates that are scored on it. A lone fold is cut into parts.
    """
    if len(predictions) == 1:
        return predictions[0]
    part_of = fold_of if fold_of.any() else np.arange(len(truth)) % _PARTS
    if not part_of.any():
        return predictions[0]
    parts = []
    for part in np.unique(part_of):
        rest = part_of != part
        others = [subset(made, rest) for made in predictions]
        weights = choose(metric, truth[rest], others, part_of[rest])
        parts.append(averaged([subset(made, ~rest) for made in predictions], weights))
    return subset(concatenate(parts), np.argsort(np.argsort(part_of, kind="stable")))
