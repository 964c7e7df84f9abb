"""Graphviz places a diagram's boxes and routes its arrows.

It is given sizes and no text. So the layout does not depend on the machine's fonts, and no label
passes through Graphviz's escapes.
"""

from typing import TYPE_CHECKING, NamedTuple

from kdplan.errors import StorageError
from kdplan.workflow.diagram import Box, Diagram, Line

if TYPE_CHECKING:
    from pygraphviz import AGraph

_MARGIN = 4
_POINTS = 72  # In an inch, Graphviz's unit of size.

# Points are complex numbers: x to the right, y downwards.


class PlacedBox(NamedTuple):
    box: Box
    centre: complex

    @property
    def corner(self) -> complex:
        return self.centre - complex(*self.box.size) / 2

    def baselines(self) -> list[tuple[Line, complex]]:
        """Return each line with the middle of its baseline."""
        placed = []
        top = -sum(line.height for line in self.box.lines) / 2
        for line in self.box.lines:
            placed.append((line, self.centre + (top + line.size) * 1j))
            top += line.height
        return placed


class PlacedArrow(NamedTuple):
    curve: list[complex]  # A start, then three points for each cubic Bézier segment.
    head: list[complex]  # A triangle.


class Layout(NamedTuple):
    width: float
    height: float
    boxes: list[PlacedBox]
    arrows: list[PlacedArrow]


def lay_out(diagram: Diagram) -> Layout:
    """Return where everything goes, in points from the top left corner."""
    graph = _blank_graph(diagram)
    graph.layout("dot")
    left, bottom, right, top = map(float, graph.graph_attr["bb"].split(","))

    def point(text: str) -> complex:
        x, y = map(float, text.split(","))
        return complex(x - left + _MARGIN, top - y + _MARGIN)

    boxes = [
        PlacedBox(box, point(graph.get_node(name).attr["pos"]))
        for name, box in diagram.boxes.items()
    ]
    arrows = []
    for key, arrow in enumerate(diagram.arrows):
        edge = graph.get_edge(arrow.tail, arrow.head, str(key)).attr
        tip, *curve = map(point, edge["pos"].removeprefix("e,").split())
        wing = (tip - curve[-1]) * 0.4j
        arrows.append(PlacedArrow(curve, [tip, curve[-1] + wing, curve[-1] - wing]))
        if arrow.label:
            boxes.append(PlacedBox(arrow.label, point(edge["lp"])))
    return Layout(right - left + 2 * _MARGIN, top - bottom + 2 * _MARGIN, boxes, arrows)


def new_graph() -> "AGraph":
    """Return an empty Graphviz graph. Its Linux wheel needs libraries that slim systems lack."""
    try:
        from pygraphviz import AGraph
    except ImportError as error:
        raise StorageError(
            f"Drawing needs system libraries that are missing ({error}). On Debian or Ubuntu, "
            "run: apt-get install libglib2.0-0 libxext6 libxrender1 libexpat1"
        ) from error
    return AGraph(name="workflow", directed=True, strict=False)


def _blank_graph(diagram: Diagram) -> "AGraph":
    graph = new_graph()
    graph.graph_attr.update(rankdir="LR" if diagram.sideways else "TB", nodesep=0.25)
    graph.graph_attr.update(ranksep=0.5 if diagram.crowded else 0.26)
    graph.node_attr.update(shape="box", fixedsize="true", label="")
    graph.edge_attr.update(arrowsize=0.65)
    for name, box in diagram.boxes.items():
        width, height = box.size
        graph.add_node(name, width=width / _POINTS, height=height / _POINTS)
    for key, arrow in enumerate(diagram.arrows):
        label = {"label": _blank_label(*arrow.label.size)} if arrow.label else {}
        graph.add_edge(
            arrow.tail, arrow.head, str(key), weight=arrow.weight, minlen=arrow.length, **label
        )
    return graph


def _blank_label(width: float, height: float) -> str:
    cell = f'<td width="{width + 6:.0f}" height="{height:.0f}"></td>'
    return f'<<table border="0" cellspacing="0"><tr>{cell}</tr></table>>'
