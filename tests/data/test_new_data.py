"""New data is read as the training data was."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import sparse

from kdplan.data.reading import read
from kdplan.errors import DataError

pytestmark = pytest.mark.filterwarnings("ignore:.*never seen")

TRAINING = pd.DataFrame({"x": [1.5, 2.5, 4], "c": ["a", "b", "a"], "y": [0, 1, 1]})


def stored(source, **options):
    return read(source, **options).schema


def conformed(training, new):
    values = stored(pd.DataFrame({"c": training})).conform(pd.DataFrame({"c": new}))["c"]
    return [None if pd.isna(value) else value for value in values]


def test_columns_match_by_name_and_rows_by_position():
    new = pd.DataFrame({"more": 0, "C ": ["z", "b", None], "x": [np.inf, 2, 3]}, index=[5, 5, 1])
    expected = pd.DataFrame({"x": [np.nan, 2, 3], "c": pd.Categorical(["z", "b", None])})
    pd.testing.assert_frame_equal(stored(TRAINING, target="y").conform(new), expected)


def test_integer_names_match_by_name_and_arrays_by_position():
    frame = pd.DataFrame([[1.0, 2.0], [3.0, 5.0]])
    assert stored(frame).conform(frame.iloc[:, ::-1]).to_numpy().tolist() == [[1, 2], [3, 5]]
    assert stored(frame.iloc[:, ::-1]).conform([[7, 8]]).to_dict("list") == {"1": [7], "0": [8]}


def test_array_needs_the_columns_that_were_left_out_too():
    schema = stored(np.array([[0, 1.5, 2], [0, 2.5, 7]]))
    assert schema.conform([[9, 8, 7]]).to_numpy().tolist() == [[8, 7]]
    with pytest.raises(DataError, match="2 columns, but the training data had 3"):
        schema.conform([[8, 7]])


def test_missing_column_is_named():
    with pytest.raises(DataError, match=r"lacks 1 column .*'x'"):
        stored(TRAINING, target="y").conform(TRAINING.drop(columns="x"))


@pytest.mark.parametrize(
    ("training", "new", "expected"),
    [
        (["007", "012"], [7, 12, 5], ["007", "012", "5"]),
        (["007", "07"], ["07", "7"], ["07", "7"]),
        (["1", "2", "a"], [1.0, np.nan, 2.0], ["1", None, "2"]),
        (["1", "2", "a"], ["1.0", " 2"], ["1", "2"]),
        (pd.Categorical([1, 2]), ["2", "01"], ["2", "1"]),
        (pd.Categorical(["a", "b"]), pd.Categorical(["b", "a"], ["b", "a"]), ["b", "a"]),
        (pd.Categorical([" a", "b"]), ["a", "b "], [" a", "b"]),
        (["monthly", "pay later"], ["Monthly ", "PAY\xa0 later"], ["monthly", "pay later"]),
        (["Aa", "aa", "Bb"], ["aa", " Aa", "AA", "BB"], ["aa", "Aa", "AA", "Bb"]),
        (["Straße", "Weg"], ["STRASSE"], ["Straße"]),
        (["a", "b", None], ["NA", "None"], [None, "None"]),
        (["EU", "NA"], ["NA", "na"], ["NA", "NA"]),
        ([str(2**60 + 1), "a"], np.array([2**60 + 1], dtype=object), [str(2**60 + 1)]),
        ([1, 2], [10**400, 3], [None, 3]),
        ([True, False], ["TRUE", "0"], ["True", "False"]),
        (["a", "b"], [np.nan, np.nan], [None, None]),
        ([1, 2], ["007", "NA", "1.234"], [7, None, 1.234]),
        ([1, 0], [True, None], [1, None]),
        ([1, 2], pd.Categorical([4, 3]), [4, 3]),
        ([1, 2], [None, None], [None, None]),
        (["1,5", "2,5"], ["1.234", "1,234"], [1234, 1.234]),
        (["1,5", "2,5"], ["1.234", "1.5"], [1.234, 1.5]),
        (["$1.5", "$2"], ["$1,234", "3"], [1234, 3]),
        (["1.5", "2.5", "3.5", "<1"], ["<1"], [None]),
        (["13/01/2024", "14/01/2024"], ["01/02/2024"], [pd.Timestamp("2024-02-01")]),
        (["01/13/2024", "01/14/2024"], ["01/02/2024"], [pd.Timestamp("2024-01-02")]),
        (["13/01/2024", "14/01/2024"], ["2024-02-01", ""], [pd.Timestamp("2024-02-01"), None]),
        (["2024-01-13", "2024-01-14"], [np.nan], [None]),
    ],
)
def test_cells_match_by_value(training, new, expected):
    assert conformed(training, new) == expected


@pytest.mark.parametrize(
    ("training", "new"),
    [
        ([1, 2], ["many", "3"]),
        (["3 kg", "4 kg"], ["5 lb"]),
        (["2024-01-13", "2024-01-14"], [45296]),
        (["13/01/2024", "14/01/2024"], ["01/02/2024"] * 50 + ["01/31/2024"]),
    ],
)
def test_cells_of_another_kind_are_refused(training, new):
    with pytest.raises(DataError, match=r"Column 'c' held .* cannot be read"):
        conformed(training, new)


def test_rare_slip_is_a_gap_with_a_warning():
    with pytest.warns(UserWarning, match="'oops'"):
        assert conformed([1, 2], ["3"] * 20 + ["oops"]) == [3] * 20 + [None]


def test_unknown_one_among_few_categories_gets_a_warning():
    with pytest.warns(UserWarning, match="'montly', which .* knows 'monthly', 'yearly'"):
        assert conformed(["monthly", "yearly"], ["montly", "Yearly"]) == ["montly", "yearly"]


@pytest.mark.parametrize("zone", ["Europe/Paris", "UTC", "+05:30"])
def test_same_moment_gives_the_same_feature_in_any_zone(zone):
    clock = pd.to_datetime(["2024-01-15 23:30", "2024-07-15 08:00"])
    moments = clock.tz_localize(zone)
    elsewhere = moments.tz_convert("America/New_York")
    mixed = [moments[0], elsewhere[1]]
    for new in (moments, elsewhere, elsewhere.astype(str), mixed, clock, clock.astype(str)):
        assert conformed(moments, new) == list(clock)


def test_written_offsets_mean_utc_and_without_them_clocks_are_kept():
    written = ["2024-01-15T23:30:00+01:00", "2024-07-15 08:00:00 UTC"]
    assert conformed(written, written) == list(
        pd.to_datetime(["2024-01-15 22:30", "2024-07-15 8:00"])
    )
    clock = pd.to_datetime(["2024-01-15 23:30", "2024-07-15 08:00"])
    assert (
        conformed(clock, written) == conformed(clock, clock.tz_localize("Asia/Tokyo")) == [*clock]
    )


def test_file_keeps_a_row_of_gaps_and_may_have_one_row_or_none(save):
    schema = stored(TRAINING, target="y")
    assert schema.conform(save("x,c\n1,a\n,\n\n2,b\n"))["x"].isna().tolist() == [False, True, False]
    assert schema.conform(save("c,x\n7,1")).to_dict("list") == {"x": [1], "c": ["7"]}
    assert schema.conform(save("x,c\n")).shape == (0, 2)


@pytest.mark.parametrize("chunks", [[], [[], []], [[None], [None]], [["B"], [], [None, "a"]]])
def test_arrow_column_may_have_any_chunks(chunks):
    table = pa.table({"c": pa.chunked_array(chunks, pa.large_string())})
    expected = [cell and cell.lower() for chunk in chunks for cell in chunk]
    assert conformed(["a", "b"], table.to_pandas()["c"]) == expected


def test_first_row_of_new_data_is_not_taken_for_units(save):
    schema = stored(pd.DataFrame({"c": ["1", "2", "a"], "x": [1.5, 2, 3]}))
    assert schema.conform(save("c,x\na,\n1,2\n2,3\n"))["c"].tolist() == ["a", "1", "2"]


def test_headerless_file_may_come_with_or_without_its_target(save):
    schema = stored(save("a,1.5,7\nb,2.5,9\n"), header=False, target=0)
    for text in ("a,3,4\n", "3,4\n"):
        assert schema.conform(save(text)).to_dict("list") == {"1": [3], "2": [4]}


def test_sparse_and_dense_stand_in_for_each_other():
    array = np.array([[0, 1.0], [2, 0]])
    assert stored(array).conform(sparse.csr_array(array)).to_numpy().tolist() == array.tolist()
    schema = stored(sparse.csr_array(array))
    assert schema.conform(array).toarray().tolist() == array.tolist()
    with pytest.raises(DataError, match="3 columns"):
        schema.conform(sparse.eye_array(3))


@pytest.mark.parametrize("seed", range(8))
def test_any_rows_read_alone_as_they_did_in_training(save, seed):
    random = np.random.default_rng(seed)
    pools = {
        "code": ["007", "7", "12", "NA"],
        "mixed": ["1", "2", "2.0", "a"],
        "amount": ["1.234", "5,5", "12", "n/a", "1,234"],
        "day": ["01/02/2024", "13/02/2024 08:30", "02/01/2024", ""],
        "flag": ["true", "FALSE", ""],
    }
    frame = pd.DataFrame({name: random.choice(pool, 80) for name, pool in pools.items()})
    data = read(save(frame.to_csv(sep=";", index=False)))
    rows = random.choice(80, 2)
    alone = data.schema.conform(save(frame.iloc[rows].to_csv(sep=";", index=False)))
    pd.testing.assert_frame_equal(alone.astype(object), data.take(rows).features.astype(object))
    pd.testing.assert_frame_equal(data.schema.conform(data), data.features)
