import numpy as np
import pytest
from scipy.optimize import minimize
from sklearn.base import clone
from sklearn.ensemble import VotingClassifier
from sklearn.metrics import log_loss

import kdplan
from kdplan.operators.base import Prediction
from kdplan.search.choice import unflattered
from kdplan.search.weights import ensemble

from .conftest import curved


def test_the_ensemble_is_the_weighted_mean_of_its_members_fitted_alone(searched):
    result, data, _ = searched
    new, _ = curved(20, seed=1)
    members = [candidate for candidate in result.candidates if candidate.weight]
    alone = [kdplan.run(data, member.workflow, folds=0).output for member in members]

    expected = sum(m.weight * a.predict_proba(new) for m, a in zip(members, alone, strict=True))

    assert len(members) > 1 and result.workflow.steps[-1].algorithm == "WeightedAverage"
    np.testing.assert_allclose(result.output.predict_proba(new), expected, atol=1e-3)


def test_the_ensemble_is_a_workflow_that_is_recorded_saved_and_run_again(searched, tmp_path):
    result, data, database = searched
    new, _ = curved(20, seed=1)
    expected = result.output.predict_proba(new)
    result.save(tmp_path)
    loaded = kdplan.load_result(tmp_path)
    workflow = kdplan.read_workflow(tmp_path / "annotation.ttl")
    abstract = kdplan.read_workflow(tmp_path / "annotation.ttl", abstract=True)
    experience = kdplan.Experience(database)
    runs = experience.runs()
    (row,) = runs.index[runs["workflow"].str.contains("WeightedAverage")]

    assert (workflow, abstract) == (result.workflow, result.abstract)
    assert experience.workflow(runs.at[row, "run"]) == result.abstract
    assert runs.at[row, "log_loss"] == pytest.approx(result.scores["log_loss"])
    assert loaded.leaderboard.equals(result.leaderboard)
    again = kdplan.run(data, workflow, folds=0).output
    for model in (loaded.output, again, clone(result.output).fit(data.features, data.target)):
        np.testing.assert_allclose(model.predict_proba(new), expected)
    assert len(kdplan.run(data, abstract, folds=0).output.predict(new)) == len(new)


def test_the_ensemble_is_exported_as_scikit_learns_vote(searched):
    result, data, _ = searched
    new, script = curved(20, seed=1)[0], {}
    exec(result.to_script(), script)

    vote, prepare = script["fit"](data.features, data.target)

    assert type(vote) is VotingClassifier
    np.testing.assert_allclose(vote.predict_proba(prepare(new)), result.output.predict_proba(new))
    assert list(vote.predict(prepare(new))) == list(result.output.predict(new))


def test_weights_that_do_not_match_the_models_are_refused(searched):
    result, data, _ = searched
    workflow = kdplan.instantiate(result.workflow, parameters={"weights": "1"})
    with pytest.raises(kdplan.KdplanError, match=r"needs \d weights"):
        kdplan.run(data, workflow, folds=0)


def test_the_leaderboard_has_the_chosen_first_and_then_the_best(searched):
    result, *_ = searched
    board = result.leaderboard

    assert board["status"].iloc[0] == "chosen" and len(board) == 7
    assert board["log_loss"].iloc[1:].is_monotonic_increasing
    assert board["weight"].sum() == pytest.approx(1)
    assert board["workflow"].iloc[0] in repr(result) and "Candidates" in result.to_html()


@pytest.mark.parametrize("seed", range(5))
def test_the_weights_come_near_the_best_possible_ones(seed):
    random = np.random.default_rng(seed)
    signal = random.normal(size=3000)
    truth = (signal + random.logistic(size=3000) > 0).astype(np.intp)
    noise = random.normal(size=(6, 3000)) * np.array([0.5, 0.5, 0.6, 1, 2, 4])[:, None]
    shares = 1 / (1 + np.exp(-signal - noise))
    predictions = [Prediction((p > 0.5) * 1, np.column_stack([1 - p, p])) for p in shares]
    best = minimize(lambda z: log_loss(truth, np.exp(z) @ shares / np.exp(z).sum()), np.zeros(6))

    weights = ensemble("log_loss", truth, predictions, np.arange(3000) % 5)

    assert weights.sum() == pytest.approx(1)
    assert log_loss(truth, weights @ shares) < best.fun + 0.004


def test_a_lone_fold_is_scored_without_flattery_too():
    random, fold_of = np.random.default_rng(0), np.zeros(100, int)
    best, reported = [], []
    for _ in range(30):
        truth = random.integers(2, size=100)
        guesses = [Prediction(random.integers(2, size=100)) for _ in range(30)]
        best.append(max(np.mean(guess.values == truth) for guess in guesses))
        reported.append(np.mean(unflattered("accuracy", truth, guesses, fold_of).values == truth))
    right = unflattered("accuracy", truth, [*guesses, Prediction(truth)], fold_of)

    assert np.mean(best) > 0.58 and np.mean(reported) == pytest.approx(0.5, abs=0.03)
    assert (right.values == truth).all()


def test_on_random_labels_the_best_candidate_looks_good_and_the_scores_do_not():
    reported, best = [], []
    for seed in range(5):
        table, _ = curved(60, seed)
        labels = np.random.default_rng(100 + seed).permutation(60) % 2
        options = {"metric": "accuracy", "max_evaluations": 8, "avoid": ["ForestAlgorithm"]}
        result = kdplan.run(table, "Classifier", target=labels, folds=3, **options)
        reported.append(result.scores["accuracy"])
        best.append(max(candidate.scores.get("accuracy", 0) for candidate in result.candidates))

    assert np.mean(reported) < 0.53 and np.mean(best) > np.mean(reported) + 0.03
