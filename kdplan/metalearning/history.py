"""What every method here reads, and the one question that each answers."""

from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import pandas as pd

from kdplan.knowledge import Value


@dataclass(frozen=True, eq=False)
class History:
    """Results of candidates on past datasets. Each frame has a row for each dataset."""

    losses: pd.DataFrame  # A column for each candidate. Lower is better; NaN was not measured.
    features: pd.DataFrame  # A column for each meta-feature.
    seconds: pd.DataFrame | None = None  # Laid out as `losses` is.

    def without(self, datasets: Collection[Hashable]) -> "History":
        """Return the history as if these datasets had never been seen."""
        kept = ~self.losses.index.isin(list(datasets))
        seconds = None if self.seconds is None else self.seconds[kept]
        return History(self.losses[kept], self.features[kept], seconds)


@dataclass(frozen=True)
class Situation:
    """The dataset at hand, and what has been tried on it."""

    features: Mapping[str, float] = field(default_factory=dict)
    losses: Mapping[Any, float] = field(default_factory=dict)  # By candidate.


class Advisor(Protocol):
    """A method of meta-learning."""

    def __call__(self, history: History, situation: Situation) -> list[Any]:
        """Return the untried candidates, the most promising first."""


@dataclass(frozen=True, order=True)
class Design:
    """The choices that make a workflow, apart from its data. Planning supplies the other steps."""

    algorithms: tuple[str, ...]  # In runnable order, so the last makes the goal.
    settings: tuple["Setting", ...] = ()  # Sorted.

    def __str__(self) -> str:
        settings = ", ".join(f"{s.keyword}={s.value}" for s in self.settings)
        return " > ".join(self.algorithms) + f" ({settings})" * bool(settings)


class Setting(NamedTuple):
    """The value of one algorithm's parameter."""

    algorithm: str
    keyword: str
    value: Value
