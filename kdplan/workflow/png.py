"""A layout as PNG, drawn by matplotlib, which brings its own font."""

from io import BytesIO

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyBboxPatch, PathPatch, Polygon
from matplotlib.path import Path

from kdplan.workflow.diagram import ARROW_COLOUR
from kdplan.workflow.layout import Layout, PlacedArrow, PlacedBox


def write_png(layout: Layout) -> bytes:
    """Return the picture on white, at two pixels a point."""
    figure = Figure((layout.width / 72, layout.height / 72))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, layout.width), ylim=(layout.height, 0))
    axes.set_axis_off()
    for arrow in layout.arrows:
        _draw_arrow(axes, arrow)
    for box in layout.boxes:
        _draw_box(axes, box)
    picture = BytesIO()
    figure.savefig(picture, format="png", dpi=144, facecolor="white")
    return picture.getvalue()


def _draw_arrow(axes: Axes, arrow: PlacedArrow) -> None:
    codes = [Path.MOVETO] + [Path.CURVE4] * (len(arrow.curve) - 1)
    curve = Path([_xy(point) for point in arrow.curve], codes)
    axes.add_patch(PathPatch(curve, fill=False, color=ARROW_COLOUR, linewidth=1.3))
    axes.add_patch(Polygon([_xy(point) for point in arrow.head], color=ARROW_COLOUR))


def _draw_box(axes: Axes, placed: PlacedBox) -> None:
    style = placed.box.style
    shape = f"round,pad=0,rounding_size={style.radius}"
    axes.add_patch(
        FancyBboxPatch(_xy(placed.corner), *placed.box.size, shape, fc=style.fill, ec=style.border)
    )
    for line, at in placed.baselines():
        axes.text(
            *_xy(at),
            line.text,
            family="DejaVu Sans",
            size=line.size,
            weight="bold" if line.bold else "normal",
            color=style.ink,
            ha="center",
            parse_math=False,
            usetex=False,
        )


def _xy(point: complex) -> tuple[float, float]:
    return point.real, point.imag
