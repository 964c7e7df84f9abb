"""Look candidates up in an experiment database, and record them as they finish."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import PurePath
from typing import Any

import joblib

from kdplan.errors import StorageError
from kdplan.execution.evaluation import fold_scores
from kdplan.execution.job import Fit, Job
from kdplan.execution.parallel.code import identify
from kdplan.execution.parallel.executor import Validation
from kdplan.execution.parallel.files import WRITTEN, Stamps, merged, stamps
from kdplan.execution.splits import Splits
from kdplan.experience.data import describe_data
from kdplan.experience.database import Experience
from kdplan.experience.records import Fold, Run, Setup, digest
from kdplan.metalearning.history import History
from kdplan.ontology.ontology import Ontology
from kdplan.operators.base import Context, Prediction
from kdplan.workflow.dag import Workflow


def code_of(job: Job) -> tuple[str, Stamps]:
    """Return a digest of what the data's fingerprint leaves open, and the files that are named."""
    if not job.has_own_code:
        return identify(job.program)[0], {}
    # Examples that steps made may have come from anywhere, and an input may be a mere path.
    made = [job.start.examples] if job.start.operators and job.start.labelled else []
    paths = [value for value in job.start.values.values() if isinstance(value, str | PurePath)]
    code, named = identify(job.program, *paths)
    return digest(code, joblib.hash(made)), stamps(named)


def current(store: Experience, setup: Setup) -> tuple[Setup, Run | None]:
    """Return the setup for files as they are now, and its run if there is one.

    Only a run can tell which files it read. If they have changed, they lead to another setup.
    """
    while (run := store.find(setup)) and (now := stamps(run.files)) != run.files:
        setup = replace(setup, code=digest(setup.code, now))
    return setup, run


def files_read(*parts: Stamps) -> Stamps:
    """Join what was watched and what was named, without the files that were only written."""
    return {path: stamp for path, stamp in merged(parts).items() if stamp != WRITTEN}


class Memory:
    """One call's use of a database. A fault ends that use, and not the call: see `fault`."""

    def __init__(self, place: Any, inputs: list[Any], goal: str, context: Context) -> None:
        self._store, self._borrowed = Experience(place), isinstance(place, Experience)
        self._data, self._goal, self._context = describe_data(inputs), goal, context
        self._split = ""
        self._sample: int | None = None
        self._setups: dict[Workflow, Setup] = {}
        self._named: dict[Workflow, Stamps] = {}
        # Of all candidates so far, since one may keep what it read for the next.
        self._watched: Stamps = {}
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

    def find(self, workflow: Workflow, job: Job) -> Validation | None:
        """Return an earlier success. A failure is tried again, since its cause may be gone."""
        setup = self._setup(workflow, job)
        found = self._guarded(lambda: current(self._store, setup))
        self._setups[workflow], run = found or (setup, None)
        if run is None or run.status != "ok" or not run.predictions:
            return None
        seconds = tuple(fold.seconds or 0.0 for fold in run.folds)
        return Validation(prediction=Prediction(*run.predictions), fold_seconds=seconds)

    def record(
        self,
        abstract: Workflow,
        workflow: Workflow,
        job: Job | None,
        made: Validation,
        scores: dict[str, float],
    ) -> None:
        """Record a candidate's cross-validation, or its failure."""
        folds: tuple[Fold, ...] = ()
        if made.prediction is not None:
            each = fold_scores(self._truth, made.prediction, self._splits)
            rows = zip(each, made.fold_seconds, self._splits.folds, strict=True)
            folds = tuple(Fold(s, t, len(train), len(test)) for s, t, (train, test) in rows)
        setup, self._watched = self._setup(workflow, job), merged([self._watched, made.files])
        own = job is not None and job.has_own_code
        self._add(
            setup=setup,
            abstract=abstract,
            validation=self._splits.method if self._split else "",
            status=made.status,
            error=str(made.error or ""),
            scores=scores,
            folds=folds,
            seconds=sum(made.fold_seconds),
            step_seconds=made.step_seconds,
            predictions=tuple(made.prediction or ()),
            files=files_read(self._watched, self._named[workflow]) if own else {},
        )

    def record_fit(
        self,
        abstract: Workflow,
        workflow: Workflow,
        job: Job,
        fit: Fit,
        scores: dict[str, float],
    ) -> None:
        """Record a workflow that was run once. An ensemble has scores from its members' folds."""
        self._add(
            setup=self._setup(workflow, job),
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

    def _setup(self, workflow: Workflow, job: Job | None) -> Setup:
        # Made once, since running an operator may change the values that its digest covers.
        if workflow not in self._setups:
            code, self._named[workflow] = code_of(job) if job else ("", {})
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

    def _guarded(self, use: Callable[[], Any]) -> Any:
        try:
            return None if self.fault else use()
        except StorageError as error:
            self.fault = f"The result is whole, but not every run was recorded. {error}"
            return None
