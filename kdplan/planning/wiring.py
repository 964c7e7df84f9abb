"""Whether each port of a draft accepts its object, and what each object then is."""

from collections.abc import Sequence

from kdplan.errors import InvalidWorkflowError
from kdplan.expressions import THING, Expression, local_name, to_manchester
from kdplan.ontology.logic import State
from kdplan.planning.domain import Action, Options
from kdplan.planning.draft import Draft
from kdplan.planning.problem import Problem
from kdplan.planning.shortfall import shortfall
from kdplan.workflow.dag import GIVEN, Source


class Fault(Exception):
    """A broken rule. The search meets many, so the message is written only on request."""

    def __init__(
        self, step: int | None, cause: str, found: State | None = None, kind: Expression = THING
    ) -> None:
        self.step, self.cause, self.found, self.kind = step, cause, found, kind

    def error(self, problem: Problem, draft: Draft) -> InvalidWorkflowError:
        who = "The workflow"
        if self.step is not None:
            who = f"Step {self.step + 1} ({draft.actions[self.step].spec.name})"
        message = f"{who} {self.cause}"
        if self.found is not None:
            lacks = "; ".join(map(str, shortfall(problem.domain.logic, self.found, self.kind)))
            message += (
                f" needs {to_manchester(self.kind)}, but its object is "
                f"{problem.domain.logic.describe(self.found)}: {lacks}. "
                "Add a step that supplies this, or wire it to another object."
            )
        return InvalidWorkflowError(message, self.step)


def action_for(problem: Problem, name: str) -> Action:
    spec = problem.ontology.algorithm(name)
    if spec.iri not in problem.domain.by_iri:
        raise InvalidWorkflowError(f"{spec.name} has no ports. Give it a kd:input or a kd:output.")
    return problem.domain.by_iri[spec.iri]


def check_shape(draft: Draft, inputs: int) -> None:
    """Check that each port is wired to an object that is there by then."""
    sizes = {GIVEN: inputs}
    for i, sources in enumerate([*draft.wiring, draft.goals]):
        step = i if i < len(draft.actions) else None
        if step is not None and len(sources) != len(draft.actions[i].ports):
            raise Fault(i, f"has {len(draft.actions[i].ports)} input ports, not {len(sources)}.")
        for source in sources:
            if not 0 <= source.port < sizes.get(source.step, 0):
                raise Fault(step, "reads an object that no input or earlier step supplies.")
        if step is not None:
            sizes[i] = len(draft.actions[i].spec.outputs)


def _narrow(rows: list[Sequence[Options]], source: Source, options: Options) -> None:
    row = rows[source.step] = list(rows[source.step])
    row[source.port] = options


def step_options(problem: Problem, draft: Draft) -> list[Sequence[Options]]:
    """Check each port, and return what each object may be; the given ones come last."""
    fitting = problem.domain.fitting
    rows: list[Sequence[Options]] = [()] * len(draft.actions)
    rows.append(problem.given)
    for i, action in enumerate(draft.actions):
        sources = draft.wiring[i]
        for place, source in enumerate(sources):
            options = rows[source.step][source.port]
            if not (taken := fitting(action.ports[place], options)):
                role, kind = action.spec.inputs[place][:2]
                raise Fault(i, f"cannot run: its {local_name(role)}", options[0], kind)
            if len(taken) < len(options):
                _narrow(rows, source, taken)
            if (group := action.groups[place]) and source in sources[group - 1 : place]:
                raise Fault(i, "takes one object twice, where it needs distinct ones.")
        primary = rows[sources[0][0]][sources[0][1]][0] if action.transforms else None
        rows[i] = action.effect.on(primary)
        if not all(rows[i]):
            raise Fault(i, "would make knowledge that the ontology says cannot exist.")
    return rows


def object_options(problem: Problem, draft: Draft) -> list[Sequence[Options]]:
    """Check the goals too."""
    rows = step_options(problem, draft)
    for place, source in enumerate(draft.goals):
        options = rows[source.step][source.port]
        taken = tuple([state for state in options if state.meets(problem.wanted[place])])
        if not taken:
            raise Fault(None, "misses a goal: the goal", options[0], problem.goals[place])
        if len(taken) < len(options):
            _narrow(rows, source, taken)
    return rows
