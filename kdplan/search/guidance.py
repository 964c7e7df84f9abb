"""Between workflows and designs: what a past workflow chose, and the same choices on new data."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

import numpy as np
import pandas as pd

from kdplan.execution.branches import KINDS, kinds_in
from kdplan.experience.designs import Designer
from kdplan.expressions import local_name
from kdplan.knowledge import Algorithm, Value
from kdplan.metalearning import transitions
from kdplan.metalearning.history import Design, History, Situation
from kdplan.ontology.load import or_bundled
from kdplan.ontology.ontology import Ontology
from kdplan.planning.domain import Domain
from kdplan.planning.problem import Problem
from kdplan.planning.repair import around, essential
from kdplan.planning.task import Task
from kdplan.search.suitability import Suitability, at_plain_cost
from kdplan.workflow.dag import Workflow
from kdplan.workflow.plumbing import JOIN, SELECT

_MOST_SHAPES = 30  # Each is planned for the task.
_designer = lru_cache(maxsize=4)(Designer)


def design_of(workflow: Workflow, ontology: Ontology | None = None) -> Design:
    """Return a workflow's learner, optional steps, unusual preparation and unusual settings."""
    calls = [(s.spec, s.parameters) for s in workflow.steps if s.iri not in (SELECT, JOIN)]
    return _designer(or_bundled(ontology)).design(workflow.inputs, calls)


def parameters_of(design: Design) -> dict[str, dict[str, Value]]:
    """Return a design's settings as `bind` takes them."""
    parameters: dict[str, dict[str, Value]] = {}
    for algorithm, keyword, value in design.settings:
        parameters.setdefault(algorithm, {})[keyword] = value
    return parameters


def replan(design: Design, make_task: Callable[..., Task]) -> Workflow | None:
    """Repair a design for a task: keep what applies, and add what is missing.

    An algorithm is dropped if it is unknown, avoided, impossible, or has no columns to work on.
    Without its learner there is no workflow.
    """
    return repaired(design, _by_suitability(make_task()))


def repaired(design: Design, problem: Problem) -> Workflow | None:
    """Do as `replan` does, with the problem's own costs for what is added."""
    found = [_algorithm(problem.ontology, name) for name in design.algorithms]
    chosen = [algorithm for algorithm in found if algorithm is not None]
    learners = essential(problem, chosen)
    if not learners or None in found[found.index(learners[-1]) :]:
        return None
    workflow = _with_most(problem, chosen, learners)
    while workflow and (idle := [a for a in _idle(workflow) if a in chosen and a not in learners]):
        chosen = [algorithm for algorithm in chosen if algorithm not in idle]
        workflow = _with_most(problem, chosen, learners)
    return workflow and at_plain_cost(workflow)


def readable(design: Design, ontology: Ontology) -> int:
    """Say how well a person can read a design's model: 2 at a glance, 1 with effort, or 0."""
    found = [_algorithm(ontology, name) for name in design.algorithms]
    return 0 if None in found else transitions.readability(filter(None, found))


def preferred(history: History, prefer: str | None, ontology: Ontology) -> History:
    """Return a history in which a loss also tells how slow, or how unreadable, the design is."""
    losses = history.losses
    seconds = losses * np.nan if history.seconds is None else history.seconds
    levels = np.array([readable(design, ontology) for design in losses.columns], int)
    disliked = transitions.dislikes(losses.to_numpy(float), seconds.to_numpy(float), levels, prefer)
    return replace(history, losses=pd.DataFrame(disliked, losses.index, losses.columns))


def learned_costs(
    history: History,
    situation: Situation,
    make_task: Callable[..., Task],
    prefer: str | None = None,
) -> transitions.Costs:
    """Return costs for the task, under which workflows like the past winners come first."""
    problem = _by_suitability(make_task())
    ontology = problem.ontology
    votes = transitions.performance(preferred(history, prefer, ontology).losses.to_numpy())
    weights = pd.Series(transitions.dataset_kernel(history.features, situation) @ votes)
    shapes = pd.Series([Design(design.algorithms) for design in history.losses], dtype=object)
    weighted = []
    for design, weight in weights.groupby(shapes, sort=False).sum().nlargest(_MOST_SHAPES).items():
        if workflow := repaired(design, problem):
            iris, wiring = zip(*((step.iri, step.inputs) for step in workflow.steps), strict=True)
            weighted.append((transitions.edges_of(iris, wiring, workflow.goals), weight))
    algorithms = ontology.catalogue.algorithms
    costs = transitions.transition_costs(weighted, len(algorithms))
    return costs | transitions.preference_costs(algorithms, prefer)


def _by_suitability(task: Task) -> Problem:
    return Suitability(task, lambda algorithm: bool(algorithm.value("operator"))).problem


def _algorithm(ontology: Ontology, name: str) -> Algorithm | None:
    terms = ontology.named(name, "algorithm")
    action = Domain.of(ontology).by_iri.get(terms[0].iri) if len(terms) == 1 else None
    return action.spec if action else None


def _with_most(
    problem: Problem, chosen: list[Algorithm], learners: list[Algorithm]
) -> Workflow | None:
    """Plan with all the chosen algorithms or, failing that, add to the learners each that fits."""
    if (workflow := around(problem, chosen)) or len(chosen) == len(learners):
        return workflow
    kept, workflow = learners, around(problem, learners)
    for extra in (a for a in reversed(chosen) if workflow and a not in learners):
        more = [algorithm for algorithm in chosen if algorithm in kept or algorithm is extra]
        if len(more) < len(chosen) and (fuller := around(problem, more)):
            kept, workflow = more, fuller
    return workflow


def _idle(workflow: Workflow) -> list[Algorithm]:
    """Return the algorithms of the steps that find none of their kind of column."""
    return [
        step.spec
        for step in workflow.steps
        if (kind := local_name(str(step.spec.value("worksOn") or ""))) in KINDS
        and kind not in kinds_in(workflow.description(step.inputs[0]))
    ]
