"""Look candidates up in an experiment database, and record them as they finish."""

import hashlib
from collections.abc import Callable
from typing import Any

from kdplan.errors import StorageError
from kdplan.execution.evaluation import fold_scores
from kdplan.execution.job import Fit
from kdplan.execution.parallel.code import digest_of
from kdplan.execution.parallel.executor import Validation
from kdplan.execution.program import Program
from kdplan.execution.splits import Splits
from kdplan.experience.data import describe_data
from kdplan.experience.database import Experience
from kdplan.experience.records import Fold, Run, Setup
from kdplan.operators.base import Prediction
from kdplan.workflow.dag import Workflow


class Memory:
    """One call's use of a database. A fault ends that use, and not the call: see `fault`."""

    def __init__(self, place: Any, inputs: list[Any], goal: str, seed: int) -> None:
        self._store, self._borrowed = Experience(place), isinstance(place, Experience)
        self._data, self._goal, self._seed = describe_data(inputs), goal, seed
        self._split = ""
        self._setups: dict[int, Setup] = {}
        self.fault = ""

    def use_folds(self, splits: Splits, truth: Any, asked: int | None) -> None:
        """Say how candidates are tested. Steps that cross-validate inside follow `asked`."""
        self._splits, self._truth = splits, truth
        content = hashlib.sha256(self._data.secret + truth.tobytes())
        for train, test in splits.folds:
            content.update(train.tobytes() + b"|" + test.tobytes())
        self._split = f"{splits.method}, folds={asked}, {content.hexdigest()[:32]}"

    def find(self, workflow: Workflow, program: Program) -> Validation | None:
        """Return an earlier success. A failure is tried again, since its cause may be gone."""
        setup = self._setup(workflow, program)
        run = self._guarded(lambda: self._store.find(setup))
        if run is None or run.status != "ok" or not run.predictions:
            return None
        seconds = tuple(fold.seconds or 0.0 for fold in run.folds)
        return Validation(prediction=Prediction(*run.predictions), fold_seconds=seconds)

    def record(
        self,
        abstract: Workflow,
        workflow: Workflow,
        program: Program | None,
        made: Validation,
        scores: dict[str, float],
    ) -> None:
        """Record a candidate's cross-validation, or its failure."""
        folds: tuple[Fold, ...] = ()
        if made.prediction is not None:
            each = fold_scores(self._truth, made.prediction, self._splits)
            rows = zip(each, made.fold_seconds, self._splits.folds, strict=True)
            folds = tuple(Fold(s, t, len(train), len(test)) for s, t, (train, test) in rows)
        self._add(
            setup=self._setup(workflow, program),
            abstract=abstract,
            validation=self._splits.method if self._split else "",
            status=made.status,
            error=str(made.error or ""),
            scores=scores,
            folds=folds,
            seconds=sum(made.fold_seconds),
            step_seconds=made.step_seconds,
            predictions=tuple(made.prediction or ()),
        )

    def record_fit(
        self, abstract: Workflow, workflow: Workflow, program: Program, fit: Fit
    ) -> None:
        """Record a workflow that was run once, and not cross-validated."""
        self._add(
            setup=self._setup(workflow, program),
            abstract=abstract,
            seconds=sum(fit.step_seconds),
            step_seconds=fit.step_seconds,
        )

    def close(self) -> None:
        """Let go of a database that was opened for this call."""
        if not self._borrowed:
            self._store.close()

    def _setup(self, workflow: Workflow, program: Program | None) -> Setup:
        # Made once, since running an operator may change the values that its digest covers.
        if id(workflow) not in self._setups:
            code = digest_of(program) if program else ""
            self._setups[id(workflow)] = Setup(
                data=self._data, workflow=workflow, split=self._split, seed=self._seed, code=code
            )
        return self._setups[id(workflow)]

    def _add(self, **fields: Any) -> None:
        self._guarded(lambda: self._store.record(Run(goal=self._goal, **fields)))

    def _guarded(self, use: Callable[[], Run | None]) -> Run | None:
        try:
            return None if self.fault else use()
        except StorageError as error:
            self.fault = f"The result is whole, but not every run was recorded. {error}"
            return None
