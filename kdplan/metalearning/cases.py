"""Case retrieval: what won on the most similar past datasets."""

from typing import Any

import numpy as np

from kdplan.metalearning.history import History, Situation
from kdplan.metalearning.similarity import feature_distances


def best_cases(history: History, situation: Situation) -> list[Any]:
    """Return the winner of each past dataset, nearest first; then the runners-up, and so on.

    >>> import pandas as pd
    >>> losses = pd.DataFrame({"tree": [0.3, 0.1], "forest": [0.1, 0.2], "bayes": [0.2, 0.3]})
    >>> best_cases(History(losses, pd.DataFrame({"rows": [90, 9000]})), Situation({"rows": 9000}))
    ['tree', 'forest', 'bayes']
    """
    nearest_first = np.argsort(feature_distances(history, situation), kind="stable")
    losses = history.losses.to_numpy(float)[nearest_first]
    places = np.argsort(losses, axis=1, kind="stable")
    worked = np.isfinite(np.take_along_axis(losses, places, axis=1))
    cases = history.losses.columns[list(dict.fromkeys(places.T[worked.T]))]
    return [case for case in cases if case not in situation.losses]
