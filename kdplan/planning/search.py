"""The built-in planner: a best-first search that draws DAGs from the planning graph."""

from collections.abc import Iterator
from heapq import heappop, heappush

from kdplan.errors import LimitError
from kdplan.planning.bounds import NEVER
from kdplan.planning.building import build
from kdplan.planning.draft import Draft
from kdplan.planning.estimates import Estimates
from kdplan.planning.graph import Graph
from kdplan.planning.needs import Needs
from kdplan.planning.nodes import Node
from kdplan.planning.successors import Successors
from kdplan.planning.validator import accept
from kdplan.planning.wiring import Fault
from kdplan.workflow.dag import Workflow


def workflows(graph: Graph, limit: int | None = None) -> Iterator[Workflow]:
    """Yield every workflow, cheapest first; `limit` bounds the nodes made for each one."""
    problem, needs = graph.problem, Needs(graph)
    limit = problem.limit if limit is None else limit
    successors, estimate = Successors(graph, needs), Estimates(graph, needs).total
    # Only these let the search reach one DAG by several ways.
    repeats = needs.ends or needs.reads or problem.demands.variants > 1
    seen: set[object] = set()
    queue: list[tuple[int, int, int, int, Node]] = []
    made = made_by_last = floor = 0
    nodes = successors.roots()
    while True:
        for node in nodes:
            made += 1
            if (total := estimate(node)) < NEVER:
                # Of equal bounds the most complete goes first, so results come without delay.
                heappush(
                    queue,
                    (max(total, floor), -node.tally.weight, -len(node.built.steps), made, node),
                )
        if not queue:
            return
        if made - made_by_last > limit:
            raise LimitError(
                f"Limit reached: {limit:,} partial workflows were tried without finding the next "
                "workflow or proving that there is none. Raise `limit`, or narrow the task with "
                "`max_steps` or `avoid`."
            )
        floor, _, _, _, node = heappop(queue)
        nodes = successors.of(node)
        if node.call is not None or node.unread or node.tally.needed & ~node.tally.met:
            continue
        steps = node.built.steps
        draft = Draft([move.action for move, _ in steps], [s for _, s in steps], node.built.goals)
        if repeats:
            if (key := draft.key()) in seen:
                continue
            seen.add(key)
        try:
            typed = accept(problem, draft)
        except Fault:
            continue
        made_by_last = made
        yield from build(problem, typed, [move.actions for move, _ in steps])
