import math
import re
import sys
import time
from collections import defaultdict

import numpy as np
import pandas as pd
import pytest

import kdplan
from kdplan.execution.job import Job
from kdplan.execution.parallel import processes
from kdplan.ontology.load import load_ontology
from kdplan.operators.base import Context
from kdplan.search import finale
from kdplan.search.anytime import Listed
from kdplan.search.trial import TOO_SLOW, Trial

from .conftest import curved

QUICK = {"folds": 2, "avoid": ["ForestAlgorithm"]}


def test_a_metric_that_no_fold_defines_does_not_end_the_search():
    table, amount = curved(40)
    options = {"metric": "roc_auc", "max_evaluations": 2, **QUICK}
    result = kdplan.run(table, "Classifier", target=amount > 1, groups=amount > 1, **options)

    assert "roc_auc" not in result.scores and len(result.output.predict(table)) == 40


def test_an_evaluation_is_no_more_flattered_than_the_scores():
    table, amount = curved(60)
    result = kdplan.run(table, "Evaluation", target=amount > 1, max_evaluations=5, **QUICK)
    (winner,) = (candidate for candidate in result.candidates if candidate.chosen)

    assert result.output.scores == result.scores
    assert result.output.scores["log_loss"] > winner.scores["log_loss"]
    assert "Evaluation" in result.to_html()


def test_a_budget_may_be_longer_than_any_timeout():
    table, amount = curved(40)
    options = {"time_budget": sys.maxsize, "max_evaluations": 1, **QUICK}

    assert kdplan.run(table, "Regressor", target=amount, **options).scores


def test_the_leaderboard_names_what_ran():
    table, amount = curved(60)
    options = {"parameters": {"num_leaves": 3}, "use": ["LightGBM"], "avoid": ["TargetEncoder"]}
    result = kdplan.run(table, "Regressor", target=amount, max_evaluations=6, folds=2, **options)
    labels = " ".join(result.leaderboard["workflow"])

    assert "TargetEncoder" not in labels
    assert set(re.findall(r"num_leaves=(\d+)", labels)) == {"3"}


def test_a_setting_for_a_family_passes_over_the_members_that_it_does_not_fit():
    table, amount = curved(40)
    options = {"use": ["LinearAlgorithm"], "parameters": {"LinearAlgorithm": {"random_state": 1}}}
    result = kdplan.run(table, "Regressor", target=amount, max_evaluations=36, folds=2, **options)
    steps = [step for candidate in result.candidates for step in candidate.workflow.steps]

    assert {
        dict(s.parameters)["random_state"] for s in steps if s.spec.is_a("LinearAlgorithm")
    } == {1}


@pytest.mark.thorough
def test_a_repeat_with_the_database_drops_the_same_candidates(tmp_path):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.uniform(-1, 1, (8_100, 2)), columns=["a", "b"])
    target = np.sign(table["a"] * table["b"]) + random.normal(0, 0.3, len(table))
    data = kdplan.read(table, target=target)
    options = {"avoid": ["ForestAlgorithm", "KernelAlgorithm", "NeuralAlgorithm"], "folds": 2}
    options |= {"max_evaluations": 6, "experience": tmp_path / "lab.db"}

    first, again = (kdplan.run(data, "Regressor", **options).leaderboard for _ in range(2))

    assert (first["status"] == "dropped").any()
    assert first.drop(columns="seconds").equals(again.drop(columns="seconds"))


def test_a_quick_average_is_kept_when_the_time_is_up(monkeypatch):
    table, amount = curved(60)
    options = {"folds": 2, "avoid": ["ForestAlgorithm", "LightGBM"], "max_evaluations": 3}
    unhurried = kdplan.run(table, "Regressor", target=amount, time_budget=600, **options)
    monkeypatch.setattr(finale, "monotonic", lambda: time.monotonic() + 600)
    monkeypatch.setattr(finale, "_GRACE", 60)

    late = kdplan.run(table, "Regressor", target=amount, time_budget=600, **options)

    assert late.workflow == unhurried.workflow
    assert late.workflow.steps[-1].algorithm == "WeightedAverage"


def test_starting_a_worker_does_not_count_against_a_sample(monkeypatch):
    table, amount = curved(3_300)
    resting = []
    hire = processes.Crew._hire
    monkeypatch.setattr(processes, "_resting", defaultdict(list))
    monkeypatch.setattr(
        processes.Crew, "_hire", lambda crew: resting.append(len(crew._resting)) or hire(crew)
    )
    options = {"time_budget": 600, "fold_timeout": 60, "max_evaluations": 1, **QUICK}

    assert kdplan.run(table, "Regressor", target=amount, **options).scores
    assert resting and all(resting)


def test_with_no_scores_a_listed_workflow_that_was_cut_off_is_the_last_resort():
    cut, behind = (Trial(None, None, seconds=0.001, dropped=TOO_SLOW) for _ in range(2))
    untried, timed = Trial(None, None), Trial(None, None, seconds=0.5, pace={400: 0.5})

    assert list(Listed([cut, behind, untried, timed]).quickest()) == [timed, untried, behind, cut]


def test_a_final_fit_on_a_sample_leaves_all_the_rows_to_the_next_candidate():
    data = kdplan.read(curved(60)[0], target=curved(60)[1])
    workflow = kdplan.instantiate(kdplan.plan([data], ["Regressor"], use=["TunedRidge"]))
    first = Job(workflow, [data], load_ontology(), Context(), None)
    first.hurry(math.inf, np.arange(30))
    sampled = first.fit().outputs[0]
    whole = Job(workflow, [data], load_ontology(), Context(), None, first).fit().outputs[0]

    expected = kdplan.run(data, workflow, folds=0).output.predict(data.features)
    np.testing.assert_allclose(whole.predict(data.features), expected)
    assert not np.allclose(sampled.predict(data.features), expected)
