"""Rice's selection mapping, from an instance's features to an algorithm, and its held-out score."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.model_selection import GroupKFold

from kdplan.data.scenarios.scenario import Scenario
from kdplan.data.schema import Schema
from kdplan.errors import RunError
from kdplan.operators.base import Context, Operator

_FOLDS = 10
_LEVELS = 20


@dataclass(frozen=True, eq=False, repr=False)
class Selector:
    """Chooses an algorithm for each instance, from features in the form that it was trained on."""

    model: Any
    algorithms: list[str]
    schemas: tuple[Schema]
    levels: dict[str, list[str]]  # The commonest values of each feature that is categories.

    def __repr__(self) -> str:
        return f"<Selector among {len(self.algorithms)} algorithms>"

    def predict(self, features: Any) -> np.ndarray:
        """Return the name of an algorithm for each row, in order."""
        return self.rank(features)[:, 0]

    def rank(self, features: Any) -> np.ndarray:
        """Return for each row the names of all the algorithms, the most promising first."""
        matrix = _matrix(self.schemas[0].conform(features), self.levels)
        order = _predicted(self.model, matrix, len(self.algorithms)).argsort(axis=1, kind="stable")
        return np.array(self.algorithms, object)[order]


class BestPredictedSelection(Operator):
    """Fits a performance model, and chooses the algorithm that it expects to do best."""

    def fit(self, model: Any, scenario: Scenario, *, context: Context) -> Selector:  # type: ignore[override]
        if context.folds != 0:
            self.scores_ = _scores(scenario, _held_out_choices(model, scenario, context), context)
        fitted, levels = _fit(model, scenario.features, scenario.losses, scenario.schema)
        return Selector(fitted, scenario.losses.columns.tolist(), (scenario.schema,), levels)


def _fit(
    model: Any, features: pd.DataFrame, losses: pd.DataFrame, schema: Schema
) -> tuple[Any, dict[str, list[str]]]:
    levels = {
        name: features[name].astype("str").value_counts().index[:_LEVELS].tolist()
        for name in schema.names("categories")
    }
    return clone(model).fit(_matrix(features, levels), losses.to_numpy(float)), levels


def _matrix(features: pd.DataFrame, levels: dict[str, list[str]]) -> np.ndarray:
    marks = [features[name].astype("str") == level for name in levels for level in levels[name]]
    return np.column_stack([features.drop(columns=list(levels)).to_numpy(float), *marks])


def _predicted(model: Any, matrix: np.ndarray, algorithms: int) -> np.ndarray:
    losses = np.asarray(model.predict(matrix)) if len(matrix) else np.empty((0, algorithms))
    if losses.shape != (len(matrix), algorithms) or np.isnan(losses).any():
        raise RunError("A performance model must predict a number for each algorithm in each row.")
    return losses


def _held_out_choices(model: Any, scenario: Scenario, context: Context) -> np.ndarray:
    features, losses = scenario.features, scenario.losses
    grouped = scenario.groups is not None
    groups = pd.factorize(scenario.groups)[0] if grouped else np.arange(len(scenario))
    count = min(context.folds or _FOLDS, groups.max() + 1)
    choices = np.zeros(len(scenario), int)
    splitter = GroupKFold(count, shuffle=True, random_state=context.random_state)
    for train, test in splitter.split(choices, groups=groups):
        fitted, levels = _fit(model, features.iloc[train], losses.iloc[train], scenario.schema)
        expected = _predicted(fitted, _matrix(features.iloc[test], levels), losses.shape[1])
        choices[test] = expected.argmin(axis=1)
    context.note(
        f"The scores are from {count}-fold cross-validation"
        + " that keeps the scenario's own folds or groups whole" * grouped
        + ("." if scenario.costs is None else ", with the cost of the features added.")
    )
    return choices


def _scores(scenario: Scenario, choices: np.ndarray, context: Context) -> dict[str, float]:
    """Compare with the best algorithm overall and the best on each instance, which cost nothing."""
    charged, means = scenario.charged(choices), scenario.losses.mean()
    own, single, oracle = charged.mean(), means.min(), scenario.losses.min(axis=1).mean()
    sign = -1 if scenario.maximize else 1
    measure = scenario.measure if scenario.cutoff is None else "par10"
    scores = {measure: sign * own, "single_best": sign * single, "oracle": sign * oracle}
    if scenario.cutoff is not None:
        scores["solved"] = np.mean(charged < scenario.cutoff)
    if varies := (scenario.losses[means.idxmin()] > scenario.losses.min(axis=1)).any():
        scores["gap_closed"] = (single - own) / (single - oracle)
    advice = "" if varies and own < single else " Selecting does no better: always use that one."
    context.note(f"The single best algorithm is {means.idxmin()}.{advice}")
    return {name: float(score) for name, score in scores.items()}
