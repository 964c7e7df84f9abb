"""The peak memory of a process and its children."""

import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from threading import Event, Thread

import psutil


@contextmanager
def watching(pid: int, every: float) -> Iterator[Callable[[], float]]:
    """Look every so many seconds. What is yielded returns the most MiB seen so far."""
    process, seen, done = psutil.Process(pid), [0], Event()

    def look() -> None:
        while True:
            with suppress(psutil.NoSuchProcess):
                family = [process, *process.children(recursive=True)]
                seen.append(sum(member.memory_info().rss for member in family))
            if done.wait(every):
                return

    Thread(target=look).start()
    try:
        yield lambda: max(seen) / 2**20
    finally:
        done.set()


def watch(command: list, every: float) -> tuple[str, float]:
    """Run a command. Return its output and its peak MiB."""
    with tempfile.TemporaryFile("w+") as output:
        process = subprocess.Popen(command, stdout=output)
        with watching(process.pid, every) as peak:
            if process.wait():
                raise subprocess.CalledProcessError(process.returncode, command)
        output.seek(0)
        return output.read(), peak()
