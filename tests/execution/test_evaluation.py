import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from kdplan.api import run
from kdplan.data.reading import read
from kdplan.errors import DataError
from kdplan.execution.metrics import all_scores
from kdplan.execution.splits import make_splits
from kdplan.operators.base import Context, Prediction
from kdplan.operators.table import as_table
from kdplan.search.choice import best_first, unflattered

from .tables import plain

MEMORISER = {"use": ["KNeighborsClassifier"], "parameters": {"n_neighbors": 1}}


def folds_of(table, classes=True, **roles):
    return make_splits(as_table(read(table, **roles), classes), None, Context()).folds


def noise(rows, columns, seed=0):
    random = np.random.default_rng(seed)
    return random.normal(size=(rows, columns)), random.permutation(np.arange(rows) % 2)


@pytest.mark.parametrize("classes", [2, 4])
def test_classification_scores_equal_scikit_learns(classes):
    random = np.random.default_rng(classes)
    truth = random.integers(0, classes, 200)
    shares = random.dirichlet(np.ones(classes), 20).repeat(10, axis=0)  # With ties.
    labels = shares.argmax(axis=1)
    ranked = shares[:, 1] if classes == 2 else shares

    assert all_scores(truth, Prediction(labels, shares), np.zeros(200)) == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(truth, labels),
            "balanced_accuracy": metrics.balanced_accuracy_score(truth, labels),
            "f1_macro": metrics.f1_score(truth, labels, average="macro"),
            "log_loss": metrics.log_loss(truth, shares),
            "roc_auc": metrics.roc_auc_score(truth, ranked, multi_class="ovr"),
        }
    )


def test_scores_and_baseline_equal_scikit_learns_on_the_same_folds():
    table, amount, _ = plain()
    table = table[["size"]]
    folds = folds_of(table, False, target=amount)
    result = run(table, "Regressor", target=amount, use=["Ridge"])

    by_hand = make_pipeline(StandardScaler(), Ridge())
    for model, scores in (DummyRegressor(), result.baseline), (by_hand, result.scores):
        predicted = cross_val_predict(model, table, amount, cv=folds)
        assert scores == pytest.approx(
            {
                "rmse": metrics.root_mean_squared_error(amount, predicted),
                "mae": metrics.mean_absolute_error(amount, predicted),
                "r2": metrics.r2_score(amount, predicted),
            }
        )
    np.testing.assert_allclose(result.held_out.predicted, predicted)
    first = folds[0][1]
    assert result.fold_scores[0]["mae"] == pytest.approx(np.abs(amount - predicted)[first].mean())


def test_stratified_folds_test_each_row_once_and_share_out_each_class():
    labels = np.repeat(list("abc"), [80, 15, 5])
    folds = folds_of(noise(100, 2)[0], target=labels)

    assert sorted(np.concatenate([test for _, test in folds])) == list(range(100))
    for train, test in folds:
        assert sorted([*train, *test]) == list(range(100))
        assert np.unique(labels[test], return_counts=True)[1].tolist() == [16, 3, 1]


def test_groups_stay_on_one_side_so_that_recognising_one_does_not_help():
    points, labels = noise(100, 5)
    group = np.arange(100).repeat(4)
    table = points[group] + noise(400, 5, seed=1)[0] / 100

    for train, test in folds_of(table, target=labels[group], groups=group):
        assert not set(group[train]) & set(group[test])
    assert run(table, "Classifier", target=labels[group], **MEMORISER).scores["accuracy"] > 0.95
    result = run(table, "Classifier", target=labels[group], groups=group, **MEMORISER)
    assert result.scores["accuracy"] < 0.65 and "grouped" in result.validation


def test_time_ordered_folds_train_only_on_earlier_rows():
    points, labels = noise(200, 2)
    time = np.random.default_rng(0).integers(0, 30, 200)
    folds = folds_of(points, target=labels, time=time)

    assert len(folds) == 5
    assert all(time[train].max() < time[test].min() for train, test in folds)
    for train, test in folds_of(points, target=labels, time=time, groups=time // 4):
        assert (time[train] // 4).max() < (time[test] // 4).min()
    with pytest.raises(DataError, match="Give only time="):
        folds_of(points, target=labels, time=time, groups=np.arange(200) % 2)


def test_duplicate_rows_stay_on_one_side():
    points, labels = noise(100, 5)
    result = run(np.tile(points, (4, 1)), "Classifier", target=np.tile(labels, 4), **MEMORISER)

    assert result.scores["accuracy"] < 0.65
    assert any("300 of the rows repeat" in note for note in result.notes)


@pytest.mark.parametrize("learner", ["LightGBM", "KernelLogisticRegression"])
def test_duplicate_rows_do_not_make_a_self_tuning_learner_overconfident(learner):
    points, labels = noise(100, 5)
    model = run(
        np.tile(points, (4, 1)), "Classifier", target=np.tile(labels, 4), use=[learner], folds=0
    )
    new, new_labels = noise(500, 5, seed=1)

    assert metrics.log_loss(new_labels, model.output.predict_proba(new)) < 1.05 * np.log(2)


def test_rows_that_coincide_by_chance_are_not_held_out_together():
    shop = pd.DataFrame({"shop": [f"shop {i % 20}" for i in range(400)]})
    result = run(shop, "Classifier", target=np.arange(400) % 20 < 10, **MEMORISER)
    assert result.scores["accuracy"] == 1


@pytest.mark.parametrize("selection", ["UnivariateSelection", "ForestSelection"])
def test_selection_on_a_wide_table_with_random_labels_scores_at_chance(selection):
    points, labels = noise(200, 2000)
    result = run(points, "Classifier", target=labels, use=[selection, "LogisticRegression"])

    assert result.output.score(points, labels) > 0.9  # What a leak would report.
    assert result.scores["accuracy"] == pytest.approx(0.5, abs=0.1)


def test_target_encoding_of_nearly_unique_categories_learns_nothing_from_random_labels():
    labels = noise(600, 1)[1]
    codes = pd.DataFrame({"code": [f"c{i % 200}" for i in range(600)]})
    result = run(codes, "Classifier", target=labels, use=["TargetEncoder", "LogisticRegression"])

    assert result.scores["log_loss"] < 1.02 * result.baseline["log_loss"]
    assert result.scores["accuracy"] == pytest.approx(0.5, abs=0.07)


def test_choosing_among_many_guessers_does_not_flatter_the_score():
    winners, reported = [], []
    truth, fold_of = np.arange(100) % 2, np.arange(100) // 20
    for seed in range(40):
        guesses = [Prediction(g) for g in np.random.default_rng(seed).integers(0, 2, (20, 100))]
        best = guesses[best_first("accuracy", truth, guesses, fold_of)[0]]
        winners.append(np.mean(best.values == truth))
        reported.append(np.mean(unflattered("accuracy", truth, guesses, fold_of).values == truth))

    assert np.mean(winners) > 0.58
    assert np.mean(reported) == pytest.approx(0.5, abs=0.025)
