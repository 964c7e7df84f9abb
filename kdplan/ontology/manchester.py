"""A parser for class expressions in Manchester syntax."""

import re
from collections.abc import Callable

from kdplan.errors import TaskError
from kdplan.expressions import THING, Compound, Expression, all_of, any_of, has_value, one_of

MAX_DEPTH = 50
MAX_LENGTH = 100_000

_TOKEN = re.compile(r"<[^<>]*>|'[^']*'|[(){},]|[^\s(){},]+")
_KEYWORDS = {"and", "that", "or", "not", "some", "only", "value", "min", "max", "exactly"}

# Finds the IRI for a name, given its sort and, for an individual, the property that it fills.
Resolver = Callable[[str, str, str], str]


def parse(text: str, resolve: Resolver) -> Expression:
    """Read a class expression.

    >>> parse("A and (B or p some C)", lambda name, sort, context: name).operands[0]
    'A'
    """
    if len(text) > MAX_LENGTH:
        raise TaskError(f"A class expression is over {MAX_LENGTH} characters. Name its parts.")
    parser = _Parser(text, resolve)
    expression = parser.union(0, "")
    if parser.peek():
        raise parser.error("'and' or 'or'")
    return expression


class _Parser:
    def __init__(self, text: str, resolve: Resolver) -> None:
        self._text, self._resolve = text, resolve
        self._tokens = _TOKEN.findall(text)
        self._at = 0

    def peek(self, ahead: int = 0) -> str:
        place = self._at + ahead
        return self._tokens[place] if place < len(self._tokens) else ""

    def error(self, expected: str) -> TaskError:
        found = repr(self.peek()) if self.peek() else "the end"
        return TaskError(
            f"Cannot read {self._text[:200]!r}: expected {expected} but found {found}. "
            "Write Manchester syntax, such as 'Dataset and format value CSV'."
        )

    def _take(self, *tokens: str) -> bool:
        taken = self.peek() in tokens
        self._at += taken
        return taken

    def _expect(self, token: str) -> None:
        if not self._take(token):
            raise self.error(repr(token))

    def _name(self, sort: str, property: str = "") -> str:
        token = self.peek()
        if token in _KEYWORDS or token in "(){},":
            raise self.error(f"the name of {'an' if sort == 'individual' else 'a'} {sort}")
        self._at += 1
        return self._resolve(token.strip("'"), sort, property)

    def union(self, depth: int, property: str) -> Expression:
        parts = [self._intersection(depth, property)]
        while self._take("or"):
            parts.append(self._intersection(depth, property))
        return any_of(parts)

    def _intersection(self, depth: int, property: str) -> Expression:
        parts = [self._primary(depth, property)]
        while self._take("and", "that"):
            parts.append(self._primary(depth, property))
        return all_of(parts)

    def _primary(self, depth: int, property: str) -> Expression:
        if depth > MAX_DEPTH:
            raise TaskError(f"A class expression nests over {MAX_DEPTH} deep. Name its parts.")
        if self._take("not"):
            return Compound("not", (self._primary(depth + 1, property),))
        if self._take("("):
            inner = self.union(depth + 1, property)
            self._expect(")")
            return inner
        if self._take("{"):
            members = [self._name("individual", property)]
            while self._take(","):
                members.append(self._name("individual", property))
            self._expect("}")
            return one_of(members)
        if self.peek(1) in ("some", "only", "value", "min", "max", "exactly"):
            return self._restriction(depth + 1)
        return self._name("class", property)

    def _restriction(self, depth: int) -> Expression:
        property = self._name("property")
        operator = self.peek()
        self._at += 1
        if operator == "value":
            return has_value(property, self._name("individual", property))
        if operator in ("some", "only"):
            return Compound(operator, (self._primary(depth, property),), property)
        if not re.fullmatch("[0-9]{1,4}", number := self.peek()):
            raise self.error("a number under 10000")
        self._at += 1
        bare = self.peek() in ("", "and", "that", "or", ")")
        filler = THING if bare else self._primary(depth, property)
        return Compound(operator, (filler,), property, int(number))
