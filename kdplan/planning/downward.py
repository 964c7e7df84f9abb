"""Fast Downward, run on the exported files themselves.

unified-planning would parse them and write them again, in time that grows with the cube of the
number of algorithms: minutes for a task that Fast Downward solves in seconds.
"""

import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from kdplan.errors import LimitError, TaskError
from kdplan.planning.pddl.export import Pddl

NAME = "fast-downward"
_UNSOLVABLE = (10, 11, 12)  # Exit codes. A* is complete, so the last is a proof too.
_OPTIONS = (
    # Nothing is ever deleted, so there are no invariants to find.
    *("--translate-options", "--invariant-generation-max-candidates", "0"),
    *("--search-options", "--search", "astar(lmcut())"),
)


def cheapest_plan(pddl: Pddl) -> list[list[str]] | None:
    """Return each step as its action and arguments, or None if there is no plan."""
    package = find_spec("up_fast_downward")
    if package is None or package.origin is None:
        raise TaskError(
            "Fast Downward is not installed. Run: pip install up-fast-downward. It has no build "
            "for Linux on Arm."
        )
    driver = Path(package.origin).parent / "downward" / "fast-downward.py"
    with TemporaryDirectory() as folder:
        Path(folder, "domain.pddl").write_text(pddl.domain, encoding="utf-8")
        Path(folder, "problem.pddl").write_text(pddl.problem, encoding="utf-8")
        command = [sys.executable, str(driver), "domain.pddl", "problem.pddl", *_OPTIONS]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        if done.returncode in _UNSOLVABLE:
            return None
        if done.returncode:
            said = (done.stderr.strip() or done.stdout.strip()).rpartition("\n")[2]
            raise LimitError(
                f"Limit reached: Fast Downward stopped with code {done.returncode} and no plan "
                f"({said}). Try the built-in planner."
            )
        lines = Path(folder, "sas_plan").read_text(encoding="utf-8").splitlines()
    return [line.strip("()").split() for line in lines if not line.startswith(";")]
