"""Revise weighted rules by hill climbing. Learning from scratch is the revision of no rules.

A move adds a rule that has one part more or one part less than a present one, starts a new rule,
or drops one. It must raise the log posterior by more than the cost of naming what it adds. What
came from the source costs nothing to name, which is why it helps when examples are few.
"""

from collections.abc import Iterator, Mapping, Sequence
from math import log
from typing import Any

import numpy as np
from scipy.special import expit

from kdplan.logic import Body
from kdplan_transfer.rules import VARIANCE, Evidence, Rule

MAX_MOVES = 20
_TRIED = 5  # Specialisations of each rule that are fitted in full.
_EDIT_COST = 1.0  # Of each rule that is added to those from the source, or dropped from them.


def revise(
    start: Mapping[Rule, float], evidence: Evidence, bodies: Sequence[Body], covered: Any
) -> dict[Rule, float]:
    """Return rules with the means of their priors. `bodies` are the parts that may be added."""
    evidence.parts.update(zip(bodies, covered, strict=True))
    # A part is one choice among all that are no longer than it.
    rivals = np.bincount([len(body) for body in bodies], minlength=1).cumsum()
    prices = {body: log(rivals[len(body)]) for body in bodies}
    prices |= {part: 0.0 for rule in start for part in rule}
    parts = list(prices)
    table = evidence.of([(part,) for part in parts]).astype(np.float32)

    def worth(rules: dict[Rule, float]) -> float:
        named = dict.fromkeys(part for rule in rules for part in rule)
        cost = _EDIT_COST * len(rules.keys() ^ start) + sum(map(prices.__getitem__, named))
        return evidence.fit(rules).score - cost

    def neighbours(rules: dict[Rule, float]) -> Iterator[dict[Rule, float]]:
        _, bias, weights = evidence.fit(rules)
        met = evidence.of([(), *rules])
        chance, named = expit(met @ [bias, *weights]), {part for rule in rules for part in rule}
        costs = np.array([prices[part] * (part not in named) for part in parts])
        for rule, rows in zip([(), *rules], met.T, strict=True):
            gains = _gains(table[rows], evidence.labels[rows], chance[rows]) - costs
            longer = [{*rule, parts[i]} for i in np.argsort(-gains, kind="stable")[:_TRIED]]
            for changed in (*longer, *({*rule} - {part} for part in rule)):
                if (new := tuple(sorted(changed, key=repr))) and new not in rules:
                    yield rules | {new: 0.0}
            if rule:
                yield {other: mean for other, mean in rules.items() if other != rule}

    rules = dict(start)
    for _ in range(MAX_MOVES):
        if (best := max([rules, *neighbours(rules)], key=worth)) is rules:
            break
        rules = best
    return rules


def _gains(table: Any, labels: Any, chance: Any) -> Any:
    """Estimate what a weight for each column would add to the log posterior."""
    hits, expected = np.array([labels, chance], np.float32) @ table
    misses, spared = np.array([1 - labels, 1 - chance], np.float32) @ table
    # Half a count each way stands in for the prior. A Newton step would overrate rare columns.
    weight = np.log((hits + 0.5) / (expected + 0.5) * (spared + 0.5) / (misses + 0.5))
    size = np.maximum(hits + misses, 1)
    gain = hits * weight - size * np.log1p(expected / size * np.expm1(weight))
    return gain - weight**2 / (2 * VARIANCE)
