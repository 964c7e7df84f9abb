"""Every operator, on a table of each description that its ontology entry accepts."""

from functools import cache
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from kdplan.data.baskets import Baskets
from kdplan.errors import DataError
from kdplan.execution.binding import bind
from kdplan.execution.interpreter import FittedSteps, Interpreter, State
from kdplan.execution.program import compile_program
from kdplan.expressions import local_name, to_manchester
from kdplan.ontology.load import load_ontology
from kdplan.operators import registry
from kdplan.operators.base import Context
from kdplan.operators.table import Table
from kdplan.planning.task import Task

pytestmark = pytest.mark.filterwarnings("ignore")

ONTOLOGY = load_ontology()
ALGORITHMS = ONTOLOGY.catalogue.algorithms
ON_TABLES = [
    a for a in ALGORITHMS if [ONTOLOGY.entails(p.type, "Table") for p in a.inputs] == [True]
]
ON_MODELS = [a for a in ALGORITHMS if a.is_a("CalibrationAlgorithm") or a.is_a("EnsembleAlgorithm")]
# No readable condition can be made of dates or free text alone.
READABLE = {
    "TableToTransactions",
    "ClassSubgroupSearch",
    "NumericSubgroupSearch",
    "RuleListLearner",
}
KINDS = ("numbers", "categories", "dates", "text")
TARGETS = ("Classes", "Quantities", "WholeNumbers", "NoTarget")
PREPARED = (
    {},
    {"gaps": "Complete"},
    {"gaps": "Complete", "scaling": "Scaled"},
    {"gaps": "Complete", "scaling": "Scaled", "sign": "NonNegative"},
)


def every_description():
    """Each mix of column kinds, and each state and shape of a numeric table, with each target."""
    numeric = dict.fromkeys(KINDS, "Absent") | {"numbers": "Raw"}
    states = product(("Raw", "Absent"), repeat=4)
    tables = [dict(zip(KINDS, state, strict=True)) for state in states if "Raw" in state[1:]]
    tables += [numeric | state for state in PREPARED]
    tables += [numeric | {"categories": "Numbered"}, numeric | {"density": "Sparse"}]
    tables += [
        numeric | PREPARED[-1] | shape for shape in ({"width": "Wide"}, {"density": "Sparse"})
    ]
    return [table | {"targetKind": target} for table in tables for target in TARGETS]


def manchester(facets):
    return " and ".join(["Table", *(f"{facet} value {value}" for facet, value in facets.items())])


def table_for(facets, seed, classifies):
    """Make a table that is as awkward as its description allows. Seeds differ in categories."""
    random, columns = np.random.default_rng(seed), {}
    rows, width = (24, 30) if facets.get("width") == "Wide" else (40, 3)

    def with_gaps(values):
        return pd.Series(values).mask(np.arange(rows) % 7 == seed)

    if facets["numbers"] == "Raw":
        numbers = random.random((rows, width))
        numbers[:, -1] = 0
        if "sign" not in facets:
            numbers -= 0.5
        if "scaling" not in facets:
            numbers[:, 0] *= 1e6
        columns |= {f"n [{i}]": values for i, values in enumerate(numbers.T)}
        if "gaps" not in facets:
            columns |= {"n [1]": with_gaps(numbers[:, 1]), "empty": np.full(rows, np.nan)}
    if facets["categories"] == "Raw":
        columns["c"] = with_gaps(random.choice(["a", "b", f"only {seed}"], rows)).astype("category")
    if facets["dates"] == "Raw":
        columns["d"] = with_gaps(random.integers(16 * 10**8, 17 * 10**8, rows).astype("M8[s]"))
    if facets["text"] == "Raw":
        words = random.choice(["red", "fish", "naïve", f"word{seed}"], (rows, 3))
        columns["t"] = with_gaps(list(map(" ".join, words)))
    features = pd.DataFrame(columns)
    if facets.get("density") == "Sparse":
        features = sparse.csr_array(features.to_numpy())
    labels = np.append(np.arange(rows - 1) % 3, 3)  # The last class has one member.
    target = {
        "Classes": pd.Series(labels, name="y").map("class {}".format).astype("category"),
        "WholeNumbers": pd.Series(labels, name="y", dtype="category" if classifies else int),
        "Quantities": pd.Series(random.normal(size=rows), name="y"),
    }.get(facets["targetKind"])
    return Table(features, target)


def assert_is(table, description):
    """Check a table against each facet of a description, from its values alone."""
    facets = {local_name(facet): local_name(values[0]) for facet, values in description.facets}
    features = table.features
    frame = pd.DataFrame(features.toarray()) if sparse.issparse(features) else features
    held = {"numbers": "number", "categories": "category", "dates": "datetime", "text": "str"}
    for kind, dtype in held.items():
        assert facets[kind] == "Raw" or frame.select_dtypes(dtype).empty, f"{kind} remain"
    numbers = frame.select_dtypes("number").to_numpy()
    assert frame.shape[1] and not np.isinf(numbers).any()
    assert facets.get("gaps") != "Complete" or not np.isnan(numbers).any()
    assert facets.get("scaling") != "Scaled" or np.abs(numbers).max() < 100
    assert facets.get("sign") != "NonNegative" or numbers.min() >= 0


