"""Which files the user's own operators read, so that a recorded score never outlives their change.

Python reports each file that it opens to an audit hook. A library that opens one by itself goes
unseen, so `code.identify` adds those that an operator mentions.
"""

import os
import sys
import sysconfig
import threading
from collections import ChainMap
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from kdplan.execution.parallel.code import own_modules

Stamps = dict[str, str]  # By absolute path.

WRITTEN = "written"  # In place of a stamp: the file is an output.
_REMOTE = {"(a server)": "asked"}  # It never has this stamp, so what came from it is never reused.
_WRITING = os.O_WRONLY | os.O_TRUNC | os.O_APPEND | os.O_EXCL
_this_thread = threading.local()


def stamps(paths: Iterable[str]) -> Stamps:
    """Return for each file a text that changes when the file does."""
    return {path: _stamp(path) for path in paths}


def merged(parts: Iterable[Stamps]) -> Stamps:
    """Join stamps. Each file keeps its first."""
    return dict(ChainMap(*parts))


@contextmanager
def watching() -> Iterator[Stamps]:
    """Gather the files that this thread opens, and those of the user's modules."""
    _listen()
    found = _this_thread.found = Stamps()
    try:
        yield found
    finally:
        _this_thread.found = None
    found |= stamps(own_modules())


def _stamp(path: str) -> str:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return "absent"
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


@cache  # A hook cannot be taken away again, so it is added only when it is needed.
def _listen() -> None:
    libraries = [sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")]
    folders = [*libraries, str(Path(__file__).parents[2]), "/proc", "/sys", "/dev"]
    aside = tuple(os.path.join(folder, "") for folder in folders)
    events = {"open", "sqlite3.connect", "os.listdir", "os.scandir", "socket.connect"}

    def hear(event: str, arguments: tuple[Any, ...]) -> None:
        if event not in events or (found := getattr(_this_thread, "found", None)) is None:
            return
        if event == "socket.connect":
            found |= _REMOTE
        elif isinstance(arguments[0], str | bytes | os.PathLike):
            path = os.path.abspath(os.fsdecode(arguments[0]))
            imports = "__pycache__" in path or path in map(os.path.abspath, sys.path)
            if event == "open" and arguments[2] & _WRITING:
                found.setdefault(path, WRITTEN)
            elif not (imports or path.startswith(aside) or path in found):
                found[path] = _stamp(path)

    sys.addaudithook(hear)
