"""A table past a limit is refused cheaply, and a wide or odd one takes no quadratic time."""

import gzip
import io
import json
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest

import kdplan
from kdplan.data import files
from kdplan.errors import DataError
from tests.fuzz.harness import cpu_bound, refused

SMALL = pd.DataFrame({"a": [1, 2, 4], "b": [5, 3, 9]})


def edited(engine, part, old, new):
    """Return a small workbook in which the last `old` of one part has become `new`."""
    SMALL.to_excel(sample := io.BytesIO(), index=False, engine=engine)
    with zipfile.ZipFile(sample) as source, zipfile.ZipFile(result := io.BytesIO(), "w") as archive:
        for name in source.namelist():
            content = source.read(name)
            if name == part:
                assert old in content
                content = new.join(content.rsplit(old, 1))
            archive.writestr(name, content, zipfile.ZIP_DEFLATED)
    return result.getvalue()


def xlsx_with(cell):
    row = b"<row>%s</row></sheetData>" % cell
    return edited("openpyxl", "xl/worksheets/sheet1.xml", b"</sheetData>", row)


def ods_with(rows):
    return edited("odf", "content.xml", b"</table:table>", rows + b"</table:table>")


def ods_row(times, *cells):
    row = b'<table:table-row table:number-rows-repeated="%d">%s</table:table-row>'
    return row % (times, b"".join(cells))


def ods_cell(times, filled=False):
    value = b' office:value-type="float" office:value="1"' * filled
    return b'<table:table-cell table:number-columns-repeated="%d"%s/>' % (times, value)


def parquet(table, **options):
    pyarrow.parquet.write_table(table, file := io.BytesIO(), **options)
    return file.getvalue()


def sparse_arff(rows, columns):
    attributes = "".join(f"@attribute a{n} real\n" for n in range(columns))
    return f"@relation r\n{attributes}@data\n" + "{}\n" * rows


def check_refused(folder, cases):
    for name, (content, _) in cases.items():
        if content is not None:
            (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    statements = [f"kdplan.read({str(folder / name)!r})" for name in cases]
    messages = refused(*statements, setup="import kdplan.data.reading", megabytes=600)
    for (name, (_, expected)), message in zip(cases.items(), messages, strict=True):
        assert expected in message, name


def test_small_files_that_describe_too_much_are_refused(tmp_path):
    with open(tmp_path / "huge.csv", "wb") as hollow:
        hollow.truncate(2**32 + 1)
    far = ods_row(10**6, ods_cell(1)) + ods_row(1, ods_cell(16_000), ods_cell(1, True))
    check_refused(
        tmp_path,
        {
            "huge.csv": (None, "over 4 GiB"),
            "bomb.csv.gz": (gzip.compress(b"0,0\n" * 2**20) * 1000, "over 100 times its size"),
            "wide.csv": ("a," * 10**6 + "a\n1\n", "1,000,001 columns"),
            "far.xlsx": (xlsx_with(b'<c r="XFD1000000"><v>1</v></c>'), "1,000,000 rows and 16,384"),
            "far.ods": (ods_with(far), "1,000,005 rows and 16,001 columns"),
            "repeated.ods": (ods_with(ods_row(10**6, ods_cell(16_000, True))), "16,000 columns"),
            "rows.ods": (ods_with(ods_row(1, ods_cell(16_000, True)) * 7000), "7,004 rows"),
            "sparse.arff": (sparse_arff(10_001, 10_000), "limit of 100,000,000 cells"),
            "keys.jsonl": (
                "\n".join(json.dumps({"a": {n: 1}}) for n in range(10_001)),
                "limit of 100,000,000 cells",
            ),
            "objects.jsonl": ('{"a":' * 101 + "1" + "}" * 101, "over 100 deep"),
            "lists.jsonl": ('{"a":' + "[" * 100 + "]" * 100 + "}", "over 100 deep"),
            "endless.json": ("[" * 10**6, "over 100 deep"),
            "names.jsonl": (json.dumps({"k" * 1000: {"a": 1}}), "over 1,000 characters"),
            "digits.jsonl": ('{"a": ' + "9" * 5000 + "}", "thousands of digits"),
        },
    )


@pytest.mark.thorough
def test_packed_files_that_describe_too_much_are_refused(tmp_path):
    gaps = pa.chunked_array([pa.nulls(10**6, pa.int8())] * 101)
    texts = pa.chunked_array([["a" * 2**20]] * 300)
    check_refused(
        tmp_path,
        {
            "bomb.xlsx": (xlsx_with(b" " * (2**28 + 1)), "over 100 times its size"),
            "gaps.parquet": (
                parquet(pa.table([gaps] * 10, [*"abcdefghij"])),
                "1,000,000,000 cells",
            ),
            "bomb.parquet": (
                parquet(pa.table({"a": texts}), compression="zstd", use_dictionary=False),
                "over 100 times its size",
            ),
        },
    )


def test_cells_of_a_text_file_are_counted(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_CELLS", 5)
    SMALL.to_csv(tmp_path / "t.csv", index=False)
    with pytest.raises(DataError, match="3 rows and 2 columns"):
        kdplan.read(tmp_path / "t.csv")


def test_formatting_to_the_far_corner_is_no_data(tmp_path):
    book = openpyxl.Workbook()
    for row in [list(SMALL), *SMALL.to_numpy().tolist()]:
        book.active.append(row)
    book.active["XFD1000"].number_format = book.active["A1000000"].number_format = "0.00"
    book.save(tmp_path / "t.xlsx")
    (tmp_path / "t.ods").write_bytes(ods_with(ods_row(10**6, ods_cell(16_384))))
    for name in ("t.xlsx", "t.ods"):
        assert kdplan.read(tmp_path / name).features.equals(SMALL.astype(float))


@pytest.mark.thorough
@pytest.mark.parametrize("address", [b"XFD40", b"E200000"])
def test_a_stray_cell_within_the_limit_is_read(tmp_path, address):
    stray = b'<c r="%s" t="str"><v>x</v></c>' % address
    (tmp_path / "t.xlsx").write_bytes(xlsx_with(stray))
    with cpu_bound(20):
        assert kdplan.read(tmp_path / "t.xlsx", target="b").features["a"].tolist() == [1, 2, 4]


@pytest.mark.thorough
def test_every_column_of_a_wide_table_may_be_named():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(3, 50_000))).add_prefix("gene")
    with cpu_bound(30):
        data = kdplan.read(frame, kinds=dict.fromkeys(frame, "numbers"))
        assert data.schema.conform(frame.rename(columns=str.upper)).equals(frame)


@pytest.mark.parametrize("unit", ["1", "1,", "1.", "1 ", " ", '"', ' "', "(", "a", "1:11", "é"])
def test_a_long_cell_takes_no_quadratic_time(tmp_path, unit):
    cell = unit * 200_000
    frame = pd.DataFrame({"c": [f"{cell}\nx", cell, "1"], f"1{cell}": [1, 2, 4]})
    frame.to_csv(tmp_path / "t.csv", index=False)
    with cpu_bound(20):
        assert len(kdplan.read(tmp_path / "t.csv", header=True)) == 3
