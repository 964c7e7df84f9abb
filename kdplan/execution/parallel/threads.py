"""Keep the threads of BLAS and OpenMP within the cores that were asked for."""

from contextlib import AbstractContextManager
from functools import cache
from typing import Any

import sklearn  # noqa: F401  Its OpenMP must be loaded before the libraries are listed.
from threadpoolctl import ThreadpoolController

_PREFIXES = ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMBA", "NUMEXPR")
ONE_THREAD = {f"{prefix}_NUM_THREADS": "1" for prefix in _PREFIXES} | {
    "VECLIB_MAXIMUM_THREADS": "1"
}


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()


def limited(cores: int) -> AbstractContextManager[Any]:
    """Limit OpenMP to some cores, and BLAS to one: its sums depend on the number of threads."""
    return _libraries().limit(limits={"blas": 1, "openmp": cores})


def limit_thread(cores: int) -> None:
    """Limit OpenMP in a new thread, for good. Its setting, unlike that of BLAS, is the thread's."""
    _libraries().limit(limits=cores, user_api="openmp")
