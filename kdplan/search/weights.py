"""Weigh candidates for an average.

Half of the say is dealt by greedy selection with replacement (Caruana et al., 2004). That overfits
few rows, so the other half goes in equal parts to the best few that cannot be told apart.

The weights follow a smooth loss that stands in for the metric. Counts of right answers are too
rough to choose many weights by.
"""

from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np

from kdplan.execution.metrics import METRICS, score, subset
from kdplan.operators.base import Prediction
from kdplan.search.choice import averaged, best_alone

_STEPS = 10
_EQUALS = 4
_ONE_MISTAKE = 5.0  # The log loss of a confident one, which the next row may bring.
_SMOOTH = ("log_loss", "rmse", "r2", "mae")
BALANCED = ("balanced_accuracy", "f1_macro")


def fits(truth: Any, prediction: Prediction) -> Any:
    """Return, for each row, what an average averages: the true class's share, or the error."""
    if truth.dtype.kind != "i":
        return ((prediction.values - truth) / (truth.std() or 1.0)).astype(np.float32)
    if prediction.probabilities is None:
        return np.where(prediction.values == truth, 0.9, 0.1).astype(np.float32)
    return np.maximum(prediction.probabilities[np.arange(len(truth)), truth], 1e-15, dtype="f4")


def row_losses(metric: str, truth: Any, fitted: Any) -> Any:
    """Return the smooth loss of each row, from `fits` or a mean of them."""
    if truth.dtype.kind != "i":
        return np.abs(fitted) if metric == "mae" else np.square(fitted)
    if metric not in BALANCED:
        return -np.log(fitted)
    counts = np.bincount(truth)
    return np.log(fitted) * (-len(truth) / np.count_nonzero(counts) / counts[truth]).astype("f4")


def ensemble(metric: str, truth: Any, predictions: Sequence[Prediction], fold_of: Any) -> Any:
    """Return the weights of an average, or those of one candidate that clearly beats it."""
    alone = best_alone(metric, truth, predictions, fold_of)
    mixable = [truth.dtype.kind != "i" or made.probabilities is not None for made in predictions]
    if sum(mixable) < 2:
        return alone
    weights = np.zeros(len(predictions))
    each = np.stack([fits(truth, made) for made in compress(predictions, mixable)])
    weights[mixable] = (_greedy(metric, truth, each) + _equals(metric, truth, each)) / 2
    if metric in _SMOOTH:
        return weights
    folds = [fold_of == fold for fold in np.unique(fold_of)]
    average, single = (
        np.array([score(metric, truth[rows], subset(made, rows), fold_of[rows]) for rows in folds])
        for made in (averaged(predictions, weights), averaged(predictions, alone))
    )
    lead = np.nan_to_num(METRICS[metric].sign * (average - single))
    return alone if lead.mean() > 2 * lead.std() / np.sqrt(len(lead)) else weights


def _greedy(metric: str, truth: Any, each: Any) -> Any:
    counts, total = np.zeros(len(each)), np.zeros_like(each[0])
    for step in range(1, _STEPS + 1):
        chosen = np.argmin(row_losses(metric, truth, (each + total) / step).mean(axis=1))
        counts[chosen] += 1
        total += each[chosen]
    return counts / _STEPS


def _equals(metric: str, truth: Any, each: Any) -> Any:
    losses = row_losses(metric, truth, each)
    best = np.argsort(losses.mean(axis=1), kind="stable")[:_EQUALS]
    behind = losses[best] - losses[best[0]]
    luck = 2 * behind.std(axis=1) * np.sqrt(len(truth)) + _ONE_MISTAKE * (truth.dtype.kind == "i")
    near = best[behind.sum(axis=1) <= luck]
    return np.bincount(near, minlength=len(each)) / len(near)
