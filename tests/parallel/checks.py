import time

import numpy as np
import psutil


def assert_same(one, other, table):
    assert one.workflow == other.workflow
    assert one.scores == other.scores
    assert one.notes == other.notes
    assert [c.scores for c in one.candidates] == [c.scores for c in other.candidates]
    np.testing.assert_array_equal(one.held_out.probabilities, other.held_out.probabilities)
    np.testing.assert_array_equal(
        one.output.predict_proba(table), other.output.predict_proba(table)
    )


def fits(log, act=""):
    return [line for line in log.read_text().splitlines() if line.startswith(act)]


def wait_until(holds):
    deadline = time.monotonic() + 90
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def has_ended(line):
    """Say whether the process that wrote a line of the log is gone."""
    try:
        return psutil.Process(int(line.split()[-1])).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
