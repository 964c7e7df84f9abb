import json

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge, TheilSenRegressor
from sklearn.preprocessing import StandardScaler

import kdplan
from kdplan.checking import Finding, Findings
from kdplan.cli import main

from . import ttl
from .ttl import algorithm, both, kinds, names


def test_a_declared_function_is_planned_and_run_with_its_arguments_in_order(tmp_path):
    new = {"Zeta": "Knowledge", "Alpha": "Knowledge", "Verdict": "Knowledge"}

    @kdplan.algorithm(
        inputs=["Zeta", "Alpha"], outputs="Verdict", kinds=new, ranges={"times": (1, 9)}
    )
    def weigh_up(first, second, times=2, word='a "b"\n'):
        """Subtract, then scale.

        More detail.
        """
        return (first - second) * times, word

    (tmp_path / "mine.ttl").write_text(weigh_up.turtle)
    ontology = kdplan.load_ontology(weigh_up)
    given = [kdplan.Given(1, "Alpha"), kdplan.Given(10, "Zeta")]

    assert kdplan.run(given, "Verdict", ontology=ontology).output == (18, 'a "b"\n')
    assert kdplan.load_ontology(tmp_path / "mine.ttl").catalogue == ontology.catalogue
    assert ontology.term("WeighUp", "algorithm").definition == "Subtract, then scale."
    times = ontology.algorithm("WeighUp").parameters[0]
    assert (times.default, times.low, times.high) == (2, 1, 9)


def test_a_declared_estimator_inherits_the_needs_of_its_families():
    declared = kdplan.algorithm(
        name="Mine", family=["RegressionAlgorithm", "ScaleSensitiveAlgorithm"]
    )(TheilSenRegressor(random_state=0))
    features = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 2)), columns=["a", "b"])
    target = features.a * 3 + np.sin(features.b)

    result = kdplan.run(
        features,
        "Regressor",
        target=target,
        ontology=kdplan.load_ontology(declared),
        use=["Mine", "StandardScaler"],
        folds=0,
    )

    scaled = StandardScaler().fit_transform(features)
    by_hand = TheilSenRegressor(random_state=0).fit(scaled, target).predict(scaled)
    assert names(result.abstract)[1:] == ["StandardScaler", "Mine"]
    np.testing.assert_allclose(result.output.predict(features), by_hand)


def test_a_declaration_with_a_wrong_name_or_no_ports_is_told_so():
    with pytest.raises(kdplan.TaskError, match="Did you mean Table"):
        kdplan.algorithm(inputs="Tabel", outputs="Table")(lambda table: table)
    with pytest.raises(kdplan.OntologyError, match="no ports"):
        kdplan.algorithm(name="Idle")(lambda: None)


def test_code_that_is_declared_twice_gives_two_algorithms_with_their_own_settings():
    ridge, declared = Ridge(), []
    for name, alpha in [("Loose", 1e-9), ("Tight", 1e9)]:
        ridge.set_params(alpha=alpha)
        declared.append(kdplan.algorithm(name=name, family="RegressionAlgorithm")(ridge))

    def size(table, *, unit=1):
        return len(table) * unit

    ports = {"inputs": "Table", "outputs": "Size", "kinds": {"Size": "Knowledge"}}
    declared += [kdplan.algorithm(name=name, **ports)(size) for name in ("Rows", "Length")]
    x = np.arange(20.0)[:, None] % 7
    options = {"ontology": kdplan.load_ontology(*declared), "target": x[:, 0] * 1.5, "folds": 0}

    def spread(name):
        return np.ptp(kdplan.run(x, "Regressor", use=[name], **options).output.predict(x))

    assert (spread("Loose"), spread("Tight")) == pytest.approx((9, 0), abs=1e-4)
    for name in ("Rows", "Length"):
        assert kdplan.run(x, "Size", use=[name], **options).output == 20


@pytest.mark.parametrize("number", [1 / 3, 1234567.891, 1e-300, np.inf])
def test_a_default_reaches_the_function_with_every_digit(number):
    @kdplan.algorithm(inputs="Seed", outputs="Echo", kinds={"Seed": "Dataset", "Echo": "Model"})
    def repeat(seed, value=number):
        return value

    result = kdplan.run(kdplan.Given(0, "Seed"), "Echo", ontology=kdplan.load_ontology(repeat))
    assert result.output == number


