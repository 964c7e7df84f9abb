import random
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyRegressor
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.neighbors import KNeighborsRegressor

import kdplan
from kdplan.cli import main

GOAL, SMALL = "AlgorithmSelector", {"n_estimators": 15}
NEW = [{"size": 3, "depth": 0.5}, {"depth": 1.5, "size": None, "other": "x"}]


def with_model(scenario, model):
    own = kdplan.algorithm(name="Own", family="PerformanceModellingAlgorithm")(lambda s: model)
    return kdplan.run(scenario, GOAL, ontology=kdplan.load_ontology(own), use=["Own"])


@pytest.mark.parametrize(
    "model, settings", [("PerformanceForest", SMALL), ("NearestInstances", {"n_neighbors": 3})]
)
def test_a_clear_choice_is_learned_scored_and_saved(model, settings, folder, tmp_path):
    result = kdplan.run(folder, GOAL, use=[model], parameters=settings)
    expected = {"par10": 18, "single_best": 505, "oracle": 15, "solved": 1, "gap_closed": 487 / 490}
    assert result.scores == pytest.approx(expected)
    assert "3-fold" in result.notes[0]
    result.save(tmp_path / "out")
    loaded = kdplan.load_result(tmp_path / "out")
    assert loaded.output.rank(NEW).tolist() == [["a", "b"], ["b", "a"]]
    assert len(loaded.output.predict(pd.DataFrame(NEW)[:0])) == 0
    assert kdplan.run(folder, loaded.workflow).scores == result.scores


def test_the_planner_builds_the_chain_and_tables_never_get_it():
    steps = kdplan.plan("SelectionScenario", GOAL, avoid=["NearestInstances"]).steps
    assert [step.algorithm for step in steps] == ["PerformanceForest", "BestPredictedSelection"]
    with pytest.raises(kdplan.NoWorkflowError):
        kdplan.plan("Table", GOAL)


def test_the_command_line_fits_and_predicts(folder, tmp_path, capsys):
    out, new = str(tmp_path / "out"), tmp_path / "new.csv"
    assert main(["run", str(folder), "--goal", GOAL, "--set", "n_estimators=15", "--out", out]) == 0
    assert "gap_closed" in capsys.readouterr().out
    pd.DataFrame(NEW).to_csv(new, index=False)
    assert main(["predict", out, str(new)]) == 0
    assert capsys.readouterr().out.split() == ["prediction", "a", "b"]


def test_scores_match_scikit_learn_on_the_given_folds():
    rng = np.random.default_rng(0)
    x, y, folds = rng.random((60, 2)), rng.random((60, 3)), rng.integers(0, 4, 60)
    features = pd.DataFrame(x, columns=["u", "v"]).assign(fold=folds)
    scenario = kdplan.read_scenario(features, pd.DataFrame(y), maximize=True, groups="fold")
    chosen = cross_val_predict(KNeighborsRegressor(), x, y, cv=PredefinedSplit(folds)).argmax(
        axis=1
    )
    scores = with_model(scenario, KNeighborsRegressor()).scores
    assert scores["performance"] == pytest.approx(y[np.arange(60), chosen].mean())
    assert scores["oracle"] == pytest.approx(y.max(axis=1).mean())


def test_useless_features_are_not_flattered():
    rng = np.random.default_rng(0)
    features = pd.DataFrame(rng.random((200, 3)), columns=list("uvw"))
    scenario = kdplan.read_scenario(features, rng.random((200, 4)) + np.array([0, 0.2, 0.2, 0.2]))
    result = kdplan.run(scenario, GOAL, folds=3, parameters=SMALL)
    assert result.scores["gap_closed"] < 0 and "always use that one" in result.notes[-1]


def test_categories_are_features_and_an_unseen_one_still_gets_a_choice():
    kinds = ["tree", "grid", "ring"] * 8
    times = [{"a": 1 + 5 * (kind == "grid"), "b": 3} for kind in kinds]
    scenario = kdplan.read_scenario({"kind": kinds}, times)
    result = kdplan.run(scenario, GOAL, folds=0, parameters=SMALL)
    chosen = result.output.predict({"kind": ["ring", "grid", "star", None]})
    assert chosen[:2].tolist() == ["a", "b"] and len(chosen) == 4 and not result.scores


def test_a_model_of_the_wrong_shape_is_refused(folder):
    class OneNumber(DummyRegressor):
        def predict(self, X):
            return np.zeros(len(X))

    with pytest.raises(kdplan.RunError, match="a number for each algorithm"):
        with_model(folder, OneNumber())


def test_the_sorting_example_sorts_and_selects():
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "sorting.py"))
    lists = [example["make_list"](random.Random(seed)) for seed in range(12)]
    assert all(
        sort(items) == sorted(items) for sort in example["SORTS"].values() for items in lists
    )
    result = example["learn"](lists, folds=2, parameters=SMALL)
    assert result.output.predict([example["features"](lists[0])])[0] in example["SORTS"]
    assert result.scores["performance"] > result.scores["oracle"]


def test_most_of_the_gap_is_closed_on_sat11_hand(shared_data):
    folder = shared_data / "meta" / "aslib_SAT11-HAND"
    scores = kdplan.run(folder, GOAL, parameters={"n_estimators": 40}).scores
    assert [scores["single_best"], scores["oracle"]] == pytest.approx([25589.2688, 13360.6639])
    assert scores["gap_closed"] >= 0.6


def test_accuracy_is_maximised_on_openml_weka(shared_data):
    folder = shared_data / "meta" / "aslib_OPENML-WEKA-2017"
    scores = kdplan.run(folder, GOAL, use=["NearestInstances"]).scores
    assert [scores["single_best"], scores["oracle"]] == pytest.approx([0.8557, 0.8757], abs=5e-5)
    assert 0.84 < scores["predictive_accuracy"] < scores["oracle"]
