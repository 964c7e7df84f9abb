"""The search: rounds of candidates until the budget ends, then the best model that time allows.

A round's candidates follow from the results of the earlier rounds, so a search that is limited by
evaluations gives the same answer on any number of cores.
"""

import math
from collections.abc import Iterable, Iterator
from statistics import median
from time import monotonic
from typing import Any, Protocol

from kdplan.execution.evaluation import constant_guess
from kdplan.execution.metrics import all_scores
from kdplan.search.contest import Contest
from kdplan.search.finale import Finale
from kdplan.search.samples import affordable, as_dear
from kdplan.search.screening import Screen
from kdplan.search.trial import TOO_SLOW, Trial

_ROUND = 4
_AT_LEAST = 7  # The folds are cut down until about this many candidates fit in the budget.
_SMALLEST_TIMED = 400  # Rows.
_PATIENCE = 40  # Candidates in a row that gain next to nothing.
_SLIGHT = 5e-4
_HOPELESS = 12  # Failures, with no success.


class Source(Protocol):
    """Where candidates come from."""

    def propose(self, trials: list[Trial]) -> Trial | None:
        """Return a new candidate, given those so far, or None if there is none left."""

    def review(self, trial: Trial, baseline: dict[str, float], leads: bool) -> None:
        """Take note of what became of a candidate."""

    def quickest(self) -> Iterator[Trial]:
        """Yield candidates for when there is no time to test any."""


class Listed:
    """The user's own candidates, in their order."""

    def __init__(self, trials: Iterable[Trial]) -> None:
        self._trials = list(trials)

    def propose(self, trials: list[Trial]) -> Trial | None:
        return next(iter(self._trials[len(trials) :]), None)

    def review(self, trial: Trial, baseline: dict[str, float], leads: bool) -> None:
        """Do nothing: these candidates are not repaired."""

    def quickest(self) -> Iterator[Trial]:
        yield from sorted((t for t in self._trials if t.pace), key=lambda trial: trial.seconds)
        yield from (t for t in self._trials if not (t.pace or t.dropped))
        # Of those that were cut off, the first was running, and the last may only have waited.
        yield from (t for t in reversed(self._trials) if t.dropped and not t.pace)


