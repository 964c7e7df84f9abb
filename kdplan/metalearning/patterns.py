"""Frequent sub-graphs of good and bad workflows, and a local search that they guide.

After Estévez, Toledo, Sigut and Alayón, "Learning to Design Complex Systems Using Frequent Graph
Patterns" (2008). A workflow is the set of its edges, which a schema offers.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import copysign, exp, log
from random import Random
from statistics import fmean
from typing import Any, NamedTuple, TypeAlias

import numpy as np

Edge: TypeAlias = tuple[Any, Any]
Instance: TypeAlias = frozenset[Edge]


@dataclass(frozen=True)
class Schema:
    """A DAG of all that may be done. A node that is reached takes edges while they fit."""

    nodes: Sequence[Hashable]  # The start first, and every edge leads to a later node.
    capacities: Mapping[Edge, int]
    production: Mapping[Hashable, int]  # What a node's edges may add up to.

    @cached_property
    def leaving(self) -> dict[Hashable, list[Edge]]:
        return {node: [edge for edge in self.capacities if edge[0] == node] for node in self.nodes}


class Pattern(NamedTuple):
    edges: Instance
    value: float  # From -1, for one that is often seen and only in the worst workflows, to 1.


def mine(
    costs: Mapping[Instance, float], *, extremes: int = 25, support: int = 3, size: int = 3
) -> list[Pattern]:
    """Return the connected sets of up to `size` edges that recur in the best and worst instances.

    Each single edge is a pattern too. All the instances that hold one count towards its value.

    >>> good, bad = frozenset([("a", "b"), ("b", "d")]), frozenset([("a", "c"), ("c", "d")])
    >>> dict(mine({good: 1, bad: 9}, support=1))[good]
    1.0
    """
    ranked = sorted(costs, key=costs.__getitem__)
    holders: dict[Edge, set[int]] = defaultdict(set)
    for i, instance in enumerate(ranked):
        for edge in sorted(instance, key=repr):
            holders[edge].add(i)
    sample = {i for i in range(len(ranked)) if i < extremes or i >= len(ranked) - extremes}
    level = {frozenset([e]): held for e, held in holders.items() if len(held & sample) >= support}
    frequent = [edge for (edge,) in level]
    found = {frozenset([edge]): held for edge, held in holders.items()}
    for _ in range(size - 1):
        level = {
            edges | {edge}: both
            for edges, held in level.items()
            for edge in _touching(edges, frequent)
            if len((both := held & holders[edge]) & sample) >= support
        }
        found |= level
    merits = merits_of([costs[instance] for instance in ranked])
    return [Pattern(edges, value_of([merits[i] for i in held])) for edges, held in found.items()]


def _touching(edges: Instance, others: list[Edge]) -> Iterator[Edge]:
    nodes = {node for edge in edges for node in edge}
    return (edge for edge in others if edge not in edges and not nodes.isdisjoint(edge))


def merits_of(costs: Sequence[float]) -> list[float]:
    """Return how far each cost is below the mean, where the one furthest from it is 1 or -1."""
    below = np.mean(costs) - np.array(costs) if costs else np.array([])
    return (below / (np.abs(below).max(initial=0) or 1)).tolist()


def value_of(merits: Sequence[float]) -> float:
    """Return the mean merit, drawn towards 1 or -1 by the A-law, the more so the more there are."""
    mean, count = fmean(merits), len(merits)
    scaled = count * abs(mean)
    return copysign(scaled if scaled < 1 else 1 + log(scaled), mean) / (1 + log(count))


class Builder:
    """Draws instances of a schema, and favours the edges of good patterns that can still arise.

    An option is drawn with the odds exp(sharpness * value).
    """

    def __init__(
        self, schema: Schema, patterns: Sequence[Pattern], random: Random, sharpness: float = 5
    ) -> None:
        self._sharpness = sharpness
        self._schema, self._patterns, self._random = schema, patterns, random
        self._holding: dict[Edge, list[Pattern]] = defaultdict(list)
        for pattern in patterns:
            for edge in pattern.edges:
                self._holding[edge].append(pattern)

    def extend(self, partial: Instance = frozenset()) -> Instance:
        """Decide for each node that is reached and has no edges yet."""
        schema, taken = self._schema, set(partial)
        decided = {tail for tail, _ in partial}
        refused = {edge for node in decided for edge in schema.leaving[node]} - taken
        reached = {schema.nodes[0], *(head for _, head in partial)}
        for node in schema.nodes:
            if node in reached and node not in decided:
                taken.update(decision := self._decide(node, refused))
                reached.update(head for _, head in decision)
            refused.update(edge for edge in schema.leaving[node] if edge not in taken)
        return frozenset(taken)

    def vary(self, instance: Instance) -> Instance:
        """Keep one of an instance's patterns and a way to it from the start, and draw the rest."""
        own = [pattern for pattern in self._patterns if pattern.edges <= instance]
        if not own:
            return self.extend()
        odds = [exp(self._sharpness * pattern.value) for pattern in own]
        kept = {tail for tail, _ in self._random.choices(own, odds)[0].edges}
        nodes = self._schema.nodes
        for node in reversed(nodes[1:]):
            if node in kept and kept.isdisjoint(
                ways := [n for n in nodes if (n, node) in instance]
            ):
                kept.add(ways[0])
        return self.extend(frozenset(edge for edge in instance if edge[0] in kept))

    def _decide(self, node: Hashable, refused: set[Edge]) -> list[Edge]:
        capacities, decision = self._schema.capacities, []
        left = self._schema.production.get(node, 1)
        odds = {edge: self._odds(edge, refused) for edge in self._schema.leaving[node]}
        while odds := {
            e: x for e, x in odds.items() if capacities[e] <= left and e not in decision
        }:
            decision += self._random.choices(list(odds), list(odds.values()))
            left -= capacities[decision[-1]]
        return decision

    def _odds(self, edge: Edge, refused: set[Edge]) -> float:
        values = [value for edges, value in self._holding[edge] if refused.isdisjoint(edges)]
        return exp(self._sharpness * sum(values) / len(values)) if values else 1.0


def near_best(builder: Builder, best_first: Sequence[Instance], random: Random) -> Instance:
    """Take a step of the local search: vary an instance, each half as likely as the last."""
    few = best_first[:8]
    return builder.vary(random.choices(few, [0.5**place for place in range(len(few))])[0])
