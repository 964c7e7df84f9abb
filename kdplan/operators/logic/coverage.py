"""Which examples a clause covers.

Joins answer for all the examples at once. A clause with cycles can have far more partial
solutions than there are facts; then each example is a constraint satisfaction problem.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from kdplan.data.logic.examples import keys_of
from kdplan.data.logic.index import Codes, Index, TooManyBindings
from kdplan.data.logic.terms import Body, Var, variables
from kdplan.data.logic.theory import Theory
from kdplan.operators.logic.subsumption import Solver

_JOINED = 200_000  # Bindings that one join may always make.
_JOINED_PER_FACT = 10
_EXAMPLE = Var("#")


@cache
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
    least = _JOINED if limit is None else limit
    for place, rest, table, columns in _beginnings(index, bodies, start, [_EXAMPLE, *head], least):
        row, body = covered[place], bodies[place]
        size = len(roots) + sum(len(index.relation(part.predicate).rows) for part in body)
        most = max(_JOINED, _JOINED_PER_FACT * size) if limit is None else limit
        try:
            row[index.query(rest, table, columns, [_EXAMPLE], most)[:, 0]] = True
        except TooManyBindings:
            bindings = (dict(zip(head, keys, strict=True)) for keys in roots.tolist())
            row[:] = [solver.holds(body, binding) for binding in bindings]
    return covered


def _beginnings(
    index: Index, bodies: Sequence[Body], start: Codes, head: list[Var], limit: int
) -> Iterator[tuple[int, Body, Codes, list[Var]]]:
    """Solve once the first literals that several bodies share, as the features of a search do.

    Yield each body's position, its other literals, and the bindings so far with their variables.
    """
    texts = [tuple(map(repr, body)) for body in bodies]  # As terms, 1 would equal 1.0.
    uses = Counter(text[:end] for text in texts for end in range(1, len(text) + 1))
    path: list[tuple[tuple[str, ...], Codes, list[Var]]] = [((), start, head)]
    # In this order bodies that begin alike are neighbours, so one path of tables is enough.
    for place, text in sorted(enumerate(texts), key=lambda pair: pair[1]):
        path = [step for step in path if step[0] == text[: len(step[0])]]
        done, table, columns = path[-1]
        for literal in bodies[place][len(done) :]:
            longer = text[: len(done) + 1]
            if uses[longer] < 2 or (literal.compares and {*variables([literal])} - {*columns}):
                break
            try:
                table, columns = index.extend(table, columns, literal, limit)
            except TooManyBindings:
                uses[longer] = 0
                break
            path.append((done := longer, table, columns))
        yield place, bodies[place][len(done) :], table, columns
