"""The model that a search would end with now, how long it would take to fit, and that fit."""

import heapq
import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from time import monotonic
from typing import Any

import numpy as np

from kdplan.execution.metrics import all_scores
from kdplan.knowledge import Description
from kdplan.operators import registry
from kdplan.operators.base import Prediction
from kdplan.search.averaging import joined
from kdplan.search.budget import Budget
from kdplan.search.choice import Choice, averaged, best_alone, unflattered
from kdplan.search.contest import Contest
from kdplan.search.outcome import outcome
from kdplan.search.samples import sample
from kdplan.search.trial import Trial
from kdplan.search.weights import ensemble, fits, row_losses
from kdplan.workflow.dag import Step, assemble

_CAUTION = 1.15
_CHOICES = 5  # The scores need the choice to be made again for each fold.
_SLACK = 0.2  # Seconds, for what is not timed.
_GRACE = 0.4  # Seconds past the budget at which boosting is cut short.
_STEADY_SHARE = 0.3  # Of the budget: the most that a final fit with steadier settings may take.
_UNTIMED_ROWS = 10_000


@dataclass(kw_only=True)
class Finale:
    """Ends a search. `average` describes an average of models, if the task admits one."""

    contest: Contest
    average: Description | None
    seed: int
    budget: Budget
    may_steady: bool  # The search has set the parameters, and so may change them.
    _pool: list[Trial] = field(default_factory=list)
    _choosing: float = 0.0  # The seconds of the last choice.

    @property
    def _choose(self) -> Choice:
        return best_alone if self.average is None else ensemble

    @property
    def _members(self) -> list[Trial]:
        return sorted((t for t in self._pool if t.weight), key=lambda trial: -trial.weight)

    def update(self, without: Trial | None = None) -> float:
        """Weigh the candidates again, and return the loss of the model that they would make."""
        contest, began = self.contest, monotonic()
        ranked = contest.best_first()  # This also settles the metric.
        self._pool = [t for t in (self._pool if without else ranked) if t is not without]
        self._pool.sort(key=contest.trials.index)
        assert contest.splits is not None and contest.metric is not None
        truth, predictions = contest.truth, self._predictions
        weights = self._choose(contest.metric, truth, predictions, contest.splits.fold_of)
        for trial in ranked:
            trial.weight = float(weights[self._pool.index(trial)]) if trial in self._pool else 0.0
        made = averaged(predictions, weights)
        self._choosing = monotonic() - began
        return float(row_losses(contest.metric, truth, fits(truth, made)).mean())

    @property
    def _predictions(self) -> list[Prediction]:
        return [trial.prediction for trial in self._pool if trial.prediction is not None]

    def seconds(self) -> float:
        """Return how long the search should leave for its end."""
        if (fit := self._fit_seconds(steady=True)) > _STEADY_SHARE * self.budget.seconds:
            fit = self._fit_seconds(steady=False)
        return fit + (1 + _CHOICES) * self._choosing + _SLACK

    def _fit_seconds(self, steady: bool) -> float:
        cores = [0.0] * self.contest.executor.cores
        for trial in self._members:
            heapq.heapreplace(cores, cores[0] + self._own_seconds(trial, steady))
        return _CAUTION * max(cores)

    def _own_seconds(self, trial: Trial, steady: bool = False) -> float:
        examples, splits = self.contest.examples, self.contest.splits
        assert examples is not None and splits is not None
        seconds = trial.seconds_for(len(examples))
        if trial.weight == 1 and any(s.spec.value("threaded") for s in trial.workflow.steps):
            seconds /= self.contest.executor.cores**0.6  # Alone in the final fit, it has them all.
        for step in filter(self._can_steady, trial.workflow.steps):
            learner = registry.find(step.operator)
            final = learner.effort(len(examples), **(learner.steadier if steady else {}))
            return seconds * final / learner.effort(splits.train_rows)
        return seconds

    def _can_steady(self, step: Step) -> bool:
        """Say whether a step's operator offers `steadier` settings, of which none is set yet."""
        offered = getattr(registry.find(step.operator), "steadier", {}) if self.may_steady else {}
        return bool(offered) and offered.keys().isdisjoint(dict(step.parameters))

    def conclude(self, quickest: Iterator[Trial]) -> dict[str, Any]:
        """Fit the best model that there is time for, and return the fields of a Result."""
        contest = self.contest
        if not contest.scored:
            return outcome(contest, *contest.fit_first(self._untested(quickest)))
        self.update()
        while len(members := self._members) > 1 and self._must_shrink():
            self.update(without=max(members, key=lambda t: self._own_seconds(t) / t.weight))
        made: dict[Trial, Prediction] = {}
        winner, fit = contest.fit_first(self._finalists(made))
        if winner.origin != "ensemble":
            for trial in contest.trials:
                trial.weight = 0.0
        if monotonic() > contest.job(winner).context.deadline:
            contest.notes.append(
                "Time ran out in the final fit, so any boosting in it may have stopped early. "
                "Raise time_budget for a model that is sure to match the scores."
            )
        return outcome(contest, winner, fit, made.get(winner))

    def _must_shrink(self) -> bool:
        # Once the time is up, even the quickest average overruns, and losing it would gain nothing.
        return self._overrun(steady=False) > 0 and self._fit_seconds(steady=False) > _GRACE

    def _overrun(self, steady: bool) -> float:
        needed = self._fit_seconds(steady) + _CHOICES * self._choosing
        return monotonic() + needed - self.budget.end

    def _finalists(self, made: dict[Trial, Prediction]) -> Iterator[Trial]:
        contest, members = self.contest, self._members
        assert contest.splits is not None and contest.metric is not None
        if self.budget.timed and self._overrun(steady=True) <= 0:
            for trial in members:
                if any(map(self._can_steady, trial.workflow.steps)):
                    self._steady(trial)
        truth, fold_of = contest.truth, contest.splits.fold_of
        fair = unflattered(contest.metric, truth, self._predictions, fold_of, self._choose)
        first = members[0]
        if len(members) > 1:
            first = self._average(members)
            first.scores = all_scores(truth, fair, fold_of)
            contest.trials.append(first)
        made[first] = fair
        for trial in dict.fromkeys([first, *contest.best_first()]):
            self._hurry(trial)
            yield trial

    def _average(self, members: list[Trial]) -> Trial:
        assert self.average is not None
        weights = [trial.weight for trial in members]
        abstract = joined([trial.abstract for trial in members], self.average, weights)
        workflow = joined([trial.workflow for trial in members], self.average, weights)
        return Trial(abstract, workflow, origin="ensemble")

    def _steady(self, trial: Trial) -> None:
        """Spend time that is left on settings that need no testing."""

        def steadied(step: Step) -> Step:
            settings = [*step.parameters, *registry.find(step.operator).steadier.items()]
            return step._replace(parameters=tuple(sorted(settings)))

        workflow = trial.workflow
        steps = [steadied(step) if self._can_steady(step) else step for step in workflow.steps]
        trial.workflow = assemble(workflow.inputs, steps, workflow.goals, workflow.cost)
        trial.job = None

    def _hurry(self, trial: Trial, most_rows: float = math.inf) -> None:
        """Hold a final fit to the budget: on a sample, if all the rows would take too long."""
        contest = self.contest
        if not self.budget.timed or contest.examples is None or contest.splits is None:
            return
        if trial.scores and len(contest.job(trial).evaluations) == len(trial.workflow.goals):
            return  # There is nothing left to fit.
        every, rows = len(contest.examples), None
        if trial.pace:
            left = max(self.budget.end - monotonic(), _GRACE)
            share = left / (_CAUTION * self._own_seconds(trial))
            most_rows = max(share * every, max(trial.pace) if trial.scores else 0, _UNTIMED_ROWS)
        if most_rows < 0.9 * every:
            rows = sample(contest.examples, np.arange(every), int(most_rows), self.seed)
            contest.notes.append(
                f"The budget allowed the final fit only {len(rows):,} of the {every:,} examples. "
                "Raise time_budget to use them all."
            )
        contest.job(trial).hurry(max(self.budget.end, monotonic()) + _GRACE, rows)

    def _untested(self, quickest: Iterator[Trial]) -> Iterator[Trial]:
        """Yield what to fit when nothing has been cross-validated."""
        contest = self.contest
        if contest.trials and contest.splits is None:  # There is no model, or all have failed.
            yield from contest.best_first()
            return
        failed = {trial.workflow for trial in contest.trials if trial.error}
        if contest.trials and len(failed) == len(contest.trials):
            return
        contest.notes.append(
            "The time budget was too small to test any workflow, so this is the quickest sound "
            "one, and it has no scores. Raise time_budget for a search."
        )
        for trial in (replace(t, dropped="") for t in quickest if t.workflow not in failed):
            contest.enter([trial])
            if not trial.error:
                self._hurry(trial, _UNTIMED_ROWS)
                yield trial
