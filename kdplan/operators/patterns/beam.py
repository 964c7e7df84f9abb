"""Beam search over conjunctions, for where an exact search has no useful bound."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kdplan.operators.patterns import bitsets
from kdplan.operators.patterns.bitsets import Bits, Conjunction, Floats


def beam_search(
    conditions: Bits,
    weights: Floats,
    score: Callable[[NDArray, Any], Floats],
    *,
    depth: int,
    width: int,
    lengths: Floats | None = None,
) -> list[tuple[float, Conjunction]]:
    """Return all that were ever in the beam, best first. No two cover the same rows.

    `weights` has an entry for each word. `score` takes the conjunctions' total weights and their
    length, and gives minus infinity to one that is not worth extending. A condition adds 1
    to the length, or its entry in `lengths`.
    """
    found: list[tuple[float, Conjunction]] = []
    seen: set[bytes] = set()
    choices = np.arange(len(conditions))
    beam: list[Conjunction] = [()]
    for length in range(1, depth + 1):
        prefix, last = np.arange(len(beam)).repeat(len(choices)), np.tile(choices, len(beam))
        if length == 1:
            totals = bitsets.weigh(conditions, weights)
        else:
            totals = bitsets.weigh_extensions(conditions, weights, np.array(beam), prefix, last)
        if lengths is None:
            scores = score(totals, length)
        else:
            so_far = np.array([lengths[list(conjunction)].sum() for conjunction in beam])
            scores = score(totals, so_far[prefix] + lengths[last])
        parents, beam = beam, []
        for place in _best(scores, 20 * width):
            conjunction = (*parents[prefix[place]], int(last[place]))
            rows = bitsets.cover(conditions, conjunction).tobytes()
            if rows not in seen:
                seen.add(rows)
                beam.append(conjunction)
                found.append((float(scores[place]), conjunction))
                if len(beam) == width:
                    break
        if not beam:
            break
    return sorted(found, key=lambda entry: -entry[0])


def _best(scores: Floats, most: int) -> list[int]:
    """Return the places of the highest finite scores. Of equal ones, the earlier comes first."""
    floor = np.partition(scores, -most)[-most] if len(scores) > most else -np.inf
    places = np.flatnonzero((scores >= floor) & (scores > -np.inf))
    return places[np.argsort(-scores[places], kind="stable")][:most].tolist()
