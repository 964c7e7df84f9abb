"""Pattern-guided, element-guided and random search on random workflow schemas.

    python benchmarks/workflow_schemas.py [--seed N] [--schemas N]

The benchmark of Estévez et al. (2008). Their schema is not published, so these are drawn to its
description: 45 edges, about 40,000 instances, and a cost on each node and edge.
"""

import argparse
from collections import defaultdict
from functools import cache
from itertools import combinations
from random import Random
from statistics import fmean, stdev

from kdplan.metalearning.patterns import (
    Builder,
    Pattern,
    Schema,
    merits_of,
    mine,
    near_best,
    value_of,
)

NODES, ROUNDS = 10, 10


def decisions(schema, node):
    """Yield each set of a node's edges that fits, and leaves no room for another."""
    edges, room = schema.leaving[node], schema.production[node]
    for size in range(1, room + 1):
        for chosen in combinations(edges, size):
            left = room - sum(schema.capacities[edge] for edge in chosen)
            if (
                0
                <= left
                < min((schema.capacities[e] for e in edges if e not in chosen), default=99)
            ):
                yield chosen


def solve(schema, prices):
    """Return the number of instances and the least cost, by dynamic programming."""
    options = {node: list(decisions(schema, node)) for node in schema.nodes[:-1]}

    @cache
    def onward(reached):
        node = min(reached)
        count, least = 0, float("inf")
        for chosen in options.get(node, ()):
            ways, rest = onward(reached - {node} | {head for _, head in chosen})
            count, least = count + ways, min(least, rest + sum(prices[edge] for edge in chosen))
        return (count, prices[node] + least) if node in options else (1, prices[node])

    return onward(frozenset([0]))


def draw(random):
    while True:
        edges = list(combinations(range(NODES), 2))
        production = {node: random.randint(2, 4) for node in range(NODES)}
        schema = Schema(range(NODES), {edge: random.randint(1, 2) for edge in edges}, production)
        prices = {element: random.randint(1, 200) for element in (*range(NODES), *edges)}
        count, least = solve(schema, prices)
        if 30_000 < count < 50_000:
            return schema, prices, least


def elements(costs):
    """Value each edge on its own, and the node that it leads to."""
    merits = defaultdict(list)
    for instance, merit in zip(costs, merits_of(list(costs.values())), strict=True):
        for element in (*sorted(instance), *{head for _, head in instance}):
            merits[element].append(merit)
    values = {element: value_of(each) for element, each in merits.items()}
    edges = [element for element in values if isinstance(element, tuple)]
    return [Pattern(frozenset([e]), values[part]) for e in edges for part in (e, e[1])]


def search(schema, prices, guide, local, seed, count):
    """Return the costs of `count` random instances, which all share, and as many guided ones."""
    random, costs, trace = Random(seed), {}, []
    builder, best_first = Builder(schema, [], random), []
    for step in range(2 * count):
        if step >= count and step % (count // ROUNDS) == 0:
            builder = Builder(schema, guide(costs), random)
            best_first = sorted(costs, key=costs.get)
        instance = (
            near_best(builder, best_first, random) if local and best_first else builder.extend()
        )
        costs[instance] = sum(prices[part] for part in {0, *instance, *(h for _, h in instance)})
        trace.append(costs[instance])
    return trace


STRATEGIES = {
    "Random": (lambda _: [], False),
    "Elements, global": (elements, False),
    "Patterns, global": (mine, False),
    "Elements, local": (elements, True),
    "Patterns, local": (mine, True),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=2008, help="seeds under 100 were for tuning")
    parser.add_argument("--schemas", type=int, default=30)
    arguments = parser.parse_args()
    seeds = range(arguments.seed, arguments.seed + arguments.schemas)
    problems = {seed: draw(Random(seed)) for seed in seeds}
    print("Cost over the optimum, with its standard error\n")
    print("| Search | 500 + 500: mean of the last 100 | 20 + 20: best | 20 + 20: optimum found |")
    print("|---|--:|--:|--:|")
    for name, strategy in STRATEGIES.items():
        means, bests = [], []
        for seed, (schema, prices, least) in problems.items():
            means.append(fmean(search(schema, prices, *strategy, seed, 500)[-100:]) / least - 1)
            bests.append(min(search(schema, prices, *strategy, seed, 20)) / least - 1)
        cells = [f"{fmean(c):.1%} ± {stdev(c) / len(c) ** 0.5:.1%}" for c in (means, bests)]
        print(f"| {name} | {' | '.join(cells)} | {bests.count(0)} of {len(bests)} |", flush=True)


if __name__ == "__main__":
    main()
