"""Transfer from IMDB to UW-CSE, against learning from UW-CSE alone, as its training data grows.

Install examples/transfer, and set KDPLAN_DATA to the folder of public data. Each of the five given
folds is tested in turn, with all its negatives. The training data is a share of the examples of
the other four, or some of those folds whole. Name sizes, such as 5% or 4, to run only those.
"""

import os
import sys
from copy import deepcopy
from pathlib import Path
from time import process_time

import numpy as np
from kdplan_transfer import read_domain, read_source
from sklearn.metrics import average_precision_score
from sklearn.model_selection import train_test_split

import kdplan

DATA = Path(os.environ["KDPLAN_DATA"], "relational")
FOLDS = [f"fold{number}" for number in range(1, 6)]
SIZES = ("2.5%", "5%", "10%", "1", "2", "4")
DRAWS = 3


def training_sets(size, others):
    if not size.endswith("%"):
        starts = range(len(others)) if size == "1" else [0]
        return [read_domain(DATA / "srl_uwcse", others[at : at + int(size)]) for at in starts]
    whole = read_domain(DATA / "srl_uwcse", others)
    options = {"train_size": float(size[:-1]) / 100, "stratify": whole.examples.target}
    rows = np.arange(len(whole))
    return [whole.take(train_test_split(rows, random_state=s, **options)[0]) for s in range(DRAWS)]


def learners(train, source):
    """Yield the arguments of each run: transfer, its learner alone, and kdplan's own features."""
    yield [train, source], "WeightedRuleClassifier", ()
    yield train, "WeightedRuleClassifier", ()
    yield train, "Classifier", ["FirstOrderFeatures"]


def measure(size):
    """Return the mean number of positives, and the area and seconds by fold, draw and learner."""
    source, positives, cells = read_source(DATA / "srl_imdb"), [], []
    for at, fold in enumerate(FOLDS):
        test = read_domain(DATA / "srl_uwcse", [fold])
        for train in training_sets(size, FOLDS[at + 1 :] + FOLDS[:at]):
            positives.append(train.examples.target.sum())
            for data, goal, use in learners(train, source):
                # A copy, so that no run profits from the index or the search of an earlier one.
                data, began = deepcopy(data), process_time()
                options = {"use": use, "folds": 0, "parameters": {"max_literals": 3}}
                model = kdplan.run(data, goal, **options).output
                seconds, chances = process_time() - began, model.predict_proba(test)[:, 1]
                cells.append([average_precision_score(test.examples.target, chances), seconds])
    return np.mean(positives), np.reshape(cells, (len(FOLDS), -1, 3, 2))


if __name__ == "__main__":
    print("| Training data | Positives | Transfer | Same learner alone | Features alone |", end="")
    print(" Folds won | CPU s |\n|---|---|---|---|---|---|---|")
    for size in sys.argv[1:] or SIZES:
        positives, cells = measure(size)
        by_fold, seconds = cells[..., 0].mean(axis=1), cells[..., 1].mean(axis=(0, 1))
        name = size if size.endswith("%") else f"{size} fold{'s' * (size != '1')}"
        areas = " | ".join(f"{area:.3f}" for area in by_fold.mean(axis=0))
        won = ", ".join(map(str, (by_fold[:, :1] > by_fold[:, 1:]).sum(axis=0)))
        times = ", ".join(f"{each:.1f}" for each in seconds)
        print(f"| {name} | {positives:.0f} | {areas} | {won} | {times} |", flush=True)
