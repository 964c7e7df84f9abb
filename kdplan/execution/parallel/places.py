"""The four places where tasks run. Each yields tasks with their outcomes, as they finish.

`failed` holds the candidates whose other tasks are no longer wanted; the caller adds to it.
At the `deadline`, a reading of `time.monotonic`, a place yields no more.
"""

import threading
from collections import defaultdict
from collections.abc import Callable, Collection, Generator
from contextlib import closing, suppress
from functools import partial
from queue import Empty, SimpleQueue
from time import monotonic
from typing import Any
from uuid import uuid4

from kdplan.errors import RunError
from kdplan.execution.parallel.processes import Crew, shared_workers
from kdplan.execution.parallel.threads import Interruptible, limit_thread, limited
from kdplan.execution.parallel.work import Bench, Outcome, Task

Outcomes = Generator[tuple[Task, Outcome], None, None]

_crews: dict[str, Crew] = {}  # On a Dask worker, one for each call under way.


def here(bench: Bench, tasks: list[Task], failed: Collection[int]) -> Outcomes:
    """Perform the tasks in this process."""
    with limited(1):
        for task in tasks:
            if task.candidate not in failed:
                yield task, bench.perform(task)


def in_threads(
    bench: Bench, tasks: list[Task], failed: Collection[int], cores: int, deadline: float
) -> Outcomes:
    """Perform the tasks in threads, and interrupt those that are no longer wanted."""
    folds = Interruptible()

    def perform(task: Task) -> Outcome:
        limit_thread(1)
        return folds.run(bench.perform, task)

    with limited(1), closing(folds):
        yield from _side_by_side(perform, tasks, failed, cores, deadline)


def in_processes(
    bench: Bench,
    tasks: list[Task],
    failed: Collection[int],
    crew: Crew,
    cores: int,
    deadline: float,
) -> Outcomes:
    """Perform the tasks in worker processes, each of which a thread waits on."""
    perform = partial(crew.perform, packed=bench.packed())
    with closing(crew):
        yield from _side_by_side(perform, tasks, failed, cores, deadline)


def _side_by_side(
    perform: Callable[[Task], Outcome],
    tasks: list[Task],
    failed: Collection[int],
    cores: int,
    deadline: float,
) -> Outcomes:
    waiting, lock = list(tasks), threading.Lock()
    holders: dict[int, set[int]] = defaultdict(set)
    finished: SimpleQueue[tuple[Task, Outcome | BaseException | None]] = SimpleQueue()

    def take(hand: int) -> Task | None:
        with lock:
            if not waiting:
                return None
            # A worker stays with the folds whose shared steps it holds, while they have work.
            own = (t for t in waiting if hand in holders[t.fold] or not holders[t.fold])
            task = next(own, waiting[0])
            waiting.remove(task)
            holders[task.fold].add(hand)
            return task

    def work(hand: int) -> None:
        while task := take(hand):
            try:
                finished.put((task, None if task.candidate in failed else perform(task)))
            except BaseException as error:
                finished.put((task, error))

    try:
        for hand in range(min(cores, len(tasks))):
            # Unlike a pool's threads, daemons do not keep the program from ending.
            threading.Thread(target=work, args=(hand,), name="kdplan", daemon=True).start()
        for _ in tasks:
            task, outcome = finished.get(timeout=seconds_until(deadline))
            if isinstance(outcome, BaseException):
                raise outcome
            if monotonic() > deadline:  # Its learner may have been cut short.
                return
            if outcome is not None:
                yield task, outcome
    except Empty:
        return
    finally:
        with lock:
            waiting.clear()


def seconds_until(deadline: float) -> float | None:
    """Return the timeout for a wait that must end at a deadline."""
    left = max(deadline - monotonic(), 1e-3)
    return left if left < threading.TIMEOUT_MAX else None


def on_dask(
    bench: Bench,
    tasks: list[Task],
    failed: Collection[int],
    client: Any,
    deadline: float,
    *terms: Any,
) -> Outcomes:
    """Perform the tasks on a Dask cluster, on these `terms`: a timeout, and fresh or not."""
    import distributed

    call = uuid4().hex
    futures: dict[Any, Task] = {}
    try:
        # Unlike scattered data, a task's result comes back if every worker that held it is lost.
        packed = client.submit(bytes, bench.packed(), key=f"kdplan-data-{call}")
        for i, task in enumerate(tasks):
            options = {"key": ("kdplan-fold-" + call, i), "priority": -task.candidate}
            futures[client.submit(_perform, call, terms, _Sealed(task), packed, **options)] = task
        timeout = seconds_until(deadline)
        for future in distributed.as_completed(futures, loop=client.loop, timeout=timeout):
            task = futures[future]
            if task.candidate not in failed:
                yield task, _outcome(future)
                if task.candidate in failed:
                    client.cancel([f for f, t in futures.items() if t.candidate == task.candidate])
    except TimeoutError:
        return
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
    timeout, fresh = terms
    crew = _crews.setdefault(call, Crew(timeout, None if fresh else shared_workers()))
    return crew.perform(sealed.task, packed)


def _close(call: str) -> None:
    if crew := _crews.pop(call, None):
        crew.close()
