"""Past learning curves of two learners, laid on common sample sizes."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from kdplan.data.cells import quote
from kdplan.errors import TaskError
from kdplan.metalearning.history import History

_SMALLEST = 64
_COLUMNS = ("dataset", "learner", "train_rows", "loss", "seconds")


def curve_history(runs: pd.DataFrame, features: pd.DataFrame | None = None) -> History:
    """Return a History whose candidates are (learner, rows trained on).

    `runs` has the columns dataset, learner, train_rows, loss and seconds; repeats are averaged.
    `features` has a row for each dataset, under its name.
    """
    if missing := [name for name in _COLUMNS if name not in runs]:
        raise TaskError(f"The runs have no column {quote(missing)}. Give {quote(_COLUMNS)}.")
    runs = runs[list(_COLUMNS)].astype({"loss": float, "seconds": float})
    runs = runs[np.isfinite(runs["loss"]) & (runs["train_rows"] > 0)]
    if (runs["loss"] < 0).any():
        raise TaskError("A loss is negative. Give losses whose best is 0, such as 1 - accuracy.")
    means = runs.groupby(list(_COLUMNS[:3])).mean()
    losses, seconds = (means[name].unstack(["learner", "train_rows"]) for name in _COLUMNS[3:])
    known = pd.DataFrame() if features is None else features.select_dtypes("number")
    return History(losses, known.reindex(losses.index), seconds)


@dataclass(frozen=True, eq=False)
class Curves:
    """Curves by dataset, learner and size. One that has ended keeps its last value."""

    learners: tuple[Any, Any]
    datasets: pd.Index
    sizes: np.ndarray  # Each is √2 times the one before.
    losses: np.ndarray
    seconds: np.ndarray
    rows: np.ndarray  # The largest size at which both learners were measured.
    names: tuple[str, ...]
    features: np.ndarray

    @classmethod
    def of(cls, history: History, first: Any, second: Any) -> "Curves":
        """Take two learners' curves from what `curve_history` made."""
        columns = history.losses.columns
        known = columns.unique(0).tolist() if columns.nlevels == 2 else []
        if first == second or first not in known or second not in known:
            raise TaskError(f"Name two different learners that have curves: {quote(known, 20)}.")
        losses = [history.losses[learner].sort_index(axis=1) for learner in (first, second)]
        both = (losses[0] + losses[1]).notna()
        rows = (both * both.columns).max(axis=1)[lambda rows: rows > 0]
        steps = np.ceil(2 * np.log2(max([_SMALLEST, *rows]) / _SMALLEST))
        sizes = np.round(_SMALLEST * 2 ** (np.arange(steps + 1) / 2)).astype(int)
        timed = history.losses * np.nan if history.seconds is None else history.seconds
        seconds = [timed[learner].sort_index(axis=1) for learner in (first, second)]
        return cls(
            learners=(first, second),
            datasets=rows.index,
            sizes=sizes,
            losses=_resampled(losses, rows, sizes),
            seconds=_resampled(seconds, rows, sizes),
            rows=rows.to_numpy(),
            names=tuple(history.features.columns),
            features=history.features.reindex(rows.index).to_numpy(float),
        )

    def without(self, datasets: Sequence[Hashable]) -> "Curves":
        """Return the curves as if these datasets had never been seen."""
        kept = ~self.datasets.isin(datasets)
        parts = ("datasets", "losses", "seconds", "rows", "features")
        return replace(self, **{part: getattr(self, part)[kept] for part in parts})


def _resampled(frames: list[pd.DataFrame], rows: pd.Series, sizes: np.ndarray) -> np.ndarray:
    """Interpolate on the logarithm of the size."""
    found = np.full((len(rows), len(frames), len(sizes)), np.nan)
    for learner, frame in enumerate(frames):
        places = np.log(frame.columns.to_numpy(float))
        for row, values in enumerate(frame.loc[rows.index].to_numpy(float)):
            if (known := ~np.isnan(values)).any():
                wanted = np.log(np.minimum(sizes, rows.iloc[row]))
                found[row, learner] = np.interp(wanted, places[known], values[known])
    return found
