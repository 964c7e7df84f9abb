"""Which examples a clause covers.

Joins answer for all the examples at once. A clause with cycles can have far more partial
solutions than there are facts; then each example is a constraint satisfaction problem.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from kdplan.data.logic.examples import keys_of
from kdplan.data.logic.index import Codes, Index, TooManyBindings
from kdplan.data.logic.terms import Body, Var
from kdplan.data.logic.theory import Theory
from kdplan.operators.logic.subsumption import Solver

_JOINED = 200_000  # Bindings that one join may always make.
_JOINED_PER_FACT = 10
_EXAMPLE = Var("#")


def variable(position: int) -> Var:
    """Return A, B, ... The first variables of a clause are the arguments of its head."""
    return Var(chr(ord("A") + position % 26) + str(position // 26 or ""))


def roots_of(theory: Theory) -> Codes:
    """Return the constants that each example binds the head's variables to."""
    return theory.index.encode(keys_of(theory.examples), theory.examples.features.shape[1])


def coverage(
    index: Index, roots: Codes, bodies: Sequence[Body], *, limit: int | None = None
) -> NDArray[np.bool_]:
    """Return, for each body, the examples for which it has a solution."""
    head = [variable(position) for position in range(roots.shape[1])]
    start = np.column_stack([np.arange(len(roots)), roots])
    covered, solver = np.zeros((len(bodies), len(roots)), bool), Solver(index)
    for row, body in zip(covered, bodies, strict=True):
        size = len(roots) + sum(len(index.relation(part.predicate).rows) for part in body)
        most = max(_JOINED, _JOINED_PER_FACT * size) if limit is None else limit
        try:
            row[index.query(body, start, [_EXAMPLE, *head], [_EXAMPLE], most)[:, 0]] = True
        except TooManyBindings:
            bindings = (dict(zip(head, keys, strict=True)) for keys in roots.tolist())
            row[:] = [solver.holds(body, binding) for binding in bindings]
    return covered
