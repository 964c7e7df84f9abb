"""A result as a headline and titled tables, which the terminal and the report share."""

from collections.abc import Iterator

import pandas as pd

from kdplan.display.tables import TextTable, cell
from kdplan.display.words import count, duration, printable
from kdplan.execution.leaderboard import label, ranking, status
from kdplan.execution.metrics import METRICS
from kdplan.execution.report_data import goal_names, group_sizes, table_of
from kdplan.execution.result import Candidate, DataSummary, Result
from kdplan.workflow import text as workflow_text

_PART_COLUMNS = ["items", "antecedent", "consequent", "conditions", "target"]  # `rule` says them.
_MOST_CANDIDATES = 12
_BIAS = "the scores above allow for the luck of the winner, so they may be a little worse"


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


def sections(result: Result, most_rows: int) -> Iterator[tuple[str, TextTable]]:
    """Yield the scores, the outputs that are tables, and the candidates."""
    if result.scores:
        yield "Scores", _scores(result)
    for goal, output in zip(goal_names(result), result.outputs, strict=True):
        table = table_of(output)
        if sizes := group_sizes(output):
            table = pd.DataFrame(sizes.items(), columns=["Group", "Rows"])
        if table is not None:
            parts = _PART_COLUMNS if "rule" in table else []
            yield (
                printable(goal),
                TextTable.of(table.drop(columns=parts, errors="ignore"), most_rows),
            )
    if len(result.candidates) > 1:
        yield "Candidates", _candidates(result, min(most_rows, _MOST_CANDIDATES))


def _scores(result: Result) -> TextTable:
    names = list(result.scores)
    columns = {"Metric": names, "Score": [_score(result.scores, name) for name in names]}
    caption = [result.validation]
    if result.baseline:
        columns["Baseline"] = [_score(result.baseline, name) for name in names]
        caption.append("the baseline is a constant guess")
    if set(names) <= set(METRICS):
        columns["Better"] = ["lower" if METRICS[name].sign > 0 else "higher" for name in names]
    rows = list(map(list, zip(*columns.values(), strict=True)))
    left = tuple(i for i, name in enumerate(columns) if name in ("Metric", "Better"))
    return TextTable(list(columns), rows, left, "; ".join(filter(None, caption)))


def _score(scores: dict[str, float], name: str) -> str:
    # A constant guess has an r2 of 0 but for noise, which an exponent would make look large.
    return f"{scores[name]:z.3f}" if name == "r2" and name in scores else cell(scores.get(name))


def _candidates(result: Result, most_rows: int) -> TextTable:
    def row(candidate: Candidate) -> list[str]:
        steps, remark = label(candidate), printable(candidate.error or candidate.dropped)
        return [
            f"weight {candidate.weight:.0%}" if candidate.weight else status(candidate),
            cell(candidate.scores.get(result.metric)),
            duration(candidate.seconds),
            f"{steps}: {remark}" if remark else steps,
        ]

    order = ranking(result)
    shown = (result.candidates[i] for place, i in enumerate(order) if place < most_rows)
    members = (result.candidates[i] for i in order[most_rows:] if result.candidates[i].weight)
    rows = list(map(row, [*shown, *members]))
    caption = f"{len(rows)} of {len(order)}; " * (len(rows) < len(order)) + _BIAS
    return TextTable(["", result.metric, "Time", "Steps"], rows, (0, 3), caption)


def to_text(result: Result) -> str:
    """Write the workflow, the scores, the top of each table, the candidates and the notes."""
    parts = [headline(result), workflow_text.to_text(result.workflow)]
    parts += [table.to_text(title) for title, table in sections(result, most_rows=20)]
    if result.notes:
        parts.append("\n".join(["Notes", *(f"  - {printable(note)}" for note in result.notes)]))
    return "\n\n".join(parts)
