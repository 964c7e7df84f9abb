import json
import threading
import time

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyRegressor

import kdplan
from kdplan.cli import main
from kdplan.errors import RunError
from kdplan.execution.splits import make_splits
from kdplan.operators.base import Context
from kdplan.operators.table import as_table
from kdplan.search.samples import affordable, sample
from tests.parallel.test_other_knowledge import shop

from .conftest import curved


def names(workflow):
    return [step.algorithm for step in workflow.steps]


def test_a_limit_on_evaluations_repeats_and_goes_on_to_tune():
    table, amount = curved(80)
    options = {"target": amount, "max_evaluations": 15, "folds": 2}
    options["avoid"] = ["ForestAlgorithm", "LinearAlgorithm", "NeuralAlgorithm"]
    first, second = (kdplan.run(table, "Regressor", **options) for _ in range(2))
    tried = [candidate for candidate in first.candidates if candidate.origin != "ensemble"]

    assert first.workflow == second.workflow and first.scores == second.scores
    np.testing.assert_array_equal(first.output.predict(table), second.output.predict(table))
    assert len({candidate.workflow for candidate in tried}) == 15
    assert {"ontology", "experience", "variation"} <= {candidate.origin for candidate in tried}
    assert not any(
        "Forest" in name or "ExtraTrees" in name for c in tried for name in names(c.workflow)
    )


def test_a_time_budget_gives_a_scored_model_through_the_estimator(capsys):
    table, amount = curved(300)
    model = kdplan.WorkflowRegressor(time_budget=3, n_jobs=2, max_evaluations=4, progress=True)
    new, truth = curved(300, seed=1)

    assert model.fit(table, amount).score(new, truth) > 0.6
    assert "Trying" in capsys.readouterr().err


def test_the_command_line_searches(tmp_path, capsys):
    table, amount = curved(60)
    table.assign(amount=amount).to_csv(tmp_path / "data.csv", index=False)
    arguments = ["--goal", "Regressor", "--target", "amount", "--folds", "2", "--json"]
    limits = ["--time-budget", "60", "--max-evaluations", "3", "--prefer", "speed"]

    assert main(["run", str(tmp_path / "data.csv"), *arguments, *limits]) == 0
    assert len(json.loads(capsys.readouterr().out)["candidates"]) == 3


@pytest.mark.parametrize("order", [1, -1])
def test_a_candidate_that_hangs_holds_up_neither_the_next_nor_the_result(order):
    released, stuck = threading.Event(), threading.Event()

    class Stuck(DummyRegressor):
        def fit(self, X, y, sample_weight=None):
            stuck.set()
            released.wait()
            return super().fit(X, y)

    kdplan.register("stuck")(Stuck())
    data = kdplan.read(curved(60)[0], target=curved(60)[1])
    plan = kdplan.plan([data], ["Regressor"], use=["TunedRidge"])
    workflows = [plan, kdplan.instantiate(plan, operators={"TunedRidge": "stuck"})]
    try:
        result = kdplan.run(data, workflows[::order], time_budget=3, folds=2)
    finally:
        released.set()

    assert stuck.is_set() and result.scores["r2"] > 0.3
    assert [c.dropped for c in result.candidates[::order]] == ["", "too slow for the budget"]


def test_a_fold_that_is_cut_off_does_not_run_on():
    ended = threading.Event()

    class Endless(DummyRegressor):
        def fit(self, X, y, sample_weight=None):
            try:
                while True:
                    time.sleep(0.01)
            finally:
                ended.set()

    kdplan.register("endless")(Endless())
    data = kdplan.read(curved(60)[0], target=curved(60)[1])
    plan = kdplan.plan([data], ["Regressor"], use=["TunedRidge"])
    endless = kdplan.instantiate(plan, operators={"TunedRidge": "endless"})

    kdplan.run(data, [endless, plan], time_budget=2, folds=2)

    assert ended.wait(60)


def test_a_budget_too_small_for_any_search_gives_the_quickest_sound_workflow():
    table, amount = curved(12_000)
    result = kdplan.run(table, "Regressor", target=amount, time_budget=1e-6)
    notes = " ".join(result.notes)

    assert "too small to test any workflow" in notes and "10,000 of the 12,000" in notes
    assert result.workflow.steps[-1].spec.value("approach") == "linear" and not result.scores
    assert result.output.score(table, amount) > 0.5


def test_if_every_candidate_of_a_search_fails_the_error_gives_the_causes():
    table, amount = curved(40)
    options = {"use": ["ForestAlgorithm"], "parameters": {"n_estimators": 0}}
    with pytest.raises(RunError, match=r"(?s)Every candidate.*n_estimators"):
        kdplan.run(table, "Regressor", target=amount, time_budget=600, **options)


