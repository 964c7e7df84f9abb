from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from kdplan import BindingError, DataError, LimitError
from kdplan.operators.base import Context
from kdplan.operators.patterns import bitsets, lattice, subgroup_selection
from kdplan.operators.patterns.subgroup_search import top_subgroups
from kdplan.operators.patterns.subgroups import subgroups
from kdplan.operators.table import Table

from .helpers import mixed_frame, rows_meeting, table_of

TARGETS = {
    "two classes": lambda rng, rows: (rng.random(rows) < 0.3) * 1.0,
    "normal": lambda rng, rows: rng.normal(size=rows),
    "heavy tail": lambda rng, rows: rng.lognormal(sigma=3, size=rows),
    "mostly zero": lambda rng, rows: rng.exponential(size=rows) * (rng.random(rows) < 0.04),
}


@pytest.mark.parametrize("kind", TARGETS)
@pytest.mark.parametrize("seed", range(15))
def test_top_subgroups_equal_exhaustive_search(seed, kind, monkeypatch):
    monkeypatch.setattr(lattice, "_BATCH", 7 if seed % 2 else 1000)
    rng = np.random.default_rng(seed)
    rows, depth, k = rng.choice([20, 128, 700]), rng.integers(1, 5), rng.choice([1, 5, 40])
    flags = rng.random((11, rows)) < rng.uniform(0.1, 1, (11, 1))
    flags[0] = flags[1]
    target = TARGETS[kind](rng, rows) * (1 + seed % 3 * flags[2] * (kind != "two classes"))
    weights = target - target.mean()
    every = (list(c) for size in range(depth) for c in combinations(range(11), size + 1))
    totals = sorted((weights[flags[c].all(axis=0)].sum() for c in every), reverse=True)

    found = top_subgroups(bitsets.pack(flags), weights, k=k, depth=depth)

    expected = [total for total in totals[:k] if total > 1e-9]
    assert [total for total, _ in found if total > 1e-9] == pytest.approx(expected)
    assert len({members for _, members in found}) == len(found)
    for total, members in found:
        assert weights[flags[list(members)].all(axis=0)].sum() == pytest.approx(total)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("target", ["Churn", "MonthlyCharges"])
def test_raw_qualities_equal_pysubgroups(shared_data, target):
    ps = pytest.importorskip("pysubgroup", reason="needs: pip install --no-deps pysubgroup")
    frame = pd.read_csv(shared_data / "tabular/midsize/churn.csv")
    features = frame.select_dtypes("str").drop(columns=["customerID", "Churn"])
    space = [ps.EqualitySelector(name, v) for name in features for v in features[name].unique()]
    if target == "Churn":
        wanted, aim, quality, scale = "Yes", ps.BinaryTarget(target, "Yes"), ps.WRAccQF(), 1
    else:
        wanted, aim, quality = "high", ps.NumericTarget(target), ps.StandardQFNumeric(1.0)
        scale = len(frame)
    task = ps.SubgroupDiscoveryTask(frame, aim, space, quality, result_set_size=25, depth=3)
    expected = [entry[0] / scale for entry in ps.Apriori(use_numba=False).execute(task).results]

    table = table_of(features, frame[target])
    found = subgroups(table, target_value=wanted, max_patterns=25, unfiltered=True)

    assert list(found["quality"]) == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("kind", [*TARGETS, "three classes"])
def test_random_labels_give_no_subgroups(kind):
    lengths = []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        target = TARGETS[kind](rng, 400) if kind in TARGETS else rng.choice(list("abc"), 400)
        lengths.append(len(subgroups(table_of(mixed_frame(rng, 400), target), intervals=5)))
    assert np.count_nonzero(lengths) <= 1


def test_shuffled_churn_gives_none_and_real_churn_a_short_list(shared_data):
    frame = pd.read_csv(shared_data / "tabular/midsize/churn.csv", na_values=" ")
    labels = frame.pop("Churn")
    frame = frame.drop(columns="customerID")
    context = Context()

    real = subgroups(table_of(frame, labels))
    shuffled = np.random.default_rng(0).permutation(labels)

    assert subgroups(table_of(frame, shuffled), context=context).empty
    assert "more than chance explains" in context.notes[-1]
    assert real["rule"][0] == "Contract = Month-to-month -> y = Yes"
    assert 5 <= len(real) <= 10
    members = np.array([rows_meeting(frame, texts) for texts in real["conditions"]])
    assert np.triu(np.corrcoef(members), 1).max() <= 0.7


def planted(rows=3000):
    rng = np.random.default_rng(1)
    frame = mixed_frame(rng, rows)
    first = ((frame["ward"] == "007") & (frame["sex"] == "f")).to_numpy()
    return rng, frame, first, frame["dose (mg)"].isna().to_numpy()


@pytest.mark.parametrize("path", ["exact", "beam", "sample"])
def test_planted_subgroups_come_back_once_each(path, monkeypatch):
    monkeypatch.setattr(subgroup_selection, "_ROUND_WORK", 1 if path == "beam" else 10**9)
    monkeypatch.setattr(subgroup_selection, "_SEARCHED_ROWS", 1500 if path == "sample" else 10**9)
    rng, frame, first, second = planted()
    ill = rng.random(len(frame)) < np.where(first | second, 0.8, 0.1)

    found = subgroups(table_of(frame, np.where(ill, "ill", "well")))

    expected = {
        "ward = 007 and sex = f -> y = ill": first,
        "dose (mg) is missing -> y = ill": second,
    }
    assert sorted(found["rule"]) == sorted(expected)
    for row in found.itertuples(index=False):
        rows = expected[row.rule]
        assert row.share == pytest.approx(ill[rows].mean())
        assert row.quality == pytest.approx((ill & rows).mean() - ill.mean() * rows.mean())


