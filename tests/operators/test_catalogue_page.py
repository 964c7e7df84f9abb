import runpy
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"


def test_the_catalogue_page_is_current():
    page = runpy.run_path(str(DOCS / "make_catalogue.py"))["page"]()
    stored = (DOCS / "catalogue.md").read_text(encoding="utf-8")
    assert stored == page, "Run: python docs/make_catalogue.py"
