import runpy
import shutil

import nbformat
import pytest
from nbclient import NotebookClient

from .conftest import ROOT


def test_the_example_table_is_what_its_generator_writes(customers, tmp_path):
    runpy.run_path(str(ROOT / "examples" / "make_customers.py"))["write"](tmp_path / "again.csv")
    assert (tmp_path / "again.csv").read_text() == customers.read_text()


@pytest.mark.parametrize(
    ("name", "shows"), [("1-planning", "image/svg+xml"), ("2-a-table", "text/html")]
)
def test_a_notebook_runs_and_draws(name, shows, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    (tmp_path / "notebooks").mkdir()
    notebook = nbformat.read(ROOT / "notebooks" / f"{name}.ipynb", as_version=4)
    place = {"metadata": {"path": str(tmp_path / "notebooks")}}
    NotebookClient(notebook, timeout=300, resources=place).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any("<svg" in output.get("data", {}).get(shows, "") for output in outputs)
    # IPython catches an error in a rich display, and shows it without failing the cell.
    assert not [output for output in outputs if output.output_type == "error"]
