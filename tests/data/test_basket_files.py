import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from kdplan.data.reading import read
from kdplan.errors import DataError

EXPECTED = [{"tea", "whole milk"}, {"tea"}, {"jam", "tea", "whole milk"}]
TICKS = pd.DataFrame({"whole milk": [1, 0, 1], "tea": [1, 1, 1], "jam": [0, 0, 1]})


def sets(baskets):
    return [{baskets.items[at] for at in np.flatnonzero(row)} for row in baskets.matrix.toarray()]


@pytest.mark.parametrize(
    "text",
    [
        "tea,whole milk\ntea\njam,tea,whole milk\n",
        '\ufefftea; whole milk;\r\n\r\ntea;tea;\r\n;;\r\n"jam";tea ;whole milk',
        "tea\twhole milk\ntea\njam\ttea\twhole milk\n",
        TICKS.to_csv(index=False),
        TICKS.astype(bool).to_csv(index=False, sep=";"),
    ],
)
def test_file_spellings(save, text):
    assert sets(read(save(text), baskets=True)) == EXPECTED


@pytest.mark.parametrize(
    "source",
    [EXPECTED, [[*basket, None] for basket in EXPECTED], pd.Series(EXPECTED), TICKS, TICKS > 0],
)
def test_values_in_memory(source):
    baskets = read(source, baskets=True)
    assert sets(baskets) == EXPECTED
    assert baskets.items == ("jam", "tea", "whole milk")
    assert read(baskets) is baskets


def test_numbered_items(save):
    expected = [{"0", "2"}, {"1"}]
    assert sets(read(save("0 2 \n1 \n", "t.dat"), baskets=True)) == expected
    assert sets(read(sparse.csr_array([[1, 0, 1], [0, 1, 0]]), baskets=True)) == expected


def test_baskets_of_one_size_are_still_baskets(save):
    assert sets(read(save("a,b\nt,y\nx,y\n"), baskets=True)) == [{*"ab"}, {*"ty"}, {*"xy"}]


def test_long_form_counts_what_it_leaves_out():
    frame = pd.DataFrame({"order": [9, 1, 9, 9, None], "item": ["a", "b", "c", "a", "d"]})
    baskets = read(frame, baskets=("order", "item"))
    assert sets(baskets) == [{"a", "c"}, {"b"}]
    assert [note[:16] for note in baskets.notes] == ["Left out 1 row w", "Ignored 1 repeat"]


def test_groceries(shared_data):
    path = shared_data / "tabular/baskets/groceries.csv"
    lines = path.read_text().splitlines()
    assert sets(read(path, baskets=True)) == [{*map(str.strip, x.split(","))} for x in lines]
    with pytest.raises(DataError, match="baskets=True"):
        read(path)


def test_online_retail(shared_data):
    path = shared_data / "tabular/baskets/online_retail_france.csv"
    frame = pd.read_csv(path)
    expected = frame["Description"].str.strip().groupby(frame["InvoiceNo"], sort=False).agg(set)
    assert sets(read(path, baskets=("InvoiceNo", "Description"))) == expected.tolist()
    with pytest.raises(DataError, match=r"looks like a header.*name the two columns"):
        read(path, baskets=True)


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (["tea", "jam"], {"baskets": True}, "not a list of items"),
        ([[], []], {"baskets": True}, "holds no items"),
        (EXPECTED, {"baskets": True, "target": "y"}, "no target"),
        (TICKS, {"baskets": "tea"}, "must be True, or name the two"),
        (TICKS, {"baskets": ("tea", "jamm")}, "Did you mean jam"),
        (pd.DataFrame({"order": [1, 1], "item": ["a", "b"]}), {"baskets": True}, "two columns"),
    ],
)
def test_bad_input_gets_its_cause(source, options, message):
    with pytest.raises(DataError, match=message):
        read(source, **options)
