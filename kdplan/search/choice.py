"""Choose among cross-validated candidates, and score that choice without flattering it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from kdplan.execution.evaluation import concatenate
from kdplan.execution.metrics import METRICS, score, subset
from kdplan.operators.base import Prediction


def default_metric(classes: bool, predictions: Sequence[Prediction]) -> str:
    """Return the most telling metric that all the candidates can be scored by."""
    if not classes:
        return "rmse"
    return "accuracy" if any(made.probabilities is None for made in predictions) else "log_loss"


def best_first(
    metric: str, truth: Any, predictions: Sequence[Prediction], fold_of: Any
) -> list[int]:
    """Return the candidates' positions by score. Ties keep their order, which is by suitability."""
    losses = [METRICS[metric].sign * score(metric, truth, made, fold_of) for made in predictions]
    return np.argsort(losses, kind="stable").tolist()


def unflattered(
    metric: str, truth: Any, predictions: Sequence[Prediction], fold_of: Any
) -> Prediction:
    """Return, for each fold, the predictions of the candidate that the other folds would choose.

    The winner's own score is the best of several noisy ones, and so is too good. Here no row
    helps to choose the candidate that is scored on it.
    """
    if len(predictions) == 1 or not fold_of.any():
        return predictions[0]
    parts = []
    for fold in np.unique(fold_of):
        rest = fold_of != fold
        others = [subset(made, rest) for made in predictions]
        chosen = best_first(metric, truth[rest], others, fold_of[rest])[0]
        parts.append(subset(predictions[chosen], ~rest))
    return concatenate(parts)
