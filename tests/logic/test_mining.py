from random import Random

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import kdplan
from kdplan.operators.logic.features import Features
from kdplan.operators.logic.subgroups import weighted_covering
from kdplan.operators.patterns import bitsets

GOALS = ["ClassificationRuleSet", "SubgroupSet"]
CONVERTERS = {
    "ModeDeclarationsExtractor",
    "SortTheoryExtractor",
    "AnnotationsToFacts",
    "ExamplesToFacts",
}
LEARNERS = {"FirstOrderRuleLearner", "FirstOrderSubgroupSearch"}
PLANTED = "review(A, rework) :- hasBody(A, B), hasFeature(B, C), 'Pocket'(C), depth(C, D), D >= 30."


@pytest.fixture(scope="module")
def designs(cad):
    return kdplan.read(cad, target="review")


@pytest.fixture(scope="module")
def result(designs):
    return kdplan.run(designs, GOALS, max_evaluations=1)


def test_the_example_is_what_its_generator_writes(cad, make_designs):
    assert (cad / "designs.ttl").read_text(encoding="utf-8") == make_designs()


@pytest.mark.parametrize(
    "inputs",
    [
        pytest.param(["SemanticDataset"], marks=pytest.mark.thorough),
        ["DomainOntology", "Annotations", "ExampleList"],
    ],
)
def test_both_planners_find_four_parallel_converters_feeding_two_learners(inputs):
    task = kdplan.Task(inputs, GOALS)
    workflow = task.plan()
    steps = workflow.steps
    edges = {
        (steps[source.step].algorithm, step.algorithm)
        for step in steps
        for source in step.inputs
        if step.algorithm in LEARNERS
    }
    assert len(steps) == 6
    assert edges == {(converter, learner) for converter in CONVERTERS for learner in LEARNERS}
    assert nx.is_directed_acyclic_graph(workflow.graph)
    if len(inputs) == 1:
        assert task.plan(planner="fast-downward") == workflow


def test_the_planted_concept_is_recovered(result):
    model, subgroups = result.outputs
    assert {step.algorithm for step in result.workflow.steps} == CONVERTERS | LEARNERS
    assert model.rules_.rule.tolist() == [PLANTED, "review(A, approved) :- true."]
    assert subgroups.rule[0] == PLANTED
    assert result.scores["accuracy"] > 0.9


def test_a_saved_model_predicts_other_designs(result, cad, make_designs, write, tmp_path):
    result.save(tmp_path / "out")
    model = kdplan.load_result(tmp_path / "out").outputs[0]
    text = make_designs(60, seed=5, noise=0)
    reviews = [line.split() for line in text.splitlines() if ":review" in line][::-1]
    bare = "\n".join(line for line in text.splitlines() if ":review" not in line)
    files = [cad / "cad.ttl", write("new.ttl", bare)]
    new = kdplan.read(files, examples=[words[0][1:] for words in reviews])
    assert model.predict(new).tolist() == [words[2].strip('"') for words in reviews]
    without_taxonomy = kdplan.read(files[1], examples=[words[0][1:] for words in reviews])
    assert model.predict(without_taxonomy).tolist() == model.predict(new).tolist()
    assert len(model.predict(kdplan.read(files, examples="Design"))) == 60
    with pytest.raises(kdplan.DataError, match="examples="):
        model.predict(files[1])
    with pytest.raises(kdplan.DataError, match="target"):
        kdplan.run(new, "SubgroupSet")


def test_printed_rules_run_in_prolog_as_the_model_predicts(shared_data, prolog):
    theory = kdplan.read(shared_data / "relational" / "prolog_mutagenesis188")
    model = kdplan.run(theory, "ClassificationRuleSet", folds=0).output
    rules = ":- style_check(-singleton).\n" + str(model).replace("active(", "said(")
    said = prolog(
        theory.to_prolog() + rules, "forall(active(A, _), (once(said(A, L)), writeln(L)))"
    )
    assert said == [str(label).lower() for label in model.predict(theory)]
    assert len(set(said)) == 2


def test_the_trains_concept_is_recovered_from_prolog_and_from_owl(shared_data):
    owl = shared_data / "semantic" / "trains"
    for data, concept in (
        (kdplan.read(shared_data / "relational/prolog_trains/trains.b"), "closed(B), short(B)."),
        (kdplan.read(owl, target=owl / "lp" / "east"), "'ClosedCar'(B), 'ShortCar'(B)."),
    ):
        model, subgroups = kdplan.run(data, GOALS, folds=0).outputs
        assert model.rules_.rule[0] == subgroups.rule[0]
        assert subgroups.rule[0].endswith(f"ar(A, B), {concept}")
        assert subgroups.quality[0] == 0.25


def test_the_trains_concept_is_recovered_from_tables_where_closed_is_any_roof(shared_data, write):
    trains = kdplan.read(shared_data / "relational" / "trains")
    concept = "'cars.tid'(B, A), 'cars.len'(B, short), 'cars.roof'(B, C), C \\== none."
    model = kdplan.run(trains, "ClassificationRuleSet", use=["TablesToFacts"], folds=0).output
    assert model.rules_.rule[0] == f"direction(A, east) :- {concept}"
    assert np.flatnonzero(model.predict(trains) == "east").tolist() == list(range(8))
    program = write("trains.pl", kdplan.run(trains, "LogicProgram").output.to_prolog())
    again = kdplan.run(program, "ClassificationRuleSet", folds=0).output
    assert again.rules_.rule[0] == model.rules_.rule[0]


