"""Which workflows to try first: the ontology's view of what suits the data, as planning costs."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Any

from kdplan.errors import LimitError
from kdplan.expressions import KD
from kdplan.knowledge import Algorithm
from kdplan.metalearning.handicaps import handicap, step_cost
from kdplan.planning.problem import Problem
from kdplan.planning.task import Task
from kdplan.workflow.dag import Workflow

_SUITS, _ILL_SUITS = -2, 10
# Added to the handicap of learners like one that was tried, and of that one itself.
_SAME_APPROACH, _SAME_LEARNER = 5, 100
_NO_OPERATOR = 10_000
# Partial workflows to try for each further variant. Proving that none is left can take long, and
# a time budget cannot interrupt planning.
_PATIENCE = 5_000


class Suitability:
    """How well each algorithm suits a task's inputs."""

    def __init__(self, task: Task, can_run: Callable[[Algorithm], bool]) -> None:
        self._task, inputs, entails = task, task.inputs, task.ontology.entails
        self._holds = cache(lambda kind: any(entails(given, str(kind)) for given in inputs))
        self._algorithms = task.ontology.catalogue.algorithms
        handicaps = {a: self._handicap(a) for a in self._algorithms}
        # The algorithms that can run, with their handicaps on this data.
        self.usable = {a: points for a, points in handicaps.items() if can_run(a)}
        self._points = {a.iri: n + _NO_OPERATOR * (not can_run(a)) for a, n in handicaps.items()}
        # The task, with costs under which the most suitable workflow that can run is the cheapest.
        self.problem = self._costed(self._points)

    def doubts(self, workflow: Workflow) -> bool:
        """Say whether some step ill suits the data."""
        return any(self._matches(step.spec, "illSuits") for step in workflow.steps)

    def ranked(self, *, exhaust: bool) -> Iterator[Workflow]:
        """Yield valid workflows: the most suitable first, then each unlike those before it.

        Unless asked to `exhaust` the task, it stops at the first workflow whose learners ill suit
        the data or work like earlier ones. A workflow that cannot run comes only if no other does.
        """
        points, seen, tried = dict(self._points), set[Workflow](), set[Any]()
        while (workflow := Task.of(self._costed(points)).plan()) not in seen:
            learners = _learners(self._task, workflow)
            approaches = set(map(_approach, learners))
            poor = any(self._points[learner.iri] >= _SAME_APPROACH for learner in learners)
            if seen and not exhaust and (poor or approaches <= tried):
                return
            seen.add(workflow)
            yield at_plain_cost(workflow)
            tried |= approaches
            for algorithm in self._algorithms:
                points[algorithm.iri] += _SAME_APPROACH * (_approach(algorithm) in approaches)
                points[algorithm.iri] += _SAME_LEARNER * (algorithm in learners)
        if exhaust:
            yield from (at_plain_cost(other) for other in self._all() if other not in seen)

    def _all(self) -> Iterator[Workflow]:
        with suppress(LimitError):
            for workflow in Task.of(replace(self.problem, limit=_PATIENCE)).workflows():
                if not all(step.spec in self.usable for step in workflow.steps):
                    return
                yield workflow

    def _handicap(self, algorithm: Algorithm) -> int:
        eased = max(0, handicap(algorithm) + _SUITS * self._matches(algorithm, "suits"))
        return eased + _ILL_SUITS * self._matches(algorithm, "illSuits")

    def _matches(self, algorithm: Algorithm, trait: str) -> int:
        return sum(map(self._holds, algorithm.values(trait)))

    def _costed(self, points: Mapping[str, int]) -> Problem:
        costs = {a.iri: step_cost(a, points[a.iri]) for a in self._algorithms}
        return replace(self._task.problem, costs=costs)


def at_plain_cost(workflow: Workflow) -> Workflow:
    """Return a workflow at the cost that the ontology gives its steps."""
    cost = sum(step_cost(step.spec) for step in workflow.steps)
    return Workflow(workflow.inputs, workflow.steps, workflow.goals, cost)


def _learners(task: Task, workflow: Workflow) -> list[Algorithm]:
    """Return the algorithms that make a mining result from something else."""

    def mined(description: Any) -> bool:
        return task.ontology.entails(description, KD + "MiningResult")

    return [
        step.spec
        for step in workflow.steps
        if any(map(mined, step.outputs))
        and not any(mined(workflow.description(source)) for source in step.inputs)
    ]


def _approach(algorithm: Algorithm) -> Any:
    return algorithm.value("approach") or algorithm.iri
