"""The miners as users meet them: planned, bound and run."""

import numpy as np
import pandas as pd
import pytest

import kdplan

from .helpers import mixed_frame, rows_meeting

GOALS = ["SubgroupSet", "AssociationRuleSet", "FrequentItemsets", "ClassificationRuleSet"]


@pytest.fixture(scope="module")
def patients():
    rng = np.random.default_rng(0)
    frame = mixed_frame(rng, 1500)
    at_risk = (frame["ward"] == "007") & (frame["smoker"] == 1)
    ill = rng.random(1500) < np.where(at_risk, 0.9, 0.05)
    words = ["calm", "pale", "tired", "awake", "cold", "sore", "thin", "weak"]
    return frame.assign(
        seen=pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, 1500), "D"),
        remark=[" ".join(rng.choice(words, 8)) for _ in ill],
        state=np.where(ill, "ill", "well"),
    )


def rules_of(result):
    return getattr(result.output, "rules_", result.output)


def test_the_papers_task_discretises_before_apriori():
    workflow = kdplan.plan(
        inputs=["Dataset and SingleRelationKnowledge and format value CSV"],
        outputs=["MiningResult and contains only AssociationRule"],
    )
    reader, *rest = (step.algorithm for step in workflow.steps)
    assert "CSV" in reader.upper()
    assert rest == ["EqualFrequencyDiscretiser", "TableToTransactions", "Apriori"]


@pytest.mark.parametrize("goal", GOALS)
def test_each_goal_finds_the_planted_pattern_and_survives_saving(patients, goal, tmp_path):
    result = kdplan.run(patients, goal, target="state")

    rules = rules_of(result)["rule"]
    assert any("ward = 007" in rule and "smoker = 1" in rule and "= ill" in rule for rule in rules)
    notes = " ".join(result.notes)
    assert "leave out 'seen'" in notes
    assert "leave out 'remark'" in notes
    result.save(tmp_path / "out")
    pd.testing.assert_frame_equal(rules_of(kdplan.load_result(tmp_path / "out")), rules_of(result))


def test_the_rule_list_predicts_raw_rows_as_its_text_says(patients):
    result = kdplan.run(patients, "ClassificationRuleSet", target="state")
    new = patients.drop(columns="state").iloc[::-1, ::-1]

    expected = np.where(rows_meeting(new, ["ward = 007", "smoker = 1"]), "ill", "well")
    assert list(result.output.predict(new)) == list(expected)
    assert result.scores["accuracy"] > 0.93


@pytest.mark.parametrize(("target", "measure"), [("smoker", "share"), ("age", "mean")])
def test_whole_numbers_are_classes_only_if_few(patients, target, measure):
    result = kdplan.run(patients, "SubgroupSet", target=target, parameters={"unfiltered": True})
    best = result.output.iloc[0]
    values = patients[target] == best["target"] if measure == "share" else patients[target]
    assert best[measure] == pytest.approx(values[rows_meeting(patients, best["conditions"])].mean())


def test_rows_with_no_target_are_not_counted(patients):
    gappy = patients.assign(state=patients["state"].mask(patients.index % 3 == 0))
    best = kdplan.run(gappy, "SubgroupSet", target="state").output.iloc[0]
    assert best["count"] == rows_meeting(gappy.dropna(subset="state"), best["conditions"]).sum()


def test_a_basket_file_gives_rules_at_the_thresholds_given(tmp_path):
    path = tmp_path / "baskets.csv"
    path.write_text("bread,milk\nbread,milk,tea\nbread\ntea\n")
    parameters = {"min_support": 0.5, "min_confidence": 2 / 3, "unfiltered": True}

    result = kdplan.run(
        kdplan.read(path, baskets=True), "AssociationRuleSet", parameters=parameters
    )

    assert list(result.output["rule"]) == ["milk -> bread", "bread -> milk"]
    assert [step.algorithm for step in result.workflow.steps] == ["Apriori"]


def test_a_limit_reaches_the_user_as_a_limit():
    data = kdplan.read([[f"item {n}" for n in range(40)]] * 5, baskets=True)
    with pytest.raises(kdplan.LimitError, match="Raise min_support"):
        kdplan.run(data, "FrequentItemsets", parameters={"min_support": 0.5, "unfiltered": True})


@pytest.mark.parametrize("goal", ["SubgroupSet", "ClassificationRuleSet"])
def test_intervals_from_a_discretiser_read_as_ranges(goal):
    frame = pd.DataFrame({"age": np.arange(900.0) % 90})
    frame["risk"] = np.where(frame["age"].between(30, 59), "high", "low")
    result = kdplan.run(frame, goal, target="risk", use=["EqualFrequencyDiscretiser"])
    assert rules_of(result)["rule"][0] == "30 <= age < 60 -> risk = high"
