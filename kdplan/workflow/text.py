"""A workflow as text for a terminal, and as plain data for JSON. Imports nothing slow."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from functools import lru_cache

from kdplan.display.words import count, printable
from kdplan.workflow.dag import GIVEN, Source, Workflow
from kdplan.workflow.labels import goal_marks, new_facets, role, settings
from kdplan.workflow.plumbing import JOIN, SELECT

_WIDTH = 100
_MOST_LISTED = 20


def to_text(workflow: Workflow) -> str:
    """Write one line for each input and step: its name, what it reads and what it makes."""
    rows = list(_rows(workflow))
    names = max((len(name) for name, _, _ in rows), default=0)
    calls = max((len(call) for _, call, made in rows if made), default=0)
    lines = [f"Workflow of {count(len(workflow.steps), 'step')}, cost {workflow.cost}"]
    for name, call, made in rows:
        start = f"  {name:<{names}}  " + (f"{call:<{calls}} -> " if made else "    ")
        lines.append(_wrapped(start, made or call))
    return "\n".join(lines)


@lru_cache(maxsize=4096)  # The workflows of a list share most of their lines.
def _wrapped(start: str, rest: str) -> str:
    wrapper = textwrap.TextWrapper(
        max(_WIDTH, len(start) + 40), start, " " * len(start), break_long_words=False
    )
    # A facet stays on one line with its value, and a goal with its number.
    return wrapper.fill(re.sub(r"(:|\[goal) ", "\\1\0", printable(rest))).replace("\0", " ")


def list_to_text(workflows: Sequence[Workflow]) -> str:
    """Write a line for each of the first workflows of a list."""
    first = workflows[:_MOST_LISTED]
    lines = [f"  {i:>2}  cost {each.cost}: {summary(each)}" for i, each in enumerate(first)]
    return "\n".join(
        [count(len(workflows), "workflow"), *lines, *["  ..."] * (len(first) < len(workflows))]
    )


def summary(workflow: Workflow) -> str:
    """Name the algorithms on one line, in runnable order."""
    names = [step.algorithm for step in workflow.steps if step.iri not in (SELECT, JOIN)]
    return printable(", ".join(names)) or "no steps"


def to_data(workflow: Workflow) -> dict[str, object]:
    """Return a workflow as lists and dictionaries; objects have the names that its text uses."""

    def described(source: Source) -> dict[str, str]:
        return {"name": _name(workflow, source), "description": str(workflow.description(source))}

    return {
        "cost": workflow.cost,
        "inputs": [described(Source(GIVEN, i)) for i in range(len(workflow.inputs))],
        "steps": [
            {
                "algorithm": step.algorithm,
                "iri": step.iri,
                "inputs": [_name(workflow, source) for source in step.inputs],
                "outputs": [described(Source(i, port)) for port in range(len(step.outputs))],
                "operator": step.operator or None,
                "parameters": dict(step.parameters),
            }
            for i, step in enumerate(workflow.steps)
        ],
        "goals": [_name(workflow, goal) for goal in workflow.goals],
        "unused_inputs": [_name(workflow, Source(GIVEN, i)) for i in workflow.unused_inputs],
    }


def _rows(workflow: Workflow) -> Iterator[tuple[str, str, str]]:
    for i in range(len(workflow.inputs)):
        source = Source(GIVEN, i)
        unused = " [unused]" if i in workflow.unused_inputs else ""
        yield _name(workflow, source), "given", _object(workflow, source) + unused
    for i, step in enumerate(workflow.steps):
        arguments = [
            "=".join(filter(None, [role(step.spec.inputs, port), _name(workflow, source)]))
            for port, source in enumerate(step.inputs)
        ]
        details = settings(step)
        if step.iri == SELECT:
            arguments, details = arguments + details, []
        call = printable(f"{step.algorithm}({', '.join(arguments)})")
        if not step.outputs:
            yield f"s{i + 1}", call, "nothing"
        for port in range(len(step.outputs)):
            source = Source(i, port)
            yield _name(workflow, source), "" if port else call, _object(workflow, source)
        if details:
            yield "", ", ".join(details), ""


def _name(workflow: Workflow, source: Source) -> str:
    if source.step == GIVEN:
        return f"in{source.port + 1}"
    several = len(workflow.steps[source.step].outputs) > 1
    return f"s{source.step + 1}" + (f".{source.port + 1}" if several else "")


def _object(workflow: Workflow, source: Source) -> str:
    facets = new_facets(workflow, source)
    parts = [workflow.description(source).name, *([f"({', '.join(facets)})"] if facets else [])]
    return " ".join([*parts, *(f"[{mark}]" for mark in goal_marks(workflow, source))])
