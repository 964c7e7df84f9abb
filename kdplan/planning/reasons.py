"""Why a step is in its workflow."""

from collections.abc import Sequence

from kdplan.expressions import local_name, to_manchester
from kdplan.planning.domain import Action
from kdplan.planning.draft import Draft, Typed
from kdplan.planning.problem import Problem
from kdplan.planning.shortfall import Lack, shortfall
from kdplan.planning.wiring import Fault, object_options
from kdplan.workflow.dag import Source


def why(context: tuple[Problem, Typed, Sequence[Action]], step: int) -> str:
    """Say what needs a step: a later step, a goal, a constraint, or only its likely benefit."""
    problem, typed, actions = context
    draft = typed.draft._replace(actions=actions)
    typed, action = typed._replace(draft=draft), actions[step]
    reasons = []
    if not action.transforms:
        reasons += _uses(problem, typed, step)
    elif fault := _fault_without(problem, draft, step):
        who = "The goal" if fault.step is None else draft.actions[fault.step].spec.name
        lacks = shortfall(typed.logic, fault.found, fault.kind) if fault.found else []
        reasons += [_supplied(who, lack) for lack in lacks] or _uses(problem, typed, step)
    for constraint in problem.constraints:
        if any(action.is_in(need.steps) for need in constraint.demands().needs):
            reasons.append(f"The task says: {constraint}.")
    if action.benefits and not reasons:
        helped = dict.fromkeys(a.spec.name for a in draft.actions if a.is_in(action.benefits))
        reasons.append(f"It is optional, and may benefit {' and '.join(helped)}.")
    return " ".join(reasons or _uses(problem, typed, step) or ["The task allows it."])


def _supplied(who: str, lack: Lack) -> str:
    if lack.facet:
        return (
            f"{who} needs {lack.facet} to be {lack.wanted}; without this step it is {lack.found}."
        )
    return f"{who} needs {lack.wanted}, which this step supplies."


def _uses(problem: Problem, typed: Typed, step: int) -> list[str]:
    draft = typed.draft
    uses = [
        f"It makes the goal {to_manchester(goal)}."
        for goal, source in zip(problem.goals, draft.goals, strict=True)
        if source.step == step
    ]
    for action, sources in zip(draft.actions, draft.wiring, strict=True):
        for port, source in zip(action.spec.inputs, sources, strict=True):
            if source.step == step:
                made = typed.logic.describe(typed.state(source)).name
                role = local_name(port.role)
                uses.append(f"It makes the {made} that {action.spec.name} needs as its {role}.")
    return uses


def _fault_without(problem: Problem, draft: Draft, step: int) -> Fault | None:
    """Return what goes wrong when a transformation's consumers take its input instead."""

    def skipping(sources: tuple[Source, ...]) -> tuple[Source, ...]:
        return tuple(draft.wiring[step][0] if source.step == step else source for source in sources)

    try:
        object_options(
            problem, Draft(draft.actions, [*map(skipping, draft.wiring)], skipping(draft.goals))
        )
    except Fault as fault:
        return fault
    return None
