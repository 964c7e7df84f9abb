import ast
import random
import runpy
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import kdplan

JOBS = {
    "Classifier": "churned",
    "Regressor": "monthly_fee",
    "Clustering": None,
    "OutlierDetector": None,
}


def run_script(folder):
    return runpy.run_path(str(folder / "pipeline.py"))


def sample_of_the_catalogue(size):
    """Return some learners, each with its goal."""
    ontology = kdplan.load_ontology()
    learners = [
        (algorithm.name, goal)
        for algorithm in ontology.catalogue.algorithms
        for goal in JOBS
        if algorithm.outputs and ontology.entails(algorithm.outputs[0].type, goal)
    ]
    return random.Random(0).sample(learners, size)


def assert_same_answers(model, twin, new, prepared):
    method = "predict_proba" if hasattr(model, "predict_proba") else "predict"
    found, expected = getattr(twin, method)(prepared), getattr(model, method)(new)
    if expected.dtype.kind == "f":
        np.testing.assert_allclose(found, expected, rtol=1e-6, atol=1e-9)
    else:
        assert list(found) == list(expected)


@pytest.mark.parametrize(
    ("algorithm", "goal"),
    [
        *sample_of_the_catalogue(6),
        ("LightGBMClassifier", "Classifier"),
        ("RuleListLearner", "Classifier"),
        ("TargetEncoder", "Regressor"),
        ("VotingRegressor", "Regressor"),
    ],
)
def test_script_and_saved_model_predict_as_the_model_does(
    algorithm, goal, few, customers, tmp_path
):
    result = kdplan.run(few, goal, target=JOBS[goal], use=[algorithm], folds=0)
    result.save(tmp_path)
    assert_same_answers(result.output, kdplan.load_result(tmp_path).output, customers, customers)
    script = run_script(tmp_path)
    if "build" in script:
        pipeline, prepare = script["fit"](few)
        assert_same_answers(result.output, pipeline, customers, prepare(customers))
    else:
        again = script["run"](few, folds=0).output
        assert_same_answers(result.output, again, customers, customers)


@pytest.mark.parametrize(
    ("goal", "use", "groups"),
    [
        ("Classifier", ["LightGBMClassifier"], "ward"),
        ("Classifier", ["TunedLogisticRegression"], None),
        ("Regressor", ["TunedRidge"], None),
        ("Regressor", ["VotingRegressor", "LightGBMRegressor", "KernelRidge"], "ward"),
    ],
)
def test_grouped_and_repeated_rows_get_a_pipeline_that_predicts_the_same(goal, use, groups):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"dose": rng.normal(size=60), "kind": rng.choice(list("abc"), 60)})
    level = table["dose"] + rng.normal(size=60)
    table["y"] = level > 0 if goal == "Classifier" else level
    table = table.assign(ward=np.arange(60) // 4) if groups else pd.concat([table, table[:30]])
    result = kdplan.run(table, goal, target="y", groups=groups, use=use, folds=0)
    script = {}
    exec(result.to_script(), script)
    pipeline, prepare = script["fit"](table)
    assert_same_answers(result.output, pipeline, table, prepare(table))


def test_grouped_rows_with_a_target_encoder_are_run_again_by_kdplan(tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"kind": rng.choice(list("abc"), 60), "ward": np.arange(60) // 4})
    table["y"] = (table["kind"] == "a") + rng.normal(size=60)
    use = ["TargetEncoder", "TunedRidge"]
    result = kdplan.run(table, "Regressor", target="y", groups="ward", use=use, folds=0)
    result.save(tmp_path)
    again = run_script(tmp_path)["run"](table, folds=0).output
    assert_same_answers(result.output, again, table, table)


def test_the_script_runs_as_a_program(classified, saved, few, customers):
    command = [sys.executable, saved / "pipeline.py", few, customers]
    printed = subprocess.check_output(command, text=True).split()
    assert printed == list(classified.output.predict(customers))


def test_numbers_and_categories_need_only_scikit_learn(few):
    data = kdplan.read(few, target="churned", drop=["signed_up", "last_comment"])
    script = kdplan.run(data, "Classifier", use=["LogisticRegression"], folds=0).to_script()
    imports = [node for node in ast.walk(ast.parse(script)) if isinstance(node, ast.ImportFrom)]
    assert {node.module.split(".")[0] for node in imports} == {"sklearn"}
    assert len(script.splitlines()) < 65


def test_names_and_values_stay_text(awkward):
    target = awkward.columns[-1]
    result = kdplan.run(awkward, "Classifier", target=target, use=["LogisticRegression"], folds=0)
    script = {}
    exec(result.to_script(), script)
    pipeline, prepare = script["fit"](awkward)
    assert list(pipeline.predict(prepare(awkward))) == list(awkward[target])


def test_the_script_reads_as_the_run_did(tmp_path):
    rows = [f"{i % 9},5;0{i % 2};{i % 5};{i % 3};{i % 3}.5" for i in range(60)]
    (tmp_path / "t.csv").write_bytes("\n".join(["größe;code;ward;leak;y", *rows]).encode("cp1252"))
    options = {"encoding": "cp1252", "groups": "ward", "drop": "leak", "kinds": {"y": "categories"}}
    data = kdplan.read(tmp_path / "t.csv", target="y", **options)
    script = {}
    exec(kdplan.run(data, "Classifier", folds=0).to_script(), script)
    again = script["read"](tmp_path / "t.csv")
    pd.testing.assert_frame_equal(again.features, data.features)
    assert (list(again.target), list(again.groups)) == (list(data.target), list(data.groups))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_a_matrix_gets_its_target_as_an_argument(form):
    X = np.random.default_rng(0).normal(size=(60, 3))
    y = X[:, 0] * 2
    result = kdplan.run(form(X), "Regressor", target=y, folds=0)
    script = {}
    exec(result.to_script(), script)
    pipeline, prepare = script["fit"](form(X), y)
    assert_same_answers(result.output, pipeline, form(X), prepare(form(X)))


def test_a_pattern_script_finds_the_same_rules(tmp_path):
    rows = [f"{i},{item}" for i in range(80) for item in (["tea", "milk"], ["beer", "nuts"])[i % 2]]
    (tmp_path / "sales.csv").write_text("\n".join(["order,item", *rows]))
    data = kdplan.read(tmp_path / "sales.csv", baskets=("order", "item"))
    result = kdplan.run(data, "AssociationRuleSet")
    result.save(tmp_path)
    assert set(result.output["count"]) == {40}
    again = run_script(tmp_path)["run"](tmp_path / "sales.csv")
    pd.testing.assert_frame_equal(again.output, result.output)
