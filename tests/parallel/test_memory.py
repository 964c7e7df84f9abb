"""Runs are recorded as they finish, and not done twice."""

import os
import subprocess
import sys

import pytest
import sqlalchemy as sa
from sklearn import config_context
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score

import kdplan
from kdplan.cli import main

from .checks import assert_same, fits

DIGEST = """
from dataclasses import dataclass
import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
import kdplan
from kdplan.execution.parallel.code import digest_of
from kdplan.execution.program import Instruction, Program

POWER = 2

def helper(x):
    return np.abs(x) ** POWER if x in {"a", "b", "c"} else helper(x)

@dataclass
class Step(kdplan.Operator):
    size: int = 1
    def apply(self, x):
        return helper(x)

class Learner(LogisticRegression):
    def fit(self, X, y):
        return super().fit(helper(X), y)

for POWER in (2, 3):
    for code in (helper, Step, Learner, make_pipeline(Learner()), lambda x: Step().apply(x)):
        kdplan.register("mine")(code)
        print(digest_of(Program((Instruction("", "mine", (), (), (), False),), ())))
"""


@pytest.fixture
def lab(tmp_path):
    return tmp_path / "lab.db"


def test_a_repeated_call_only_fits_the_winner(data, table, acting, log, lab):
    workflows = [acting(C=0.01), acting(C=1.0)]
    plain = kdplan.run(data, workflows)
    first = kdplan.run(data, workflows, experience=lab)
    log.write_text("")
    again = kdplan.run(data, workflows, experience=kdplan.Experience(lab))

    assert [line.split()[2] for line in fits(log)] == [str(len(table))]
    assert_same(first, plain, table)
    assert_same(again, plain, table)
    recorded = kdplan.Experience(lab).runs()
    assert sorted(recorded["log_loss"]) == sorted(c.scores["log_loss"] for c in plain.candidates)


def test_other_data_folds_or_seeds_are_run_afresh(table, linear, lab):
    changed = table.assign(c=table["c"].where(table.index != 7, 9.0))
    calls = [(table, {}), (changed, {}), (table, {"folds": 3}), (table, {"random_state": 1})]
    for rows, options in calls:
        recorded = kdplan.run(rows, linear, target="buys", experience=lab, **options)
        assert recorded.scores == kdplan.run(rows, linear, target="buys", **options).scores

    assert len(kdplan.Experience(lab).runs()) == len(calls)


def test_an_edited_operator_is_run_afresh(data, linear, lab):
    def score(implementation, **options):
        kdplan.register("parallel_edited")(implementation)
        operators = {"LogisticRegression": "parallel_edited"}
        return kdplan.run(data, linear, operators=operators, **options).scores

    def weak(table):
        return LogisticRegression(C=0.001).fit(table.features, table.target)

    def strong(table):
        return LogisticRegression(C=10.0).fit(table.features, table.target)

    strong.__qualname__ = weak.__qualname__
    assert score(weak, experience=lab) != score(strong, experience=lab) == score(strong)


def test_a_digest_of_code_is_the_same_in_each_process_and_follows_what_the_code_reads():
    one, other = (
        subprocess.check_output(
            [sys.executable, "-c", DIGEST], env=os.environ | {"PYTHONHASHSEED": seed}, text=True
        ).split()
        for seed in "12"
    )

    assert one == other
    assert len(set(one)) == 10


def test_an_interrupted_call_is_taken_up_where_it_stopped(data, acting, log, lab):
    with pytest.warns(RuntimeWarning, match="best of the 1 of 3"):
        stopped = kdplan.run(data, [acting(), acting("interrupt"), acting(C=0.001)], experience=lab)
    log.write_text("")
    resumed = kdplan.run(data, [acting(), acting(C=0.001)], experience=lab)

    assert resumed.candidates[0].scores == stopped.scores
    assert [len(fits(log, "fit 1.0")), len(fits(log, "fit 0.001"))] == [1, 5]


def test_a_failure_is_tried_again(data, acting, log, lab):
    for _ in range(2):
        kdplan.run(data, [acting("raise"), acting()], experience=lab)

    assert len(fits(log, "raise")) == 2


def test_a_full_disk_does_not_lose_the_result(data, table, linear, lab):
    def fill(connection, *_):
        """Have SQLite itself report a full disk as soon as the file would grow."""
        connection.execute("PRAGMA max_page_count = 1")

    store = kdplan.Experience(lab)
    store.close()
    workflows = [kdplan.instantiate(linear, parameters={"C": C}) for C in (1.0, 2.0, 3.0, 4.0)]
    sa.event.listen(sa.Engine, "connect", fill)
    try:
        with pytest.warns(RuntimeWarning, match="not every run was recorded.*full"):
            result = kdplan.run(data, workflows, experience=store)
    finally:
        sa.event.remove(sa.Engine, "connect", fill)

    assert "not every run was recorded" in result.notes[0]
    assert result.scores == kdplan.run(data, workflows).scores
    assert len(result.output.predict(table)) == len(table)


def test_a_file_that_is_no_database_is_refused_before_any_work(data, acting, log, lab):
    lab.write_text("my notes")

    with pytest.raises(kdplan.StorageError):
        kdplan.run(data, acting(), experience=lab)
    assert (lab.read_text(), fits(log)) == ("my notes", [])


def test_nothing_is_written_unless_a_database_is_named(data, linear, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    kdplan.run(data, linear)

    assert not list(tmp_path.iterdir())


def test_a_goal_with_no_cross_validation_is_recorded_too(data, lab):
    kdplan.run(data, "SubgroupSet", experience=lab)

    assert kdplan.Experience(lab).runs()["status"].tolist() == ["ok"]


def test_an_estimator_keeps_the_runs_of_each_outer_fold_apart(table, lab):
    X, y = table.drop(columns="buys"), table["buys"]
    model = kdplan.WorkflowClassifier(max_evaluations=1, folds=2)
    plain = cross_val_score(model, X, y, cv=2)

    assert (cross_val_score(model.set_params(experience=lab), X, y, cv=2) == plain).all()
    assert len(kdplan.Experience(lab).runs()) == 2


def test_a_clone_shares_the_database_and_keeps_its_routing(lab):
    with config_context(enable_metadata_routing=True):
        model = kdplan.WorkflowClassifier(experience=kdplan.Experience(lab))
        cloned = clone(model.set_fit_request(groups=True))

        assert cloned.experience is model.experience
        assert cloned.get_metadata_routing().fit.requests["groups"] is True


def test_the_command_records_its_runs(table, lab, tmp_path):
    table.to_csv(tmp_path / "t.csv", index=False)
    options = ["--goal", "Classifier", "--target", "buys", "--max-evaluations", "2"]

    assert main(["run", str(tmp_path / "t.csv"), *options, "--experience", str(lab)]) == 0
    assert len(kdplan.Experience(lab).runs()) == 3  # Two candidates, and their average.
