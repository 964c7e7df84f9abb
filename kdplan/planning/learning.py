"""Learn from solved tasks which steps to try first (after Železný and Kuželka, PlanLearn 2008).

A step is known by its shape and not its name, so what is learned carries over to other ontologies.
The order only decides among partial workflows of one bound, so it cannot change the least cost.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from kdplan.ontology.masks import first
from kdplan.planning.collector import uncollected
from kdplan.planning.explanation import no_workflow
from kdplan.planning.graph import Graph
from kdplan.planning.moves import Move
from kdplan.planning.search import workflows
from kdplan.planning.task import Task
from kdplan.workflow.dag import Workflow


class Shape(NamedTuple):
    inputs: int
    detour: bool  # What it makes can be had at a lower level.
    simplest: int  # For its most awkward port, the fewest inputs of a step that can fill it.


def learn_order(tasks: Iterable[Task]) -> dict[Shape, float]:
    """Solve some tasks, and return how often a step of each shape was taken when it was offered."""
    offered, taken = Counter[Shape](), Counter[Shape]()
    for task in tasks:
        graph, workflow = Graph(task.problem), task.plan()
        moves = {action.spec.iri: move for move in graph.moves for action in move.actions}
        used = [moves[step.iri] for step in workflow.steps]
        for port in {*graph.goals, *(port for move in used for port in move.ports)}:
            for move, _ in graph.producers(port):
                offered[shape := _shape(graph, move)] += 1
                taken[shape] += move in used
    return {shape: taken[shape] / (count + 1) for shape, count in offered.items()}


def plan_in_order(task: Task, order: Mapping[Shape, float]) -> Workflow:
    """Return a cheapest workflow, trying first the steps whose shapes were taken most often."""

    def rank(graph: Graph, move: Move) -> tuple[float, int]:
        return -order.get(_shape(graph, move), 0), move.action.rank

    graph = uncollected(Graph, task.problem, None, rank)
    if (workflow := uncollected(next, workflows(graph), None)) is None:
        raise no_workflow(task.problem)
    return workflow


def _shape(graph: Graph, move: Move) -> Shape:
    detour = bool(move.reach) and move.ready + move.weight > graph.level(move.reach)
    makers = (graph.makers[first(port)] for port in move.ports if graph.level(port))
    fewest = (min(len(maker.ports) for maker in own) for own in makers)
    return Shape(len(move.ports), detour, max(fewest, default=0))
