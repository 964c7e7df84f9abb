"""Random tables, written by other libraries in varied dialects, come back as they were."""

import csv
import json
import random
from datetime import datetime, timedelta

import arff
import pandas as pd
import pyarrow as pa
import pytest

from kdplan.data import dates, numbers
from kdplan.data.cells import MARKER, NO_LABEL, matches
from kdplan.data.reading import read
from tests.fuzz.harness import ODD_NUMBERS, ODD_TEXTS, seeds

from .writers import write_xls

WORDS = ["red", "New York", "a,b", "a;b", 'say, "hi"', "it's", "two\nlines", "größe", "漢字", "5%x"]
WORDS += ["None", "a|b", "a\tb", "{x} y", "back\\slash"]


def random_table(rng):
    """Return columns of each kind. The first two rows are full, differ, and settle the spelling."""
    rows, start = rng.choice([3, 8, 30, 600]), datetime(2024, 1, 13)
    makers = {
        "measure": ([1.5, -0.25], lambda: round(rng.gauss(0, 1000), rng.choice([0, 3, 9]))),
        "amount": ([12, 7], lambda: rng.randrange(-(10**9), 10**9)),
        "word": (rng.sample(WORDS, 2), lambda: rng.choice(WORDS[:5] if rows < 600 else WORDS)),
        "code": (["007", "12"], lambda: f"{rng.randrange(9):02}"),
        "day": ([start, start + timedelta(1)], lambda: start + timedelta(rng.randrange(-999, 999))),
    }
    table = {"x": [5, 3, *(rng.randrange(99) for _ in range(rows - 2))]}
    for at, kind in enumerate(rng.choices(list(makers), k=rng.randint(1, 6))):
        (first, make), gaps = makers[kind], rng.choice([0, 0.2])
        rest = [None if rng.random() < gaps else make() for _ in range(rows - 2)]
        table[f"{kind}{rng.choice([' ', '_', ', é'])}{at}"] = first + rest
    return table


def rows_of(table):
    return zip(*table.values(), strict=True)


def write_csv(table, path, rng):
    separator = rng.choice(",;\t|")
    decimal = rng.choice(".,") if separator == ";" else "."
    layout = rng.choice(["%Y-%m-%d", "%Y-%m-%dT%H:%M:%S", "%d/%m/%Y", "%m/%d/%Y %H:%M", "%d %b %Y"])

    def spell(cell):
        if isinstance(cell, float):
            return repr(cell).replace(".", decimal)
        return cell.strftime(layout) if isinstance(cell, datetime) else cell

    with open(path, "w", newline="", encoding=rng.choice(["utf-8", "utf-8-sig"])) as file:
        quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC])
        ending = rng.choice(["\n", "\r\n"])
        writer = csv.writer(file, delimiter=separator, quoting=quoting, lineterminator=ending)
        writer.writerows([table, *(map(spell, row) for row in rows_of(table))])


def write_json(table, path, rng):
    lean, escaped = rng.random() < 0.5, rng.random() < 0.5
    rows = [dict(zip(table, row, strict=True)) for row in rows_of(table)]
    rows = [{k: v for k, v in row.items() if v is not None or not lean} for row in rows]
    parts = rng.choice([rows, [rows]])
    path.write_text(
        "\n".join(json.dumps(p, default=str, ensure_ascii=escaped) for p in parts), "utf-8"
    )


def write_arff(table, path, rng):
    for name in [name for name in table if name.startswith("day")]:  # liac-arff has no dates.
        del table[name]
    attributes = [
        (name, rng.choice(["STRING", sorted(set(cells) - {None})]))
        if isinstance(cells[0], str)
        else (name, "REAL")
        for name, cells in table.items()
    ]
    content = {"relation": "r", "attributes": attributes, "data": list(map(list, rows_of(table)))}
    path.write_text(arff.dumps(content), "utf-8")


def write_sheet(table, path, rng):
    for name, cells in table.items():
        # odfpy's paragraphs lose line breaks, and these writers are slow.
        table[name] = [
            cell.replace("\n", " ") if isinstance(cell, str) else cell for cell in cells[:40]
        ]
    if path.suffix == ".xls":
        write_xls(pd.DataFrame(table), path)
    else:
        corner = {"startrow": rng.randrange(3), "startcol": rng.randrange(2)}
        pd.DataFrame(table).to_excel(path, index=False, **corner)


WRITERS = {
    "t.csv": write_csv,
    "t.jsonl": write_json,
    "t.arff": write_arff,
    "t.parquet": lambda table, path, _: pd.DataFrame(table).to_parquet(path),
    **dict.fromkeys(["t.xlsx", "t.xls", "t.ods"], write_sheet),
}


def listed(features):
    return features.astype(object).where(features.notna(), None).to_dict("list")


@seeds(3, 15)
@pytest.mark.parametrize("name", WRITERS)
def test_table_comes_back(tmp_path, name, seeds):
    for seed in seeds:
        rng = random.Random(seed)
        table = random_table(rng)
        WRITERS[name](table, tmp_path / name, rng)
        data = read(tmp_path / name)
        assert listed(data.features) == table, f"seed {seed}"
        assert listed(data.schema.conform(tmp_path / name)) == table, f"seed {seed}"


def test_file_of_many_blocks_comes_back(tmp_path):
    rng = random.Random(0)
    table = {
        "measure": [rng.random() for _ in range(70_000)],
        "late gap": [*(n % 7 for n in range(69_999)), None],
        "word": [rng.choice(WORDS) + "x" * 50 for _ in range(70_000)],
    }
    write_csv(table, tmp_path / "t.csv", rng)
    assert listed(read(tmp_path / "t.csv").features) == table


@pytest.mark.parametrize("pattern", [MARKER, NO_LABEL, dates.ANY_DATE, *numbers.PATTERNS.values()])
def test_a_text_matches_alone_as_among_many(pattern):
    texts = [
        *ODD_NUMBERS,
        *ODD_TEXTS,
        "N/A",
        "NA\n",
        "\u2013",
        "1.234,5",
        "5 Jan 2024",
        "1/2/24",
        None,
    ]
    among_many = matches(pa.array(texts * 20), pattern)[: len(texts)]
    alone = [matches(pa.array([text], pa.string()), pattern)[0] for text in texts]
    assert alone == among_many.tolist() and any(alone)
