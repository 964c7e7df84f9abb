"""A file as people save it reads as the clean one does, or gets a message that names the cause."""

import gzip
from datetime import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from kdplan.data.reading import read
from kdplan.errors import DataError

from .writers import write_xls

CLEAN = """\
when,city,amount,count,label
2024-01-05,Zürich,1234.5,1200,a
2024-02-17,New York,22.25,3,b
2024-03-25,Oslo,-3.75,45000,a
2024-04-02,Zürich,,7,b
"""
EXPECTED = pd.DataFrame(
    {
        "when": pd.to_datetime(["2024-01-05", "2024-02-17", "2024-03-25", "2024-04-02"]),
        "city": pd.Categorical(["Zürich", "New York", "Oslo", "Zürich"]),
        "amount": [1234.5, 22.25, -3.75, np.nan],
        "count": [1200.0, 3.0, 45000.0, 7.0],
    }
)
FULL = EXPECTED.assign(label=list("abab"))
HEADER, BODY = CLEAN.split("\n", 1)
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def dated(layout):
    return FULL.to_csv(index=False, date_format=layout)


VARIANTS = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.rstrip(),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "semicolons": CLEAN.replace(",", ";"),
    "separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "decimal commas": EUROPEAN,
    "thousands points": EUROPEAN.replace("1234", "1.234").replace("1200", "1.200"),
    "thousands spaces": EUROPEAN.replace("1234", "1\xa0234").replace("45000", "45 000"),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"').replace("1200", '"1,200"'),
    "minus sign": CLEAN.replace("-3.75", "\u22123.75"),
    "brackets": CLEAN.replace("-3.75", "(3.75)"),
    "currency": CLEAN.replace("1234.5", "$1234.5").replace("22.", "$22.").replace("-3.", "-$3."),
    "marker": CLEAN.replace(",,", ",#N/A,"),
    "padded": CLEAN.replace(",", " , "),
    "padded quotes": CLEAN.replace(",New York", ', "New York"'),
    "widely padded quotes": CLEAN.replace(",New York", ',   "New York"'),
    "padded first quotes": CLEAN.replace("2024-02-17", ' "2024-02-17"'),
    "decomposed accents": CLEAN.replace("ü", "u\u0308", 1),
    "blank rows": CLEAN.replace("a\n", "a\n\n  \n,,,,\n") + ",,,,\n\n",
    "spare column": CLEAN.replace("\n", ",\n"),
    "spare column below the header": f"{HEADER}\n" + BODY.replace("\n", ",\n"),
    "title": "Sales, by city\n\n" + CLEAN,
    "padded title": "Sales,,,,\nExported,2024-05-01,,,\n,,,,\n" + CLEAN,
    "two-row header": "Order,,Money,,\n" + CLEAN,
    "units": f"{HEADER}\n,,EUR,pieces,\n{BODY}",
    "totals": CLEAN + "Total,,1253,46210,\n",
    "repeated header": CLEAN.replace("2024-03", f"{HEADER}\n2024-03"),
    "row names from pandas": FULL.to_csv(),
    "row names from R": FULL.to_csv().removeprefix(","),
    "day first": dated("%d/%m/%Y"),
    "month first": dated("%m/%d/%Y %I:%M %p").replace("12:00 AM", "0:00"),
    "twelve-hour clock": dated("%m/%d/%y %I:%M:%S %p"),
    "dotted dates": dated("%d.%m.%Y"),
    "year first": dated("%Y/%m/%d"),
    "month names": dated("%d-%b-%Y"),
    "long month names": dated("%B %d, %Y"),
    "mixed date spellings": CLEAN.replace("2024-02-17", "17 Feb 2024"),
}


def assert_clean(data):
    pd.testing.assert_frame_equal(data.features, EXPECTED)
    assert data.target.tolist() == list("abab")


@pytest.mark.parametrize("variant", VARIANTS)
def test_variant_reads_as_the_clean_file(save, variant):
    assert_clean(read(save(VARIANTS[variant]), target="label"))


