"""The built-in planner: a best-first search that draws DAGs from the planning graph."""

from collections.abc import Iterator
from heapq import heappop, heappush

from kdplan.errors import LimitError
from kdplan.planning.bounds import NEVER
from kdplan.planning.building import Variants
from kdplan.planning.draft import Draft
from kdplan.planning.estimates import Estimates
from kdplan.planning.graph import Graph
from kdplan.planning.needs import Needs
from kdplan.planning.nodes import Built, Node
from kdplan.planning.successors import Successors
from kdplan.planning.validator import accept
from kdplan.planning.wiring import Fault
from kdplan.workflow.dag import Workflow


def workflows(graph: Graph, limit: int | None = None) -> Iterator[Workflow]:
    """Yield every workflow, cheapest first; `limit` bounds the nodes made for each one."""
    problem, needs = graph.problem, Needs(graph)
    search = _BestFirst(graph, needs, problem.limit if limit is None else limit)
    variants = Variants(problem)
    # Only these let the search reach one DAG by several ways.
    repeats = needs.ends or needs.reads or problem.demands.variants > 1
    loose = problem.demands.outputs == "none"
    seen: set[object] = set()
    for weight, built in search.complete():
        if built is not None:
            moves = [move for move, _ in built.steps]
            draft = Draft([m.action for m in moves], [s for _, s in built.steps], built.goals)
            if repeats:
                # With at most one viewer and no other end, the search's order is the canonical one.
                in_order = not loose and sum([not move.outputs for move in moves]) < 2
                if (key := (built.steps, built.goals) if in_order else draft.key()) in seen:
                    continue
                seen.add(key)
            try:
                variants.add(weight, accept(problem, draft), moves)
            except Fault:
                continue
        for workflow in variants.up_to(weight):
            search.allow_more()
            yield workflow
    yield from variants.up_to(NEVER)


class _BestFirst:
    """A* that goes depth first among the nodes of the least bound.

    A node's children are made one at a time, so the first results come without delay, and only the
    nodes of a higher bound wait in the queue.
    """

    def __init__(self, graph: Graph, needs: Needs, limit: int) -> None:
        self._successors, self._estimates = Successors(graph, needs), Estimates(graph, needs)
        self._limit, self._made = limit, 0
        self.allow_more()

    def allow_more(self) -> None:
        self._stop = self._made + self._limit
        self._estimates.lookahead.allowance = self._limit  # Past it, the cheap bounds go on alone.

    def complete(self) -> Iterator[tuple[int, Built | None]]:
        """Yield each DAG with no open port and no unmet need, beside its weight, lightest first.

        None in place of a DAG says that no lighter one is left.
        """
        successors, estimate = self._successors.of, self._estimates.of
        sharper = self._estimates.sharper
        queue: list[tuple[int, int, int, Node, int]] = []
        stack: list[Iterator[Node | None]] = [iter(self._successors.roots())]
        floor = allowed = 0
        while stack or queue:
            node = None
            if not stack:
                if queue[0][0] > floor:
                    yield queue[0][0], None
                floor, _, _, node, allowed = heappop(queue)
            else:
                for child in stack[-1]:
                    self._made += 1
                    if child is None:
                        continue
                    total, allowed = estimate(child)
                    if total <= floor:
                        node = child
                        break
                    if total < NEVER:
                        heappush(queue, (total, -child.tally.weight, self._made, child, allowed))
            if self._made > self._stop:
                raise LimitError(
                    f"Limit reached: {self._limit:,} partial workflows were tried without finding "
                    "the next workflow or proving that there is none. Raise `limit`, or narrow the "
                    "task with `max_steps` or `avoid`."
                )
            if node is None:
                stack.pop()
                continue
            if (total := sharper(node, floor)) > floor:
                if total < NEVER:
                    self._made += 1
                    heappush(queue, (total, -node.tally.weight, self._made, node, allowed))
                continue
            if node.call is None and not node.unread and not node.tally.needed & ~node.tally.met:
                yield node.tally.weight, node.built
            stack.append(successors(node, allowed))
