"""Steps that candidates share run once a fold, and no result shows it."""

import threading
from collections import Counter

import numpy as np
import pytest
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from threadpoolctl import threadpool_info, threadpool_limits

import kdplan
from kdplan.execution.parallel import sharing
from kdplan.execution.splits import make_splits
from kdplan.operators.base import Context
from kdplan.operators.table import as_table

GRID = [(strategy, C) for C in (0.01, 0.1, 10.0) for strategy in ("mean", "median")]


def grid(linear, **operators):
    return [
        kdplan.instantiate(linear, operators=operators, parameters={"strategy": strategy, "C": C})
        for strategy, C in GRID
    ]


@pytest.fixture
def counted():
    counts = Counter()

    @kdplan.register("parallel_counted")
    class Counted(SimpleImputer):
        def fit(self, X, y=None):
            counts[self.strategy] += 1
            return super().fit(X, y)

    return counts


def test_each_candidate_scores_as_its_own_scikit_learn_pipeline(data, table, linear):
    result = kdplan.run(data, grid(linear))
    folds = make_splits(as_table(data, True), None, Context()).folds

    for (strategy, C), candidate in zip(GRID, result.candidates, strict=True):
        numbers = SimpleImputer(strategy=strategy, add_indicator=True), StandardScaler()
        columns = make_column_transformer(
            (make_pipeline(*numbers), ["a", "b", "c"]), (OneHotEncoder(), ["shop"])
        )
        pipeline = make_pipeline(columns, LogisticRegression(C=C))
        made = cross_val_predict(pipeline, table, table["buys"], cv=folds, method="predict_proba")
        assert candidate.scores["log_loss"] == pytest.approx(log_loss(table["buys"], made))


def test_a_shared_step_runs_once_a_fold_and_once_for_the_winner(data, linear, counted):
    kdplan.run(data, grid(linear, MeanImputer="parallel_counted"), folds=3)

    assert sorted(counted.values()) == [3, 4]


def test_a_full_cache_costs_time_and_nothing_else(data, linear, counted, monkeypatch):
    workflows = grid(linear, MeanImputer="parallel_counted")
    roomy = kdplan.run(data, workflows, folds=2)
    monkeypatch.setattr(sharing, "MOST_BYTES", 1000)
    counted.clear()
    cramped = kdplan.run(data, workflows, folds=2)

    assert counted.total() == 6 * 2 + 1
    assert [c.scores for c in cramped.candidates] == [c.scores for c in roomy.candidates]


def test_planned_candidates_score_together_as_they_do_alone(data):
    together = kdplan.run(
        data, "Classifier", max_evaluations=8, folds=2, avoid=["EnsembleAlgorithm"]
    )

    assert len(together.candidates) == 8
    for candidate in together.candidates:
        assert kdplan.run(data, candidate.workflow, folds=2).scores == candidate.scores


def test_an_operator_that_writes_in_its_input_harms_no_other_candidate(data, linear):
    @kdplan.register("parallel_careless")
    def careless(table):
        table.features.iloc[:, :] = 0.0
        return LogisticRegression().fit(table.features, table.target)

    spoiler = kdplan.instantiate(linear, operators={"LogisticRegression": "parallel_careless"})
    result = kdplan.run(data, [spoiler, linear])

    assert not result.candidates[0].error
    assert result.candidates[1].scores == kdplan.run(data, linear).scores


def test_branches_run_side_by_side_and_divide_the_cores(data, linear):
    meeting, threads = threading.Barrier(2, timeout=30), []

    @kdplan.register("parallel_meeting")
    class Meeting(kdplan.Operator):
        def fit(self, table, *, context):
            meeting.wait()
            threads.append(context.n_jobs)
            return self.apply(table)

        def apply(self, table):
            return table.with_features(np.zeros((len(table), 1)))

    operators = dict.fromkeys(["MeanImputer", "OneHotEncoder"], "parallel_meeting")
    kdplan.run(data, linear, operators=operators, folds=0, n_jobs=2)

    assert threads == [1, 1]
    assert not meeting.broken


def test_one_core_means_one_thread_and_the_callers_setting_comes_back(data, linear):
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    seen = set()

    @kdplan.register("parallel_watching")
    def watching(table):
        seen.update(threads())
        return LogisticRegression().fit(table.features, table.target)

    with threadpool_limits(2):
        kdplan.run(data, linear, operators={"LogisticRegression": "parallel_watching"})
        assert (seen, threads()) == ({1}, {2})


def test_workflows_that_cannot_be_compared_are_refused(data, linear):
    clusters = kdplan.Task([data], ["Clustering"]).plan()

    with pytest.raises(kdplan.KdplanError, match="Run others one at a time"):
        kdplan.run(data, [linear, clusters])
    with pytest.raises(kdplan.KdplanError, match="only one kind"):
        kdplan.run(data, [linear, "Classifier"])
