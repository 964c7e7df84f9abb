"""OWL class expressions and class axioms, from triples and back."""

from collections.abc import Iterator, Sequence
from itertools import combinations, count

from kdplan.errors import OntologyError
from kdplan.expressions import (
    NOTHING,
    THING,
    Compound,
    Expression,
    all_of,
    any_of,
    local_name,
    one_of,
)
from kdplan.knowledge import Axiom
from kdplan.ontology.triples import (
    EQUIVALENT,
    OWL,
    RDF,
    SUBCLASS,
    TYPE,
    XSD,
    Graph,
    Literal,
    Node,
    Triple,
    is_blank,
)

MAX_DEPTH = 50
MAX_PARTS = 10_000
MAX_DISJOINT = 1000  # Each pair of them becomes an axiom.
# The operator of a construct that only the reasoner understands; its operand names it.
UNSUPPORTED = "unsupported"

_QUANTIFIERS = {"some": "someValuesFrom", "only": "allValuesFrom"}
_CARDINALITIES = {
    "exactly": ("cardinality", "qualifiedCardinality"),
    "min": ("minCardinality", "minQualifiedCardinality"),
    "max": ("maxCardinality", "maxQualifiedCardinality"),
}
_LISTS = {"and": "intersectionOf", "or": "unionOf", "oneOf": "oneOf"}


def _unsupported(what: str, property: str = "") -> Compound:
    return Compound(UNSUPPORTED, (what,), property)


def unsupported_part(expression: Expression) -> str | None:
    """Name the first construct in an expression that the planner cannot match on."""
    if isinstance(expression, str):
        return None
    if expression.operator == UNSUPPORTED:
        return str(expression.operands[0])
    return next(filter(None, map(unsupported_part, expression.operands)), None)


