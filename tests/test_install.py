"""The declared dependencies are those that the code imports. `.ci/install` tries real installs."""

import ast
import os
import shlex
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import kdplan
from tests import extras

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
OPTIONAL = PROJECT["optional-dependencies"]
NEEDED = [*PROJECT["dependencies"], *(line for extra in extras.MODULES for line in OPTIONAL[extra])]
# unified-planning and SQLAlchemy load these.
INDIRECT = {"up-fast-downward", "psycopg"}


def imported_packages():
    for path in (ROOT / "kdplan").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.partition(".")[0]


def test_each_import_is_declared_and_each_dependency_is_imported():
    owners = packages_distributions()
    # IPython is imported only inside a notebook.
    packages = set(imported_packages()) - {"kdplan", "IPython", *sys.stdlib_module_names}
    imported = {canonicalize_name(owners.get(name, [name])[0]) for name in packages}

    assert imported | INDIRECT == {canonicalize_name(Requirement(line).name) for line in NEEDED}


def test_each_dependency_has_a_floor():
    assert [line for line in NEEDED if ">=" not in line] == []


def test_the_package_knows_its_version():
    assert kdplan.__version__ == PROJECT["version"]


@pytest.mark.parametrize(("extra", "job"), extras.JOBS)
def test_a_missing_extra_gives_the_line_that_installs_it(extra, job, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, extras.MODULES[extra], None)
    monkeypatch.setenv("PATH", "")

    command = shlex.split(extras.advised_command(job, tmp_path))

    assert command == [sys.executable, "-m", "pip", "install", *OPTIONAL[extra]]


@pytest.mark.skipif(sys.platform != "linux", reason="The libraries are those of Linux")
def test_a_result_is_saved_where_the_system_lacks_libraries_that_wheels_need(tmp_path):
    for library in ("libgomp.so.1", "libXrender.so.1"):  # The loader finds these first, and fails.
        (tmp_path / library).touch()
    data, out = ROOT / "examples" / "customers.csv", tmp_path / "out"
    options = ["--goal=Classifier", "--target=churned", "--folds=2", "--max-evaluations=3"]

    done = subprocess.run(
        [sys.executable, "-m", "kdplan", "run", data, *options, "--out", out],
        env=os.environ | {"LD_LIBRARY_PATH": str(tmp_path)},
        capture_output=True,
        text=True,
    )

    assert done.returncode == 0, done.stderr
    assert "libgomp1" in done.stdout and "libxrender1" in done.stderr
    assert len(kdplan.load_result(out).output.predict(data)) == len(kdplan.read(data))
    assert "libxrender1" in (out / "report.html").read_text("utf-8")
