"""Ordinary inputs that break other tools, through `run` and through the estimators."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

from kdplan.api import run
from kdplan.errors import DataError
from kdplan.estimators import WorkflowClassifier, WorkflowRegressor

from .tables import mixed, plain


def through_run(table, target, goal, learner):
    result = run(table, goal, target=target, use=[learner], folds=2)
    return result.output, result


def through_estimator(table, target, goal, learner):
    kind = WorkflowClassifier if goal == "Classifier" else WorkflowRegressor
    model = kind(use=[learner], folds=2).fit(table, target)
    return model, model.result_


@pytest.fixture(
    params=[(through_run, "LinearAlgorithm"), (through_estimator, "LightGBM")],
    ids=["run", "estimator"],
)
def fit(request):
    interface, learner = request.param
    return lambda table, target, goal="Classifier": interface(table, target, goal, learner)


def noted(result, *words):
    return any(all(word in note for word in words) for note in result.notes)


def test_a_class_with_one_member_is_in_the_class_list_and_the_notes(fit):
    table, _, buys = plain()
    buys[7] = "maybe"
    model, result = fit(table, buys)

    assert model.classes_.tolist() == ["maybe", "no", "yes"]
    assert model.predict_proba(table).shape == result.held_out.probabilities.shape == (120, 3)
    assert result.scores["log_loss"] < result.baseline["log_loss"] < 0.8
    assert noted(result, "'maybe'")


def test_two_classes_of_which_one_has_one_member(fit):
    table = plain()[0]
    model, result = fit(table, ["rare"] + ["usual"] * 119)
    assert model.predict_proba(table).shape == (120, 2)
    assert result.scores["accuracy"] == 119 / 120


def test_rows_with_a_missing_or_infinite_target_are_left_out_and_counted(fit):
    table, amount, buys = plain()
    model, result = fit(table, buys.mask(buys.index < 3))
    assert model.classes_.tolist() == ["no", "yes"]
    assert noted(result, "3 rows") and result.data[0].rows == 117

    amount[:1], amount[5] = np.nan, np.inf
    model, result = fit(table, amount, "Regressor")
    assert noted(result, "2 rows") and np.isfinite(model.predict(table)).all()


def test_the_goal_decides_what_an_integer_target_is(fit):
    table, amount, _ = plain()
    grade = amount.clip(0, 2).round().astype(int) * 10

    assert set(fit(table, grade)[0].predict(table)) == {0, 10, 20}
    assert fit(table, grade)[0].predict(table).dtype == grade.dtype
    assert len(set(fit(table, grade, "Regressor")[0].predict(table))) > 10


@pytest.mark.parametrize("labels", [(True, False), (-1.0, 1.0), ("007", "7"), ("None", "NA")])
def test_labels_come_back_as_they_were_given(fit, labels):
    table, _, buys = plain()
    target = buys.map(dict(zip(("yes", "no"), labels, strict=True)))
    predicted = fit(table, target)[0].predict(table)

    assert {repr(label) for label in predicted.tolist()} == set(map(repr, labels))
    assert np.mean(predicted == target) > 0.9


def test_empty_and_constant_columns_are_noted(fit):
    table, _, buys = plain()
    table = table.assign(empty=np.nan, constant=[1.0, np.nan] * 60)
    model, result = fit(table, buys)

    assert model.score(table, buys) > 0.9
    assert noted(result, "'empty'") and noted(result, "'constant'")


def test_a_row_id_is_left_out_and_a_copy_of_the_target_is_named(fit):
    table, _, buys = plain()
    model, result = fit(table.assign(order_id=range(1000, 1120), bought=buys), buys)

    assert noted(result, "'order_id'") and "'bought'" in result.notes[0]
    assert len(model.predict(table.assign(bought=buys))) == 120


def test_a_respelled_category_gets_the_same_prediction(fit):
    plans = pd.DataFrame({"plan": ["monthly", "two years", "yearly"] * 40})
    model, _ = fit(plans, ["leaves", "stays", "pauses"] * 40)
    new = pd.DataFrame({"plan": ["Monthly", " two  YEARS", "Yearly "]})
    assert model.predict(new).tolist() == ["leaves", "stays", "pauses"]


@pytest.mark.filterwarnings("ignore:.*never seen")
def test_categories_are_matched_by_value_and_unseen_ones_are_predicted(fit):
    table, _, buys = plain()
    model, _ = fit(table.astype({"colour": "category"}), buys)
    reordered = table.astype({"colour": pd.CategoricalDtype(["red", "pink", "green", "blue"])})
    expected = model.predict_proba(table)

    assert np.array_equal(model.predict_proba(reordered), expected)
    red = (table["colour"] == "red").to_numpy()
    np.testing.assert_allclose(model.predict_proba(table[red]), expected[red])
    assert np.isfinite(model.predict_proba(table.assign(colour="pink"))).all()


def test_numbers_mixed_with_text_are_read_one_way_and_noted(fit):
    table, _, buys = plain()
    table = table.astype({"size": object})
    table.loc[3, "size"] = "unknown"
    model, result = fit(table, buys)

    assert noted(result, "'size'") and model.score(table, buys) > 0.9


@pytest.mark.parametrize(
    "convert",
    [
        lambda table: table.convert_dtypes(),
        lambda table: table.convert_dtypes(dtype_backend="pyarrow"),
        lambda table: table.astype(object).where(table.notna(), None),
        lambda table: table.astype(object).where(table.notna(), pd.NA),
        pl.from_pandas,
    ],
    ids=["nullable", "arrow", "None", "NA", "polars"],
)
def test_other_dtypes_give_the_same_model(fit, convert):
    table, _, buys = plain()
    table.loc[::13, "colour"] = None
    expected = fit(table, buys)[0].predict_proba(table)
    model, _ = fit(convert(table), buys.astype("category"))

    np.testing.assert_allclose(model.predict_proba(convert(table)), expected)


def test_gaps_and_infinities_that_appear_only_at_predict_time(fit):
    table, _, buys = mixed()
    model, _ = fit(table.fillna({"noise": 0}), buys)
    new = table.head(4).copy()
    new.loc[0], new.loc[1, "size"], new.loc[2, "noise"] = None, np.inf, -np.inf

    assert np.isfinite(model.predict_proba(new)).all() and len(model.predict(new)) == 4
    assert len(model.predict(new.head(1))) == 1
    assert model.predict(table.head(0)).shape == (0,)


def test_columns_are_matched_by_name(fit):
    table, _, buys = plain()
    model, _ = fit(table, buys)

    shuffled = table.assign(extra=1)[["colour", "extra", "noise", "size"]]
    assert np.array_equal(model.predict_proba(shuffled), model.predict_proba(table))
    with pytest.raises(DataError, match="'noise'"):
        model.predict(table.drop(columns="noise"))


def test_duplicate_column_names_are_refused_by_name(fit):
    table, _, buys = plain()
    with pytest.raises(DataError, match="'size'"):
        fit(table.set_axis(["size", "size", "colour"], axis=1), buys)


@pytest.mark.parametrize(
    "names", [['a:{"b"},', "größe [m]", "色"], [2, 0, 1], ["c_red", "c__x", "c"]]
)
def test_any_column_names_give_the_same_model(fit, names):
    table, _, buys = plain()
    renamed = table.set_axis(names, axis=1)
    expected = fit(table, buys)[0].predict_proba(table)

    np.testing.assert_allclose(fit(renamed, buys)[0].predict_proba(renamed), expected)


def test_rows_are_matched_by_position_whatever_the_index(fit):
    table, _, buys = plain()
    odd = table.set_axis([5, 5, 1] * 40)
    expected = fit(table, buys)[0].predict_proba(table)

    assert np.array_equal(fit(odd, buys.set_axis(odd.index))[0].predict_proba(odd), expected)


@pytest.mark.parametrize("zone", [None, "Asia/Tokyo"])
def test_dates_give_the_same_features_at_fit_and_predict(fit, zone):
    days = pd.DataFrame({"day": mixed(200)[0]["day"].dt.tz_localize(zone)})
    late = days["day"].dt.year > 2021
    model, _ = fit(days, late)

    assert model.score(days, late) > 0.95
    same = days.astype(str) if zone is None else days.apply(lambda day: day.dt.tz_convert("UTC"))
    assert np.array_equal(model.predict_proba(same), model.predict_proba(days))


def test_none_na_and_leading_zeros_are_categories_of_their_own(fit):
    codes = pd.DataFrame({"code": ["None", "NA", None, "007", "7", "x"] * 40})
    labels = list("abcdef") * 40
    assert fit(codes, labels)[0].predict(codes).tolist() == labels


def test_the_users_data_is_left_as_it_was(fit):
    table, amount, _ = mixed()
    copies = table.copy(), amount.copy()
    fit(table, amount, "Regressor")[0].predict(table)

    assert table.equals(copies[0]) and amount.equals(copies[1])


@pytest.mark.parametrize("rows", [2, 3, 6])
def test_tiny_tables_run_with_every_default_candidate(rows):
    table = pd.DataFrame({"x": np.arange(rows) * 1.5, "c": list("abaaba")[:rows]})
    for goal in "Classifier", "Regressor":
        result = run(table, goal, target=np.arange(rows) % 2, folds=2)
        assert not any(candidate.error for candidate in result.candidates)
        assert len(result.output.predict(table)) == rows
