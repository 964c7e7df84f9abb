"""Time each feature through Python, the command line and a notebook, with its peak memory.

    python benchmarks/everything.py [PART OF A FEATURE'S NAME ...]

Each runs on a small input, a large one and one of ten times that size. Python and the command line
start a fresh process, so they pay for the imports. The notebook's kernel has run the cell once
before, on the small input, and its time includes making the display. No run sees what an earlier
one wrote. It needs the `test` extra, and Java.
"""

import os
import shlex
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from time import perf_counter

from features import FEATURES, Feature
from jupyter_client import KernelManager
from watching import watch, watching

_EVERY = 0.02  # Seconds between two looks at the memory.


@contextmanager
def _copy(inputs: Path) -> Iterator[None]:
    """Work in a copy of the inputs. The cache of ontologies is among them."""
    work = inputs.with_name("work")
    with chdir(shutil.copytree(inputs, work)):
        yield
    shutil.rmtree(work)


def _process(inputs: Path, *arguments: str) -> tuple[float, float]:
    with _copy(inputs):
        began = perf_counter()
        _, peak = watch([sys.executable, *arguments], _EVERY)
        return perf_counter() - began, peak


@contextmanager
def _notebook(folder: Path):
    manager = KernelManager(transport="ipc", ip=str(folder / "kernel"))
    manager.start_kernel()
    client = manager.client()
    client.start_channels()
    client.wait_for_ready()

    def execute(code: str) -> None:
        reply = client.execute_interactive(code, output_hook=lambda message: None)["content"]
        if reply["status"] != "ok":
            raise RuntimeError(reply["evalue"])

    def cell(inputs: Path, code: str) -> tuple[float, float]:
        with _copy(inputs), watching(manager.provisioner.pid, _EVERY) as peak:
            execute(f"import os\nos.chdir({os.getcwd()!r})\n%reset -f\nimport kdplan")
            began = perf_counter()
            execute(code)
            return perf_counter() - began, peak()

    try:
        yield cell
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


def measure(feature: Feature, folder: Path) -> Iterator[list[str]]:
    """Yield a row of the table for each size."""
    os.environ["KDPLAN_CACHE"] = str(folder / "work" / "cache")
    with _notebook(folder) as cell:
        before = None
        for size in (feature.small, feature.large, 10 * feature.large):
            inputs, code = folder / str(size), feature.code.format(size=size)
            (folder / "work").mkdir()
            with chdir(folder / "work"):
                feature.write(size)
            (folder / "work").rename(inputs)
            if size == feature.small:
                cell(inputs, code)
            words = shlex.split((feature.command or "").format(size=size))
            figures = [
                _process(inputs, "-c", f"import kdplan\n{code}"),
                _process(inputs, "-m", "kdplan", *words) if words else None,
                cell(inputs, code),
            ]
            growth = f"{figures[2][0] / before:.1f}" if size > feature.large else ""
            before = figures[2][0]
            cells = [f"{each[0]:.2f} s, {each[1]:.0f}" if each else "" for each in figures]
            yield [
                feature.name * (size == feature.small),
                f"{size:,} {feature.unit}",
                *cells,
                growth,
            ]


def main(wanted: list[str]) -> None:
    print("| Feature | Size | Python, MiB | Command line, MiB | Notebook, MiB | Growth |")
    print("|---|---|--:|--:|--:|--:|")
    for feature in FEATURES:
        if not wanted or any(part.lower() in feature.name.lower() for part in wanted):
            with tempfile.TemporaryDirectory() as folder:
                for row in measure(feature, Path(folder)):
                    print("|", " | ".join(row), "|", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
