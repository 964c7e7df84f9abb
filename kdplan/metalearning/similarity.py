"""How like the dataset at hand each past dataset is: by meta-features, or by results."""

import numpy as np
import pandas as pd

from kdplan.metalearning.history import History, Situation

_UNKNOWN_GAP = 1 / 3  # The mean gap between two quantiles drawn at random.


def quantiles(table: np.ndarray, axis: int) -> np.ndarray:
    """Return each value's rank along an axis, as a share from 0 to 1. NaN stays.

    >>> quantiles(np.array([[7, np.nan, 2]]), axis=1).tolist()
    [[0.75, nan, 0.25]]
    """
    ranks = pd.DataFrame(table).rank(axis=axis).to_numpy(float)
    return (ranks - 0.5) / np.maximum((~np.isnan(ranks)).sum(axis=axis, keepdims=True), 1)


def distances(past: np.ndarray, new: np.ndarray) -> np.ndarray:
    """Return a row for each row of `new`: its distance, from 0 to 1, to each row of `past`.

    It is the mean gap between the features' quantiles among the past rows, so neither units nor
    long tails count. Features that the new row lacks are ignored.
    """
    places, counts = quantiles(past, axis=0), (~np.isnan(past)).sum(axis=0)
    found = np.zeros((len(new), len(past)))
    for row, values in enumerate(new):
        if (shared := ~np.isnan(values) & (counts > 0)).any():
            below = (past < values).sum(axis=0) + (past == values).sum(axis=0) / 2
            gaps = np.abs(places[:, shared] - below[shared] / counts[shared])
            found[row] = np.where(np.isnan(gaps), _UNKNOWN_GAP, gaps).mean(axis=1)
    return found


def feature_distances(history: History, situation: Situation) -> np.ndarray:
    """Return the distance to each past dataset. All are 0 if no meta-feature is shared."""
    features = history.features.reindex(history.losses.index)
    new = [situation.features.get(name, np.nan) for name in features.columns]
    return distances(features.to_numpy(float), np.array([new], float))[0]


def concordance(past: np.ndarray, new: np.ndarray) -> np.ndarray:
    """Return, for each row of `past`, how well it orders the candidates as `new` does.

    It is Kendall's tau, from -1 to 1. A pair that is tied or unmeasured counts as 0.
    """
    agreed = (past[:, :, None] < past[:, None, :]).reshape(len(past), len(new) ** 2)
    order = (new[:, None] < new).astype(np.float32) - (new[:, None] > new)
    pairs = max(len(new) * (len(new) - 1) // 2, 1)
    return (agreed @ order.ravel()).astype(float) / pairs
