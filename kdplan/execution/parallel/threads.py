"""Keep threads in bounds: those of BLAS and OpenMP within the cores, and folds within the time."""

import ctypes
import sys
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cache
from typing import Any

import sklearn  # noqa: F401  Its OpenMP must be loaded before the libraries are listed.
from threadpoolctl import ThreadpoolController

_PREFIXES = ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMBA", "NUMEXPR")
ONE_THREAD = {f"{prefix}_NUM_THREADS": "1" for prefix in _PREFIXES} | {
    "VECLIB_MAXIMUM_THREADS": "1"
}
# Seconds in which a learner that watches the clock can stop, and free its memory, by itself.
_COURTESY = 0.3
_AGAIN = 0.05  # Seconds until an interruption that was swallowed is repeated.


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()


def limited(cores: int) -> AbstractContextManager[Any]:
    """Limit OpenMP to some cores, and BLAS to one: its sums depend on the number of threads."""
    return _libraries().limit(limits={"blas": 1, "openmp": cores})


def limit_thread(cores: int) -> None:
    """Limit OpenMP in a new thread, for good. Its setting, unlike that of BLAS, is the thread's."""
    _libraries().limit(limits=cores, user_api="openmp")


class _Stopped(BaseException):
    """Ends a call whose answer nobody waits for. scikit-learn would catch a KeyboardInterrupt."""


class _Quiet:
    """Takes up a `_Stopped` that struck in a destructor or a callback, where Python only prints."""

    def __init__(self, others: Callable[[Any], Any]) -> None:
        self._others = others

    def __call__(self, unraisable: Any) -> None:
        if unraisable.exc_type is _Stopped:
            _this_thread.calls.interrupt_after(_AGAIN, {threading.get_ident()})
        else:
            self._others(unraisable)


_this_thread = threading.local()


class Interruptible:
    """Calls in threads that `close` stops, as Ctrl-C would: when they next run Python code."""

    def __init__(self) -> None:
        self._running: set[int] = set()
        self._lock, self._closed = threading.Lock(), False

    def run(self, work: Callable[..., Any], *arguments: Any) -> Any:
        _this_thread.calls = self
        try:
            with self._lock:
                if self._closed:
                    raise _Stopped
                self._running.add(threading.get_ident())
            return work(*arguments)
        finally:
            with self._lock:
                self._running.discard(threading.get_ident())
                _raise_in(threading.get_ident(), None)  # Withdraws one that has not struck yet.

    def close(self) -> None:
        with self._lock:
            self._closed = True
            if self._running:
                self.interrupt_after(_COURTESY, set(self._running))

    def interrupt_after(self, seconds: float, threads: set[int]) -> None:
        timer = threading.Timer(seconds, self._interrupt, [threads])
        timer.daemon = True
        timer.start()

    def _interrupt(self, threads: set[int]) -> None:
        with self._lock:
            for thread in threads & self._running:
                if not isinstance(sys.unraisablehook, _Quiet):
                    sys.unraisablehook = _Quiet(sys.unraisablehook)
                _raise_in(thread, ctypes.py_object(_Stopped))


def _raise_in(thread: int, error: Any) -> None:
    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), error)
