"""A user's own knowledge and algorithms, beside the bundled ones."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import NearestCentroid

from kdplan.api import run
from kdplan.errors import BindingError, RunError
from kdplan.execution.inputs import Given
from kdplan.ontology.load import load_ontology
from kdplan.operators.base import Operator
from kdplan.operators.registry import register
from kdplan.operators.table import Table

from .tables import names, plain

HEADER = """
@prefix : <urn:test:lab#> . @prefix kd: <urn:kdplan:kd#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
"""
KNOWLEDGE = dict.fromkeys(["Signals", "Gain", "Lows", "Highs", "Verdict"], "kd:Knowledge")
KNOWLEDGE |= {"Centred": "kd:Table"}
ALGORITHMS = {
    "Summarise": (":Signals :Gain", "kd:ClassificationTable", "lab_summarise"),
    "Part": (":Signals", ":Lows :Highs", "lab_part"),
    "Judge": ("kd:Classifier", ":Verdict", "lab_judge"),
    "Centre": ("kd:ClassificationTable", ":Centred", "lab_centre"),
    "OwnBayes": ("kd:ClassificationTable", "kd:Classifier", "lab_bayes"),
    "Centroids": ("kd:ClassificationTable", "kd:Classifier", "lab_centroids"),
    "Unwritten": ("kd:ClassificationTable", "kd:Classifier", None),
}


@register("lab_summarise")
def summarise(gain, signals):  # Ports of one role come in the order of their classes' names.
    return pd.DataFrame(
        {"level": gain * np.mean(signal["values"]), "kind": signal.get("kind")}
        for signal in signals
    )


@register("lab_part")
def part(signals, cut=0.0):
    levels = [float(np.mean(signal["values"])) for signal in signals]
    return [x for x in levels if x >= cut], [x for x in levels if x < cut]


@register("lab_judge")
def judge(model):
    return model.predict(pd.DataFrame({"size": [0, 100]})).tolist()


@register("lab_centre")
class Centre(Operator):
    def fit(self, table, *, context):
        self.means_ = table.features.mean()
        context.note("Centred.")
        return self.apply(table)

    def apply(self, table):
        return table.with_features(table.features - self.means_)


@register("lab_bayes")
def bayes(table):
    return GaussianNB().fit(table.features, table.target)


register("lab_centroids")(NearestCentroid(metric="manhattan"))


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    lines = [
        f":{name} a owl:Class ; rdfs:subClassOf {parent} ." for name, parent in KNOWLEDGE.items()
    ]
    for name, (inputs, outputs, operator) in ALGORITHMS.items():
        ports = "".join(
            f", [ a owl:Restriction ; owl:onProperty kd:{side} ; owl:someValuesFrom {kind} ]"
            for side, kinds in (("input", inputs), ("output", outputs))
            for kind in kinds.split()
        )
        named = f'; kd:operator "{operator}"' if operator else ""
        lines.append(f":{name} a owl:Class ; rdfs:subClassOf kd:NamedAlgorithm {ports} {named} .")
    path = tmp_path_factory.mktemp("lab") / "lab.ttl"
    path.write_text(HEADER + "\n".join(lines))
    return load_ontology(path)


def signals(count=60):
    random = np.random.default_rng(count)
    return [
        {"values": random.normal(2 * (i % 2) - 1, 1, 20), "kind": ["low", "high"][i % 2]}
        for i in range(count)
    ]


def test_own_knowledge_reaches_a_bundled_learner_and_is_cross_validated(lab):
    def inputs(given):
        return [Given(given, "Signals"), Given(10, "Gain")]

    result = run(inputs(signals()), "Classifier", target="kind", ontology=lab, use=["LightGBM"])
    unlabelled = [{"values": signal["values"]} for signal in signals(4)]

    assert names(result.abstract)[0] == "Summarise"
    assert result.scores["accuracy"] > 0.95
    assert any("ran once" in note and "Summarise" in note for note in result.notes)
    assert result.output.predict(inputs(unlabelled)).tolist() == ["low", "high"] * 2


@dataclass(frozen=True)
class Recordings:
    """Signals that say which of them are the examples."""

    signals: list
    examples: Table
    seen: list

    def with_examples(self, examples):
        return replace(self, examples=examples)

    def __iter__(self):
        self.seen.append((len(self.examples), self.examples.target is not None))
        return (self.signals[i] for i in self.examples.features["signal"])


def test_knowledge_that_holds_examples_is_converted_inside_each_fold(lab):
    kinds = pd.Series([signal["kind"] for signal in signals()], name="kind")
    given = Recordings(signals(), Table(pd.DataFrame({"signal": range(60)}), kinds), [])
    inputs = [Given(given, "Signals"), Given(1, "Gain")]

    result = run(inputs, "Classifier", target="kind", ontology=lab, use=["LightGBM"], folds=3)

    assert given.seen[:7] == [(40, True), (20, False)] * 3 + [(60, True)]
    assert result.scores["accuracy"] > 0.95 and not result.notes


def test_a_step_with_two_outputs_meets_two_goals(lab):
    given = Given(signals(), "Signals")
    result = run(given, ["Highs", "Lows"], ontology=lab, parameters={"cut": 0.1})

    assert names(result.workflow) == ["Part"]
    assert min(result.outputs[0]) > 0.1 > max(result.outputs[1])


def test_a_function_that_reads_a_model_gets_one_that_takes_raw_data(lab):
    table, _, buys = plain()
    result = run(table[["size"]], "Verdict", target=buys, ontology=lab, use=["LogisticRegression"])
    assert result.output == ["no", "yes"]


def test_an_operator_class_can_leave_notes(lab):
    table, _, buys = plain()
    result = run(table[["size"]], "Centred", target=buys, ontology=lab)

    assert result.output["size"].mean() == pytest.approx(0) and result.notes == ("Centred.",)


@pytest.mark.parametrize(
    ("name", "by_hand"), [("OwnBayes", GaussianNB()), ("Centroids", NearestCentroid("manhattan"))]
)
def test_a_function_or_an_estimator_is_a_learner(lab, name, by_hand):
    table, _, buys = plain()
    result = run(table[["size"]], "Classifier", target=buys, ontology=lab, use=[name])

    expected = by_hand.fit(table[["size"]], buys).predict(table[["size"]])
    assert np.array_equal(result.output.predict(table), expected)
    assert result.scores["accuracy"] > result.baseline["accuracy"]


def test_an_algorithm_without_an_operator_is_named_or_passed_over(lab):
    table, _, buys = plain()
    with pytest.raises(BindingError, match="Unwritten has no operator"):
        run(table, "Classifier", target=buys, ontology=lab, use=["Unwritten"])
    result = run(table[["size"]], "Classifier", target=buys, ontology=lab, folds=2)
    assert "Unwritten" not in names(result.workflow)


def test_a_failure_in_own_code_names_the_step_and_keeps_its_cause(lab):
    with pytest.raises(RunError, match="Part failed with TypeError") as caught:
        run(Given(None, "Signals"), "Lows", ontology=lab)
    assert isinstance(caught.value.__cause__, TypeError)


STEPS = {
    "centre": lambda x: x - x.mean(),
    "clip": lambda x: x.clip(upper=x.quantile(0.9), axis=1),
    "band": lambda x: x.rank(pct=True).gt(0.5).astype(float),
    "root": lambda x: x.abs() ** 0.5,
}


@register("lab_step")
def step(table, how):
    return STEPS[how](table.features)


@pytest.mark.parametrize("how", STEPS)
def test_a_function_that_learns_is_refused_before_a_model(how):
    table, _, buys = plain()
    options = {"use": ["StandardScaler", "LogisticRegression"], "folds": 0}
    options |= {"operators": {"StandardScaler": "lab_step"}, "parameters": {"how": how}}
    if how == "root":
        model = run(table[["size"]], "Classifier", target=buys, **options).output
        assert model.predict_proba(table[:1]) == pytest.approx(model.predict_proba(table)[:1])
    else:
        with pytest.raises(BindingError, match=r"depend on the batch.*kdplan\.Operator"):
            run(table[["size"]], "Classifier", target=buys, **options)


def test_a_function_may_learn_where_no_model_follows(lab):
    table, _, buys = plain()
    options = {"operators": {"Centre": "lab_step"}, "parameters": {"how": "centre"}}
    result = run(table[["size"]], "Centred", target=buys, ontology=lab, **options)
    assert result.output["size"].mean() == pytest.approx(0)
