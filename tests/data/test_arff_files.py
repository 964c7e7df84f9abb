import gzip
from datetime import datetime

import arff
import pandas as pd
import pytest

from kdplan.data.reading import read
from kdplan.errors import DataError

HEADER = "@relation r\n@attribute x numeric\n@attribute 'a b' {no,'it\\'s'}\n@data\n"


@pytest.fixture
def folder(shared_data):
    return shared_data / "tabular/arff"


@pytest.mark.parametrize(
    "name",
    [
        "ReutersCorn-test",
        "cpu.with.vendor",
        "credit-g",
        "hypothyroid",
        "labor",
        "medical",
        "quoted_nominal_spaces",
        "soybean",
        "vote",
        "weather.nominal",
        "weather.numeric",
    ],
)
def test_values_equal_those_of_liac_arff(folder, name):
    path = folder / f"{name}.arff"
    theirs = arff.loads(path.read_text())
    names = [attribute for attribute, _ in theirs["attributes"]]
    columns = dict(zip(names, map(list, zip(*theirs["data"], strict=True)), strict=True))
    data = read(path, target=names[-1])
    assert data.target.tolist() == columns.pop(names[-1])
    expected = {name: cells for name, cells in columns.items() if len(set(cells)) > 1}
    if "Text" in expected:
        expected["Text"] = [text.strip() for text in expected["Text"]]
    ours = data.features.astype(object)
    assert ours.where(ours.notna(), None).to_dict("list") == expected


def test_dates(folder):
    airline = read(folder / "airline.arff").features
    assert airline["Date"].tolist() == list(pd.date_range("1949", "1960-12", freq="MS"))
    row = read(folder / "dates_test7.arff").features.iloc[2].tolist()
    days = [(1, 1), (4, 1), (4, 28), (4, 28, 13)]
    assert row == [*(datetime(1817, *day) for day in days), pd.NaT]


def test_supermarket_is_a_table_or_baskets(folder):
    path = folder / "supermarket.arff.gz"
    ticks = gzip.decompress(path.read_bytes()).decode().split("@data")[1].count("t,")
    data = read(path, target="total")
    assert (len(data), data.features.count().sum()) == (4627, ticks)
    assert read(path, baskets=True).matrix.nnz == ticks


def test_relational_attribute_is_refused(folder):
    with pytest.raises(DataError, match=r"'bag' .* is relational"):
        read(folder / "miml_birds_random_20test.arff")


def test_sparse_rows_comments_and_weights(save):
    data = read(save(HEADER + "{1 'it\\'s'}\n% c\n{}\n{0 ?},{1}\n3, no, {1.0} % c\n", "t.arff"))
    assert data.features["x"].fillna(-1).tolist() == [0, 0, -1, 3]
    assert data.features["a b"].tolist() == ["it's", "no", "no", "no"]
    assert not data.notes


@pytest.mark.parametrize("rows", ["1, no\n2, no, {5}\n", "{0 1},{2}\n{0 2},{5}\n"])
def test_unequal_weights_are_refused(save, rows):
    with pytest.raises(DataError, match=r"unequal weights, such as \{5\}"):
        read(save(HEADER + rows, "t.arff"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER, "no rows"),
        (HEADER[:-6], "no @data"),
        (HEADER[:-12], "Line 3 .* not an ARFF declaration"),
        (HEADER + "1,no\n2", "Line 6 .* 1 value for 2 attributes"),
        (HEADER + "{0 1,2 no}", "not a sparse row"),
        (HEADER + "1,maybe", "'a b' .* holds 'maybe'"),
        (HEADER + "one,no", "'x' .* holds 'one'"),
        (HEADER.replace("numeric", "date 'G yyyy'"), "the field 'G'"),
    ],
)
def test_malformed_file_gets_its_cause(save, text, message):
    with pytest.raises(DataError, match=message):
        read(save(text, "t.arff"))
