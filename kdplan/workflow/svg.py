"""A layout as SVG. It has no ids and no style sheet, so any number can share a page."""

from html import escape

from kdplan.display.words import printable
from kdplan.workflow.diagram import ARROW_COLOUR
from kdplan.workflow.layout import Layout, PlacedArrow, PlacedBox


def write_svg(layout: Layout, title: str) -> str:
    """Return one `svg` element, which is also a whole SVG file."""
    width, height = f"{layout.width:.0f}", f"{layout.height:.0f}"
    root = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" style="max-width:100%;height:auto" role="img" '
        f'aria-label="{_text(title)}" font-family="Helvetica,Arial,sans-serif" '
        'text-anchor="middle">'
    )
    return "".join([root, *map(_arrow, layout.arrows), *map(_box, layout.boxes), "</svg>"])


def _arrow(arrow: PlacedArrow) -> str:
    start, *rest = map(_point, arrow.curve)
    return (
        f'<g class="arrow" stroke="{ARROW_COLOUR}">'
        f'<path d="M{start} C{" ".join(rest)}" fill="none" stroke-width="1.3"/>'
        f'<polygon points="{" ".join(map(_point, arrow.head))}" fill="{ARROW_COLOUR}"/></g>'
    )


def _box(placed: PlacedBox) -> str:
    style, _, tooltip = placed.box
    width, height = placed.box.size
    parts = [f"<title>{_text(tooltip)}</title>"] if tooltip else []
    parts.append(
        f'<rect {_position(placed.corner)} width="{width:.1f}" height="{height:.1f}" '
        f'rx="{style.radius}" fill="{style.fill}" stroke="{style.border}"/>'
    )
    parts += [
        f'<text {_position(at)} font-size="{line.size}" fill="{style.ink}" '
        f'font-weight="{"bold" if line.bold else "normal"}">{_text(line.text)}</text>'
        for line, at in placed.baselines()
    ]
    return f'<g class="box">{"".join(parts)}</g>'


def _text(text: str) -> str:
    return escape(printable(text))


def _point(point: complex) -> str:
    return f"{point.real:.1f},{point.imag:.1f}"


def _position(point: complex) -> str:
    return f'x="{point.real:.1f}" y="{point.imag:.1f}"'