class Search:
    """One search. `run` returns the fields of a Result."""

    def __init__(self, contest: Contest, source: Source, finale: Finale) -> None:
        self._contest, self._source, self._finale = contest, source, finale
        self._budget = finale.budget
        self._screen = Screen(contest, finale.seed)
        self._cores = contest.executor.cores
        self._baseline: dict[str, float] = {}
        self._rounds: list[float] = []  # The seconds of each that gave a score.
        self._gained = 0, finale.budget.began, math.inf  # The last gain's count, time and loss.

    def run(self) -> dict[str, Any]:
        with self._contest.interruptible():
            while self._goes_on() and (batch := self._batch()):
                began = monotonic()
                self._try(batch)
                self._review(batch)
                if any(trial.scores for trial in batch):
                    self._rounds.append(monotonic() - began)
        return self._finale.conclude(self._source.quickest())

    @property
    def _deadline(self) -> float:
        """When testing must end, so that the final fit has its time."""
        budget = self._budget
        if not budget.timed:
            return math.inf
        needed = self._finale.seconds() if self._contest.scored else budget.seconds / 5
        return budget.end - min(needed, budget.seconds / 2)

    def _goes_on(self) -> bool:
        contest, budget, now = self._contest, self._budget, monotonic()
        if len(contest.trials) >= _HOPELESS and all(trial.error for trial in contest.trials):
            return False
        if contest.trials and contest.splits is None and not all(t.error for t in contest.trials):
            return False  # There is no model to score.
        if now + (median(self._rounds) / 2 if self._rounds else 0) >= self._deadline:
            return False
        count, when, _ = self._gained
        stalled = len(contest.trials) - count >= _PATIENCE
        return not (stalled and now - when >= budget.seconds / 4)

    def _batch(self) -> list[Trial]:
        trials = self._contest.trials
        size = max(2, self._cores // 2) if self._budget.timed else _ROUND
        batch: list[Trial] = []
        while len(batch) < min(size, self._budget.evaluations - len(trials)):
            if (trial := self._source.propose([*trials, *batch])) is None:
                break
            batch.append(trial)
        return batch

    def _try(self, batch: list[Trial]) -> None:
        contest, timed = self._contest, self._budget.timed
        if not (entered := contest.enter(batch)):
            return
        if not timed:
            # What the database holds must not change which candidates are dropped. The first
            # round is never dropped, but later ones are measured against it.
            if self._budget.evaluations > _ROUND:
                entered = self._screen.sift(entered, math.inf, None)
            contest.cross_validate(contest.recall(entered))
        elif any(trial.pace for trial in contest.trials if not trial.dropped):
            self._test(self._screen.sift(contest.recall(entered), self._deadline, self._too_slow))
        else:
            self._pace(entered)
            self._test(contest.recall(trial for trial in entered if not trial.dropped))

    def _test(self, trials: list[Trial]) -> None:
        """Cross-validate in time. A slow candidate must not cost the next one its turn."""
        waiting = sorted(trials, key=self._test_seconds)
        while waiting and monotonic() < self._deadline:
            self._contest.executor.get_ready(self._contest.recipes(waiting), self._deadline)
            last_hope = len(waiting) == 1 and not self._contest.scored
            cut = math.inf if last_hope else monotonic() + 1.5 * self._allowance
            self._contest.cross_validate(waiting, min(self._deadline, cut))
            waiting = [trial for trial in waiting if not (trial.scores or trial.error)][1:]
        for trial in trials:
            if not (trial.scores or trial.error):
                trial.dropped = TOO_SLOW

    def _pace(self, trials: list[Trial]) -> None:
        """Time the first candidates on samples, and test all on as much as the budget allows."""
        contest = self._contest
        assert contest.examples is not None and contest.splits is not None
        shares = min(_AT_LEAST, self._budget.evaluations + 1)  # The final fit takes one.
        allowed = (self._budget.end - monotonic()) * self._cores / shares
        for size in self._screen.sizes(as_dear(_SMALLEST_TIMED, contest.examples)):
            trials = [trial for trial in trials if not trial.dropped]
            if any(trial.seconds_for(size) > allowed / 3 for trial in trials):
                break
            self._screen.probe(trials, size, self._deadline)
        rows = contest.splits.train_rows
        if seconds := [
            trial.seconds_for(rows) for trial in trials if trial.pace and not trial.dropped
        ]:
            fits = allowed / max(seconds)
            contest.use(affordable(contest.examples, contest.splits, fits, self._finale.seed))

    def _test_seconds(self, trial: Trial) -> float:
        splits = self._contest.splits
        if splits is None or not self._budget.timed:
            return 0.0
        count = len(splits.folds)
        return trial.seconds_for(splits.train_rows) * count / min(count, self._cores)

    @property
    def _allowance(self) -> float:
        """The seconds that one candidate may take: half of those left, until few are."""
        left = self._deadline - monotonic()
        return max(left / 2, min(left, self._budget.seconds / 5))

    def _too_slow(self, trial: Trial) -> bool:
        return self._test_seconds(trial) > self._allowance

    def _review(self, batch: list[Trial]) -> None:
        contest, leader = self._contest, None
        if any(trial.scores for trial in batch):
            loss = self._finale.update()
            if loss < self._gained[2] * (1 - _SLIGHT):
                self._gained = len(contest.trials), monotonic(), loss
            leader, metric = contest.best_first()[0], str(contest.metric)
            best = leader.scores.get(metric, math.nan)  # The folds may not define it.
            contest.progress.lead(f"{len(contest.trials)} tried, best {metric} {best:.4g}")
        if contest.scored and not self._baseline:
            assert contest.examples is not None and contest.splits is not None
            guess = constant_guess(contest.examples, contest.classes, contest.splits)
            self._baseline = all_scores(contest.truth, guess, contest.splits.fold_of)
        for trial in batch:
            self._source.review(trial, self._baseline, trial is leader)
