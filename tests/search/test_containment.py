"""What goes wrong in a fold stays there, and a search's memory has a bound."""

import os
import signal
import sys
import threading
import time

import numpy as np
import pytest

import kdplan
from kdplan.execution.parallel.threads import Interruptible
from kdplan.search import contest, strategy

from .conftest import curved


@pytest.mark.thorough
def test_under_a_time_budget_an_own_operator_that_crashes_fails_alone():
    kdplan.register("crashes")(lambda table: os.kill(os.getpid(), signal.SIGKILL))
    data = kdplan.read(curved(60)[0], target=curved(60)[1])
    plan = kdplan.plan([data], ["Regressor"], use=["TunedRidge"])
    crashing = kdplan.instantiate(plan, operators={"TunedRidge": "crashes"})

    result = kdplan.run(data, [crashing, plan], time_budget=600, folds=2)

    assert "died twice" in result.candidates[0].error
    assert result.scores == kdplan.run(data, plan, folds=2).scores


def test_an_interruption_that_strikes_in_a_destructor_is_silent_and_strikes_again(monkeypatch):
    printed, ended, inside, calls = [], [], threading.Event(), Interruptible()
    monkeypatch.setattr(sys, "unraisablehook", printed.append)

    def linger():
        inside.set()
        for _ in range(3_000):
            time.sleep(0.01)

    class Slow:
        def __del__(self):
            linger()

    def work():
        try:
            calls.run(lambda: [bool(Slow()), linger()])
        except BaseException as error:
            ended.append(type(error).__name__)

    thread = threading.Thread(target=work)
    thread.start()
    inside.wait()
    calls.close()
    thread.join()

    assert (ended, printed) == (["_Stopped"], [])


def test_past_a_bound_only_the_best_candidates_keep_their_predictions(monkeypatch):
    data = kdplan.read(curved(60)[0], target=curved(60)[1])
    plan = kdplan.plan([data], ["Regressor"], use=["Ridge"])
    plans = [kdplan.instantiate(plan, parameters={"alpha": 4.0**k}) for k in range(7, 0, -1)]
    whole, held, outcome = kdplan.run(data, plans, folds=2), [], strategy.outcome
    monkeypatch.setattr(contest, "MOST_PREDICTED_BYTES", 5 * 60 * 8)
    monkeypatch.setattr(strategy, "outcome", lambda c, *rest: held.append(c) or outcome(c, *rest))

    bounded = kdplan.run(data, plans, folds=2)

    assert [trial.prediction is not None for trial in held[0].trials] == [False] * 2 + [True] * 5
    assert [c.scores for c in bounded.candidates] == [c.scores for c in whole.candidates]
    np.testing.assert_array_equal(bounded.held_out.predicted, whole.held_out.predicted)
