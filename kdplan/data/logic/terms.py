"""Terms, clauses and modes. An atom is a `str`, and a number is itself."""

from collections.abc import Iterable
from functools import cache
from typing import Any, NamedTuple, TypeAlias

Predicate: TypeAlias = tuple[str, int]  # A name and an arity.

LIST, OPEN_LIST = "[]", "[|]"  # The last argument of an open list is its tail.
DIFFERS = "\\=="  # The one comparison that is not of numbers.
COMPARISONS = (">=", "=<", ">", "<", DIFFERS)
ANY = "thing"  # The type that every value has.
NUMBER = "number"


class Var(NamedTuple):
    """A variable."""

    name: str


class Term(NamedTuple):
    """A compound term, or a literal."""

    name: str
    args: tuple[Any, ...]

    @property
    def predicate(self) -> Predicate:
        """The name and the arity."""
        return self.name, len(self.args)

    @property
    def compares(self) -> bool:
        """Whether it compares two values, as `>=` does."""
        return self.name in COMPARISONS and len(self.args) == 2


Body: TypeAlias = tuple[Term, ...]  # A conjunction of literals.


class Clause(NamedTuple):
    """A Datalog rule."""

    head: Term
    body: Body

    @property
    def is_taxonomic(self) -> bool:
        """Whether it says only that one sort or predicate is a kind of another."""
        args = self.head.args
        return [literal.args for literal in self.body] == [args] == [variables([self.head])]


class Mode(NamedTuple):
    """How a predicate may be used: each argument is an input (+), output (-) or constant (#)."""

    name: str
    signs: str
    types: tuple[str, ...]

    @property
    def predicate(self) -> Predicate:
        """The name and the arity."""
        return self.name, len(self.signs)

    def places(self, sign: str) -> tuple[int, ...]:
        """Return the positions of the arguments with this sign."""
        return _places(self.signs, sign)


@cache
def _places(signs: str, sign: str) -> tuple[int, ...]:
    return tuple(place for place, own in enumerate(signs) if own == sign)


def variables(literals: Iterable[Term]) -> tuple[Var, ...]:
    """Return the variables that are arguments of some literals, in order of appearance."""
    args = (arg for literal in literals for arg in literal.args)
    return tuple(dict.fromkeys(arg for arg in args if isinstance(arg, Var)))


def is_ground(term: Any) -> bool:
    """Say whether a term holds no variable."""
    return all(map(is_ground, term.args)) if isinstance(term, Term) else not isinstance(term, Var)
