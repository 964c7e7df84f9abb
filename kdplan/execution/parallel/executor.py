"""Cross-validate many candidates on the same folds."""

import math
from collections import defaultdict
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from typing import Any

import cloudpickle

from kdplan.errors import KdplanError, RunError, TaskError
from kdplan.execution.evaluation import joined
from kdplan.execution.interpreter import Recipe
from kdplan.execution.parallel import places
from kdplan.execution.parallel.code import is_own, operators_of
from kdplan.execution.parallel.files import Stamps, merged
from kdplan.execution.parallel.processes import (
    Crew,
    Resting,
    dismiss,
    shared_workers,
    start_workers,
)
from kdplan.execution.parallel.sharing import StepCache, find_shares
from kdplan.execution.parallel.work import Bench, Outcome, Status, Task
from kdplan.execution.splits import Splits
from kdplan.extras import install_command
from kdplan.operators import registry
from kdplan.operators.base import Prediction

FOLD_TIMEOUT = 3600.0
# Threads start at once and share memory, but more than these would wait for the interpreter lock.
_MOST_THREADS = 4
# Seconds. A process takes about two to start, which would leave a smaller budget with no scores.
_AFFORDS_A_PROCESS = 5


@dataclass(frozen=True, kw_only=True, eq=False)
class Validation:
    """What came of a candidate: its predictions for `splits.rows`, or why there are none."""

    prediction: Prediction | None = None
    status: Status = "ok"
    error: KdplanError | None = None
    fold_seconds: tuple[float, ...] = ()
    step_seconds: tuple[float, ...] = ()  # The mean over the folds.
    files: Stamps = field(default_factory=dict)  # Those that it used, if they were watched.


@dataclass(frozen=True)
class Executor:
    """Where folds run. With one core, no client and no time limit, that is this process."""

    cores: int = 1
    client: Any = None
    fold_timeout: float | None = None
    time_budget: float | None = None
    watches: bool = False  # Which files the user's own operators read.
    # Workers that have imported the user's modules would not see edits, so they end with the run.
    _own_workers: Resting = field(default_factory=list)

    def __post_init__(self) -> None:
        if self.client is not None and not hasattr(self.client, "scheduler_info"):
            missing = f" Dask is not installed. Install it with: {install_command('dask')}"
            raise TaskError(
                f"client must be a dask.distributed.Client, not a {type(self.client).__name__}. "
                f"For an address, pass Client(address).{missing * (not find_spec('distributed'))}"
            )
        if self.client is not None and self.client.status != "running":
            raise TaskError(f"The Dask client is {self.client.status}. Pass one that is running.")

    def cross_validate(
        self,
        recipes: Sequence[Recipe],
        splits: Splits,
        advance: Callable[[Task], Any],
        deadline: float = math.inf,
        cache: StepCache | None = None,
    ) -> Generator[tuple[int, Validation], None, None]:
        """Yield each recipe's position and what came of it, as it finishes.

        `advance` is called after each fold. Closing the generator stops all the work, and so does
        the `deadline`. A lasting `cache` serves the folds that run in this process.
        """
        if not recipes:
            return
        bench, tasks = _tasks(recipes, splits)
        bench = replace(bench, watches=self.watches and _has_own(recipes))
        parts: dict[int, dict[int, Outcome]] = defaultdict(dict)
        settled: set[int] = set()
        with closing(self._outcomes(recipes, bench, tasks, settled, deadline, cache)) as outcomes:
            for task, outcome in outcomes:
                if task.candidate in settled:
                    continue
                advance(task)
                parts[task.candidate][task.fold] = outcome
                if outcome.error or len(parts[task.candidate]) == len(splits.folds):
                    settled.add(task.candidate)
                    yield task.candidate, _gathered(parts.pop(task.candidate), outcome)
                if len(settled) == len(recipes):
                    return

    def get_ready(self, recipes: Sequence[Recipe], deadline: float) -> None:
        """Start the processes that one fold of each recipe needs, so that it can be timed."""
        if recipes and self.client is None and deadline < math.inf and not self._stays(recipes):
            count = min(self.cores, len(recipes))
            start_workers(self._workers(recipes), count, places.seconds_until(deadline))

    def close(self) -> None:
        """End the workers that ran the user's own code."""
        dismiss(self._own_workers)

    def _stays(self, recipes: Sequence[Recipe]) -> bool:
        """Say whether work with a deadline is done by threads of this process."""
        if self.client is not None or self.fold_timeout is not None or self.cores > _MOST_THREADS:
            return False
        # A user's own code may crash, or never leave compiled code for the budget to stop it.
        affordable = (self.time_budget or 0) >= _AFFORDS_A_PROCESS
        return not (affordable and any(map(_folds_run_own, recipes)) and _can_be_sent(recipes))

    def _workers(self, recipes: Sequence[Recipe]) -> Resting:
        return self._own_workers if self._own_workers or _has_own(recipes) else shared_workers()

    def _outcomes(
        self,
        recipes: Sequence[Recipe],
        bench: Bench,
        tasks: list[Task],
        failed: set[int],
        deadline: float,
        cache: StepCache | None,
    ) -> places.Outcomes:
        stays = self._stays(recipes)
        if stays and deadline < math.inf:
            bases = tuple(base.until(deadline) for base in bench.bases)
            shared = replace(bench, bases=bases, cache=cache or StepCache(lasting=1))
            return places.in_threads(shared, tasks, failed, self.cores, deadline)
        if stays and self.cores == 1:
            return places.here(replace(bench, cache=cache or bench.cache), tasks, failed)
        limit = float(self.fold_timeout or FOLD_TIMEOUT)
        timeout = None if math.isinf(limit) else min(limit, 1e6)
        if self.client is not None:
            terms = timeout, _has_own(recipes)
            return places.on_dask(bench, tasks, failed, self.client, deadline, *terms)
        crew = Crew(timeout, self._workers(recipes))
        return places.in_processes(bench, tasks, failed, crew, self.cores, deadline)


