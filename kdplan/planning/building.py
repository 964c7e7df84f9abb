"""From a validated draft to the workflows that users see."""

from collections.abc import Iterator, Sequence
from heapq import heappop, heappush
from itertools import count, groupby, product

from kdplan.planning.domain import Action
from kdplan.planning.draft import Typed
from kdplan.planning.graph import UNIT, Move
from kdplan.planning.problem import Problem
from kdplan.planning.reasons import why
from kdplan.workflow.dag import Reason, Step, Workflow, assemble, runnable_order


def build(
    problem: Problem,
    typed: Typed,
    peers: Sequence[Sequence[Action]] = (),
    seen: set[Workflow] | None = None,
) -> Iterator[Workflow]:
    """Yield the workflow; or, given equally dear stand-ins for each step, each combination."""
    (actions, wiring, goals), describe = typed.draft, problem.domain.logic.describe
    cost = sum(map(problem.cost, [group[0] for group in peers] if peers else actions))
    if problem.edge_costs:
        nodes: list[Action | None] = [*actions, None]  # The last stands for inputs and goals.
        for consumer, sources in zip(nodes, [*wiring, goals], strict=True):
            cost += sum(problem.edge_cost(nodes[step], consumer) for step, _ in sources)
    rows = [tuple([state.description or describe(state) for state in row]) for row in typed.states]
    inputs, places = rows[-1], range(len(actions))
    # With at most one step that ends elsewhere, the canonical order does not depend on the names,
    # and it is the order in which the search finishes steps.
    ends = [len(actions) - 1] if actions else []
    searched = (
        peers and problem.demands.outputs != "none" and all(a.spec.outputs for a in actions[:-1])
    )
    in_order = searched or runnable_order(wiring, [g.step for g in goals] + ends) == list(places)
    seen = set() if seen is None else seen
    for chosen in product(*peers) if peers else (actions,):
        context = problem, typed, chosen
        steps = tuple(
            [
                Step(chosen[i].spec, wiring[i], rows[i], "", (), Reason(why, context, i))
                for i in places
            ]
        )
        if in_order:
            yield Workflow(inputs, steps, goals, cost)
        elif (workflow := assemble(inputs, steps, goals, cost)) not in seen:
            seen.add(workflow)
            yield workflow


class Variants:
    """The workflows that the DAGs found so far stand for, held back until they are the cheapest.

    The search sees interchangeable actions as one move, at the least of their costs.
    """

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._tiers: dict[Move, list[tuple[int, list[Action]]]] = {}
        self._queue: list[tuple[int, int, Typed, list[Move], tuple[int, ...], int]] = []
        self._ticket = count()
        self._seen: set[Workflow] = set()  # Those with several ends, which stand-ins can swap.

    def add(self, weight: int, typed: Typed, moves: list[Move]) -> None:
        for move in moves:
            if move not in self._tiers:
                by_cost = groupby(move.actions, key=self._problem.cost)
                self._tiers[move] = [(cost * UNIT, list(group)) for cost, group in by_cost]
        heappush(self._queue, (weight, next(self._ticket), typed, moves, (0,) * len(moves), 0))

    def up_to(self, most: int) -> Iterator[Workflow]:
        queue = self._queue
        while queue and queue[0][0] <= most:
            weight, _, typed, moves, chosen, start = heappop(queue)
            tiers = [self._tiers[move] for move in moves]
            # Raising only the steps from `start` on reaches each combination of tiers once.
            for i in range(start, len(moves)):
                if chosen[i] + 1 < len(tiers[i]):
                    dearer = weight + tiers[i][chosen[i] + 1][0] - tiers[i][chosen[i]][0]
                    raised = (*chosen[:i], chosen[i] + 1, *chosen[i + 1 :])
                    heappush(queue, (dearer, next(self._ticket), typed, moves, raised, i))
            peers = [options[tier][1] for options, tier in zip(tiers, chosen, strict=True)]
            yield from build(self._problem, typed, peers, self._seen)
