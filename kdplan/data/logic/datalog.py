"""The facts that follow from Datalog rules, by semi-naive evaluation."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from kdplan.data.logic.index import Codes, Index, Relation, TooManyBindings
from kdplan.data.logic.terms import Body, Clause, Predicate, Term, Var, variables
from kdplan.data.logic.writing import Writer
from kdplan.errors import LimitError

MAX_DERIVED = 5_000_000

_NEWS: Any = object()  # The name of the facts that a rule has not seen. No program can spell it.


class _Growing:
    """The distinct rows of a relation. Adding some costs no more for those that it has."""

    def __init__(self, rows: Codes) -> None:
        self._room, self._known = rows, set(_keys(rows))

    def add(self, rows: Codes) -> Codes:
        """Add those of some distinct rows that are new, and return all the rows."""
        keys, start = _keys(rows), len(self._known)
        fresh = rows[np.array([key not in self._known for key in keys], bool)]
        self._known.update(keys)
        if (end := len(self._known)) > len(self._room):
            self._room = np.resize(self._room, (2 * end, rows.shape[1]))
        self._room[start:end] = fresh
        return self._room[:end]


def _keys(rows: Codes) -> list[bytes]:
    return np.ascontiguousarray(rows).view(f"V{rows.itemsize * rows.shape[1]}").ravel().tolist()


def saturate(index: Index, rules: Sequence[Clause]) -> None:
    """Add to an index all that the rules derive. A rule runs again only on facts new to it."""
    heads: dict[Predicate, _Growing] = {}
    seen: dict[int, list[int]] = {}  # For each rule that has run, how many facts each literal had.
    changed = set(index.relations)
    while changed:
        due = [i for i, r in enumerate(rules) if any(part.predicate in changed for part in r.body)]
        changed = set()
        for i in due:
            rule, predicate = rules[i], rules[i].head.predicate
            sizes = [len(index.relation(part.predicate).rows) for part in rule.body]
            found = [_derive(index, rule, body) for body in _bodies(index, rule, seen.get(i))]
            seen[i], rows = sizes, index.relation(predicate).rows
            before = len(rows)
            for derived in filter(len, found):
                heads[predicate] = heads.get(predicate) or _Growing(rows)
                rows = heads[predicate].add(derived)
            if len(rows) > max(before, MAX_DERIVED):
                raise _too_many(rule)
            if len(rows) > before:
                index.relations[predicate] = Relation(rows)
                changed.add(predicate)


def _bodies(index: Index, rule: Clause, seen: list[int] | None) -> Iterator[Body]:
    """Yield the body; or, if it has run before, a copy for each literal that has new facts."""
    if seen is None:
        yield rule.body
        return
    for at, (literal, size) in enumerate(zip(rule.body, seen, strict=True)):
        if len(rows := index.relation(literal.predicate).rows[size:]):
            news = Term(_NEWS, literal.args)
            index.relations[news.predicate] = Relation(rows)
            yield (*rule.body[:at], news, *rule.body[at + 1 :])
            del index.relations[news.predicate]


def _derive(index: Index, rule: Clause, body: Body) -> Codes:
    wanted = list(variables([rule.head]))
    try:
        found = index.query(body, np.empty((1, 0), np.intp), [], wanted, MAX_DERIVED)
    except TooManyBindings:
        raise _too_many(rule) from None
    rows = np.empty((len(found), len(rule.head.args)), np.intp)
    for place, arg in enumerate(rule.head.args):
        rows[:, place] = found[:, wanted.index(arg)] if isinstance(arg, Var) else index.code(arg)
    return rows


def _too_many(rule: Clause) -> LimitError:
    return LimitError(
        f"The rule {Writer().clause(rule)} needs over {MAX_DERIVED:,} bindings, which is the "
        "limit. Leave it out, or give the facts that matter instead."
    )
