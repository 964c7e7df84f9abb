"""A damaged table is read or refused with kdplan's own error, in training and as new data."""

import gzip
import io
import random
import zipfile
from dataclasses import fields
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import kdplan
from kdplan.cli import main
from kdplan.data.options import Options
from kdplan.errors import KdplanError
from tests.data.writers import write_xls
from tests.fuzz.harness import ODD_NUMBERS, ODD_TEXTS, cpu_bound, fuzz, seeds

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

FRAME = pd.DataFrame(
    {
        "when": pd.to_datetime(["2024-01-05", "2024-02-17", "2024-03-25", "2024-04-02"]),
        "city": ["Zürich", "New York", "007", "Zürich"],
        "amount": [1234.5, 22.25, -3.75, None],
        "y": [1, 0, 1, 0],
    }
)
SCHEMA = kdplan.read(FRAME, target="y").schema
TEXTS = {
    "plain.csv": FRAME.to_csv(index=False),
    "spreadsheet.csv": (
        "sep=;\r\nSales;;;\r\n\r\nwhen;city;amount;y\r\n;;EUR;n\r\n"
        '25.01.2024 08:30;"Zürich; CH";1.234,5 €;1\r\n17.02.2024 09:00;TRUE;(22,25) €;0\r\n'
        "03.03.2024 10:15;Oslo;n/a;1\r\n04.04.2024 11:00;Oslo;3,5 €;0\r\n;Total;1215,75;2\r\n"
    ),
    "dates.tsv": (
        "when\tcity\tamount\ty\n2024-01-05T08:30:00+01:00\t1/31/24 8:30 PM\tJan 5, 2024\t1.5\n"
        "2024-07-05 08:30:00.25Z\t2/3/24 9:00 AM\t17-Feb-2024\t2\n2024-08\t\tMarch 2024\t3\n"
    ),
    "dense.arff": (
        "% sales\n@relation r\n@attribute when date 'yyyy-MM-dd HH:mm'\n@attribute city string\n"
        "@attribute amount numeric\n@attribute y {1,0}\n@data\n'2024-01-05 08:30',Oslo,1.5,1\n"
        "'2024-02-17 09:00','it\\'s',?,0\n?,Oslo,3,1,{1}\n"
    ),
    "sparse.arff": (
        "@relation r\n@attribute when date\n@attribute city {a,b}\n@attribute amount real\n"
        "@attribute y integer\n@data\n{0 2024-01-05T08:30:00,2 1.5}\n{0 ?,1 b,3 1}\n"
    ),
    "flat.jsonl": FRAME.to_json(orient="records", lines=True, date_format="iso"),
    "nested.json": '[{"a": {"b": 1, "c": [1, {"d": 2}]}, "y": 1}, {"a": {"b": 2.5}, "y": 0}]',
}


def written(write):
    write(buffer := io.BytesIO())
    return buffer.getvalue()


def reader(sample, path):
    """Return a function that reads a file as new data for the sample, and as training data."""
    path.write_bytes(sample)
    schema = kdplan.read(path, target="y").schema

    def read(path):
        for use in (
            schema.conform,
            lambda path: kdplan.read(path, target="y").schema.conform(path),
        ):
            try:
                use(path)
            except KdplanError:
                if path.read_bytes() == sample:
                    raise

    return read


@seeds(4, 25)
@pytest.mark.parametrize("name", TEXTS)
def test_damaged_text(tmp_path, name, seeds):
    sample = TEXTS[name].encode()
    fuzz(reader(sample, tmp_path / name), sample, tmp_path / name, seeds)


BINARIES = {
    "t.parquet": lambda file: FRAME.to_parquet(file, compression=None),
    "t.xlsx": lambda file: FRAME.to_excel(file, index=False),
    "t.xls": lambda file: write_xls(FRAME, file),
    "t.csv.gz": lambda file: file.write(gzip.compress(TEXTS["plain.csv"].encode(), mtime=0)),
}


@seeds(4, 40)
@pytest.mark.parametrize("name", BINARIES)
def test_damaged_binary(tmp_path, name, seeds):
    sample = written(BINARIES[name])
    fuzz(reader(sample, tmp_path / name), sample, tmp_path / name, seeds)


@seeds(4, 40)
@pytest.mark.parametrize(
    ("name", "engine", "part"),
    [("t.xlsx", "openpyxl", "xl/worksheets/sheet1.xml"), ("t.ods", "odf", "content.xml")],
)
def test_damaged_sheet_in_a_sound_archive(tmp_path, name, engine, part, seeds):
    sample = written(lambda file: FRAME.to_excel(file, index=False, engine=engine))
    original = zipfile.ZipFile(io.BytesIO(sample))

    def pack(xml):
        with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
            for member in original.namelist():
                archive.writestr(member, xml if member == part else original.read(member))
        return buffer.getvalue()

    fuzz(reader(sample, tmp_path / name), original.read(part), tmp_path / name, seeds, pack=pack)


