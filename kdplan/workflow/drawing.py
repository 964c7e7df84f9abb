"""Drawings of workflows, for notebooks and files."""

from collections.abc import Iterable, Sequence
from itertools import islice
from os import PathLike

from kdplan.display.files import picture_path, write_picture
from kdplan.display.markup import Html, element, fragment, grid, image, remark
from kdplan.errors import StorageError
from kdplan.workflow.dag import Workflow
from kdplan.workflow.diagram import ARROW_COLOUR, PLUMBING, STEP, Box, diagram
from kdplan.workflow.layout import lay_out, new_graph
from kdplan.workflow.svg import write_svg
from kdplan.workflow.text import summary, to_text


def to_svg(workflow: Workflow, times: Sequence[float] | None = None, *, brief: bool = False) -> str:
    """Draw a workflow, with the seconds that each step took if `times` gives them."""
    return write_svg(lay_out(diagram(workflow, times, brief=brief)), _title(workflow))


def to_html(
    workflow: Workflow,
    times: Sequence[float] | None = None,
    *,
    brief: bool = False,
    inline: bool = False,
) -> Html:
    """Show a workflow in a page: its drawing or, where none can be made, its text and the cause.

    Inline, a drawing has tooltips and can be searched, but an untrusted notebook strips it.
    """
    try:
        svg = to_svg(workflow, times, brief=brief)
    except StorageError as error:
        if brief:
            return element("span", summary(workflow))
        lines = [part for line in to_text(workflow).splitlines() for part in (line, Html("\n"))]
        return element("div", element("pre", *lines, style="overflow-x:auto"), element("p", error))
    return Html(svg) if inline else image(svg, _title(workflow))


def _title(workflow: Workflow) -> str:
    return f"Workflow: {summary(workflow)}"


def to_png(workflow: Workflow) -> bytes:
    """Draw a workflow on white."""
    from kdplan.workflow.png import write_png  # matplotlib is slow to import.

    return write_png(lay_out(diagram(workflow)))


def to_dot(workflow: Workflow) -> str:
    """Describe the drawing in Graphviz's language."""
    boxes, arrows, *_ = diagram(workflow)
    graph = new_graph()
    graph.node_attr.update(shape="box", fontname="Helvetica", fontsize=11)
    graph.edge_attr.update(color=ARROW_COLOUR, fontname="Helvetica", fontsize=9)
    for name, box in boxes.items():
        fill, border, ink, _ = box.style
        style = "filled" if box.style in (STEP, PLUMBING) else "filled,rounded"
        label = _dot_label(box)
        graph.add_node(name, label=label, style=style, fillcolor=fill, color=border, fontcolor=ink)
    for tail, head, role, weight, _ in arrows:
        graph.add_edge(tail, head, weight=weight, label=_dot_label(role) if role else "")
    return str(graph.string())


def _dot_label(box: Box) -> str:
    # Graphviz reads backslash escapes and entities. The final \n keeps <...> from being HTML.
    lines = (line.text.replace("\\", "\\\\").replace("&", "&amp;") for line in box.lines)
    return "".join(f"{line}\\n" for line in lines)


def draw(workflow: Workflow, path: str | PathLike[str]) -> None:
    """Write a drawing in the format that the file's suffix names: SVG, PNG or DOT."""
    path = picture_path(path, ".svg", ".png", ".dot")
    write = {".svg": to_svg, ".png": to_png, ".dot": to_dot}[path.suffix.lower()]
    content = write(workflow)  # type: ignore[operator]
    write_picture(path, content.encode() if isinstance(content, str) else content)


def to_html_table(workflows: Iterable[Workflow], limit: int = 20) -> str:
    """Show the first workflows of a list or an iterator, one brief drawing in each row."""
    first = list(islice(workflows, limit + 1))
    rows = [(i, each.cost, to_html(each, brief=True)) for i, each in enumerate(first[:limit])]
    more = f"only the first {limit} are shown" if len(first) > limit else ""
    return fragment(grid(["#", "Cost", "Workflow"], rows, left=[2]), remark(more))
