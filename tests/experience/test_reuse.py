"""A recorded score stands for a new one only while nothing that it rests on has changed."""

import importlib
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from sklearn.linear_model import Ridge

import kdplan
from kdplan.execution.parallel.code import digest_of
from kdplan.execution.program import Instruction, Program

X = np.random.default_rng(0).normal(size=(40, 2))


@pytest.fixture(scope="module")
def data():
    return kdplan.read(X, target=X @ [1.0, 2.0])


@pytest.fixture(scope="module")
def plan(data):
    return kdplan.plan([data], ["Regressor"], use=["Ridge"])


@pytest.fixture
def fits(monkeypatch):
    """The number of rows in each fit of a ridge."""
    rows, fit = [], Ridge.fit
    monkeypatch.setattr(Ridge, "fit", lambda self, X, y: rows.append(len(y)) or fit(self, X, y))
    return rows


def test_each_engine_serves_a_repeated_run(data, plan, place, fits):
    first = kdplan.run(data, plan, folds=2, experience=place)
    again = kdplan.run(data, plan, folds=2, experience=place)

    assert fits == [20, 20, 40, 40] and again.scores == first.scores
    np.testing.assert_array_equal(again.held_out.predicted, first.held_out.predicted)
    with kdplan.Experience(place) as lab:
        assert lab.runs()["rmse"].tolist() == [first.scores["rmse"]]


def by_python(folder):
    return lambda: pd.read_csv(Path(folder, "alpha").with_suffix(".csv"))["alpha"][0]


def by_a_library(folder):
    path = f"{folder}/alpha.parquet"
    return lambda: pq.read_table(path)["alpha"][0].as_py()


def by_an_import(folder):
    return lambda: importlib.import_module("lab_settings").ALPHA


@pytest.mark.parametrize("reader", [by_python, by_a_library, by_an_import])
def test_a_changed_file_is_noticed(reader, data, plan, fits, tmp_path, monkeypatch):
    def write(alpha):
        pd.DataFrame({"alpha": [alpha]}).to_csv(tmp_path / "alpha.csv")
        pd.DataFrame({"alpha": [alpha]}).to_parquet(tmp_path / "alpha.parquet")
        (tmp_path / "lab_settings.py").write_text(f"ALPHA = {alpha}")
        sys.modules.pop("lab_settings", None)
        importlib.invalidate_caches()

    def rmse(**options):
        fits.clear()
        result = kdplan.run(data, plan, folds=2, operators={"Ridge": "reads"}, **options)
        return result.scores["rmse"], fits.count(20)

    monkeypatch.syspath_prepend(tmp_path)
    alpha = reader(str(tmp_path))
    kdplan.register("reads")(lambda table: Ridge(alpha()).fit(table.features, table.target))
    for value in (1.0, 1000.0):
        write(value)
        right = kdplan.run(data, plan, folds=2, parameters={"alpha": value}).scores["rmse"]

        assert rmse(experience=tmp_path / "lab.db") == (pytest.approx(right), 2)
        assert rmse(experience=tmp_path / "lab.db") == (pytest.approx(right), 0)


def test_a_profile_notices_a_changed_file(data, plan, tmp_path):
    alpha = by_python(str(tmp_path))
    kdplan.register("reads")(lambda table: Ridge(alpha()).fit(table.features, table.target))
    workflow, errors = kdplan.instantiate(plan, operators={"Ridge": "reads"}), []
    for value in (0.001, 1000):
        (tmp_path / "alpha.csv").write_text(f"alpha\n{value}")
        found = kdplan.profile(data, workflow, experience=tmp_path / "lab.db", sizes=[16])
        errors += found["rmse"].tolist()

    assert errors[0] < 0.01 and errors[1] > 1


def test_an_edit_behind_a_cache_changes_the_digest():
    def digest(body):
        space = {"cache": cache, "__name__": __name__}
        exec(f"@cache\ndef size(): return {body}\ndef step(x): return size()", space)
        kdplan.register("cached")(space["step"])
        return digest_of(Program((Instruction("", "cached", (), (), (), False),), ()))

    assert digest(1) == digest(1) != digest(2)
