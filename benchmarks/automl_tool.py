"""One tool's side of automl.py. It runs in that tool's own environment.

    python automl_tool.py TOOL SECONDS FOLDER

The folder holds train.csv, test.csv and job.json, and gets predicted.csv. Only the fit is timed.
"""

import json
import sys
import time
import warnings
from pathlib import Path

import pandas as pd

CORES = 2


def kdplan(job, seconds, folder):
    from kdplan import WorkflowClassifier, WorkflowRegressor

    make = WorkflowClassifier if job["classes"] else WorkflowRegressor
    metric = "log_loss" if job["classes"] else "rmse"
    model = make(time_budget=seconds, metric=metric, n_jobs=CORES, random_state=0)
    return model, model.fit


def flaml(job, seconds, folder):
    from flaml import AutoML

    model = AutoML(
        task="classification" if job["classes"] else "regression",
        metric="log_loss" if job["classes"] else "rmse",
        time_budget=seconds,
        n_jobs=CORES,
        seed=0,
        verbose=0,
    )
    return model, model.fit


def autogluon(job, seconds, folder):
    from autogluon.tabular import TabularPredictor

    kind = {0: "regression", 2: "binary"}.get(job["classes"], "multiclass")
    metric = "log_loss" if job["classes"] else "root_mean_squared_error"
    model = TabularPredictor(job["target"], kind, metric, path=str(folder / "model"), verbosity=0)

    def fit(features, target):
        model.fit(
            features.assign(**{job["target"]: target}),
            time_limit=seconds,
            num_cpus=CORES,
            presets="best_quality",
            excluded_model_types=["NN_TORCH", "FASTAI"],
            # Stacking loses at these budgets, on the tune tasks where both ways were tried.
            dynamic_stacking=False,
            num_stack_levels=0,
        )

    return model, fit


def main(tool, seconds, folder):
    job = json.loads((folder / "job.json").read_text())
    train, test = (pd.read_csv(folder / f"{part}.csv") for part in ("train", "test"))
    target = train.pop(job["target"])
    model, fit = {f.__name__: f for f in (kdplan, flaml, autogluon)}[tool](job, seconds, folder)
    began = time.perf_counter()
    fit(train, target)
    print(time.perf_counter() - began)
    predicted = pd.DataFrame((model.predict_proba if job["classes"] else model.predict)(test))
    # AutoGluon names its columns. The others give them in the order of the classes' numbers.
    predicted.sort_index(axis=1).to_csv(folder / "predicted.csv", index=False)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(sys.argv[1], float(sys.argv[2]), Path(sys.argv[3]))
