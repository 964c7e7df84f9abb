"""An ordered list of first-order classification rules."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from kdplan.data.logic.terms import Clause
from kdplan.data.logic.theory import Theory
from kdplan.operators.base import Context, Operator, Prediction
from kdplan.operators.logic.conditions import (
    Condition,
    examples_of,
    features_of,
    rule_text,
    spell,
    with_negations,
)
from kdplan.operators.logic.coverage import coverage, roots_of
from kdplan.operators.patterns.bitsets import Floats
from kdplan.operators.patterns.covering import learn_rules
from kdplan.operators.patterns.grouping import Grouping
from kdplan.operators.patterns.rule_list import smoothed_shares
from kdplan.operators.patterns.settings import check_whole


@dataclass(frozen=True, eq=False)
class FirstOrderRules:
    """Rules in order: the first that an example meets gives its class probabilities."""

    conditions: list[list[Condition]]
    probabilities: Floats
    rules_: pd.DataFrame
    background: tuple[Clause, ...] = ()

    def __str__(self) -> str:
        shown = self.rules_[["rule", "probability", "count"]].itertuples(index=False)
        return "\n".join(f"{rule}  % {share:.0%}, {size:,} examples" for rule, share, size in shown)

    def predict_proba(self, theory: Theory) -> Floats:
        """Return the class probabilities of each example."""
        theory = theory.with_background(self.background)
        roots, first = roots_of(theory), np.zeros(len(theory), np.intp)
        for place, rule in reversed(list(enumerate(self.conditions))):
            covered = coverage(theory.index, roots, [condition.body for condition in rule])
            wanted = np.array([condition.holds for condition in rule], bool)
            first[(wanted == covered.T).all(axis=1)] = place
        return self.probabilities[first]


class FirstOrderRuleLearner(Operator):
    """Builds features, and joins them into rules by sequential covering."""

    predicts = True

    def __init__(
        self,
        max_literals: int = 4,
        max_clauses: int = 5000,
        max_conditions: int = 3,
        max_patterns: int = 15,
    ) -> None:
        self.max_literals, self.max_clauses = max_literals, max_clauses
        self.max_conditions, self.max_patterns = max_conditions, max_patterns

    def fit(self, *inputs: Any, context: Context) -> None:
        check_whole(1, max_conditions=self.max_conditions, max_patterns=self.max_patterns)
        theory = Theory.union(inputs)
        examples = examples_of(theory)
        labels, classes = examples.y, examples.classes
        assert classes is not None
        features = features_of(theory, labels, self.max_literals, self.max_clauses, context)
        conditions, bits = with_negations(features, len(labels))
        grouping = Grouping.of(examples.groups)
        rules = learn_rules(
            bits,
            labels,
            depth=self.max_conditions,
            limit=self.max_patterns - 1 if conditions else 0,
            choices=features.tried,
            lengths=np.tile(features.lengths, 2)
            * (grouping.prices(bits, labels) if grouping else 1),
        )
        chosen = [[conditions[place] for place in sorted(rule.conditions)] for rule in rules]
        counts = np.zeros((len(rules), len(classes)), np.int64)
        counts[:, : labels.max() + 1] = [rule.counts for rule in rules]
        shares = smoothed_shares(counts)
        premises, outcomes = (
            [spell(rule, theory) for rule in chosen],
            classes[shares.argmax(axis=1)],
        )
        table = {
            "rule": [rule_text(*rule, theory) for rule in zip(premises, outcomes, strict=True)],
            "count": counts.sum(axis=1),
            "probability": shares.max(axis=1),
            "target": outcomes,
            "conditions": premises,
        }
        background = theory.background(condition.body for rule in chosen for condition in rule)
        self.estimator_ = FirstOrderRules(chosen, shares, pd.DataFrame(table), background)

    def apply(self, *inputs: Any) -> Prediction:
        probabilities = self.estimator_.predict_proba(Theory.union(inputs))
        return Prediction(probabilities.argmax(axis=1), probabilities)