@pytest.mark.parametrize("variant", sorted(set(VARIANTS) - {"blank rows", "currency"}))
def test_model_fitted_on_the_clean_file_reads_each_variant(save, variant):
    schema = read(save(CLEAN), target="label").schema
    pd.testing.assert_frame_equal(schema.conform(save(VARIANTS[variant])), EXPECTED)


WRITERS = {
    "t.parquet": lambda path: FULL.to_parquet(path),
    "t.xlsx": lambda path: FULL.to_excel(path, index=False, startrow=2, startcol=1),
    "t.ods": lambda path: FULL.to_excel(path, index=False, startrow=1),
    "t.xls": lambda path: write_xls(FULL, path),
    "t.jsonl": lambda path: FULL.to_json(path, orient="records", lines=True, date_format="iso"),
    "t.json": lambda path: FULL.to_json(path, orient="records", date_format="iso", indent=1),
    "t.TSV": lambda path: FULL.to_csv(path, sep="\t", index=False),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_table_plain_or_gzipped(tmp_path, save, name):
    WRITERS[name](tmp_path / name)
    content = (tmp_path / name).read_bytes()
    assert_clean(read(tmp_path / name, target="label"))
    assert_clean(read(str(save(gzip.compress(content), name + ".gz")), target="label"))


@pytest.mark.parametrize("name", WRITERS)
def test_truncated_or_empty_file_is_refused(tmp_path, save, name):
    WRITERS[name](tmp_path / name)
    content = (tmp_path / name).read_bytes()
    with pytest.raises(DataError, match="truncated"):
        read(save(content[: 600 if name == "t.xls" else -12], name))  # That ends with padding.
    with pytest.raises(DataError, match="truncated"):
        read(save(gzip.compress(content)[:-12], name + ".gz"))
    with pytest.raises(DataError, match="is empty"):
        read(save("", name))


@pytest.mark.parametrize(
    "source",
    [
        FULL,
        FULL.convert_dtypes(),
        FULL.convert_dtypes(dtype_backend="pyarrow"),
        FULL.astype(object).where(FULL.notna(), pd.NA),
        FULL.astype(object).where(FULL.notna(), None),
        FULL.assign(when=FULL["when"].dt.date),
        FULL.astype({"amount": pd.SparseDtype(float), "label": "category"}),
        FULL.set_axis([7, 7, 2, 0]),
        FULL.to_dict("records"),
        FULL.to_dict("list"),
        pl.from_pandas(FULL),
        pl.from_pandas(FULL).lazy(),
        pa.table(FULL),
        pa.table(FULL).to_pandas(types_mapper=pd.ArrowDtype),
    ],
    ids=lambda source: type(source).__name__,
)
def test_every_kind_of_frame_gives_the_same_table(source):
    assert_clean(read(source, target="label"))
    pd.testing.assert_frame_equal(read(FULL, target="label").schema.conform(source), EXPECTED)


@pytest.mark.parametrize(
    ("text", "message", "option", "first"),
    [
        ("x;y\n1.234;a\n12;b\n", r"'1\.234'.*1234 or 1\.234.*decimal=", {"decimal": ","}, 1234),
        ('x,y\n"1,234",a\n12,b\n', r"'1,234'.*decimal=", {"decimal": ","}, 1.234),
        ('x,y\n"1,234",a\n12,b\n', r"'1,234'.*decimal=", {"decimal": "."}, 1234),
        (
            "x,y\n01/02/2024,a\n03/04/2024,b\n",
            r"'01/02/2024'.*date_format=\"%d/%m/%Y\"",
            {"date_format": "%d/%m/%Y"},
            datetime(2024, 2, 1),
        ),
        ("5.1,3.5\n4.9,3\n4,2\n", "looks like data.*header=False", {"header": False}, 5.1),
        ("5.1,3.5\n4.9,3\n4,2\n", "looks like data.*header=True", {"header": True}, 4.9),
    ],
)
def test_ambiguity_names_the_value_and_the_option(save, text, message, option, first):
    with pytest.raises(DataError, match=message):
        read(save(text))
    data = read(save(text), **option)
    assert data.features.iloc[0, 0] == first
    pd.testing.assert_frame_equal(data.schema.conform(save(text)), data.features)


def test_one_column_of_dates_settles_another(save):
    data = read(save("a,b\n01/02/2024,01/31/2024\n03/04/2024,02/01/2024\n"))
    assert data.features["a"][0] == datetime(2024, 1, 2)


def test_three_decimals_in_an_ordinary_file_are_decimals(save):
    assert read(save("x,y\n1.234,a\n2.500,b\n")).features["x"].tolist() == [1.234, 2.5]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("country,2019,2020\nPeru,1,2\nChad,3,5\n", ["country", "2019", "2020"]),
        ("0,1,2\n1.5,2,3\n4,5,6\n", ["0", "1", "2"]),
        ("a,b,\nx,y,z\nu,v,w\n", ["a", "b", "Unnamed: 2"]),
        ("kg, net;y\n1,5;a\n2,5;b\n", ["kg, net", "y"]),
        ("x\n1\n2\n4\n", ["x"]),
        ("a,b,c\n\n1,2,3\n4,5,6\n", ["a", "b", "c"]),
        ('"two\nlines",b\n1,2\n3,4\n', ["two\nlines", "b"]),
    ],
)
def test_unusual_header_is_still_the_header(save, text, names):
    assert list(read(save(text)).features) == names


