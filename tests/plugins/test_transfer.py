import ast
import runpy
from dataclasses import replace
from importlib import import_module
from itertools import product
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score

import kdplan
from kdplan import logic

PROJECT = Path(__file__).parents[2] / "examples" / "transfer"
GOAL = "WeightedRuleClassifier"


@pytest.fixture(autouse=True)
def transfer(install, use):
    use(install(PROJECT))
    return import_module("kdplan_transfer")


@pytest.fixture
def demo(transfer):
    return SimpleNamespace(**runpy.run_path(str(PROJECT / "demo.py")))


@pytest.fixture
def firms(demo, tmp_path):
    return demo.write_domain(tmp_path / "firms", demo.FIRMS, folds=4, seed=11)


@pytest.fixture
def source(demo, tmp_path):
    kitchens = demo.write_domain(tmp_path / "kitchens", demo.KITCHENS, folds=4, seed=12)
    return kdplan.read(kitchens, reader="transfer.source")


def area(inputs, test):
    model = kdplan.run(inputs, GOAL, folds=0).output
    return average_precision_score(test.examples.target, model.predict_proba(test)[:, 1])


def write_pairs(folder, modes, facts, target="likes({}, {})"):
    (folder / "only").mkdir(parents=True)
    (folder / "modes.txt").write_text(modes)
    (folder / "only" / "facts.pl").write_text(facts)
    (folder / "only" / "pos.pl").write_text(target.format("a", "b") + ".")
    (folder / "only" / "neg.pl").write_text(target.format("b", "a") + ".")
    return folder


def test_it_uses_public_names_only():
    for path in PROJECT.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.split(".")[0] == "kdplan":
                public = {"kdplan": [*kdplan.__all__, "logic"], "kdplan.logic": logic.__all__}
                assert {alias.name for alias in node.names} <= set(public[node.module])


def test_the_planner_learns_maps_and_revises_only_when_there_is_a_source():
    task = kdplan.Task(["LogicProgram", "SourceDomain"], "Classifier", use_all_inputs=True)
    steps = [step.algorithm for step in task.plan().steps]
    assert steps == ["SourceRuleLearner", "PredicateMapping", "RuleRevision"]
    assert [step.algorithm for step in kdplan.plan("LogicProgram", GOAL).steps] == [
        "WeightedRuleLearner"
    ]


def test_the_planted_mapping_is_found_and_folds_stay_whole(transfer, firms, source):
    result = kdplan.run([source, transfer.read_domain(firms)], GOAL, max_evaluations=1)
    mapping = result.output.estimator_.mapping
    assert mapping["cooks_at(A, B)"] == "staffs(B, A)"
    # Swapping both the arguments and the two ranks gives the same rules.
    assert [mapping[each] for each in ("trains_under(A, B)", "apprentice(A)", "chef(A)")] in (
        ["manages(B, A)", "intern(A)", "partner(A)"],
        ["manages(A, B)", "partner(A)", "intern(A)"],
    )
    assert result.validation.startswith("4-fold stratified grouped")
    assert result.scores["roc_auc"] > 0.9


def test_transfer_wins_on_few_examples_and_does_no_harm_on_many(transfer, firms, source):
    train, test = (transfer.read_domain(firms, [f"fold{k}" for k in ks]) for ks in ("12", "34"))
    labels, random, gains = train.examples.target.to_numpy(), np.random.default_rng(0), []
    for _ in range(3):
        picks = (random.choice(np.flatnonzero(labels == y), n, False) for y, n in ((1, 2), (0, 60)))
        few = train.take(np.concatenate(list(picks)))
        gains.append(area([few, source], test) - area(few, test))
    assert np.mean(gains) > 0.2
    assert area([train, source], test) > area(train, test) - 0.02


def test_revision_overcomes_a_misleading_source(transfer, firms, source):
    examples = source.theory.examples
    opposite = source.theory.with_examples(replace(examples, target=~examples.target))
    train, test = (transfer.read_domain(firms, [f"fold{k}" for k in ks]) for ks in ("12", "34"))
    assert area([train, transfer.SourceDomain(opposite)], test) > area(train, test) - 0.05


