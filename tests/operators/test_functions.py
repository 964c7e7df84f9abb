"""Plain functions as operators."""

import warnings

import numpy as np
import pandas as pd
import pytest

import kdplan

TABLE = pd.DataFrame({"x": np.arange(30.0) % 7, "y": np.arange(30.0) % 7 * 2})
CELL = """
@kdplan.algorithm(inputs="NumericTable", outputs="Table", family="Transformation")
def stretch({arguments}):
    return {body}
"""


def fitted(body, arguments="table"):
    """Run a cell, as a notebook does, but with no module around it."""
    names = {"kdplan": kdplan}
    exec(CELL.format(body=body, arguments=arguments), names)
    ontology = kdplan.load_ontology(names["stretch"])
    use = ["Stretch", "LinearRegression"]
    return kdplan.run(TABLE, "Regressor", target="y", ontology=ontology, use=use, folds=0).output


@pytest.mark.parametrize("arguments", ["table", "table, random_state=None"])
def test_a_fitted_model_keeps_the_function_that_it_was_fitted_with(arguments):
    model = fitted("table.features * 3")

    fitted("table.features * -100", arguments)

    np.testing.assert_allclose(model.predict(TABLE), TABLE.y, atol=1e-8)


def test_a_table_that_is_taken_for_a_frame_says_where_its_frame_is():
    with pytest.raises(kdplan.RunError, match=r"no attribute 'clip'.*`table.features`"):
        fitted("table.clip(0, 1)")


def test_local_outliers_are_found_without_a_warning():
    model = kdplan.run(TABLE, "OutlierDetector", use=["LocalOutlierFactor"]).output

    with warnings.catch_warnings(action="error"):
        assert model.predict(pd.DataFrame({"x": [900.0], "y": [0.0]})).tolist() == [-1]


def test_a_function_gets_the_same_frame_from_a_table_large_enough_to_be_kept_sparse():
    seen = {}

    @kdplan.algorithm(inputs="NumericTable", outputs="Table", family="Transformation")
    def keep_two(table):
        seen[len(table)] = list(table.features.columns)
        return table.features[["x", "shop_s007"]]

    rows = np.arange(6_000)
    table = pd.DataFrame({"x": rows % 7 / 2, "shop": [f"s{row % 150:03}" for row in rows]})
    table["y"] = table.x + 5 * (table.shop == "s007")
    options = {"use": ["OneHotEncoder", "KeepTwo", "LinearRegression"], "folds": 0, "target": "y"}

    for part in (table[:600], table):
        model = kdplan.run(part, "Regressor", ontology=kdplan.load_ontology(keep_two), **options)
        np.testing.assert_allclose(model.output.predict(table), table.y, atol=1e-6)

    assert seen[600] == seen[6_000]
