import numpy as np
import pandas as pd
import pytest

import kdplan


def curved(rows=150, seed=0):
    """A table whose target is partly linear and partly a step, so that models complement."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.normal(size=(rows, 3)), columns=["a", "b", "c"])
    table["kind"] = random.choice(["x", "y", "z"], rows)
    signal = table["a"] + 2 * (table["b"] > 0.3) + (table["kind"] == "y")
    return table, signal + random.normal(0, 0.7, rows)


@pytest.fixture(scope="session")
def searched(tmp_path_factory):
    """A search that ends in an ensemble, with its data and its database."""
    table, amount = curved()
    data = kdplan.read(table, target=np.where(amount > 1, "high", "low"))
    database = tmp_path_factory.mktemp("searched") / "lab.db"
    result = kdplan.run(data, "Classifier", max_evaluations=6, folds=2, experience=database)
    return result, data, database
