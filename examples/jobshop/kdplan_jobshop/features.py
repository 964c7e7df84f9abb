"""Features of each operation, from the infinite-capacity schedule: a table for each rule.

An operation's *rivals* are the others on its machine, and the *preferred* ones are those that the
rule would put before it. Arrays are indexed by instance, job, operation and then the rival's job.
"""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

import kdplan
from kdplan_jobshop.instances import MAX_MACHINES, Batch, Instances
from kdplan_jobshop.schedules import RULES, active_gaps

_BANDS = -np.inf, -3, -1.5, 0, 1.5, 3, np.inf
_QUANTILES = {"min": 0, "q1": 0.25, "median": 0.5, "q3": 0.75, "max": 1}

Columns = Iterator[tuple[str, Any]]


def distance_features(instances: Instances, relaxed: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Return the features of the paper's section 3.2."""
    return _tables(instances, relaxed, _distances)


def queue_features(
    instances: Instances, relaxed: pd.DataFrame, passes: int
) -> dict[str, pd.DataFrame]:
    """Return features of the queue that each machine would have by itself.

    In the first pass operations arrive as in the infinite-capacity schedule. In each later one
    they are late by what the earlier operations of their job waited in the pass before.
    """
    if not isinstance(passes, int) or not 1 <= passes <= MAX_MACHINES:
        raise kdplan.BindingError(f"passes must be from 1 to {MAX_MACHINES}, not {passes!r}.")
    return _tables(instances, relaxed, partial(_queues, passes=passes))


def _tables(
    instances: Instances, relaxed: pd.DataFrame, columns: Callable[[Batch, Any, int], Columns]
) -> dict[str, pd.DataFrame]:
    tables, starts = {}, relaxed["start"].to_numpy()
    for rule, sign in RULES.items():
        parts = []
        for batch in instances.batches():
            made = {name: part.ravel() for name, part in columns(batch, starts[batch.rows], sign)}
            parts.append(pd.DataFrame(made, index=batch.rows.ravel(), dtype=float))
        tables[rule] = pd.concat(parts).sort_index()
    return tables


def _by_machine(batch: Batch, values: Any) -> Any:
    """Index values by instance, machine and job."""
    return np.take_along_axis(values, batch.machines.argsort(axis=2), 2).transpose(0, 2, 1)


def _on_machine(batch: Batch, values: Any) -> Any:
    """For each operation, return the values of all the operations on its machine."""
    return _by_machine(batch, values)[np.arange(len(values))[:, None, None], batch.machines]


def _rivalry(batch: Batch, sign: int) -> tuple[Any, Any, Any]:
    """Return the durations on each operation's machine, and which are rivals, and preferred."""
    theirs = _on_machine(batch, batch.durations)
    rivals = np.broadcast_to(~np.eye(theirs.shape[-1], dtype=bool)[:, None], theirs.shape)
    return theirs, rivals, sign * theirs < sign * batch.durations[..., None]


def _distances(batch: Batch, start: Any, sign: int) -> Columns:
    own, middle = batch.durations[..., None], start + batch.durations / 2
    theirs, rivals, preferred = _rivalry(batch, sign)
    later = _on_machine(batch, middle) - middle[..., None]
    distance = np.copysign(np.abs(later) + 1, later) / ((own + theirs) / 2 + 1)
    yield "place", np.indices(start.shape)[2] + 1
    yield "rank", (theirs < own).sum(axis=-1) + 1
    yield from _summaries("machine duration", theirs, np.ones_like(rivals))
    yield from _summaries("distance", distance, rivals)
    yield from _summaries("preferred distance", distance, preferred)
    for low, high in pairwise(_BANDS):
        within = preferred & (low < distance) & (distance <= high)
        yield from _summaries(f"preferred duration from {low} to {high}", theirs, within)


def _summaries(name: str, values: Any, chosen: Any) -> Columns:
    """Summarise the chosen values along the last axis. Where there are none, all are 0."""
    count = np.maximum(chosen.sum(axis=-1, keepdims=True), 1)
    total = (values * chosen).sum(axis=-1, keepdims=True)
    squares = ((values - total / count) ** 2 * chosen).sum(axis=-1, keepdims=True)
    yield f"{name} sum", total
    yield f"{name} mean", total / count
    yield f"{name} variance", squares / np.maximum(count - 1, 1)
    in_order = np.nan_to_num(np.sort(np.where(chosen, values, np.nan)))
    for label, share in _QUANTILES.items():
        at = share * (count - 1)
        low, high = (
            np.take_along_axis(in_order, f(at).astype(int), -1) for f in (np.floor, np.ceil)
        )
        yield f"{name} {label}", low + (high - low) * (at % 1)


def _queues(batch: Batch, start: Any, sign: int, passes: int) -> Columns:
    duration = batch.durations
    theirs, rivals, preferred = _rivalry(batch, sign)
    yield "place", np.indices(start.shape)[2] + 1
    yield "duration", duration
    yield "start", start
    yield "work left", duration.sum(axis=2, keepdims=True) - start
    yield "preferred count", preferred.sum(axis=-1)
    yield "preferred work", (theirs * preferred).sum(axis=-1)
    yield "machine work", theirs.sum(axis=-1)
    ready = start
    for turn in range(1, passes + 1):
        wait = _waits(batch, ready, sign)
        delay = wait.cumsum(axis=2) - wait
        end = ready + wait + duration
        their_ready, their_end = _on_machine(batch, ready), _on_machine(batch, end)
        after = their_end > end[..., None]
        yield f"wait {turn}", wait
        yield f"delay {turn}", delay
        yield f"preferred work after {turn}", (theirs * (after & preferred)).sum(axis=-1)
        yield f"other work before {turn}", (theirs * (rivals & ~after & ~preferred)).sum(axis=-1)
        arrival = np.where(after & preferred, their_ready - end[..., None], np.inf)
        yield f"nearness {turn}", 1 / (1 + np.abs(arrival).min(axis=-1))
        yield f"slack {turn}", ready - (their_end * (rivals & ~after)).max(axis=-1)
        ready = start + delay


def _waits(batch: Batch, ready: Any, sign: int) -> Any:
    """Return how long each operation waits if the rule schedules every machine by itself."""
    count, jobs, width = ready.shape
    durations, releases = (
        _by_machine(batch, v).reshape(-1, jobs) for v in (batch.durations, ready)
    )
    alone = durations[..., None]
    waits = active_gaps(np.zeros_like(alone), alone, sign, releases).reshape(count, width, jobs)
    return np.take_along_axis(waits.transpose(0, 2, 1), batch.machines, 2)
