import io
import re
import sys
from html import unescape

import numpy as np
import pandas as pd
from scipy import sparse

import kdplan
from kdplan.display.dataset import to_html
from kdplan.display.status import status_line
from kdplan.display.tables import TextTable


def cells(page):
    rows = re.findall("<tr>(.*?)</tr>", page)
    return [[unescape(text) for text in re.findall(r"<t[dh][^>]*>([^<]*)", row)] for row in rows]


def test_a_table_keeps_long_rules_whole_and_says_what_it_cut():
    rule = "a < 1 and " * 30 + "<b>"
    table = TextTable.of(pd.DataFrame({"rule": [rule] * 1200, "p": 1e-9}), most_rows=1)
    assert cells(table.to_html()) == [["rule", "p"], [rule, "1.00e-09"]]
    assert table.to_text("Rules").splitlines()[::2] == [
        "Rules (the first 1 of 1,200 rows)",
        f"  {rule}  1.00e-09",
    ]


def test_a_dataset_shows_each_columns_kind_gaps_and_values():
    frame = pd.DataFrame(
        {
            "<i>size": [1.5, None, 20.0, 3.0] * 5,
            "day": pd.date_range("2024-01-01", periods=20),
            "y": ["<b>", "no"] * 10,
        }
    )
    assert cells(to_html(kdplan.read(frame, target="y")))[1:] == [
        ["y", "target", "0", "<b>, no"],
        ["<i>size", "numbers", "5", "1.5 to 20"],
        ["day", "dates", "0", "2024-01-01 to 2024-01-20"],
    ]


def test_a_wide_or_sparse_dataset_stays_short():
    matrix = np.random.default_rng(0).random((30, 500))
    wide, thin = (to_html(kdplan.read(each)) for each in (matrix, sparse.csr_array(matrix)))
    assert len(cells(wide)) == 21 and "500 features" in wide
    assert not cells(thin) and "500 sparse features" in thin


def test_outside_a_notebook_progress_goes_to_stderr(monkeypatch):
    monkeypatch.setattr(sys, "stderr", io.StringIO())
    assert status_line() is sys.stderr


def test_in_a_notebook_a_closed_bar_leaves_nothing():
    import nbformat
    from nbclient import NotebookClient

    start = (
        "from tqdm import tqdm; from kdplan.display.status import status_line\n"
        "bar = tqdm(desc='Trying', total=2, leave=False, file=status_line())\n"
    )
    sources = start + "kept = bar", start + "bar.close()"
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
    NotebookClient(notebook).execute()
    (running,), (closed,) = (cell.outputs for cell in notebook.cells)
    assert running.data["text/plain"].startswith("Trying:") and closed.data == {"text/plain": ""}
