"""The linear and kernel models, against scikit-learn's own."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import Ridge, RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import SplineTransformer

import kdplan
from kdplan.operators.linear import KernelRidge, TunedRidge
from kdplan.operators.splines import SplineExpansion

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


@pytest.mark.parametrize("settings", [{}, {"n_knots": 4, "degree": 2, "include_bias": False}])
@pytest.mark.parametrize("columns", [["a", "flag", "b", "same"], ["flag"], ["a"]])
def test_splines_give_ridge_the_same_model_from_fewer_columns(settings, columns):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(200, 2)), columns=["a", "b"])
    X = X.assign(flag=random.choice([-0.3, 4.0], 200), same=1.0)
    y, X = np.sin(X.a) + X.flag + random.normal(size=200), X[columns]

    ours, theirs = (
        make_pipeline(kind(**settings), Ridge(3.0)).fit(X[:150], y[:150])
        for kind in (SplineExpansion, SplineTransformer)
    )

    np.testing.assert_allclose(ours.predict(X), theirs.predict(X))
    names = list(ours[0].get_feature_names_out())
    assert len(names) == ours[0].transform(X).shape[1]
    assert [name for name in names if "flag" in name] == ["flag"] * ("flag" in columns)


def test_the_words_of_a_text_are_not_expanded():
    words = np.random.default_rng(0).integers(60, size=(120, 9))
    notes = [" ".join(f"word{word}" for word in row) for row in words]
    table = pd.DataFrame({"note": notes, "y": (words < 4).any(axis=1)})

    result = kdplan.run(table, "Classifier", target="y", folds=2)

    tried = {step.algorithm for each in result.candidates for step in each.workflow.steps}
    assert "TfidfEncoder" in tried
    assert not any("Expansion" in name for name in tried)
