"""The pattern-guided search as an advisor: designs are the paths through a schema."""

from collections.abc import Iterable
from itertools import pairwise
from random import Random

import numpy as np

from kdplan.metalearning.history import Design, History, Situation
from kdplan.metalearning.patterns import Builder, Instance, Schema, mine, near_best
from kdplan.metalearning.ranking import mean_ranks, regrets
from kdplan.metalearning.transitions import dataset_kernel

_DRAWS = 50
# A variation keeps the way to its pattern. With this edge first, the first step can change too.
_START = (-np.inf, None), (-1e9, None)


def pattern_search(history: History, situation: Situation, *, seed: int = 0) -> list[Design]:
    """Return untried designs near the best so far. Some may join parts of different past ones.

    Patterns are mined from the results so far and, for other designs, those on like datasets.
    """
    weights = dataset_kernel(history.features, situation)
    past = mean_ranks(regrets(history.losses.to_numpy(float)), weights)
    costs = dict(zip(map(_path, history.losses.columns), past.tolist(), strict=True))
    tried = [_path(design) for design in situation.losses]
    if tried:
        losses = np.nan_to_num([list(situation.losses.values())], nan=np.inf, posinf=np.inf)
        costs |= zip(tried, regrets(losses)[0].tolist(), strict=True)
    if not costs:
        return []
    random, best_first = Random(seed), sorted(tried or costs, key=costs.__getitem__)
    schema, patterns = _schema(costs), mine(costs, extremes=len(costs) // 3 + 1, support=1)
    # Bolder draws follow, for when the likeliest designs have all been tried.
    builders = [Builder(schema, patterns, random, sharpness) for sharpness in (5, 2, 0)]
    drawn = (_design(near_best(b, best_first, random)) for b in builders for _ in range(_DRAWS))
    return [design for design in dict.fromkeys(drawn) if design not in situation.losses]


def _path(design: Design) -> Instance:
    """A node is a step's place from the end, and its algorithm. The settings come last."""
    steps = enumerate(design.algorithms, -len(design.algorithms))
    return frozenset(pairwise([*_START, *steps, (0, design.settings)]))


def _design(path: Instance) -> Design:
    _, *steps, (_, settings) = sorted(head for _, head in path)
    algorithms = tuple(name for _, name in steps)
    return Design(algorithms, tuple(s for s in settings if s.algorithm in algorithms))


def _schema(paths: Iterable[Instance]) -> Schema:
    edges = sorted({edge for path in paths for edge in path}, key=repr)
    nodes = dict.fromkeys(node for edge in edges for node in edge)
    return Schema(sorted(nodes, key=lambda node: node[0]), dict.fromkeys(edges, 1), {})