def assert_predicts(prediction, roles, table):
    assert prediction.values.shape == (len(table),)
    assert np.isfinite(prediction.values).all()
    if "Classifier" in roles:
        assert set(prediction.values) <= {0, 1, 2, 3}
        if prediction.probabilities is None:
            assert prediction.scores.shape == (len(table), 4)
        else:
            assert prediction.probabilities.shape == (len(table), 4)
            np.testing.assert_allclose(prediction.probabilities.sum(axis=1), 1, rtol=1e-5)
    if "Clustering" in roles:
        assert prediction.values.dtype.kind == "i"
    if "OutlierDetector" in roles:
        assert set(prediction.values) <= {-1, 1}


@cache
def accepted_by(port):
    found = [facets for facets in every_description() if ONTOLOGY.entails(manchester(facets), port)]
    # Where every target is accepted, take turns: a step that cares says so in its port.
    if len({facets["targetKind"] for facets in found}) == len(TARGETS):
        return [found[i + i // 4 % 4] for i in range(0, len(found), 4)]
    return found


@pytest.mark.parametrize("algorithm", ON_TABLES, ids=lambda algorithm: algorithm.name)
def test_operator_makes_what_the_ontology_promises(algorithm):
    accepted = accepted_by(algorithm.inputs[0].type)
    assert accepted
    goal = to_manchester(algorithm.outputs[0].type)
    for facets in accepted:
        abstract = Task([manchester(facets)], [goal], use=[algorithm.name]).plan()
        assert [step.algorithm for step in abstract.steps] == [algorithm.name]
        program = compile_program(bind(abstract, {}, {"n_estimators": 5, "max_iter": 20}), ONTOLOGY)
        (made,), promised = program.goals, abstract.steps[0].outputs[0]
        table = table_for(facets, 0, program.classifies)
        new = Table(table_for(facets, 1, False).features)
        if algorithm.name in READABLE and "Raw" not in (facets["numbers"], facets["categories"]):
            with pytest.raises(DataError, match="Patterns need a column of numbers or categories"):
                Interpreter(program, Context()).fit([made], State.of([table]))
            continue
        state = Interpreter(program, Context()).fit([made], State.of([table]))
        steps = FittedSteps(program, made, dict(state.operators))

        if "Table" in program.makes(made):
            again = steps.predict(State.of([new]).values)
            assert_is(state.values[made], promised)
            assert_is(again, promised)
            target = state.values[made].target
            assert target is None if table.target is None else table.target.equals(target)
            assert again.features.shape == state.values[made].features.shape
        elif "Model" in program.makes(made):
            assert_predicts(steps.predict(State.of([new]).values), program.makes(made), new)
        elif ONTOLOGY.entails(promised, "Transactions"):
            assert isinstance(state.values[made], Baskets) and len(state.values[made]) == len(table)
        else:
            assert "rule" in state.values[made].columns


@pytest.mark.parametrize("algorithm", ON_MODELS, ids=lambda algorithm: algorithm.name)
@pytest.mark.parametrize(
    "shape", [dict.fromkeys(KINDS, "Raw"), {"density": "Sparse"}], ids=["mixed", "sparse"]
)
def test_a_step_that_reads_models_makes_one_that_predicts(algorithm, shape):
    classifies = not ONTOLOGY.entails(algorithm.outputs[0].type, "Regressor")
    facets = dict.fromkeys(KINDS, "Absent") | {"numbers": "Raw"} | shape
    facets["targetKind"] = "Classes" if classifies else "Quantities"
    goal = "Classifier" if classifies else "Regressor"
    abstract = Task([manchester(facets)], [goal], use=[algorithm.name]).plan()
    program = compile_program(bind(abstract, {}, {"n_estimators": 5, "bags": 2}), ONTOLOGY)
    (made,), new = program.goals, Table(table_for(facets, 1, False).features)

    table = table_for(facets, 0, classifies)
    state = Interpreter(program, Context()).fit([made], State.of([table]))
    prediction = FittedSteps(program, made, dict(state.operators)).predict(State.of([new]).values)

    assert_predicts(prediction, program.makes(made), new)
    assert (prediction.probabilities is not None) == classifies


@pytest.mark.parametrize(
    "algorithm", [a for a in ON_TABLES if a.values("benefits")], ids=lambda each: each.name
)
def test_an_optional_step_copes_with_a_single_column(algorithm):
    table = Table(
        pd.DataFrame({"x": np.linspace(0, 1, 20)}), pd.Series([0, 1] * 10, dtype="category")
    )
    defaults = {p.keyword: p.default for p in algorithm.parameters if p.default is not None}
    operator = registry.build(algorithm.value("operator"), defaults, transforms=True)

    assert operator.fit(table, context=Context()).width >= 1


def test_the_catalogue_has_at_least_80_algorithms_and_each_has_an_operator():
    assert len(ALGORITHMS) >= 80
    for algorithm in ALGORITHMS:
        accepted = registry.keywords(algorithm.value("operator"))
        assert accepted is None or {p.keyword for p in algorithm.parameters} <= accepted, (
            algorithm.name
        )


@pytest.mark.parametrize("algorithm", ALGORITHMS, ids=lambda algorithm: algorithm.name)
def test_defaults_lie_in_their_search_ranges(algorithm):
    for parameter in algorithm.parameters:
        if parameter.default is not None and parameter.low is not None:
            assert parameter.low <= parameter.default <= parameter.high
        if parameter.default is not None and parameter.choices:
            assert parameter.default in parameter.choices
