import re
from pathlib import Path

from kdplan.experience import schema

ROOT = Path(__file__).parents[2]


def test_the_manual_lists_every_table_and_column():
    rows = re.findall(r"(?m)^\| `(\w+)` \| (.*?) \|", (ROOT / "docs" / "experience.md").read_text())
    documented = {table: re.findall(r"\w+", columns) for table, columns in rows}
    assert documented == {name: table.c.keys() for name, table in schema.metadata.tables.items()}
