"""What a parameter's value, or a preprocessing step, does to the score."""

import json
from functools import partial
from typing import Any

import pandas as pd
import sqlalchemy as sa
from scipy import stats

from kdplan.display.colours import GREY
from kdplan.display.words import short
from kdplan.errors import TaskError
from kdplan.experience.analyses.analysis import Analysis, draw_lines, spread
from kdplan.experience.schema import parameters, runs, scores, steps, workflows
from kdplan.experience.scope import Metric, Scope


def parameter_effect(scope: Scope, metric: Metric, algorithm: str, parameter: str) -> Analysis:
    """Average the scores on each dataset by the value of one parameter."""
    scope.check("algorithm", [algorithm], steps.c.algorithm)
    of_step = (
        parameters.c.workflow_id == steps.c.workflow_id,
        parameters.c.step == steps.c.step,
        steps.c.algorithm == algorithm,
    )
    scope.check(f"{algorithm} parameter", [parameter], parameters.c.name, *of_step)
    chosen = sa.select(*parameters.c["workflow_id", "value"]).distinct()
    settings = chosen.where(*of_step, parameters.c.name == parameter).subquery()
    keys = runs.c.dataset_id, settings.c.value
    mean, count = sa.func.avg(scores.c.value).label("score"), sa.func.count().label("runs")
    query = scope.scored(metric, *keys, mean, count).where(~runs.c.sampled)
    query = query.join(settings, settings.c.workflow_id == runs.c.workflow_id).group_by(*keys)
    table = scope.frame(query)
    if table.empty:
        raise TaskError(
            f"No run that was asked about sets {parameter} of {algorithm} and has a score for "
            f"{metric.name} on all the rows. Record some, or ask about other datasets."
        )
    values = {text: json.loads(text) for text in table["value"].unique()}
    numeric = all(type(value) in (int, float) for value in values.values())
    table["value"] = table["value"].map(values if numeric else {t: str(values[t]) for t in values})
    table["columns"] = table["dataset_id"].map(scope.meta_features("columns")["columns"])
    table = scope.labelled(table).sort_values(["dataset", "value"], ignore_index=True)
    return Analysis(
        title=f"Effect of {algorithm}'s {parameter}",
        table=table.rename(columns={"score": metric.name}).astype({"columns": "Int64"}),
        paint=partial(_paint_parameter, table, numeric, parameter, metric.name),
    )


def _paint_parameter(table: pd.DataFrame, numeric: bool, name: str, metric: str, axes: Any) -> None:
    width = table["columns"].map(" ({:,.0f} columns)".format, na_action="ignore").astype(object)
    lines = table.groupby(table["dataset"] + width.fillna("").astype(str))
    if numeric:
        spread(axes, table["value"])
    draw_lines(axes, sorted(lines, key=lambda line: -len(line[1])), "value", "score")
    axes.set(xlabel=name, ylabel=metric)


def step_effect(scope: Scope, metric: Metric, step: str, instead_of: str | None) -> Analysis:
    """Compare workflows that have a step with those whose other steps and settings are the same."""
    scope.check("algorithm", [step, *filter(None, [instead_of])], steps.c.algorithm)
    table = scope.labelled(scope.frame(_pairs(scope, metric, step, instead_of)))
    if table.empty:
        other = f"with {instead_of} in its place" if instead_of else "without it"
        raise TaskError(
            f"No workflow with {step} was also run {other} on the same dataset. Run both, or "
            "name the step that it replaces with instead_of=."
        )
    table.insert(4, "gain", metric.sign * (table["with"] - table["without"]))
    table = table.sort_values(["dataset", "learner"], ignore_index=True)
    gains = table.groupby("dataset")["gain"].mean()  # Only datasets are independent of each other.
    return Analysis(
        title=f"Effect of {step}" + (f" instead of {instead_of}" if instead_of else ""),
        table=table,
        statistics={
            "datasets": len(gains),
            "mean_gain": float(gains.mean()),
            "better": int((gains > 0).sum()),
            "worse": int((gains < 0).sum()),
            "p_value": float(stats.wilcoxon(gains).pvalue) if gains.any() else 1.0,
        },
        paint=partial(_paint_step, table, metric.name, step, instead_of),
        size=(5.5, 3.8),
    )


def _pairs(scope: Scope, metric: Metric, step: str, instead_of: str | None) -> Any:
    def total(algorithm: str | None) -> Any:
        return sa.func.sum(sa.case((steps.c.algorithm == algorithm, steps.c.signature)))

    rest = workflows.c.signature - sa.func.coalesce(total(step), 0)
    rest -= sa.func.coalesce(total(instead_of), 0)
    has_step, has_other = total(step).is_not(None), total(instead_of).is_not(None)
    sides = sa.select(*workflows.c["id", "learner"], rest.label("rest"), has_step.label("has"))
    sides = sides.join_from(workflows, steps).group_by(workflows.c.id)
    side = (sides.having(has_step != has_other) if instead_of else sides).subquery()
    with_step, without = (
        sa.func.avg(sa.case((has, scores.c.value))) for has in (side.c.has, ~side.c.has)
    )
    keys = runs.c.dataset_id, sa.func.min(side.c.learner).label("learner")
    query = scope.scored(metric, *keys, with_step.label("with"), without.label("without"))
    query = query.join(side, side.c.id == runs.c.workflow_id).where(~runs.c.sampled)
    query = query.group_by(runs.c.dataset_id, side.c.rest)
    pair = query.having(with_step.is_not(None), without.is_not(None)).subquery()
    means = (sa.func.avg(pair.c[name]).label(name) for name in ("with", "without"))
    groups = pair.c["dataset_id", "learner"]
    return sa.select(*groups, *means, sa.func.count().label("pairs")).group_by(*groups)


def _paint_step(table: pd.DataFrame, metric: str, step: str, other: str | None, axes: Any) -> None:
    draw_lines(axes, table.groupby("learner"), "without", "with", linestyle="none")
    start = table["with"].iloc[0]
    axes.axline((start, start), slope=1, color=GREY, linewidth=0.8, zorder=0)
    axes.set_aspect("equal", "datalim")
    axes.set_xlabel(f"{metric} with {short(other)}" if other else f"{metric} without it")
    axes.set_ylabel(f"{metric} with {short(step)}")
