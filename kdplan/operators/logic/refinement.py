"""The search for first-order features, level by level.

Each clause keeps its solutions for all the examples, so one join counts all its refinements by one
mode. Taxonomies prune as in Žáková and Železný (2007): no predicate is tried where a more general
one was too rare, no variable gets both a sort and a kind of it, and of equivalent refinements the
most general stays.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kdplan.data.logic.index import COMPARE, Codes, TooManyBindings
from kdplan.data.logic.terms import DIFFERS, Body, Term, Var, variables
from kdplan.data.logic.theory import Theory
from kdplan.operators.logic.coverage import roots_of, variable
from kdplan.operators.logic.language import Language, Move
from kdplan.operators.patterns import bitsets
from kdplan.operators.patterns.bitsets import Floats

BEAM = 150  # Clauses of one length that are refined.
MAX_BINDINGS = 2_000_000  # Solutions of one clause.
MAX_WORK = 300_000_000  # Solutions and counts in one search.
_MAX_CELLS = 20_000_000  # Variants of one refinement times examples.
_CUTS, _SPARE_CUTS = 64, 3
_LEAST_SHARE = 0.01


@dataclass(eq=False, slots=True)
class _Clause:
    body: Body
    types: tuple[str, ...]  # Of its variables.
    origins: tuple[Any, ...]  # Names for its variables that the order of literals leaves alone.
    key: frozenset[Any]  # Its literals under those names.
    parent: "_Clause | None" = None
    length: int = 0  # Comparisons do not count.
    promise: float = 0.0
    support: int = 0
    bare: bool = True  # It only introduces variables, so its merit is still unseen.
    solutions: Codes | None = None  # The example's position, then a column for each variable.


class Search:
    """One search. `found` holds a body and its strength for each set of covered examples."""

    def __init__(self, theory: Theory, labels: Codes, max_literals: int) -> None:
        assert theory.head is not None
        self.language, self.index, self.notes = Language(theory), theory.index, set[str]()
        self.max_literals, self.size, self.work = max_literals, len(labels), 0
        self.least = max(2, int(_LEAST_SHARE * np.bincount(labels)[np.unique(labels)].min()))
        members = labels[:, None] == np.unique(labels)
        self.contrasts = (members - members.mean(axis=0)) / np.sqrt(members.sum(axis=0))
        self.arity = len(theory.head.types)
        self.root = _Clause((), theory.head.types, tuple(range(self.arity)), frozenset())
        self.root.solutions = np.column_stack([np.arange(self.size), roots_of(theory)])
        self.variables = [variable(position) for position in range(self.arity)]
        self.found: dict[bytes, tuple[Body, float]] = {}
        self.marks: Codes = np.empty(0, np.intp)
        self.seen: set[frozenset[Any]] = set()
        modes = [move.mode for move in self.language.moves]
        inner = ([m.types[p] for p in m.places("+")] for m in modes)
        inner = ([kind for kind in kinds if kind not in self.root.types] for kinds in inner)
        # Two branches from the head are worth growing only if some mode can join them later.
        self.joinable = {kind for kinds in inner if len(kinds) > 1 for kind in kinds}
        self.comparable = {m.mode.types[0] for m in self.language.moves if m.relation is None}

    def run(self) -> None:
        """Refine clauses until none is left that may grow."""
        beam = [self.root]
        while beam:
            beam = self._descend(beam)

    def _descend(self, beam: list[_Clause]) -> list[_Clause]:
        """Refine some clauses, and return the refinements that are most worth refining."""
        children: list[_Clause] = []
        budget = self.work + MAX_WORK // (self.max_literals + 1)
        for clause in beam:
            if self.work > budget:
                self.notes.add(
                    f"The search for features stopped at its limit of {MAX_WORK:,} steps, so some "
                    "long features are missing. Fewer modes or examples let it go further."
                )
                break
            children += self._refine(clause)
        for clause in beam:
            if clause.parent is not None:
                clause.parent.solutions = None
        bare = sorted((c for c in children if c.bare), key=lambda c: (-c.promise, -c.support))
        others = sorted((c for c in children if not c.bare), key=lambda c: -c.promise)
        bare = bare[: max(BEAM // 2, BEAM - len(others))]
        return sorted(bare + others[: BEAM - len(bare)], key=lambda c: -c.promise)

    def _refine(self, clause: _Clause) -> Iterator[_Clause]:
        columns = [Var("#"), *map(variable, range(len(clause.types)))]
        if clause.solutions is None:
            parent = clause.parent
            assert parent is not None and parent.solutions is not None
            known = columns[: len(parent.types) + 1]
            clause.solutions = self.index.extend(
                parent.solutions, known, clause.body[-1], MAX_BINDINGS
            )[0]
        full, rare = clause.length >= self.max_literals, set[Any]()
        # Tests that keep the same solutions have the same sum of these marks.
        if len(self.marks) < len(clause.solutions):
            self.marks = np.random.default_rng(0).integers(2**30, size=len(clause.solutions))
        marks = self.marks[: len(clause.solutions)]
        sums = {float(marks.sum())}
        for move in self.language.moves:
            if full and move.relation is not None:
                continue
            mode = move.mode
            for inputs in self.language.inputs(mode, clause.types):
                if move.relation is None:
                    yield from self._compare(clause, move, inputs[0])
                elif self._links(clause, move, inputs):
                    above = self.language.above(mode.predicate)
                    if any((general, mode.signs, inputs) in rare for general in above):
                        continue
                    children = self._join(clause, move, inputs, marks, sums)
                    if children is None:
                        rare.add((mode.predicate, mode.signs, inputs))
                    yield from children or ()

    def _links(self, clause: _Clause, move: Move, inputs: tuple[int, ...]) -> bool:
        if not clause.body or max(inputs, default=0) >= self.arity:
            return bool(inputs)
        made = (move.mode.types[place] for place in move.mode.places("-"))
        return clause.length + 1 < self.max_literals and not self.joinable.isdisjoint(made)

    def _join(
        self, clause: _Clause, move: Move, inputs: tuple[int, ...], marks: Codes, sums: set[float]
    ) -> list[_Clause] | None:
        """Return the refinements by one move, or None if they are all too rare."""
        table, mode = clause.solutions, move.mode
        assert table is not None and move.relation is not None
        try:
            keys = table[:, [position + 1 for position in inputs]]
            left, right = move.relation.join(mode.places("+"), keys, MAX_BINDINGS)
        except TooManyBindings:
            self.notes.add(
                f"Features with over {MAX_BINDINGS:,} solutions, the limit, are left out."
            )
            return []
        self.work += len(table) + len(left)
        if len(left) < self.least:
            return None
        variant = move.variant[right]
        common, counts = self._count(variant, table[:, 0][left], len(move.variants))
        self.work += counts.size
        wanted = (counts > 0).sum(axis=1) >= self.least
        if not wanted.any():
            return None
        if "-" not in mode.signs:
            totals = np.bincount(variant, marks[left])[common].tolist()
            for place in np.flatnonzero(wanted).tolist():
                wanted[place] = totals[place] not in sums
                sums.add(totals[place])
        variants = [move.variants[each] for each in common[wanted].tolist()]
        return list(self._children(clause, move, inputs, variants, counts[wanted]))

    def _count(self, variant: Codes, example: Codes, variants: int) -> tuple[Codes, Codes]:
        """Return the variants that are not too rare, and their solutions for each example."""
        if variants == 1:
            return np.zeros(1, np.intp), np.bincount(example, minlength=self.size)[None]
        sizes = np.bincount(variant)
        common = np.flatnonzero(sizes >= self.least)
        if len(common) > (most := max(1, _MAX_CELLS // self.size)):
            common = np.sort(np.argsort(-sizes, kind="stable")[:most])
        slot = np.full(len(sizes), len(common))
        slot[common] = np.arange(len(common))
        cells = slot[variant] * self.size + example
        counts = np.bincount(cells, minlength=(len(common) + 1) * self.size)
        return common, counts.reshape(-1, self.size)[:-1]

    def _compare(self, clause: _Clause, move: Move, position: int) -> Iterator[_Clause]:
        """Record the best test of a value, and a few others; yield the best."""
        test, table = move.mode.name, clause.solutions
        if any(part.name == test and part.args[0] == variable(position) for part in clause.body):
            return
        assert table is not None
        self.work += len(table) + _CUTS * self.size
        ways = self._exclusions if test == DIFFERS else partial(self._bounds, test)
        constants, covered = ways(table[:, 0], table[:, position + 1])
        usable = np.flatnonzero(covered.sum(axis=1) >= self.least)
        if len(usable):
            best = usable[self._strength(covered[usable]).argmax()]
            spare = usable[np.arange(1, _SPARE_CUTS + 1) * len(usable) // (_SPARE_CUTS + 1)]
            chosen = list(dict.fromkeys([best, *spare]))
            tests = [(test, (constants[each],)) for each in chosen]
            yield from list(self._children(clause, move, (position,), tests, covered[chosen]))[:1]

    def _bounds(self, test: str, example: Codes, codes: Codes) -> tuple[list[Any], NDArray]:
        """Return bounds on a number, and the examples that have a number within each."""
        extremes = np.full(self.size, np.nan)
        (np.fmax if ">" in test else np.fmin).at(extremes, example, self.index.numbers[codes])
        values = np.sort(extremes[np.isfinite(extremes)])
        if len(cuts := np.unique(values)) > _CUTS:
            cuts = np.unique(values[np.linspace(0, len(values) - 1, _CUTS).astype(int)])
        covered = COMPARE[test](extremes, cuts[:, None])
        return [int(cut) if cut.is_integer() else cut for cut in cuts.tolist()], covered

    def _exclusions(self, example: Codes, codes: Codes) -> tuple[list[Any], NDArray]:
        """Return the commonest value, and the examples that have another: a roof, not "none"."""
        usual = np.bincount(codes).argmax()
        covered = np.bincount(example[codes != usual], minlength=self.size) > 0
        return [self.index.constants[usual]], covered[None]

    def _children(
        self, clause: _Clause, move: Move, inputs: tuple[int, ...], variants: Any, counts: NDArray
    ) -> Iterator[_Clause]:
        """Record each refinement that is a new feature; yield the new ones that can grow."""
        mode, covered = move.mode, counts > 0
        made = tuple(mode.types[place] for place in mode.places("-"))
        types, given = clause.types + made, [variable(position) for position in inputs]
        outputs = [variable(position) for position in range(len(clause.types), len(types))]
        origin = tuple(clause.origins[position] for position in inputs)
        length = clause.length + (move.relation is not None)
        # A comparison is free, so that a full clause may still test the value it ends with.
        grows = length < self.max_literals or not self.comparable.isdisjoint(made)
        covers, measures = [cover.tobytes() for cover in bitsets.pack(covered)], None
        for place, (variant, cover) in enumerate(zip(variants, covers, strict=True)):
            name: Any = variant, mode.signs, origin
            if name in clause.key and self._single(move):
                continue
            while name in clause.key:
                name = (name,)
            if (key := clause.key | {name}) in self.seen:
                continue
            self.seen.add(key)
            if not grows and cover in self.found:
                continue
            literal = move.literal(variant, given, outputs)
            if self._is_implied(literal, clause.body):
                continue
            measures = measures or self._measure(counts, grows)
            body, (strength, promise, support) = (*clause.body, literal), measures[place]
            if support < self.size and (not self.joinable or self._is_whole(body)):
                self.found.setdefault(cover, (body, strength))
            if grows:
                origins = clause.origins + tuple((name, at) for at in range(len(made)))
                promise = max(promise, clause.promise) if made else promise
                bare = clause.bare and bool(made) and "#" not in mode.signs
                yield _Clause(body, types, origins, key, clause, length, promise, support, bare)

    def _measure(self, counts: NDArray, grows: bool) -> list[tuple[float, float, int]]:
        """Return the strength, promise and support of each row of counts."""
        covered = counts > 0
        promises = strengths = self._strength(covered)
        if grows:  # Where nearly all examples have a solution, their number may still tell.
            promises = np.maximum(strengths, self._strength(np.sqrt(counts, dtype=float)))
        columns = strengths, promises, covered.sum(axis=1)
        return list(zip(*(column.tolist() for column in columns), strict=True))

    def _single(self, move: Move) -> bool:
        """Say whether a second literal of this kind could only repeat the first."""
        fixed = tuple(sorted(move.mode.places("+") + move.mode.places("#")))
        return "-" not in move.mode.signs or not move.relation or move.relation.fan_out(fixed) == 1

    def _is_implied(self, new: Term, body: Body) -> bool:
        """Say whether a literal and an earlier one are a kind and its kind, so one is idle."""
        above = self.language.above
        return any(
            old.predicate in above(new.predicate) or new.predicate in above(old.predicate)
            for old in body
            if old.args == new.args
        )

    def _is_whole(self, body: Body) -> bool:
        """Say whether the literals hang together without the head's variables."""
        parts = [set(variables([literal])).difference(self.variables) for literal in body]
        joined = parts[0]
        for _ in parts:
            joined = joined.union(*(part for part in parts if part & joined))
        return len(body) == 1 or all(part & joined for part in parts)

    def _strength(self, values: NDArray) -> Floats:
        """Return the share of each row's variance that the classes explain."""
        values = values.astype(float, copy=False)
        spread = (values**2).sum(axis=1) - values.sum(axis=1) ** 2 / self.size
        return np.round(((values @ self.contrasts) ** 2).sum(axis=1) / np.maximum(spread, 1e-6), 9)
