"""Outside planners on the exported PDDL: Fast Downward, and the engines of unified-planning."""

import warnings
from collections.abc import Iterable
from functools import partial
from typing import Any

from kdplan.errors import LimitError, TaskError, suggest
from kdplan.planning import downward
from kdplan.planning.domain import Action
from kdplan.planning.draft import Draft
from kdplan.planning.graph import Graph
from kdplan.planning.pddl.export import Pddl, export
from kdplan.planning.validator import trimmed, validate
from kdplan.workflow.dag import GIVEN, Source, Workflow, runnable_order


def solve(graph: Graph, planner: str) -> Workflow | None:
    """Return the workflow that a planner finds, or None if it proves that there is none."""
    pddl = export(graph)
    find = downward.cheapest_plan if planner == downward.NAME else partial(_plan, _engine(planner))
    calls = find(pddl) if all(graph.goals) else None
    if calls is None:
        return None
    return validate(graph.problem, trimmed(graph.problem, to_draft(pddl, calls)))


def _plan(engine: Any, pddl: Pddl) -> list[list[str]] | None:
    from unified_planning.engines import PlanGenerationResultStatus as Status
    from unified_planning.exceptions import UPException
    from unified_planning.io import PDDLReader

    try:
        with engine, warnings.catch_warnings():
            warnings.simplefilter("ignore", DeprecationWarning)  # From its use of pyparsing.
            result = engine.solve(PDDLReader().parse_problem_string(pddl.domain, pddl.problem))
    except UPException as error:
        raise TaskError(
            f"{engine.name} cannot take this task: {error} Use another planner."
        ) from error
    if result.plan is not None:
        return [[a.action.name, *map(str, a.actual_parameters)] for a in result.plan.actions]
    if result.status == Status.UNSOLVABLE_PROVEN:
        return None
    raise LimitError(
        f"Limit reached: {engine.name} stopped with {result.status.name} and no plan. "
        "Try the built-in planner."
    )


def _engine(name: str) -> Any:
    from unified_planning.environment import get_environment

    environment = get_environment()
    factory = environment.factory
    planners = [
        n for n in factory.engines if "[" not in n and factory.engine(n).is_oneshot_planner()
    ]
    if name not in planners:
        hint = suggest(name, planners) or f" Installed: {', '.join(['built-in', *planners])}."
        raise TaskError(f"No planner named {name!r} is installed.{hint}")
    # The environment is the process's own, so its credits are silenced for this call only.
    credits, environment.credits_stream = environment.credits_stream, None
    try:
        return factory.OneshotPlanner(name=name)
    finally:
        environment.credits_stream = credits


def to_draft(pddl: Pddl, calls: Iterable[list[str]]) -> Draft:
    """Turn a sequential plan into a DAG: each object comes from the first step that made it."""
    objects = {name: Source(GIVEN, position) for name, position in pddl.given.items()}
    actions: list[Action] = []
    wiring = []
    for name, *arguments in ([word.lower() for word in call] for call in calls):
        action = pddl.actions[name]
        wiring.append(tuple(objects[argument] for argument in arguments[: len(action.ports)]))
        for port, made in enumerate(arguments[len(action.ports) :][: len(action.spec.outputs)]):
            objects.setdefault(made, Source(len(actions), port))
        actions.append(action)
    goals = tuple(next(s for name, s in objects.items() if name in goal) for goal in pddl.goals)
    order = runnable_order(wiring, [goal.step for goal in goals])
    return Draft(actions, wiring, goals).reordered(order or [])
