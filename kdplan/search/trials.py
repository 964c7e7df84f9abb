"""Try candidate workflows on the same folds, and keep the best."""

import sys
import warnings
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import dataclass, field
from time import perf_counter
from typing import TYPE_CHECKING, Any

from tqdm import tqdm

from kdplan.errors import DataError, KdplanError, RunError
from kdplan.execution.evaluation import evaluate, held_out, truth_of
from kdplan.execution.job import Fit, Job
from kdplan.execution.metrics import METRICS, all_scores
from kdplan.execution.parallel.executor import Executor, Validation
from kdplan.execution.result import Candidate
from kdplan.execution.splits import Splits
from kdplan.operators.base import Prediction
from kdplan.operators.table import Table
from kdplan.search.choice import best_first, default_metric, unflattered
from kdplan.workflow.dag import Workflow

if TYPE_CHECKING:
    from kdplan.search.memory import Memory


@dataclass(eq=False)
class Trial:
    """One candidate, and what has become of it."""

    abstract: Workflow
    workflow: Workflow
    job: Job | None = None
    prediction: Prediction | None = None
    scores: dict[str, float] = field(default_factory=dict)
    seconds: float = 0.0
    error: KdplanError | None = None

    @property
    def name(self) -> str:
        return " and ".join(
            self.workflow.steps[s].algorithm for s, _ in self.workflow.goals if s >= 0
        )


