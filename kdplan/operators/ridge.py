"""Ridge regression with leave-one-out errors, for tables with more rows than columns.

It gives what scikit-learn's `RidgeCV` gives. That multiplies the whole table by a square matrix
for each penalty, and holds several copies of it. This does so once, a batch of rows at a time.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from kdplan.operators.fitting import batches, dense


def best_ridge(X: Any, y: Any, weights: Any, penalties: Sequence[float]) -> tuple[Any, float]:
    """Return the coefficients and the intercept under the penalty with the least error."""
    shares, roots = weights / weights.sum(), np.sqrt(weights)
    centre = sum(shares[rows] @ X[rows] for rows in batches(*X.shape))
    target = (y - shares @ y) * roots

    def centred() -> Iterator[tuple[slice, Any]]:
        for rows in batches(*X.shape):
            yield rows, (dense(X[rows]) - centre) * roots[rows, None]

    scatter, moments = np.zeros((X.shape[1], X.shape[1])), np.zeros(X.shape[1])
    for rows, part in centred():
        scatter += part.T @ part
        moments += target[rows] @ part
    spreads, axes = np.linalg.eigh(scatter)
    shrinks = 1 / (spreads.clip(0)[:, None] + penalties)
    slopes = (moments @ axes)[:, None] * shrinks  # Along the axes, a column for each penalty.
    errors = np.zeros(len(penalties))
    for rows, part in centred():
        turned = part @ axes
        leverage = turned**2 @ shrinks + shares[rows, None]
        errors += (((target[rows, None] - turned @ slopes) / (1 - leverage)) ** 2).sum(axis=0)
    coefficients = axes @ slopes[:, np.nan_to_num(errors, nan=np.inf).argmin()]
    return coefficients, float(shares @ y - centre @ coefficients)
