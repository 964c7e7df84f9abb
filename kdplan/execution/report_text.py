"""A result as tables of text, which the terminal and the report share, and as data for JSON."""

import json
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import pandas as pd

from kdplan.execution.leaderboard import label, ranking, status
from kdplan.execution.model import ClusterModel, OutlierModel
from kdplan.execution.result import Candidate, DataSummary, Result
from kdplan.expressions import to_manchester
from kdplan.workflow import text as workflow_text
from kdplan.workflow.labels import count, duration, printable

_PART_COLUMNS = ["items", "antecedent", "consequent", "conditions", "target"]  # `rule` says them.
_MOST_COLUMNS = 12
_MOST_CANDIDATES = 12
_BIAS = "the best of several flatters the winner, so its score above may be worse"
_DATA_FIELDS = ("name", "rows", "columns", "target", "groups", "time")


class Section(NamedTuple):
    """A titled table. `left` lists the columns of words; the rest hold numbers."""

    title: str
    header: list[str]
    rows: list[list[str]]
    left: tuple[int, ...] = (0,)
    caption: str = ""


def goal_names(result: Result) -> list[str]:
    """Name the goals as they were asked for."""
    if result.task is not None:
        return [to_manchester(goal) for goal in result.task.goals]
    return [result.workflow.description(goal).name for goal in result.workflow.goals]


def headline(result: Result) -> str:
    """Say what was made from what."""
    goals = ", ".join(goal_names(result))
    return printable(goals + "".join(f" from {_data(data)}" for data in result.data[:1]))


def _data(data: DataSummary) -> str:
    nouns = ("row", "feature") if data.baskets is None else ("basket", "item")
    sizes = zip((data.rows, data.columns), nouns, strict=True)
    facts = [count(size, noun) for size, noun in sizes if size is not None]
    facts += [f"target {data.target}"] if data.target is not None else []
    return data.name + (f" ({', '.join(facts)})" if facts else "")


def cell(value: object) -> str:
    """Write a value for a table.

    >>> [cell(value) for value in (0.81234, 0.5, 12345.678, 3e-7, 12, float("nan"))]
    ['0.812', '0.500', '12,346', '3.00e-07', '12', '']
    """
    if not isinstance(value, float):
        return "" if value is None or value is pd.NA else printable(value)
    if math.isnan(value):
        return ""
    return f"{value:,.0f}" if 100 <= abs(value) < 1e12 else f"{value:#.3g}".rstrip(".")


def table_of(output: Any) -> pd.DataFrame | None:
    """Return an output that is a table, or the rules of a model that has some."""
    table = output if isinstance(output, pd.DataFrame) else getattr(output, "rules_", None)
    return table if isinstance(table, pd.DataFrame) else None


def group_sizes(output: Any) -> dict[str, int]:
    """Count the rows in each group that a clustering or an outlier detector made, largest first."""
    if not isinstance(output, ClusterModel | OutlierModel):
        return {}
    detects = isinstance(output, OutlierModel)
    special = {-1: "outlier", 1: "ordinary"} if detects else {-1: "no cluster"}
    sizes = pd.Series(output.labels_).value_counts()
    return {special.get(label, f"cluster {label}"): int(size) for label, size in sizes.items()}


def sections(result: Result, most_rows: int) -> Iterator[Section]:
    """Yield the scores, the outputs that are tables, and the candidates."""
    if result.scores:
        yield _scores(result)
    for goal, output in zip(goal_names(result), result.outputs, strict=True):
        if (table := table_of(output)) is not None:
            yield _table(printable(goal), table, most_rows)
        elif sizes := group_sizes(output):
            rows = [[group, f"{size:,}"] for group, size in sizes.items()][:most_rows]
            caption = f"the largest {most_rows} of {len(sizes)}" if len(sizes) > most_rows else ""
            yield Section(printable(goal), ["Group", "Rows"], rows, caption=caption)
    if len(result.candidates) > 1:
        yield _candidates(result, min(most_rows, _MOST_CANDIDATES))


