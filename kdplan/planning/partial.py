"""Workflows made by hand: wiring them, completing them, and going on from them.

A step is an algorithm's name, or a tuple of the name and one source for each input port. A source
is "input 1", "step 2" or "step 2 output 1", counted from 1; a `Source`; or None to leave it open.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from kdplan.errors import InvalidWorkflowError
from kdplan.expressions import Expression, local_name, to_manchester
from kdplan.ontology.logic import State
from kdplan.planning.bounds import NEVER, Distances
from kdplan.planning.constraints import Constraint, Contains, Follows
from kdplan.planning.domain import Action, Options
from kdplan.planning.draft import Draft
from kdplan.planning.graph import Graph
from kdplan.planning.problem import Problem
from kdplan.planning.request import family
from kdplan.planning.shortfall import shortfall
from kdplan.planning.wiring import Fault, action_for, check_shape, step_options
from kdplan.shapes import listed
from kdplan.workflow.dag import GIVEN, Source, Step, Workflow

Sketch: TypeAlias = Workflow | Sequence[str | Step | tuple[str | Source | None, ...]]
_Objects: TypeAlias = dict[Source, Options]


class NextStep(NamedTuple):
    """A step that can come next, and the goals that what it makes can lead to."""

    algorithm: str
    inputs: tuple[Source, ...]
    goals: tuple[str, ...]


def _entries(steps: Sketch) -> list[tuple[str, tuple[Source | None, ...] | None]]:
    entries: list[tuple[str, tuple[Source | None, ...] | None]] = []
    for i, step in enumerate(steps.steps if isinstance(steps, Workflow) else listed(steps, Step)):
        if isinstance(step, Step):
            entries.append((step.iri, step.inputs))
        elif isinstance(step, str):
            entries.append((step, None))
        elif isinstance(step, tuple | list) and step and isinstance(step[0], str):
            entries.append((step[0], tuple(_source(i, source) for source in step[1:]) or None))
        else:
            raise InvalidWorkflowError(
                f"Step {i + 1} is {step!r}. Write 'Algorithm' or ('Algorithm', 'input 1').", i
            )
    return entries


def _source(step: int, source: object) -> Source | None:
    if source is None or isinstance(source, Source):
        return source
    number = "([1-9][0-9]{0,5})"
    match = re.fullmatch(f"input {number}|step {number}(?: output {number})?", str(source))
    if not match:
        raise InvalidWorkflowError(
            f"Step {step + 1} reads {source!r}. Write 'input 1', 'step 2' or 'step 2 output 1'.",
            step,
        )
    given, maker, output = (int(group or 1) - 1 for group in match.groups())
    return Source(GIVEN, given) if match[1] else Source(maker, output)


def wire(problem: Problem, steps: Sketch, finished: bool = False) -> Draft:
    """Wire each open port to the newest object that fits, one that is unread by choice."""
    return _wire(problem, steps, finished)[0]


def _wire(problem: Problem, steps: Sketch, finished: bool) -> tuple[Draft, _Objects]:
    actions: list[Action] = []
    wiring: list[tuple[Source, ...]] = []
    # Newest first, and the given inputs in their order.
    objects: _Objects = {Source(GIVEN, i): options for i, options in enumerate(problem.given)}
    for i, (name, stated) in enumerate(_entries(steps)):
        actions.append(action := action_for(problem, name))
        read = {source for sources in wiring for source in sources}
        wiring.append(_fill(problem, action, stated, objects, read))
        draft = Draft(actions, wiring, ())
        try:
            check_shape(draft, len(problem.given))
            made = step_options(problem, draft)[i]
        except Fault as fault:
            raise fault.error(problem, draft) from None
        objects = {Source(i, port): options for port, options in enumerate(made)} | objects
    goals: list[Source] = []
    if isinstance(steps, Workflow) and len(steps.goals) == len(problem.goals):
        goals = list(steps.goals)
    elif finished:
        read = {source for sources in wiring for source in sources}
        for goal in problem.goals:
            goals.append(_nearest(problem, goal, objects, read.union(goals), ()))
    if not objects.keys() >= set(goals):
        raise InvalidWorkflowError(
            "The workflow takes a goal from an object that no input or step supplies. "
            "Give the task the inputs that the workflow was made for."
        )
    return Draft(actions, wiring, tuple(goals)), objects


def _fill(
    problem: Problem,
    action: Action,
    stated: tuple[Source | None, ...] | None,
    objects: _Objects,
    read: set[Source],
) -> tuple[Source, ...]:
    if stated is not None and len(stated) != len(action.ports):
        return (Source(GIVEN),) * len(stated)  # The check of its shape reports this.
    sources: list[Source] = []
    for place, port in enumerate(action.spec.inputs):
        taken = sources[port.group - 1 :] if port.group else ()
        source = stated[place] if stated else None
        sources.append(source or _nearest(problem, port.type, objects, read.union(sources), taken))
    return tuple(sources)


def _nearest(
    problem: Problem,
    kind: Expression,
    objects: _Objects,
    read: set[Source],
    taken: Sequence[Source],
) -> Source:
    """Return the best object for a port: one that fits, or else the one that lacks least."""
    logic = problem.domain.logic
    clauses = logic.clauses(kind)

    def lack(state: State) -> int:
        return 0 if state.meets(clauses) else max(1, len(shortfall(logic, state, kind)))

    def rank(source: Source) -> tuple[int, bool, bool]:
        return min(map(lack, objects[source])), source in taken, source in read

    return min(objects, key=rank, default=Source(GIVEN))


def containing(problem: Problem, steps: Sketch) -> list[Constraint]:
    """Return the constraint that a workflow has these steps; names alone stand along one path."""
    entries = _entries(steps)
    families = tuple(family(problem.ontology, name) for name, _ in entries)
    label = f"have the steps {', '.join(local_name(name) for name, _ in entries)}"
    if all(stated is None for _, stated in entries):
        return [Follows(f"{label} in this order", (families,))] if entries else []
    for i, (name, stated) in enumerate(entries):
        ports = len(action_for(problem, name).ports) if stated else 0
        if stated and len(stated) != ports:
            raise InvalidWorkflowError(
                f"Step {i + 1} ({name}) has {ports} input ports, not {len(stated)}.", i
            )
        for step, port in filter(None, stated or ()):
            if not GIVEN <= step < i or (step == GIVEN and port >= len(problem.given)):
                raise InvalidWorkflowError(
                    f"Step {i + 1} ({name}) reads what no input or earlier step supplies.",
                    i,
                )
    wired = tuple((kind, stated or ()) for kind, (_, stated) in zip(families, entries, strict=True))
    return [Contains(label, wired)]


def next_steps(graph: Graph, steps: Sketch) -> list[NextStep]:
    problem = graph.problem
    draft, objects = _wire(problem, steps, finished=False)
    done, read = set(zip(draft.actions, draft.wiring, strict=True)), draft.read()
    open_ports = {
        p for options in objects.values() for s in options for p in problem.domain.accepting(s)
    }
    most = problem.demands.max_steps
    found = []
    actions = [action for move in graph.moves for action in move.actions]
    for action in actions if most is None or len(done) < most else ():
        if not open_ports.issuperset(action.ports):
            continue
        sources = _fill(problem, action, None, objects, read)
        longer = Draft([*draft.actions, action], [*draft.wiring, sources], ())
        try:
            made = step_options(problem, longer)[len(draft.actions)]
        except Fault:
            continue
        if (action, sources) in done or _breaks_order(problem, longer):
            continue
        distances = Distances(graph, [(0, graph.mask(options)) for options in made])
        goals = zip(problem.goals, graph.goals, strict=True)
        reached = tuple(to_manchester(goal) for goal, mask in goals if distances.to(mask) < NEVER)
        found.append(NextStep(action.spec.name, sources, reached))
    return sorted(found, key=lambda step: (-len(step.goals), step.algorithm))


def _breaks_order(problem: Problem, draft: Draft) -> bool:
    """Say whether the last step stands downstream of one that it must not follow."""
    above = draft.ancestors()[-1]
    return any(
        draft.actions[-1].is_in(later) and any(above >> i & 1 for i in draft.steps_in(earlier))
        for earlier, later in problem.demands.never_upstream
    )
