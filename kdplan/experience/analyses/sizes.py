"""How scores, and the make-up of the error, change with the amount of data."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import sqlalchemy as sa

from kdplan.data.cells import quote
from kdplan.display.words import short
from kdplan.errors import TaskError
from kdplan.experience.analyses.analysis import Analysis, draw_lines, spread
from kdplan.experience.schema import runs, scores, workflows
from kdplan.experience.scope import Metric, Scope

_REMEDY = "Record them with kdplan.profile(data, workflow, experience=...)."
_BANDS = 2  # Of dataset sizes, in each factor of ten.


def learning_curves(scope: Scope, metric: Metric) -> Analysis:
    """Return each workflow's score by the number of training rows, on one dataset."""
    query = sa.select(runs.c.dataset_id).where(runs.c.sampled, *scope.conditions).distinct()
    names = scope.labelled(scope.frame(query))["dataset"]
    if len(names) > 1:
        raise TaskError(f"Name one dataset. These have curves: {quote(sorted(names), 8)}.")
    # A run on all the rows continues a curve only if it was tested in the same way.
    curve = runs.c["dataset_id", "workflow_id", "validation"]
    sampled = sa.select(*curve).where(runs.c.sampled, *scope.conditions).correlate(None)
    keys = *workflows.c["learner", "name"], runs.c.train_rows
    mean = sa.func.avg(scores.c.value).label("score")
    seconds = sa.func.avg(runs.c.seconds / sa.case((runs.c.folds > 0, runs.c.folds), else_=1))
    query = scope.scored(metric, *keys, mean, seconds.label("seconds")).join(workflows)
    query = query.where(sa.tuple_(*curve).in_(sampled), runs.c.train_rows.is_not(None))
    table = scope.frame(query.group_by(*keys)).rename(columns={"name": "workflow"})
    if table.empty:
        raise TaskError(f"There are no runs on samples of the rows to draw curves from. {_REMEDY}")
    table = table.sort_values(["learner", "workflow", "train_rows"], ignore_index=True)
    return Analysis(
        title=f"Learning curves on {short(names.iloc[0])}",
        table=table.rename(columns={"score": metric.name}),
        paint=partial(_paint_curves, table, metric),
    )


def _paint_curves(table: pd.DataFrame, metric: Metric, axes: Any) -> None:
    alone = table.groupby("learner")["workflow"].transform("nunique") == 1
    curves = table.groupby(table["learner"].where(alone, table["workflow"]))
    best_first = sorted(curves, key=lambda curve: -metric.sign * curve[1]["score"].iloc[-1])
    spread(axes, table["train_rows"])
    draw_lines(axes, best_first, "train_rows", "score")
    axes.set(xlabel="Training rows", ylabel=metric.name)


def bias_variance(scope: Scope) -> Analysis:
    """Return the share of each learner's error that is bias, on datasets of like size."""
    variance = scores.alias()
    share = sa.func.avg(scores.c.value / sa.func.nullif(scores.c.value + variance.c.value, 0))
    keys = runs.c.dataset_id, workflows.c.learner, runs.c.train_rows
    query = scope.scored(Metric("bias", False), *keys, share.label("bias_share")).join(workflows)
    query = query.join(
        variance, (variance.c.run_id == runs.c.id) & (variance.c.metric == "variance")
    )
    each = scope.frame(query.group_by(*keys)).sort_values("train_rows")
    each = each.drop_duplicates(["dataset_id", "learner"], keep="last")
    each["rows"] = each["dataset_id"].map(scope.meta_features("rows")["rows"])
    each = each.dropna(subset=["bias_share", "rows"]).astype({"bias_share": float})
    if each.empty:
        raise TaskError(f"No run has its error parted into bias and variance. {_REMEDY}")
    band = np.floor(_BANDS * np.log10(each["rows"].clip(lower=1))).rename("band")
    table = each.groupby(["learner", band]).agg(
        rows=("rows", "median"), datasets=("rows", "size"), bias_share=("bias_share", "mean")
    )
    table = table.reset_index().drop(columns="band")
    return Analysis(
        title="Bias as a share of the error", table=table, paint=partial(_paint_shares, table)
    )


def _paint_shares(table: pd.DataFrame, axes: Any) -> None:
    spread(axes, table["rows"])
    draw_lines(axes, table.groupby("learner"), "rows", "bias_share")
    axes.yaxis.set_major_formatter("{x:.0%}")
    axes.set(xlabel="Rows in the dataset", ylabel="Bias / (bias + variance)", ylim=(0, 1.02))
