"""Worker processes give the results of one process, and contain what goes wrong."""

import os
import signal
import subprocess
import sys
import threading

import pytest

import kdplan

from .checks import assert_same, fits, has_ended, wait_until

SCRIPT = """
import os, sys, time
import kdplan
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_info

@kdplan.register("mine")
class Mine(LogisticRegression):
    def fit(self, X, y):
        assert {pool["num_threads"] for pool in threadpool_info()} == {1} or len(y) == 40
        if self.C == 3:
            with open(sys.argv[1], "a") as log:
                print("hang", os.getpid(), file=log)
            time.sleep(600)
        return super().fit(X, y)

print("started")
data = kdplan.read([{"x": i / 7, "y": i % 9 > i / 8} for i in range(40)], target="y")
plan = kdplan.Task([data], ["Classifier"], use=["LogisticRegression"]).plan()
operators = {"LogisticRegression": "mine"}
tried = [kdplan.instantiate(plan, operators=operators, parameters={"C": C}) for C in (1, 2, 3)]
result = kdplan.run(data, tried, n_jobs=2, folds=2, experience=sys.argv[2])
print(len(result.candidates), len(result.output.predict([{"x": 1}])), result.notes[0])
"""


def test_two_cores_give_the_result_of_one(data, table):
    one, two = (kdplan.run(data, "Classifier", n_jobs=n, random_state=5) for n in (1, 2))

    assert len(one.candidates) > 1
    assert_same(one, two, table)


def test_a_resting_worker_serves_other_data_rightly(table, linear):
    for rows in (table[:100], table[50:]):
        one, two = (kdplan.run(rows, linear, target="buys", n_jobs=n) for n in (1, 2))
        assert_same(one, two, table)


def test_a_candidate_that_raises_hangs_or_dies_fails_alone(data, acting, log, tmp_path):
    workflows = [acting(C=0.1), *map(acting, ["raise", "exit", "hang", "die"]), acting(C=2.0)]
    result = kdplan.run(
        data, workflows, n_jobs=2, folds=2, fold_timeout=2, experience=tmp_path / "lab.db"
    )

    first, raised, exited, hung, died, last = result.candidates
    assert "ValueError: no luck" in raised.error
    assert "SystemExit" in exited.error
    assert "after 2 s. Raise fold_timeout" in hung.error
    assert "died twice (exit code SIGKILL" in died.error
    sound = kdplan.run(data, [workflows[0], workflows[-1]], folds=2)
    assert [first.scores, last.scores] == [c.scores for c in sound.candidates]
    assert result.scores == sound.scores
    recorded = kdplan.Experience(tmp_path / "lab.db").runs()["status"]
    assert sorted(recorded) == ["died", "error", "error", "ok", "ok", "timeout"]
    assert all(map(has_ended, fits(log, "hang")))


def test_a_script_needs_no_guard_and_ctrl_c_keeps_what_has_finished(tmp_path, log):
    (tmp_path / "script.py").write_text(SCRIPT)
    command = [sys.executable, tmp_path / "script.py", log, tmp_path / "lab.db"]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        env=os.environ | {"OMP_NUM_THREADS": "2", "OPENBLAS_NUM_THREADS": "2"},
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as script:
        try:
            wait_until(lambda: len(fits(log)) == 2 or script.poll() is not None)
            wait_until(lambda: len(kdplan.Experience(tmp_path / "lab.db").runs()) == 2)
            os.killpg(script.pid, signal.SIGINT)  # As a terminal does.
            out, err = script.communicate(timeout=90)
        finally:
            script.kill()

    assert script.returncode == 0, err
    assert out.startswith("started\n2 1 The search was interrupted. This is the best of the 2 of 3")
    assert "Traceback" not in err
    assert all(map(has_ended, fits(log)))


def test_ctrl_c_before_any_candidate_has_finished_stops_the_call(data, acting):
    with pytest.raises(KeyboardInterrupt):
        kdplan.run(data, [acting("interrupt"), acting()])


def test_an_operator_that_cannot_be_sent_is_refused(data, linear):
    lock = threading.Lock()
    kdplan.register("parallel_locked")(lambda table: lock)

    with pytest.raises(kdplan.KdplanError, match="cannot be sent to worker processes"):
        kdplan.run(data, linear, operators={"LogisticRegression": "parallel_locked"}, n_jobs=2)


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ({"fold_timeout": 0}, "seconds above 0"),
        ({"fold_timeout": "1h"}, "seconds above 0"),
        ({"fold_timeout": float("nan")}, "seconds above 0"),
        ({"client": "scheduler"}, r"pass Client\(address\)"),
    ],
)
def test_bad_options_are_refused(data, options, advice):
    with pytest.raises(kdplan.KdplanError, match=advice):
        kdplan.run(data, "Classifier", **options)
