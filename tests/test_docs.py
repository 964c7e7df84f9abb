"""Every Python example in the docs runs, and so does every notebook."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

ROOT = Path(__file__).parents[1]
PAGES = {path.name: path for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", PAGES[page].read_text("utf-8"), re.M | re.S)


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)])
def test_the_examples_run(page, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    (tmp_path / "page.py").write_text("\n".join(examples(page)), "utf-8")

    done = subprocess.run([sys.executable, "page.py"], cwd=tmp_path, capture_output=True, text=True)

    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    ("name", "drawings", "finding"),
    [
        ("1-planning", 1, "Apriori"),
        ("2-a-table", 1, "log_loss"),
        ("3-genomics", 1, "inflammatory response (GO:0006954)"),
        ("4-cad", 1, ":-"),
        ("5-experience", 6, "made-up 9"),
    ],
)
def test_a_notebook_runs_and_draws(name, drawings, finding, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    (tmp_path / "notebooks").mkdir()
    notebook = nbformat.read(ROOT / "notebooks" / f"{name}.ipynb", as_version=4)
    place = {"metadata": {"path": str(tmp_path / "notebooks")}}

    NotebookClient(notebook, timeout=300, resources=place).execute()

    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    shown = [" ".join(map(str, output.get("data", {}).values())) for output in outputs]
    assert sum("<svg" in page for page in shown) >= drawings
    assert finding in " ".join([*shown, *(output.get("text", "") for output in outputs)])
    # IPython catches an error in a rich display, and shows it without failing the cell.
    assert not [output for output in outputs if output.output_type == "error"]
