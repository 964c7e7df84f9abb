"""Learn an order of steps on small ontologies, and plan with it on larger ones.

python benchmarks/learning_to_plan.py [--seed N]
"""

import argparse
import tempfile
from pathlib import Path
from statistics import geometric_mean
from unittest.mock import patch

from planning import layered_tasks, row, table, timed

import kdplan
from kdplan.planning.learning import learn_order, plan_in_order
from kdplan.planning.successors import Successors

GOALS = 10


def tasks(folder, algorithms, seed):
    ontology, found = layered_tasks(folder / f"{algorithms}.ttl", algorithms, seed, GOALS)
    return [kdplan.Task(*task, ontology=ontology) for task in found]


def measure(plan, task):
    """Return the cost, the partial workflows that were expanded, and the seconds."""
    expand, expanded = Successors.of, []

    def counted(*arguments):
        expanded.append(None)
        return expand(*arguments)

    with patch.object(Successors, "of", counted):
        seconds, workflow = timed(lambda: plan(kdplan.Task.of(task.problem)))
    return workflow.cost, len(expanded), seconds


def main(folder, seed):
    order = learn_order(tasks(folder, 1000, seed))
    table(f"Learned on {GOALS} tasks over 1,000 algorithms", "Algorithms", "Order", "Expansions",
          "Geometric mean", "Seconds", "Slowest")  # fmt: skip
    for size in (3000, 10_000):
        planners = {"default": kdplan.Task.plan, "learned": lambda t: plan_in_order(t, order)}
        results = [[measure(plan, task) for plan in planners.values()]
                   for task in tasks(folder, size, seed + 1)]  # fmt: skip
        assert all(default[0] == learned[0] for default, learned in results)
        for name, own in zip(planners, zip(*results, strict=True), strict=True):
            _, counts, times = zip(*own, strict=True)
            row(f"{size:,}", name, f"{sum(counts):,}", f"{geometric_mean(counts):.0f}",
                f"{sum(times):.2f}", f"{max(times):.2f}")  # fmt: skip


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=2008)
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), parser.parse_args().seed)
