import runpy

import numpy as np
import pandas as pd
import pytest

import kdplan
from kdplan.cli import main

from .shop import read_shop, shop
from .test_reading import folder


@pytest.fixture(scope="module")
def result():
    return kdplan.run(read_shop(), "Classifier", use=["DecisionTreeClassifier"], max_evaluations=1)


def unlabelled(seed):
    tables = shop(seed)
    return tables, tables["customers"].pop("left").tolist()


def test_the_planner_puts_a_propositionaliser_first(result):
    assert result.workflow.steps[0].algorithm == "KeyPathAggregation"
    assert result.scores["accuracy"] == 1


@pytest.mark.thorough
def test_fast_downward_finds_a_plan_as_cheap():
    task = kdplan.Task([read_shop()], ["SubgroupSet"])
    assert task.plan(planner="fast-downward").cost == task.plan().cost == 2


def test_the_kind_of_target_is_handed_on_to_the_table():
    with pytest.raises(kdplan.KdplanError, match="holds labels"):
        kdplan.run(read_shop(), "Regressor")
    with pytest.raises(kdplan.KdplanError, match="needs a target"):
        kdplan.run(read_shop(target="customers"), "Classifier")


def test_a_saved_model_predicts_on_another_database(result, tmp_path):
    result.save(tmp_path / "result")
    model = kdplan.load_result(tmp_path / "result").output
    tables, truth = unlabelled(1)
    assert model.predict(tables).tolist() == truth
    assert model.predict(folder(tmp_path / "new", tables, None)).tolist() == truth
    assert model.predict(read_shop(shop(1))).tolist() == truth
    rerun = runpy.run_path(tmp_path / "result/pipeline.py")["run"]
    assert rerun(shop()).scores == result.scores


def test_new_data_may_be_tiny_empty_reordered_or_unlike_the_old(result):
    customers = pd.DataFrame({"age": [30, None], "id": ["b", "a"]})
    orders = {"state": ["returned", "lost"], "total": "", "customer": ["a", "b"], "id": [1, 2]}
    tables = {"customers": customers, "orders": pd.DataFrame(orders)}
    predict = result.output.predict
    assert predict(tables).tolist() == ["no", "yes"]
    assert predict(tables | {"customers": customers[1:]}).tolist() == ["yes"]
    assert predict(tables | {"orders": tables["orders"][:0]}).tolist() == ["no", "no"]
    assert predict(tables | {"customers": customers[:0]}).tolist() == []


def test_new_data_that_lacks_something_is_refused(result):
    tables = shop()
    cases = {
        "lacks tables.*'orders'": {"customers": tables["customers"]},
        "'orders' has no column 'total'": tables
        | {"orders": tables["orders"].drop(columns="total")},
        "Expected related tables": tables["customers"],
        r"lacks 'orders\.total as numbers'": read_shop(drop="orders.total"),
    }
    for message, given in cases.items():
        with pytest.raises(kdplan.KdplanError, match=message):
            result.output.predict(given)


def test_a_model_is_refitted_on_another_database(result):
    from sklearn.base import clone

    tables, truth = unlabelled(2)
    flipped = ["stays" if label == "no" else "goes" for label in truth]
    assert clone(result.output).fit(tables, flipped).predict(tables).tolist() == flipped


def test_labels_of_siblings_do_not_raise_the_score():
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"id": range(200), "pair": np.arange(200) // 2, "x": random.random(200)})
    tables = {"rows": rows.assign(y=random.choice(["a", "b"], 200))}
    tables["pairs"] = pd.DataFrame({"id": range(100)})
    keys = {"rows": "id", "rows.pair": "pairs.id"}
    found = kdplan.run(
        kdplan.read(tables, keys=keys, target="rows.y"), "Classifier", max_evaluations=1
    )
    assert found.scores["accuracy"] < 0.62


@pytest.mark.parametrize("first", ["KeyPathAggregation", "Wordification"])
def test_a_regressor_follows_where_there_are_no_categories(first):
    tables = shop()
    del tables["orders"]["state"], tables["customers"]["left"]
    tables["customers"]["spent"] = tables["orders"].groupby("customer").total.sum()
    data = read_shop(tables, target="customers.spent", drop="customers.age")
    found = kdplan.run(data, "Regressor", use=[first, "LinearRegression"], max_evaluations=1)
    assert found.scores["r2"] > 0.6


def test_own_dates_and_text_reach_the_learner():
    tables = shop()
    tables["customers"]["since"] = pd.date_range("2020-01-01", periods=60)
    tables["customers"]["remark"] = [f"called us about order number {i}" for i in range(60)]
    found = kdplan.run(read_shop(tables, time="customers.since"), "Classifier", max_evaluations=1)
    assert "time-ordered" in found.validation
    assert len(found.output.predict(tables)) == 60


def test_subgroups_name_the_related_rows():
    rules = kdplan.run(read_shop(), "SubgroupSet").output.rule
    assert "count(orders.state = returned)" in rules[0]


def test_the_command_line_runs_and_predicts(tmp_path, capsys):
    out, (tables, truth) = str(tmp_path / "result"), unlabelled(1)
    keys = ["--key", "customers=id", "--key", "orders.customer=customers"]
    goal = ["--goal", "ClassificationRuleSet", "--target", "customers.left", "--out", out]
    assert main(["run", str(folder(tmp_path / "old", shop(), None)), *keys, *goal]) == 0
    capsys.readouterr()
    assert main(["predict", out, str(folder(tmp_path / "new", tables, None))]) == 0
    assert capsys.readouterr().out.split() == ["prediction", *truth]
