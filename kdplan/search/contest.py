"""Test candidate workflows on the same folds, and fit the one that is chosen."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from time import perf_counter
from typing import TYPE_CHECKING, Any

from kdplan.errors import DataError, KdplanError, RunError
from kdplan.execution.evaluation import truth_of
from kdplan.execution.interpreter import Recipe
from kdplan.execution.job import Fit, Job
from kdplan.execution.metrics import METRICS, all_scores
from kdplan.execution.parallel.executor import Executor, Validation
from kdplan.execution.parallel.sharing import StepCache
from kdplan.execution.splits import Splits
from kdplan.operators.table import Table
from kdplan.search.choice import default_metric
from kdplan.search.progress import Progress
from kdplan.search.trial import Trial
from kdplan.workflow.dag import Workflow

if TYPE_CHECKING:
    from kdplan.search.memory import Memory

NO_PROBABILITIES = "gives no probabilities"
MOST_PREDICTED_BYTES = 256 * 2**20
_FEWEST_KEPT = 4


@dataclass(kw_only=True)
class Contest:
    """The candidates of one run, and all that they share."""

    # Also gets an earlier job to share examples with.
    prepare: Callable[[Workflow, Job | None], Job]
    metric: str | None
    executor: Executor
    progress: Progress
    memory: "Memory | None" = None
    cache_bytes: int = 0  # Of prepared tables that a search keeps from round to round.
    cache: StepCache | None = None
    trials: list[Trial] = field(default_factory=list)
    # Set by the first candidate that predicts, so that all are tested alike.
    examples: Table | None = None
    splits: Splits | None = None
    classes: bool = False
    first: Job | None = None
    notes: list[str] = field(default_factory=list)
    alarms: list[str] = field(default_factory=list)  # Notes that are also warnings.

    @property
    def truth(self) -> Any:
        """The target of the tested rows."""
        assert self.examples is not None and self.splits is not None
        return truth_of(self.examples, self.classes)[self.splits.rows]

    @property
    def scored(self) -> list[Trial]:
        """The candidates that have been cross-validated, but for those let go as poor."""
        return [trial for trial in self.trials if trial.prediction is not None]

    def job(self, trial: Trial) -> Job:
        trial.job = trial.job or self.prepare(trial.workflow, self.first)
        return trial.job

    def recipes(self, trials: Sequence[Trial]) -> list[Recipe]:
        return [recipe for trial in trials if (recipe := self.job(trial).recipe)]

    def enter(self, trials: Sequence[Trial]) -> list[Trial]:
        """Add candidates, and return those that have a model to cross-validate."""
        self.trials += trials
        return [trial for trial in trials if self._attempt(trial, self._enter)]

    def use(self, splits: Splits) -> None:
        """Say on which folds all candidates are tested."""
        self.splits = splits
        self.cache = StepCache(lasting=self.cache_bytes) if self.cache_bytes else None
        if self.memory:
            self.memory.use_folds(splits, self.truth)

    def recall(self, trials: Iterable[Trial]) -> list[Trial]:
        """Settle the candidates that the database has results of, and return the others."""
        waiting = []
        for trial in trials:
            if made := self.memory and self.memory.find(trial.workflow, self.job(trial)):
                self._settle(trial, made, new=False)
                self.progress.advance(f"Trying {trial.name}", 1)
            else:
                waiting.append(trial)
        return waiting

    def cross_validate(self, trials: Sequence[Trial], deadline: float = math.inf) -> None:
        """Score candidates. Those that the deadline cuts short stay as they are."""
        if self.splits is not None:
            share = 1 / len(self.splits.folds)
            with self.testing(trials, self.splits, deadline, share, self.cache) as finished:
                for trial, made in finished:
                    self._settle(trial, made)

    @contextmanager
    def testing(
        self,
        trials: Sequence[Trial],
        splits: Splits,
        deadline: float,
        share: float = 0.0,
        cache: StepCache | None = None,
    ) -> Iterator[Iterator[tuple[Trial, Validation]]]:
        """Give what comes of candidates on some folds, each of which is a `share` of one's work."""

        def advance(task: Any) -> None:
            self.progress.advance(f"Trying {trials[task.candidate].name}", share)

        work = self.executor.cross_validate(self.recipes(trials), splits, advance, deadline, cache)
        with closing(work):
            yield ((trials[position], made) for position, made in work)

    @contextmanager
    def interruptible(self) -> Iterator[None]:
        """Let Ctrl-C end the testing and not the run, once some candidate has finished."""
        try:
            yield
        except KeyboardInterrupt:
            if not (finished := sum(bool(trial.scores) for trial in self.trials)):
                raise
            self.alarms.append(
                f"The search was interrupted. This is the best of the {finished} of "
                f"{len(self.trials)} candidates that had finished."
            )

    def best_first(self) -> list[Trial]:
        """Order the candidates by score or, if none has one, list those that have not failed."""
        if not self.scored:
            return [trial for trial in self.trials if trial.error is None]
        self.metric = self._deciding_metric()
        return self._ranked(self.metric)

    def _deciding_metric(self) -> str:
        return self.metric or default_metric(self.classes, [t.scores for t in self.scored])

    def _ranked(self, metric: str) -> list[Trial]:
        """Ties keep their order, which is by suitability."""
        sign = METRICS[metric].sign
        return sorted(self.scored, key=lambda t: sign * t.scores.get(metric, sign * math.inf))

    def _let_go(self) -> None:
        """Free the predictions of the worst candidates, if all would take too much memory."""
        assert self.examples is not None and self.splits is not None
        labels = self.examples.classes if self.classes else None
        size = 8 * len(self.splits.rows) * (1 if labels is None else 1 + len(labels))
        kept = max(MOST_PREDICTED_BYTES // size, _FEWEST_KEPT)
        for trial in self._ranked(self._deciding_metric())[kept:]:
            if not trial.weight:
                trial.prediction = None

    def fit_first(self, finalists: Iterable[Trial]) -> tuple[Trial, Fit]:
        """Fit the first of some candidates that does not fail."""
        for trial in finalists:
            self.progress.advance(f"Fitting {trial.name}")
            if (fit := self._attempt(trial, self._fit)) is not None:
                return trial, fit
        raise _all_failed([trial for trial in self.trials if trial.error])

    def _fit(self, trial: Trial) -> Fit:
        job = self.job(trial)
        fit = job.fit(evaluate=not trial.scores)
        if self.memory and trial.prediction is None:
            self.memory.record_fit(trial.abstract, trial.workflow, job, fit, trial.scores)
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

    def _enter(self, trial: Trial) -> bool:
        job = self.job(trial)
        if (recipe := job.recipe) is None:
            return False
        if self.examples is None:
            splits = recipe.splits()
            self.examples, self.first = recipe.examples, job
            self.classes = "Classifier" in job.program.makes(recipe.goal)
            self.notes += job.context.notes
            self.use(splits)
        elif not self.examples.target.equals(recipe.examples.target):  # type: ignore[union-attr]
            raise RunError(
                "It makes other examples than the first candidate, so is not comparable."
            )
        return True

    def _settle(self, trial: Trial, made: Validation, new: bool = True) -> None:
        """Score and record what has come of a candidate."""
        prediction, error, scores = made.prediction, made.error, {}
        if prediction is not None and self.splits is not None:
            scores = all_scores(self.truth, prediction, self.splits.fold_of)
            trial.clock(self.splits.train_rows, made)
            needs = self.metric and METRICS[self.metric].needs_probabilities
            if needs and prediction.probabilities is None:
                error = RunError(
                    f"{trial.name} {NO_PROBABILITIES}, which {self.metric} needs. Choose "
                    "another metric, or add CalibrationAlgorithm to use=."
                )
        if self.memory and new:
            self.memory.record(trial.abstract, trial.workflow, trial.job, made, scores)
        trial.error, trial.seconds = error, sum(made.fold_seconds)
        trial.scores, trial.prediction = ({}, None) if error else (scores, prediction)
        if trial.scores:
            self._let_go()


def _all_failed(trials: list[Trial]) -> KdplanError:
    errors = [trial.error for trial in trials if trial.error is not None]
    if len({str(error) for error in errors}) == 1:
        return errors[0]
    causes = dict.fromkeys(f"\n- {trial.name}: {trial.error}" for trial in trials)
    return RunError(f"Every candidate workflow failed:{''.join(causes)}")
