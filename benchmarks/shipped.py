"""Rebuild the experience that ships with kdplan, kdplan/search/shipped.json.

    KDPLAN_DATA=... python benchmarks/shipped.py --keep FOLDER

Each design below is cross-validated on each dataset that it does not ill suit, on one core. That
takes half an hour. The folder keeps the held-out predictions, which methods.py reads, and lets
an interrupted build go on. Several builds can share one folder.
"""

import argparse
import json
import os
import pickle
import time
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import datasets
from tasks import load

import kdplan
from kdplan.execution.binding import bind
from kdplan.execution.evaluation import truth_of
from kdplan.execution.job import Job
from kdplan.execution.metrics import all_scores
from kdplan.execution.parallel.executor import Executor
from kdplan.metalearning.features import meta_features
from kdplan.metalearning.history import Design, Setting
from kdplan.operators.base import Context
from kdplan.search.guidance import parameters_of, replan

MOST_ROWS = 10_000
FILES = {
    "midsize/bank.csv.gz": ("Classifier", "deposit"),
    "midsize/income.csv.gz": ("Classifier", "income >50K"),
    "midsize/bike.csv.gz": ("Regressor", "cnt"),
    "midsize/diamond.csv": ("Regressor", "Price"),
    "arff/credit-g.arff": ("Classifier", "class"),
    "arff/hypothyroid.arff": ("Classifier", "Class"),
    "arff/vote.arff": ("Classifier", "Class"),
}


def design(*steps: str | tuple[str, dict]) -> Design:
    pairs = [(step, {}) if isinstance(step, str) else step for step in steps]
    settings = (Setting(name, *setting) for name, given in pairs for setting in given.items())
    return Design(tuple(name for name, _ in pairs), tuple(sorted(settings)))


def designs(goal: str) -> list[Design]:
    """Return designs that differ in their learner, its settings or its preparation."""
    classes = goal == "Classifier"
    linear = "TunedLogisticRegression" if classes else "TunedRidge"
    kernel = "KernelLogisticRegression" if classes else "KernelRidge"
    normal = "QuantileScaler", {"n_quantiles": 100}
    uniform = "QuantileScaler", {"n_quantiles": 100, "output_distribution": "uniform"}
    capped = {"max_leaf_nodes": 500}  # A forest of deep trees takes more memory than it repays.

    def boosted(leaves: int, **settings: object) -> tuple[str, dict]:
        return f"LightGBM{goal}", {"num_leaves": leaves, **settings}

    def network(**settings: object) -> tuple[str, dict]:
        return f"MLP{goal}", {"solver": "lbfgs", "max_iter": 100, **settings}

    either = [
        design(linear),
        design(normal, linear),
        design("SplineExpansion", linear),
        design(uniform, ("SplineExpansion", {"degree": 2}), linear),
        design("UnivariateSelection", linear),
        design(kernel),
        design((kernel, {"sharpness": 0.2})),
        design(uniform, kernel),
        design(network(activation="tanh", alpha=3.0, hidden_layer_sizes=16)),
        design(normal, network(alpha=10.0, hidden_layer_sizes=32)),
        design(f"LightGBM{goal}"),
        design(boosted(2, learning_rate=0.25)),
        design(boosted(4, bagging_fraction=0.7, feature_fraction=0.5)),
        design(boosted(16, feature_fraction=0.35, lambda_l2=10.0, min_samples_leaf=5)),
        design(boosted(32, extra_trees=True, feature_fraction=1.0, min_samples_leaf=3)),
        design("OneHotEncoder", boosted(8, extra_trees=True, min_samples_leaf=5)),
        design("TargetEncoder", boosted(5, extra_trees=True, feature_fraction=0.5)),
        design((f"RandomForest{goal}", capped)),
        design("OneHotEncoder", (f"ExtraTrees{goal}", capped)),
        design(f"DecisionTree{goal}"),
    ]
    own = ["LogisticRegression", "LinearDiscriminantAnalysis"]
    own = own if classes else ["Ridge", "Lasso", "HuberRegressor", "GaussianProcessRegressor"]
    return either + list(map(design, own))


