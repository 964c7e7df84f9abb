"""The answer to a question about past runs, and what its plots share."""

import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from html import escape
from io import StringIO
from os import PathLike
from typing import TYPE_CHECKING, Any

import pandas as pd

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_LINES = 20
BLUE, GREY, ORANGE = "#2459a9", "#9aa1ab", "#d9730d"
_STYLE: dict[Any, Any] = {
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.size": 9,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "kdplan",
    "text.parse_math": False,  # Names are the user's text.
}


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Analysis:
    """A table, the statistics that go with it, and a plot. A notebook shows them all."""

    title: str
    table: pd.DataFrame
    statistics: Mapping[str, float] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    paint: Callable[[Any], None]  # Draws on matplotlib axes.
    size: tuple[float, float] = (7.5, 4.0)

    def plot(self, path: "str | PathLike[str] | None" = None) -> "Figure":
        """Return the plot as a matplotlib figure and, given a path, save it there."""
        return self._draw(path)

    def _draw(self, target: Any, **options: Any) -> "Figure":
        from matplotlib import style
        from matplotlib.figure import Figure

        with style.context(["default", _STYLE]), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")
            figure = Figure(self.size, layout="constrained")
            figure.suptitle(self.title, fontsize=10)
            self.paint(figure.add_subplot())
            if target is not None:
                figure.savefig(target, **options)
        return figure

    @property
    def _remarks(self) -> list[str]:
        numbers = [f"{name} = {value:.4g}" for name, value in self.statistics.items()]
        return [", ".join(numbers)] * bool(numbers) + list(self.notes)

    def __repr__(self) -> str:
        table = self.table.to_string(index=False, max_rows=60, float_format="{:.4g}".format)
        return "\n".join([self.title, table, *self._remarks])

    def _repr_html_(self) -> str:
        picture = StringIO()
        self._draw(picture, format="svg", metadata={"Date": None})
        table = self.table.to_html(index=False, max_rows=12, float_format="{:.4g}".format)
        remarks = "".join(f"<p>{escape(remark)}</p>" for remark in self._remarks)
        return "<svg" + picture.getvalue().partition("<svg")[2] + table + remarks


def short(name: object, most: int = 44) -> str:
    """Shorten a name in the middle, since both of its ends may tell it from others."""
    text = str(name)
    return text if len(text) <= most else f"{text[: most // 3]}…{text[-(most * 2 // 3) :]}"


def draw_lines(axes: Any, groups: Iterable[tuple[Any, Any]], x: str, y: str, **look: Any) -> None:
    """Draw a line for each named table, with a legend that holds as many as can be told apart."""
    named = list(groups)
    lines = []
    for i, (_, part) in enumerate(named[:MOST_LINES]):
        style = {"color": f"C{i % 10}", "marker": "os"[i // 10], "linestyle": ("-", "--")[i // 10]}
        lines += axes.plot(part[x], part[y], markersize=3.5, linewidth=1.2, **(style | look))
    axes.figure.legend(
        lines,
        [short(name) for name, _ in named[:MOST_LINES]],
        loc="outside right center",
        fontsize=7.5,
        title=f"{MOST_LINES} of {len(named):,}" if len(named) > MOST_LINES else None,
    )


def spread(axes: Any, values: pd.Series) -> None:
    """Use a logarithmic x axis for positive numbers that span an order of magnitude."""
    if 0 < values.min() <= values.max() / 10:
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter("{x:,g}")
        wide = values.max() / values.min() > 100
        axes.xaxis.set_minor_formatter(
            lambda x, _: "" if wide or f"{x:e}"[0] not in "25" else f"{x:,g}"
        )
