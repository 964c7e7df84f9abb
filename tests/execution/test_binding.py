import numpy as np
import pytest
from sklearn.svm import NuSVC

from kdplan.api import run
from kdplan.data.reading import read
from kdplan.errors import BindingError
from kdplan.execution.binding import instantiate
from kdplan.execution.pipeline import to_pipeline
from kdplan.planning.task import Task

from .tables import mixed, names, plain

LINEAR = ["OneHotEncoder", "MeanImputer", "StandardScaler", "LogisticRegression"]


def planned(table, use):
    return Task([read(table, target=mixed()[2])], ["Classifier"], use=use).plan()


def upstream(workflow, name):
    """Return the algorithms that lead to a step, and the kinds of column that they select."""
    found, waiting = set(), [step for step in workflow.steps if step.algorithm == name]
    while waiting:
        step = waiting.pop()
        found.add(dict(step.parameters).get("kinds", step.algorithm))
        waiting += [workflow.steps[source.step] for source in step.inputs if source.step >= 0]
    return found - {name, "JoinColumns"}


def test_each_kind_of_column_gets_a_branch():
    abstract = planned(mixed()[0], ["CalendarEncoder", "TfidfEncoder", *LINEAR])
    workflow = instantiate(abstract)

    assert upstream(workflow, "OneHotEncoder") == {"categories"}
    assert upstream(workflow, "TfidfEncoder") == {"text"}
    assert upstream(workflow, "StandardScaler") == {
        "numbers",
        "dates",
        "CalendarEncoder",
        "MeanImputer",
    }
    assert upstream(workflow, "LogisticRegression") > {"numbers", "dates", "text", "categories"}
    assert all(step.operator for step in workflow.steps)
    assert instantiate(workflow) == workflow != abstract


def test_a_table_of_one_kind_needs_no_branches():
    abstract = planned(plain()[0][["size", "noise"]], LINEAR[1:])
    assert names(instantiate(abstract)) == LINEAR[1:]


def test_a_step_whose_columns_are_gone_leaves_the_others_once_each():
    table, _, buys = plain()
    use = ["OneHotEncoder", "OrdinalEncoder", "CalendarEncoder"]
    prepared = run(table, "NumericTable", target=buys, use=use).output

    assert prepared["size"].equals(table["size"])
    assert len([name for name in prepared if not name.startswith("colour")]) == 3
    assert len([name for name in prepared if name.startswith("colour")]) in (1, 3)


def test_parameters_come_from_the_ontology_then_the_family_then_the_algorithm():
    abstract = planned(plain()[0], LINEAR)

    def settings(workflow):
        return dict(workflow.steps[-1].parameters)

    assert settings(instantiate(abstract)) == {"C": 1.0, "max_iter": 300}
    given = {
        "LogisticRegression": {"C": np.float64(3)},
        "LinearAlgorithm": {"C": 2, "tol": 1},
        "C": 9,
    }
    changed = instantiate(abstract, parameters=given)
    assert settings(changed) == {"C": 3.0, "max_iter": 300, "tol": 1}
    assert settings(instantiate(changed, parameters={"tol": 2})) == {
        "C": 3,
        "max_iter": 300,
        "tol": 2,
    }


def test_another_operator_keeps_only_the_parameters_that_it_takes():
    table, _, buys = plain()
    workflow = instantiate(
        planned(table, LINEAR), operators={"LogisticRegression": "sklearn.svm.NuSVC"}
    )

    assert workflow.steps[-1].parameters == (("max_iter", 300),)
    assert isinstance(run(table, workflow, target=buys, folds=0).output.estimator_, NuSVC)


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ({"parameters": {"LogisticRegresion": {"C": 1}}}, "Did you mean LogisticRegression"),
        ({"parameters": {"LogisticRegression": {"max_itr": 1}}}, "Did you mean max_iter"),
        ({"parameters": {"depth": 1}}, "No step takes a parameter 'depth'"),
        ({"parameters": {"C": [1, 2]}}, "must be a number, text"),
        ({"operators": {"LogisticRegression": NuSVC()}}, "Register it first"),
        ({"operators": {"LogisticRegression": "nowhere"}}, "No operator is registered"),
    ],
)
def test_a_bad_setting_is_refused_before_anything_runs(options, advice):
    with pytest.raises(BindingError, match=advice):
        instantiate(planned(plain()[0], LINEAR), **options)


@pytest.mark.parametrize(
    ("columns", "use"),
    [
        (["size", "noise"], ["PCA", "KNeighbors"]),
        (["colour"], ["GaussianNaiveBayes"]),
        (["remark"], ["DecisionTreeClassifier"]),
        (["size", "colour", "day"], ["LightGBM"]),
        (["size", "noise", "colour", "day", "remark"], ["TunedLogisticRegression"]),
        (
            ["size", "colour", "remark"],
            ["TargetEncoder", "UnivariateSelection", "LogisticRegression"],
        ),
    ],
)
def test_the_plain_pipeline_predicts_as_the_model_does(columns, use):
    table, _, buys = mixed()
    model = run(table[columns], "Classifier", target=buys, use=use, folds=0).output
    conform, new = model.schemas[0].conform, mixed(seed=1)[0]
    pipeline = to_pipeline(model).fit(conform(table), buys)

    np.testing.assert_allclose(
        pipeline.predict_proba(conform(new)), model.predict_proba(new), atol=1e-6
    )


def test_there_is_no_plain_pipeline_for_weighted_examples():
    table, _, buys = plain()
    result = run(table, "Classifier", target=buys, use=["ClassWeighting"], folds=0)
    assert to_pipeline(result.output) is None
