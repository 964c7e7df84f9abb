"""Which of two learners is better, from their results on samples (Leite and Brazdil, 2008).

MDC asks the datasets with the nearest meta-features. AMDS asks those whose learning curves begin
most alike, after scaling each curve to meet the new one. SetGen decides what to measure next; when
it may choose meta-features as well as samples, the method is AMDS_DC.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from kdplan.errors import TaskError
from kdplan.metalearning.curves import Curves
from kdplan.metalearning.features import LEITE_BRAZDIL
from kdplan.metalearning.ranking import neighbours

_FEWEST_DATASETS = 3
_DRAW = 0.02  # Losses that differ by less than this share are as good as each other.
_FLOOR = 0.02  # This share of the median loss is added to each, so that 0 has a logarithm.
_APART = 1e6
_NEW = np.array([-1])  # The dataset at hand comes after the past ones.

Landmark = tuple[int, int]  # Positions among the learners and among the sizes.


class Verdict(NamedTuple):
    """The better learner, and what the decision rests on."""

    winner: Any
    agreement: float  # The share of the nearest datasets that say so.
    landmarks: dict[tuple[Any, int], float]  # The loss by learner and sample size.
    features: tuple[str, ...]


class _Measures(NamedTuple):
    landmarks: dict[Landmark, float]  # NaN for one that is not yet taken.
    features: tuple[str, ...] = ()


def mdc(
    curves: Curves,
    features: Mapping[str, float],
    *,
    names: Sequence[str] = LEITE_BRAZDIL,
    k: int = 7,
) -> Verdict:
    """Return the learner that won most often on the k datasets with the nearest meta-features."""
    jury = _Jury(curves, int(curves.sizes[-1]), features, names, k)
    return jury.verdict(_Measures({}, tuple(jury.features)))


def amds(
    curves: Curves,
    rows: int,
    measure: Callable[[Any, int], float],
    features: Mapping[str, float] | None = None,
    *,
    names: Sequence[str] = LEITE_BRAZDIL,
    k: int = 23,
    gain: float = 0.15,
) -> Verdict:
    """Say which learner will be better on so many rows, taking only the samples that should pay.

    `measure(learner, size)` returns the held-out loss after training on a sample. Both learners
    start on the smallest. A further sample must be expected to raise the share of right decisions
    by `gain`. With `features`, those among `names` may be chosen too, for any gain at all.
    """
    if not (isinstance(rows, int | np.integer) and rows > 0 and gain > 0):
        raise TaskError(f"rows must be a count and gain above 0, not {rows!r} and {gain!r}.")
    jury = _Jury(curves, rows, features or {}, names, k)
    measures = _Measures(dict.fromkeys([(0, 0), (1, 0)], np.nan))
    while True:
        for landmark in [key for key, loss in measures.landmarks.items() if np.isnan(loss)]:
            sample = jury.named(landmark)
            measures.landmarks[landmark] = loss = measure(*sample)
            if not 0 <= loss < np.inf:
                raise TaskError(f"The loss of {sample} is {loss!r}. Return a number from 0.")
        if (more := _set_gen(jury, measures, gain)) is None:
            return jury.verdict(measures)
        measures = more


def _set_gen(jury: "_Jury", measures: _Measures, gain: float) -> _Measures | None:
    """Add the cheapest measure that would have decided the nearest datasets well enough."""
    (vote,), (weights,) = jury.votes(measures, _NEW)
    if (needed := (1 + abs(vote)) / 2 + gain) > 1:
        return None
    near = np.flatnonzero(weights == 1)
    if unused := [name for name in jury.features if name not in measures.features]:
        before = jury.accuracy(measures, near)
        for name in unused if before < 1 else ():
            more = measures._replace(features=(*measures.features, name))
            if jury.accuracy(more, near) > before:
                return more
    seconds = jury.curves.seconds[near].mean(axis=0)
    cost = np.tile(jury.curves.sizes, (2, 1)) if np.isnan(seconds).any() else seconds
    for samples in sorted(_larger(measures, jury.end), key=lambda s: sum(cost[i] for i in s)):
        more = measures._replace(landmarks=measures.landmarks | dict.fromkeys(samples, np.nan))
        if jury.accuracy(more, near) >= needed:
            return more
    return None


def _larger(measures: _Measures, end: int) -> Iterator[list[Landmark]]:
    """Yield the samples, for either learner or both, that double up to about half of the rows."""
    for size in range(0, end - 1, 2):
        covered = {learner for learner, taken in measures.landmarks if taken >= size}
        samples = [(learner, size) for learner in (0, 1) if learner not in covered]
        yield from ([sample] for sample in samples)
        if not covered:
            yield samples


class _Jury:
    """The past datasets, which vote on one that has so many rows."""

    def __init__(
        self, curves: Curves, rows: int, features: Mapping[str, float], names: Sequence[str], k: int
    ) -> None:
        if len(curves.rows) < _FEWEST_DATASETS:
            raise TaskError(
                f"Both learners need curves on at least {_FEWEST_DATASETS} past datasets, and "
                f"have them on {len(curves.rows)}. Record more runs."
            )
        self.curves, self.rows, self.k = curves, rows, min(k, len(curves.rows) // 2)
        # A past curve is read at the size of the new dataset, not at its own end.
        self.end = min(int(np.searchsorted(curves.sizes, rows)), len(curves.sizes) - 1)
        self.floor = _FLOOR * np.median(curves.losses[:, :, self.end]) or 1e-9
        first, second = np.log(curves.losses[:, :, self.end] + self.floor).T
        self.lead = second - first
        self.features = dict(_by_range(curves, features, names))

    def named(self, landmark: Landmark) -> tuple[Any, int]:
        learner, size = landmark
        return self.curves.learners[learner], int(min(self.curves.sizes[size], self.rows))

    def votes(self, measures: _Measures, asked: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each asked dataset's vote for the first learner, -1 to 1, and the weights."""
        places, early = self._places(measures)
        distances = cdist(places[asked], places[:-1], "cityblock")
        if asked is not _NEW:
            # Datasets of one size are often versions of one table, and would flatter the estimate.
            distances += _APART * (self.curves.rows[asked, None] == self.curves.rows)
            distances[np.arange(len(asked)), asked] = np.inf
        weights = neighbours(distances, self.k)
        adapted = self.lead - early[:-1] + early[asked, None]
        return (weights * np.sign(adapted)).sum(axis=1) / weights.sum(axis=1), weights

    def accuracy(self, measures: _Measures, asked: np.ndarray) -> float:
        """Return the share of some past datasets on which the others do not pick the loser."""
        chosen = np.where(self.votes(measures, asked)[0] >= 0, 1, -1)
        return float(np.mean(chosen * self.lead[asked] > -_DRAW))

    def verdict(self, measures: _Measures) -> Verdict:
        vote = float(self.votes(measures, _NEW)[0][0])
        landmarks = {self.named(key): loss for key, loss in measures.landmarks.items()}
        winner = self.curves.learners[vote < 0]
        return Verdict(winner, (1 + abs(vote)) / 2, landmarks, measures.features)

    def _places(self, measures: _Measures) -> tuple[np.ndarray, np.ndarray]:
        """Return each dataset's measures, and the first learner's lead on the samples.

        Scaling a curve shifts its logarithm, and least squares makes the shift a weighted mean.
        Larger samples weigh more.
        """
        learners, sizes = np.array(list(measures.landmarks), int).reshape(-1, 2).T
        new = list(measures.landmarks.values())
        losses = np.vstack([self.curves.losses[:, learners, sizes], new])
        weights = 2.0**sizes
        weights *= (2 * learners - 1) / np.bincount(learners, weights)[learners]
        lead = np.log(losses + self.floor) @ weights
        features = (self.features[name] for name in measures.features)
        return np.column_stack([losses, lead, *features]), lead


def _by_range(
    curves: Curves, features: Mapping[str, float], names: Sequence[str]
) -> Iterator[tuple[str, np.ndarray]]:
    """Yield the past and new values of each usable meta-feature, divided by the past range."""
    for name in names:
        if name in curves.names and np.isfinite(new := features.get(name, np.nan)):
            past = curves.features[:, curves.names.index(name)]
            known = np.sort(past[np.isfinite(past)])
            if len(known) and (span := known[-1] - known[0]):
                filled = np.where(np.isfinite(past), past, known[len(known) // 2])
                yield name, np.append(filled, new) / span