def _scores(result: Result) -> Section:
    columns = {"Score": result.scores} | ({"Baseline": result.baseline} if result.baseline else {})
    rows = [[name, *(cell(each.get(name)) for each in columns.values())] for name in result.scores]
    caption = [result.validation, "the baseline is a constant guess" if result.baseline else ""]
    return Section("Scores", ["Metric", *columns], rows, caption="; ".join(filter(None, caption)))


def _table(title: str, table: pd.DataFrame, most_rows: int) -> Section:
    if "rule" in table:
        table = table.drop(columns=_PART_COLUMNS, errors="ignore")
    shown = table.iloc[:most_rows, :_MOST_COLUMNS]
    caption = count(len(table), "row") if len(table) else "none found"
    if shown.shape != table.shape:
        caption += f"; the first {len(shown)} rows and {shown.shape[1]} columns are shown"
    left = tuple(i for i, dtype in enumerate(shown.dtypes) if dtype.kind not in "iuf")
    rows = [list(map(cell, row)) for row in shown.itertuples(index=False)]
    return Section(title, list(map(printable, shown.columns)), rows, left, caption)


def _candidates(result: Result, most_rows: int) -> Section:
    def row(candidate: Candidate) -> list[str]:
        steps, remark = label(candidate), printable(candidate.error or candidate.dropped)
        return [
            f"{candidate.weight:.0%}" if candidate.weight else status(candidate),
            cell(candidate.scores.get(result.metric)),
            duration(candidate.seconds),
            f"{steps}: {remark}" if remark else steps,
        ]

    order = ranking(result)
    shown = (result.candidates[i] for place, i in enumerate(order) if place < most_rows)
    members = (result.candidates[i] for i in order[most_rows:] if result.candidates[i].weight)
    rows = list(map(row, [*shown, *members]))
    caption = f"{len(rows)} of {len(order)}; " * (len(rows) < len(order)) + _BIAS
    return Section("Candidates", ["", result.metric, "Time", "Steps"], rows, (0, 3), caption)


def to_text(result: Result) -> str:
    """Write the workflow, the scores, the top of each table, the candidates and the notes."""
    parts = [headline(result), workflow_text.to_text(result.workflow)]
    for section in sections(result, most_rows=20):
        title = f"{section.title} ({section.caption})" if section.caption else section.title
        table = _aligned([section.header, *section.rows], section.left) if section.rows else []
        parts.append("\n".join([title, *table]))
    if result.notes:
        parts.append("\n".join(["Notes", *(f"  - {printable(note)}" for note in result.notes)]))
    return "\n\n".join(parts)


def _aligned(rows: Sequence[Sequence[str]], left: Sequence[int]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    formats = [f"  {{:{'<' if i in left else '>'}{width}}}" for i, width in enumerate(widths)]
    return ["".join(formats).format(*row).rstrip() for row in rows]


def to_data(result: Result) -> dict[str, object]:
    """Return all that describes a run, but not its outputs, as values that JSON can hold."""
    return {
        "goals": goal_names(result),
        "data": [{name: getattr(data, name) for name in _DATA_FIELDS} for data in result.data],
        "started": result.started.isoformat(),
        "ended": result.ended.isoformat(),
        "random_state": int(result.random_state),
        "metric": result.metric or None,
        "validation": result.validation or None,
        "scores": _finite(result.scores),
        "baseline": _finite(result.baseline),
        "notes": list(result.notes),
        "candidates": [
            {
                "steps": workflow_text.summary(candidate.workflow),
                "scores": _finite(candidate.scores),
                "seconds": candidate.seconds,
                "error": candidate.error or None,
                "chosen": bool(candidate.chosen),
                "weight": candidate.weight,
                "dropped": candidate.dropped or None,
                "design": candidate.design or None,
            }
            for candidate in result.candidates
        ],
        "workflow": workflow_text.to_data(result.workflow),
    }


def to_records(table: pd.DataFrame) -> list[dict[str, object]]:
    """Return a table's rows as values that JSON can hold, with every digit of each number."""
    rows = table.astype(object).where(table.notna(), None).to_dict("records")
    return json.loads(json.dumps(rows, default=str), parse_constant=lambda _: None)


def _finite(scores: dict[str, float]) -> dict[str, float | None]:
    return {name: float(score) if math.isfinite(score) else None for name, score in scores.items()}
