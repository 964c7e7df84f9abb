"""From a validated draft to the workflows that users see."""

from collections.abc import Iterator, Sequence
from itertools import product

from kdplan.planning.domain import Action
from kdplan.planning.draft import Typed
from kdplan.planning.problem import Problem
from kdplan.planning.reasons import why
from kdplan.workflow.dag import Reason, Step, Workflow, assemble, runnable_order


def build(
    problem: Problem, typed: Typed, peers: Sequence[Sequence[Action]] | None = None
) -> Iterator[Workflow]:
    """Yield the workflow; or, given the interchangeable actions of each step, each combination."""
    (actions, wiring, goals), describe = typed.draft, problem.domain.logic.describe
    cost = sum(map(problem.cost, actions))
    if problem.edge_costs:
        cost += sum(problem.edge_cost(actions[a], actions[b]) for a, b in typed.draft.edges())
    rows = [tuple([state.description or describe(state) for state in row]) for row in typed.states]
    inputs, places = rows[-1], range(len(actions))
    # With at most one step that ends elsewhere, the canonical order does not depend on the names.
    ends = [len(actions) - 1] if actions else []
    in_order = runnable_order(wiring, [goal.step for goal in goals] + ends) == list(places)
    seen: set[Workflow] = set()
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
