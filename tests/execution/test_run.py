import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone, is_classifier
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_blobs
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from kdplan.api import run
from kdplan.data.reading import read
from kdplan.errors import BindingError, DataError, LimitError, RunError, TaskError
from kdplan.planning.task import Task

from .tables import mixed, names, plain

QUICK = {"use": ["LogisticRegression"]}


def test_churn_file_gives_a_classifier_that_beats_the_baseline(shared_data):
    path = shared_data / "tabular/midsize/churn.csv"
    result = run(path, "Classifier", target="Churn", max_evaluations=2)

    assert result.scores["log_loss"] < 0.43 < 0.57 < result.baseline["log_loss"]
    assert any("customerID" in note for note in result.notes)
    predicted = result.output.predict(pd.read_csv(path))
    assert np.array_equal(predicted, result.output.predict(path))
    assert np.mean(predicted == pd.read_csv(path)["Churn"]) > 0.79


def test_predictions_equal_those_of_a_hand_built_pipeline():
    table, _, buys = plain()
    new = plain(seed=1)[0]
    numbers = make_pipeline(SimpleImputer(add_indicator=True), StandardScaler())
    columns = make_column_transformer((numbers, ["size", "noise"]), (OneHotEncoder(), ["colour"]))
    by_hand = make_pipeline(columns, LogisticRegression()).fit(table, buys)

    model = run(table, "Classifier", target=buys, **QUICK).output

    np.testing.assert_allclose(model.predict_proba(new), by_hand.predict_proba(new), atol=1e-9)
    assert model.classes_.tolist() == ["no", "yes"]


def test_default_candidates_come_from_the_ontology_and_experience_and_the_best_is_kept():
    table, amount, _ = plain()
    result = run(table, "Regressor", target=amount)

    learners = [candidate.workflow.steps[-1].spec for candidate in result.candidates]
    assert learners[0].value("approach") != learners[1].value("approach")
    origins = [candidate.origin for candidate in result.candidates]
    assert origins[:3] == ["ontology", "ontology", "experience"]
    best = min(result.candidates, key=lambda candidate: candidate.scores["rmse"])
    assert best.chosen and best.workflow == result.workflow
    assert len(result.step_seconds) == len(result.workflow.steps)
    assert min(result.step_seconds) > 0


@pytest.mark.parametrize(
    ("learner", "preparation"),
    [
        ("LightGBMClassifier", []),
        ("DecisionTreeClassifier", ["OrdinalEncoder"]),
        ("SVC", ["OneHotEncoder", "MeanImputer", "StandardScaler"]),
    ],
)
def test_a_learner_gets_only_the_preparation_that_it_needs(learner, preparation):
    table, _, buys = plain()
    result = run(table, "Classifier", target=buys, use=[learner], folds=0)

    assert names(result.abstract) == [*preparation, learner]
    assert result.scores == {}


def test_a_workflow_for_a_bare_table_runs_on_each_kind_of_column_alone():
    workflow = Task(["ClassificationTable"], ["Classifier"], **QUICK).plan()
    table, _, buys = mixed()
    for name in table:
        model = run(table[[name]], workflow, target=buys, folds=0).output
        assert len(model.predict(table)) == len(table)


def test_a_workflow_that_starts_from_a_file_runs_on_one(tmp_path):
    table, _, buys = plain()
    table.assign(buys=buys).to_csv(tmp_path / "shop.csv", index=False)
    given = "Dataset and SingleRelationKnowledge and format value CSV and targetKind value Classes"
    workflow = Task([given], ["Classifier"], **QUICK).plan()

    result = run(tmp_path / "shop.csv", workflow, target="buys")

    assert "CSVReader" in names(result.workflow)
    assert result.scores["accuracy"] > 0.8


def test_the_concrete_workflow_of_a_result_runs_again_to_the_same_model():
    table, _, buys = mixed()
    first = run(table, "Classifier", target=buys, use=["ExtraTreesClassifier"], folds=0)
    again = run(table, first.workflow, target=buys, folds=0)

    assert again.workflow == first.workflow
    assert np.array_equal(again.output.predict_proba(table), first.output.predict_proba(table))


