from functools import cache
from math import exp

import pandas as pd
import pytest

import kdplan
from kdplan.errors import TaskError
from kdplan.metalearning.history import History, Situation
from kdplan.metalearning.patterns_of_designs import pattern_search
from kdplan.metalearning.transitions import ANY, transition_costs
from kdplan.search.guidance import learned_costs, replan
from tests.experience.handmade import data, run

from .helpers import BOOSTED, LINEAR, TREE, concrete, design, names, table

SMALL, LARGE = (100, 5), (100_000, 500)
FOREST = "RandomForestClassifier"


@cache
def planned(learner):
    return concrete(design(learner), table()), replan(design(learner), table())


def result(name, size, learner, accuracy, **fields):
    workflow, abstract = planned(learner)
    dataset = data(name, rows=size[0], columns=size[1])
    return run(dataset, workflow, accuracy, abstract=abstract, **fields)


@pytest.fixture
def lab(tmp_path):
    with kdplan.Experience(tmp_path / "lab.db") as opened:
        yield opened


def first(lab, size=SMALL, **options):
    costs = lab.costs(size, "Classifier", **{"user": "new"} | options)
    return names(table()(costs=costs, limit=1_000).plan())[-1]


def test_costs_are_negative_logs_of_weighted_shares():
    via_scaler = [("input", "scale"), ("scale", "fit"), ("fit", "goal")]
    costs = transition_costs([(via_scaler, 3.0), ([("input", "fit"), ("fit", "goal")], 1.0)], 3)
    chances = {edge: exp(-cost / 100) for edge, cost in costs.items() if edge != ANY}
    expected = {("input", "scale"): 0.75, ("input", "fit"): 0.25, ("scale", "fit"): 1}
    assert {edge: chances[edge] for edge in expected} == pytest.approx(expected, abs=0.02)
    for producer in ("input", "scale", "fit"):
        row = [chance for (start, _), chance in chances.items() if start == producer]
        assert sum(row) == pytest.approx(1, abs=0.01)


def test_what_won_on_like_data_is_planned_first(lab):
    for name, size, winner in (("small", SMALL, LINEAR), ("large", LARGE, FOREST)):
        lab.record(*(result(name, size, a, 0.8 + 0.1 * (a == winner)) for a in (LINEAR, FOREST)))
    assert [first(lab, SMALL), first(lab, LARGE)] == [LINEAR, FOREST]
    unseen_columns = table("dates", "categories")(costs=lab.costs(SMALL, "Classifier")).plan()
    assert names(unseen_columns)[-1] == LINEAR


def test_a_user_can_prefer_speed_or_a_readable_model(lab):
    results = {FOREST: (0.9, 100), BOOSTED: (0.89, 0.1), TREE: (0.8, 0.1), "SVC": (0.7, 9)}
    lab.record(*(result("a", SMALL, a, x, seconds=t) for a, (x, t) in results.items()))
    preferences = None, "speed", "readable"
    assert [first(lab, prefer=prefer) for prefer in preferences] == [FOREST, BOOSTED, TREE]

    history = lab.history("accuracy")
    for prefer, expected in zip(preferences, [FOREST, BOOSTED, TREE], strict=True):
        costs = learned_costs(history, Situation(), table("categories"), prefer)
        assert names(table("categories")(costs=costs).plan())[-1] == expected


def test_a_readable_model_is_planned_though_none_was_tried():
    history = History(pd.DataFrame({design(BOOSTED): [0.1]}), pd.DataFrame({"rows": [9]}))
    for past in (history, history.without([0])):
        workflow = table()(costs=learned_costs(past, Situation(), table(), "readable")).plan()
        assert workflow.steps[-1].spec.value("readability") > 0


def test_ratings_count_and_ones_own_decides(lab):
    runs = {learner: result("a", SMALL, learner, 0.9) for learner in (FOREST, TREE)}
    lab.record(*runs.values())
    for user, rating in (("one", 5), ("two", 5), ("three", 1)):
        lab.rate(runs[TREE].setup.key, rating, user=user)
    assert [first(lab), first(lab, user="three")] == [TREE, FOREST]


@pytest.mark.parametrize("esteemed", [FOREST, TREE])
@pytest.mark.parametrize("sign", ["rated", "followed"])
def test_users_count_by_their_authority(lab, esteemed, sign):
    lab.record(*(result("a", SMALL, learner, 0.9, user=learner) for learner in (FOREST, TREE)))
    lab.record(poor := result("a", SMALL, "SVC", 0.1, user=esteemed))
    if sign == "rated":
        lab.rate(poor.setup.key, 5, user="other")
    else:
        lab.record(result("a", SMALL, "SVC", 0.1, user="other", seed=1))
    assert first(lab) == esteemed


@pytest.mark.parametrize(("alike", "unlike"), [(FOREST, TREE), (TREE, FOREST)])
def test_users_who_work_on_like_data_count_more(lab, alike, unlike):
    lab.record(*(result("a", SMALL, learner, 0.9, user=learner) for learner in (alike, unlike)))
    lab.record(result("b", LARGE, "SVC", 0.9, user=unlike))
    assert first(lab) == alike


def test_bad_requests_name_their_cause(lab):
    lab.record(run("a", "outside tool", 0.9))
    for options, cause in (
        ({"goal": "Classifier"}, "planned by kdplan"),
        ({"goal": "Clasifier"}, "Classifier"),
        ({"goal": "Classifier", "prefer": "fast"}, "'speed', 'readable'"),
        ({"prefer": "speed"}, "need a goal"),
    ):
        with pytest.raises(TaskError, match=cause):
            lab.costs(SMALL, **options)


def test_an_empty_history_gives_no_advice(lab):
    history = lab.history("accuracy")
    assert learned_costs(history, Situation(), table(), "speed") == {}
    assert pattern_search(history, Situation()) == []
