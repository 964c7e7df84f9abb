"""Learned costs, uniform costs, case retrieval and patterns, on the shipped experience.

    python benchmarks/guidance.py

Each dataset is left out in turn, and nothing is fitted: a try is a look-up of the cross-validated
loss. A proposal that the table does not hold is passed over, for every method.
"""

from collections import defaultdict
from functools import cache, partial
from itertools import islice
from time import process_time

import numpy as np
import pandas as pd

import kdplan
from kdplan.data.schema import KINDS
from kdplan.metalearning.cases import best_cases
from kdplan.metalearning.history import Design, Situation
from kdplan.metalearning.patterns_of_designs import pattern_search
from kdplan.metalearning.ranking import active_testing, average_rank
from kdplan.search.guidance import learned_costs, preferred, readable, replan
from kdplan.search.shipped import shipped

TRIES, PLANS = 4, 20
GOALS = {"Classifier": ("log_loss", "Classification"), "Regressor": ("rmse", "Regression")}


@cache
def planner(goal, kinds):
    facets = (f"{kind} value {'Raw' if kind in kinds else 'Absent'}" for kind in KINDS)
    return partial(kdplan.Task, " and ".join([f"{GOALS[goal][1]}Table", *facets]), goal)


@cache
def planned(make_task, algorithms):
    return replan(Design(algorithms), make_task)


@cache
def shortest(make_task):
    return make_task().workflows().first(1000)


def by_costs(workflows, designs, make_task):
    """Return for each workflow the first of the designs that has it: costs choose no settings."""
    known = {planned(make_task, design.algorithms): design for design in reversed(designs)}
    found = (known[workflow] for workflow in workflows if workflow in known)
    return list(islice(found, TRIES))


def by_advice(advisor, past, features, losses):
    tried = {}
    for _ in range(TRIES):
        for design in advisor(past, Situation(features, tried)):
            if design in losses:
                tried[design] = losses[design]
                break
    return list(tried)


def compare(goal, name, history, counts):
    """Return each method's first tries on one dataset."""
    past, features = history.without([name]), history.features.loc[name].dropna().to_dict()
    losses, situation = history.losses.loc[name].dropna().to_dict(), Situation(features)
    make_task = planner(goal, tuple(k for k in KINDS if features[f"{k}_columns"]))
    ontology = kdplan.load_ontology()
    plain = sorted(losses, key=lambda design: len(design.settings))
    tries = {"Uniform costs": by_costs(shortest(make_task), plain, make_task)}
    for prefer in (None, "speed", "readable"):
        costs = learned_costs(past, situation, make_task, prefer)
        began = process_time()
        workflows = make_task(costs=costs).workflows().first(PLANS)
        counts["seconds"].append(process_time() - began)
        liked = [
            d for d in average_rank(preferred(past, prefer, ontology), situation) if d in losses
        ]
        label = f"Learned costs, {prefer}" if prefer else "Learned costs"
        tries[f"{label}, with past settings"] = by_costs(workflows, liked, make_task)
        if prefer is None:
            tries[label] = by_costs(workflows, plain, make_task)
            counts["held"].append(len(by_costs(workflows[:TRIES], plain, make_task)) / TRIES)
    advisors = {
        "Case retrieval": best_cases,
        "Pattern search": pattern_search,
        "Average rank": average_rank,
        "Active testing": active_testing,
    }
    return tries | {k: by_advice(a, past, features, losses) for k, a in advisors.items()}


def main():
    rows, counts, ontology = [], defaultdict(list), kdplan.load_ontology()
    for goal, (metric, _) in GOALS.items():
        history = shipped(goal, metric)
        for name in history.losses.index:
            losses, seconds = (
                history.losses.loc[name].to_dict(),
                history.seconds.loc[name].to_dict(),
            )
            for method, tries in compare(goal, name, history, counts).items():
                ratios = [losses[design] / np.nanmin([*losses.values()]) for design in tries]
                scores = [np.log(min(ratios[:count])) for count in (1, 2, TRIES)]
                first = np.log(seconds[tries[0]]), readable(tries[0], ontology) > 0
                rows.append((method, *scores, *first))
    groups = pd.DataFrame(rows).groupby(0, sort=False)
    print(f"Loss over the best in the table, by geometric mean of {groups.size().max()} datasets\n")
    print("| Method | 1 try | 2 tries | 4 tries | First try's fold | First try is readable |")
    print("|---|--:|--:|--:|--:|--:|")
    for (method, mean), (_, error) in zip(
        *(f.iterrows() for f in (groups.mean(), groups.sem())), strict=True
    ):
        cells = " | ".join(f"{np.expm1(mean[i]):.1%} ± {error[i]:.1%}" for i in (1, 2, 3))
        print(f"| {method} | {cells} | {np.exp(mean[4]) * 1000:.0f} ms | {mean[5]:.0%} |")
    print(f"\nThe table holds {np.mean(counts['held']):.0%} of the first {TRIES} learned plans.")
    taken = np.array(counts["seconds"]) * 1000
    print(f"{PLANS} plans took {np.median(taken):.0f} CPU ms, and at most {taken.max():.0f}.")


if __name__ == "__main__":
    main()
