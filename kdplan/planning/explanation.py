"""Why a task has no workflow."""

from dataclasses import replace

from kdplan.errors import LimitError, NoWorkflowError
from kdplan.expressions import to_manchester
from kdplan.planning.constraints import Constraint, Length
from kdplan.planning.graph import Graph
from kdplan.planning.missing import missing, unfilled
from kdplan.planning.problem import Problem
from kdplan.planning.search import workflows
from kdplan.workflow.dag import Workflow

# Each trial without a constraint gets this much of the search's limit.
_TRIAL_LIMIT = 20_000


def no_workflow(problem: Problem) -> NoWorkflowError:
    """Return the error for a problem that is proven to have no workflow."""
    free = Graph(replace(problem, constraints=(), allow_redundant=False))
    for goal, mask in zip(problem.goals, free.goals, strict=True):
        if not mask:
            return NoWorkflowError(
                f"No workflow makes {to_manchester(goal)}.\n{missing(free, goal)}"
            )
    if problem.constraints and _solve(problem, ()) is not None:
        return NoWorkflowError(f"No workflow meets the constraints. {_blocking(problem)}")
    crowded = [move.action.spec.name for move in free.moves if any(move.action.groups)]
    if crowded:
        return NoWorkflowError(
            f"No workflow makes the goals: {' or '.join(crowded[:3])} needs several distinct "
            "objects of one class, and there are too few. Give another input of that class."
        )
    return NoWorkflowError(
        "No workflow makes the goals: each object has one type, and none suits all the steps "
        "that would have to share it. Give another input."
    )


def _solve(problem: Problem, constraints: tuple[Constraint, ...]) -> Workflow | bool | None:
    """Return a workflow under other constraints; None if there is none, True if that is unknown."""
    bounded = problem.allow_redundant and any(isinstance(c, Length) for c in constraints)
    trial = replace(problem, constraints=constraints, allow_redundant=bounded)
    try:
        return next(workflows(Graph(trial), min(problem.limit, _TRIAL_LIMIT)), None)
    except LimitError:
        return True


def _blocking(problem: Problem) -> str:
    """Name a least set of constraints that cannot hold together."""
    core = list(problem.constraints)
    for constraint in problem.constraints:
        rest = tuple(other for other in core if other is not constraint)
        if rest and _solve(problem, rest) is None:
            core = list(rest)
    names = " and ".join(f"'{constraint}'" for constraint in core)
    text = f"{names} {'blocks the goal' if len(core) == 1 else 'cannot hold together'}."
    if len(core) == 1:
        text += _detail(replace(problem, constraints=(core[0],), allow_redundant=False))
    relaxed = _solve(problem, tuple(c for c in problem.constraints if c is not core[-1]))
    if isinstance(relaxed, Workflow):
        steps = ", ".join(step.algorithm for step in relaxed.steps) or "no steps"
        return f"{text}\nDrop or loosen '{core[-1]}': without it there is a workflow of {steps}."
    return f"{text}\nDrop or loosen {'it' if len(core) == 1 else 'one of them'}."


def _detail(problem: Problem) -> str:
    """Say why a step that a constraint asks for cannot run, if that is the trouble."""
    graph = Graph(problem)
    for need in problem.demands.needs:
        if need.steps and not graph.family(need.steps):
            for action in (a for a in problem.domain.actions if a.is_in(need.steps)):
                for kind in unfilled(graph, action):
                    return (
                        f"\n{action.spec.name} needs {to_manchester(kind)}.\n{missing(graph, kind)}"
                    )
    return ""
