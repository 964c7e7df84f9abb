"""The loss of the best candidate found after a few tests: python benchmarks/ranking.py

Each dataset is advised by the others, less those that may be versions of it.
"""

from functools import partial
from math import comb

import numpy as np
import pandas as pd
from lcdb import META, lcdb_relatives, read_curves, read_features, relatives

import kdplan
from kdplan.metalearning.history import History, Situation
from kdplan.metalearning.ranking import active_testing, average_rank, nearest_datasets

TESTS = (1, 2, 4, 8)
# Each advisor, and whether it is told the meta-features.
METHODS = {
    "Top-N by average rank": (average_rank, False),
    "5 nearest datasets": (nearest_datasets, True),
    "Active testing": (active_testing, True),
    "... without meta-features": (active_testing, False),
    "... with `rescale=False`": (partial(active_testing, rescale=False), True),
    "... as published": (partial(active_testing, rivals="best", rescale=False), False),
}


def weka():
    scenario = kdplan.read(META / "aslib_OPENML-WEKA-2017")
    history = History(scenario.losses, scenario.features)
    return history, relatives(scenario.features["NumberOfInstances"])


def lcdb():
    curves = read_curves()
    features, full = read_features(curves), curves.query("train_rows == rows")
    losses = 1 - full.pivot(index="dataset", columns="learner", values="score_test_mean")
    return History(losses, features.drop(columns="Name")), lcdb_relatives(features)


def search(advisor, history, features, excess):
    tried, best = {}, []
    for _ in range(max(TESTS)):
        candidate = advisor(history, Situation(features, tried))[0]
        tried[candidate] = excess[candidate]
        best.append(min(tried.values()))
    return [best[n - 1] for n in TESTS]


def at_random(excess):
    """Return the exact expectation."""
    ordered, count = np.sort(excess), len(excess)
    return [
        sum(loss * comb(count - i - 1, n - 1) for i, loss in enumerate(ordered)) / comb(count, n)
        for n in TESTS
    ]


def compare(history, related, methods=METHODS):
    """Return each method's mean loss, in points of accuracy."""
    found = []
    for dataset, losses in history.losses.dropna(thresh=14).iterrows():
        excess = 100 * (losses.dropna() - losses.min())
        past = history.without(related[dataset])
        past = History(past.losses[excess.index], past.features)
        features = history.features.loc[dataset].to_dict()
        found.append(["Random", *at_random(excess)])
        for name, (advisor, told) in methods.items():
            found.append([name, *search(advisor, past, features if told else {}, excess)])
    return pd.DataFrame(found, columns=["method", *TESTS]).groupby("method", sort=False).mean()


if __name__ == "__main__":
    for title, data in (("OPENML-WEKA-2017", weka), ("LCDB", lcdb)):
        print(f"\n| {title} | {' | '.join(f'After {n}' for n in TESTS)} |\n|---{'|--:' * 4}|")
        for method, means in compare(*data()).iterrows():
            print(f"| {method} | {' | '.join(f'{mean:.4f}' for mean in means)} |")
