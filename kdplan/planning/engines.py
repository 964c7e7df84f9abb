"""Outside planners, through unified-planning, on the exported PDDL."""

import warnings
from collections.abc import Iterable
from typing import Any

from kdplan.errors import LimitError, TaskError, suggest
from kdplan.planning.domain import Action
from kdplan.planning.draft import Draft
from kdplan.planning.graph import Graph
from kdplan.planning.pddl.export import Pddl, export
from kdplan.planning.validator import trimmed, validate
from kdplan.workflow.dag import GIVEN, Source, Workflow, runnable_order

# The engine of that name is satisficing, and a cheapest workflow is promised.
_OPTIMAL = {"fast-downward": "fast-downward-opt"}


def solve(graph: Graph, planner: str) -> Workflow | None:
    """Return the workflow that an engine finds, or None if it proves that there is none."""
    from unified_planning.engines import PlanGenerationResultStatus as Status
    from unified_planning.exceptions import UPException
    from unified_planning.io import PDDLReader

    pddl = export(graph)
    engine = _engine(planner)
    try:
        with engine, warnings.catch_warnings():
            warnings.simplefilter("ignore", DeprecationWarning)  # From its use of pyparsing.
            result = engine.solve(PDDLReader().parse_problem_string(pddl.domain, pddl.problem))
    except UPException as error:
        raise TaskError(f"{planner} cannot take this task: {error} Use another planner.") from error
    if result.plan is not None:
        calls = ([a.action.name, *map(str, a.actual_parameters)] for a in result.plan.actions)
        return validate(graph.problem, trimmed(graph.problem, to_draft(pddl, calls)))
    if result.status == Status.UNSOLVABLE_PROVEN or not all(graph.goals):
        return None
    if result.status == Status.UNSOLVABLE_INCOMPLETELY and planner in (
        *_OPTIMAL,
        *_OPTIMAL.values(),
    ):
        return None  # A* is complete, whatever the wrapper calls its exit code.
    raise LimitError(
        f"Limit reached: {planner} stopped with {result.status.name} and no plan. "
        "Try the built-in planner."
    )


def _engine(planner: str) -> Any:
    from unified_planning.environment import get_environment

    environment = get_environment()
    factory, name = environment.factory, _OPTIMAL.get(planner, planner)
    planners = [
        n for n in factory.engines if "[" not in n and factory.engine(n).is_oneshot_planner()
    ]
    if name not in planners:
        hint = suggest(planner, planners) or f" Installed: {', '.join(['built-in', *planners])}."
        if planner in _OPTIMAL:
            hint = " Run: pip install up-fast-downward. It has no build for Linux on Arm."
        raise TaskError(f"No planner named {planner!r} is installed.{hint}")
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
