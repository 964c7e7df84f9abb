import random
from itertools import islice

import pytest

import kdplan
from tests.cases import briefly

from . import oracle, ttl


def random_options(world, rng):
    names = [*world.tools, *oracle.FAMILIES * 2]
    ports = [kind for tool in world.tools.values() for kind in tool.inputs]

    def some(count):
        return tuple(rng.choice(names) for _ in range(count))

    choices = {
        "use": rng.choice([some(1), some(2), (rng.choice(ports),)]),
        "avoid": rng.choice([(rng.choice([*world.tools]),), (rng.choice(ports),)]),
        "before": [some(2)],
        "feeds": [some(2)],
        "method": [some(rng.randint(1, 3)) for _ in range(rng.randint(1, 2))],
        "use_all_inputs": True,
        "allow_redundant": True,
    }
    return {key: choices[key] for key in rng.sample(sorted(choices), rng.choice([1, 1, 2]))}


def as_task(world, options, ontology, method, **more):
    arguments = options | more
    for key in {"use", "avoid"} & set(options):
        arguments[key] = [n if isinstance(n, str) else n.manchester() for n in options[key]]
    if "method" in options:
        arguments["method"] = method
    inputs, goals = ([kind.manchester() for kind in side] for side in (world.inputs, world.goals))
    return kdplan.Task(inputs, goals, ontology=ontology, **arguments)


def method_turtle(name, variants):
    return ttl.kinds(name, under=["kd:Method"]) + "".join(
        f":{name}v{i} rdfs:subClassOf :{name} ; kd:subTasks ( :{' :'.join(variant)} ) .\n"
        for i, variant in enumerate(variants)
    )


def shapes(workflows):
    return [
        oracle.canonical([(step.algorithm, step.inputs) for step in w.steps], w.goals)
        for w in workflows
    ]


def compare(seed, folder, most=3):
    world, rng = oracle.random_world(seed, extras=seed % 2), random.Random(seed)
    trials = [{}, *(random_options(world, rng) for _ in range(4))]
    methods = [method_turtle(f"M{i}", trial.get("method", ())) for i, trial in enumerate(trials)]
    ontology = ttl.load(folder, world.turtle(), *methods)
    total = 0
    for i, options in enumerate(trials):
        expected = oracle.Judge(world, options).workflows(most)
        found = list(as_task(world, options, ontology, f"M{i}", max_steps=most).workflows())
        assert sorted(shapes(found)) == sorted(expected), options
        assert [w.cost for w in found] == sorted(len(w.steps) for w in found)
        if "allow_redundant" not in options:
            unbounded = as_task(world, options, ontology, f"M{i}").workflows()
            assert set(islice(unbounded, len(found))) == set(found), options
        total += len(found)
    return total


@pytest.mark.parametrize("batch", briefly(range(8), default=[1]))
def test_workflows_equal_an_exhaustive_enumeration(batch, tmp_path):
    counts = [compare(seed, tmp_path) for seed in range(batch * 10, batch * 10 + 10)]
    assert sum(counts) > 50


@pytest.mark.parametrize("seed", [1003, 1005, 1006, 1007, 1008, 1010])  # The oracle is quick here.
def test_longer_workflows_equal_an_exhaustive_enumeration(seed, tmp_path):
    assert compare(seed, tmp_path, most=4)


@pytest.mark.parametrize("seed", briefly(range(20), default=range(5, 14)))
def test_step_and_edge_costs_order_the_same_workflows(seed, tmp_path):
    world, rng = oracle.random_world(seed, costs=True), random.Random(seed)
    starts, ends = ([*oracle.FAMILIES, other] for other in ("input", "goal"))
    edges = {(a, b): rng.randint(seed % 3, 9) for a in starts for b in ends}
    named = {(rng.choice([*world.tools]), rng.choice([*world.tools])): 0 for _ in range(seed % 9)}
    ontology = ttl.load(tmp_path, world.turtle())

    task = as_task(world, {}, ontology, None, max_steps=3, edge_costs=edges, costs=named)
    found = list(task.workflows())

    def price(steps, goals):
        tools = [world.tools[name] for name, _ in steps]
        links = [(s, tools[i].name, tools[i].family) for i, (_, ss) in enumerate(steps) for s in ss]
        links += [(source, "", "goal") for source in goals]
        return sum(tool.cost for tool in tools) + sum(
            edges["input", family]
            if s < 0
            else named.get((tools[s].name, name), edges[tools[s].family, family])
            for (s, _), name, family in links
        )

    expected = oracle.Judge(world, {}).workflows(3)
    assert set(shapes(found)) == expected
    assert [w.cost for w in found] == sorted(price(*dag) for dag in expected)
    assert [w.cost for w in found] == [price(*dag) for dag in shapes(found)]
    unbounded = as_task(world, {}, ontology, None, edge_costs=edges, costs=named).workflows()
    if found:
        cheapest = next(unbounded)
        assert cheapest.cost == price(*shapes([cheapest])[0]) <= found[0].cost
