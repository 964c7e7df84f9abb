"""What a result holds, as plain data: for JSON, and for the reports."""

import math
from typing import Any

import pandas as pd

from kdplan.execution.model import ClusterModel, OutlierModel
from kdplan.execution.result import Result
from kdplan.expressions import to_manchester
from kdplan.workflow import text as workflow_text

_DATA_FIELDS = ("name", "rows", "columns", "target", "groups", "time")


def goal_names(result: Result) -> list[str]:
    """Name the goals as they were asked for."""
    if result.task is not None:
        return [to_manchester(goal) for goal in result.task.goals]
    return [result.workflow.description(goal).name for goal in result.workflow.goals]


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


def _finite(scores: dict[str, float]) -> dict[str, float | None]:
    return {name: float(score) if math.isfinite(score) else None for name, score in scores.items()}
