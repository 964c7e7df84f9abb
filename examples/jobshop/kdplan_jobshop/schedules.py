"""Schedules: the table of operations, with each one's `start` and the `gap` before it."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

import kdplan
from kdplan_jobshop.instances import Batch, Instances

# Each rule prefers the operation whose duration, times this, is least.
RULES = {"SPT": 1, "LPT": -1}
_NEVER = np.iinfo(np.int64).max


def infinite_capacity(instances: Instances) -> pd.DataFrame:
    """Start each operation when its job is ready, as if machines could do many at once."""
    return _schedules(instances, lambda batch: np.zeros_like(batch.durations))


def giffler_thompson(instances: Instances, rule: str) -> pd.DataFrame:
    """Build active schedules (Giffler and Thompson, 1960). Ties go to the first job."""
    if rule not in RULES:
        raise kdplan.BindingError(f"No rule is named {rule!r}. Use {' or '.join(RULES)}.")
    return _schedules(
        instances, lambda batch: active_gaps(batch.machines, batch.durations, RULES[rule])
    )


class Dispatch(kdplan.Operator):
    """Schedules the training instances. New ones are to be predicted, so they stay unscheduled."""

    def __init__(self, rule: str) -> None:
        self.rule = rule

    def fit(self, *inputs: Any, context: kdplan.Context) -> pd.DataFrame:
        return giffler_thompson(inputs[0], self.rule)

    def apply(self, *inputs: Any) -> None:
        return None


def job_ends(operations: pd.DataFrame, gaps: Any) -> pd.Series:
    """Return when each job ends, by instance and job, if its operations wait for these gaps."""
    return (
        (operations["duration"] + gaps).groupby([operations["instance"], operations["job"]]).sum()
    )


def makespans(operations: pd.DataFrame, gaps: Any) -> Any:
    """Return when each instance's last job ends."""
    return job_ends(operations, gaps).groupby("instance").max().to_numpy()


def _schedules(instances: Instances, gaps_of: Callable[[Batch], Any]) -> pd.DataFrame:
    operations = instances.operations()
    start, gap = np.zeros((2, len(operations)), dtype=np.int64)
    for batch in instances.batches():
        gap[batch.rows] = gaps = gaps_of(batch)
        start[batch.rows] = (gaps + batch.durations).cumsum(axis=2) - batch.durations
    return operations.assign(start=start, gap=gap)


def active_gaps(machines: Any, durations: Any, sign: int, releases: Any = 0) -> Any:
    """Return the gaps of a batch, placing one operation of every instance in each round."""
    count, jobs, width = durations.shape
    each = np.arange(count)
    gaps = np.zeros_like(durations)
    placed, job_free = np.zeros((2, count, jobs), dtype=np.int64)
    job_free += releases
    machine_free = np.zeros((count, width), dtype=np.int64)
    for _ in range(jobs * width):
        upcoming = each[:, None], np.arange(jobs), np.minimum(placed, width - 1)
        machine, duration = machines[upcoming], durations[upcoming]
        start = np.maximum(job_free, machine_free[each[:, None], machine])
        end = np.where(placed < width, start + duration, _NEVER)
        first = end.argmin(axis=1)
        # The conflict is among those that could start on its machine before the first could end.
        rivals = (placed < width) & (machine == machine[each, first, None])
        rivals &= start < end[each, first, None]
        rivals[each, first] = True  # It may take no time.
        winner = each, np.where(rivals, sign * duration, _NEVER).argmin(axis=1)
        gaps[*winner, placed[winner]] = start[winner] - job_free[winner]
        job_free[winner] = machine_free[each, machine[winner]] = end[winner]
        placed[winner] += 1
    return gaps
