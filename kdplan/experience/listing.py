"""Runs and datasets as tables, and a run's workflow as it was planned."""

import json
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd
import sqlalchemy as sa

from kdplan.errors import TaskError
from kdplan.experience import schema
from kdplan.experience.schema import runs, scores, workflows
from kdplan.experience.scope import Scope, among
from kdplan.experience.storing import ANY_METRIC
from kdplan.workflow.dag import Source, Step, Workflow, assemble
from kdplan.workflow.plumbing import plumbing

if TYPE_CHECKING:
    from kdplan.ontology.ontology import Ontology

_SHOWN = 12  # Digits of a run's key.


def list_runs(scope: Scope, limit: int | None) -> pd.DataFrame:
    """Return the runs in scope, newest first, with a column for each metric."""
    if limit is not None and not (isinstance(limit, int) and 0 <= limit < 2**63):
        raise TaskError(f"limit must be a whole number from 0, not {limit!r}.")
    newest = runs.c.finished.desc(), runs.c.id
    chosen = sa.select(runs.c.id).where(*scope.conditions)
    chosen = chosen if limit is None else chosen.order_by(*newest).limit(limit)
    query = sa.select(
        runs.c.id,
        sa.func.substr(runs.c.key, 1, _SHOWN).label("run"),
        *runs.c["finished", "dataset_id"],
        workflows.c.learner,
        workflows.c.name.label("workflow"),
        *runs.c["status", "sampled", "train_rows", "folds", "seconds", "seed", "validation"],
        runs.c.user_name.label("user"),
        runs.c.error,
    ).join_from(runs, workflows)
    table = scope.frame(query.where(runs.c.id.in_(chosen)).order_by(*newest))
    table["finished"] = pd.to_datetime(table["finished"], utc=True)
    table = table.astype({"train_rows": "Int64", "seconds": float})
    values = scope.frame(scores.select().where(ANY_METRIC, scores.c.run_id.in_(chosen)))
    wide = values.pivot(index="run_id", columns="metric", values="value")
    table = table.merge(wide, "left", left_on="id", right_index=True, suffixes=("", "_score"))
    return scope.labelled(table.drop(columns="id"))


def list_datasets(scope: Scope) -> pd.DataFrame:
    """Return the datasets, with their number of runs and their meta-features."""
    counts = sa.select(runs.c.dataset_id, sa.func.count().label("runs")).group_by(runs.c.dataset_id)
    table = scope.datasets[["label", "fingerprint"]].rename(columns={"label": "dataset"})
    table = table.join(scope.frame(counts).set_index("dataset_id"))
    features = scope.meta_features()
    table = table.merge(features, left_index=True, right_index=True, suffixes=("", "_feature"))
    return table.sort_values("dataset", ignore_index=True)


def side_by_side(scope: Scope, names: Sequence[str]) -> pd.DataFrame:
    """Return a column for each of some runs."""
    if not names:
        raise TaskError("Name the runs to compare, as in the column `run` of runs().")
    rows = [one_run(scope.connection, name) for name in names]
    scope.conditions.append(among(runs.c.id, [row.id for row in rows]))
    listed = list_runs(scope, None).set_index("run").to_dict("index")
    found = {row.key[:_SHOWN]: listed[row.key[:_SHOWN]] | _details(scope, row) for row in rows}
    order = dict.fromkeys(name for facts in found.values() for name in facts)
    return pd.DataFrame(found, index=list(order), dtype=object).dropna(how="all")


def _details(scope: Scope, run: Any) -> dict[str, Any]:
    steps, versions, feedback = schema.steps, schema.versions, schema.feedback
    settings, found = schema.parameters, dict[str, Any]()
    query = sa.select(steps.c.algorithm, *settings.c["step", "name", "value"]).order_by(
        *settings.primary_key
    )
    query = query.where(steps.c.workflow_id == run.workflow_id, steps.c.role != "plumbing")
    query = query.where(settings.c.workflow_id == run.workflow_id, settings.c.step == steps.c.step)
    for algorithm, step, name, value in scope.connection.execute(query):
        label = f"{algorithm}.{name}"
        found[f"{label} (step {step})" if label in found else label] = json.loads(value)
    query = versions.select().where(versions.c.environment_id == run.environment_id)
    found |= {f"{row.library} version": row.version for row in scope.connection.execute(query)}
    for row in scope.connection.execute(feedback.select().where(feedback.c.run_id == run.id)):
        found[f"rating by {row.user_name}"] = f"{row.rating} {row.comment}".strip()
    return found


def one_run(connection: sa.Connection, name: str) -> Any:
    """Return the row of the one run whose key begins with `name`."""
    name, found = str(name).strip().lower(), []
    if re.fullmatch(r"[0-9a-f]{4,64}", name):
        low, high = (int(name[:16].ljust(16, digit), 16) >> 1 for digit in "0f")
        query = runs.select().where(runs.c.id.between(low, high), runs.c.key.startswith(name))
        found = list(connection.execute(query.limit(2)))
    if len(found) != 1:
        raise TaskError(
            f"The database has {'several runs' if found else 'no run'} called {name!r}. "
            "Copy a value from the column `run` of runs() or of `kdplan history`."
        )
    return found[0]


def planned(connection: sa.Connection, name: str, ontology: "Ontology") -> Workflow:
    """Return the abstract workflow of a run."""
    plans, workflow = schema.plans, one_run(connection, name).workflow_id
    text = connection.scalar(sa.select(plans.c.plan).where(plans.c.workflow_id == workflow))
    if text is None:
        raise TaskError(f"Run {name} was not planned by kdplan, so it has no workflow to return.")
    plan = json.loads(text)
    steps = [
        Step(
            plumbing(iri, len(inputs)) or ontology.algorithm(iri),
            _sources(inputs),
            tuple(map(ontology.describe, outputs)),
        )
        for iri, inputs, outputs in plan["steps"]
    ]
    given = [ontology.describe(text) for text in plan["inputs"]]
    return assemble(given, steps, _sources(plan["goals"]), plan["cost"])


def _sources(pairs: list[list[int]]) -> tuple[Source, ...]:
    return tuple(Source(*pair) for pair in pairs)
