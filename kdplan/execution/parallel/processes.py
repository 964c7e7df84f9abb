"""Worker processes that can hang or die without harm to the others.

A pool of several processes breaks as a whole when one dies, and cannot stop just one. So each
worker is a loky pool of one. loky never imports `__main__`, so a script needs no guard.
"""

import multiprocessing
import os
import threading
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import wait
from contextlib import contextmanager, suppress
from multiprocessing.util import Finalize
from time import perf_counter

from joblib.externals import loky

from kdplan.errors import RunError
from kdplan.execution.parallel import worker
from kdplan.execution.parallel.threads import ONE_THREAD
from kdplan.execution.parallel.work import Outcome, Task

IDLE_SECONDS = 300

# Starting a worker takes seconds, so those at rest serve later calls of the same process.
_resting: dict[int, list["_Worker"]] = defaultdict(list)
_starting = threading.Lock()


class _Worker:
    def __init__(self) -> None:
        self.pool = loky.ProcessPoolExecutor(
            1,
            timeout=IDLE_SECONDS,
            initializer=worker.start,
            initargs=(os.getpid(),),
            env=ONE_THREAD,
        )
        self.loaded = False
        # Also called at exit: a child of multiprocessing would wait for its own children.
        self.kill = Finalize(self, self.pool.shutdown, (True, True), exitpriority=20)

    def perform(self, task: Task, packed: bytes, timeout: float | None) -> Outcome:
        while True:
            if not self.loaded:  # Starting and loading do not count against the time limit.
                with _parenthood():
                    loading = self.pool.submit(worker.load, packed)
                loading.result()
            with _parenthood():
                performing = self.pool.submit(worker.perform, task)
            outcome = performing.result(timeout)
            self.loaded = outcome is not None
            if outcome is not None:
                return outcome


@contextmanager
def _parenthood() -> Iterator[None]:
    """Let a daemon, such as a Dask worker, have children. Ours end when their parent does."""
    with _starting:
        process = multiprocessing.current_process()
        daemon, process.daemon = process.daemon, False
        try:
            yield
        finally:
            process.daemon = daemon


Resting = list[_Worker]


def shared_workers() -> Resting:
    """Return the workers at rest that any call may hire. None has run a user's own code."""
    return _resting[os.getpid()]


def start_workers(resting: Resting, count: int, timeout: float | None) -> None:
    """Wait until the workers that a crew would hire next have started."""
    resting[:0] = [_Worker() for _ in range(count - len(resting))]
    starting = []
    for hand in resting[-count:]:
        with suppress(loky.BrokenProcessPool), _parenthood():
            starting.append(hand.pool.submit(worker.load, None))
    wait(starting, timeout)


def dismiss(resting: Resting) -> None:
    """End some workers."""
    while resting:
        resting.pop().kill()


class Crew:
    """The workers of one call on one machine: one for each thread that asks.

    They are hired from those `resting` and go back there, or with None are new and then ended.
    """

    def __init__(self, timeout: float | None, resting: Resting | None) -> None:
        self._timeout = timeout
        self._resting = [] if resting is None else resting
        self._fresh, self._closed, self._lock = resting is None, False, threading.Lock()
        self._workers: dict[int, _Worker] = {}
        self._busy: set[int] = set()

    def perform(self, task: Task, packed: bytes) -> Outcome:
        """Perform a task in this thread's worker. A first death may not be the task's fault."""
        outcome = self._attempt(task, packed)
        return self._attempt(task, packed) if outcome.status == "died" else outcome

    def _attempt(self, task: Task, packed: bytes) -> Outcome:
        thread, began = threading.get_ident(), perf_counter()
        with self._lock:
            if self._closed:
                return Outcome(status="died", error=RunError("The run was stopped."))
            hand = self._workers[thread] = self._workers.get(thread) or self._hire()
            self._busy.add(thread)
        try:
            return hand.perform(task, packed, self._timeout)
        except Exception as error:
            with self._lock:
                self._workers.pop(thread, None)
            hand.kill()
            return self._failure(error, perf_counter() - began)
        finally:
            self._busy.discard(thread)

    def _hire(self) -> _Worker:
        try:
            return self._resting.pop()
        except IndexError:
            return _Worker()

    def _failure(self, error: Exception, seconds: float) -> Outcome:
        if isinstance(error, TimeoutError) and self._timeout is not None:
            late = f"A fold was stopped after {self._timeout:g} s. Raise fold_timeout to wait."
            return Outcome(seconds=self._timeout, status="timeout", error=RunError(late))
        if isinstance(error, loky.BrokenProcessPool):
            code = str(error).partition("exit codes of the workers are ")[2].split("\n")[0]
            cause = (
                f"Its process died twice (exit code {code.strip('{}. ') or 'unknown'}). It may "
                "have crashed, or run out of memory: a lower n_jobs needs less."
            )
        else:
            cause = (
                f"A worker could not take it on: {type(error).__name__}: {error}. Workers must "
                "be able to import the modules that your operators use."
            )
        return Outcome(seconds=seconds, status="died", error=RunError(cause))

    def close(self) -> None:
        """Stop the workers that are still busy, and have the others drop the data."""
        with self._lock:
            self._closed = True
            workers, self._workers, busy = self._workers, {}, set(self._busy)
        for thread, hand in workers.items():
            if self._fresh or thread in busy:
                hand.kill()
                continue
            with suppress(loky.BrokenProcessPool), _parenthood():
                hand.pool.submit(worker.load, None)
                hand.loaded = False
                self._resting.append(hand)