def ranged(**ranges):
    def clip(table, limit=3.0, times=2):
        return table

    declared = kdplan.algorithm(inputs="Table", outputs="Table", ranges=ranges)(clip)
    return kdplan.load_ontology(declared).algorithm("Clip").parameters


def test_a_range_is_of_whole_numbers_only_if_the_parameter_is():
    limit, times = ranged(limit=(1, 5), times=(1, 5))
    assert (limit.datatype, times.datatype) == ("double", "integer")
    assert ranged(limit=np.linspace(1, 2, 3))[0].choices == (1.0, 1.5, 2.0)


@pytest.mark.parametrize("wrong", [(5, 1), (1, 2, 3), ("a", "b"), (1, np.inf), 3.0, []])
def test_a_range_that_cannot_be_searched_is_refused(wrong):
    with pytest.raises(kdplan.OntologyError, match=r"\(least, greatest\), or a list"):
        ranged(limit=wrong)


def test_careless_declarations_get_a_remedy():
    with pytest.raises(kdplan.OntologyError, match="Did you mean limit"):
        ranged(limt=(1, 2))
    with pytest.raises(kdplan.TaskError, match="give it a parent in kinds"):
        kdplan.algorithm(inputs="Photo", outputs="Table")(lambda photo: photo)
    with pytest.raises(kdplan.OntologyError, match="each new class its parent"):
        kdplan.algorithm(inputs="Photo", kinds=["Photo"])
    with pytest.raises(kdplan.OntologyError, match="Give a function"):
        kdplan.algorithm(inputs="Table")("clip")


def test_check_reports_each_kind_of_mistake(tmp_path, capsys):
    path = ttl.write(
        tmp_path,
        kinds("Src", "Out"),
        kinds("Both", under=["kd:Classifier", "kd:Regressor"]),
        algorithm("Portless", notes='kd:operator "sklearn.svm.SVC" ;'),
        algorithm("Unbound", ["Src"], ["Out"]),
        algorithm("Mistyped", ["Src"], ["Out"], notes='kd:operator "sklearn.svm.SVD" ;'),
        algorithm(
            "Starved",
            [both("kd:Table", "kd:Model")],
            ["Out"],
            notes='kd:operator "sklearn.svm.SVC" ;',
        ),
    )

    assert main(["check", str(path), "--json"]) == 1

    findings = json.loads(capsys.readouterr().out)["findings"]
    assert {(f["iri"].split("#")[1], f["rule"]) for f in findings} == {
        ("Both", "unsatisfiable"),
        ("Starved", "unsatisfiable"),
        ("Portless", "no-ports"),
        ("Unbound", "no-operator"),
        ("Mistyped", "no-operator"),
        ("Src", "not-made"),
    }


def test_many_findings_show_as_a_few_lines():
    findings = Findings([Finding("error", "no-ports", "urn:x#Idle", "has no ports.")] * 1000)
    lines = repr(findings).splitlines()
    assert (lines[0], lines[50:]) == ("error: Idle has no ports.", ["... and 950 more"])
    assert repr(Findings()) == "No findings."


@pytest.mark.thorough
def test_check_finds_the_unsatisfiable_pizzas(shared_data, capsys):
    assert main(["check", str(shared_data / "ontologies" / "pizza.owl")]) == 1

    lines = capsys.readouterr().out.splitlines()
    assert [line.split()[1] for line in lines[:-1]] == ["CheeseyVegetableTopping", "IceCream"]


def test_the_plan_command_lists_explains_exports_and_draws(tmp_path, capsys):
    task = ["plan", "--input", "Table", "--goal", "AssociationRuleSet"]
    files = ["--pddl", str(tmp_path), "--draw", str(tmp_path / "w.svg")]

    assert main([*task, "--top", "2", "--why", "--json", *files]) == 0

    workflows = json.loads(capsys.readouterr().out)["workflows"]
    assert [w["steps"][-1]["algorithm"] for w in workflows] == ["Apriori", "Apriori"]
    assert workflows[0]["why"][-1] == "It makes the goal AssociationRuleSet."
    assert {path.name for path in tmp_path.iterdir()} == {"domain.pddl", "problem.pddl", "w.svg"}
    assert main([*task, "--max-steps", "1", "--top", "2"]) == 1
    assert "'at most 1 step' blocks the goal" in capsys.readouterr().err