def test_row_that_is_merely_called_total_stays(save):
    assert len(read(save("firm,sales\nShell,5\nEni,7\nTotal,9\n"))) == 3


def test_long_quoted_text_keeps_its_lines(save):
    essay = 'a "b", c\n' * 20_000 + "d"
    frame = pd.DataFrame({"text": [essay, "one two three four", "five six seven"], "x": [1, 2, 4]})
    assert read(save(frame.to_csv(index=False))).features["text"].tolist() == frame["text"].tolist()


def test_notes_tell_what_was_skipped(save):
    notes = " ".join(read(save("Sales\n\n" + VARIANTS["totals"])).notes)
    assert "1 row above the header: 'Sales'" in notes and "totals" in notes


def test_options_settle_what_cannot_be_found_out(save):
    path = save("a b c d e\n" + CLEAN.replace(",", "§"), encoding="cp1252")
    with pytest.raises(DataError, match=r"not UTF-8.*encoding="):
        read(path)
    assert_clean(read(path, target="label", encoding="cp1252", separator="§", skip_rows=1))


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (" \n\n", {}, "is empty"),
        (",,\n,,\n", {}, "is empty"),
        (HEADER, {}, "no rows"),
        ("a,b\n1,2\n", {}, "only one row"),
        ("a,b\n1,\n2,\n3,x\n", {"target": "b"}, "only one row.*2 rows whose target 'b'"),
        ("a,b\n1,x\n1,y\n", {"target": "b"}, "no column to learn from.*constant: 'a'"),
        (CLEAN, {"target": "lable"}, "no column 'lable'.*Did you mean label"),
        (CLEAN, {"groups": "zzz"}, "Its columns are 'when', 'city'"),
        (CLEAN, {"drop": "citty"}, "Did you mean city"),
        (CLEAN, {"kinds": {"city": "category"}}, "Did you mean categories"),
        (CLEAN, {"kinds": {"city": "numbers"}}, "cannot be read as numbers"),
        (CLEAN, {"time": "city"}, "must hold dates or numbers"),
        (CLEAN, {"target": [1, 2]}, "2 values.*4 rows"),
        (CLEAN, {"target": np.ones((4, 2))}, "one value a row"),
        (CLEAN, {"decimal": ";"}, "decimal must be"),
        (CLEAN, {"separator": ", "}, "one character"),
        (CLEAN, {"encoding": "utf-9"}, "no known encoding"),
        (CLEAN, {"encoding": "hex"}, "no known encoding"),
        (CLEAN, {"separator": 9}, "must be text"),
        ('a,"b\n1,2\n3,4\n', {}, "line 1 .* never closed"),
        (CLEAN, {"date_format": "%Q"}, "date_format must be"),
        (CLEAN, {"header": 2}, "skip_rows"),
        (CLEAN, {"skip_rows": -1}, "count of lines"),
        (CLEAN.replace("city", "count"), {}, "more than one column named 'count'"),
        (CLEAN.replace("Oslo", "Oslo,NO"), {}, "Line 4 .* 6 cells"),
        (CLEAN.replace(",b\n", ',"b\n', 1), {}, "line 3 .* never closed"),
        ("tea,milk,jam\ntea\nmilk,jam\njam\n", {}, "baskets=True"),
        ("d,x\n13/01/2024,1\n01/13/2024,2\n", {}, "two orders"),
    ],
)
def test_bad_input_gets_its_cause(save, text, options, message):
    with pytest.raises(DataError, match=message):
        read(save(text), **options)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("https://example.invalid/t.csv", "fetches nothing"),
        ("no/such/file.csv", "No such file"),
        (".", "holds no tables"),
        (42, "type int"),
        ([], "no rows"),
        (np.arange(5), "Reshape your data"),
        (np.ones((3, 0)), "0 feature"),
        (np.array([[1j], [2j]]), "Complex data"),
        ([["a"], ["a", "b"]], "baskets=True"),
        ({"a": [1], "b": [1, 2]}, "one length"),
        (pd.DataFrame([[1, 2], [3, 4]], columns=[1, "1"]), "more than one column named '1'"),
    ],
)
def test_bad_source_gets_its_cause(source, message):
    with pytest.raises(DataError, match=message):
        read(source)


