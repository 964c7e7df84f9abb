import os
import signal
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import kdplan


@pytest.fixture(scope="session")
def table():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(150, 3)), columns=["a", "b", "c"])
    frame["shop"] = random.choice(["north", "south", "west"], 150)
    frame["buys"] = frame["a"] + (frame["shop"] == "west") + random.normal(size=150) > 0
    frame.loc[::9, "b"] = np.nan
    return frame


@pytest.fixture(scope="session")
def data(table):
    return kdplan.read(table, target="buys")


@pytest.fixture(scope="session")
def linear(data):
    use = ["OneHotEncoder", "MeanImputer", "StandardScaler", "LogisticRegression"]
    return kdplan.Task([data], ["Classifier"], use=use).plan()


@pytest.fixture
def log(tmp_path):
    """A file with a line for each fit of `acting`'s learner: its act, C, rows and process."""
    path = tmp_path / "fits.txt"
    path.touch()
    return path


@pytest.fixture
def acting(linear, log):
    """Return a function that makes a candidate whose learner misbehaves as it is told to."""
    place = str(log)

    @kdplan.register("parallel_actor")
    def actor(table, act="fit", C=1.0):
        with Path(place).open("a") as file:
            print(act, C, len(table), os.getpid(), file=file)
        if act == "raise":
            raise ValueError("no luck")
        if act == "exit":
            raise SystemExit(3)
        if act == "hang":
            time.sleep(600)
        if act == "die":
            os.kill(os.getpid(), signal.SIGKILL)
        if act == "interrupt":
            raise KeyboardInterrupt
        if act == "kill parent once" and Path(place).read_text().count(act) == 1:
            os.kill(os.getppid(), signal.SIGKILL)
            time.sleep(600)
        return LogisticRegression(C=C).fit(table.features, table.target)

    def candidate(act="fit", C=1.0):
        return kdplan.instantiate(
            linear,
            operators={"LogisticRegression": "parallel_actor"},
            parameters={"LogisticRegression": {"act": act, "C": C}},
        )

    return candidate
