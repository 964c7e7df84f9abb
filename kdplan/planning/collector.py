"""Keeping Python's cycle collector out of the planner's inner loops."""

import gc
from collections.abc import Callable
from typing import TypeVar

_Result = TypeVar("_Result")


def uncollected(work: Callable[..., _Result], *arguments: object) -> _Result:
    """Do some work with the collector paused.

    Planning makes many small objects and no garbage cycles, so each collection would only walk the
    growing heap again.
    """
    was_on = gc.isenabled()
    gc.disable()
    try:
        return work(*arguments)
    finally:
        if was_on:
            gc.enable()