def test_a_workflow_never_drops_a_kind_of_column_that_it_was_not_planned_for():
    table, _, buys = mixed()
    workflow = run(plain()[0], "Classifier", target=buys, folds=0).workflow
    with pytest.raises(DataError, match=r"without dates, but 'day'.*plan again"):
        run(table, workflow, target=buys)


def test_the_seed_and_not_the_number_of_cores_decides_the_result():
    table, _, buys = plain()
    options = {"target": buys, "use": ["LightGBM"]}
    one, two = (run(table, "Classifier", n_jobs=n, **options) for n in (1, 2))

    assert one.scores == two.scores
    assert np.array_equal(one.output.predict_proba(table), two.output.predict_proba(table))
    assert run(table, "Classifier", random_state=1, **options).scores != one.scores


def test_the_output_is_an_ordinary_estimator():
    table, _, buys = mixed()
    model = run(table, "Classifier", target=buys, folds=0, **QUICK).output

    assert is_classifier(model)
    for other in pickle.loads(pickle.dumps(model)), clone(model).fit(table, buys):
        assert np.array_equal(other.predict_proba(table), model.predict_proba(table))
    assert cross_val_score(model, table, buys, cv=3, scoring="roc_auc").min() > 0.9


def test_several_goals_give_an_output_each():
    table, _, buys = plain()
    result = run(table, ["Classifier", "Evaluation", "NumericTable"], target=buys, **QUICK)
    model, evaluation, prepared = result.outputs

    assert model.score(table, buys) > 0.9
    assert evaluation.scores == result.scores and evaluation.baseline == result.baseline
    assert {"size", "colour_red", "buys"} <= set(prepared)
    assert names(result.abstract).count("OneHotEncoder") == 1


@pytest.mark.parametrize("algorithm", ["KMeans", "GaussianMixture", "AgglomerativeClustering"])
def test_clustering_finds_how_many_blobs_there_are(algorithm):
    points, blob = make_blobs(150, centers=[[0, 0], [20, 0], [0, 20], [20, 20]], random_state=0)
    result = run(points[:100], "Clustering", use=[algorithm])

    assert adjusted_rand_score(blob[:100], result.output.labels_) == 1
    assert adjusted_rand_score(blob, result.output.predict(points)) == 1
    assert result.scores["silhouette"] > 0.8
    assert any("4 clusters" in note for note in result.notes)


def test_the_number_of_clusters_can_be_set():
    result = run(plain()[0], "Clustering", parameters={"n_clusters": 7})
    assert len(set(result.output.labels_)) == 7


@pytest.mark.parametrize("algorithm", ["IsolationForest", "LocalOutlierFactor", "OneClassSVM"])
def test_outlier_detectors_flag_a_far_point_and_few_ordinary_ones(algorithm):
    points = np.random.default_rng(0).normal(size=(400, 3))
    model = run(points[:300], "OutlierDetector", use=[algorithm]).output

    assert model.predict([[9, 9, 9], [0, 0, 0]]).tolist() == [-1, 1]
    assert np.mean(model.predict(points[300:]) == -1) < 0.15


def test_sparse_data_is_not_made_dense(monkeypatch):
    monkeypatch.setattr("kdplan.operators.fitting.MOST_DENSE_CELLS", 1000)
    random = np.random.default_rng(0)
    noise = sparse.random_array((200, 500), density=0.01, rng=random)
    label = random.integers(0, 2, 200)
    matrix = sparse.hstack([noise, label[:, None] * random.uniform(1, 2, (200, 1))]).tocsr()

    result = run(matrix, "Classifier", target=label, max_evaluations=2)

    assert not any(candidate.error for candidate in result.candidates)
    assert result.output.score(matrix, label) == 1
    with pytest.raises(LimitError, match=r"cannot read sparse data.*Reduce the columns"):
        run(matrix, "Classifier", target=label, use=["StandardScaler"], max_evaluations=1)


