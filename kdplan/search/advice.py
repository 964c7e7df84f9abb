"""What experience says of the data at hand: the user's database, beside the shipped results."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import pandas as pd

from kdplan.metalearning.history import Design, History, Situation
from kdplan.metalearning.ranking import active_testing, average_rank

_KEPT = 3  # Of each past dataset's designs. A search tries hundreds, most of them only once.


@dataclass(frozen=True)
class Advice:
    """Orders designs for one dataset."""

    history: History
    features: Mapping[str, float]

    def after(self, losses: Mapping[Design, float]) -> list[Design]:
        """Return the designs that are left, the likeliest to improve on these results first."""
        return active_testing(self.history, Situation(self.features, losses))

    def quickest(self) -> list[Design]:
        """Return the designs that mostly come near the best, the quickest first."""
        losses, seconds = self.history.losses, self.history.seconds
        assert seconds is not None
        excess = losses.div(losses.min(axis=1).clip(lower=1e-9), axis=0)
        sound = excess.median() <= excess.median().quantile(0.8)
        return average_rank(replace(self.history, losses=seconds.loc[:, sound]), Situation())


def combined(shipped: History, own: History) -> History:
    """Add a user's results to the shipped ones, with the designs that did best in them."""
    if own.losses.empty:
        return shipped
    best = (own.losses.rank(axis=1, method="first") <= _KEPT).any()
    kept = own.losses.columns[best | own.losses.columns.isin(shipped.losses.columns)]
    seconds = own.losses * float("nan") if own.seconds is None else own.seconds
    return History(
        pd.concat([shipped.losses, own.losses[kept]]),
        pd.concat([shipped.features, own.features]),
        pd.concat([shipped.seconds, seconds[kept]]),
    )