def _operators(recipes: Sequence[Recipe]) -> dict[str, Any]:
    return operators_of(recipe.interpreter.program for recipe in recipes)


def _has_own(recipes: Sequence[Recipe]) -> bool:
    return any(map(is_own, _operators(recipes).values()))


def _folds_run_own(recipe: Recipe) -> bool:
    program = recipe.interpreter.program
    steps = (program.steps[p] for p in program.above([recipe.goal], recipe.start.values))
    return any(is_own(registry.find(step.operator)) for step in steps)


def _can_be_sent(recipes: Sequence[Recipe]) -> bool:
    try:  # Arrays are left out of band, so that this copies no data.
        cloudpickle.dumps((recipes, _operators(recipes)), 5, buffer_callback=lambda _: None)
    except Exception:
        return False
    return True


def _tasks(recipes: Sequence[Recipe], splits: Splits) -> tuple[Bench, list[Task]]:
    """List the tasks candidate by candidate, so that an interrupted call has finished some."""
    bases = {id(recipe.start): recipe for recipe in recipes}
    place = {start: i for i, start in enumerate(bases)}
    tasks = [
        Task(i, fold, place[id(recipe.start)], recipe.interpreter.program, recipe.goal, shares)
        for i, (recipe, shares) in enumerate(zip(recipes, find_shares(recipes), strict=True))
        for fold in range(len(splits.folds))
    ]
    return Bench(tuple(bases.values()), splits, _operators(recipes)), tasks


def _gathered(by_fold: dict[int, Outcome], last: Outcome) -> Validation:
    parts = [by_fold[fold] for fold in sorted(by_fold)]
    seconds = tuple(part.seconds for part in parts)
    if last.error:
        return Validation(status=last.status, error=last.error, fold_seconds=seconds)
    try:
        prediction = joined(part.prediction for part in parts if part.prediction is not None)
    except RunError as error:
        return Validation(status="error", error=error, fold_seconds=seconds)
    steps = zip(*(part.step_seconds for part in parts), strict=True)
    means = tuple(sum(step) / len(parts) for step in steps)
    files = merged(part.files for part in parts)
    return Validation(prediction=prediction, fold_seconds=seconds, step_seconds=means, files=files)
