"""The recorded runs as a table of datasets by designs, which is what meta-learning reads."""

import json
from collections import defaultdict
from functools import cache
from typing import Any

import pandas as pd
import sqlalchemy as sa

from kdplan.errors import TaskError
from kdplan.experience import schema
from kdplan.experience.designs import Call, Designer
from kdplan.experience.records import HIGHER_IS_BETTER
from kdplan.experience.schema import parameters, runs, steps, tasks, workflows
from kdplan.experience.scope import Metric, Scope, among, unknown
from kdplan.knowledge import Algorithm, Description
from kdplan.metalearning.history import Design, History
from kdplan.ontology.ontology import Ontology
from kdplan.workflow.plumbing import plumbing

# A search leaves hundreds of designs on each dataset, and a history is a dense table.
_MOST_WORKFLOWS = 2_000


def history(scope: Scope, name: str, goal: str | None, ontology: Ontology) -> History:
    """Return the mean loss and seconds of each design, by the dataset's fingerprint."""
    results = _most_telling(_results(scope, _metric(scope, name), goal))
    designs = _designs(scope, results.drop_duplicates("signature"), ontology)
    listed = sorted(set(designs.values()), key=str)
    place = {design: i for i, design in enumerate(listed)}
    columns = results["signature"].map({key: place[design] for key, design in designs.items()})
    means = results.groupby(["dataset_id", columns])[["loss", "seconds"]].mean()
    ids = means.index.unique("dataset_id")
    rows = pd.Index(scope.datasets["fingerprint"].reindex(ids), name="dataset")

    def table(values: str) -> pd.DataFrame:
        wide = means[values].unstack().reindex(index=ids).to_numpy(dtype=float)
        return pd.DataFrame(wide, index=rows, columns=pd.Index(listed, dtype=object))

    features = scope.meta_features().reindex(ids).set_axis(rows)
    return History(table("loss"), features, table("seconds"))


def _metric(scope: Scope, name: str) -> Metric:
    """Return a metric, which need not have been recorded yet if it is one of kdplan's."""
    known = HIGHER_IS_BETTER | dict[str, bool](
        scope.connection.execute(schema.metrics.select()).all()
    )
    if str(name) not in known:
        raise unknown("metric", str(name), known)
    return Metric(name, known[name])


def loss_of(metric: Metric) -> Any:
    """Select a score as a loss. The scores that rise all end at 1."""
    return 1 - schema.scores.c.value if metric.higher_is_better else schema.scores.c.value


def for_goal(goal: str) -> Any:
    """Test that a run had this goal."""
    return runs.c.task_id.in_(sa.select(tasks.c.id).where(tasks.c.goal == goal))


def _results(scope: Scope, metric: Metric, goal: str | None) -> pd.DataFrame:
    """Workflows that differ only in their plumbing share a signature, and count as one."""
    keys = runs.c.dataset_id, workflows.c.signature
    query = scope.scored(
        metric,
        *keys,
        sa.func.avg(loss_of(metric)).label("loss"),
        sa.func.avg(runs.c.seconds).label("seconds"),
        sa.func.min(runs.c.workflow_id).label("workflow_id"),
        sa.func.min(runs.c.task_id).label("task_id"),
    )
    query = query.join(workflows, workflows.c.id == runs.c.workflow_id).where(~runs.c.sampled)
    if goal is not None:
        query = query.where(for_goal(goal))
    query = query.group_by(*keys).order_by(*keys)
    return scope.frame(query).astype({"loss": float, "seconds": float})


def _most_telling(results: pd.DataFrame) -> pd.DataFrame:
    """Keep the workflows that ran on most datasets, or came nearest to the top on one."""
    by_workflow = results.groupby("dataset_id")["loss"].rank().groupby(results["signature"])
    kept = (by_workflow.min() / by_workflow.size() ** 2).nsmallest(_MOST_WORKFLOWS)
    return results[results["signature"].isin(kept.index)]


def _designs(scope: Scope, examples: pd.DataFrame, ontology: Ontology) -> dict[int, Design]:
    """Return designs by signature, for the workflows that a design can stand for."""
    designer, calls = Designer(ontology), _calls(scope, examples["workflow_id"], ontology)
    texts = dict[int, str](scope.connection.execute(sa.select(*tasks.c["id", "inputs"])).all())

    @cache
    def inputs(text: str) -> list[Description]:
        try:
            return [ontology.describe(part) for part in text.split("; ") if part]
        except TaskError:  # It was recorded under another ontology.
            return []

    return {
        signature: designer.design(inputs(texts[task]), calls[workflow])
        for signature, workflow, task in examples[["signature", "workflow_id", "task_id"]]
        .to_numpy()
        .tolist()
        if workflow in calls
    }


def _calls(scope: Scope, ids: pd.Series, ontology: Ontology) -> dict[int, list[Call]]:
    """Read the steps of each workflow that is no ensemble and has the ontology's operators."""
    settings: dict[tuple[int, int], list[tuple[str, Any]]] = defaultdict(list)
    parse, algorithms = cache(json.loads), {a.iri: a for a in ontology.catalogue.algorithms}
    query = sa.select(*parameters.c["workflow_id", "step", "name", "value"])
    for row in scope.connection.execute(query.where(among(parameters.c.workflow_id, ids))):
        settings[row[0], row[1]].append((row[2], parse(row[3])))
    calls: dict[int, list[Call]] = defaultdict(list)
    aside = set()
    query = sa.select(*steps.c["workflow_id", "step", "algorithm", "iri", "operator"])
    query = query.where(among(steps.c.workflow_id, ids), steps.c.role != "plumbing")
    for id_, step, name, iri, operator in scope.connection.execute(
        query.order_by(*steps.primary_key)
    ):
        algorithm = algorithms.get(iri) or plumbing(iri, 0) or Algorithm(iri=iri or name, name=name)
        calls[id_].append((algorithm, settings[id_, step]))
        if algorithm.is_a("EnsembleAlgorithm") or algorithm.value("operator") not in (
            None,
            operator,
        ):
            aside.add(id_)
    return {id_: found for id_, found in calls.items() if id_ not in aside}
