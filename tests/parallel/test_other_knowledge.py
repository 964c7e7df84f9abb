"""Examples that are not rows of one table travel to workers, and into the database."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import kdplan
from tests.cases import briefly


def shop():
    random = np.random.default_rng(0)
    orders = pd.DataFrame({"customer": random.integers(60, size=300), "total": random.random(300)})
    spent = orders.groupby("customer")["total"].sum().reindex(range(60), fill_value=0)
    customers = pd.DataFrame({"id": range(60), "age": random.random(60), "big": spent > 2.5})
    tables, keys = {"customers": customers, "orders": orders}, {"orders.customer": "customers.id"}
    return kdplan.read(tables, target="customers.big", keys=keys)


def designs():
    return kdplan.read(Path(__file__).parents[2] / "examples" / "cad", target="review")


@pytest.mark.parametrize("read", briefly([shop, designs], default=[shop]))
def test_workers_and_the_database_give_the_scores_of_one_core(read, tmp_path):
    options = {"max_evaluations": 2, "folds": 2}
    serial = kdplan.run(read(), "Classifier", **options)
    options["experience"] = tmp_path / "lab.db"

    for _ in range(2):
        result = kdplan.run(read(), "Classifier", n_jobs=2, **options)
        assert [c.scores for c in result.candidates] == [c.scores for c in serial.candidates]
        assert not any(candidate.error for candidate in result.candidates)
    assert len(kdplan.Experience(options["experience"]).runs()) == len(serial.candidates)
