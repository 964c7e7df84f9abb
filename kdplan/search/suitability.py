"""Which workflows to try first: the ontology's view of what suits the data, as planning costs."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from kdplan.errors import LimitError
from kdplan.expressions import KD
from kdplan.knowledge import Algorithm
from kdplan.workflow.dag import Workflow

if TYPE_CHECKING:
    from kdplan.planning.task import Task

# A point of handicap outweighs the steps that prepare a learner's data.
_POINT = 10
_SUITS, _ILL_SUITS = -2, 10
# Added to the handicap of learners like one that was tried, and of that one itself.
_SAME_APPROACH, _SAME_LEARNER = 5, 100
_NO_OPERATOR = 10_000
# Partial workflows to try for each further variant; proving that none is left can take long.
_PATIENCE = 5_000


def handicaps(task: "Task") -> dict[str, int]:
    """Return how far each algorithm stands behind the first choice for a task's inputs."""
    ontology, holds = task.ontology, dict[Any, bool]()

    def matches(algorithm: Algorithm, trait: str) -> int:
        for kind in algorithm.values(trait):
            if kind not in holds:
                holds[kind] = any(ontology.entails(given, str(kind)) for given in task.inputs)
        return sum(holds[kind] for kind in algorithm.values(trait))

    return {
        algorithm.iri: max(
            0, int(algorithm.value("handicap") or 0) + _SUITS * matches(algorithm, "suits")
        )
        + _ILL_SUITS * matches(algorithm, "illSuits")
        for algorithm in ontology.catalogue.algorithms
    }


def ranked(
    task: "Task",
    make_task: Callable[..., "Task"],
    can_run: Callable[[Algorithm], bool],
    *,
    exhaust: bool,
) -> Iterator[Workflow]:
    """Yield valid workflows: the most suitable first, then each unlike those before it.

    Unless asked to `exhaust` the task, it stops at the first workflow whose learners ill suit
    the data or work like earlier ones. A workflow that cannot run comes only if no other does.
    """
    algorithms = task.ontology.catalogue.algorithms
    points = _points(task, can_run)
    first, seen, tried = dict(points), set[Workflow](), set[Any]()

    def costed(points: Mapping[str, int], **options: int) -> "Task":
        return make_task(costs=_costs(algorithms, points), **options)

    while (workflow := costed(points).plan()) not in seen:
        learners = _learners(task, workflow)
        approaches = set(map(_approach, learners))
        poor = any(first[learner.iri] >= _SAME_APPROACH for learner in learners)
        if seen and not exhaust and (poor or approaches <= tried):
            return
        seen.add(workflow)
        yield at_plain_cost(workflow)
        tried |= approaches
        for algorithm in algorithms:
            points[algorithm.iri] += _SAME_APPROACH * (_approach(algorithm) in approaches)
            points[algorithm.iri] += _SAME_LEARNER * (algorithm in learners)
    with suppress(LimitError):
        for workflow in costed(first, limit=_PATIENCE).workflows() if exhaust else ():
            if not all(can_run(step.spec) for step in workflow.steps):
                return
            if workflow not in seen:
                yield at_plain_cost(workflow)


def suitability_costs(task: "Task", can_run: Callable[[Algorithm], bool]) -> dict[str, int]:
    """Return step costs under which the most suitable workflow that can run is the cheapest."""
    return _costs(task.ontology.catalogue.algorithms, _points(task, can_run))


def _points(task: "Task", can_run: Callable[[Algorithm], bool]) -> dict[str, int]:
    points = handicaps(task)
    for algorithm in task.ontology.catalogue.algorithms:
        points[algorithm.iri] += _NO_OPERATOR * (not can_run(algorithm))
    return points


def _costs(algorithms: Iterable[Algorithm], points: Mapping[str, int]) -> dict[str, int]:
    return {a.iri: _cost(a) + _POINT * points[a.iri] for a in algorithms}


def _cost(algorithm: Algorithm) -> int:
    cost = algorithm.value("cost")
    return 1 if cost is None else int(cost)


def at_plain_cost(workflow: Workflow) -> Workflow:
    """Return a workflow at the cost that the ontology gives its steps."""
    cost = sum(_cost(step.spec) for step in workflow.steps)
    return Workflow(workflow.inputs, workflow.steps, workflow.goals, cost)


def _learners(task: "Task", workflow: Workflow) -> list[Algorithm]:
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
