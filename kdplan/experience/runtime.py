"""How long each algorithm will take, learned from how long it took."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
import sqlalchemy as sa

from kdplan.errors import TaskError
from kdplan.experience.schema import runs, step_times, steps
from kdplan.experience.scope import Scope
from kdplan.knowledge import Algorithm

_FLOOR = 1e-4  # Seconds; shorter times are noise.
_REACH = 1.5  # In natural logarithms of rows and columns.
_PRIOR_SLOPES = np.array([1.0, 1.0])  # Until the runs say otherwise, time grows with the cells.
_LEAST_UNIT, _MOST_UNITS = 1e-3, 100_000


def timings(scope: Scope) -> pd.DataFrame:
    """Return the mean seconds of each algorithm in one fold, by dataset and training rows.

    A learner that was never timed singly is charged with the whole of its runs.
    """
    of_step = (step_times.c.run_id == runs.c.id) & (step_times.c.step == steps.c.step)
    whole = runs.c.seconds / sa.case((runs.c.folds > 0, runs.c.folds), else_=1)
    seconds = sa.func.coalesce(step_times.c.seconds, sa.case((steps.c.role == "learner", whole)))
    keys = *steps.c["algorithm", "iri"], *runs.c["dataset_id", "train_rows"]
    singly = step_times.c.seconds.is_not(None).label("singly")
    query = sa.select(*keys, singly, sa.func.avg(seconds).label("seconds")).group_by(*keys, singly)
    query = query.join_from(runs, steps, steps.c.workflow_id == runs.c.workflow_id)
    query = query.outerjoin(step_times, of_step).where(*scope.conditions)
    timed = runs.c.status == "ok", runs.c.seconds.is_not(None), steps.c.role != "plumbing"
    table = scope.frame(query.where(*timed)).astype({"seconds": float, "train_rows": float})
    table = table[table["singly"] == table.groupby("algorithm")["singly"].transform("max")]
    table = table.join(scope.meta_features("rows", "columns"), on="dataset_id")
    return table.assign(rows=table["train_rows"].fillna(table["rows"]))


def estimates(timed: pd.DataFrame, rows: float, columns: float | None) -> pd.DataFrame:
    """Return for each timed algorithm its seconds to fit and test once on data of this size."""
    if timed["seconds"].isna().all():
        raise TaskError(
            "The database has no timed runs to learn from. Record some with run(..., experience=)."
        )
    size = np.log(np.maximum([rows, np.nan if columns is None else columns], 1))
    found = [
        (*names, _estimate(part, size), part["dataset_id"].nunique())
        for names, part in timed.dropna(subset="seconds").groupby(
            ["algorithm", "iri"], dropna=False
        )
    ]
    table = pd.DataFrame(found, columns=["algorithm", "iri", "seconds", "datasets"])
    return table.sort_values(["seconds", "algorithm"], ignore_index=True)


def _estimate(timed: pd.DataFrame, size: Any) -> float:
    """Fit a power law to the timings, trusting those on data of a like size the most."""
    offsets = np.nan_to_num(np.log(np.maximum(timed[["rows", "columns"]].to_numpy(), 1)) - size)
    distance = (offsets**2).sum(axis=1)
    weights = np.exp((distance.min() - distance) / (4 * _REACH**2))
    known = np.c_[np.ones(len(timed)), offsets] * weights[:, None]
    times = np.log(np.maximum(timed["seconds"].to_numpy(), _FLOOR)) * weights
    fitted = np.linalg.lstsq(np.r_[known, np.eye(3)[1:]], np.r_[times, _PRIOR_SLOPES])[0]
    # More data never takes less time, whatever a few noisy timings suggest.
    slopes = np.clip(fitted[1:], 0, 3)
    return float(np.exp(weights @ (times - known[:, 1:] @ slopes) / (weights @ weights)))


def as_costs(
    timed: pd.DataFrame, estimated: pd.DataFrame, algorithms: Iterable[Algorithm]
) -> dict[str, int]:
    """Return whole planning costs in proportion to the estimates.

    An algorithm that never ran costs more than all that did together, so it comes last.
    """
    iris = [algorithm.iri for algorithm in algorithms]
    seconds = estimated[estimated["iri"].isin(iris)].set_index("iri")["seconds"]
    if seconds.empty:
        raise TaskError(
            "No algorithm of the ontology has been timed. Record runs with run(..., experience=)."
        )
    unit = max(_LEAST_UNIT, seconds.max() / _MOST_UNITS)
    costs = dict.fromkeys(timed["iri"], 1)  # Their time is counted in their learners'.
    costs |= {iri: max(1, round(value / unit)) for iri, value in seconds.items()}
    unseen = 1 + sum(costs.values())
    return {iri: costs.get(iri, unseen) for iri in iris}