def test_a_table_too_large_for_an_algorithm_is_refused_at_once():
    table, amount, _ = plain(5001)
    with pytest.raises(LimitError, match="at most 5,000 rows, and the table has 5,001"):
        run(table, "Regressor", target=amount, use=["GaussianProcessRegressor"])


def test_a_failed_candidate_is_noted_and_the_others_go_on():
    table, amount, _ = plain()
    result = run(
        table, "Regressor", target=amount, max_evaluations=3, parameters={"n_estimators": -1}
    )

    assert [candidate.error != "" for candidate in result.candidates].count(True) >= 1
    assert any("LightGBMRegressor was passed over" in note for note in result.notes)
    assert result.scores["r2"] > 0.8


def test_if_every_candidate_fails_the_error_gives_each_cause():
    table, amount, _ = plain()
    options = {"use": ["ForestAlgorithm"], "max_evaluations": 4, "parameters": {"n_estimators": 0}}
    with pytest.raises(RunError, match=r"(?s)Every candidate.*ExtraTrees.*RandomForest"):
        run(table, "Regressor", target=amount, **options)


def test_progress_shows_only_when_asked_for_or_watched(capsys):
    table, _, buys = plain()
    run(table, "Classifier", target=buys, **QUICK)
    assert capsys.readouterr() == ("", "")
    run(table, "Classifier", target=buys, progress=True, **QUICK)
    assert "Trying LogisticRegression" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("goal", "options", "error", "advice"),
    [
        ("Classifier", {}, DataError, "needs a target.*'size'"),
        ("Classifier", {"target": "buy"}, DataError, "Did you mean.*buys"),
        ("Classifier", {"target": "size"}, DataError, "Ask for a Regressor"),
        ("Classifier", {"target": ["a"] * 120}, DataError, "only one class, 'a'"),
        ("Classifier", {"target": np.arange(120)}, DataError, "120 classes.*Regressor"),
        ("Regressor", {"target": "buys"}, DataError, "Ask for a Classifier"),
        ("Clasifier", {"target": "buys"}, TaskError, "Did you mean Classifier"),
        ("Classifier", {"target": "buys", "metric": "rmse"}, TaskError, "Choose from accuracy"),
        (
            "Classifier",
            {"target": "buys", "metric": "log_loss", "use": ["SVC"]},
            RunError,
            "Calibr",
        ),
        ("Clustering", {"metric": "rmse"}, TaskError, "leave it out"),
        ("Classifier", {"target": "buys", "folds": 1}, TaskError, "folds must be"),
        ("Classifier", {"target": "buys", "max_evaluations": 0}, TaskError, "max_evaluations must"),
        ("Classifier", {"target": "buys", "n_jobs": 0}, TaskError, "n_jobs must be"),
        ("Classifier", {"target": "buys", "random_state": -1}, TaskError, "random_state must be"),
        ("Classifier", {"target": "buys", "groups": [1] * 120}, DataError, "in one group"),
        ("Classifier", {"target": "buys", "time": [1] * 120}, DataError, "fewer than two times"),
        ("Classifier", {"target": "buys", "parameters": {"SVC": {"C": 2}}}, BindingError, "'SVC'"),
    ],
)
def test_a_bad_request_gets_its_cause_and_a_remedy(goal, options, error, advice):
    table, _, buys = plain()
    with pytest.raises(error, match=advice):
        run(table.assign(buys=buys), goal, **options)


def test_a_workflow_refuses_planning_options_and_the_wrong_number_of_inputs():
    table, _, buys = plain()
    data = read(table, target=buys)
    workflow = Task([data], ["Classifier"]).plan()
    with pytest.raises(TaskError, match="steer planning"):
        run(data, workflow, use=["PCA"])
    with pytest.raises(TaskError, match="has 1 input, but there is data for 2"):
        run([data, data], workflow)
