"""OWL class expressions as plain, hashable values.

A named class is its IRI. Anything else is a `Compound`. The constructors flatten and sort, so
two spellings of one expression are equal.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, TypeAlias

KD = "urn:kdplan:kd#"
THING = "http://www.w3.org/2002/07/owl#Thing"
NOTHING = "http://www.w3.org/2002/07/owl#Nothing"


class Compound(NamedTuple):
    """An anonymous class."""

    # and, or, not, oneOf; or, with a property, some, only, min, max, exactly.
    operator: str
    operands: tuple["Expression", ...]
    property: str = ""
    number: int = 0


Expression: TypeAlias = str | Compound


def local_name(iri: str) -> str:
    """Return the part of an IRI that people use as its name.

    >>> local_name("urn:kdplan:kd#Table")
    'Table'
    """
    stem = iri.rstrip("#/")
    cut = max(stem.rfind("#"), stem.rfind("/"))
    return stem[(cut if cut >= 0 else stem.rfind(":")) + 1 :]


def _joined(operator: str, parts: Iterable[Expression], neutral: str) -> Expression:
    flat = {piece for part in parts for piece in _pieces(operator, part)} - {neutral}
    if len(flat) <= 1:
        return flat.pop() if flat else neutral
    ordered = sorted(flat, key=lambda part: (isinstance(part, Compound), repr(part)))
    return Compound(operator, tuple(ordered))


def _pieces(operator: str, expression: Expression) -> tuple[Expression, ...]:
    if isinstance(expression, Compound) and expression.operator == operator:
        return expression.operands
    return (expression,)


def all_of(parts: Iterable[Expression]) -> Expression:
    """Return the intersection of some classes."""
    return _joined("and", parts, THING)


def any_of(parts: Iterable[Expression]) -> Expression:
    """Return the union of some classes."""
    return _joined("or", parts, NOTHING)


def one_of(individuals: Iterable[str]) -> Compound:
    """Return the class that holds just these individuals."""
    return Compound("oneOf", tuple(sorted(set(individuals))))


def has_value(property: str, *individuals: str) -> Compound:
    """Return the class of things whose `property` is one of the individuals."""
    return Compound("some", (one_of(individuals),), property)


def conjuncts(expression: Expression) -> tuple[Expression, ...]:
    """Return the classes that an expression intersects."""
    return _pieces("and", expression)


def atoms(expression: Expression) -> Iterator[Expression]:
    """Yield the parts of an expression that are neither intersections nor unions."""
    if isinstance(expression, Compound) and expression.operator in ("and", "or"):
        for operand in expression.operands:
            yield from atoms(operand)
    else:
        yield expression


def to_manchester(expression: Expression, name: Callable[[str], str] = local_name) -> str:
    """Write an expression in Manchester syntax.

    >>> to_manchester(all_of([KD + "Dataset", has_value(KD + "format", KD + "CSV")]))
    'Dataset and format value CSV'
    """
    if isinstance(expression, str):
        return name(expression)

    def nested(part: Expression, bare: tuple[str, ...] = ("oneOf",)) -> str:
        text = to_manchester(part, name)
        return text if isinstance(part, str) or part.operator in bare else f"({text})"

    operator, operands, property, number = expression
    if operator in ("and", "or"):
        tight = ("oneOf", "not", "some", "only", "min", "max", "exactly")
        return f" {operator} ".join(nested(part, tight) for part in operands)
    if operator == "oneOf":
        return "{" + ", ".join(map(nested, operands)) + "}"
    filler = operands[0]
    if operator == "not":
        return f"not {nested(filler)}"
    single = (
        isinstance(filler, Compound) and filler.operator == "oneOf" and len(filler.operands) == 1
    )
    if operator == "some" and single:
        return f"{name(property)} value {nested(filler)[1:-1]}"
    count = "" if operator in ("some", "only") else f" {number}"
    return f"{name(property)} {operator}{count} {nested(filler)}"
