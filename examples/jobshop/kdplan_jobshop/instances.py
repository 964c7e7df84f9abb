"""Job shops, and batches of those that have one size."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import kdplan
from kdplan import DataError

MAX_JOBS, MAX_MACHINES, MAX_DURATION = 200, 50, 10**9
_PAIRS_IN_A_BATCH = 10**6  # Features compare each two operations on a machine.


def check_size(jobs: int, machines: int, where: str) -> None:
    if not (1 <= jobs <= MAX_JOBS and 1 <= machines <= MAX_MACHINES):
        raise DataError(
            f"{where} has {jobs} jobs and {machines} machines. Give 1 to {MAX_JOBS} jobs and 1 to "
            f"{MAX_MACHINES} machines."
        )


class Instance:
    """One job shop. Row j of each array lists the operations of job j, in order."""

    def __init__(self, machines: Any, durations: Any, name: str = "instance") -> None:
        try:
            both = np.array([machines, durations], dtype=float)
            _, jobs, width = both.shape
        except (ValueError, TypeError, OverflowError):
            raise DataError(
                f"{name}: give machines and durations as two arrays of numbers, each with a row "
                "for each job and a column for each machine."
            ) from None
        check_size(jobs, width, name)
        visits = np.sort(both[0]) == np.arange(width)
        times = (both[1] >= 0) & (both[1] <= MAX_DURATION) & (both[1] == both[1].round())
        for holds, rule in [
            (visits, f"visit each of the {width} machines once"),
            (times, f"have whole durations from 0 to {MAX_DURATION:,}"),
        ]:
            if not holds.all():
                job = holds.all(axis=1).argmin() + 1
                raise DataError(f"{name}: job {job} of {jobs} must {rule}. Correct its row.")
        self.name = name
        self.machines, self.durations = both.astype(np.int64)


class Batch(NamedTuple):
    """Instances of one size, as arrays indexed by instance, job and operation."""

    rows: Any  # Where each operation stands in `Instances.operations()`.
    machines: Any
    durations: Any


@dataclass(frozen=True, eq=False)
class Instances:
    """Job shops of any sizes: the value of the class JobShopInstances."""

    items: Sequence[Instance]
    name: str = "job shops"
    notes: tuple[str, ...] = ()

    # kdplan asks an input for these: how an exported script reads it, and how a model does.
    call = "read", {"reader": "jobshop.instances"}

    @property
    def schema(self) -> "InstanceSchema":
        return InstanceSchema()

    def describe(self) -> str:
        return "JobShopInstances"

    def __post_init__(self) -> None:
        if not self.items or not all(isinstance(item, Instance) for item in self.items):
            raise DataError("Instances takes a list of at least one Instance.")

    def __len__(self) -> int:
        return len(self.items)

    def operations(self) -> pd.DataFrame:
        """Return a row for each operation, by instance, job and place in the job."""
        parts = [
            [np.full_like(x.machines, i), *np.indices(x.machines.shape), x.machines, x.durations]
            for i, x in enumerate(self.items)
        ]
        cells = np.hstack([np.reshape(part, (5, -1)) for part in parts])
        return pd.DataFrame(cells.T, columns=["instance", "job", "place", "machine", "duration"])

    def batches(self) -> Iterator[Batch]:
        firsts = np.cumsum([0, *(item.machines.size for item in self.items)])
        by_size: dict[tuple[int, int], list[int]] = {}
        for i, item in enumerate(self.items):
            by_size.setdefault(item.machines.shape, []).append(i)
        for (jobs, width), members in by_size.items():
            most = max(1, _PAIRS_IN_A_BATCH // (jobs * jobs * width))
            for some in (members[i : i + most] for i in range(0, len(members), most)):
                yield Batch(
                    firsts[some, None, None] + np.arange(jobs * width).reshape(jobs, width),
                    np.stack([self.items[i].machines for i in some]),
                    np.stack([self.items[i].durations for i in some]),
                )


class InstanceSchema:
    """Lets a fitted model, and `kdplan predict`, take a path as well as instances."""

    def conform(self, source: Any, **options: Any) -> Instances:
        if isinstance(source, Instance):
            return Instances([source])
        if isinstance(source, Instances):
            return source
        return kdplan.read(source, reader="jobshop.instances", **options)
