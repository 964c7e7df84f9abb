"""A short list of subgroups, each significant and each with something new to say.

Each round searches what the subgroups so far leave unexplained: the target minus its mean among
the rows that belong to the same subgroups. A variant of an earlier subgroup scores nothing there.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations
from math import exp, log
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_ndtr

from kdplan.errors import LimitError
from kdplan.operators.patterns import bitsets
from kdplan.operators.patterns.bitsets import Bits, Conjunction, Floats, Indices
from kdplan.operators.patterns.grouping import Grouping
from kdplan.operators.patterns.significance import (
    SAME_ROWS,
    correlation,
    log_fisher,
    log_search_space,
)
from kdplan.operators.patterns.subgroup_search import good_subgroups, top_subgroups

_POOL = 20  # Candidates of each sign that a round looks at.
_ROUND_WORK = 20_000_000  # Words to intersect in one level of one search.
_KEPT_SHARE = 0.93  # A condition is idle if the others alone keep this share of the strength.
_ROUNDS_PER_SUBGROUP = 3
_SEARCHED_ROWS = 30_000
_SPLITS = (0.1, 0.3, 0.5, 0.7, 0.9)


class Finding(NamedTuple):
    """A significant subgroup."""

    conditions: Conjunction
    sign: int  # 1 if the target is high in it, -1 if low.
    p_value: float  # Corrected for the search.


def significant_subgroups(
    conditions: Bits,
    target: Floats,
    *,
    signs: Sequence[int] = (1,),
    depth: int,
    limit: int,
    significance: float,
    searches: int = 1,
    ladders: Sequence[int] | None = None,
    grouping: Grouping | None = None,
) -> list[Finding]:
    """Return up to `limit` subgroups in which the target is high (sign 1) or low (sign -1).

    If the target does not depend on the conditions, the chance that `searches` such calls return
    anything is at most `significance`. `ladders` gives one number to the conditions that differ
    only in a threshold, and its negative to their opposites; subgroups never differ only so.
    With a `grouping`, only its groups need be independent, not the rows.
    """
    judge = _Judge(conditions, target, depth, significance, searches * len(signs), grouping)
    sample, searched = np.arange(len(target)), conditions
    if len(target) > _SEARCHED_ROWS:  # Candidates come from a sample; all rows judge them.
        sample = np.sort(np.random.default_rng(0).choice(sample, _SEARCHED_ROWS, replace=False))
        (searched,) = bitsets.regroup(conditions, [sample])
    findings: list[Finding] = []
    for _ in range(_ROUNDS_PER_SUBGROUP * limit):
        pool = _candidates(searched, judge.residuals[sample], signs, depth)
        finding = next(filter(None, (judge.accept(*candidate) for candidate in pool)), None)
        if finding is None:
            break
        judge.explain(finding.conditions)
        if not any(_repeats(finding, old, conditions, len(target), ladders) for old in findings):
            findings.append(finding)
            if len(findings) == limit:
                break
    return findings


def _repeats(
    new: Finding, old: Finding, conditions: Bits, rows: int, ladders: Sequence[int] | None
) -> bool:
    """Say whether a reader would take one subgroup for a variant or mirror image of another."""
    if ladders is not None:
        steps = [{ladders[place] * one.sign for place in one.conditions} for one in (new, old)]
        if steps[0] == steps[1] and _open(steps[0]):
            return True
    first, second = (bitsets.cover(conditions, one.conditions) for one in (new, old))
    return bool(new.sign * old.sign * correlation(first, second, rows) > SAME_ROWS)


def _open(steps: set[int]) -> bool:
    """Say whether there is no range: two ranges of one column may well be far apart."""
    return not any(-step in steps for step in steps)


def _candidates(
    conditions: Bits, residuals: Floats, signs: Sequence[int], depth: int
) -> Iterator[tuple[Conjunction, int]]:
    """Yield the best conjunctions, then the best single conditions, which need less evidence."""
    for length in sorted({depth, 1}, reverse=True):
        pool = []
        for sign in signs:
            for total, conjunction in _search(conditions, sign * residuals, length):
                # Low rows and their complement tie. Name the high side, unless it is much larger.
                size = bitsets.count(bitsets.cover(conditions, conjunction))
                lean = 1e-9 * (sign / 10 - size / len(residuals))
                pool.append((-total * (1 + lean), len(conjunction), conjunction, sign))
        yield from (entry[2:] for entry in sorted(pool))


def _search(conditions: Bits, weights: Floats, depth: int) -> list[tuple[float, Conjunction]]:
    try:
        return top_subgroups(conditions, weights, k=_POOL, depth=depth, max_work=_ROUND_WORK)
    except LimitError:
        width = int(np.clip(_ROUND_WORK // (4 * conditions.size), 8, 100))
        beam = good_subgroups(conditions, weights, depth=depth, width=width)
        covered = (bitsets.unpack(bitsets.cover(conditions, c), len(weights)) for _, c in beam)
        totals = [float(weights @ rows) for rows in covered]
        return sorted(zip(totals, (c for _, c in beam), strict=True), reverse=True)[:_POOL]


class _Judge:
    """Tests subgroups against chance, and against those accepted so far."""

    def __init__(
        self,
        conditions: Bits,
        target: Floats,
        depth: int,
        significance: float,
        searches: int,
        grouping: Grouping | None,
    ) -> None:
        self.conditions, self.target, self.depth = conditions, target, depth
        self.log_risk, self.searches, self.grouping = log(significance), searches, grouping
        # A few extreme values must not steer the search.
        low, high = np.quantile(target, [0.01, 0.99], method="nearest")
        self.values = target.clip(low, high) if low < high else target
        self.splits = {sign: _high_rows(sign * target) for sign in (1, -1)}
        self.cells = np.zeros(len(target), np.intp)
        self.residuals = _centre(self.values, self.cells)

    def explain(self, conjunction: Conjunction) -> None:
        """Take an accepted subgroup into account."""
        self.cells = np.unique(2 * self.cells + self._rows(conjunction), return_inverse=True)[1]
        self.residuals = _centre(self.values, self.cells)

    def accept(self, conjunction: Conjunction, sign: int) -> Finding | None:
        """Return the subgroup without its idle conditions, if it is significant and new."""
        conjunction = self._simplify(conjunction, sign)
        space = log_search_space(len(self.conditions), len(conjunction), self.depth)
        penalty = space + log(self.searches)
        rows = self._rows(conjunction)
        log_p = self._log_chance(rows, np.ones_like(rows), sign) + penalty
        log_p_new = _log_shift(sign * self.values, rows, self.cells, self.grouping) + penalty
        shifted = sign * (self.target[rows].sum() - rows.sum() * self.target.mean()) > 0
        if shifted and max(log_p, log_p_new) <= self.log_risk:
            return Finding(conjunction, sign, exp(log_p))
        return None

    def _simplify(self, conjunction: Conjunction, sign: int) -> Conjunction:
        """Drop idle conditions, the least missed first."""
        while len(conjunction) > 1:
            rows = self._rows(conjunction)
            strength = self._strength(rows, sign)
            shorter = []
            for rest in combinations(conjunction, len(conjunction) - 1):
                wider = self._rows(rest)
                kept = self._strength(wider, sign)
                if kept >= _KEPT_SHARE * strength or not self._stands_out(rows, wider, sign):
                    shorter.append((kept, rest))
            if not shorter:
                break
            conjunction = max(shorter)[1]
        return conjunction

    def _strength(self, rows: NDArray[np.bool_], sign: int) -> float:
        """Return the correlation of these rows with the residuals, up to a constant factor."""
        size = int(np.count_nonzero(rows))
        return sign * (self.residuals @ rows) / max(1, size * (len(rows) - size)) ** 0.5

    def _stands_out(self, rows: NDArray[np.bool_], wider: NDArray[np.bool_], sign: int) -> bool:
        """Say if `rows` differ within `wider` more than the best of random conditions would."""
        among = np.flatnonzero(wider)
        grouping, cells = self.grouping and self.grouping.among(among), np.zeros_like(among)
        on_residuals = _log_shift(sign * self.residuals[among], rows[among], cells, grouping)
        chance = max(on_residuals, self._log_chance(rows, wider, sign))
        return chance + log(len(self.conditions)) <= self.log_risk

    def _log_chance(self, rows: NDArray[np.bool_], wider: NDArray[np.bool_], sign: int) -> float:
        """Test high against low within `wider`, which holds for any distribution of the target."""
        inner, outer, splits = bitsets.pack(rows), bitsets.pack(wider), self.splits[sign]
        if self.grouping:
            tests = np.array([self.grouping.log_fisher(inner, high, outer) for high in splits])
        else:
            tests = log_fisher(*map(bitsets.count, (splits & inner, inner, splits & outer, outer)))
        return float(tests.min()) + log(len(tests))

    def _rows(self, conjunction: Conjunction) -> NDArray[np.bool_]:
        return bitsets.unpack(bitsets.cover(self.conditions, conjunction), len(self.target))


def _high_rows(target: Floats) -> Bits:
    """Return the rows above each of a few quantiles. Two classes give one split."""
    below_top = target[target < target.max()].max()
    cuts = np.unique(np.quantile(target, _SPLITS, method="lower").clip(max=below_top))
    return bitsets.pack(target > cuts[:, None])


def _centre(values: Floats, cells: Indices) -> Floats:
    """Subtract each cell's mean. A cell of equal values gives exact zeros, not rounding noise."""
    anchors = np.zeros(cells.max(initial=0) + 1)
    anchors[cells] = values
    shifted = values - anchors[cells]
    return shifted - (np.bincount(cells, shifted) / np.bincount(cells))[cells]


def _log_shift(
    values: Floats, rows: NDArray[np.bool_], cells: Indices, grouping: Grouping | None
) -> float:
    """Return about the chance of so high a sum over `rows` if each cell were shuffled."""
    residuals = _centre(values, cells)
    sizes, inside = np.bincount(cells).astype(float), np.bincount(cells, rows)
    spread = np.bincount(cells, residuals**2) / np.maximum(sizes * (sizes - 1), 1)
    variance = inside * (sizes - inside) @ spread
    if grouping:
        variance *= grouping.effect(residuals, _centre(rows.astype(float), cells))
    return float(log_ndtr(-(residuals @ rows) / variance**0.5)) if variance > 0 else 0.0
