"""Average ranks, with the Friedman test and Nemenyi's critical difference (Demšar, 2006)."""

from functools import partial
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from kdplan.data.cells import quote
from kdplan.display.colours import BLUE, GREY
from kdplan.display.words import count, short
from kdplan.errors import TaskError
from kdplan.experience.analyses.analysis import Analysis
from kdplan.experience.schema import workflows
from kdplan.experience.scope import Metric, Scope

_MOST_SHOWN = 60


def average_ranks(scope: Scope, metric: Metric, by: str, alpha: float) -> Analysis:
    """Rank learners, or workflows, on each dataset where all of them were tried."""
    if by not in ("learner", "workflow"):
        raise TaskError(f"by must be 'learner' or 'workflow', not {by!r}.")
    if not (isinstance(alpha, Real) and 0 < alpha < 1):
        raise TaskError(f"alpha must be between 0 and 1, not {alpha!r}.")
    tried = scope.best(metric, workflows.c.learner if by == "learner" else workflows.c.name)
    if scope.learners is not None and by == "learner":
        scores = tried.reindex(columns=scope.learners).dropna()
    else:
        scores = tried[_widely_tried(tried)].dropna()
    n, k = scores.shape
    if n < 1 or k < 2:
        raise TaskError(
            f"Ranking needs two {by}s that were tried on the same dataset, on all its rows, with "
            f"a score for {metric.name}. Record more runs, or name other learners."
        )
    ranks = stats.rankdata(-metric.sign * scores.to_numpy(), axis=1)
    quantile = stats.studentized_range.ppf(1 - alpha, k, np.inf)
    critical = float(quantile * np.sqrt(k * (k + 1) / (12 * n)))
    statistic = friedman(ranks)
    p_value = float(stats.chi2.sf(statistic, k - 1))
    table = pd.DataFrame({by: scores.columns, "rank": ranks.mean(axis=0)})
    table["wins"] = (ranks == ranks.min(axis=1, keepdims=True)).sum(axis=0)
    table["failures"] = np.isinf(scores).sum().to_numpy()
    table[metric.name] = scores.where(np.isfinite(scores)).mean().to_numpy()
    table["behind_best"] = (table["rank"] - table["rank"].min() > critical) & (p_value < alpha)
    table = table.sort_values(["rank", by], ignore_index=True)
    return Analysis(
        title=f"Average rank by {metric.name} on {count(n, 'dataset')}",
        table=table,
        statistics={
            "datasets": n,
            "friedman": statistic,
            "p_value": p_value,
            "critical_difference": critical,
        },
        notes=_left_out(tried, scores, by),
        paint=partial(_paint, table.head(_MOST_SHOWN), critical, alpha),
        size=(6.5, 1.3 + 0.19 * min(k, _MOST_SHOWN)),
    )


def friedman(ranks: Any) -> float:
    """Return Friedman's chi-square, corrected for ties, from a row of ranks for each dataset."""
    centred = ranks - ranks.mean()
    spread = (centred**2).sum()
    return float((ranks.shape[1] - 1) * (centred.sum(axis=0) ** 2).sum() / spread) if spread else 0


def _widely_tried(scores: pd.DataFrame) -> pd.Index:
    """Drop the rarest columns until those left have a quarter of the datasets in common."""
    known = scores.notna()
    order = known.sum().sort_values(ascending=False, kind="stable").index
    in_common = known[order].cummin(axis=1).sum()
    enough = max(len(scores) / 4, min(2, in_common.max()))
    return order[: max(2, (in_common >= enough).sum())]


def _left_out(tried: pd.DataFrame, kept: pd.DataFrame, by: str) -> tuple[str, ...]:
    notes = []
    if rare := sorted(set(tried.columns) - set(kept.columns)):
        notes.append(f"Left out, as tried on too few of the same datasets: {quote(rare, 8)}.")
    if missing := len(tried) - len(kept):
        notes.append(f"Left out {missing:,} of the datasets, where some {by} was not tried.")
    return tuple(notes)


def _paint(table: pd.DataFrame, critical: float, alpha: float, axes: Any) -> None:
    places, best = np.arange(len(table)), table["rank"].min()
    label = f"Within the critical difference of the best ({critical:.2f}, alpha {alpha:g})"
    axes.axvspan(best, best + critical, color=BLUE, alpha=0.1, linewidth=0, label=label)
    axes.scatter(table["rank"], places, color=np.where(table["behind_best"], GREY, BLUE), zorder=3)
    axes.set_yticks(places, map(short, table.iloc[:, 0]))
    axes.set(ylim=(len(table) - 0.5, -0.5), xlabel="Average rank (1 is best)")
    axes.grid(axis="y", color="#eceef1")
    axes.figure.legend(loc="outside lower right")
