"""One fold of one candidate: what is asked, what it needs, and what comes of it."""

from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from time import perf_counter
from typing import Any, Literal

import cloudpickle

from kdplan.errors import KdplanError, RunError
from kdplan.execution.interpreter import Recipe
from kdplan.execution.parallel.files import Stamps, watching
from kdplan.execution.parallel.sharing import Shares, StepCache
from kdplan.execution.program import Program
from kdplan.execution.splits import Splits
from kdplan.operators.base import Prediction
from kdplan.workflow.dag import Source

Status = Literal["ok", "error", "timeout", "died"]


@dataclass(frozen=True, eq=False)
class Task:
    """A candidate and a fold. It holds no data, so it is cheap to send."""

    candidate: int
    fold: int
    base: int  # Which of the bench's recipes starts from this candidate's inputs.
    program: Program
    goal: Source
    shares: Shares


@dataclass(frozen=True, eq=False)
class Outcome:
    """A prediction, or why there is none. Times count shared steps as if they had run."""

    prediction: Prediction | None = None
    seconds: float = 0.0
    step_seconds: tuple[float, ...] = ()
    status: Status = "ok"
    error: KdplanError | None = None
    files: Stamps = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Bench:
    """What all the tasks of a call need. Each worker gets it once."""

    bases: tuple[Recipe, ...]
    splits: Splits
    operators: dict[str, Any]  # By name. A worker cannot import those of a script or notebook.
    cache: StepCache = field(default_factory=StepCache)
    watches: bool = False  # Which files are read.

    def perform(self, task: Task) -> Outcome:
        """Fit and test one fold. Whatever it raises, but for Ctrl-C, is its outcome."""
        base, began = self.bases[task.base], perf_counter()
        interpreter = replace(base.interpreter, program=task.program, seconds={})
        recipe, split = Recipe(interpreter, task.goal, base.start), self.splits.folds[task.fold]
        try:
            with watching() if self.watches else nullcontext(Stamps()) as files:
                prediction, saved = self.cache.try_split(recipe, task.shares, task.fold, split)
        except KdplanError as error:
            return Outcome(None, perf_counter() - began, status="error", error=error)
        except (Exception, SystemExit) as error:
            failure = RunError(f"It failed with {type(error).__name__}: {error}")
            failure.__cause__ = error
            return Outcome(None, perf_counter() - began, status="error", error=failure)
        steps = (interpreter.seconds.get(i, 0.0) for i in range(len(task.program.steps)))
        return Outcome(prediction, perf_counter() - began + saved, tuple(steps), files=files)

    def packed(self) -> bytes:
        """Return the bench as it is sent to workers."""
        try:
            return cloudpickle.dumps(self)
        except Exception as error:
            raise RunError(
                f"The data or an operator cannot be sent to worker processes ({error}). Open "
                "files and connections inside the operator, or leave out n_jobs, client and "
                "fold_timeout."
            ) from error
