"""The words for a workflow's parts, shared by its text and its drawings."""

from collections.abc import Sequence

from kdplan.expressions import KD, local_name
from kdplan.knowledge import Port
from kdplan.workflow.dag import GIVEN, Source, Step, Workflow
from kdplan.workflow.plumbing import JOIN, SELECT


def new_facets(workflow: Workflow, source: Source) -> list[str]:
    """Name the facets of an object, but for those that its step merely passed on."""
    passed_on: set[tuple[str, tuple[str, ...]]] = set()
    if source.step != GIVEN:
        step = workflow.steps[source.step]
        if step.iri in (SELECT, JOIN):
            return []
        wires = list(zip(step.spec.inputs, step.inputs, strict=True))
        for parent in [wire for port, wire in wires if port.carried] or step.inputs:
            passed_on.update(workflow.description(parent).facets)
    return [
        f"{local_name(facet)}: {' or '.join(map(local_name, values))}"
        for facet, values in workflow.description(source).facets
        if (facet, values) not in passed_on
    ]


def settings(step: Step) -> list[str]:
    """Write a step's parameters as keyword arguments."""
    return [
        f"{keyword}={float(f'{value:.4g}') if isinstance(value, float) else value!r}"
        for keyword, value in step.parameters
    ]


def role(ports: Sequence[Port], position: int) -> str:
    """Name a port where the step has others to tell it from; else return ""."""
    named = ports[position].role not in (KD + "input", KD + "output")
    return local_name(ports[position].role) if named and len(ports) > 1 else ""


def goal_marks(workflow: Workflow, source: Source) -> list[str]:
    """Name the goals that an object meets."""
    if len(workflow.goals) == 1:
        return ["goal"] if source in workflow.goals else []
    return [f"goal {i}" for i, goal in enumerate(workflow.goals, 1) if goal == source]
