"""The rules of a workflow. Every plan, from any planner or by hand, passes through here."""

from collections.abc import Iterator, Sequence
from itertools import product

from kdplan.ontology.logic import State
from kdplan.ontology.masks import members
from kdplan.ontology.ontology import Ontology
from kdplan.planning.building import build
from kdplan.planning.domain import Action, Options
from kdplan.planning.draft import Draft, Typed
from kdplan.planning.problem import Problem
from kdplan.planning.wiring import Fault, action_for, check_shape, object_options
from kdplan.workflow.dag import GIVEN, Source, Workflow, runnable_order


def validate(problem: Problem, draft: Draft) -> Workflow:
    """Return a draft as a workflow, or raise InvalidWorkflowError for the first broken rule."""
    try:
        return build(problem, accept(problem, draft))
    except Fault as fault:
        raise fault.error(problem, draft) from None


def accept(problem: Problem, draft: Draft) -> Typed:
    """Return a draft with the state of each object, or raise Fault."""
    typed = _check(problem, draft)
    if not problem.allow_redundant and (redundant := _redundant(problem, typed)):
        raise Fault(redundant[0], "is redundant: the workflow is valid without it. Remove it.")
    return typed


def trimmed(problem: Problem, draft: Draft) -> Draft:
    """Return a valid draft without its redundant steps, which outside planners may leave in."""
    try:
        while redundant := _redundant(problem, _check(problem, draft)):
            draft = redundant[1]
    except Fault as fault:
        raise fault.error(problem, draft) from None
    return draft


def check_wiring(workflow: Workflow, ontology: Ontology) -> None:
    """Raise InvalidWorkflowError unless each port of an abstract workflow accepts its object."""
    kinds = tuple(description.expression for description in workflow.inputs)
    goals = tuple(workflow.description(goal).kind for goal in workflow.goals)
    problem = Problem(ontology=ontology, inputs=kinds, goals=goals)
    actions = [action_for(problem, step.iri) for step in workflow.steps]
    draft = Draft(actions, [step.inputs for step in workflow.steps], workflow.goals)
    try:
        check_shape(draft, len(kinds))
        object_options(problem, draft)
    except Fault as fault:
        raise fault.error(problem, draft) from None


def _check(problem: Problem, draft: Draft) -> Typed:
    """Check every rule but the one on redundant steps."""
    rows = object_options(problem, draft)
    read, families = draft.read(), draft.families() if problem.constraints else set()
    if problem.demands.outputs != "none":
        used = {source.step for source in read}
        for i, action in enumerate(draft.actions):
            if i not in used and (action.spec.outputs or not _may_end(problem, action)):
                raise Fault(i, "feeds no goal. Remove it, or ask for what it makes.")
    first_fault = None
    for states in _choices(problem, rows):
        typed = Typed(draft, states, read, families, problem.domain.logic)
        for constraint in problem.constraints:
            if not constraint.holds(typed):
                cause = f"breaks the constraint '{constraint}'."
                first_fault = first_fault or Fault(constraint.culprit(typed), cause)
                break
        else:
            return typed
    assert first_fault is not None
    raise first_fault


def _may_end(problem: Problem, action: Action) -> bool:
    """Say whether the task calls for, or at least allows, a step without outputs."""
    return problem.allow_redundant or any(action.is_in(n.steps) for n in problem.demands.needs)


def _choices(
    problem: Problem, rows: list[Sequence[Options]]
) -> Iterator[Sequence[Sequence[State]]]:
    """Yield each way to settle the open choices that the constraints could tell apart."""
    yield [[options[0] for options in row] for row in rows]
    if problem.domain.open_choices and problem.demands.tested:
        tests = [problem.domain.logic.clauses(kind) for kind in problem.demands.tested]

        def distinct(options: Options) -> list[State]:
            return list({tuple(map(state.meets, tests)): state for state in options}.values())

        yield from product(*(product(*map(distinct, row)) for row in rows))


def _redundant(problem: Problem, typed: Typed) -> tuple[int, Draft] | None:
    """Return a step that the workflow can do without, and the workflow without it."""
    draft = typed.draft
    ancestors = draft.ancestors()
    excused = _excused(draft, ancestors)
    for step in reversed(range(len(draft.actions))):
        if step in excused:
            continue
        stem = _stem(draft, step) & excused if excused else excused
        for wiring, goals in _rewirings(problem, typed, step, ancestors):
            if smaller := _without(problem, Draft(draft.actions, wiring, goals), step, keep=stem):
                return step, smaller
    return None


def _excused(draft: Draft, ancestors: list[int]) -> set[int]:
    """Return the optional steps that benefit a step on their path and stand in their order."""
    actions, excused = draft.actions, set()
    for i, action in enumerate(actions):
        if action.benefits:
            above = [actions[j] for j in members(ancestors[i])]
            below = [other for j, other in enumerate(actions) if ancestors[j] >> i & 1]
            if (
                any(other.is_in(action.benefits) for other in above + below)
                and all(other.stage < action.stage for other in above if other.benefits)
                and all(other.stage > action.stage for other in below if other.benefits)
            ):
                excused.add(i)
    return excused


def _stem(draft: Draft, step: int) -> set[int]:
    """Return the steps that lead to one through single-input steps alone."""
    stem = set()
    while step != GIVEN and len(draft.wiring[step]) == 1:
        step = draft.wiring[step][0].step
        stem.add(step)
    return stem


def _rewirings(
    problem: Problem, typed: Typed, step: int, ancestors: list[int]
) -> Iterator[tuple[list[tuple[Source, ...]], tuple[Source, ...]]]:
    """Yield the ways to give a step's consumers other objects that they might accept."""
    draft, accepting = typed.draft, problem.domain.accepting
    count = len(draft.actions)
    readers = [*draft.wiring, draft.goals]
    slots, choices = [], []
    for reader in range(step + 1, count + 1):
        for place, source in enumerate(readers[reader]):
            if source[0] != step:
                continue
            others = []
            for maker in range(GIVEN, count):
                above = ancestors[maker] if maker != GIVEN else 0
                if maker in (step, reader) or above >> reader & 1:
                    continue
                # What a transformation downstream of the dropped step makes may change.
                unsure = above >> step & 1 and draft.actions[maker].transforms
                for port, state in enumerate(typed.states[maker]):
                    if unsure or (
                        state.meets(problem.wanted[place])
                        if reader == count
                        else draft.actions[reader].ports[place] in accepting(state)
                    ):
                        others.append(Source(maker, port))
            if not others:
                return
            slots.append((reader, place))
            choices.append(others)
    for choice in product(*choices):
        wiring = list(readers)
        for (reader, place), source in zip(slots, choice, strict=True):
            wiring[reader] = (*wiring[reader][:place], source, *wiring[reader][place + 1 :])
        yield wiring[:-1], wiring[-1]


def _without(problem: Problem, draft: Draft, step: int, keep: set[int]) -> Draft | None:
    """Return a rewired draft less the steps that now feed nothing, if that is valid."""
    ends = [i for i, action in enumerate(draft.actions) if not action.spec.outputs and i != step]
    order = runnable_order(draft.wiring, [*(goal.step for goal in draft.goals), *ends])
    if order is None or not keep.issubset(order):
        return None
    smaller = draft.reordered(order)
    try:
        _check(problem, smaller)
    except Fault:
        return None
    return smaller
