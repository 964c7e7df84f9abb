"""The answer to a question about past runs, and what its plots share."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from io import BytesIO
from os import PathLike
from typing import TYPE_CHECKING, Any

import pandas as pd

from kdplan.display.files import picture_path, write_picture
from kdplan.display.markup import bullets, element, fragment, image
from kdplan.display.tables import TextTable, cell
from kdplan.display.words import count, printable, short

if TYPE_CHECKING:
    from kdplan.display.figures import Picture

MOST_LINES = 20
_MOST_ROWS, _MOST_OPEN_ROWS = 60, 8


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Analysis:
    """A table, the statistics that go with it, and a plot. A notebook shows them all."""

    title: str
    table: pd.DataFrame
    statistics: Mapping[str, float] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    paint: Callable[[Any], None]  # Draws on matplotlib axes.
    size: tuple[float, float] = (6.5, 3.2)

    def plot(self, path: "str | PathLike[str] | None" = None) -> "Picture":
        """Return the plot as a matplotlib figure and, given a path, save it there."""
        from kdplan.display.figures import Picture  # matplotlib is slow to import.

        picture = Picture.of(printable(self.title), self.paint, self.size)
        if path is not None:
            path, content = picture_path(path, ".png", ".svg", ".pdf"), BytesIO()
            picture.write(content, format=path.suffix[1:].lower())
            write_picture(path, content.getvalue())
        return picture

    @property
    def _remarks(self) -> list[str]:
        numbers = [f"{name} = {cell(value)}" for name, value in self.statistics.items()]
        return [", ".join(numbers)] * bool(numbers) + list(self.notes)

    def __repr__(self) -> str:
        table = TextTable.of(self.table, _MOST_ROWS).to_text(printable(self.title))
        return "\n".join([table, *map(printable, self._remarks)])

    def _repr_html_(self) -> str:
        table = TextTable.of(self.table, _MOST_ROWS).to_html()
        if len(self.table) > _MOST_OPEN_ROWS:
            summary = element("summary", f"Table of {count(len(self.table), 'row')}")
            table = element("details", summary, table)
        return fragment(image(self.plot().to_svg(), self.title), table, bullets(self._remarks))


def draw_lines(axes: Any, groups: Iterable[tuple[Any, Any]], x: str, y: str, **look: Any) -> None:
    """Draw a line for each named table, with a legend that holds as many as can be told apart."""
    named = list(groups)
    names = sorted(name for name, _ in named[:MOST_LINES])  # A name keeps its look in every order.
    lines = []
    for name, part in named[:MOST_LINES]:
        i = names.index(name)
        style = {"color": f"C{i % 10}", "marker": "os"[i // 10], "linestyle": ("-", "--")[i // 10]}
        lines += axes.plot(part[x], part[y], markersize=3.5, linewidth=1.2, **(style | look))
    axes.figure.legend(
        lines,
        [short(name) for name, _ in named[:MOST_LINES]],
        loc="outside right center",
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
