"""A decision tree over meta-features that says when one learner beats another."""

from collections.abc import Iterator
from functools import partial
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.tree import DecisionTreeClassifier

from kdplan.display.colours import BLUE, GREY, ORANGE
from kdplan.display.words import short
from kdplan.errors import TaskError
from kdplan.experience.analyses.analysis import Analysis
from kdplan.experience.scope import Metric, Scope

_OUTCOMES = ("a_wins", "draws", "b_wins")
_FEWEST = 4
_LARGEST = 1e37  # The tree computes in single precision.


def meta_tree(scope: Scope, metric: Metric, a: str, b: str, margin: float, depth: int) -> Analysis:
    """Return a tree's leaves as rules, and how well such a tree predicts unseen datasets."""
    numbers = isinstance(margin, Real) and isinstance(depth, Integral)
    if a == b or not (numbers and margin >= 0 and depth >= 1):
        raise TaskError("Name two different learners, a margin from 0 and a whole depth from 1.")
    scores = scope.best(metric).reindex(columns=[a, b]).dropna()
    features = scope.meta_features().reindex(scores.index).dropna(axis=1, how="all")
    if len(scores) < _FEWEST or features.empty:
        raise TaskError(
            f"A tree needs at least {_FEWEST} datasets with meta-features on which both {a} and "
            f"{b} were tried; there are {len(features.dropna(how='all'))}. Record more runs."
        )
    first, second = (metric.sign * scores[name].to_numpy() for name in (a, b))
    near = np.isclose(first, second, rtol=margin, atol=0) | np.isclose(second, first, margin, 0)
    outcome = np.where(near, 1, np.where(first > second, 0, 2))
    x = features.clip(-_LARGEST, _LARGEST).to_numpy()
    tree = DecisionTreeClassifier(
        max_depth=depth, min_samples_leaf=max(2, len(x) // 20), random_state=0
    ).fit(x, outcome)
    leaves = _leaves(tree.tree_, 0, features, outcome)
    table = pd.DataFrame(
        [(" and ".join(rule.values()) or "always", *counts) for rule, counts in leaves],
        columns=["rule", *_OUTCOMES],
    )
    verdicts = np.array([a, "draw", b])
    table.insert(1, "winner", verdicts[table[list(_OUTCOMES)].to_numpy().argmax(axis=1)])
    folds = KFold(min(10, len(x)), shuffle=True, random_state=0)
    hits = int(np.sum(cross_val_predict(tree, x, outcome, cv=folds) == outcome))
    baseline = float(np.bincount(outcome).max() / len(x))
    doubtful = stats.binomtest(hits, len(x), baseline, alternative="greater").pvalue > 0.05
    chance = "On unseen datasets the tree is not clearly better than a constant guess."
    return Analysis(
        title=f"When {short(a)} beats {short(b)}, by {metric.name}",
        table=table,
        statistics={"datasets": len(x), "accuracy": hits / len(x), "baseline": baseline},
        notes=(chance,) * bool(doubtful),
        paint=partial(_paint, table, verdicts),
        size=(6.5, 1.3 + 0.17 * len(table) * (tree.get_depth() + 1)),
    )


def _leaves(
    tree: Any, node: int, features: pd.DataFrame, outcome: Any
) -> Iterator[tuple[dict[Any, str], Any]]:
    """Yield each leaf's conditions and outcomes.

    Leaves with one verdict become one, and a tighter bound on a feature replaces the looser.
    """
    counts = np.bincount(outcome, minlength=len(_OUTCOMES))
    found = []
    if tree.children_left[node] >= 0:
        column, threshold = features.iloc[:, tree.feature[node]], tree.threshold[node]
        gaps = column.isna().to_numpy()
        below = column.clip(-_LARGEST, _LARGEST).to_numpy(np.float32).astype(float) <= threshold
        left = np.where(gaps, bool(tree.missing_go_to_left[node]), below)
        for child, rows, sign in (
            (tree.children_left[node], left, "<="),
            (tree.children_right[node], ~left, ">"),
        ):
            condition = _condition(column, sign, threshold, gaps[rows].any())
            below_it = _leaves(tree, child, features[rows], outcome[rows])
            bound = column.name, sign, np.isinf(threshold)
            found += [({bound: condition} | rule, part) for rule, part in below_it]
    yield from found if len({part.argmax() for _, part in found}) > 1 else [({}, counts)]


def _condition(column: pd.Series, sign: str, threshold: float, takes_gaps: bool) -> str:
    if np.isinf(threshold):
        return f"{column.name} is {'unknown' if takes_gaps else 'known'}"
    # The shortest number that parts these datasets as the threshold does.
    below = column.clip(-_LARGEST, _LARGEST).astype(np.float32).astype(float) <= threshold
    rounded = (float(f"{threshold:.{digits}g}") for digits in range(2, 17))
    number = next((x for x in rounded if (column <= x).equals(below)), threshold)
    test = f"{column.name} {sign} {number:.15g}"
    return f"({test} or unknown)" if takes_gaps else test


def _paint(table: pd.DataFrame, verdicts: Any, axes: Any) -> None:
    places, start = np.arange(len(table)), np.zeros(len(table))
    bars = []
    for outcome, colour in zip(_OUTCOMES, (BLUE, GREY, ORANGE), strict=True):
        bars.append(axes.barh(places, table[outcome], 0.6, start, color=colour))
        start = start + table[outcome]
    axes.set_yticks(places, table["rule"].str.replace(" and ", "\nand "))
    axes.set(ylim=(len(table) - 0.5, -0.5), xlabel="Datasets")
    axes.locator_params(axis="x", integer=True)
    names = [f"{short(verdicts[0], 30)} wins", "Draw", f"{short(verdicts[2], 30)} wins"]
    axes.figure.legend(bars, names, loc="outside lower center", ncols=3)
