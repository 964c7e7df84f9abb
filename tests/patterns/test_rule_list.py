import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer, load_iris, load_wine
from sklearn.model_selection import cross_val_score
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from kdplan.operators.base import Context
from kdplan.operators.patterns.rule_list import RuleList, RuleListClassifier

from .helpers import mixed_frame, rows_meeting, table_of


@parametrize_with_checks([RuleListClassifier()])
def test_scikit_learns_checks(estimator, check, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")
    check(estimator)


def concept(frame):
    ill = ((frame["ward"] == "007") & (frame["smoker"] == 1)) | frame["dose (mg)"].isna()
    return ill.map({True: "ill", False: "well"}).rename("state")


def test_a_concept_is_recovered_in_the_users_words():
    rng = np.random.default_rng(0)
    train, test = mixed_frame(rng, 1000), mixed_frame(rng, 1000)

    model = RuleListClassifier().fit(train, concept(train))

    assert (model.predict(test) == concept(test)).all()
    assert sorted(model.rules_["rule"]) == [
        "dose (mg) is missing -> state = ill",
        "otherwise -> state = well",
        "smoker = 1 and ward = 007 -> state = ill",
    ]
    assert "if smoker = 1 and ward = 007 then state = ill (" in str(model)


@pytest.mark.parametrize("seed", range(5))
def test_the_printed_rules_are_the_model(seed):
    rng = np.random.default_rng(seed)
    train, test = mixed_frame(rng, 2000), mixed_frame(rng, 500)
    score = train["age"] / 20 + train["größe"] + 2 * train["ward"].isin(["A", "B", "None"])
    model = RuleListClassifier().fit(train, pd.qcut(score, 3, labels=["low", "mid", "top"]))
    # Gaps, infinities and a category that training never showed, with codes in another order.
    test.loc[:50, "age"], test.loc[40:90, "größe"], test.loc[80:150, "ward"] = np.nan, np.inf, "new"
    test["ward"] = pd.Categorical(test["ward"], ["new", "None", "B", "A", "007"])
    rules = model.rules_

    def first_rule(frame):
        frame = frame.astype({"ward": "str"})
        return np.argmax([rows_meeting(frame, texts) for texts in rules["conditions"]], axis=0)

    assert 5 < len(rules) <= 15
    assert list(np.bincount(first_rule(train))) == list(rules["count"])
    assert list(model.predict(test)) == list(rules["target"][first_rule(test)])


def test_random_labels_give_next_to_no_rules():
    lengths = []
    for seed in range(10):
        rng = np.random.default_rng(seed)
        model = RuleListClassifier().fit(mixed_frame(rng, 500), rng.integers(0, 2, 500))
        lengths.append(len(model.rules_) - 1)
    assert sum(lengths) <= 3


def test_it_rivals_a_small_tree():
    tree = DecisionTreeClassifier(max_leaf_nodes=16, random_state=0)
    sets = [load(return_X_y=True) for load in (load_iris, load_wine, load_breast_cancer)]
    ours, theirs = (
        np.mean([cross_val_score(learner, X, y).mean() for X, y in sets])
        for learner in (RuleListClassifier(), tree)
    )
    assert ours > theirs - 0.02


def test_limits_on_size_hold():
    X, y = load_wine(return_X_y=True)
    rules = RuleListClassifier(max_conditions=1, max_patterns=3).fit(X, y).rules_
    assert [len(texts) for texts in rules["conditions"]] == [1, 1, 0]


@pytest.mark.parametrize("absent", ["a", "b", "c"])
def test_a_class_absent_from_the_fold_keeps_its_place(absent):
    labels = np.repeat(list("abc"), 30)
    table = table_of({"copy": labels}, labels)
    fold, operator = table.take(np.flatnonzero(labels != absent)), RuleList()

    operator.fit(fold, context=Context())

    prediction = operator.apply(fold)
    assert (prediction.values == fold.y).all()
    assert prediction.probabilities.shape == (60, 3)
    assert (prediction.probabilities > 0).all()


def test_columns_with_nothing_to_say_give_the_commonest_class():
    model = RuleListClassifier().fit(pd.DataFrame({"same": [1.0] * 5}), list("abbba"))
    assert list(model.rules_["rule"]) == ["otherwise -> target = b"]
