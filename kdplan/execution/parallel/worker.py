"""What runs inside a worker process."""

import os
import pickle
import signal
import threading
import time
import warnings
from typing import TYPE_CHECKING

from joblib.externals.loky import process_executor

if TYPE_CHECKING:
    from kdplan.execution.parallel.work import Bench, Outcome, Task

_bench: "Bench | None" = None


def start(parent: int) -> None:
    """Leave Ctrl-C to the parent, and never outlive it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_follow, args=(parent,), daemon=True).start()
    # loky would take the data and the cache for a leak, and restart the process.
    process_executor._MAX_MEMORY_LEAK_SIZE = float("inf")


def _follow(parent: int) -> None:
    while os.name != "posix" or os.getppid() == parent:
        time.sleep(1)
    os._exit(1)


def load(packed: bytes | None) -> None:
    """Take the bench of a call or, given None, let go of it."""
    from kdplan.operators.registry import implementations, register

    global _bench
    implementations()  # Importing them now keeps that time out of the first fold's limit.
    _bench = None if packed is None else pickle.loads(packed)
    for name, implementation in _bench.operators.items() if _bench else ():
        register(name)(implementation)


def perform(task: "Task") -> "Outcome | None":
    """Perform a task. Return None if there is no bench, as after a long rest."""
    with warnings.catch_warnings(action="ignore"):
        return _bench.perform(task) if _bench else None
