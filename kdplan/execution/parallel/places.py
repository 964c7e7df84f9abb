"""The three places where tasks run. Each yields tasks with their outcomes, as they finish.

`failed` holds the candidates whose other tasks are no longer wanted; the caller adds to it.
"""

import threading
from collections import defaultdict
from collections.abc import Collection, Generator
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from typing import Any
from uuid import uuid4

from kdplan.errors import RunError
from kdplan.execution.parallel.processes import Crew
from kdplan.execution.parallel.threads import limited
from kdplan.execution.parallel.work import Bench, Outcome, Task

Outcomes = Generator[tuple[Task, Outcome], None, None]

_crews: dict[str, Crew] = {}  # On a Dask worker, one for each call under way.


def here(bench: Bench, tasks: list[Task], failed: Collection[int]) -> Outcomes:
    """Perform the tasks in this process."""
    with limited(1):
        for task in tasks:
            if task.candidate not in failed:
                yield task, bench.perform(task)


def in_processes(
    bench: Bench, tasks: list[Task], failed: Collection[int], crew: Crew, cores: int
) -> Outcomes:
    """Perform the tasks in worker processes, each of which a thread waits on."""
    packed, waiting, lock = bench.packed(), list(tasks), threading.Lock()
    holders: dict[int, set[int]] = defaultdict(set)

    def perform_next() -> tuple[Task, Outcome | None]:
        thread = threading.get_ident()
        with lock:
            # A worker stays with the folds whose shared steps it holds, while they have work.
            own = (t for t in waiting if thread in holders[t.fold] or not holders[t.fold])
            task = next(own, waiting[0])
            waiting.remove(task)
            holders[task.fold].add(thread)
        return task, None if task.candidate in failed else crew.perform(task, packed)

    threads = ThreadPoolExecutor(cores, "kdplan")
    try:
        for future in as_completed([threads.submit(perform_next) for _ in tasks]):
            task, outcome = future.result()
            if outcome is not None:
                yield task, outcome
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        crew.close()


def on_dask(
    bench: Bench, tasks: list[Task], failed: Collection[int], client: Any, *terms: Any
) -> Outcomes:
    """Perform the tasks on a Dask cluster, whose workers each make a `Crew` of these terms."""
    import distributed

    call = uuid4().hex
    futures: dict[Any, Task] = {}
    try:
        # Unlike scattered data, a task's result comes back if every worker that held it is lost.
        packed = client.submit(bytes, bench.packed(), key=f"kdplan-data-{call}")
        for i, task in enumerate(tasks):
            options = {"key": ("kdplan-fold-" + call, i), "priority": -task.candidate}
            futures[client.submit(_perform, call, terms, _Sealed(task), packed, **options)] = task
        for future in distributed.as_completed(futures, loop=client.loop):
            task = futures[future]
            if task.candidate not in failed:
                yield task, _outcome(future)
                if task.candidate in failed:
                    client.cancel([f for f, t in futures.items() if t.candidate == task.candidate])
    finally:
        with suppress(Exception):  # A cluster that has gone needs no tidying.
            client.cancel(list(futures))
            client.run(_close, call, on_error="ignore")


class _Sealed:
    """Keeps Dask from searching a task for futures, and from rebuilding its tuples."""

    def __init__(self, task: Task) -> None:
        self.task = task


def _outcome(future: Any) -> Outcome:
    try:
        return future.result()
    except Exception as error:
        cause = f"Dask could not run it: {type(error).__name__}: {error}"
        return Outcome(status="died", error=RunError(cause))


def _perform(call: str, terms: tuple[Any, ...], sealed: _Sealed, packed: bytes) -> Outcome:
    return _crews.setdefault(call, Crew(*terms)).perform(sealed.task, packed)


def _close(call: str) -> None:
    if crew := _crews.pop(call, None):
        crew.close()
