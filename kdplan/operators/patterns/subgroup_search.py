"""The conjunctions of conditions whose rows have the greatest total weight.

With weights `target - target.mean()`, that total over the number of rows is weighted relative
accuracy (WRAcc) for a target of 0 and 1, and coverage times the shift of the mean for any other.

Rows are sorted by weight, so that the 64 in a word weigh about the same. Counting bits then gives
an upper bound on a total, which is exact for two classes, and few conjunctions need a true sum.
No extension can beat the positive weight that a conjunction covers, which prunes the search.
"""

import numpy as np

from kdplan.errors import LimitError
from kdplan.operators.patterns import bitsets, lattice
from kdplan.operators.patterns.beam import beam_search
from kdplan.operators.patterns.bitsets import Bits, Conjunction, Floats, Indices
from kdplan.operators.patterns.lattice import Level

_MAX_WORK = 10**11  # Words to intersect for one level: some minutes.
_MAX_OPEN = 20_000_000  # Conjunctions that wait to be extended.
_JOIN_WORK = 80  # What generating and bounding a candidate costs, in words.


def top_subgroups(
    conditions: Bits, weights: Floats, *, k: int, depth: int, max_work: int = _MAX_WORK
) -> list[tuple[float, Conjunction]]:
    """Return exactly the `k` greatest positive totals, each with its conjunction, best first.

    >>> conditions = bitsets.pack(np.array([[1, 1, 1, 0], [1, 0, 1, 1]], bool))
    >>> top_subgroups(conditions, np.array([2.0, -1.0, 2.0, -3.0]), k=2, depth=2)
    [(4.0, (0, 1)), (3.0, (0,))]
    """
    search = _Search(conditions, weights, k)
    level = lattice.singles(np.arange(len(conditions)))
    bounds = bitsets.weigh(search.gain_bits, search.gains)
    search.offer(level, bounds + bitsets.weigh(search.loss_bits, search.losses))
    for length in range(2, depth + 1):
        live = bounds > search.threshold
        level, bounds = level.take(live), bounds[live]
        size = lattice.join_size(level)
        if not size:
            break
        too_long = size * (conditions.shape[1] + _JOIN_WORK) > max_work
        if too_long or (length < depth and size > _MAX_OPEN):
            raise LimitError(
                f"An exact search would try up to {size:,} subgroups of {length} conditions, which "
                "is past the limit. Lower max_conditions or intervals, or leave out columns."
            )
        level, bounds = search.descend(level, bounds, last_level=length == depth)
    return search.best


def good_subgroups(
    conditions: Bits, weights: Floats, *, depth: int, width: int
) -> list[tuple[float, Conjunction]]:
    """Return conjunctions of high total by beam search, each with an upper bound on its total."""
    search = _Search(conditions, weights, 0)
    bits = np.hstack([search.gain_bits, search.loss_bits])
    ceilings = np.concatenate([search.gains, search.losses])
    return beam_search(bits, ceilings, lambda totals, _: totals, depth=depth, width=width)


class _Search:
    """The conditions over rows of positive and of negative weight, and the best found so far."""

    def __init__(self, conditions: Bits, weights: Floats, k: int) -> None:
        self.conditions, self.weights, self.k = conditions, weights, k
        groups = [np.flatnonzero(weights > 0), np.flatnonzero(weights < 0)]
        self.counts_are_exact = all((weights[rows] == weights[rows[:1]]).all() for rows in groups)
        if not self.counts_are_exact:
            groups = [rows[np.argsort(-weights[rows])] for rows in groups]
        self.gain_bits, self.loss_bits = bitsets.regroup(conditions, groups)
        self.gains, self.losses = (weights[rows[::64]] for rows in groups)
        self.best: list[tuple[float, Conjunction]] = []
        self.threshold = 0.0

    def descend(self, level: Level, bounds: Floats, *, last_level: bool) -> tuple[Level, Floats]:
        """Try the next level, and return the part of it that may be worth extending."""
        parts, part_bounds = [], []
        for subsets, last in lattice.candidates(level):
            live = (bounds[subsets[:, -1]] > self.threshold).nonzero()[0]
            prefix = subsets[live, -1]
            gained = bitsets.weigh_extensions(
                self.gain_bits, self.gains, level.members, prefix, last[live]
            )
            hopeful = gained > self.threshold
            live, prefix, gained = live[hopeful], prefix[hopeful], gained[hopeful]
            lost = bitsets.weigh_extensions(
                self.loss_bits, self.losses, level.members, prefix, last[live]
            )
            part = lattice.extend(level, subsets.take(live, axis=0), last[live])
            self.offer(part, gained + lost)
            if not last_level:
                parts.append(part)
                part_bounds.append(gained)
        if last_level:
            return level, bounds
        return lattice.concatenate(parts), np.concatenate(part_bounds)

    def offer(self, level: Level, ceilings: Floats) -> None:
        """Keep any that beat the threshold, given an upper bound on the total of each."""
        waiting = np.flatnonzero(ceilings > self.threshold)
        waiting = waiting[np.argsort(-ceilings[waiting], kind="stable")]
        step = max(self.k, 100_000 // len(self.weights))
        while len(waiting) and ceilings[waiting[0]] > self.threshold:
            batch, waiting = waiting[:step], waiting[step:]
            members = level.members[batch]
            totals = ceilings[batch] if self.counts_are_exact else self._totals(members)
            better = np.flatnonzero(totals > self.threshold)
            better = better[np.argsort(-totals[better], kind="stable")[: self.k]]
            entries = zip(
                totals[better].tolist(), map(tuple, members[better].tolist()), strict=True
            )
            self.best = sorted([*self.best, *entries], key=lambda entry: -entry[0])[: self.k]
            if len(self.best) == self.k:
                self.threshold = self.best[-1][0]

    def _totals(self, members: Indices) -> Floats:
        rows = len(self.weights)
        pieces = np.array_split(members, 1 + len(members) * rows // 1_000_000)
        covered = (bitsets.unpack(bitsets.covers(self.conditions, p), rows) for p in pieces)
        return np.concatenate([flags.astype(float) @ self.weights for flags in covered])
