"""Advisors that rank candidates from a table of past losses (Brazdil, Meta-Learning, 2013).

Losses are compared only within a dataset, so each may have a scale of its own. NaN in the history
was not measured. An infinite loss, or NaN in the situation, is a failure.
"""

from collections.abc import Collection
from typing import Any

import numpy as np

from kdplan.errors import TaskError
from kdplan.metalearning.history import History, Situation
from kdplan.metalearning.similarity import concordance, feature_distances, quantiles

_FAR = 1e-4  # Datasets that are no neighbours still break ties and fill gaps.
_SHARPNESS = 1.0
_NEARNESS = 2.0


def average_rank(history: History, situation: Situation) -> list[Any]:
    """Order the untried candidates by their mean rank on all past datasets.

    >>> import pandas as pd
    >>> losses = pd.DataFrame({"tree": [0.3, 20, 5], "forest": [0.1, 10, 6], "bayes": [0.2, 90, 7]})
    >>> average_rank(History(losses, losses[[]]), Situation())
    ['forest', 'tree', 'bayes']
    """
    ranks = quantiles(history.losses.to_numpy(float), axis=1)
    return _untried(history, situation.losses, mean_ranks(ranks, np.ones(len(ranks))))


def nearest_datasets(history: History, situation: Situation, *, k: int = 5) -> list[Any]:
    """Order the untried candidates by their mean rank on the k datasets of like meta-features."""
    ranks = quantiles(history.losses.to_numpy(float), axis=1)
    weights = neighbours(feature_distances(history, situation), k)
    return _untried(history, situation.losses, mean_ranks(ranks, weights))


def active_testing(
    history: History, situation: Situation, *, rivals: str = "tried", rescale: bool = True
) -> list[Any]:
    """Order the untried candidates by how much they gained, on like datasets, over those tried.

    A past dataset weighs more the better it orders the tried candidates as this one does, and the
    nearer its meta-features are. With `rivals="best"` the gain, or relative landmark, is over the
    best candidate so far, as in Leite, Brazdil and Vanschoren (2012). The default takes it over
    the best of all those tried, so that the like of a loser is not tried next.

    With `rescale=False`, gains are plain differences, as in that paper. Use it where a difference
    is worth the same on every dataset, as one of accuracy is.
    """
    if rivals not in ("tried", "best"):
        raise TaskError(f"rivals must be 'tried' or 'best', not {rivals!r}.")
    losses = history.losses.to_numpy(float)
    results = [situation.losses.get(candidate) for candidate in history.losses.columns]
    tried = [place for place, loss in enumerate(results) if loss is not None]
    seen = np.array([results[place] for place in tried], float)
    seen[np.isnan(seen)] = np.inf
    nearness = quantiles(feature_distances(history, situation)[:, None], axis=0)[:, 0]
    # The evidence of agreement grows with the number of results, but they are far from independent.
    evidence = concordance(losses[:, tried], seen) * np.sqrt(len(tried))
    closeness = _SHARPNESS * evidence - _NEARNESS * nearness
    weights = np.exp(closeness - closeness.max(initial=-np.inf))
    ranks = mean_ranks(quantiles(losses, axis=1), weights)
    working = [tried[place] for place in np.argsort(seen, kind="stable") if seen[place] < np.inf]
    if not working:
        return _untried(history, situation.losses, ranks)
    regret = regrets(losses) if rescale else _capped(losses)
    reached = np.fmin.reduce(regret[:, working[:1] if rivals == "best" else working], axis=1)
    gains = np.maximum(reached[:, None] - regret, 0)
    return _untried(history, situation.losses, -_mean(gains, weights, 0), ranks)


def neighbours(distances: np.ndarray, k: int) -> np.ndarray:
    """Return weights: 1 for the k nearest and any as near, and next to nothing for the others."""
    if not isinstance(k, int | np.integer) or k < 1:
        raise TaskError(f"k must be a whole number from 1, not {k!r}.")
    reach = np.sort(distances)[..., :k].max(axis=-1, keepdims=True, initial=0)
    return np.where(distances <= reach, 1, _FAR / max(distances.shape[-1], 1))


def mean_ranks(ranks: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return each candidate's weighted mean rank, from 0 to 1."""
    return _mean(ranks, weights, 0.5)


def regrets(losses: np.ndarray) -> np.ndarray:
    """Return each loss's excess over its dataset's least, from 0 to 1.

    The median excess becomes a half, so that one wild loss does not hide the other differences.
    """
    finite = np.isfinite(losses)
    least = losses.min(axis=1, keepdims=True, where=finite, initial=np.inf)
    excess = np.where(finite, losses, np.nan) - least
    positive = np.sort(np.where(excess > 0, excess, np.inf), axis=1)
    middle = np.maximum((excess > 0).sum(axis=1, keepdims=True) - 1, 0) // 2
    scale = np.take_along_axis(positive, middle, axis=1)
    return np.where(np.isinf(losses), 1, excess / (excess + scale))


def _capped(losses: np.ndarray) -> np.ndarray:
    """Count a failure as the worst loss on its dataset."""
    worst = np.fmax.reduce(np.where(np.isinf(losses), np.nan, losses), axis=1, keepdims=True)
    return np.where(np.isinf(losses), worst, losses)


def _mean(values: np.ndarray, weights: np.ndarray, prior: float) -> np.ndarray:
    """Average the measured values and one of `prior`, lest one lucky result come first."""
    known = ~np.isnan(values)
    return (weights @ np.where(known, values, 0) + prior) / (weights @ known + 1)


def _untried(history: History, tried: Collection[Any], *keys: np.ndarray) -> list[Any]:
    """Sort by the keys in turn. Rounding lets true ties fall to the order of the columns."""
    candidates = history.losses.columns.tolist()
    order = np.lexsort([key.round(12) for key in reversed(keys)])
    return [candidates[place] for place in order if candidates[place] not in tried]
