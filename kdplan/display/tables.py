"""Tables of text, which the terminal and HTML share. Unlike pandas, they never cut a rule short."""

import json
import math
from typing import NamedTuple

import pandas as pd

from kdplan.display.markup import Html, grid, remark
from kdplan.display.words import count, printable

_MOST_COLUMNS = 12


class TextTable(NamedTuple):
    """`left` lists the columns of words; the rest hold numbers."""

    header: list[str]
    rows: list[list[str]]
    left: tuple[int, ...] = (0,)
    caption: str = ""

    @classmethod
    def of(cls, frame: pd.DataFrame, most_rows: int) -> "TextTable":
        """Take the top of a frame, and say in the caption how much that is."""
        shown = frame.iloc[:most_rows, :_MOST_COLUMNS]
        cuts = [
            f"the first {some} of {count(whole, noun)}"
            for some, whole, noun in zip(shown.shape, frame.shape, ("row", "column"), strict=True)
            if some < whole
        ]
        return cls(
            header=list(map(printable, shown.columns)),
            rows=[list(map(cell, row)) for row in shown.itertuples(index=False)],
            left=tuple(i for i, dtype in enumerate(shown.dtypes) if dtype.kind not in "iuf"),
            caption=", and ".join(cuts) if len(frame) else "none found",
        )

    def to_text(self, title: str) -> str:
        """Write the title, the caption and the aligned rows."""
        rows = [self.header, *self.rows] if self.rows else []
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        form = "".join(f"  {{:{'<' if i in self.left else '>'}{w}}}" for i, w in enumerate(widths))
        heading = f"{title} ({self.caption})" if self.caption else title
        return "\n".join([heading, *(form.format(*row).rstrip() for row in rows)])

    def to_html(self) -> Html:
        """Write the caption and the rows."""
        table = grid(self.header, self.rows, self.left) if self.rows else ""
        return Html(remark(self.caption) + table)


def to_records(table: pd.DataFrame) -> list[dict[str, object]]:
    """Return a table's rows as values that JSON can hold, with every digit of each number."""
    rows = table.astype(object).where(table.notna(), None).to_dict("records")
    return json.loads(json.dumps(rows, default=str), parse_constant=lambda _: None)


def cell(value: object) -> str:
    """Write a value for a table.

    >>> [cell(value) for value in (0.81234, 0.5, 100.44, 12345.678, 3e-4, 12, float("nan"))]
    ['0.812', '0.500', '100.4', '12,346', '3.00e-04', '12', '']
    """
    if not isinstance(value, float):
        return "" if value is None or value is pd.NA else printable(value)
    if math.isnan(value):
        return ""
    if 0 < abs(value) < 0.001:
        return f"{value:.2e}"
    if 100 <= abs(value) < 1e12:
        return f"{value:,.{int(abs(value) < 10_000)}f}".removesuffix(".0")
    return f"{value:#.3g}".rstrip(".")
