"""Algorithms that read models, and class weighting."""

import numpy as np
import pytest
from sklearn.datasets import make_classification, make_regression
from sklearn.ensemble import VotingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from kdplan.api import run

X, y = make_classification(1200, 8, n_informative=3, n_redundant=5, flip_y=0.1, random_state=0)
SEEN, NEW = slice(400), slice(400, None)


def fitted(goal, features, target, *use, **options):
    return run(features[SEEN], goal, target=target[SEEN], use=use, folds=0, **options).output


def test_voting_equals_scikit_learns():
    members = {
        "linear": make_pipeline(StandardScaler(), LogisticRegression()),
        "tree": DecisionTreeClassifier(max_depth=6, min_samples_leaf=10, random_state=0),
    }
    theirs = VotingClassifier(list(members.items()), voting="soft").fit(X[SEEN], y[SEEN])
    ours = fitted(
        "Classifier", X, y, "VotingClassifier", "LogisticRegression", "DecisionTreeClassifier"
    )

    np.testing.assert_allclose(ours.predict_proba(X[NEW]), theirs.predict_proba(X[NEW]), atol=1e-9)


def test_stacking_does_not_trust_a_member_that_only_memorises():
    features, target = make_regression(1200, 5, noise=30, random_state=0)
    options = {"parameters": {"n_neighbors": 1}}
    models = [
        fitted("Regressor", features, target, way, "Ridge", "KNeighborsRegressor", **options)
        for way in ("StackingRegressor", "VotingRegressor")
    ]
    stacked, voted = (model.score(features[NEW], target[NEW]) for model in models)
    alone = fitted("Regressor", features, target, "Ridge").score(features[NEW], target[NEW])

    assert stacked == pytest.approx(alone, abs=0.005) and stacked > voted + 0.02


def test_bagging_steadies_a_deep_tree():
    options = {"parameters": {"max_depth": None, "min_samples_leaf": 1}}
    tree = fitted("Classifier", X, y, "DecisionTreeClassifier", **options)
    bagged = fitted("Classifier", X, y, "DecisionTreeClassifier", "BaggingClassifier", **options)

    assert bagged.score(X[NEW], y[NEW]) > tree.score(X[NEW], y[NEW]) + 0.02


@pytest.mark.parametrize("calibration", ["SigmoidCalibration", "IsotonicCalibration"])
def test_calibration_mends_overconfidence_and_gives_margins_probabilities(calibration):
    def loss(*use, **options):
        return log_loss(y[NEW], fitted("Classifier", X, y, *use, **options).predict_proba(X[NEW]))

    memoriser = {"parameters": {"n_neighbors": 1}}
    assert loss("KNeighbors", calibration, **memoriser) < 0.6 < 3 < loss("KNeighbors", **memoriser)
    assert loss("SVC", calibration) < 0.5


def test_class_weighting_equals_scikit_learns_balanced_weights():
    rare = y * (np.arange(len(y)) % 4 == 0)
    theirs = make_pipeline(StandardScaler(), LogisticRegression(class_weight="balanced"))
    ours = fitted("Classifier", X, rare, "ClassWeighting", "LogisticRegression")

    expected = theirs.fit(X[SEEN], rare[SEEN]).predict_proba(X[NEW])
    np.testing.assert_allclose(ours.predict_proba(X[NEW]), expected, atol=1e-6)
