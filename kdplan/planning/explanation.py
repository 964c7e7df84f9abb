"""Why a task has no workflow."""

from collections.abc import Iterator
from dataclasses import replace

from kdplan.errors import LimitError, NoWorkflowError
from kdplan.expressions import Compound, Expression, to_manchester
from kdplan.ontology.logic import State, union
from kdplan.planning.constraints import Constraint, Length
from kdplan.planning.domain import Action
from kdplan.planning.graph import Graph
from kdplan.planning.problem import Problem
from kdplan.planning.search import workflows
from kdplan.planning.shortfall import requirements, shortfall
from kdplan.workflow.dag import Workflow

# Each trial without a constraint gets this much of the search's limit.
_TRIAL_LIMIT = 20_000
_MOST_NEEDS = 200


def no_workflow(problem: Problem) -> NoWorkflowError:
    """Return the error for a problem that is proven to have no workflow."""
    free = Graph(replace(problem, constraints=(), allow_redundant=False))
    for goal, mask in zip(problem.goals, free.goals, strict=True):
        if not mask:
            return NoWorkflowError(
                f"No workflow makes {to_manchester(goal)}. {_missing(free, goal)}"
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
        return f"{text} Drop or loosen '{core[-1]}': without it there is a workflow of {steps}."
    return f"{text} Drop or loosen {'it' if len(core) == 1 else 'one of them'}."


def _detail(problem: Problem) -> str:
    """Say why a step that a constraint asks for cannot run, if that is the trouble."""
    graph = Graph(problem)
    for need in problem.demands.needs:
        if need.steps and not graph.family(need.steps):
            for action in (a for a in problem.domain.actions if a.is_in(need.steps)):
                for kind in _unfilled(graph, action):
                    return (
                        f" {action.spec.name} needs {to_manchester(kind)}. {_missing(graph, kind)}"
                    )
    return ""


def _missing(graph: Graph, goal: Expression) -> str:
    """Follow a goal back through the steps that cannot run, to something that nothing supplies."""
    logic = graph.problem.domain.logic
    trails: list[tuple[Expression, tuple[str, ...]]] = [(goal, ())]
    seen = {goal}
    for kind, trail in trails:
        _, unmet = _nearest(graph, kind)
        suppliers = [[*_suppliers(graph, part)] for part in unmet]
        if not all(suppliers):
            return _report(graph, kind, trail, unmet[suppliers.index([])])
        needs = [
            (a, port) for actions in suppliers for a in actions for port in _unfilled(graph, a)
        ]
        # A step that has some of its inputs already is likely the one that was meant.
        begun = [(a, port) for a, port in needs if any(n in graph.accepted for n in a.ports)]
        needs = (begun or needs)[:_MOST_NEEDS]
        needs.sort(
            key=lambda need: len(_nearest(graph, need[1])[1]) / len(requirements(logic, need[1]))
        )
        for action, port in needs:
            if port not in seen and len(trails) < _MOST_NEEDS:
                seen.add(port)
                trails.append((port, (*trail, f"{action.spec.name} needs {to_manchester(port)}")))
    kind, trail = trails[min(1, len(trails) - 1)]
    return _report(graph, kind, trail, None)


def _unfilled(graph: Graph, action: Action) -> Iterator[Expression]:
    for port, number in zip(action.spec.inputs, action.ports, strict=True):
        if number not in graph.accepted:
            yield port.type


def _suppliers(graph: Graph, part: Expression) -> Iterator[Action]:
    """Yield the actions whose outputs bring about a requirement."""
    domain = graph.problem.domain
    logic, clauses = domain.logic, domain.logic.clauses(part)
    for action in domain.actions:
        made = [logic.state(gained) for _, gained in action.effect.changes]
        if any(state and state.meets(clauses) for state in made):
            had = (
                logic.state(logic.cases(action.spec.inputs[0].type)) if action.transforms else None
            )
            if not (had and had.meets(clauses)):
                yield action


def _nearest(graph: Graph, kind: Expression) -> tuple[State | None, list[Expression]]:
    """Return the reachable state that lacks least of a class, and what it lacks."""
    logic = graph.problem.domain.logic
    parts = [(part, logic.clauses(part)) for part in requirements(logic, kind)]
    above = union(model for case in logic.cases(kind) for model in logic.models(case))

    def unmet(state: State | None) -> list[Expression]:
        return [part for part, clauses in parts if state is None or not state.meets(clauses)]

    def distance(state: State) -> tuple[int, int, int]:
        # The wrong class is further off than any number of wrong facets.
        lacks = unmet(state)
        wrong = sum(not (isinstance(p, Compound) and p.property in logic.facets) for p in lacks)
        return wrong, len(lacks), -(state.models[0] & above).bit_count()

    nearest = min(graph.states, key=distance, default=None)
    return nearest, unmet(nearest)


def _report(graph: Graph, kind: Expression, trail: tuple[str, ...], part: Expression | None) -> str:
    logic = graph.problem.domain.logic
    nearest, _ = _nearest(graph, kind)
    text = f"On the way to it, {', and for that '.join(trail)}. " if trail else ""
    if nearest is not None:
        lacks = "; ".join(phrase for _, phrase in shortfall(logic, nearest, kind))
        text += f"The nearest reachable knowledge is {logic.describe(nearest)}, but {lacks}. "
    if part is None:
        return f"{text}No steps supply all that together: give {to_manchester(kind)} as an input."
    if isinstance(part, Compound) and part.property in logic.facets:
        stated = to_manchester(part)
        return f"{text}No algorithm sets that: if it holds, state '{stated}' on the input."
    return (
        f"{text}No algorithm makes {to_manchester(part)}: give it as an input, or load an "
        "ontology that has such an algorithm."
    )
