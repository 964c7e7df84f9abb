import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

import kdplan

from .ttl import algorithm, kinds, load, names

FOLDER = Path(__file__).parents[2] / "pddl"


def contents(folder):
    return {path.relative_to(folder): path.read_text() for path in folder.rglob("*.pddl")}


@pytest.mark.parametrize("seed", ["1", "2"])
def test_the_committed_examples_are_current_under_any_hash_seed(seed, tmp_path):
    command = [sys.executable, FOLDER / "generate.py", tmp_path]
    subprocess.run(command, env=os.environ | {"PYTHONHASHSEED": seed}, check=True)

    assert contents(tmp_path) == contents(FOLDER), "Run: python pddl/generate.py"


@pytest.mark.parametrize("name", ["association-rules", "regression"])
def test_fast_downward_agrees_on_the_examples(name):
    task = runpy.run_path(FOLDER / "generate.py")["TASKS"][name]

    assert task.plan("fast-downward").cost == task.plan().cost


def test_anonymous_classes_are_named_as_in_the_paper():
    assert (
        "MiningResult_contains_AssociationRule - MiningResult"
        in contents(FOLDER)[Path("association-rules/domain.pddl")]
    )


def test_odd_names_become_distinct_identifiers_that_map_back(tmp_path):
    odd = ["Tri%20age", "tri_age", "TRI_AGE", "Trïage", "and", "2x", "a+b)(;", "数据", "goal"]
    types = [f"<urn:types#{name}>" for name in [*odd, "object"]]
    steps = [algorithm(f"<urn:test#{n}>", [types[i]], [types[i + 1]]) for i, n in enumerate(odd)]
    task = kdplan.Task("'Tri age'", "object", ontology=load(tmp_path, kinds(*types), *steps))

    domain, _ = task.to_pddl(tmp_path)

    actions = re.findall(r"\(:action (.*)", domain.read_text())
    assert len({action.lower() for action in actions}) == len(odd)
    assert all(re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]*", action) for action in actions)
    assert names(task.plan("fast-downward")) == odd


def test_steps_that_no_workflow_could_have_are_left_out(tmp_path):
    def actions(given):
        domain, _ = kdplan.Task(given, "Regressor").to_pddl(tmp_path)
        return set(re.findall(r"\(:action (.*)", domain.read_text()))

    assert {"CalendarEncoder", "PCA"} <= actions("RegressionTable")
    assert {"CalendarEncoder", "PCA"} & actions("RegressionTable and dates value Absent") == {"PCA"}


def test_avoid_reaches_the_export():
    task = kdplan.Task("Table", "Transactions", avoid="EqualFrequencyDiscretiser")

    assert names(task.plan("fast-downward"))[0] == "EqualWidthDiscretiser"
    with pytest.raises(kdplan.NoWorkflowError):
        kdplan.plan("Table", "AssociationRuleSet", avoid="Transactions", planner="fast-downward")


@pytest.mark.parametrize(
    ("options", "feature"),
    [
        ({"use": "PCA"}, "use PCA"),
        ({"use": "ScaledTable"}, "use ScaledTable"),
        ({"before": [("PCA", "Ridge")]}, "PCA before Ridge"),
        ({"feeds": [("PCA", "Ridge")]}, "PCA feeds Ridge"),
        ({"use_all_inputs": True}, "use every input"),
        ({"max_steps": 9}, "at most 9 steps"),
        ({"edge_costs": {("PCA", "Ridge"): 2}}, "costs on edges"),
    ],
)
def test_other_features_are_refused_by_name(options, feature, tmp_path):
    with pytest.raises(kdplan.TaskError, match=feature):
        kdplan.Task("RegressionTable", "Regressor", **options).to_pddl(tmp_path)
    assert not contents(tmp_path)


@pytest.mark.parametrize("name", ["domain.pddl", "problem.pddl"])
def test_only_files_as_kdplan_wrote_them_are_replaced(name, tmp_path):
    task = kdplan.Task("Table", "AssociationRuleSet")
    kdplan.Task("Transactions", "AssociationRuleSet").to_pddl(tmp_path)
    first = contents(tmp_path)
    task.to_pddl(tmp_path)
    assert contents(tmp_path) != first
    for text in ("(define (domain mine))", "; edited\n" + first[Path(name)]):
        (tmp_path / name).write_text(text)
        before = contents(tmp_path)
        with pytest.raises(kdplan.StorageError, match=f"did not write .*{name}"):
            kdplan.Task("RegressionTable", "Regressor").to_pddl(tmp_path)
        assert contents(tmp_path) == before


def test_a_saved_results_pddl_counts_as_kdplans(tmp_path):
    kdplan.run(kdplan.read([["a", "b"], ["a"]], baskets=True), "AssociationRuleSet").save(tmp_path)
    before = contents(tmp_path)
    kdplan.load_result(tmp_path).task.to_pddl(tmp_path)
    assert len(before) == 2 and contents(tmp_path) == before


def test_an_engine_of_unified_planning_gives_a_cheapest_workflow_too():
    task = kdplan.Task("Table", "AssociationRuleSet")

    assert task.plan("fast-downward-opt").cost == task.plan().cost
