"""The data of Rice's algorithm selection problem."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from kdplan.data.cells import count
from kdplan.data.schema import Schema
from kdplan.errors import DataError

PENALTY = 10  # A run that does not finish counts as so many times the cutoff: PAR10.
_FEWEST_INSTANCES = 4
_NOUNS = ("instance", "algorithm", "feature")


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Scenario:
    """Features of problem instances, and how each algorithm did on each. All share one index."""

    name: str
    features: pd.DataFrame
    schema: Schema
    losses: pd.DataFrame  # A column for each algorithm, and no gaps. Lower is better.
    measure: str
    maximize: bool = False  # The losses are the measure, negated.
    cutoff: float | None = None
    costs: pd.Series | None = None  # Of computing the features, in the unit of the losses.
    presolved: pd.Series | None = None  # Computing the features solved the instance.
    groups: pd.Series | None = None  # The instances of a group are held out together.
    notes: tuple[str, ...] = ()
    call: tuple[str, dict[str, Any]] | None = None  # How an exported script reads it again.

    def __post_init__(self) -> None:
        instances, algorithms = self.losses.shape
        if instances < _FEWEST_INSTANCES or algorithms < 2 or not self.features.shape[1]:
            raise DataError(
                f"{self.name} has {self._size}. To learn a choice, give at least "
                f"{_FEWEST_INSTANCES} instances, 2 algorithms and 1 feature."
            )
        if self.groups is not None and self.groups.nunique() < 2:
            raise DataError(f"{self.name} has only one fold or group. Give at least two, or none.")

    def __len__(self) -> int:
        return len(self.losses)

    def __repr__(self) -> str:
        return f"<Scenario {self.name}: {self._size}>"

    @property
    def _size(self) -> str:
        sizes = zip((*self.losses.shape, self.features.shape[1]), _NOUNS, strict=True)
        return ", ".join(count(size, noun) for size, noun in sizes)

    def describe(self) -> str:
        """Return its class of knowledge."""
        return "SelectionScenario"

    def charged(self, choices: np.ndarray) -> np.ndarray:
        """Return each instance's loss with the algorithm at this position, features paid for."""
        own = self.losses.to_numpy()[np.arange(len(self)), choices]
        if self.presolved is not None:
            own = np.where(self.presolved, 0, own)
        total = own + (0 if self.costs is None else self.costs.to_numpy())
        if self.cutoff is None:
            return total
        return np.where(own > self.cutoff, own, penalised(total, self.cutoff))


def penalised(seconds: Any, cutoff: float) -> np.ndarray:
    """Return PAR10 scores. A gap, or the cutoff itself, is a run that did not finish."""
    return np.where(seconds < cutoff, seconds, PENALTY * cutoff)


def without_gaps(losses: pd.DataFrame, name: str) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """Count a run without a result as the worst of all, and return a note of it."""
    if not (gaps := int(losses.isna().to_numpy().sum())):
        return losses, ()
    if gaps == losses.size:
        raise DataError(f"{name} holds no results. Check that it is the file meant.")
    note = f"Runs without a result ({gaps:,}) count as the worst result of all."
    return losses.fillna(losses.max(axis=None)), (note,)
