"""From a validated draft to the workflows that users see."""

from collections.abc import Iterator, Sequence
from heapq import heappop, heappush
from itertools import count, groupby, product

from kdplan.knowledge import Description
from kdplan.planning.domain import Action
from kdplan.planning.draft import Typed
from kdplan.planning.moves import UNIT, Move
from kdplan.planning.problem import Problem
from kdplan.planning.reasons import why
from kdplan.workflow.dag import Reason, Step, Workflow, assemble


def build(problem: Problem, typed: Typed) -> Workflow:
    """Return the workflow of a draft whose steps are in any runnable order."""
    actions, wiring, goals = typed.draft
    cost = sum(map(problem.cost, actions))
    nodes: list[Action | None] = [*actions, None]  # The last stands for inputs and goals.
    for consumer, sources in zip(nodes, [*wiring, goals], strict=True):
        cost += sum(problem.edge_cost(nodes[step], consumer) for step, _ in sources)
    rows = _described(typed)
    return assemble(rows[-1], _steps(problem, typed, rows, actions), goals, cost)


def _described(typed: Typed) -> list[tuple[Description, ...]]:
    describe = typed.logic.describe
    return [tuple([state.description or describe(state) for state in row]) for row in typed.states]


def _steps(
    problem: Problem, typed: Typed, rows: list[tuple[Description, ...]], actions: Sequence[Action]
) -> tuple[Step, ...]:
    context, wiring = (problem, typed, actions), typed.draft.wiring
    return tuple(
        [
            Step(action.spec, wiring[i], rows[i], "", (), Reason(why, context, i))
            for i, action in enumerate(actions)
        ]
    )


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
            peers = [tiers[i][tier][1] for i, tier in enumerate(chosen)]
            yield from self._unfold(typed, peers, weight // UNIT)

    def _unfold(self, typed: Typed, peers: list[list[Action]], cost: int) -> Iterator[Workflow]:
        """Yield a workflow for each combination of equally dear stand-ins."""
        problem, rows, goals = self._problem, _described(typed), typed.draft.goals
        # With at most one step that ends elsewhere, the canonical order does not depend on the
        # names, and it is the order in which the search finishes steps.
        in_order = problem.demands.outputs != "none" and all(typed.states[:-2])
        for chosen in product(*peers):
            steps = _steps(problem, typed, rows, chosen)
            if in_order:
                yield Workflow(rows[-1], steps, goals, cost)
            elif (workflow := assemble(rows[-1], steps, goals, cost)) not in self._seen:
                self._seen.add(workflow)
                yield workflow
