"""From features to a table of gaps, and from predicted gaps to the choice of a rule."""

from typing import Any

import numpy as np
import pandas as pd

import kdplan
from kdplan_jobshop.schedules import RULES, makespans


def gap_table(features: dict[str, pd.DataFrame], *schedules: pd.DataFrame | None) -> kdplan.Table:
    """Return a row for each rule and operation, with its gap if the instances were scheduled.

    Each rule has columns of its own, which are 0 in the other's rows, so that one regressor
    holds a model of each.
    """
    blocks = [features[rule].assign(rule=1.0).add_prefix(f"{rule} ") for rule in RULES]
    columns = pd.concat(blocks, ignore_index=True).fillna(0.0)
    if schedules[0] is None:
        return kdplan.Table(columns)
    known = pd.concat(schedules, ignore_index=True)
    # The gaps of one instance explain each other, so no fold may split it.
    return kdplan.Table(columns, known["gap"].astype(float), groups=known["instance"])


class _Derived(kdplan.Operator):
    """A model that learns nothing itself, and works on the predictions of the one before it."""

    predicts = True

    def fit(self, *inputs: Any, context: kdplan.Context) -> None:
        return None


class EstimateMakespans(_Derived):
    """Predicts a row for each instance: its makespan under SPT, and under LPT."""

    def apply(self, *inputs: Any) -> kdplan.Prediction:
        predicted, instances = inputs
        operations = instances.operations()
        if len(predicted.values) != len(RULES) * len(operations):
            raise kdplan.DataError("The regressor is not one of gaps. Run on the instances alone.")
        by_rule = np.maximum(predicted.values, 0).reshape(len(RULES), len(operations))
        return kdplan.Prediction(np.column_stack([makespans(operations, gaps) for gaps in by_rule]))


class ChooseHeuristic(_Derived):
    """Predicts "SPT" or "LPT" for each instance."""

    def apply(self, *inputs: Any) -> kdplan.Prediction:
        under_spt, under_lpt = inputs[0].values.T
        return kdplan.Prediction(np.where(under_spt < under_lpt, "SPT", "LPT"))
