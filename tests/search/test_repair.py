from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import kdplan
from kdplan.search.diagnosis import diagnose_failure
from kdplan.search.proposals import Proposer
from kdplan.search.trial import TOO_SLOW, Trial

from .conftest import curved


def repairs(result, diagnosis):
    return [c for c in result.candidates if c.origin == f"repair: {diagnosis}"]


def has(candidate, family):
    return any(step.spec.is_a(family) for step in candidate.workflow.steps)


def test_imbalance_becomes_class_weighting_and_wins():
    table, amount = curved(400)
    rare = amount + np.random.default_rng(1).normal(0, 2, 400) > 4.5
    options = {"metric": "balanced_accuracy", "max_evaluations": 6, "folds": 2}
    result = kdplan.run(table, "Classifier", target=rare, **options)

    repaired = repairs(result, "imbalanced")
    plain = [c.scores["balanced_accuracy"] for c in result.candidates[:4]]
    assert repaired and all(has(candidate, "ClassWeighting") for candidate in repaired)
    assert result.scores["balanced_accuracy"] > max(plain) + 0.05


def test_a_table_wider_than_long_becomes_a_need_for_fewer_columns():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(50, 120))).add_prefix("x")
    options = {"use": ["TunedRidge"], "max_evaluations": 5, "folds": 2}
    result = kdplan.run(table, "Regressor", target=table["x0"] + random.random(50), **options)

    (repaired,) = repairs(result, "too wide")
    assert has(repaired, "SelectionAlgorithm") or has(repaired, "ReductionAlgorithm")


def test_margins_become_probabilities_where_the_metric_needs_them():
    table, amount = curved(80)
    options = {"use": ["SVC"], "metric": "log_loss", "max_evaluations": 5, "folds": 2}
    result = kdplan.run(table, "Classifier", target=amount > 1, **options)

    assert has(repairs(result, "no probabilities")[0], "CalibrationAlgorithm")
    assert result.scores["log_loss"] < result.baseline["log_loss"]


def test_a_model_that_loses_to_a_constant_is_diagnosed_as_overfitted():
    table, _ = curved(60)
    noise = np.random.default_rng(2).normal(size=60)
    options = {"use": ["DecisionTreeRegressor"], "parameters": {"min_samples_leaf": 1}, "folds": 2}
    result = kdplan.run(table, "Regressor", target=noise, max_evaluations=5, **options)

    assert repairs(result, "overfitted")


@pytest.mark.parametrize(("slow", "culprit"), [("IterativeImputer", True), ("Ridge", False)])
def test_a_slow_step_is_blamed_unless_it_is_the_learner(slow, culprit):
    table, amount = curved(30)
    data = kdplan.read(table, target=amount)
    plan = kdplan.plan([data], ["Regressor"], use=["IterativeImputer", "Ridge"])
    workflow = kdplan.instantiate(plan)
    seconds = tuple(9.0 if step.algorithm == slow else 0.1 for step in workflow.steps)

    found = diagnose_failure(Trial(plan, workflow, dropped=TOO_SLOW, step_seconds=seconds), {})

    assert (found and found.culprit.name) == (slow if culprit else None)


def test_a_design_with_a_slow_step_is_planned_again_without_it(monkeypatch):
    def review(proposer, trial, baseline, leads):
        """Report the first candidate that scales as dropped, with its time spent on that."""
        scales = [step.spec.is_a("ScalingAlgorithm") for step in trial.workflow.steps]
        if any(scales) and not slow:
            slow.append(trial)
            dropped = replace(trial, scores={}, dropped=TOO_SLOW, step_seconds=tuple(scales))
            real(proposer, dropped, baseline, leads)

    slow, real, (table, amount) = [], Proposer.review, curved(40)
    monkeypatch.setattr(Proposer, "review", review)
    options = {"use": ["TunedRidge"], "max_evaluations": 5, "folds": 2}

    (repaired,) = repairs(kdplan.run(table, "Regressor", target=amount, **options), "too slow")

    before, after = ({step.spec for step in each.workflow.steps} for each in (slow[0], repaired))
    ((old,), (new,)) = before - after, after - before
    assert old.is_a("ScalingAlgorithm") and new.is_a("ScalingAlgorithm") and repaired.scores