def tables() -> Iterator[tuple[str, str, partial]]:
    """Yield each dataset's name and goal, and what loads it. No table is there twice."""
    folder = Path(os.environ["KDPLAN_DATA"], "tabular")
    tasks = pd.read_csv(folder / "tasks.csv").query("split == 'tune'")

    def read_file(path: str, target: str) -> tuple[pd.DataFrame, pd.Series]:
        data = kdplan.read(folder / path, target=target)
        # The counts of casual and registered riders add up to the target of bike.
        return data.features.drop(columns=["casual", "registered"], errors="ignore"), data.target

    for path, (goal, target) in FILES.items():
        yield Path(path).name.split(".")[0], goal, partial(read_file, path, target)
    yield "diabetes", "Regressor", partial(datasets.load_diabetes, return_X_y=True, as_frame=True)
    for task in tasks.sort_values("rows", ascending=False).to_dict("records"):
        goal = "Classifier" if task["task"] == "classification" else "Regressor"
        yield task["item"], goal, partial(load, task)


def measure(goal: str, features: pd.DataFrame, target: pd.Series) -> dict:
    rows = np.sort(np.random.default_rng(0).permutation(len(target))[:MOST_ROWS])
    data = kdplan.read(features.iloc[rows], target=target.iloc[rows])
    ontology, classes = kdplan.load_ontology(), goal == "Classifier"
    make_task = partial(kdplan.Task, [data], goal)
    jobs: dict[Design, Job] = {}
    for each in designs(goal):
        workflow = replan(each, make_task)
        unsuited = (kind for step in workflow.steps for kind in step.spec.values("illSuits"))
        if not any(ontology.entails(data.describe(), kind) for kind in unsuited):
            concrete, like = (
                bind(workflow, {}, parameters_of(each)),
                next(iter(jobs.values()), None),
            )
            folds = 5 if len(data) < 1_500 else 3
            jobs[each] = Job(concrete, [data], ontology, Context(), folds, like)
    recipes = [job.recipe for job in jobs.values()]
    splits = recipes[0].splits()
    truth = truth_of(recipes[0].examples, classes)[splits.rows]
    results, began = {}, time.process_time()
    for position, made in Executor().cross_validate(recipes, splits, lambda _: None):
        # The clock of the process, unlike that on the wall, does not depend on the load.
        seconds = (time.process_time() - began) / len(splits.folds)
        scores = {} if made.error else all_scores(truth, made.prediction, splits.fold_of)
        results[list(jobs)[position]] = scores, seconds, made.prediction
        began = time.process_time()
    found = {"features": meta_features(data, classes), "results": results}
    return found | {"goal": goal, "truth": truth, "fold_of": splits.fold_of}


def to_json(measured: dict[str, dict]) -> str:
    """Write a line for each design and for each dataset. Null stands for no result."""

    def short(value: float | None) -> float | None:
        return None if value is None else float(f"{value:.4g}")

    lines = []
    for goal in ("Classifier", "Regressor"):
        listed = designs(goal)
        lines += [
            {"goal": goal, "algorithms": d.algorithms, "settings": d.settings} for d in listed
        ]
        for name, found in sorted(measured.items()):
            if found["goal"] == goal:
                results = [found["results"].get(each, ({}, None)) for each in listed]
                metrics = sorted({metric for scores, *_ in results for metric in scores})
                row = {"goal": goal, "dataset": name}
                row["features"] = {key: short(value) for key, value in found["features"].items()}
                row["seconds"] = [short(result[1]) for result in results]
                row["scores"] = {
                    m: [short(result[0].get(m)) for result in results] for m in metrics
                }
                lines.append(row)
    return "[\n" + ",\n".join(json.dumps(line, separators=(",", ":")) for line in lines) + "\n]\n"


def kept(folder: Path) -> dict[str, dict]:
    """Return what a build has measured, by dataset."""
    return {path.stem: pickle.loads(path.read_bytes()) for path in sorted(folder.glob("*.pickle"))}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, required=True)
    parser.add_argument("--backwards", action="store_true", help="for the second of two builds")
    arguments = parser.parse_args()
    arguments.keep.mkdir(parents=True, exist_ok=True)
    warnings.simplefilter("ignore")
    for name, goal, read in list(tables())[:: -1 if arguments.backwards else 1]:
        if not (path := arguments.keep / f"{name}.pickle").exists():
            path.write_bytes(pickle.dumps(measure(goal, *read())))
            print(name, f"{time.process_time():.0f} s", flush=True)
    Path(kdplan.__file__).with_name("search").joinpath("shipped.json").write_text(
        to_json(kept(arguments.keep))
    )


if __name__ == "__main__":
    main()