@dataclass(kw_only=True)
class Contest:
    """The search: it cross-validates the candidates, then fits the best that works."""

    prepare: Callable[
        [Workflow, Job | None], Job
    ]  # Also gets an earlier job to share examples with.
    metric: str | None
    folds: int | None
    executor: Executor
    memory: "Memory | None" = None
    progress: bool | None
    # Set by the first candidate that predicts, so that all are tested alike.
    examples: Table | None = None
    splits: Splits | None = None
    classes: bool = False
    notes: list[str] = field(default_factory=list)
    first: Job | None = None
    alarms: list[str] = field(default_factory=list)  # Notes that are also warnings.

    def run(self, trials: list[Trial]) -> dict[str, Any]:
        """Return the fields of a Result that come from running."""
        with warnings.catch_warnings(action="ignore"), _bar(self.progress, len(trials) + 1) as bar:
            if self.folds != 0:
                self._until_interrupted(trials, bar)
            for trial in self._best_first(trials):
                bar.set_description(f"Fitting {trial.name}", refresh=False)
                bar.update(0)
                if (fit := self._attempt(trial, self._fit)) is not None:
                    made = {"outputs": fit.outputs, "step_seconds": fit.step_seconds}
                    return {**made, "scores": fit.scores, **self._report(trials, trial)}
        raise _all_failed(trials)

    def _job(self, trial: Trial) -> Job:
        trial.job = trial.job or self.prepare(trial.workflow, self.first)
        return trial.job

    def _fit(self, trial: Trial) -> Fit:
        job = self._job(trial)
        fit = job.fit()
        if self.memory and trial.prediction is None:
            self.memory.record_fit(trial.abstract, trial.workflow, job.program, fit)
        return fit

    def _attempt(self, trial: Trial, work: Callable[[Trial], Any]) -> Any:
        """Do some work on a candidate. A failure is its own, unless the data is at fault."""
        began = perf_counter()
        try:
            return work(trial)
        except KdplanError as error:
            if isinstance(error, DataError) and self.splits is None:
                raise
            seconds = (perf_counter() - began,)
            self._settle(trial, Validation(status="error", error=error, fold_seconds=seconds))
            return None
        finally:
            trial.seconds = trial.seconds or perf_counter() - began

    def _until_interrupted(self, trials: list[Trial], bar: tqdm) -> None:
        try:
            self._cross_validate(trials, bar)
        except KeyboardInterrupt:
            if not (finished := len(_predictions(trials))):
                raise
            self.alarms.append(
                f"The search was interrupted. This is the best of the {finished} of "
                f"{len(trials)} candidates that had finished."
            )

    def _cross_validate(self, trials: list[Trial], bar: tqdm) -> None:
        entered = [trial for trial in trials if self._attempt(trial, self._enter)]
        if self.splits is None:
            return
        waiting = [trial for trial in entered if not self._recall(trial)]
        recipes = [recipe for trial in waiting if (recipe := self._job(trial).recipe)]
        share = 1 / len(self.splits.folds)
        bar.update(len(trials) - len(waiting))

        def advance(task: Any) -> None:
            bar.set_description(f"Trying {waiting[task.candidate].name}", refresh=False)
            bar.update(share)

        with closing(self.executor.cross_validate(recipes, self.splits, advance)) as finished:
            for position, made in finished:
                self._settle(waiting[position], made)

    def _enter(self, trial: Trial) -> bool:
        """Make a candidate ready, and say whether it has a model to cross-validate."""
        job = self._job(trial)
        if (recipe := job.recipe) is None:
            return False
        if self.splits is None or self.examples is None:
            self.examples, self.splits, self.first = recipe.examples, recipe.splits(), job
            self.classes = "Classifier" in job.program.makes(recipe.goal)
            self.notes = list(job.context.notes)
            if self.memory:
                self.memory.use_folds(self.splits, self._truth, self.folds)
        elif not self.examples.target.equals(recipe.examples.target):  # type: ignore[union-attr]
            raise RunError(
                "It makes other examples than the first candidate, so is not comparable."
            )
        return True

    def _recall(self, trial: Trial) -> bool:
        made = self.memory.find(trial.workflow, self._job(trial).program) if self.memory else None
        if made is not None:
            self._settle(trial, made, new=False)
        return made is not None

    def _settle(self, trial: Trial, made: Validation, new: bool = True) -> None:
        """Score and record what has come of a candidate."""
        prediction, error, scores = made.prediction, made.error, {}
        if prediction is not None and self.splits is not None:
            scores = all_scores(self._truth, prediction, self.splits.fold_of)
            needs = self.metric and METRICS[self.metric].needs_probabilities
            if needs and prediction.probabilities is None:
                error = RunError(
                    f"{trial.name} gives no probabilities, which {self.metric} needs. Choose "
                    "another metric, or add CalibrationAlgorithm to use=."
                )
        if self.memory and new:
            program = trial.job.program if trial.job else None
            self.memory.record(trial.abstract, trial.workflow, program, made, scores)
        trial.error, trial.seconds = error, sum(made.fold_seconds)
        trial.scores, trial.prediction = ({}, None) if error else (scores, prediction)

    @property
    def _truth(self) -> Any:
        assert self.examples is not None and self.splits is not None
        return truth_of(self.examples, self.classes)[self.splits.rows]

    def _best_first(self, trials: list[Trial]) -> list[Trial]:
        scored = [trial for trial in trials if trial.prediction is not None]
        if not scored or self.splits is None:
            return [trial for trial in trials if trial.error is None]
        predictions = _predictions(scored)
        self.metric = self.metric or default_metric(self.classes, predictions)
        return [
            scored[i]
            for i in best_first(self.metric, self._truth, predictions, self.splits.fold_of)
        ]

    def _report(self, trials: list[Trial], winner: Trial) -> dict[str, Any]:
        tried = [t for t in trials if t is winner or t.error or t.prediction is not None]
        failures = [
            f"{trial.name} was passed over: {trial.error}" for trial in tried if trial.error
        ]
        if self.memory and self.memory.fault:
            self.alarms.append(self.memory.fault)
        report = {
            "abstract": winner.abstract,
            "workflow": winner.workflow,
            "notes": [*self.alarms, *self.notes, *self._job(winner).context.notes, *failures],
            "candidates": tuple(
                Candidate(t.workflow, t.scores, t.seconds, str(t.error or ""), t is winner)
                for t in tried
            ),
        }
        if winner.prediction is None:
            return report
        assert self.examples is not None and self.splits is not None and self.metric is not None
        made = unflattered(self.metric, self._truth, _predictions(trials), self.splits.fold_of)
        scoring = self.examples, self.classes, self.splits, made
        return (
            report
            | vars(evaluate(*scoring))
            | {"metric": self.metric, "held_out": held_out(*scoring)}
        )


def _predictions(trials: Iterable[Trial]) -> list[Prediction]:
    return [trial.prediction for trial in trials if trial.prediction is not None]


def _all_failed(trials: list[Trial]) -> KdplanError:
    errors = [trial.error for trial in trials if trial.error is not None]
    if len({str(error) for error in errors}) == 1:
        return errors[0]
    causes = "".join(f"\n- {trial.name}: {trial.error}" for trial in trials)
    return RunError(f"Every candidate workflow failed:{causes}")


def _bar(wanted: bool | None, total: int) -> tqdm:
    """Return a progress bar. By default it shows only to a person, and only for long work."""
    watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    return tqdm(
        total=total + 1e-9,  # Shares of a candidate add up with rounding errors.
        disable=not (watched if wanted is None else wanted),
        delay=0 if wanted else 2,
        leave=False,
        miniters=0,
        bar_format="{l_bar}{bar}| {elapsed}",
    )
