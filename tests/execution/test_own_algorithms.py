"""A user's own knowledge and algorithms, beside the bundled ones."""

from collections import deque
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from kdplan.api import run
from kdplan.data.reading import read
from kdplan.errors import BindingError, RunError
from kdplan.execution.inputs import Given
from kdplan.ontology.load import load_ontology
from kdplan.operators.base import Operator
from kdplan.operators.folds import deal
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
    assert not result.notes and [data.rows for data in result.data] == [60, None]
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


def test_a_class_that_a_fold_lacks_keeps_its_place_in_a_table_made_there(lab):
    listed = [{"values": [0.0], "kind": "faint"}, *signals()]
    kinds = pd.Series([signal["kind"] for signal in listed], name="kind")
    given = Recordings(listed, Table(pd.DataFrame({"signal": range(61)}), kinds), [])
    inputs = [Given(given, "Signals"), Given(1, "Gain")]

    result = run(inputs, "Classifier", target="kind", ontology=lab, use=["LightGBM"], folds=3)

    assert result.scores["accuracy"] > 0.9


def noise(count=60):
    """Signals that tell nothing of their kind, though some of their many values seem to."""
    values = np.random.default_rng(0).normal(size=(count, 2_000))
    return [{"values": row, "kind": i % 2} for i, row in enumerate(values)]


def arrays(given):
    return np.array([each["values"] for each in given]), [each.get("kind") for each in given]


@register("lab_selects")
class Selects(Operator):
    def __init__(self):
        self.selector = SelectKBest(k=10)

    def fit(self, gain, given, *, context):
        X, y = arrays(given)
        self.selector.fit(X, y)
        return replace(self.apply(gain, given), target=pd.Series(y, name="kind"))

    def apply(self, gain, given):
        return Table(pd.DataFrame(self.selector.transform(arrays(given)[0])).add_prefix("x"))


@register("lab_peeks")
def peeks(gain, given):
    X, y = arrays(given)
    return pd.DataFrame(SelectKBest(k=10).fit_transform(X, y)).assign(kind=y)


def run_maker(lab, operator, given, **options):
    inputs = [Given(given, "Signals"), Given(1, "Gain")]
    options |= {"use": ["LogisticRegression"], "operators": {"Summarise": operator}}
    return run(inputs, "Classifier", target="kind", ontology=lab, **options)


def test_a_step_that_makes_the_examples_and_learns_is_fitted_in_each_fold(lab):
    result, (X, y) = run_maker(lab, "lab_selects", noise()), arrays(noise())
    by_hand = make_pipeline(SelectKBest(k=10), StandardScaler(), LogisticRegression())
    fold = deal(np.arange(60), np.array(y), 5, seed=0)
    fair = cross_val_predict(by_hand, X, y, cv=PredefinedSplit(fold), method="predict_proba")
    leaked = cross_val_score(by_hand[1:], SelectKBest(k=10).fit_transform(X, y), y).mean()

    np.testing.assert_allclose(result.held_out.probabilities, fair, atol=1e-6)
    assert result.scores["accuracy"] < 0.65 and leaked > 0.8
    new = [Given([{"values": row} for row in -X], "Signals"), Given(1, "Gain")]
    assert list(result.output.predict(new)) == list(by_hand.fit(X, y).predict(-X))


def test_a_step_that_learns_and_cannot_be_fitted_in_folds_gets_no_scores(lab):
    with pytest.raises(BindingError, match=r"Summarise gives an example other values.*Operator"):
        run_maker(lab, "lab_peeks", noise())
    with pytest.raises(BindingError, match=r"Summarise learns from all the data.*folds=0"):
        run_maker(lab, "lab_selects", deque(noise()))
    assert run_maker(lab, "lab_selects", deque(noise()), folds=0).scores == {}


def test_candidates_share_the_examples_that_a_step_made(lab):
    sizes = []
    register("lab_counts")(lambda gain, given: sizes.append(len(given)) or summarise(gain, given))
    inputs = [Given(signals(300), "Signals"), Given(1, "Gain")]
    options = {"operators": {"Summarise": "lab_counts"}, "folds": 2, "max_evaluations": 2}

    result = run(inputs, "Classifier", target="kind", ontology=lab, **options)

    assert len(result.candidates) > 1 and sizes.count(300) == 1


def test_an_operator_that_writes_in_its_table_leaves_the_data_as_it_was():
    def careless(table):
        table.features["size"] *= 0
        table.features.loc[:, "noise"] = 1.0
        return table

    register("lab_careless")(careless)
    table, _, buys = plain()
    data = read(table[["size", "noise"]], target=buys)
    before = data.features.copy()
    options = {"operators": {"ImputationAlgorithm": "lab_careless"}, "use": ["LogisticRegression"]}

    run(data, "Classifier", folds=0, **options)

    pd.testing.assert_frame_equal(data.features, before)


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
