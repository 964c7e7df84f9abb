"""Try candidates on growing samples, to drop the slow and the poor before they cost much."""

from collections.abc import Callable, Sequence
from functools import cache
from time import monotonic
from typing import Any

import numpy as np

from kdplan.execution.evaluation import constant_guess, truth_of
from kdplan.execution.splits import Splits
from kdplan.search.contest import Contest
from kdplan.search.samples import rung
from kdplan.search.trial import POOR, TOO_SLOW, Trial
from kdplan.search.weights import fits, row_losses

_GROWTH = 4
_SMALLEST, _SMALLEST_IF_DOUBTFUL = 1_000, 100
# Learning curves cross, so a candidate may fall this far behind on a sample: a share of the best
# one's loss or of its gain over a constant guess, whichever is less.
_LENIENCE = 0.35


class Screen:
    """The samples of one search, and the best losses on the largest."""

    def __init__(self, contest: Contest, seed: int) -> None:
        self._contest, self._seed = contest, seed
        self._rung = cache(self._make_rung)
        self._best: dict[int, Any] = {}

    def sizes(self, smallest: int) -> list[int]:
        """Return the sizes of the samples, each a quarter of the next, up to that of a fold."""
        assert self._contest.splits is not None
        rows = self._contest.splits.train_rows
        sizes = (rows // _GROWTH**power for power in range(12, 0, -1))
        return [size for size in sizes if size >= smallest]

    def sift(
        self, trials: Sequence[Trial], deadline: float, too_slow: Callable[[Trial], bool] | None
    ) -> list[Trial]:
        """Return the candidates that deserve a cross-validation, and mark the others."""
        sizes = self.sizes(_SMALLEST_IF_DOUBTFUL) if too_slow else self.sizes(_SMALLEST)[-1:]
        for size in sizes:
            entrants = [t for t in trials if not t.dropped and (size >= _SMALLEST or t.doubtful)]
            losses = self.probe(entrants, size, deadline)
            for trial in entrants:
                if trial.dropped or (too_slow and too_slow(trial)):
                    trial.dropped = TOO_SLOW
                elif size == sizes[-1] >= _SMALLEST and self._is_poor(losses.get(trial), size):
                    trial.dropped = POOR
        return [trial for trial in trials if not trial.dropped]

    def probe(self, trials: Sequence[Trial], size: int, deadline: float) -> dict[Trial, Any]:
        """Time candidates on a sample, and return the losses of its tested rows.

        A sample may take a quarter of the time that is left, and a candidate that needs more is
        dropped. A failure is not held against one, since the sample may be at fault.
        """
        splits, losses, late = self._rung(size), {}, list(trials)
        self._contest.executor.get_ready(self._contest.recipes(trials), deadline)
        deadline = (deadline + 3 * monotonic()) / 4
        with self._contest.testing(trials, splits, deadline) as finished:
            for trial, made in finished:
                late.remove(trial)
                trial.clock(size, made)
                trial.seconds = sum(made.fold_seconds)
                if made.prediction is not None:
                    losses[trial] = self._losses(splits, made.prediction)
        for trial in late[: self._contest.executor.cores]:  # The others had not started.
            trial.dropped = TOO_SLOW
        if rivals := [*losses.values(), *([self._best[size]] if size in self._best else [])]:
            self._best[size] = min(rivals, key=np.mean)
        return losses

    def _make_rung(self, size: int) -> Splits:
        contest = self._contest
        assert contest.examples is not None and contest.splits is not None
        return rung(contest.examples, contest.splits, size, self._seed)

    def _losses(self, splits: Splits, prediction: Any) -> Any:
        contest = self._contest
        assert contest.examples is not None
        truth = truth_of(contest.examples, contest.classes)[splits.rows]
        return row_losses(contest.metric or "", truth, fits(truth, prediction))

    def _is_poor(self, losses: Any, size: int) -> bool:
        contest = self._contest
        if losses is None or contest.examples is None or not contest.scored:
            return False
        splits, best = self._rung(size), self._best[size]
        constant = self._losses(splits, constant_guess(contest.examples, contest.classes, splits))
        behind = losses - best
        margin = _LENIENCE * min(best.mean(), constant.mean() - best.mean())
        return bool(behind.mean() > max(margin, 2 * behind.std() / np.sqrt(len(behind))))
