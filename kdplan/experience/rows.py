"""A run as rows of the tables."""

import math
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from functools import lru_cache
from numbers import Real
from typing import Any

from kdplan.display import words
from kdplan.errors import StorageError
from kdplan.experience import schema
from kdplan.experience.data import DataRecord
from kdplan.experience.inserting import Row
from kdplan.experience.privacy import censored, seal
from kdplan.experience.records import HIGHER_IS_BETTER, Run, digest, to_json
from kdplan.knowledge import Algorithm, Description
from kdplan.workflow.dag import GIVEN, Workflow
from kdplan.workflow.labels import settings
from kdplan.workflow.plumbing import JOIN, SELECT

GOAL = -2  # In `edges`, the step that stands for the workflow's goals.

# PostgreSQL refuses some control characters, and a terminal obeys others. Names recur often.
printable = lru_cache(maxsize=1024)(words.printable)


def id_of(key: str) -> int:
    """Return the id for a hexadecimal digest."""
    return int(key[:16], 16) >> 1


@lru_cache(maxsize=1024)
def _id(*content: object) -> int:
    return id_of(digest(*content))


@lru_cache(maxsize=1024)
def _written(description: Description) -> str:
    return str(description)


def in_utc(moment: datetime) -> datetime:
    """Return a time as both engines store it alike: in UTC, with no zone."""
    return moment.astimezone(UTC).replace(tzinfo=None)


def rows_of(run: Run, stored: set[Any]) -> Iterator[Row]:
    """Yield the rows of a run, but for shared parts that are in `stored`, which gains the rest."""
    setup = run.setup
    given = setup.workflow.inputs if isinstance(setup.workflow, Workflow) else ()
    inputs, versions = "; ".join(map(_written, given)), setup.versions
    dataset, workflow = _id(setup.data.fingerprint), id_of(setup.workflow_key)
    task, environment = _id(dataset, inputs, run.goal), _id(*sorted(versions.items()))
    target = setup.data.target and printable(setup.data.target)
    shared = {
        (dataset, *setup.data.meta_features): _dataset(dataset, setup.data),
        task: [(schema.tasks, (task, dataset, inputs, printable(run.goal), target))],
        workflow: _workflow(workflow, setup.workflow),
        (workflow, run.abstract is None): _plan(workflow, run.abstract),
        environment: _environment(environment, versions),
        (None, *run.scores): _metrics(run),
    }
    for name, rows in shared.items():
        if name not in stored:
            stored.add(name)
            yield from rows
    yield from _run(run, (dataset, task, workflow, environment))


def _dataset(dataset: int, data: DataRecord) -> Iterator[Row]:
    yield schema.datasets, (dataset, data.fingerprint, printable(data.name))
    for name, value in _finite(data.meta_features):
        yield schema.meta_features, (dataset, name, value)


def _environment(environment: int, versions: Mapping[str, str]) -> Iterator[Row]:
    yield schema.environments, (environment,)
    for library, version in versions.items():
        yield schema.versions, (environment, printable(library), printable(version))


def _metrics(run: Run) -> Iterator[Row]:
    directions = {**run.higher_is_better, **HIGHER_IS_BETTER}
    for name in run.scores:
        if name not in directions:
            raise StorageError(
                f"It is not known whether a high {name} is good. "
                f"Give the run higher_is_better={{{name!r}: True}}, or False."
            )
        yield schema.metrics, (printable(name), bool(directions[name]))


def _plan(workflow: int, abstract: Workflow | None) -> Iterator[Row]:
    if abstract is not None:
        steps = [(step.iri, step.inputs, [*map(_written, step.outputs)]) for step in abstract.steps]
        plan: dict[str, Any] = {"inputs": [*map(_written, abstract.inputs)], "steps": steps}
        plan |= {"goals": abstract.goals, "cost": abstract.cost}
        yield schema.plans, (workflow, to_json(plan))


