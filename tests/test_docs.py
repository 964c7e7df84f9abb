"""Every Python example in the docs runs, and so does every notebook."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from tests.cases import briefly

ROOT = Path(__file__).parents[1]
PAGES = {path.name: path for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
# The least number of pictures in each notebook, and something that it must find.
NOTEBOOKS = {
    "1-planning": (7, "(:action Apriori"),
    "2-a-table": (6, "log_loss"),
    "3-genomics": (4, "inflammatory response (GO:0006954)"),
    "4-cad": (5, ":-"),
    "5-your-own-algorithm": (5, "a port that nothing can fill"),
    "6-experience": (6, "narrow table ends in SVC"),
}


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", PAGES[page].read_text("utf-8"), re.M | re.S)


RUNNABLE = [page for page in PAGES if examples(page)]
SLOW = {"experience.md", "parallel.md", "results.md", "search.md", "selection.md"}


@pytest.mark.parametrize("page", briefly(RUNNABLE, default=set(RUNNABLE) - SLOW))
def test_the_examples_run(page, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    (tmp_path / "page.py").write_text("\n".join(examples(page)), "utf-8")

    done = subprocess.run([sys.executable, "page.py"], cwd=tmp_path, capture_output=True, text=True)

    assert done.returncode == 0, done.stderr


def test_no_notebook_is_left_out():
    assert {path.stem for path in ROOT.glob("notebooks/*.ipynb")} == set(NOTEBOOKS)


@pytest.mark.parametrize("name", briefly(NOTEBOOKS, default=["1-planning", "4-cad"]))
def test_a_notebook_runs_and_draws(name, tmp_path):
    drawings, finding = NOTEBOOKS[name]
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    (tmp_path / "notebooks").mkdir()
    notebook = nbformat.read(ROOT / "notebooks" / f"{name}.ipynb", as_version=4)
    place = {"metadata": {"path": str(tmp_path / "notebooks")}}

    NotebookClient(notebook, timeout=300, resources=place).execute()

    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    shown = [" ".join(map(str, output.get("data", {}).values())) for output in outputs]
    assert sum(page.count("data:image/svg+xml") for page in shown) >= drawings
    assert finding in " ".join([*shown, *(output.get("text", "") for output in outputs)])
    # IPython catches an error in a rich display, and shows it without failing the cell.
    assert not [output for output in outputs if output.output_type == "error"]
