import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from sklearn.datasets import load_diabetes, load_iris
from sklearn.linear_model import LinearRegression
from sklearn.metrics import mutual_info_score

import kdplan
from kdplan.data.dataset import Dataset
from kdplan.data.schema import Schema
from kdplan.metalearning.features import LEITE_BRAZDIL, meta_features

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def mixed(rows=300):
    rng = np.random.default_rng(0)
    x = rng.normal(size=rows)
    words = np.array(["red", "green", "blue", "old", "new", "cheap", "dear", "large", "small"])
    return pd.DataFrame(
        {
            "x": np.where(np.arange(rows) % 10, x, np.nan),
            "long": rng.lognormal(0, 2, rows),
            "colour": rng.choice(words[:3], rows),
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, rows), "D"),
            "note": [" ".join(rng.choice(words, rng.integers(6, 12))) for _ in range(rows)],
            "y": np.where(x > 0, "yes", "no"),
        }
    )


def test_statistics_match_scipy_and_scikit_learn():
    x, y = load_diabetes(return_X_y=True, as_frame=True)
    found = meta_features(kdplan.read(x.assign(y=y), target="y"), False)
    between = np.abs(np.corrcoef(x.T))[np.triu_indices(10, 1)]
    assert found["skewness"] == pytest.approx(np.abs(stats.skew(x)).mean())
    assert found["kurtosis"] == pytest.approx(stats.kurtosis(x).mean())
    assert found["target_skewness"] == pytest.approx(abs(stats.skew(y)))
    assert found["correlation"] == pytest.approx(between.mean())
    assert found["distinct_share"] == pytest.approx(x.nunique().mean() / len(x))
    explained = LinearRegression().fit(x, y).score(x, y)
    assert found["canonical_correlation"] == pytest.approx(explained**0.5, abs=1e-5)
    assert "classes" not in found


def test_iris_has_the_published_canonical_correlation():
    found = meta_features(kdplan.read(load_iris(as_frame=True).frame, target="target"))
    assert found["canonical_correlation"] == pytest.approx(0.9848, abs=1e-4)
    assert found["class_entropy"] == pytest.approx(np.log2(3))


def test_mutual_information_matches_scikit_learn():
    table = mixed()[["colour", "y"]]
    found = meta_features(kdplan.read(table, target="y"))
    bits = mutual_info_score(table["colour"], table["y"]) / np.log(2)
    assert found["mutual_information"] == pytest.approx(bits)


def test_a_table_of_every_kind_gets_the_seven_measures():
    found = meta_features(kdplan.read(mixed(), target="y"), tier="landmarks")
    assert set(LEITE_BRAZDIL) < set(found)
    assert [found[f"{kind}_columns"] for kind in ("categories", "dates", "text")] == [1, 1, 1]
    assert (found["missing_share"], found["outlier_share"]) == (0.02, 0.25)
    assert found["landmark_stump"] > 0.85


@pytest.mark.parametrize("factor, shift", [(1e200, 0), (1e-200, 0), (3.7, 123.0)])
def test_no_measure_depends_on_the_units_of_the_cells(factor, shift):
    table = mixed()[["x", "long"]].assign(y=lambda t: t["long"] ** 0.3 + t["x"].fillna(0))
    before, after = (
        meta_features(kdplan.read(t, target="y"), False, tier="landmarks")
        for t in (table, table * factor + shift)
    )
    assert after == pytest.approx(before, rel=0.02)


def test_landmarks_tell_a_linear_task_from_one_for_trees():
    x = pd.DataFrame(np.random.default_rng(0).normal(size=(3000, 6)), columns=list("abcdef"))
    linear, boxes = (
        meta_features(kdplan.read(x.assign(y=y), target="y"), tier="landmarks")
        for y in (x.sum(axis=1) > 0, x["a"].abs() > 0.7)
    )
    assert linear["linear_advantage"] > 0.1 and boxes["linear_advantage"] < -0.3
    assert boxes["tree_depth"] < linear["tree_depth"]


def test_a_sorted_table_is_sampled_throughout_and_always_alike():
    x = np.arange(150_000) + 0.5
    table = pd.DataFrame({"x": np.sqrt(x), "z": np.where(x < 30_000, np.nan, np.sin(x))})
    data = kdplan.read(table.assign(y=x > 100_000), target="y")
    found = meta_features(data, tier="landmarks")
    assert found == meta_features(data, tier="landmarks")
    assert (found["rows"], found["classes"]) == (150_000, 2)
    assert [found["missing_share"], found["majority_share"]] == pytest.approx(
        [0.1, 2 / 3], abs=0.01
    )


def test_sparse_and_dense_forms_agree():
    matrix = sparse.random_array((200, 8), density=0.3, rng=0, format="csr")
    y = pd.Series(matrix.toarray()[:, 0] > 0, name="y")
    dense = kdplan.read(pd.DataFrame(matrix.toarray()).assign(y=y), target="y")
    thin = Dataset(features=matrix, schema=Schema.for_sparse(8), target=y)
    assert meta_features(thin) == pytest.approx(meta_features(dense))


@pytest.mark.parametrize("rows", [0, 1, 3, 5, 13, 60])
@pytest.mark.parametrize("target", ["rare", "same", "numbers", None])
def test_tiny_and_degenerate_tables_give_finite_measures(rows, target):
    data = kdplan.read(mixed(), target="y").take(np.arange(rows))
    values = {"rare": np.minimum(np.arange(rows), 2), "same": np.ones(rows), None: None}
    y = values.get(target, np.sqrt(np.arange(rows)))
    for features in (data.features, data.features.assign(x=np.nan, long=1.0)):
        changed = Dataset(features=features, schema=data.schema, target=target and pd.Series(y))
        found = meta_features(changed, target == "rare", tier="landmarks")
        assert found["rows"] == rows
        assert all(type(value) is float and np.isfinite(value) for value in found.values())


def test_wrong_requests_are_refused():
    data = kdplan.read(mixed(), target="y")
    with pytest.raises(kdplan.KdplanError, match="Choose from simple"):
        meta_features(data, tier="all")
    with pytest.raises(kdplan.KdplanError, match="holds labels"):
        meta_features(data, False)
