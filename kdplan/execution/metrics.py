"""Scores of held-out predictions.

They equal scikit-learn's, whose argument checks would take longer than fitting a small table.
A score is NaN where the rows do not define it.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import rankdata

from kdplan.errors import TaskError, suggest
from kdplan.operators.base import Prediction


class Metric(NamedTuple):
    """One way to score predictions."""

    measure: Callable[[Any, Prediction], float]
    classes: bool  # It is for classifiers.
    sign: int  # 1 for a loss, -1 where more is better.
    needs_probabilities: bool = False
    by_fold: bool = False  # It ranks rows, and the outputs of different models do not compare.


def _per_class(truth: Any, prediction: Prediction) -> list[Any]:
    """Count each class's hits, members and predictions."""
    size = max(truth.max(), prediction.values.max()) + 1
    parts = truth[truth == prediction.values], truth, prediction.values
    return [np.bincount(part, minlength=size) for part in parts]


def _balanced_accuracy(truth: Any, prediction: Prediction) -> float:
    hits, members, _ = _per_class(truth, prediction)
    return np.mean(hits[members > 0] / members[members > 0])


def _f1_macro(truth: Any, prediction: Prediction) -> float:
    hits, members, claims = _per_class(truth, prediction)
    seen = members + claims > 0
    return np.mean(2 * hits[seen] / (members + claims)[seen])


def _log_loss(truth: Any, prediction: Prediction) -> float:
    right = prediction.probabilities[np.arange(len(truth)), truth]
    return -np.mean(np.log(np.maximum(right, np.finfo(float).eps)))


def _roc_auc(truth: Any, prediction: Prediction) -> float:
    """Average, over the classes that occur, the area for that class against the rest."""
    present, areas = np.flatnonzero(np.bincount(truth)), []
    if len(present) < 2:
        return np.nan
    for k in present[1:] if prediction.probabilities.shape[1] == 2 else present:
        inside = truth == k
        ranks, count = rankdata(prediction.probabilities[:, k])[inside], inside.sum()
        areas.append((ranks.mean() - (count + 1) / 2) / (len(truth) - count))
    return float(np.mean(areas))


def _rmse(truth: Any, prediction: Prediction) -> float:
    return np.sqrt(np.mean((truth - prediction.values) ** 2))


def _r2(truth: Any, prediction: Prediction) -> float:
    return 1 - _rmse(truth, prediction) ** 2 / truth.var() if truth.var() else np.nan


METRICS = {
    "accuracy": Metric(lambda truth, made: np.mean(truth == made.values), True, -1),
    "balanced_accuracy": Metric(_balanced_accuracy, True, -1),
    "f1_macro": Metric(_f1_macro, True, -1),
    "log_loss": Metric(_log_loss, True, 1, needs_probabilities=True),
    "roc_auc": Metric(_roc_auc, True, -1, needs_probabilities=True, by_fold=True),
    "rmse": Metric(_rmse, False, 1),
    "mae": Metric(lambda truth, made: np.mean(np.abs(truth - made.values)), False, 1),
    "r2": Metric(_r2, False, -1),
}


def check_metric(name: str, role: str) -> None:
    """Refuse a metric that cannot score a Classifier, a Regressor or, with no role, anything."""
    if not role:
        raise TaskError("A metric scores a classifier or a regressor. For this goal, leave it out.")
    fitting = [key for key, metric in METRICS.items() if metric.classes == (role == "Classifier")]
    if str(name) not in fitting:
        raise TaskError(
            f"{name!r} is not a metric for a {role.lower()}."
            f"{suggest(str(name), fitting)} Choose from {', '.join(fitting)}."
        )


def subset(prediction: Prediction, rows: Any) -> Prediction:
    """Return the prediction for some of its rows."""
    return Prediction(*(None if part is None else part[rows] for part in prediction))


def score(name: str, truth: Any, prediction: Prediction, fold_of: Any) -> float:
    """Return one score of the predictions from all folds together."""
    metric = METRICS[name]
    if not metric.by_fold:
        return float(metric.measure(truth, prediction))
    folds = (fold_of == k for k in np.unique(fold_of))
    each = np.array([metric.measure(truth[rows], subset(prediction, rows)) for rows in folds])
    return np.nan if np.isnan(each).all() else float(np.nanmean(each))


def all_scores(truth: Any, prediction: Prediction, fold_of: Any) -> dict[str, float]:
    """Return every score that these predictions define. Integer truth means classes."""
    scores = {
        name: score(name, truth, prediction, fold_of)
        for name, metric in METRICS.items()
        if metric.classes == (truth.dtype.kind == "i")
        and (prediction.probabilities is not None or not metric.needs_probabilities)
    }
    return {name: value for name, value in scores.items() if not np.isnan(value)}