def test_random_labels_are_not_predictable_though_features_are_chosen_by_label(cad):
    random = Random(0)
    labels = {f"design{i}": random.random() < 0.5 for i in range(1, 121)}
    data = kdplan.read(cad, target=labels)
    found = kdplan.run(data, "Classifier", use=["FirstOrderFeatures"], max_evaluations=1, folds=3)
    assert found.scores["roc_auc"] < 0.62
    subgroups = kdplan.run(data, "SubgroupSet")
    assert subgroups.output.empty
    assert any("more than chance explains" in note for note in subgroups.notes)


def test_a_subgroup_that_fails_the_bound_is_listed_if_it_beats_shuffled_labels(designs):
    few = designs.with_examples(designs.examples.take(range(60, 90)))
    found = kdplan.run(few, "SubgroupSet").output
    assert found.p_value.tolist() == [0.05] and "D >= 30, 'Pocket'(C)" in found.rule[0]


def test_weighted_covering_moves_on_to_what_is_still_uncovered():
    rows = np.arange(200)
    sets = np.array([rows < 40, rows < 39, (rows >= 40) & (rows < 65), rows % 2 == 0])
    features = Features([()] * 4, bitsets.pack(sets), 4, np.ones(4))
    assert [places for places, _ in weighted_covering(features, rows < 65, 2, 5)] == [(0,), (2,)]


def test_with_no_usable_feature_the_model_is_the_class_shares(write):
    program = ":- modeb(1, red(+car)). red(a). red(b). red(c). is(a, x). is(b, x). is(c, y)."
    found = kdplan.run(kdplan.read(write("p.pl", program), target="is"), GOALS, folds=0)
    assert len(found.outputs[0].rules_) == 1
    assert found.outputs[1].empty
    assert any("No feature tells" in note for note in found.notes)


def shops(seed):
    random = np.random.default_rng(seed)
    sales = pd.DataFrame(
        {"shop": random.integers(60, size=200), "item": random.choice(["tea", "it's"], 200)}
    )
    sales["price"] = random.choice([1.5, 2.5, 9.5, np.nan], 200)
    dear = sales.shop[(sales.item == "it's") & (sales.price > 9)]
    frame = pd.DataFrame({"id": range(60), "town": random.choice(["a", "b"], 60)})
    frame["kind"] = np.where(frame.id.isin(dear), "fine", "plain")
    return {"shops": frame, "sales": sales}


def test_tables_become_facts_that_give_rules_for_another_database(prolog):
    keys = {"shops": "id", "sales.shop": "shops.id"}
    database, other = kdplan.read(shops(0), keys=keys, target="shops.kind"), shops(1)
    model = kdplan.run(database, "ClassificationRuleSet", use=["TablesToFacts"], folds=0).output
    assert model.predict(other).tolist() == other["shops"].kind.tolist()
    program = kdplan.run(database, "LogicProgram").output.to_prolog()
    goal = "aggregate_all(sum(P), 'sales.price'(_, P), Total), print(Total)"
    assert prolog(program, goal) == [str(shops(0)["sales"].price.sum())]


def test_a_foreign_key_that_is_a_category_is_learned_by_value_not_by_row():
    shops = pd.DataFrame({"id": ["north", "south", "west"]})
    sales = pd.DataFrame({"shop": shops["id"].tolist() * 30, "late": ["yes", "no", "no"] * 30})
    keys = {"shops": "id", "sales.shop": "shops.id"}
    database = kdplan.read({"shops": shops, "sales": sales}, keys=keys, target="sales.late")
    model = kdplan.run(database, "ClassificationRuleSet", use=["TablesToFacts"], folds=0).output
    assert model.predict({"shops": shops[::-1], "sales": sales}).tolist() == sales["late"].tolist()


def test_a_workflow_runs_again_on_a_path_of_its_own_kind(result, cad, shared_data):
    again = kdplan.run(cad, result.workflow, target="review", folds=0)
    assert again.outputs[1].rule[0] == PLANTED
    assert "target='review'" in again.to_script().replace('"', "'")
    with pytest.raises(kdplan.DataError, match="reads a SemanticDataset"):
        kdplan.run(shared_data / "relational" / "prolog_trains", result.workflow)


def test_facts_become_tables(shared_data):
    theory = kdplan.read(shared_data / "relational" / "prolog_trains")
    database = kdplan.run(theory, "Database").output
    cars = database.tables["car"].set_index(database.ids["car"]["id"])
    assert set(cars.index[cars["short()"] == 1]) == {car for (car,) in theory.facts["short", 1]}
    assert cars["wheels(int_2)"].to_dict() == dict(theory.facts["wheels", 2])
    assert "target" not in database.tables["train"]
    model = kdplan.run(theory, "Classifier", use=["FactsToTables"], folds=0).output
    assert model.predict(theory.take([9, 0])).tolist() == [False, True]
