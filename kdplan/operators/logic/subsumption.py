"""Theta-subsumption as constraint satisfaction, with randomised restarts.

Each literal is a constraint whose allowed tuples are its facts. The search extends the literal
with the fewest tuples left, and starts again in another order when it has run too long
(Kuželka and Železný, "A restarted strategy for efficient subsumption testing", 2008). The cutoff
doubles, so the answer is exact.
"""

from collections.abc import Sequence
from random import Random

from kdplan.data.logic.index import Index
from kdplan.data.logic.terms import Predicate, Term, Var
from kdplan.errors import LimitError

MAX_STEPS = 2_000_000  # For one example.

_Row = tuple[int, ...]
_Binding = dict[Var, int]


class _Restart(Exception):
    pass


class Solver:
    """Decides whether conjunctions have a solution among the facts of an index."""

    def __init__(self, index: Index, *, first_cutoff: int = 200) -> None:
        self.index, self.first_cutoff = index, first_cutoff
        self.random, self.steps_left = Random(0), 0
        self.tables: dict[tuple[Predicate, tuple[int, ...]], dict[_Row, list[_Row]]] = {}

    def holds(self, body: Sequence[Term], binding: _Binding) -> bool:
        """Say whether some values of the other variables make every literal true."""
        literals, cutoff = list(body), self.first_cutoff
        while cutoff <= MAX_STEPS:
            self.steps_left = cutoff
            try:
                return self._search(
                    [(part, self._rows(part, binding)) for part in literals], binding
                )
            except _Restart:
                self.random.shuffle(literals)
                cutoff *= 2
        raise LimitError(
            f"A clause of {len(body)} literals is undecided for an example after {MAX_STEPS:,} "
            "steps, which is the limit. Lower max_literals."
        )

    def _search(self, waiting: list[tuple[Term, list[_Row] | None]], binding: _Binding) -> bool:
        ready = [(len(rows), at) for at, (_, rows) in enumerate(waiting) if rows is not None]
        if not ready:
            return True
        at = min(ready)[1]
        (literal, rows), others = waiting[at], waiting[:at] + waiting[at + 1 :]
        free = [(i, a) for i, a in enumerate(literal.args) if type(a) is Var and a not in binding]
        touched = [any(arg in part.args for _, arg in free) for part, _ in others]
        assert rows is not None
        for row in self.random.sample(rows, len(rows)) if len(rows) > 1 else rows:
            wider = dict(binding)
            if any(wider.setdefault(arg, row[place]) != row[place] for place, arg in free):
                continue
            self.steps_left -= bool(free)
            if self.steps_left < 0:
                raise _Restart
            narrowed = []
            for (part, left), changed in zip(others, touched, strict=True):
                if changed and (left := self._rows(part, wider)) == []:
                    break
                narrowed.append((part, left))
            else:
                if self._search(narrowed, wider):
                    return True
        return False

    def _rows(self, literal: Term, binding: _Binding) -> list[_Row] | None:
        """Return the tuples that a binding leaves; None for a comparison that must wait."""
        args, index = literal.args, self.index
        places = tuple([i for i, arg in enumerate(args) if type(arg) is not Var or arg in binding])
        if literal.compares:
            if len(places) < 2:
                return None
            return [()] if index.compare(literal, binding.__getitem__) else []
        table = self.tables.get((literal.predicate, places))
        if table is None:
            table = self.tables[literal.predicate, places] = {}
            for row in index.relation(literal.predicate).rows.tolist():
                table.setdefault(tuple([row[place] for place in places]), []).append(row)
        known = [args[place] for place in places]
        return table.get(
            tuple([binding[a] if type(a) is Var else index.code(a) for a in known]), []
        )
