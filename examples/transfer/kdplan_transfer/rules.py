"""Weighted rules about one target, and how well they explain some labels.

The log odds of an example are a bias plus the weights of the rules that it meets. That is what a
Markov logic network says of a target whose other predicates are all observed, if a rule counts
once however many of its groundings are true.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from scipy.special import expit

from kdplan import DataError, logic
from kdplan.logic import Body, Mode, Theory

Rule: TypeAlias = tuple[Body, ...]  # Parts, which share only the variables of the head.

# A weight's prior is normal, around the weight in the source or else around 0.
VARIANCE = 2**2
_BIAS_VARIANCE = 10**2
# The source's weights may also be off by a common factor, as they are if the target is noisier.
_SCALE_VARIANCE = 0.5**2


@dataclass(frozen=True, eq=False)
class WeightedRules:
    """Rules with their weights, and the language that they are written in."""

    rules: list[Rule]
    weights: list[float]
    bias: float
    head: Mode
    modes: tuple[Mode, ...]
    rules_: pd.DataFrame  # The same as text, with the bias last.
    mapping: dict[str, str] = field(
        default_factory=dict
    )  # The likeliest, by literal of the source.

    def __str__(self) -> str:
        rows = self.rules_[["weight", "rule"]].itertuples(index=False)
        return "\n".join(f"{weight:+6.2f}  {rule}" for weight, rule in rows)

    def chances(self, theory: Theory) -> Any:
        """Return each example's probability of being positive."""
        return expit(self.bias + Coverage(theory).of(self.rules) @ self.weights)


class Coverage:
    """Which examples of a theory meet which rules. Each part is solved once."""

    def __init__(self, theory: Theory) -> None:
        self.theory, self.parts = theory, dict[Body, Any]()

    def of(self, rules: list[Rule]) -> Any:
        """Return a column of truth values for each rule."""
        if new := list({part: 0 for rule in rules for part in rule if part not in self.parts}):
            self.parts.update(zip(new, logic.coverage(self.theory, new), strict=True))
        met = np.ones((len(rules), len(self.theory)), bool)
        for row, rule in zip(met, rules, strict=True):
            for part in rule:
                row &= self.parts[part]
        return met.T


class Fit(NamedTuple):
    score: float  # The log posterior, but for a constant.
    bias: float
    weights: Any


class Evidence(Coverage):
    """A theory's labelled examples."""

    def __init__(self, theory: Theory) -> None:
        super().__init__(theory)
        self.labels, self.classes = logic.labels(theory)
        if len(self.classes) != 2:
            raise DataError(
                f"Weighted rules need two classes, but the examples of {theory.name} have "
                f"{len(self.classes)}. Give positive and negative examples."
            )

    def fit(self, priors: Mapping[Rule, float]) -> Fit:
        """Return the most probable weights for some rules, given the mean of each one's prior."""
        met = self.of(list(priors))
        # Examples that meet the same rules are one row with counts, so the rest costs little.
        kind = np.zeros(len(met), np.intp)
        for column in met.T:
            kind = pd.factorize(2 * kind + column)[0]
        size, hits = np.bincount(kind), np.bincount(kind, self.labels)
        sample = np.zeros(len(size), np.intp)
        sample[kind] = np.arange(len(kind))
        rows = np.column_stack([np.ones(len(size)), met[sample]])
        means = np.array([0, *priors.values()], float)
        spread = np.diag([_BIAS_VARIANCE, *[VARIANCE] * len(priors)])
        precision = np.linalg.inv(spread + _SCALE_VARIANCE * np.outer(means, means))

        def score(weights: Any) -> float:
            odds = rows @ weights
            likelihood = hits @ odds - size @ np.logaddexp(0, odds)
            return float(likelihood - (weights - means) @ precision @ (weights - means) / 2)

        weights, step = np.zeros(len(means)), np.ones(1)
        while np.abs(step).max() > 1e-5:  # Newton's method; scikit-learn has no prior means.
            chance = expit(rows @ weights)
            slope = rows.T @ (hits - size * chance) - precision @ (weights - means)
            curve = rows.T * (size * chance * (1 - chance)) @ rows + precision
            step, before = np.linalg.solve(curve, slope), score(weights)
            while score(weights + step) < before:
                step /= 2
            weights = weights + step
        return Fit(score(weights), float(weights[0]), weights[1:])

    def model(self, priors: Mapping[Rule, float], mapping: dict[str, str]) -> WeightedRules:
        """Return rules with their fitted weights."""
        _, bias, weights = self.fit(priors)
        theory, rules = self.theory, list(priors)
        assert theory.head is not None
        texts = [logic.rule_text(theory, rule, self.classes[1]) for rule in [*rules, ()]]
        table = pd.DataFrame({"rule": texts, "weight": [*weights, bias]})
        language = theory.head, theory.modes
        return WeightedRules(rules, weights.tolist(), bias, *language, table, mapping)
