import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import KNeighborsClassifier

import kdplan
from kdplan.metalearning.curves import Curves, curve_history
from kdplan.metalearning.sampling import amds, mdc

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
SIZES = [64, 128, 256, 512, 1024, 2048]


def runs_of(losses):
    """Make runs from a function for each dataset. No two datasets have the same size."""
    rows = [
        (dataset, learner, size, loss(learner, size), size / 100)
        for dataset, loss in enumerate(losses)
        for learner in "ab"
        for size in (*SIZES, 4096 + dataset)
    ]
    return pd.DataFrame(rows, columns=["dataset", "learner", "train_rows", "loss", "seconds"])


def curves_of(losses, **features):
    return Curves.of(curve_history(runs_of(losses), pd.DataFrame(features)), "a", "b")


def crossing(level):
    """b starts worse and ends better."""
    return lambda learner, size: level * (1 if learner == "a" else 1.5 * (64 / size) ** 0.25)


def parting(outcome, level=0.2):
    """Nothing tells until 512 rows, where b's loss changes by a factor."""
    return lambda learner, size: level * (outcome if learner == "b" and size >= 512 else 1)


def test_mdc_matches_a_nearest_neighbour_classifier():
    rng = np.random.default_rng(0)
    x, outcomes = rng.random((60, 2)) * [1000, 1], rng.choice([0.5, 2], 60)
    curves = curves_of(map(parting, outcomes), rows=x[:, 0], class_entropy=x[:, 1])
    oracle = KNeighborsClassifier(7, p=1).fit(
        x / np.ptp(x, axis=0), np.where(outcomes > 1, "a", "b")
    )
    for new in rng.random((20, 2)) * [1000, 1]:
        verdict = mdc(curves, {"rows": new[0], "class_entropy": new[1]})
        assert verdict.winner == oracle.predict([new / np.ptp(x, axis=0)])[0]


def test_amds_foresees_that_curves_cross_and_only_if_the_data_is_large_enough():
    curves = curves_of(map(crossing, np.linspace(0.1, 0.3, 10)))
    verdict = amds(curves, 4000, crossing(0.02))
    assert verdict.winner == "b" and list(verdict.landmarks) == [("a", 64), ("b", 64)]
    assert amds(curves, 128, crossing(0.02)).winner == "a"


def test_adaptation_overrules_neighbours_when_the_new_gap_is_wider():
    curves = curves_of(map(crossing, np.linspace(0.1, 0.3, 10)))
    assert amds(curves, 4000, lambda learner, size: 0.1 if learner == "a" else 0.6).winner == "a"


@pytest.mark.parametrize("outcome, winner", [(0.5, "b"), (2, "a")])
def test_setgen_takes_the_cheapest_sample_that_tells(outcome, winner):
    curves = curves_of(parting(o, 0.2 + i / 1e4) for i, o in enumerate([0.5, 2] * 20))
    verdict = amds(curves, 4000, parting(outcome), k=9)
    assert (verdict.winner, verdict.agreement) == (winner, 1)
    assert list(verdict.landmarks) == [("a", 64), ("b", 64), ("b", 512)]


def test_amds_dc_takes_a_telling_meta_feature_in_place_of_a_sample():
    losses = (parting(o, 0.2 + i / 1e4) for i, o in enumerate([0.5, 2] * 20))
    curves = curves_of(losses, missing_share=[0, 0.3] * 20, class_entropy=[np.nan] * 40)
    verdict = amds(curves, 4000, parting(2), {"missing_share": 0.25, "class_entropy": 1}, k=9)
    assert (verdict.winner, verdict.features, len(verdict.landmarks)) == (
        "a",
        ("missing_share",),
        2,
    )


def test_perfect_scores_tiny_data_and_unknown_times_are_no_obstacle():
    runs = runs_of([lambda learner, size: 0.0] * 3 + [parting(2), parting(0.5)] * 2)
    curves = Curves.of(curve_history(runs.assign(seconds=np.nan)), "a", "b")
    verdict = amds(curves, 30, lambda learner, size: 0.0 if learner == "b" else 0.2)
    assert (verdict.winner, list(verdict.landmarks)) == ("b", [("a", 30), ("b", 30)])
    assert amds(curves, 4000, parting(2), gain=0.01).winner == "a"


def test_wrong_requests_are_refused():
    runs = runs_of([crossing(0.1)] * 4)
    curves = Curves.of(curve_history(runs), "a", "b")
    for call, advice in [
        (lambda: curve_history(runs.drop(columns="loss")), "no column 'loss'"),
        (lambda: curve_history(runs.assign(loss=-1)), "negative"),
        (lambda: Curves.of(curve_history(runs), "a", "c"), "two different learners"),
        (lambda: mdc(curves.without([0, 1]), {}), "at least 3 past datasets"),
        (lambda: amds(curves, 0, crossing(0.1)), "rows must be"),
        (lambda: amds(curves, 500, lambda *sample: np.nan), "Return a number"),
    ]:
        with pytest.raises(kdplan.KdplanError, match=advice):
            call()


def test_samples_beat_meta_features_on_a_pair_of_lcdb(shared_data, monkeypatch):
    folder = Path(__file__).parents[2] / "benchmarks"
    monkeypatch.syspath_prepend(folder)
    found = runpy.run_path(str(folder / "landmarks.py"))["decide"](slice(1))
    wrong = found.groupby("method")["wrong"].mean()
    assert wrong["AMDS_DC"] < 0.6 * min(wrong["MDC"], wrong["Default"])
    assert np.exp(np.log(found.query("method == 'AMDS_DC'")["cost"]).mean()) < 0.139
