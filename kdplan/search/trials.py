"""Try candidate workflows on the same folds, and keep the best."""

import sys
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from time import perf_counter
from typing import Any

from tqdm import tqdm

from kdplan.errors import DataError, KdplanError, RunError
from kdplan.execution.evaluation import cross_validate, evaluate, held_out, truth_of
from kdplan.execution.job import Job
from kdplan.execution.metrics import METRICS, all_scores
from kdplan.execution.result import Candidate
from kdplan.execution.splits import Splits
from kdplan.operators.base import Prediction
from kdplan.operators.table import Table
from kdplan.search.choice import best_first, default_metric, unflattered
from kdplan.workflow.dag import Workflow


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

    prepare: Callable[[Workflow], Job]
    metric: str | None
    validate: bool
    n_jobs: int
    progress: bool | None
    # Set by the first candidate that predicts, so that all are tested alike.
    examples: Table | None = None
    splits: Splits | None = None
    classes: bool = False
    notes: list[str] = field(default_factory=list)

    def run(self, trials: list[Trial]) -> dict[str, Any]:
        """Return the fields of a Result that come from running."""
        with warnings.catch_warnings(action="ignore"), _bar(self.progress, len(trials) + 1) as bar:
            for trial in trials if self.validate else ():
                bar.set_description(f"Trying {trial.name}", refresh=False)
                self._attempt(trial, lambda trial: self._cross_validate(trial, bar.update))
            for trial in self._best_first(trials):
                bar.set_description(f"Fitting {trial.name}", refresh=False)
                bar.update(0)
                fit = self._attempt(trial, lambda trial: self._job(trial).fit())
                if fit is not None:
                    made = {"outputs": fit.outputs, "step_seconds": fit.step_seconds}
                    return {**made, "scores": fit.scores, **self._report(trials, trial)}
        raise _all_failed(trials)

    def _job(self, trial: Trial) -> Job:
        trial.job = trial.job or self.prepare(trial.workflow)
        return trial.job

    def _attempt(self, trial: Trial, work: Callable[[Trial], Any]) -> Any:
        """Do some work on a candidate. A failure is its own, unless the data is at fault."""
        began = perf_counter()
        try:
            return work(trial)
        except KdplanError as error:
            if isinstance(error, DataError) and self.splits is None:
                raise
            trial.error, trial.prediction, trial.scores = error, None, {}
            return None
        finally:
            trial.seconds = trial.seconds or perf_counter() - began

    def _cross_validate(self, trial: Trial, advance: Callable[[float], Any]) -> None:
        job = self._job(trial)
        if (recipe := job.recipe) is None:
            return
        if self.splits is None or self.examples is None:
            self.examples, self.splits = recipe.examples, recipe.splits()
            self.classes = "Classifier" in job.program.makes(recipe.goal)
            self.notes = list(job.context.notes)
        elif not self.examples.target.equals(recipe.examples.target):  # type: ignore[union-attr]
            raise RunError(
                "It makes other examples than the first candidate, so is not comparable."
            )
        share = 1 / len(self.splits.folds)
        made = cross_validate(
            recipe.try_split, self.splits, n_jobs=self.n_jobs, advance=lambda: advance(share)
        )
        if self.metric and METRICS[self.metric].needs_probabilities and made.probabilities is None:
            raise RunError(
                f"{trial.name} gives no probabilities, which {self.metric} needs. Choose another "
                "metric, or add CalibrationAlgorithm to use=."
            )
        trial.prediction = made
        trial.scores = all_scores(self._truth, made, self.splits.fold_of)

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
        report = {
            "abstract": winner.abstract,
            "workflow": winner.workflow,
            "notes": [*self.notes, *self._job(winner).context.notes, *failures],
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
