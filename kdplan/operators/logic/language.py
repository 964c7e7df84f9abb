"""The ways in which modes and taxonomies let a clause grow by one literal."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from kdplan.data.logic.index import Codes, Relation, firsts, row_codes
from kdplan.data.logic.terms import ANY, COMPARISONS, NUMBER, Mode, Predicate, Term
from kdplan.data.logic.theory import Theory
from kdplan.ontology.triples import reachable


@dataclass(frozen=True, eq=False)
class Move:
    """A mode with its facts. One join tries all its variants: its constants, or all sorts."""

    mode: Mode
    relation: Relation | None  # None for a comparison.
    variant: Codes  # Of each fact.
    variants: Sequence[tuple[str, tuple[Any, ...]]]  # A predicate's name, and its constants.

    def literal(self, variant: tuple[str, tuple[Any, ...]], inputs: Any, outputs: Any) -> Term:
        given = {"#": iter(variant[1]), "+": iter(inputs), "-": iter(outputs)}
        return Term(variant[0], tuple(next(given[sign]) for sign in self.mode.signs))


class Language:
    """The moves of a theory, the more general before the more special."""

    def __init__(self, theory: Theory) -> None:
        self.index = theory.index
        parents: dict[Any, list[Any]] = {}
        for rule in theory.rules:
            if rule.is_taxonomic:
                parents.setdefault(rule.body[0].predicate, []).append(rule.head.predicate)
        self._above = {below: set[Any](reachable([below], parents)[1:]) for below in parents}
        modes = sorted(theory.modes, key=lambda mode: len(self.above(mode.predicate)))
        sorts: dict[tuple[str, ...], list[Mode]] = {}
        for mode in modes:
            if mode.signs == "+":
                sorts.setdefault(mode.types, []).append(mode)
        moves = [
            *map(self._sorts, sorts.values()),
            *(self._move(m) for m in modes if m.signs != "+"),
        ]
        self.moves = [move for move in moves if move.relation is None or len(move.relation.rows)]
        self._fits: dict[tuple[str, str], bool] = {}
        self._inputs: dict[tuple[Mode, tuple[str, ...]], list[tuple[int, ...]]] = {}

    def above(self, predicate: Predicate) -> set[Predicate]:
        """Return the sorts or predicates that this one is a kind of."""
        return self._above.get(predicate, set())

    def inputs(self, mode: Mode, types: tuple[str, ...]) -> list[tuple[int, ...]]:
        """Return each choice of distinct variables, by position, for the inputs of a mode."""
        if (mode, types) not in self._inputs:
            wanted = (mode.types[place] for place in mode.places("+"))
            fit = ([i for i, own in enumerate(types) if self.fits(own, kind)] for kind in wanted)
            self._inputs[mode, types] = [c for c in product(*fit) if len(set(c)) == len(c)]
        return self._inputs[mode, types]

    def fits(self, own: str, wanted: str) -> bool:
        """Say whether two types are one, or are sorts with a member in common."""
        if (own, wanted) not in self._fits:
            members = [self.index.relation((kind, 1)).rows for kind in (own, wanted)]
            same = own == wanted or wanted == ANY or (own == ANY and wanted != NUMBER)
            self._fits[own, wanted] = same or bool(np.isin(members[0], members[1]).any())
        return self._fits[own, wanted]

    def _sorts(self, modes: list[Mode]) -> Move:
        parts = [self.index.relation(mode.predicate).rows for mode in modes]
        variant = np.arange(len(modes)).repeat([len(part) for part in parts])
        merged = modes[0]._replace(name="")
        return Move(merged, Relation(np.vstack(parts)), variant, [(m.name, ()) for m in modes])

    def _move(self, mode: Mode) -> Move:
        if mode.name in COMPARISONS:
            return Move(mode, None, np.empty(0, np.intp), ())
        relation, constants = self.index.relation(mode.predicate), self.index.constants
        fixed = relation.rows[:, list(mode.places("#"))]
        # A blank node has another name in every file, so no rule may mention one.
        blank = [code for code in np.unique(fixed) if str(constants[code]).startswith("_:")]
        if blank:
            named = ~np.isin(fixed, blank).any(axis=1)
            relation, fixed = Relation(relation.rows[named]), fixed[named]
        variant = row_codes(fixed)
        values = [tuple(constants[c] for c in row) for row in fixed[firsts(variant)].tolist()]
        return Move(mode, relation, variant, [(mode.name, value) for value in values])
