"""A repeated id that settles the target gives the groups."""

import numpy as np
import pandas as pd
import pytest

import kdplan

RANDOM = np.random.default_rng(0)
WHO = np.arange(100).repeat(6)
ILL, COST, NOISE = (RANDOM.random(100) < 0.5)[WHO], RANDOM.normal(size=100)[WHO], RANDOM.random(600)
VISITS = pd.DataFrame({"patient_id": WHO, "height": RANDOM.normal(size=100)[WHO], "pulse": NOISE})


def test_random_labels_of_patients_score_as_chance():
    model = kdplan.WorkflowClassifier(max_evaluations=1, use=["LightGBM"]).fit(VISITS, ILL)

    assert model.result_.scores["accuracy"] < 0.65
    assert any("'patient_id' as the groups" in note for note in model.result_.notes)
    assert len(model.predict(VISITS)) == 600 and model.n_features_in_ == 3


@pytest.mark.parametrize("target", [ILL, ILL ^ (NOISE < 0.02), COST, COST + NOISE / 20])
def test_the_groups_are_found_however_the_table_comes(target, tmp_path):
    table = VISITS.assign(y=target, patient_id=[f"P{who}" for who in WHO], id=range(600))
    table.to_csv(tmp_path / "visits.csv", index=False)
    related = {"visits": table, "tests": pd.DataFrame({"visit": [1, 2], "level": [3, 4]})}
    keys = {"visits": "id", "tests.visit": "visits.id"}
    for data in (
        kdplan.read(tmp_path / "visits.csv", target="y"),
        kdplan.read(kdplan.read(table), target="y"),
        kdplan.read(table, target="y", drop=["patient_id"]),
        kdplan.read(related, keys=keys, target="visits.y").examples,
    ):
        assert data.groups.tolist() == table["patient_id"].tolist()
        assert "patient_id" not in data.features


@pytest.mark.parametrize(
    ("ids", "target", "options"),
    [
        (WHO, NOISE < 0.5, {}),
        (WHO, COST + NOISE * 2, {}),
        (WHO // 20, WHO < 40, {}),
        (WHO, np.arange(600) == 0, {}),
        (WHO // 4, WHO // 4, {}),
        (WHO // 4, [f"class {who // 4}" for who in WHO], {}),
        (WHO, ILL, {"kinds": {"patient_id": "categories"}}),
        (WHO, ILL, {"time": "pulse"}),
    ],
)
def test_other_ids_stay_features(ids, target, options):
    data = kdplan.read(VISITS.assign(patient_id=ids), target=target, **options)
    assert data.groups is None and "patient_id" in data.features
