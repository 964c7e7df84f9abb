"""First-order features: conjunctions about an example that no shorter features add up to.

As in RSD (Železný and Lavrač, 2006), modes say what a feature may contain, and one that falls
into independent parts is left to the learner.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias
from weakref import WeakKeyDictionary

import numpy as np

from kdplan.data.logic.index import Codes, Index
from kdplan.data.logic.terms import Body
from kdplan.data.logic.theory import Theory
from kdplan.operators.logic.coverage import roots_of
from kdplan.operators.logic.refinement import Search
from kdplan.operators.patterns import bitsets
from kdplan.operators.patterns.bitsets import Bits, Floats

_FEW = 50  # Even the shortest feature is priced as one of this many, or chance would pick it.
_KEPT_SEARCHES, _KEPT_BITS = 10, 50_000_000  # Some 10 MB each, at most.

_Found: TypeAlias = list[tuple[bytes, tuple[Body, float]]]  # Covers, bodies and strengths.
_RECENT = WeakKeyDictionary[Index, dict[Any, tuple[_Found, list[str]]]]()


class Features(NamedTuple):
    """Features, shortest first, and the training examples that each covers."""

    bodies: list[Body]
    bits: Bits
    tried: int  # The distinct features that these were chosen from.
    lengths: Floats  # What it takes to name each among those no longer; 1 for the longest.


def build_features(
    theory: Theory, labels: Codes, *, max_literals: int, limit: int, note: Callable[[str], None]
) -> Features:
    """Return up to `limit` features, no two of which cover the same examples."""
    found, notes = _found(theory, labels, max_literals)
    for text in notes:
        note(text)
    if len(found) > limit:
        note(
            f"Of {len(found):,} first-order features, the {limit:,} that best tell the classes "
            "apart are kept. The parameter max_clauses sets this limit."
        )
    # Each length takes its turn, or variants of one strong feature would fill the list.
    turns: dict[int, int] = {}
    ranked = []
    for place in sorted(range(len(found)), key=lambda place: -found[place][1][1]):
        length = len(found[place][1][0])
        turns[length] = turns.get(length, 0) + 1
        ranked.append((turns[length], length, place))
    kept = [found[place] for place in sorted(place for *_, place in sorted(ranked)[:limit])]
    bits = np.frombuffer(b"".join(cover for cover, _ in kept), np.uint64)
    words = bitsets.words_for(len(labels))
    bodies = [body for _, (body, _) in kept]
    rivals = np.bincount([len(body) for _, (body, _) in found], minlength=1).cumsum()
    lengths = np.log(_FEW + rivals[[len(body) for body in bodies]]) / np.log(_FEW + len(found))
    return Features(bodies, bits.reshape(-1, words), len(found), lengths)


def _found(theory: Theory, labels: Codes, max_literals: int) -> tuple[_Found, list[str]]:
    """Search, unless another step has lately searched for the same examples and labels.

    The rule learner, the subgroup search and the table of features all start with this search,
    and a run tries them on the same folds.
    """
    examples = roots_of(theory).tobytes(), labels.astype(np.intp).tobytes()
    key = theory.modes, theory.head, examples, max_literals
    recent = _RECENT.get(theory.index, {})
    if key in recent:
        return recent[key]
    search = Search(theory, labels, max_literals)
    search.run()
    made = list(search.found.items()), sorted(search.notes)
    if len(search.found) * max(len(labels), 4096) <= _KEPT_BITS:
        # A new dict each time, since other threads may be reading the old one.
        _RECENT[theory.index] = dict([*recent.items(), (key, made)][-_KEPT_SEARCHES:])
    return made
