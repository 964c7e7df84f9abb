import numpy as np
import pandas as pd
import pytest

import kdplan
from kdplan.execution.metrics import METRICS
from kdplan.search.guidance import parameters_of, replan
from kdplan.search.shipped import shipped

from .conftest import curved


def designs(result):
    return [candidate.design for candidate in result.candidates]


def test_no_reported_task_is_in_the_shipped_experience(shared_data):
    tasks = pd.read_csv(shared_data / "tabular" / "tasks.csv").groupby("split")["item"].agg(set)
    names = {
        *shipped("Classifier", "log_loss").losses.index,
        *shipped("Regressor", "r2").losses.index,
    }

    assert names >= tasks["tune"] and not names & tasks["report"]


@pytest.mark.parametrize("goal", ["Classifier", "Regressor"])
def test_each_shipped_design_can_be_planned_and_has_results_for_each_metric(goal):
    table, amount = curved(30)
    task = kdplan.Task([kdplan.read(table, target=amount.round().astype(int))], goal)
    for name, metric in METRICS.items():
        if metric.classes == (goal == "Classifier"):
            losses = shipped(goal, name).losses
            assert (losses.notna().sum() >= 10).all() and losses.min().min() >= 0

    for design in losses.columns:
        workflow = kdplan.instantiate(
            replan(design, lambda: task), parameters=parameters_of(design)
        )
        assert set(design.algorithms) <= {step.algorithm for step in workflow.steps}


def test_an_empty_database_and_the_datas_own_runs_leave_the_shipped_advice(searched):
    result, data, database = searched
    options = {"max_evaluations": 6, "folds": 2}

    without = kdplan.run(data, "Classifier", **options)
    again = kdplan.run(data, "Classifier", experience=database, **options)

    assert designs(without) == designs(result) == designs(again)
    assert without.scores == result.scores == again.scores


def test_a_design_that_won_on_the_users_data_is_tried_on_the_next(tmp_path):
    def rings(seed):
        points = np.random.default_rng(seed).uniform(-1, 1, (120, 2))
        return kdplan.read(points, target=np.sin(5 * np.hypot(*points.T)))

    options = {"folds": 2, "experience": tmp_path / "lab.db"}
    for data in map(rings, range(6)):
        learners = "KNeighborsRegressor", "TunedRidge", "LightGBMRegressor"
        plans = [kdplan.plan([data], ["Regressor"], use=[learner]) for learner in learners]
        kdplan.run(data, plans, parameters={"n_neighbors": 2}, **options)

    advised = kdplan.run(rings(9), "Regressor", **options)
    unadvised = kdplan.run(rings(9), "Regressor", folds=2)

    assert "KNeighborsRegressor (n_neighbors=2)" in set(designs(advised)) - set(designs(unadvised))