def test_high_and_low_means_are_both_found():
    rng, frame, first, second = planted()
    target = rng.normal(size=len(frame)) + 2 * first - 2 * second

    found = subgroups(table_of(frame, target)).set_index("rule")

    high, low = "ward = 007 and sex = f -> y is high", "dose (mg) is missing -> y is low"
    assert sorted(found.index) == [low, high]
    assert found["mean"][low] == pytest.approx(target[second].mean())
    assert list(subgroups(table_of(frame, target), target_value="high")["target"].unique()) == [
        "high"
    ]


def test_one_wild_value_does_not_hide_a_subgroup():
    rng, frame, first, _ = planted()
    target = rng.normal(size=len(frame)) + 2 * first
    target[np.flatnonzero(~first)[0]] = 999
    assert list(subgroups(table_of(frame, target))["rule"]) == [
        "ward = 007 and sex = f -> y is high"
    ]


def test_a_trend_is_one_subgroup_and_not_one_for_each_threshold():
    rng, frame, *_ = planted()
    (rule,) = subgroups(table_of(frame, frame["age"] + rng.normal(size=len(frame))))["rule"]
    assert rule.startswith("age >= 5")


def test_each_class_gets_subgroups_and_whole_numbers_can_be_classes():
    _, frame, *_ = planted()
    codes = frame["ward"].map({"A": 1, "B": 2}).fillna(7).to_numpy()
    context = Context()

    found = subgroups(table_of(frame, codes), context=context)

    assert {"ward = A -> y = 1", "ward = B -> y = 2"} < set(found["rule"])
    assert set(found["target"]) == {1, 2, 7}
    assert "read as classes" in context.notes[0]
    assert "mean" in subgroups(table_of(frame, codes), max_classes=0)
    assert set(subgroups(table_of(frame, codes), target_value=2)["target"]) == {2}


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_the_text_of_a_subgroup_selects_its_rows(dtype):
    rng, frame, *_ = planted(500)
    frame = frame.astype({"dose (mg)": dtype, "größe": dtype})
    found = subgroups(table_of(frame, rng.normal(size=500)), unfiltered=True, max_patterns=150)
    assert len(found) == 150
    for texts, count in zip(found["conditions"], found["count"], strict=True):
        assert rows_meeting(frame, texts).sum() == count


def test_what_is_left_out_is_noted():
    rng, frame, first, _ = planted()
    table = table_of(frame.assign(code=rng.integers(0, 300, len(frame)).astype(str)), first)
    features = table.features.assign(seen=pd.Timestamp("2020-01-01"), remark="free text")
    context = Context()

    subgroups(table.with_features(features), context=context)

    notes = " ".join(context.notes)
    assert "dates, so they leave out 'seen'" in notes
    assert "free text, so they leave out 'remark'" in notes
    assert "200 most common values of 'code'" in notes
    with pytest.raises(DataError, match="only dates and free text"):
        subgroups(table.with_features(features[["seen", "remark"]]))


def test_of_many_classes_the_most_common_are_searched():
    context = Context()
    labels = np.repeat([f"c{n:02}" for n in range(40)], np.arange(60, 20, -1))
    found = subgroups(table_of({"copy": labels}, labels), max_conditions=1, context=context)
    assert sorted(found["target"]) == [f"c{n:02}" for n in range(30)]
    assert "30 most common of the 40 classes" in context.notes[0]


@pytest.mark.parametrize("unfiltered", [False, True])
def test_columns_with_nothing_to_say_give_an_empty_list(unfiltered):
    table = table_of({"same": [1.0] * 4, "empty": [np.nan] * 4}, list("abab"))
    assert subgroups(table, unfiltered=unfiltered).empty


def test_an_exact_search_past_the_limit_is_refused():
    rng = np.random.default_rng(0)
    table = table_of(pd.DataFrame(rng.random((100, 400))).rename(columns=str), rng.random(100))
    with pytest.raises(LimitError, match="Lower max_conditions"):
        subgroups(table, unfiltered=True)


def test_too_many_conditions_are_refused(monkeypatch):
    monkeypatch.setattr(bitsets, "MAX_WORDS", 100)
    _, frame, first, _ = planted()
    with pytest.raises(LimitError, match="Leave out columns"):
        subgroups(table_of(frame, first))


@pytest.mark.parametrize(
    ("target", "options", "error", "message"),
    [
        (["a", "a", "a"], {}, DataError, "only one value, a"),
        ([0.5, 0.5, 0.5], {}, DataError, "only one value, 0.5"),
        (["Yes", "No", "No"], {"target_value": "yes"}, BindingError, "Did you mean Yes"),
        ([0.5, 1.5, 2.5], {"target_value": 1.5}, BindingError, '"high" or "low"'),
        (["a", "b", "b"], {"max_conditions": 0}, BindingError, "max_conditions must be"),
    ],
)
def test_bad_targets_and_parameters_are_named(target, options, error, message):
    with pytest.raises(error, match=message):
        subgroups(table_of({"x": [1.0, 2.0, 3.0]}, target), **options)


def test_a_missing_target_is_named():
    with pytest.raises(DataError, match="need a target"):
        subgroups(Table(pd.DataFrame({"x": [1.0, 2.0]})))
