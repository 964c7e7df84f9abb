import runpy
import shutil
import subprocess
from pathlib import Path

import pytest

CAD = Path(__file__).parents[2] / "examples" / "cad"


@pytest.fixture
def prolog(tmp_path):
    """Load a program in SWI-Prolog, run a goal, and return the lines that it prints."""
    if not shutil.which("swipl"):
        pytest.skip("SWI-Prolog is not installed")

    def run(program, goal):
        file = tmp_path / "oracle.txt"
        file.write_text(f"{program}\nmain :- {goal}.\n", encoding="utf-8")
        command = ["swipl", "-q", "-g", "main", "-t", "halt", "-s", str(file)]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=60)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout.splitlines()

    return run


@pytest.fixture
def write(tmp_path):
    def save(name, text):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return save


@pytest.fixture(scope="session")
def cad():
    return CAD


@pytest.fixture(scope="session")
def make_designs():
    return runpy.run_path(str(CAD / "make_designs.py"))["make_designs"]
