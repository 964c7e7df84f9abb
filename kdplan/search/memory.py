"""Look candidates up in an experiment database, and record them as they finish."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import replace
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
from kdplan.metalearning.history import History
from kdplan.ontology.ontology import Ontology
from kdplan.operators.base import Context, Prediction
from kdplan.workflow.dag import Workflow


class Memory:
    """One call's use of a database. A fault ends that use, and not the call: see `fault`."""

    def __init__(self, place: Any, inputs: list[Any], goal: str, context: Context) -> None:
        self._store, self._borrowed = Experience(place), isinstance(place, Experience)
        self._data, self._goal, self._context = describe_data(inputs), goal, context
        self._split = ""
        self._sample: int | None = None
        self._setups: dict[Workflow, Setup] = {}
        self.fault = ""

    def history(self, metric: str, features: Mapping[str, float], ontology: Ontology) -> History:
        """Return the results on other data, and keep these meta-features for later calls."""
        self._data = replace(self._data, meta_features={**self._data.meta_features, **features})
        found = self._store.history(metric, goal=self._goal, ontology=ontology)
        # Without this data's own results, a repeated search tries the same candidates again.
        return found.without([self._data.fingerprint])

    def use_folds(self, splits: Splits, truth: Any) -> None:
        """Say how candidates are tested."""
        self._splits, self._truth = splits, truth
        self._sample = splits.train_rows if splits.sampled else None
        asked = self._context.folds  # Steps that cross-validate inside follow it.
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
        self,
        abstract: Workflow,
        workflow: Workflow,
        program: Program,
        fit: Fit,
        scores: dict[str, float],
    ) -> None:
        """Record a workflow that was run once. An ensemble has scores from its members' folds."""
        self._add(
            setup=self._setup(workflow, program),
            abstract=abstract,
            validation=self._splits.method if scores else "",
            scores=scores,
            seconds=sum(fit.step_seconds),
            step_seconds=fit.step_seconds,
        )

    def close(self) -> None:
        """Let go of a database that was opened for this call."""
        if not self._borrowed:
            self._store.close()

    def _setup(self, workflow: Workflow, program: Program | None) -> Setup:
        # Made once, since running an operator may change the values that its digest covers.
        if workflow not in self._setups:
            code = digest_of(program) if program else ""
            self._setups[workflow] = Setup(
                data=self._data,
                workflow=workflow,
                split=self._split,
                seed=self._context.random_state,
                sample=self._sample,
                code=code,
            )
        return self._setups[workflow]

    def _add(self, **fields: Any) -> None:
        self._guarded(lambda: self._store.record(Run(goal=self._goal, **fields)))

    def _guarded(self, use: Callable[[], Run | None]) -> Run | None:
        try:
            return None if self.fault else use()
        except StorageError as error:
            self.fault = f"The result is whole, but not every run was recorded. {error}"
            return None
