"""What the first version saved must keep opening, under every later kdplan and its libraries.

The folder version-1 holds part of `saved_run().save(...)`. Never write it again: a new format needs
a migration, and a folder of its own.
"""

from pathlib import Path

import numpy as np
import pandas as pd

import kdplan

FOLDER = Path(__file__).with_name("version-1")


def rows():
    place = np.arange(120)
    shops, hours = np.array(["north", "south", "west"])[place % 3], place % 11.0
    table = pd.DataFrame({"shop": shops, "hours": np.where(place % 13, hours, np.nan)})
    return table.assign(busy=np.where((shops == "west") | (hours > 7), "yes", "no"))


def saved_run():
    return kdplan.run(rows(), "Classifier", target="busy", max_evaluations=2, folds=2)


def test_its_result_loads_and_predicts_as_it_did():
    then = pd.read_csv(FOLDER / "predictions.csv")

    result = kdplan.load_result(FOLDER)

    assert result.output.predict(rows()).tolist() == then["prediction"].tolist()
    np.testing.assert_allclose(result.output.predict_proba(rows())[:, 1], then["yes"], atol=1e-6)
    assert result.scores["accuracy"] > 0.9 and len(result.leaderboard) > 1
    assert "LightGBMClassifier" in result._repr_html_()


def test_its_annotation_gives_the_workflow_which_runs_again():
    workflow = kdplan.read_workflow(FOLDER / "annotation.ttl")

    assert workflow == kdplan.load_result(FOLDER).workflow
    assert kdplan.run(rows(), workflow, target="busy", folds=2).scores["accuracy"] > 0.9
