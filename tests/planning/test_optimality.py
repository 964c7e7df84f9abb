"""Three planners that share no search must agree on the least cost."""

import pytest
from pyperplan.planner import search_plan
from pyperplan.search import breadth_first_search
from unified_planning.engines import ValidationResultStatus
from unified_planning.engines.plan_validator import SequentialPlanValidator
from unified_planning.io import PDDLReader
from unified_planning.plans import ActionInstance, SequentialPlan

import kdplan
from tests.cases import briefly

from . import oracle, ttl

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")


def initial_facts(problem):
    facts = {}
    for fact, holds in problem.explicit_initial_values.items():
        if holds.is_true():
            facts.setdefault(fact.fluent().name, []).append([a.object() for a in fact.args])
    return facts


def replay(workflow, problem, labels):
    """Turn a workflow into PDDL actions, going by the facts and comments in the files alone."""
    facts, objects, calls = initial_facts(problem), {}, []

    def claim(source, candidates):
        objects[source] = min(candidates, key=lambda o: o in objects.values())

    for i, description in enumerate(workflow.inputs):
        stated = set(str(description).split(" and "))
        fitting = [o for (o,) in facts["available"] if set(labels[o.name].split(" and ")) <= stated]
        fullest = max(len(labels[o.name]) for o in fitting)
        claim((-1, i), [o for o in fitting if len(labels[o.name]) == fullest])
    for i, step in enumerate(workflow.steps):
        action = problem.action(step.algorithm.lower())
        arguments = [objects[source] for source in step.inputs]
        for port in range(len(step.outputs)):
            rows = facts[f"{action.name}-makes" + ("-2" if port else "")]
            claim((i, port), [row[-1] for row in rows if row[:-1] in ([], arguments[:1])])
            arguments.append(objects[i, port])
        values = dict(zip((p.name for p in action.parameters), arguments, strict=False))
        met = {}
        for condition in action.preconditions[0].args:
            if condition.is_fluent_exp() and condition.fluent().name == "counts-as":
                made = values[condition.arg(0).parameter().name]
                goals = [g for o, g in facts["counts-as"] if o == made and g.name != "no-goal"]
                goals = [g for g in goals if g not in met.get(made, [])]
                arguments.append(goals[0] if goals else problem.object("no-goal"))
                met.setdefault(made, []).extend(goals[:1])
        calls.append(ActionInstance(action, arguments))
    return SequentialPlan(calls)


@pytest.mark.parametrize("batch", briefly(range(20), default=[0]))
def test_least_cost_equals_fast_downward_and_exhaustive_search(batch, tmp_path):
    costs = []
    for seed in range(batch * 10, batch * 10 + 10):
        world = oracle.random_world(seed, tools=9, costs=seed % 2)
        inputs, goals = ([k.manchester() for k in side] for side in (world.inputs, world.goals))
        task = kdplan.Task(inputs, goals, ontology=ttl.load(tmp_path, world.turtle()))
        least = oracle.least_cost(world)
        if least is None:
            for planner in (None, "fast-downward"):
                with pytest.raises(kdplan.NoWorkflowError):
                    task.plan(planner)
            continue
        ours, theirs = task.plan(), task.plan("fast-downward")
        assert ours.cost == theirs.cost == least, seed

        paths = [str(path) for path in task.to_pddl(tmp_path)]
        problem = PDDLReader().parse_problem(*paths)
        labels = {}
        for line in (tmp_path / "problem.pddl").read_text().splitlines():
            if " ; " in line:
                names, label = line.split(" - ")[0], line.split(" ; ")[1]
                labels |= dict.fromkeys(names.lower().split(), label)
        for workflow in (ours, theirs):
            verdict = SequentialPlanValidator().validate(problem, replay(workflow, problem, labels))
            assert verdict.status == ValidationResultStatus.VALID, seed
        if not seed % 2:
            assert len(search_plan(*paths, breadth_first_search, None)) == least, seed
        costs.append(least)
    assert max(costs) > 1