def test_json_objects_are_flattened_and_other_rows_refused(save):
    data = read(save('{"a": {"b": 1}, "c": "007"}\n\n{"a": {"b": 2}, "c": 8}\n', "t.jsonl"))
    assert data.features.to_dict("list") == {"c": ["007", "8"], "a.b": [1, 2]}
    with pytest.raises(DataError, match="must be an object"):
        read(save("1\n2\n", "t.jsonl"))


def test_workbook_passes_over_its_cover_sheet(tmp_path):
    path = tmp_path / "book.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"About": ["Sales in 2024"]}).to_excel(book, sheet_name="Cover", index=False)
        FULL.to_excel(book, sheet_name="Sales", index=False)
        FULL[:3].to_excel(book, sheet_name="Less", index=False)
    data = read(path, target="label")
    assert_clean(data)
    assert "sheet 'Sales'" in data.notes[0]
    assert len(read(path, sheet="Less")) == len(read(path, sheet=2)) == 3
    with pytest.raises(DataError, match="Did you mean Sales"):
        read(path, sheet="sale")


def test_hidden_sheet_is_not_the_first_table(tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        FULL[:3].to_excel(book, sheet_name="Old", index=False)
        FULL.to_excel(book, sheet_name="Sales", index=False)
        book.sheets["Old"].sheet_state = "hidden"
    assert_clean(read(tmp_path / "book.xlsx", target="label"))


def test_header_in_the_last_row_searched_loses_no_data(save):
    body = "".join(f"{n % 7},{n % 5}\n" for n in range(1000))
    assert len(read(save("\n" * 199 + "a,b\n" + body))) == 1000


def test_json_key_that_flattens_to_another_is_refused(save):
    with pytest.raises(DataError, match=r"more than one column named 'a\.b'"):
        read(save('{"a.b": 1, "a": {"b": 2}}\n' * 2, "t.jsonl"))


def test_half_a_character_is_named(save):
    with pytest.raises(DataError, match=r"'cut \\ud83d' holds half a character"):
        read(save('{"a": "cut \\ud83d"}\n{"a": "b"}', "t.jsonl"))