class ExpressionReader:
    """Reads the class expression at any node of a graph."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._data_properties = set(graph.typed(OWL + "DatatypeProperty"))
        self._known: dict[str, Expression] = {}
        # By identity, since a hash would walk every part. Holding each value keeps its id.
        self._extents: dict[int, tuple[Expression, tuple[int, int]]] = {}

    def __call__(self, node: Node, depth: int = 0) -> Expression:
        if isinstance(node, Literal):
            return _unsupported(f"the literal {node.text!r} in place of a class")
        if not is_blank(node):
            return _unsupported(f"the datatype {local_name(node)}") if XSD in node else node
        if node not in self._known:
            self._check_extent(depth, 1)
            self._known[node] = self.anonymous(node, depth + 1)
            # A part that was read before is not entered again, so it is measured afterwards.
            self._check_extent(*self._extent(self._known[node]))
        return self._known[node]

    def anonymous(self, node: str, depth: int = 0) -> Expression:
        """Read the constructor on a node; OWL 1 files put one straight on a named class."""
        facts = self._graph.about.get(node, {})
        if OWL + "onProperty" in facts:
            return self._restriction(facts, depth)
        if OWL + "complementOf" in facts:
            return Compound("not", (self(facts[OWL + "complementOf"][0], depth),))
        for operator, predicate in _LISTS.items():
            if OWL + predicate in facts:
                items = self._graph.items(facts[OWL + predicate][0])
                if operator == "oneOf":
                    return _individuals(items)
                parts = [self(item, depth) for item in items]
                self._check_extent(depth, sum(self._extent(part)[1] for part in parts))
                return all_of(parts) if operator == "and" else any_of(parts)
        if OWL + "onDatatype" in facts:
            return _unsupported("a range of data values")
        return _unsupported("an anonymous class with no OWL constructor") if depth else node

    def _extent(self, expression: Expression) -> tuple[int, int]:
        """Return the depth and the number of parts. A part may be shared, and so count often."""
        if isinstance(expression, str):
            return 0, 1
        if id(expression) not in self._extents:
            inner = () if expression.operator == "oneOf" else map(self._extent, expression.operands)
            depths, sizes = zip((0, 1), *inner, strict=True)
            self._extents[id(expression)] = expression, (max(depths) + 1, sum(sizes))
        return self._extents[id(expression)][1]

    def _check_extent(self, depth: int, size: int) -> None:
        if depth > MAX_DEPTH or size > MAX_PARTS:
            raise OntologyError(
                f"A class expression contains itself, nests over {MAX_DEPTH} deep or has over "
                f"{MAX_PARTS:,} parts. Name its inner parts as classes."
            )

    def _restriction(self, facts: dict[str, list[Node]], depth: int) -> Expression:
        property = facts[OWL + "onProperty"][0]
        if isinstance(property, Literal) or is_blank(property):
            return _unsupported("a restriction on an inverse property")
        name = local_name(property)
        if property in self._data_properties:
            return _unsupported(f"a restriction on the data property {name}", property)
        if OWL + "hasValue" in facts:
            return Compound("some", (_individuals(facts[OWL + "hasValue"][:1]),), property)
        for operator, predicate in _QUANTIFIERS.items():
            if OWL + predicate in facts:
                return Compound(operator, (self(facts[OWL + predicate][0], depth),), property)
        for operator, predicates in _CARDINALITIES.items():
            for number in (n for p in predicates for n in facts.get(OWL + p, ())):
                if isinstance(number, Literal) and number.text.isdecimal():
                    filler = self(facts.get(OWL + "onClass", [THING])[0], depth)
                    return Compound(operator, (filler,), property, int(number.text[:9]))
        return _unsupported(f"a self restriction or an incomplete one on {name}", property)


def _individuals(nodes: list[Node]) -> Expression:
    names = [node for node in nodes if isinstance(node, str) and not is_blank(node)]
    if len(names) < len(nodes):
        return _unsupported("a literal or an anonymous individual as a value")
    return one_of(names) if names else NOTHING


def class_axioms(graph: Graph, read: ExpressionReader, skip: set[str]) -> Iterator[Axiom]:
    """Yield the class axioms on every subject but those in `skip`."""
    for subject, facts in graph.about.items():
        if subject in skip:
            continue
        for thing in facts.get(SUBCLASS, ()):
            yield Axiom(read(subject), read(thing))
        for thing in facts.get(EQUIVALENT, ()):
            sides = sorted([read(subject), read(thing)], key=lambda side: not isinstance(side, str))
            yield Axiom(sides[0], sides[1], defines=True)
        if not is_blank(subject) and (definition := read.anonymous(subject)) != subject:
            yield Axiom(subject, definition, defines=True)
        for thing in facts.get(OWL + "disjointWith", ()):
            yield Axiom(all_of([read(subject), read(thing)]), NOTHING)
        members = facts.get(OWL + "disjointUnionOf", [])
        if OWL + "AllDisjointClasses" in facts.get(TYPE, ()):
            members = facts.get(OWL + "members", [])
        for head in members:
            classes = [read(item) for item in graph.items(head)]
            if len(classes) > MAX_DISJOINT:
                raise OntologyError(
                    f"One axiom makes over {MAX_DISJOINT:,} classes disjoint, which is the limit. "
                    "Remove it, or state them as the values of a facet."
                )
            yield from (Axiom(all_of(pair), NOTHING) for pair in combinations(classes, 2))
            if OWL + "disjointUnionOf" in facts:
                yield Axiom(subject, any_of(classes), defines=True)


class ExpressionWriter:
    """Writes class expressions as triples."""

    def __init__(self) -> None:
        self.triples: list[Triple] = []
        self._numbers = count()

    def __call__(self, expression: Expression) -> str:
        if isinstance(expression, str):
            return expression
        operator, operands, property, number = expression
        if operator in _LISTS:
            return self.node(
                {TYPE: OWL + "Class", OWL + _LISTS[operator]: self.list([*map(self, operands)])}
            )
        if operator == "not":
            return self.node({TYPE: OWL + "Class", OWL + "complementOf": self(operands[0])})
        facts: dict[str, Node] = {TYPE: OWL + "Restriction", OWL + "onProperty": property}
        filler = operands[0]
        listed = filler.operands if isinstance(filler, Compound) and filler[0] == "oneOf" else ()
        if operator == "some" and len(listed) == 1:
            return self.node(facts | {OWL + "hasValue": self(listed[0])})
        if operator in _QUANTIFIERS:
            return self.node(facts | {OWL + _QUANTIFIERS[operator]: self(filler)})
        size = Literal(str(number), XSD + "nonNegativeInteger")
        qualified = OWL + _CARDINALITIES[operator][1]
        return self.node(facts | {qualified: size, OWL + "onClass": self(filler)})

    def list(self, members: Sequence[Node]) -> str:
        rest = RDF + "nil"
        for member in reversed(members):
            rest = self.node({RDF + "first": member, RDF + "rest": rest})
        return rest

    def node(self, facts: dict[str, Node]) -> str:
        node = f"_:e{next(self._numbers)}"
        self.triples += [(node, predicate, thing) for predicate, thing in facts.items()]
        return node