@seeds(8, 80)
@pytest.mark.parametrize(
    ("sample", "form"),
    [
        ('tea,"whole milk"\ntea\njam,tea,whole milk\n', True),
        ("1 2 30\n2 4\n", True),
        ("tea;jam\n1;0\n0;1\n1;1\n", True),
        ("order,item\n1,tea\n1,jam\n2,tea\n", ("order", "item")),
    ],
)
def test_damaged_baskets(tmp_path, sample, form, seeds):
    fuzz(lambda path: kdplan.read(path, baskets=form), sample, tmp_path / "b.csv", seeds)


@pytest.mark.thorough
@seeds(2, 8)
def test_damaged_file_for_a_model_and_the_command_line(tmp_path, capsys, seeds):
    data = kdplan.read(pd.concat([FRAME] * 5), target="y")
    result = kdplan.run(data, "Classifier", use=["LinearAlgorithm"], folds=2, max_evaluations=1)
    result.save(tmp_path / "result")

    def predict(path):
        status = main(["predict", str(tmp_path / "result"), str(path)])
        assert status == 0 or capsys.readouterr().err.splitlines()[-1].startswith("kdplan: ")
        assert np.isfinite(result.output.predict_proba(path)).all() and status == 0

    fuzz(predict, TEXTS["plain.csv"], tmp_path / "new.csv", seeds)


FAMILIES = [
    [0, 1, -7, 2**53 + 1, 2**63, 2**64, 10**400, -(10**5000)],
    [1.5, -0.0, 1e308, -1e308, 5e-324, float("inf"), np.float32(0.1), np.float16(2), 10**400],
    [Decimal("1.10"), Decimal("1e500"), Decimal("NaN"), Fraction(1, 3), 1j, True, np.True_],
    [datetime.min, datetime.max, datetime(2024, 1, 5), datetime(2024, 1, 5, tzinfo=UTC)],
    [datetime.min.replace(tzinfo=UTC), pd.Timestamp("2024-03-31 01:30", tz="Europe/Paris")],
    [date.min, date(2024, 1, 5), time(8, 30), np.datetime64("300000-01-01"), pd.Period("2024")],
    [timedelta.max, timedelta(1), pd.Timedelta(1), np.timedelta64(1, "Y")],
    [[1], (), {"a": 1}, {1}, b"\xff", np.arange(2), object, pd.Interval(0, 1), "\ud800"],
    ODD_NUMBERS,
    ODD_TEXTS,
    ["0001-01-01", "9999-12-31 23:59:59-12:00", "2024-02-30", "31/12/9999", "2024-01-05 25:00"],
]


def odd_column(rng):
    pool = [*rng.choice(FAMILIES), *rng.choice([[], [], [], rng.choice(FAMILIES)])]
    pool = [*rng.sample(pool, 2), rng.choice([*pool, None, np.nan, pd.NA, pd.NaT])]
    return [rng.choice(pool) for _ in range(4)]


@seeds(25, 400)
def test_odd_values_in_memory(seeds):
    schema = SCHEMA
    for seed in seeds:
        rng = random.Random(seed)
        cells, name = odd_column(rng), rng.choice(schema.names())
        columns = {**FRAME.to_dict("list"), name: cells}
        source = rng.choice(
            [
                columns,
                [
                    dict(zip(columns, row, strict=True))
                    for row in zip(*columns.values(), strict=True)
                ],
                FRAME.assign(**{name: pd.Series(cells, dtype=object)}),
            ]
        )
        role = {rng.choice(["target", "groups", "time"]): rng.choice([name, cells])}
        kinds = {name: rng.choice(["numbers", "categories", "dates", "text"])}
        options = rng.choice([{"target": "y"}, role, role, {"kinds": kinds}])
        with cpu_bound(20):
            for use, keywords in ((schema.conform, {}), (kdplan.read, options)):
                try:
                    use(source, **keywords)
                except KdplanError:
                    pass
                except Exception as error:
                    error.add_note(f"The seed is {seed}.")
                    raise


CARELESS = [0, -1, 1.5, 10**30, True, "", "y", b"y", [], ["y", "y"], [[1]], {"y"}, {"y": []}, len]


@pytest.mark.parametrize(
    "option",
    ["target", "groups", "time", "baskets", "drop", "kinds", *(f.name for f in fields(Options))],
)
def test_careless_option(tmp_path, option):
    path = tmp_path / ("t.xlsx" if option == "sheet" else "t.csv")
    (FRAME.to_excel if option == "sheet" else FRAME.to_csv)(path, index=False)
    refusals = 0
    for value in CARELESS:
        try:
            kdplan.read(path, **{option: value})
        except KdplanError:
            refusals += 1
    assert refusals >= 5
