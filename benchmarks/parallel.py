"""A hundred candidates that share their preparation, beside scikit-learn's `cross_validate`.

    python benchmarks/parallel.py [ROWS]

The table has numbers with gaps and categories. The candidates are two imputers, two scalers and
25 values of logistic regression's C. Both sides get the same pipelines, folds and cores, and
must agree on every score. Times are by the clock, with the worker processes of both sides
already started. kdplan's include the final fit of the winner, which the peer does not make.
"""

import sys
import time
from itertools import product

import numpy as np
import pandas as pd
from overhead import CATEGORIES, NUMBERS, make_table
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, RobustScaler, StandardScaler
from threadpoolctl import threadpool_limits

import kdplan
from kdplan.execution.splits import make_splits
from kdplan.operators.base import Context
from kdplan.operators.table import as_table

FOLDS = 4  # An even number, so that the peer too keeps both cores busy.
GRID = list(product(["mean", "median"], [StandardScaler, RobustScaler], np.logspace(-3, 1, 25)))


def by_scikit_learn(table: pd.DataFrame, target: pd.Series, folds: list, grid: list, cores: int):
    losses = []
    for strategy, scaler, C in grid:
        numbers = make_pipeline(SimpleImputer(strategy=strategy, add_indicator=True), scaler())
        encoder = OneHotEncoder(handle_unknown="infrequent_if_exist", max_categories=200)
        columns = make_column_transformer((numbers, NUMBERS), (encoder, list(CATEGORIES)))
        pipeline = make_pipeline(columns, LogisticRegression(C=C, max_iter=300))
        with threadpool_limits(1):
            made = cross_validate(
                pipeline, table, target, cv=folds, scoring="neg_log_loss", n_jobs=cores
            )
        losses.append(-np.average(made["test_score"], weights=[len(test) for _, test in folds]))
    return losses


def by_kdplan(table: pd.DataFrame, target: pd.Series, folds: list, grid: list, cores: int):
    data = kdplan.read(table, target=target)
    use = ["OneHotEncoder", "MeanImputer", "LogisticRegression"]
    plans = {
        scaler: kdplan.Task([data], ["Classifier"], use=[*use, scaler.__name__]).plan()
        for scaler in (StandardScaler, RobustScaler)
    }
    workflows = [
        kdplan.instantiate(plans[scaler], parameters={"strategy": strategy, "C": C})
        for strategy, scaler, C in grid
    ]
    result = kdplan.run(data, workflows, folds=len(folds), n_jobs=cores)
    return [candidate.scores["log_loss"] for candidate in result.candidates]


def main(rows: int) -> None:
    table, target = make_table(rows)
    examples = as_table(kdplan.read(table, target=target), True)
    folds = list(make_splits(examples, FOLDS, Context()).folds)
    seconds, losses = {}, []
    for cores, side in product((1, 2), (by_scikit_learn, by_kdplan)):
        for _ in range(cores):
            side(table, target, folds, GRID[:2], cores)
        began = time.perf_counter()
        losses.append(side(table, target, folds, GRID, cores))
        seconds[side, cores] = time.perf_counter() - began
        np.testing.assert_allclose(losses[-1], losses[0], atol=1e-4)
    print(f"{len(GRID)} candidates, {rows:,} rows, {FOLDS} folds\n")
    print("| Cores | cross_validate | kdplan | Ratio | kdplan beside one core |")
    print("|--:|--:|--:|--:|--:|")
    for cores in (1, 2):
        peer, ours = seconds[by_scikit_learn, cores], seconds[by_kdplan, cores]
        gain = seconds[by_kdplan, 1] / ours
        print(f"| {cores} | {peer:.1f} s | {ours:.1f} s | {peer / ours:.1f} | {gain:.2f} |")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 30_000)
