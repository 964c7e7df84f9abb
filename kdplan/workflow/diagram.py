"""What a drawing of a workflow shows: boxes of text, and arrows between them.

Every box has an opaque fill of its own and the arrows are mid-grey, so one drawing is legible on
light and dark pages.
"""

import re
import textwrap
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from kdplan.display.words import duration, ems, printable
from kdplan.workflow.dag import GIVEN, Source, Step, Workflow
from kdplan.workflow.labels import goal_marks, new_facets, role, settings
from kdplan.workflow.plumbing import AVERAGE, JOIN, SELECT

ARROW_COLOUR = "#7d8590"
_COLUMNS = 38  # Characters in a line of a box.
_TITLE_COLUMNS = 30


class Style(NamedTuple):
    fill: str
    border: str
    ink: str
    radius: float


STEP = Style("#2459a9", "#5b8fdc", "#ffffff", 2)
PLUMBING = Style("#d5e3f8", "#5b8fdc", "#173a6e", 2)
KNOWLEDGE = Style("#f1f3f5", "#9aa3ad", "#24292f", 12)
INPUT = Style("#d9f2e0", "#2f9455", "#12391f", 12)
GOAL = Style("#ffe9b3", "#c58a00", "#473000", 12)
ROLE = Style("#ffffff", "#c9ced4", "#444c56", 3)


class Line(NamedTuple):
    text: str
    size: float = 10
    bold: bool = False

    @property
    def height(self) -> float:
        return self.size * 1.3

    @property
    def width(self) -> float:
        return ems(self.text) * self.size * (1.13 if self.bold else 1)


class Box(NamedTuple):
    style: Style
    lines: tuple[Line, ...]
    tooltip: str = ""

    @property
    def size(self) -> tuple[float, float]:
        across, down = (8, 3) if self.style is ROLE else (20, 11)
        width = max(line.width for line in self.lines)
        return width + across, sum(line.height for line in self.lines) + down


class Arrow(NamedTuple):
    tail: str
    head: str
    label: Box | None = None
    weight: int = 1  # The heavier, the shorter and straighter.
    length: int = 1  # The least number of ranks that it spans.


class Diagram(NamedTuple):
    boxes: dict[str, Box]
    arrows: list[Arrow]
    sideways: bool = False
    crowded: bool = False  # Its arrows cross, and need more room.


def diagram(
    workflow: Workflow, times: Sequence[float] | None = None, *, brief: bool = False
) -> Diagram:
    """Choose the boxes and arrows. A brief diagram runs sideways and names only the ends.

    Facets explain a plan, so a concrete workflow, which has more steps to show, goes without them.
    """
    facets = not brief and not any(step.operator for step in workflow.steps)
    shares = _shares(workflow)
    boxes: dict[str, Box] = {}
    arrows: list[Arrow] = []
    tails: dict[Source, str] = {}

    def add_object(source: Source, name: str) -> None:
        boxes[name] = _object_box(workflow, source, facets)
        tails[source] = name

    for i in range(len(workflow.inputs)):
        add_object(Source(GIVEN, i), f"input{i}")
    for i, step in enumerate(workflow.steps):
        name = f"step{i}"
        remarks = [shares.get(Source(i), ""), duration(times[i]) if times else ""]
        boxes[name] = _step_box(step, ", ".join(filter(None, remarks)), crowded=bool(shares))
        # Many arrows into one box need room to be told apart.
        length = 2 if len(step.inputs) > 2 and step.iri not in (JOIN, AVERAGE) else 1
        for port, source in enumerate(step.inputs):
            label = role(step.spec.inputs, port)
            arrows.append(Arrow(tails[source], name, _role_box(label), length=length))
        for port in range(len(step.outputs)):
            made = Source(i, port)
            needless = len(step.outputs) == 1 and (
                brief or made in shares or _says_nothing(workflow, made, facets)
            )
            if needless and made not in workflow.goals:
                tails[made] = name
            else:
                add_object(made, f"{name}_{port}")
                label = role(step.spec.outputs, port)
                arrows.append(Arrow(name, tails[made], _role_box(label), weight=4))
    return Diagram(boxes, arrows, sideways=brief, crowded=bool(shares))


def _says_nothing(workflow: Workflow, made: Source, facets: bool) -> bool:
    """Whether an object's box would only repeat the class of what its step read."""
    step = workflow.steps[made.step]
    if step.iri in (SELECT, JOIN):
        return True
    kinds = [workflow.description(source).kind for source in step.inputs]
    return workflow.description(made).kind in kinds and not (facets and new_facets(workflow, made))


def _shares(workflow: Workflow) -> dict[Source, str]:
    """Write the weight of each model in an average. Only a concrete workflow has them."""
    return {
        member: f"weight {float(weight):.0%}"
        for step in workflow.steps
        if step.iri == AVERAGE and (weights := dict(step.parameters).get("weights"))
        for member, weight in zip(step.inputs, str(weights).split(), strict=True)
    }


def _step_box(step: Step, remark: str, crowded: bool) -> Box:
    """In a crowded drawing, a step lists only the settings that are not the ontology's."""
    if step.iri in (SELECT, JOIN):
        kinds = dict(step.parameters).get("kinds", "join")
        return Box(PLUMBING, (Line(printable(kinds), 10, True),), step.algorithm)
    last = [Line(remark, 10, True)] if remark else []
    usual = {(each.keyword, each.default) for each in step.spec.parameters if crowded}
    shown = [] if step.iri == AVERAGE else [pair for pair in step.parameters if pair not in usual]
    details = _packed(settings(step._replace(parameters=tuple(shown))))
    tooltip = f"{step.operator}({', '.join(settings(step))})" if step.operator else step.iri
    return Box(STEP, (*_title(step.algorithm), *details, *last), tooltip)


def _object_box(workflow: Workflow, source: Source, facets: bool) -> Box:
    description = workflow.description(source)
    marks = goal_marks(workflow, source)
    style = GOAL if marks else KNOWLEDGE
    if source.step == GIVEN:
        name = f"input {source.port + 1}" if len(workflow.inputs) > 1 else "input"
        unused = source.port in workflow.unused_inputs
        marks = [name, *marks, *(["unused"] if unused else [])]
        style = INPUT if style is KNOWLEDGE and not unused else style
    heading = [Line(", ".join(marks).upper(), 8, True)] if marks else []
    title = _title(description.name, size=12 if marks else 11, bold=bool(marks))
    details = _packed(new_facets(workflow, source)) if facets else []
    return Box(style, (*heading, *title, *details), str(description))


def _role_box(name: str) -> Box | None:
    return Box(ROLE, (Line(printable(name), 9),)) if name else None


def _title(text: str, size: float = 12, bold: bool = True) -> list[Line]:
    text = printable(text)
    parts = re.split(" (?=and )", text) if len(text) > _TITLE_COLUMNS else [text]
    wrapper = textwrap.TextWrapper(_TITLE_COLUMNS + 4, break_long_words=False)
    lines = [line for part in parts for line in wrapper.wrap(part)]
    return [Line(line, size, bold) for line in lines or [""]]


def _packed(phrases: Iterable[str]) -> list[Line]:
    """Fill lines with whole phrases; only one that is too long for a line is cut."""
    lines: list[str] = []
    for phrase in map(printable, phrases):
        if lines and len(lines[-1]) + len(phrase) + 2 <= _COLUMNS:
            lines[-1] += f", {phrase}"
        else:
            lines.append(phrase if len(phrase) <= 60 else phrase[:59] + "…")
    return [Line(line) for line in lines]
