import re
from pathlib import Path

import nbformat
from nbclient import NotebookClient

from kdplan.experience import schema

ROOT = Path(__file__).parents[2]


def test_the_manual_lists_every_table_and_column():
    rows = re.findall(r"(?m)^\| `(\w+)` \| (.*?) \|", (ROOT / "docs" / "experience.md").read_text())
    documented = {table: re.findall(r"\w+", columns) for table, columns in rows}
    assert documented == {name: table.c.keys() for name, table in schema.metadata.tables.items()}


def test_the_notebook_draws_all_six_analyses(tmp_path):
    notebook = nbformat.read(ROOT / "notebooks" / "experience.ipynb", as_version=4)
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert sum("<svg" in output.get("data", {}).get("text/html", "") for output in outputs) == 6
    assert not [output for output in outputs if output.output_type in ("error", "stream")]
