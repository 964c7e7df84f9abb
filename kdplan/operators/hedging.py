"""Pull a classifier's probabilities towards the class shares while its evidence is thin.

A learner that tunes itself on a few dozen rows often finds a setting that beats the class shares
by luck, and is then confidently wrong on new rows. With more evidence, hedging vanishes.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from kdplan.operators.folds import Split

_NATS = 8.0  # The held-out gain in log likelihood at which a model has about 63% of the say.


class Hedge(NamedTuple):
    """A mixture of a model's probabilities with the class shares."""

    trust: float
    shares: Any

    def apply(self, probabilities: Any) -> Any:
        return self.trust * probabilities + (1 - self.trust) * self.shares


def hedge(y: Any, weights: Any, folds: Sequence[Split], held_out_loss: float) -> Hedge:
    """Return the mixture for a model with this total log loss on the folds' test rows."""
    weights = np.ones(len(y)) if weights is None else np.asarray(weights)
    shares = np.bincount(y, weights) / weights.sum()
    constant_loss = -sum(weights[test] @ np.log(shares[y[test]]) for _, test in folds)
    gain = max(constant_loss - held_out_loss, 0.0)
    # Some trust always remains, so that the rows are still ranked.
    return Hedge(max(0.1, -float(np.expm1(-gain / _NATS))) if folds else 1.0, shares)
