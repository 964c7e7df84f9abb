"""First-order subgroups by weighted covering, as in RSD.

Each round takes the conjunction with the highest weighted relative accuracy. An example of the
class that k subgroups have covered then weighs 1 / (k + 1), so later rounds look elsewhere.
"""

from collections.abc import Callable, Iterator
from math import ceil, exp, log
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from kdplan.data.logic.theory import Theory
from kdplan.operators.base import Context
from kdplan.operators.logic.conditions import Condition, examples_of, features_of, rule_text, spell
from kdplan.operators.logic.features import Features
from kdplan.operators.patterns import bitsets
from kdplan.operators.patterns.beam import beam_search
from kdplan.operators.patterns.bitsets import Conjunction
from kdplan.operators.patterns.grouping import Grouping
from kdplan.operators.patterns.settings import check_whole
from kdplan.operators.patterns.significance import log_fisher, log_search_space
from kdplan.operators.patterns.subgroups import class_aims

_WIDTH = 50
_PRICE = 0.01  # A further condition must raise the quality by this share.
_NEWS = 0.01  # The chance below which a later subgroup is more than a variant.
_RISK = 0.05
_COLUMNS = "rule count coverage share overall_share quality p_value target conditions"


def first_order_subgroups(
    *parts: Theory,
    target_value: Any = None,
    max_literals: int = 4,
    max_clauses: int = 5000,
    max_conditions: int = 4,
    max_patterns: int = 5,
    context: Context,
) -> pd.DataFrame:
    """Return significant subgroups, best first. `quality` is weighted relative accuracy."""
    check_whole(1, max_conditions=max_conditions, max_patterns=max_patterns)
    theory = Theory.union(parts)
    examples = examples_of(theory)
    target, total, rows = examples.target, len(examples), []
    assert target is not None
    if target_value is None and target.cat.categories.dtype == bool and target.nunique() == 2:
        target_value = True
    aims = class_aims(str(target.name), pd.Categorical(target), target_value, context.note)
    features = features_of(theory, examples.y, max_literals, max_clauses, context)
    grouping = Grouping.of(examples.groups)
    for aim in aims if features.bodies else ():
        members, label = aim.values > 0, aim.outcomes[1]
        most = ceil(max_patterns / len(aims))
        for places, covered in weighted_covering(features, members, max_conditions, most, grouping):
            premise = spell([Condition(features.bodies[place]) for place in sorted(places)], theory)
            size, hits = int(covered.sum()), int((covered & members).sum())
            chance = _log_chance(covered, members, np.ones(total, bool), grouping) + log(len(aims))
            chance += log_search_space(features.tried, len(places), max_conditions)
            share, overall = hits / size, members.mean()
            measures = size / total, share, overall, size / total * (share - overall)
            text = rule_text(premise, label, theory)
            rows.append((text, size, *measures, exp(min(chance, 0)), label, premise))
    found = pd.DataFrame(rows, columns=_COLUMNS.split())
    found = found.sort_values("quality", ascending=False, kind="stable", ignore_index=True)
    found = found.head(max_patterns)

    def best_by_chance(order: NDArray) -> float:
        """Run the whole search again, features included, on shuffled labels."""
        built = features_of(theory, examples.y[order], max_literals, max_clauses, Context())
        classes = [aim.values[order] > 0 for aim in aims if built.bodies]
        best = ((m, c) for m in classes for _, c in weighted_covering(built, m, max_conditions, 1))
        return max(((covered * (m - m.mean())).mean() for m, covered in best), default=0)

    return _beyond_chance(found, None if grouping else best_by_chance, total, context)


def _beyond_chance(
    found: pd.DataFrame, by_chance: Callable[[NDArray], float] | None, total: int, context: Context
) -> pd.DataFrame:
    """Keep the significant subgroups. The bound is cautious, so the best gets a second test."""
    kept = found[found["p_value"] <= _RISK].reset_index(drop=True)
    if len(kept) or found.empty:
        return kept
    best, random = found.iloc[0], np.random.default_rng(0)
    if best["share"] == 1 and best["count"] == round(best["overall_share"] * total):
        context.note(
            "The subgroup is exactly its class, but with so few examples chance could give such "
            "a rule. Check it on other examples."
        )
        return found.head(1)
    orders = (random.permutation(total) for _ in range(round(1 / _RISK) - 1))
    if by_chance and all(by_chance(order) < best["quality"] - 1e-9 for order in orders):
        return found.head(1).assign(p_value=_RISK)
    context.note("No subgroup differs from the other examples more than chance explains.")
    return kept


def weighted_covering(
    features: Features,
    members: NDArray[np.bool_],
    depth: int,
    most: int,
    grouping: Grouping | None = None,
) -> Iterator[tuple[Conjunction, NDArray[np.bool_]]]:
    """Yield conjunctions that are rich in the members of a class, each with the rows it covers."""
    times, unexplained = np.zeros(len(members), np.intp), np.ones(len(members), bool)
    for _ in range(most):
        weights = 1 / (1 + times)
        worth = weights * (members - weights @ members / weights.sum())
        # Each word holds rows of one worth, so counting bits sums them exactly.
        levels = np.unique(worth)
        parts = bitsets.regroup(features.bits, [np.flatnonzero(worth == level) for level in levels])
        by_word = levels.repeat([part.shape[1] for part in parts])
        ranked = beam_search(
            np.hstack(parts), by_word, _score, depth=depth, width=_WIDTH, lengths=features.lengths
        )
        for score, places in ranked:
            covered = bitsets.unpack(bitsets.cover(features.bits, places), len(members))
            # A later subgroup must also stand out among the examples that no earlier one covers.
            if score > 0 and (
                not times.any()
                or _log_chance(covered, members, unexplained, grouping) <= log(_NEWS)
            ):
                break
        else:
            return
        unexplained &= ~covered
        times += covered & members
        yield places, covered


def _score(totals: NDArray, length: NDArray) -> NDArray:
    return np.round(totals * (1 - _PRICE) ** length, 9)


def _log_chance(
    covered: NDArray, members: NDArray, among: NDArray, grouping: Grouping | None
) -> float:
    """Test whether a subgroup is rich in members, among some of the examples."""
    if grouping and among.any():
        return grouping.log_fisher(*map(bitsets.pack, (covered, members, among)))
    sets = covered & members, covered, members, among
    return float(log_fisher(*((rows & among).sum() for rows in sets)))