def test_poor_candidates_are_dropped_on_a_sample():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.uniform(-1, 1, (8_100, 2)), columns=["a", "b"])
    options = {"avoid": ["ForestAlgorithm", "KernelAlgorithm", "NeuralAlgorithm"], "folds": 2}
    target = np.sign(table["a"] * table["b"]) + random.normal(0, 0.3, len(table))

    board = kdplan.run(table, "Regressor", target=target, max_evaluations=8, **options).leaderboard

    dropped = board[board["cause"] == "poor on a sample"]
    assert len(dropped) and dropped["rmse"].isna().all()
    assert board["rmse"].iloc[0] < 0.4


@pytest.mark.parametrize(
    ("goal", "options"),
    [
        ("Classifier", {"avoid": ["EnsembleAlgorithm"]}),
        ("Classifier", {"prefer": "readable"}),
        ("ClassificationRuleSet", {}),
    ],
)
def test_there_is_no_average_where_the_task_rules_it_out(goal, options):
    table, amount = curved(80)
    result = kdplan.run(table, goal, target=amount > 1, max_evaluations=3, folds=2, **options)

    assert "WeightedAverage" not in names(result.workflow)
    if "avoid" not in options:
        learners = {c.workflow.steps[-1].spec.value("approach") for c in result.candidates}
        assert not learners & {"boosting", "kernel", "forest", "neural"}


def test_the_users_parameters_hold_in_every_candidate():
    table, amount = curved(80)
    options = {"use": ["LightGBM"], "parameters": {"num_leaves": 3}, "folds": 2}
    result = kdplan.run(table, "Regressor", target=amount, max_evaluations=5, **options)

    steps = [step for candidate in result.candidates for step in candidate.workflow.steps]
    leaves = {dict(s.parameters)["num_leaves"] for s in steps if s.spec.is_a("LightGBM")}
    assert leaves == {3}


def test_the_search_serves_related_tables():
    result = kdplan.run(shop(), "Classifier", max_evaluations=6, folds=2)

    assert "experience" in set(result.leaderboard["origin"])
    assert not any(candidate.error for candidate in result.candidates)
    assert result.scores["accuracy"] > 0.8 and len(result.output.predict(shop())) == 60


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"time_budget": 0}, "seconds above 0"),
        ({"time_budget": "30s"}, "seconds above 0"),
        ({"time_budget": float("nan")}, "seconds above 0"),
        ({"time_budget": 5, "folds": 0}, "Leave out folds=0"),
        ({"time_budget": -1}, "seconds above 0"),
        ({"max_evaluations": True}, "a whole number from 1"),
        ({"metric": len}, "Choose from rmse"),
        ({"ontology": "mine.ttl"}, "load_ontology"),
        ({"parameters": ["alpha"]}, "must map names to values"),
        ({"random_state": "one"}, "random_state must be"),
        ({"prefer": "fast"}, "'speed', 'readable' or None"),
    ],
)
def test_bad_options_are_refused(options, message):
    table, amount = curved(20)
    with pytest.raises(kdplan.KdplanError, match=message):
        kdplan.run(table, "Regressor", target=amount, **options)
    with pytest.raises(kdplan.KdplanError, match=message):
        kdplan.WorkflowRegressor(**options).fit(table, amount)


def test_a_sample_holds_every_class_in_proportion_and_no_tested_row():
    labels = np.repeat(["common", "rare", "lone"], [29_000, 995, 5])
    table = as_table(kdplan.read(np.random.default_rng(0).random((30_000, 1)), target=labels), True)
    whole = make_splits(table, 3, Context())

    rows = sample(table, np.arange(30_000), 300, seed=0)
    cheap = affordable(table, whole, fits=0.1, seed=0)

    counts = pd.Series(labels[rows]).value_counts()
    assert counts.to_dict() == pytest.approx({"common": 289, "rare": 10, "lone": 1}, abs=1)
    ((train, test),) = cheap.folds
    assert len(train) == 2_000 and "training on 2,000 rows" in cheap.method
    assert set(train) <= set(whole.folds[-1][0]) and set(test) <= set(whole.folds[-1][1])
    assert affordable(table, whole, fits=3, seed=0).method == whole.method


@pytest.mark.parametrize(("classes", "folds", "trained"), [(10, 5, 1_200), (100, 1, 600)])
def test_many_classes_let_a_small_table_be_cut_down_to_the_budget(classes, folds, trained):
    features, labels = np.random.default_rng(0).random((1_500, 1)), np.arange(1_500) % classes
    table = as_table(kdplan.read(features, target=[f"c{label}" for label in labels]), True)

    cheap = affordable(table, make_splits(table, 5, Context()), fits=0.5, seed=0)

    assert (len(cheap.folds), cheap.train_rows) == (folds, trained)
