import pandas as pd
import pytest

import kdplan
from kdplan.errors import TaskError
from kdplan.experience.records import digest
from kdplan.metalearning.cases import best_cases
from kdplan.metalearning.history import History, Situation
from kdplan.search.guidance import design_of, replan
from kdplan.workflow.dag import GIVEN, Source, Step, Workflow
from kdplan.workflow.plumbing import AVERAGE, plumbing
from tests.experience.handmade import data, run

from .helpers import BOOSTED, LINEAR, concrete, design, names, table

PREPARED = ["MeanImputer", "StandardScaler"]


@pytest.mark.parametrize(
    ("chosen", "make_task", "expected"),
    [
        ([LINEAR], table("categories"), ["OneHotEncoder", *PREPARED, LINEAR]),
        (["TargetEncoder", BOOSTED], table("categories"), ["TargetEncoder", BOOSTED]),
        (["TargetEncoder", BOOSTED], table(), [BOOSTED]),
        (["CSVReader", "Unheard", "PCA", LINEAR], table(), [*PREPARED, "PCA", LINEAR]),
        (["PowerScaler", "PCA", LINEAR], table(avoid="PowerScaler"), [*PREPARED, "PCA", LINEAR]),
        (["SVC", "SigmoidCalibration"], table(avoid="CalibrationAlgorithm"), [*PREPARED, "SVC"]),
        ([LINEAR], table(use="PCA"), [*PREPARED, "PCA", LINEAR]),
        ([LINEAR], table(use=BOOSTED), None),
        ([LINEAR], table(avoid="LinearAlgorithm"), None),
        (["Ridge"], table(), None),
        (["PowerScaler", "Unheard"], table(), None),
        (["PowerScaler", "Unheard", "SigmoidCalibration"], table(), None),
    ],
)
def test_a_design_is_repaired_for_the_task(chosen, make_task, expected):
    assert names(replan(design(*chosen), make_task)) == expected


@pytest.mark.parametrize(
    "chosen",
    [
        design(LINEAR, C=3.0),
        design("PowerScaler", "PCA", LINEAR),
        design("SVC", "SigmoidCalibration"),
    ],
    ids=str,
)
def test_a_design_is_the_same_whatever_columns_the_data_has(chosen):
    for make_task in (table(), table("categories", "dates", "text")):
        assert design_of(concrete(chosen, make_task)) == chosen


def test_a_history_has_a_column_for_each_design(tmp_path):
    plain, tuned = design(LINEAR), design(LINEAR, C=3.0)
    on_numbers = concrete(plain, table())
    average = Step(plumbing(AVERAGE, 1), (Source(GIVEN),), (), "weighted_average")
    with kdplan.Experience(tmp_path / "lab.db") as lab:
        assert lab.history("accuracy").losses.empty
        lab.record(
            run(data("a", rows=10), on_numbers, 0.7, seconds=1),
            run("a", on_numbers, 0.9, seconds=3, seed=1),
            run("a", on_numbers, 0.1, sample=5),
            run("a", on_numbers, 0.1, seed=2, goal="Other"),
            run("a", concrete(tuned, table()), 0.6),
            run("a", Workflow(on_numbers.inputs, (average,), (Source(0),), 1), 1.0),
            run(data("b", rows=20), concrete(plain, table("categories")), 0.5),
        )
        history = lab.history("accuracy", goal="Classifier")
        with pytest.raises(TaskError, match="accuracy"):
            lab.history("acuracy")
    a, b = digest("a"), digest("b")
    assert list(history.losses) == [plain, tuned]
    assert history.losses.loc[a].tolist() == pytest.approx([0.2, 0.4])
    assert history.losses.loc[b].fillna(-1).tolist() == [0.5, -1]
    assert history.seconds.loc[a].iloc[0] == 2
    assert history.without([a]).features["rows"].to_dict() == {b: 20}


def test_cases_come_from_the_nearest_dataset_and_leave_out_failures():
    losses = pd.DataFrame({"a": [1, 3, 3], "b": [2, 1, 2], "c": [3, 2, 1], "d": float("inf")})
    history = History(losses, pd.DataFrame({"rows": [10, 100, 1000]}))
    assert best_cases(history, Situation({"rows": 5})) == ["a", "b", "c"]
    assert best_cases(history, Situation({"rows": 5000}, {"b": 0.1})) == ["c", "a"]
    assert best_cases(history.without([0, 1, 2]), Situation({"rows": 5})) == []
