"""Learn planning costs from the recorded runs, their ratings and their users."""

import json
from collections.abc import Iterator

import numpy as np
import pandas as pd
import sqlalchemy as sa

from kdplan.errors import TaskError
from kdplan.experience import schema
from kdplan.experience.history import for_goal, loss_of
from kdplan.experience.schema import plans, runs, steps, tasks, workflows
from kdplan.experience.scope import Scope, among
from kdplan.knowledge import Algorithm
from kdplan.metalearning import transitions
from kdplan.metalearning.history import Situation
from kdplan.metalearning.transitions import Costs, Edge
from kdplan.ontology.ontology import Ontology
from kdplan.workflow.plumbing import AVERAGE

_MOST_PLANS = 2_000


def learned_costs(
    scope: Scope,
    situation: Situation,
    goal: str,
    metric: str | None,
    prefer: str | None,
    user: str,
    ontology: Ontology,
) -> Costs:
    """Return costs under which the cheapest workflow is the likeliest to please a user."""
    transitions.check_preference(prefer)
    scope.check("goal", [goal], tasks.c.goal)
    scope.conditions.append(for_goal(goal))
    algorithms = {algorithm.iri: algorithm for algorithm in ontology.catalogue.algorithms}
    table = _runs(scope, metric)
    features = scope.meta_features().reindex(table["dataset"].unique())
    ratings = scope.frame(sa.select(*schema.feedback.c["run_id", "user_name", "rating"]))
    ratings.columns = pd.Index(["run", "rater", "rating"])
    by_user = transitions.authority(table, ratings)
    by_user *= transitions.user_kernel(table, features, situation, user)
    by_dataset = pd.Series(transitions.dataset_kernel(features, situation), features.index)
    weights = (
        table["dataset"].map(by_dataset)
        * _performance(table, _readability(scope, algorithms, prefer), prefer)
        * table["run"].map(transitions.feedback(ratings, user)).fillna(1)
        * table["user"].map(by_user)
    )
    heaviest = weights.groupby(table["plan"]).sum().nlargest(_MOST_PLANS)
    weighted = ((edges, heaviest[id_]) for id_, edges in _edges(scope, heaviest.index, algorithms))
    if not (costs := transitions.transition_costs(weighted, len(algorithms))):
        raise TaskError(
            f"No scored run for {goal} was planned by kdplan with this ontology. Record some "
            "with run(..., experience=), or pass the ontology that they used."
        )
    return costs | transitions.preference_costs(algorithms.values(), prefer)


def _runs(scope: Scope, metric_name: str | None) -> pd.DataFrame:
    metric = scope.metric(metric_name)
    query = scope.scored(
        metric,
        runs.c.id.label("run"),
        runs.c.dataset_id.label("dataset"),
        runs.c.workflow_id.label("plan"),
        workflows.c.signature.label("workflow"),
        runs.c.user_name.label("user"),
        loss_of(metric).label("loss"),
        runs.c.seconds,
    )
    query = query.join(workflows, workflows.c.id == runs.c.workflow_id).where(~runs.c.sampled)
    # A search's final average would take the votes of its members, and cannot be planned.
    averages = sa.select(steps.c.workflow_id).where(steps.c.iri == AVERAGE)
    query = query.where(runs.c.workflow_id.not_in(averages))
    table = scope.frame(query.order_by(runs.c.finished, runs.c.id))
    if table.empty:
        raise TaskError("Every such run was on a sample. Record some with run(..., experience=).")
    return table.astype({"loss": float, "seconds": float})


def _readability(scope: Scope, algorithms: dict[str, Algorithm], prefer: str | None) -> pd.Series:
    """Return by workflow id how readable it is, where that is asked for and less than fully."""
    levels = {iri: transitions.readability([a]) for iri, a in algorithms.items()}
    dim = [iri for iri, level in levels.items() if level < 2 and prefer == "readable"]
    found = scope.frame(sa.select(*steps.c["workflow_id", "iri"]).where(steps.c.iri.in_(dim)))
    return found["iri"].map(levels).groupby(found["workflow_id"]).min()


def _performance(table: pd.DataFrame, readable: pd.Series, prefer: str | None) -> np.ndarray:
    columns = table["loss"], table["seconds"], table["plan"].map(readable).fillna(2).astype(int)
    losses, seconds, levels = (column.to_numpy()[None] for column in columns)
    weights = np.zeros(len(table))
    for own in table.groupby("dataset").indices.values():
        disliked = transitions.dislikes(losses[:, own], seconds[:, own], levels[:, own], prefer)
        weights[own] = transitions.performance(disliked)[0]
    return weights


def _edges(
    scope: Scope, ids: pd.Index, algorithms: dict[str, Algorithm]
) -> Iterator[tuple[int, list[Edge]]]:
    """Yield the edges of each abstract workflow whose algorithms the ontology has."""
    query = plans.select().where(among(plans.c.workflow_id, ids)).order_by(plans.c.workflow_id)
    for id_, text in scope.connection.execute(query):
        plan = json.loads(text)
        iris = [iri for iri, _, _ in plan["steps"]]
        if all(iri in algorithms for iri in iris):
            wiring = [sources for _, sources, _ in plan["steps"]]
            yield id_, transitions.edges_of(iris, wiring, plan["goals"])
