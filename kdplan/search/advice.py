"""What experience says of the data at hand: the user's database, beside the shipped results."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from kdplan.metalearning.history import Design, History, Situation
from kdplan.metalearning.ranking import active_testing

_KEPT = 3  # Of each past dataset's designs. A search tries hundreds, most of them only once.
_FAR_BEHIND = 0.3  # A log ratio to the best loss, past which a design is just poor.


@dataclass(frozen=True)
class Advice:
    """Orders designs for one dataset. If it is `thrifty`, quick ones move up."""

    history: History
    features: Mapping[str, float]
    thrifty: bool = False

    def after(self, losses: Mapping[Design, float]) -> list[Design]:
        """Return the designs that are left, the likeliest to improve on these results first."""
        order = active_testing(self._relative, Situation(self.features, losses), rescale=False)
        if not self.thrifty:
            return order
        places = {d: (place + 2) * self._slowness[d] ** 0.5 for place, d in enumerate(order)}
        return sorted(order, key=places.__getitem__)

    @cached_property
    def _relative(self) -> History:
        """The history with log ratios for losses, so that a percent is worth the same anywhere."""
        losses = self.history.losses
        padded = losses.add(losses.median(axis=1) / 100 + 1e-12, axis=0)
        ratios = np.log(padded.div(padded.min(axis=1), axis=0))
        return replace(self.history, losses=ratios.clip(upper=_FAR_BEHIND))

    @cached_property
    def _slowness(self) -> dict[Design, float]:
        """Each design's usual time, as a multiple of the other designs'."""
        seconds = self.history.seconds
        assert seconds is not None
        return seconds.div(seconds.median(axis=1), axis=0).median().fillna(1.0).to_dict()

    def quickest(self) -> list[Design]:
        """Return the designs that mostly come near the best, the quickest first."""
        behind = self._relative.losses.mean()
        return sorted(behind.index[behind <= behind.quantile(0.8)], key=self._slowness.__getitem__)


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
