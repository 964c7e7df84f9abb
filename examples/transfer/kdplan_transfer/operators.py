"""The steps of transfer.ttl."""

from typing import Any

import numpy as np

from kdplan import Context, DataError, Operator, Prediction, logic
from kdplan.logic import Theory
from kdplan_transfer.domains import SourceDomain
from kdplan_transfer.mapping import map_rules
from kdplan_transfer.revision import revise
from kdplan_transfer.rules import Evidence, WeightedRules


class _MakesRules(Operator):
    """Learns rules, and hands on the same ones when the workflow predicts."""

    rules_: WeightedRules

    def apply(self, *inputs: Any) -> WeightedRules:
        return self.rules_


class SourceRuleLearner(_MakesRules):
    def __init__(self, max_literals: int = 3) -> None:
        self.max_literals = max_literals

    def fit(self, *inputs: Any, context: Context) -> WeightedRules:
        (source,) = inputs
        if not isinstance(source, SourceDomain):
            raise DataError("Fitting needs the source too. Pass a list of the target and source.")
        self.rules_ = _learned(source.theory, None, self.max_literals, context)
        return self.rules_


class PredicateMapping(_MakesRules):
    def fit(self, *inputs: Any, context: Context) -> WeightedRules:
        target, rules = inputs
        self.rules_ = map_rules(rules, Evidence(target))
        if not self.rules_.rules:
            context.note("No rule of the source suits the target, so learning starts from none.")
        return self.rules_


class RuleRevision(Operator):
    """Revises the rules at its second port. With only one port, it learns from scratch."""

    predicts = True

    def __init__(self, max_literals: int = 3) -> None:
        self.max_literals = max_literals

    def fit(self, *inputs: Any, context: Context) -> None:
        target, start = (*inputs, None)[:2]
        self.estimator_ = _learned(target, start, self.max_literals, context)

    def apply(self, *inputs: Any) -> Prediction:
        chances = self.estimator_.chances(inputs[0])
        return Prediction((chances > 0.5).astype(np.intp), np.column_stack([1 - chances, chances]))


def _learned(
    theory: Theory, start: WeightedRules | None, max_literals: int, context: Context
) -> WeightedRules:
    evidence = Evidence(theory)
    priors = dict(zip(start.rules, start.weights, strict=True)) if start else {}
    features = logic.features(theory, max_literals=max_literals, context=context)
    return evidence.model(revise(priors, evidence, *features), start.mapping if start else {})
