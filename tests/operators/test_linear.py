"""The linear and kernel models, against scikit-learn's own."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.feature_selection import SelectKBest
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression, Ridge, RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.utils import get_tags

import kdplan
from kdplan.operators import registry
from kdplan.operators.linear import KernelRidge, TunedRidge

PENALTIES = np.logspace(-4, 5, 19)


@pytest.mark.parametrize("seed", range(24))
def test_tuned_ridge_equals_ridge_cv(seed):
    random = np.random.default_rng(seed)
    rows, columns = random.choice([8, 60, 3000]), random.choice([1, 7, 70])
    X = random.normal(3, random.uniform(0.1, 5, columns), (rows, columns))
    X *= random.random(X.shape) < 0.5
    X[:, -1] = X[:, 0]
    y = X @ random.normal(size=columns) + random.normal(50, 10.0 ** (seed % 3), rows)
    weights = random.uniform(0.2, 3, rows) if seed % 2 else None

    ours = TunedRidge().fit(sparse.csr_array(X) if seed % 4 == 3 else X, y, weights)

    theirs = RidgeCV(PENALTIES, gcv_mode="svd").fit(X, y, weights)
    np.testing.assert_allclose(ours.predict(X), theirs.predict(X), rtol=1e-5)


def test_kernel_ridge_equals_the_pipeline_in_a_fraction_of_its_memory():
    random = np.random.default_rng(0)
    X = random.normal(size=(20_000, 3))
    y = np.sin(X[:, 0]) + X[:, 1] * X[:, 2] + random.normal(size=len(X))

    tracemalloc.start()
    ours = KernelRidge(n_components=100, random_state=0).fit(X, y).predict(X)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()

    kernel = Nystroem(gamma=0.5 / X.var(axis=0).sum(), n_components=100, random_state=0)
    theirs = make_pipeline(kernel, RidgeCV(PENALTIES)).fit(X, y).predict(X)
    np.testing.assert_allclose(ours, theirs, atol=1e-3)
    assert peak < len(X) * 100 * 8  # Less than one copy of the features.


@pytest.mark.parametrize("columns", [["note"], ["shop"], ["note", "shop"]])
def test_indicators_reach_the_learner_unscaled_where_a_table_has_no_numbers(columns):
    random = np.random.default_rng(0)
    words, shops = random.zipf(1.5, (150, 9)) % 60, random.zipf(1.5, 150) % 9
    notes = [" ".join(f"word{word}" for word in row) for row in words]
    table = pd.DataFrame({"note": notes, "shop": [f"s{shop}" for shop in shops]})[columns]
    y = (words == 5).any(axis=1) + (shops == 2) * 1.5 + random.normal(size=150)

    result = kdplan.run(table, "Regressor", target=y, use=["SplineExpansion", "Ridge"], folds=0)

    encoders = {
        "note": (TfidfVectorizer(sublinear_tf=True), "note"),
        "shop": (OneHotEncoder(), ["shop"]),
    }
    encoded = make_column_transformer(*map(encoders.get, columns), sparse_threshold=0)
    theirs = make_pipeline(encoded, Ridge()).fit(table, y).predict(table)
    np.testing.assert_allclose(result.output.predict(table), theirs, atol=1e-6)
    script = {}
    exec(result.to_script(), script)
    pipeline, prepare = script["fit"](table, y)
    np.testing.assert_allclose(pipeline.predict(prepare(table)), theirs, atol=1e-6)


@pytest.mark.parametrize("columns", [["note"], ["age", "shop"], ["age", "note", "shop"]])
@pytest.mark.parametrize("steps", [["weigh"], ["select"], ["weigh", "select"]], ids=" ".join)
def test_weighting_and_selection_leave_indicators_unscaled(columns, steps):
    random = np.random.default_rng(0)
    words, shops = random.zipf(1.5, (150, 9)) % 60, random.zipf(1.5, 150) % 9
    notes = [" ".join(f"word{word}" for word in row) for row in words]
    cells = {"age": random.normal(40, 9, 150), "note": notes, "shop": [f"s{n}" for n in shops]}
    table = pd.DataFrame(cells)[columns]
    y = (words == 5).any(axis=1) + (shops == 2) + random.normal(size=150) > 1.5

    names = {"weigh": "ClassWeighting", "select": "UnivariateSelection"}
    use, parameters = [*map(names.get, steps), "LogisticRegression"], {"tol": 1e-9}
    parameters |= {"share": 0.5} if "select" in steps else {}
    result = kdplan.run(table, "Classifier", target=y, use=use, parameters=parameters, folds=0)

    encoders = {
        "age": (StandardScaler(), ["age"]),
        "note": (TfidfVectorizer(sublinear_tf=True), "note"),
        "shop": (OneHotEncoder(), ["shop"]),
    }
    encoded = make_column_transformer(*map(encoders.get, columns), sparse_threshold=0)
    kept = SelectKBest(k=result.output.estimator_.n_features_in_ if "select" in steps else "all")
    learner = LogisticRegression(class_weight="balanced" if "weigh" in steps else None, tol=1e-9)
    theirs = make_pipeline(encoded, kept, learner)
    expected = theirs.fit(table, y).predict_proba(table)
    np.testing.assert_allclose(result.output.predict_proba(table), expected, atol=1e-5)


@pytest.mark.parametrize("goal", ["Classifier", "Regressor"])
def test_no_default_candidate_makes_the_words_of_a_text_dense(goal):
    words = np.random.default_rng(5).zipf(1.3, (1_100, 20)) % 5_000
    notes = [" ".join(f"word{word}" for word in row) for row in words]
    y = (words == 7).any(axis=1) if goal == "Classifier" else (words == 7).sum(axis=1) / 2

    result = kdplan.run(pd.DataFrame({"note": notes}), goal, target=y, folds=2)

    for candidate in result.candidates:
        learner = candidate.workflow.steps[-1]
        made = registry.build(learner.operator, dict(learner.parameters))
        assert get_tags(made.estimator).input_tags.sparse, learner.algorithm
