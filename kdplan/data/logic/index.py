"""Facts as arrays of numbered constants, and the join that answers for many bindings at once."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from threading import Lock
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from kdplan.data.logic.terms import DIFFERS, Predicate, Term, Var, variables
from kdplan.errors import LimitError

Codes: TypeAlias = NDArray[np.intp]

COMPARE = {">=": np.greater_equal, "=<": np.less_equal, ">": np.greater, "<": np.less}
_RADIX = 2**31
_SPARE_SLOTS = 30_000  # What a look-up table may waste, however few its keys.
_FEW_BINDINGS = 1_000  # Too few to be worth clearing of repeats.
_NUMBERING = Lock()  # Folds in several threads share an index.


class TooManyBindings(LimitError):
    """A join would pass its limit."""


def row_codes(table: Codes) -> Codes:
    """Number the distinct rows, in order of appearance."""
    codes = np.zeros(len(table), np.intp)
    for column in table.T:
        codes = pd.factorize(codes * _RADIX + column)[0]
    return codes


def firsts(codes: Codes) -> NDArray[np.bool_]:
    """Mark the first appearance of each of `row_codes`."""
    highest = np.maximum.accumulate(np.concatenate([[-1], codes]))
    return highest[1:] > highest[:-1]


def distinct(table: Codes) -> Codes:
    """Drop repeated rows."""
    return table[firsts(row_codes(table))]


class _Keys:
    """Finds the positions of distinct keys. A search makes many small joins, for which a hash
    index costs more to call than to use; so keys that lie close together get a plain table."""

    def __init__(self, keys: Codes) -> None:
        self.before = keys.min() - 1 if len(keys) else 0
        span = keys.max(initial=0) - self.before + 2
        self.slots: Any = pd.Index(keys)
        if span <= 4 * len(keys) + _SPARE_SLOTS:
            self.slots = np.full(span, -1, np.intp)
            self.slots[keys - self.before] = np.arange(len(keys))

    def find(self, keys: Codes) -> Codes:
        """Return the position of each key, or -1."""
        if isinstance(self.slots, np.ndarray):
            return self.slots.take(keys - self.before, mode="clip")
        return self.slots.get_indexer(keys)


class Relation:
    """The distinct facts of one predicate, one a row."""

    def __init__(self, rows: Codes) -> None:
        self.rows = rows
        self._sorted: dict[tuple[int, ...], tuple[list[_Keys], Codes, Codes]] = {}

    def fan_out(self, places: tuple[int, ...]) -> float:
        """Return the mean number of facts that share their values at these places."""
        return len(self.rows) / max(1, len(self._by(places)[2]) - 2)

    def join(self, places: tuple[int, ...], keys: Codes, limit: int) -> tuple[Codes, Codes]:
        """Pair each row of keys with the facts that hold it at these places; return positions."""
        levels, order, starts = self._by(places)
        group = np.zeros(len(keys), np.intp)
        for level, column in zip(levels, keys.T, strict=True):
            group = level.find(group * _RADIX + column)
        # An unknown key is group -1, which `starts` makes empty.
        ends = starts[group + 2]
        sizes = ends - starts[group + 1]
        if (total := sizes.sum()) > limit:
            raise TooManyBindings(f"A join would pass the limit of {limit:,} bindings.")
        left = np.arange(len(keys)).repeat(sizes)
        return left, order[np.arange(total) + (ends - sizes.cumsum())[left]]

    def _by(self, places: tuple[int, ...]) -> tuple[list[_Keys], Codes, Codes]:
        if places not in self._sorted:
            levels, group = [], np.zeros(len(self.rows), np.intp)
            for place in places:
                group, keys = pd.factorize(group * _RADIX + self.rows[:, place])
                levels.append(_Keys(keys))
            starts = np.concatenate([[0, 0], np.bincount(group, minlength=1).cumsum()])
            self._sorted[places] = levels, np.argsort(group, kind="stable"), starts
        return self._sorted[places]


class Index:
    """Relations over one numbering of the constants. As in Prolog, 1 and 1.0 are two constants."""

    def __init__(self, facts: Mapping[Predicate, Sequence[tuple[Any, ...]]]) -> None:
        self.constants: list[Any] = []
        self._codes: dict[Any, int] = {}
        self.relations = {
            predicate: Relation(distinct(self.encode(rows, predicate[1])))
            for predicate, rows in facts.items()
        }

    def code(self, constant: Any) -> int:
        """Return the number of a constant, which may be new."""
        key = (constant,) if isinstance(constant, float) else constant
        if key not in self._codes:
            with _NUMBERING:
                if self._codes.setdefault(key, len(self.constants)) == len(self.constants):
                    self.constants.append(constant)
                    self.__dict__.pop("numbers", None)
        return self._codes[key]

    def encode(self, rows: Iterable[Sequence[Any]], arity: int) -> Codes:
        codes = [self.code(constant) for row in rows for constant in row]
        return np.array(codes, np.intp).reshape(-1, arity)

    @cached_property
    def numbers(self) -> NDArray[np.float64]:
        """The value of each constant. What is not a number is NaN, and meets no comparison."""
        return np.array(
            [c if isinstance(c, int | float) else np.nan for c in self.constants], float
        )

    def relation(self, predicate: Predicate) -> Relation:
        return self.relations.get(predicate) or Relation(np.empty((0, predicate[1]), np.intp))

    def compare(self, literal: Term, codes: Callable[[Var], Any]) -> Any:
        """Say where a comparison holds, given the code or codes of each variable."""
        if literal.name == DIFFERS:
            left, right = (codes(a) if isinstance(a, Var) else self.code(a) for a in literal.args)
            return left != right
        sides = (self.numbers[codes(a)] if isinstance(a, Var) else a for a in literal.args)
        return COMPARE[literal.name](*sides)

    def extend(
        self, table: Codes, columns: list[Var], literal: Term, limit: int
    ) -> tuple[Codes, list[Var]]:
        """Return the bindings that also meet a literal, with a column for each new variable."""
        if literal.compares:
            met = self.compare(literal, lambda variable: table[:, columns.index(variable)])
            return table[np.broadcast_to(met, len(table))], columns
        args, relation = literal.args, self.relation(literal.predicate)
        places = known_places(literal, columns)
        keys = np.empty((len(table), len(places)), np.intp)
        for column, arg in enumerate(args[place] for place in places):
            keys[:, column] = table[:, columns.index(arg)] if arg in columns else self.code(arg)
        left, right = relation.join(places, keys, limit)
        for place, arg in enumerate(args):
            if place not in places and args.index(arg) != place:
                same = relation.rows[right, place] == relation.rows[right, args.index(arg)]
                left, right = left[same], right[same]
        new = [variable for variable in variables([literal]) if variable not in columns]
        values = relation.rows[right[:, None], np.array([args.index(v) for v in new], np.intp)]
        return np.hstack([table[left], values]), columns + new

    def query(
        self, body: Sequence[Term], table: Codes, columns: list[Var], wanted: list[Var], limit: int
    ) -> Codes:
        """Return the distinct values of some variables for which a conjunction holds.

        The most selective literal goes first, and a variable is dropped once no other needs it.
        """
        waiting = list(body)
        while waiting:
            needed = {*wanted, *variables(waiting)}
            if len(table) > _FEW_BINDINGS and not needed.issuperset(columns):
                table = distinct(table[:, [column in needed for column in columns]])
                columns = [column for column in columns if column in needed]
            costs = [self._growth(literal, columns) for literal in waiting]
            literal = waiting.pop(costs.index(min(costs)))
            table, columns = self.extend(table, columns, literal, limit)
        return distinct(table[:, [columns.index(variable) for variable in wanted]])

    def _growth(self, literal: Term, columns: list[Var]) -> tuple[bool, float]:
        own = variables([literal])
        if all(variable in columns for variable in own):
            return False, 0.0
        if literal.compares:
            return True, np.inf
        unlinked = not any(variable in columns for variable in own)
        return unlinked, self.relation(literal.predicate).fan_out(known_places(literal, columns))


def known_places(literal: Term, bound: Sequence[Var]) -> tuple[int, ...]:
    """Return the positions of a literal's constants and bound variables."""
    return tuple(
        i for i, arg in enumerate(literal.args) if arg in bound or not isinstance(arg, Var)
    )
