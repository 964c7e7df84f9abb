"""What `read` made of a table, for a notebook: each column's kind, and the notes."""

from typing import TYPE_CHECKING

import pandas as pd

from kdplan.display.markup import bullets, element, fragment
from kdplan.display.tables import TextTable
from kdplan.display.words import count, short

if TYPE_CHECKING:
    from kdplan.data.dataset import Dataset

_MOST_FEATURES = 20
_SAMPLE, _VALUES = 1_000, 4


def to_html(data: "Dataset") -> str:
    """List the target and the first features, each with its gaps and some of its values."""
    roles = {"target": data.target, "groups": data.groups, "time": data.time}
    rows = [_row(values.name, role, values) for role, values in roles.items() if values is not None]
    columns = data.schema.columns
    shown = () if data.schema.sparse else columns[:_MOST_FEATURES]
    rows += [_row(column.name, column.kind, data.features[column.name]) for column in shown]
    cut = f"the first {len(shown)} features" if 0 < len(shown) < len(columns) else ""
    table = TextTable(["Column", "Read as", "Gaps", "Values"], rows, (0, 1, 3), cut)
    features = count(len(columns), "sparse feature" if data.schema.sparse else "feature")
    size = f": {count(len(data), 'row')}, {features}"
    title = element("p", element("b", data.name), size)
    return fragment(title, table.to_html(), bullets(data.notes))


def _row(name: object, kind: str, values: pd.Series) -> list[str]:
    gaps = int(values.isna().sum())
    return [short(name), kind, f"{gaps:,}", _values(values) if gaps < len(values) else ""]


def _values(values: pd.Series) -> str:
    """Give the range of numbers and dates, and the first few of anything else."""
    if values.dtype.kind in "iuf":
        return f"{values.min():.10g} to {values.max():.10g}"
    if values.dtype.kind == "M":
        return f"{values.min().date()} to {values.max().date()}"
    distinct = values.dropna().head(_SAMPLE).unique()
    listed = ", ".join(map(str, distinct[:_VALUES]))
    return listed[:60] + "…" * (len(listed) > 60 or len(distinct) > _VALUES)