def test_weights_are_those_of_logistic_regression(transfer, firms):
    theory = transfer.read_domain(firms)
    rules = kdplan.run(theory, GOAL, folds=0).output.estimator_
    columns = [logic.coverage(theory, rule).all(axis=0) for rule in rules.rules]
    # A column of fives gives the bias a prior five times as wide as a weight's.
    table = np.column_stack([*columns, np.full(len(theory), 5.0)])
    oracle = LogisticRegression(C=4, fit_intercept=False, solver="newton-cholesky", tol=1e-10)
    oracle.fit(table, theory.examples.target)
    assert columns
    assert [*rules.weights, rules.bias / 5] == pytest.approx(oracle.coef_[0], abs=1e-4)
    assert rules.chances(theory) == pytest.approx(oracle.predict_proba(table)[:, 1], abs=1e-4)


def test_images_are_those_that_some_one_to_one_map_of_types_allows():
    images = import_module("kdplan_transfer.mapping")._images
    targets = [logic.Mode("".join(kinds), "++", kinds) for kinds in product("xyz", repeat=2)]

    def found(kinds):
        mode = logic.Mode("p", "++", tuple(kinds))
        return {tuple(image) for image, _ in images(mode, targets, {"a": "x"})}

    assert found("ab") == {("xy", (0, 1)), ("xz", (0, 1)), ("yx", (1, 0)), ("zx", (1, 0))}
    assert {name for name, _ in found("bb")} == {"yy", "zz"}


def test_a_saved_model_predicts_without_its_source(transfer, firms, source, tmp_path):
    theory = transfer.read_domain(firms, "fold1")
    result = kdplan.run([theory, source], GOAL, folds=0)
    result.save(tmp_path / "out")
    model = kdplan.load_result(tmp_path / "out").output
    assert (model.predict_proba(theory) == result.output.predict_proba([theory, source])).all()
    with pytest.raises(kdplan.DataError, match="needs the source too"):
        model.fit(theory)


@pytest.mark.parametrize(
    ("modes", "facts", "cause"),
    [
        ("likes(+cat, +toy). old(+cat).", "old(a).", r"trains_under\(person, person\).*cat, toy"),
        ("likes(+cat, +cat). met(+cat, -day, -park).", "met(a, d, p).", "no predicate of pets"),
    ],
)
def test_schemas_with_no_consistent_mapping_are_refused(source, tmp_path, modes, facts, cause):
    pets = kdplan.read(write_pairs(tmp_path / "pets", modes, facts), reader="transfer.domain")
    with pytest.raises(kdplan.DataError, match=f"No mapping is consistent.*{cause}"):
        kdplan.run([pets, source], GOAL, folds=0)


@pytest.mark.parametrize(
    ("modes", "facts", "cause"),
    [
        ("old(+cat).", "old(a).\nold(b", "only/facts.pl, line 2"),
        ("old(+cat).\nold(cat).", "old(a).", r"modes.txt, line 2: each argument"),
        ("mode: old.", "old(a).", "modes.txt, line 1: expected a mode"),
        ("old(+cat).", "old(z).", "No fact is about any example"),
    ],
)
def test_a_malformed_domain_is_refused_with_its_line(transfer, tmp_path, modes, facts, cause):
    with pytest.raises(kdplan.DataError, match=cause):
        transfer.read_domain(write_pairs(tmp_path / "pets", modes, facts))


def test_what_is_missing_is_named(transfer, firms, tmp_path):
    with pytest.raises(kdplan.DataError, match="fold9"):
        transfer.read_domain(firms, ["fold1", "fold9"])
    with pytest.raises(kdplan.DataError, match=r"subfolder with facts\.pl"):
        transfer.read_domain(tmp_path / "nothing")
    (firms / "fold2" / "neg.pl").unlink()
    with pytest.raises(kdplan.DataError, match=r"neg\.pl"):
        transfer.read_domain(firms)
    with pytest.raises(kdplan.DataError, match="logic program"):
        transfer.SourceDomain(firms)


def test_the_public_domains_are_read_whole(transfer, shared_data):
    for name, positives, negatives in (("srl_imdb", 382, 764), ("srl_uwcse", 113, 16601)):
        target = transfer.read_domain(shared_data / "relational" / name).examples.target
        assert (target.sum(), (~target).sum()) == (positives, negatives)


def test_the_demo_runs(demo, tmp_path, capsys):
    demo.main(tmp_path)
    assert "cooks_at(A, B) -> staffs(B, A)" in capsys.readouterr().out
