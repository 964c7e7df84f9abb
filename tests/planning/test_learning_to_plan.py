import pytest

import kdplan
from kdplan.planning.learning import learn_order, plan_in_order

from . import oracle, ttl


def test_no_order_changes_the_least_cost(tmp_path):
    tasks = {}
    for seed in range(8):
        world = oracle.random_world(seed, costs=seed % 2)
        inputs, goals = ([k.manchester() for k in side] for side in (world.inputs, world.goals))
        if (least := oracle.least_cost(world)) is not None:
            tasks[kdplan.Task(inputs, goals, ontology=ttl.load(tmp_path, world.turtle()))] = least
    order = learn_order(list(tasks)[:4])
    assert len(set(order.values())) > 1
    for rates in (order, {shape: -rate for shape, rate in order.items()}):
        assert {task: plan_in_order(task, rates).cost for task in tasks} == tasks


def test_the_order_decides_between_equally_cheap_steps(tmp_path):
    steps = ttl.algorithm("One", "A", "C"), ttl.algorithm("Two", "AB", "C")
    ontology = ttl.load(tmp_path, ttl.kinds("A", "B", "C"), *steps)
    task = kdplan.Task(["A", "B"], "C", ontology=ontology)
    for taken, other in (("One", "Two"), ("Two", "One")):
        order = learn_order([kdplan.Task(["A", "B"], "C", ontology=ontology, costs={other: 5})])
        assert ttl.names(plan_in_order(task, order)) == [taken]
    with pytest.raises(kdplan.NoWorkflowError):
        plan_in_order(kdplan.Task("B", "C", ontology=ontology), order)