def _workflow(id_: int, workflow: Workflow | str) -> Iterator[Row]:
    if isinstance(workflow, str):
        name, signature = printable(workflow), _signature(workflow)
        yield schema.workflows, (id_, name, name, signature)
        yield schema.steps, (id_, 0, name, None, None, "learner", signature)
        return
    learners, calls, total = [], [], 0
    for i, (step, role) in enumerate(zip(workflow.steps, _roles(workflow), strict=True)):
        signature = (
            0 if role == "plumbing" else _signature(step.iri, step.operator, step.parameters)
        )
        total += signature
        learners += [step.algorithm] * (role == "learner")
        if role != "plumbing":
            changed = step._replace(parameters=_unusual(step.spec, step.parameters))
            calls.append(f"{step.algorithm}({', '.join(settings(changed))})".removesuffix("()"))
        yield schema.steps, (id_, i, step.algorithm, step.iri, step.operator, role, signature)
        for port, source in enumerate(step.inputs):
            yield schema.edges, (id_, i, port, *source)
        for name, value in step.parameters:
            numeric = isinstance(value, Real) and not isinstance(value, bool)
            number = _as(float, value) if numeric else None
            yield schema.parameters, (id_, i, name, to_json(value), number)
    for port, source in enumerate(workflow.goals):
        yield schema.edges, (id_, GOAL, port, *source)
    yield schema.workflows, (id_, " + ".join(learners), printable(", ".join(calls)), total)


def _unusual(algorithm: Algorithm, parameters: tuple[Any, ...]) -> tuple[Any, ...]:
    defaults = [(parameter.keyword, parameter.default) for parameter in algorithm.parameters]
    return tuple(setting for setting in parameters if setting not in defaults)


def _signature(*step: object) -> int:
    """Hash a step. A workflow's signature is the sum, so SQL can take a step away from it."""
    return int(digest(*step)[:13], 16)


def _roles(workflow: Workflow) -> list[str]:
    """A learner is a step that makes a model, or builds on one. Failing that, it makes a goal."""
    learners: set[int] = set()
    for i, step in enumerate(workflow.steps):
        if step.spec.value("approach") or any(source.step in learners for source in step.inputs):
            learners.add(i)
    learners = learners or {goal.step for goal in workflow.goals} - {GIVEN}
    return [
        "plumbing" if step.iri in (SELECT, JOIN) else "learner" if i in learners else "preparation"
        for i, step in enumerate(workflow.steps)
    ]


def _run(run: Run, links: tuple[int, ...]) -> Iterator[Row]:
    setup, id_ = run.setup, id_of(run.setup.key)
    status = "error" if run.error and run.status == "ok" else run.status
    folds = run.folds if status == "ok" else ()
    sizes = [fold.train_rows for fold in folds if fold.train_rows is not None]
    rows = round(sum(sizes) / len(sizes)) if sizes else run.train_rows or setup.sample
    count = len(folds) or int(run.fold_count)
    size = setup.sample is not None, _as(int, rows), count, _as(float, run.seconds)
    origin = int(setup.seed), printable(run.validation), printable(run.user), in_utc(run.finished)
    error = printable(censored(run.error, setup.data.inputs)) if run.error else None
    yield schema.runs, (id_, setup.key, *links, status, *size, *origin, error)
    if content := seal(run):
        yield schema.sealed, (id_, status, content)
    if status != "ok":
        return
    for metric, value in _finite(run.scores):
        yield schema.scores, (metric, id_, value)
    for k, fold in enumerate(folds):
        counts = _as(int, fold.train_rows), _as(int, fold.test_rows)
        yield schema.folds, (id_, k, _as(float, fold.seconds), *counts)
        for metric, value in _finite(fold.scores):
            yield schema.fold_scores, (id_, k, metric, value)
    for step, seconds in enumerate(run.step_seconds):
        yield schema.step_times, (id_, step, float(seconds))


def _as(kind: type, value: Any) -> Any:
    """Return a number as Python's own, since the drivers do not take numpy's."""
    return None if value is None or not math.isfinite(value) else kind(value)


def _finite(values: Mapping[str, float]) -> Iterator[tuple[str, float]]:
    return ((printable(name), float(x)) for name, x in values.items() if math.isfinite(x))
