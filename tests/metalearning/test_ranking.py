import runpy
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import kdplan
from kdplan.metalearning.history import History, Situation
from kdplan.metalearning.ranking import active_testing, average_rank, nearest_datasets
from kdplan.metalearning.similarity import concordance

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
PUBLISHED = partial(active_testing, rivals="best", rescale=False)
ADVISORS = [average_rank, nearest_datasets, active_testing]


def random_history(seed, gaps=0.0):
    rng = np.random.default_rng(seed)
    losses = pd.DataFrame(rng.random((20, 6)), columns=list("abcdef"))
    features = pd.DataFrame(rng.lognormal(size=(20, 2)), columns=["x", "y"])
    return History(*(table.mask(rng.random(table.shape) < gaps) for table in (losses, features)))


def history_of(rows, **features):
    losses = pd.DataFrame(rows, columns=list("abcd")[: len(rows[0])], dtype=float)
    return History(losses, pd.DataFrame(features, index=losses.index))


@pytest.mark.parametrize("seed", range(5))
def test_average_rank_matches_scipy(seed):
    history = random_history(seed)
    sums = dict(zip("abcdef", stats.rankdata(history.losses, axis=1).sum(axis=0), strict=True))
    assert average_rank(history, Situation()) == sorted(sums, key=sums.get)


@pytest.mark.parametrize("seed", range(5))
def test_the_nearest_dataset_to_a_known_one_is_itself(seed):
    history = random_history(seed)
    situation = Situation(history.features.loc[3].to_dict() | {"unheard_of": 1.0})
    expected = history.losses.loc[3].sort_values().index.tolist()
    assert nearest_datasets(history, situation, k=1) == expected
    assert nearest_datasets(history, Situation(), k=1) == average_rank(history, Situation())


@pytest.mark.parametrize("seed", range(5))
def test_the_published_competitor_has_the_largest_sum_of_relative_landmarks(seed):
    history = random_history(seed)
    rows = history.losses.to_dict("records")
    gains = {name: sum(max(row["a"] - row[name], 0) for row in rows) for name in "bcdef"}
    assert PUBLISHED(history, Situation(losses={"a": 0.3})) == sorted(gains, key=gains.get)[::-1]


def test_concordance_is_kendalls_tau():
    rng = np.random.default_rng(0)
    past, new = rng.random((5, 7)), rng.random(7)
    assert concordance(past, new) == pytest.approx([stats.kendalltau(p, new)[0] for p in past])


def test_results_so_far_say_which_past_datasets_to_follow():
    history = history_of([[2, 3, 1, 4]] * 4 + [[3, 2, 4, 1]] * 5)
    assert active_testing(history, Situation(losses={"a": 0.1, "b": 0.2})) == ["c", "d"]
    assert active_testing(history, Situation(losses={"a": 0.2, "b": 0.1})) == ["d", "c"]


def test_the_twin_of_a_loser_is_not_tried_next():
    history = history_of([[5, 1, 1, 6]] * 6 + [[2, 5, 5, 1]])
    situation = Situation(losses={"a": 0.1, "b": 0.2})
    assert (PUBLISHED(history, situation)[0], active_testing(history, situation)[0]) == ("c", "d")


@pytest.mark.parametrize("advisor", ADVISORS)
@pytest.mark.parametrize("seed", range(4))
def test_each_dataset_may_have_its_own_scale(advisor, seed):
    history, rng = random_history(seed, gaps=0.3), np.random.default_rng(seed)
    scaled = history.losses * 10 ** rng.uniform(-4, 6, (20, 1)) + rng.normal(size=(20, 1))
    situation = Situation({"x": 1.0, "y": np.nan}, {"a": 3.0, "d": 2.0})
    assert advisor(History(scaled, history.features**3), situation) == advisor(history, situation)


@pytest.mark.parametrize("advisor", [*ADVISORS, PUBLISHED])
def test_gaps_failures_and_strangers_lose_no_candidate(advisor):
    history = random_history(0, gaps=0.5)
    losses = history.losses.assign(e=np.nan, f=np.inf)
    losses.loc[0] = np.nan
    for tried in ({"a": np.nan}, {"a": 0.2, "b": np.inf, "stranger": 0.0}, {}):
        order = advisor(History(losses, history.features), Situation({"x": 1.0}, tried))
        assert sorted(order) == sorted(set("abcdef") - set(tried)) and order[-1] == "f"
    assert advisor(History(pd.DataFrame(), pd.DataFrame()), Situation()) == []
    assert advisor(history.without(range(20)), Situation(losses={"a": 1})) == list("bcdef")


def test_one_lucky_result_does_not_beat_many_good_ones():
    history = history_of([[2, 3, 4, 1]] + [[1, 2, 3, np.nan]] * 9)
    assert average_rank(history, Situation())[0] == "a"


def test_wrong_options_are_refused():
    with pytest.raises(kdplan.KdplanError, match="k must be"):
        nearest_datasets(random_history(0), Situation(), k=0)
    with pytest.raises(kdplan.KdplanError, match="rivals must be"):
        active_testing(random_history(0), Situation(), rivals="all")


def test_active_testing_beats_top_n_and_random_on_openml_weka(shared_data, monkeypatch):
    folder = Path(__file__).parents[2] / "benchmarks"
    monkeypatch.syspath_prepend(folder)
    benchmark = runpy.run_path(str(folder / "ranking.py"))
    methods = {"top": (average_rank, False), "active": (active_testing, True)}
    found = benchmark["compare"](*benchmark["weka"](), methods)
    assert (found.loc["active"] < found.loc["Random"]).all()
    assert (found.loc["active", [4, 8]] < found.loc["top", [4, 8]]).all()
    assert found.loc["active", 2] <= found.loc["top", 2] + 1e-9
