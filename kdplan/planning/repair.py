"""Plan around some chosen algorithms: the planner supplies whatever else they need."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from kdplan.errors import LimitError
from kdplan.expressions import KD
from kdplan.knowledge import Algorithm
from kdplan.planning.collector import uncollected
from kdplan.planning.constraints import Avoid, Constraint, Follows, Use
from kdplan.planning.domain import Action
from kdplan.planning.graph import Graph
from kdplan.planning.problem import Problem
from kdplan.planning.search import workflows
from kdplan.workflow.dag import Workflow

# Partial workflows to try. A plan takes a few dozen; proving that there is none can take long.
_PATIENCE = 2_000


def around(problem: Problem, chosen: Sequence[Algorithm]) -> Workflow | None:
    """Return a cheapest workflow with all of these and no rival learner, if one is soon found.

    Optional algorithms keep their order. Ports decide where the others stand.
    """
    constraints: list[Constraint] = [Use(f"use {a.name}", frozenset([a.iri])) for a in chosen]
    optional = tuple(frozenset([a.iri]) for a in chosen if a.values("benefits"))
    if len(optional) > 1 and problem.demands.variants == 1:
        constraints.append(Follows("keep the optional steps in order", (optional,)))
    constraints.append(Avoid("have no other learner", _rivals(problem, chosen)))
    with suppress(LimitError):
        narrowed = replace(problem, constraints=(*problem.constraints, *constraints))
        graph = uncollected(Graph, narrowed)
        needed = (need.steps for need in narrowed.demands.needs if need.variant is None)
        if all(graph.family(family) for family in needed if family):
            return uncollected(next, workflows(graph, _PATIENCE), None)
    return None


def essential(problem: Problem, chosen: Sequence[Algorithm]) -> list[Algorithm]:
    """Return the algorithms that make a mining result and are not optional, or else the last."""
    mined = problem.domain.logic.clauses(KD + "MiningResult")
    firm = [algorithm for algorithm in chosen if not algorithm.values("benefits")]
    return [a for a in firm if _makes(problem.domain.by_iri[a.iri], mined)] or firm[-1:]


def _rivals(problem: Problem, chosen: Sequence[Algorithm]) -> frozenset[str]:
    """Return the other learners that could meet a goal which a chosen algorithm meets."""
    domain, iris = problem.domain, {algorithm.iri for algorithm in chosen}
    mined = domain.logic.clauses(KD + "MiningResult")
    goals = [g for g in problem.wanted if any(_makes(domain.by_iri[iri], g) for iri in iris)]
    return frozenset(
        action.spec.iri
        for action in domain.actions
        if action.spec.iri not in iris
        and any(_makes(action, goal) for goal in goals)
        and _makes(action, mined)
        and not any(problem.ontology.state(p.type).meets(mined) for p in action.spec.inputs)
    )


def _makes(action: Action, kind: tuple[int, ...]) -> bool:
    return any(state.meets(kind) for options in action.effect.on(None) for state in options)
