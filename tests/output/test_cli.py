import io
import json
import subprocess
import sys

import pandas as pd
import pytest

import kdplan
from kdplan.cli import main

QUICK = ["--folds", "2", "--max-evaluations", "1"]


@pytest.fixture
def cli(capsys):
    def call(*arguments):
        return main(list(map(str, arguments))), *capsys.readouterr()

    return call


def test_run_prints_and_saves_on_a_real_file(cli, shared_data, tmp_path):
    data = shared_data / "tabular" / "midsize" / "churn.csv"
    job = ["--goal", "Classifier", "--target", "Churn", "--out", tmp_path]
    status, out, err = cli("run", data, *job, *QUICK)
    result = kdplan.load_result(tmp_path)
    assert (status, err) == (0, "")
    assert repr(result.workflow) in out
    assert f"{result.scores['roc_auc']:.3f}" in out
    assert result.scores["roc_auc"] > 0.8
    assert "customerID" in out
    suffixes = {path.suffix for path in tmp_path.iterdir()}
    assert suffixes == {".svg", ".pddl", ".ttl", ".skops", ".html", ".py", ".json"}


def test_options_reach_the_run(cli, few):
    options = "--drop last_comment --kind age=categories --use Ridge --set Ridge.alpha=3e-1"
    options += " --groups region --metric mae --random-state 4 --json"
    _, out, _ = cli(
        "run", few, "--goal=Regressor", "--target=monthly_fee", *options.split(), *QUICK
    )
    data = kdplan.read(
        few, target="monthly_fee", drop="last_comment", kinds={"age": "categories"}, groups="region"
    )
    same = {"use": ["Ridge"], "parameters": {"alpha": 0.3}, "metric": "mae", "random_state": 4}
    expected = kdplan.run(data, "Regressor", folds=2, max_evaluations=1, **same)
    assert json.loads(out)["scores"] == expected.scores
    assert json.loads(out)["workflow"]["steps"][-1]["parameters"]["alpha"] == 0.3


def test_run_repeats_the_workflow_of_an_annotation(cli, saved, few, classified):
    job = ["--workflow", saved / "annotation.ttl", "--target", "churned", "--folds", 0]
    assert repr(classified.workflow) in cli("run", few, *job)[1]


def test_rules_are_printed_and_cannot_predict(cli, tmp_path):
    (tmp_path / "b.csv").write_text("tea,milk\nbeer,nuts\n" * 40)
    job = ["run", tmp_path / "b.csv", "--baskets", "--goal", "AssociationRuleSet"]
    (rules,) = json.loads(cli(*job, "--json")[1])["outputs"]
    assert {(rule["confidence"], rule["count"]) for rule in rules} == {(1, 40)}
    assert rules[0]["rule"] in cli(*job, "--out", tmp_path / "out")[1]
    assert "holds no model" in cli("predict", tmp_path / "out", tmp_path / "b.csv")[2]


def test_predict_gives_a_row_for_each_row(cli, saved, classified, customers, tmp_path):
    new = pd.read_csv(customers).drop(columns="churned").iloc[:, ::-1]
    new.to_csv(tmp_path / "new.csv", sep=";", decimal=",", index=False, encoding="utf-16")
    job = ["predict", saved, tmp_path / "new.csv", "--encoding", "utf-16", "--probabilities"]
    table = pd.read_csv(io.StringIO(cli(*job)[1]), float_precision="round_trip")
    assert list(table["prediction"]) == list(classified.output.predict(customers))
    assert list(table["probability_yes"]) == list(classified.output.predict_proba(customers)[:, 1])
    assert json.loads(cli(*job, "--json")[1]) == table.to_dict("records")


def test_predict_replaces_a_file_only_when_told(cli, saved, few, tmp_path):
    (tmp_path / "p.csv").write_text("mine")
    status, _, err = cli("predict", saved, few, "--out", tmp_path / "p.csv")
    assert (status, (tmp_path / "p.csv").read_text()) == (1, "mine")
    assert "--overwrite" in err
    cli("predict", saved, few, "--out", tmp_path / "p.csv", "--overwrite")
    assert len(pd.read_csv(tmp_path / "p.csv")) == 200


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("run {few} --goal Clasifier --target churned", "Did you mean Classifier"),
        ("run {few} --goal Classifier --target churn", "Did you mean churned"),
        ("run {few} --goal Classifier", "needs a target"),
        ("run {tmp}/none.csv --goal Classifier --target y", "none.csv"),
        ("run {tmp}/empty.csv --goal Classifier --target y", "empty"),
        ("run {tmp}/one.csv --goal Classifier --target y", "only one row"),
        ("run {few} --goal Classifier --target churned --out {tmp}/one.csv", "Not a directory"),
        ("run {few} --goal Classifier --target churned --set nope=1", "nope"),
        ("run {few} --goal Classifier --target churned --ontology {tmp}/one.csv", "one.csv"),
        ("predict {tmp} {few}", "holds no saved result"),
        ("predict {saved} {tmp}/one.csv", "monthly_fee"),
    ],
)
def test_bad_input_gets_one_message(cli, few, saved, tmp_path, arguments, cause):
    (tmp_path / "empty.csv").touch()
    (tmp_path / "one.csv").write_text("age,y\n1,a\n")
    words = [word.format(few=few, saved=saved, tmp=tmp_path) for word in arguments.split()]
    status, out, err = cli(*words)
    assert (status, out, len(err.splitlines())) == (1, "", 1)
    assert cause in err


def test_the_module_runs_and_starts_without_slow_imports():
    command = [sys.executable, "-X", "importtime", "-m", "kdplan", "run", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--goal" in done.stdout
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert not {"numpy", "pandas", "sklearn", "rdflib", "pygraphviz"} & imported
