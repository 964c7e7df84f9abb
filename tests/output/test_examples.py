import runpy

from .conftest import ROOT


def test_the_example_table_is_what_its_generator_writes(customers, tmp_path):
    runpy.run_path(str(ROOT / "examples" / "make_customers.py"))["write"](tmp_path / "again.csv")
    assert (tmp_path / "again.csv").read_text() == customers.read_text()
