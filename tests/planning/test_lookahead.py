"""The sharper bound starts only in hard searches, so here it is made to start at once."""

import random
from itertools import combinations

import pytest

import kdplan
from kdplan.planning import estimates

from . import ttl
from .test_enumeration import compare


@pytest.fixture
def at_once(monkeypatch):
    monkeypatch.setattr(estimates, "_EASY", 0)


def layers(rng, depth, width, makers, inputs):
    """Return each algorithm's inputs, output and cost; types are named by layer and place."""
    return [
        (
            [f"T{layer - 1}x{i}" for i in rng.sample(range(width), rng.choice(inputs))],
            f"T{layer}x{place}",
            rng.choice([1, 1, 2]),
        )
        for layer in range(1, depth + 1)
        for place in range(width)
        for _ in range(makers)
    ]


def task(folder, tools, goal, **options):
    kinds = sorted({kind for inputs, output, _ in tools for kind in (*inputs, output)})
    steps = [
        ttl.algorithm(f"A{i}", inputs, [output], notes=f"kd:cost {cost} ;")
        for i, (inputs, output, cost) in enumerate(tools)
    ]
    given = [kind for kind in kinds if kind.startswith("T0")]
    return kdplan.Task(given, goal, ontology=ttl.load(folder, ttl.kinds(*kinds), *steps), **options)


def least_cost(tools, wanted):
    """Try each set of the types of the layer before."""
    if all(kind.startswith("T0") for kind in wanted):
        return 0
    own = [tool for tool in tools if tool[1] in wanted]
    before = sorted({kind for inputs, _, _ in own for kind in inputs})
    totals = []
    for size in range(1, len(before) + 1):
        for there in map(set, combinations(before, size)):
            costs = [[c for i, made, c in own if made == w and there >= set(i)] for w in wanted]
            if all(costs):
                totals.append(sum(map(min, costs)) + least_cost(tools, there))
    return min(totals)


@pytest.mark.parametrize("seed", range(6))
def test_shared_branches_get_the_least_cost(seed, at_once, tmp_path):
    tools = layers(random.Random(seed), depth=4, width=5, makers=2, inputs=[1, 2, 2])

    assert task(tmp_path, tools, "T4x0").plan().cost == least_cost(tools, {"T4x0"})


@pytest.mark.parametrize("seed", [0, 1, 2, 3, 5])  # The oracle is quick here.
def test_no_workflow_is_lost(seed, at_once, tmp_path):
    compare(seed, tmp_path)


def test_branches_that_meet_far_upstream_need_few_partial_workflows(tmp_path, monkeypatch):
    tools = layers(random.Random(1), depth=5, width=20, makers=4, inputs=[2])
    hard = task(tmp_path, tools, "T5x0", limit=10_000)

    hard.plan()
    monkeypatch.setattr(estimates, "_EASY", 10**9)
    with pytest.raises(kdplan.LimitError):
        hard.plan()


@pytest.mark.thorough
def test_a_long_chain_does_not_exhaust_the_stack(at_once, tmp_path):
    chain = [([f"T{i}x"], f"T{i + 1}x", 1) for i in range(1100)]

    assert task(tmp_path, [*chain, (["T1100x", "T9x"], "End", 1)], "End").plan().cost == 1101
