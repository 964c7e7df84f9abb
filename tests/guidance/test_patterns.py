from itertools import combinations
from math import log
from random import Random

import networkx as nx
import pandas as pd
import pytest

from kdplan.metalearning.history import History, Situation
from kdplan.metalearning.patterns import Builder, Pattern, Schema, mine, value_of
from kdplan.metalearning.patterns_of_designs import pattern_search

from .helpers import design


def schema_and_costs(seed):
    random = Random(seed)
    capacities = {edge: random.randint(1, 2) for edge in combinations(range(7), 2)}
    schema = Schema(range(7), capacities, {node: random.randint(2, 3) for node in range(7)})
    builder = Builder(schema, [], random)
    return schema, {builder.extend(): random.random() for _ in range(40)}


@pytest.mark.parametrize("seed", range(3))
def test_the_patterns_are_those_of_an_exhaustive_count(seed):
    _, costs = schema_and_costs(seed)
    ranked = sorted(costs, key=costs.get)
    sample = ranked[:6] + ranked[-6:]
    subsets = {frozenset(c) for one in sample for n in (1, 2, 3) for c in combinations(one, n)}
    frequent = (edges for edges in subsets if sum(edges <= one for one in sample) >= 3)
    expected = {edges for edges in frequent if nx.is_connected(nx.Graph(list(edges)))}
    expected |= {frozenset([edge]) for one in costs for edge in one}
    assert {pattern.edges for pattern in mine(costs, extremes=6)} == expected
    assert max(map(len, expected)) == 3


def test_values_follow_the_a_law():
    assert value_of([0.1] * 5) == pytest.approx(0.5 / (1 + log(5)))
    assert value_of([-0.5] * 8) == pytest.approx(-(1 + log(4)) / (1 + log(8)))


@pytest.mark.parametrize("seed", range(3))
def test_new_and_varied_instances_obey_the_schema(seed):
    schema, costs = schema_and_costs(seed)
    builder = Builder(schema, mine(costs), Random(seed))
    for instance in [*costs, *map(builder.vary, costs)]:
        graph = nx.DiGraph(list(instance))
        assert nx.descendants(graph, 0) | {0} == set(graph)
        for node in set(graph) - {6}:
            left = schema.production[node] - sum(map(schema.capacities.get, graph.out_edges(node)))
            unused = (edge for edge in schema.leaving[node] if edge not in instance)
            assert left >= 0 and all(schema.capacities[edge] > left for edge in unused)


def test_a_pattern_counts_only_where_it_can_still_arise():
    """After a comes x, and after b comes y, which no value of single edges could say."""
    edges = [tuple(pair) for pair in ("sa", "sb", "am", "bm", "mx", "my")]
    pairs = {("am", "mx"): 1, ("am", "my"): -1, ("bm", "mx"): -1, ("bm", "my"): 1}
    patterns = [Pattern(frozenset(map(tuple, pair)), value) for pair, value in pairs.items()]
    builder = Builder(Schema("sabmxy", dict.fromkeys(edges, 1), {}), patterns, Random(0))
    drawn = [builder.extend() for _ in range(200)]
    assert sum((("a", "m") in one) == (("m", "x") in one) for one in drawn) > 185


def test_the_search_joins_parts_of_past_designs():
    past = {design("Scale", "Fit"): [1], design("Rank", "Fit", C=2): [2], design("Tree"): [9]}
    history = History(pd.DataFrame(past), pd.DataFrame({"rows": [9]}))
    situation = Situation({}, {design("Scale", "Fit"): 0.1, design("Tree"): float("inf")})
    found = pattern_search(history, situation)
    joined = {design("Scale", "Fit", C=2), design("Rank", "Fit")}
    assert design("Scale", "Fit", C=2) in found and set(found) <= {*joined, [*past][1]}
    assert found == pattern_search(history, situation)
