"""What an RDF graph says in first-order terms: its facts, its sort theory and its modes."""

import re
import sys
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from kdplan.data.cells import count
from kdplan.data.logic.terms import ANY, NUMBER, Clause, Mode, Term, Var
from kdplan.data.logic.theory import Facts
from kdplan.errors import DataError, OntologyError
from kdplan.ontology.triples import (
    EQUIVALENT,
    OWL,
    RDFS,
    SUBCLASS,
    SUBPROPERTY,
    TYPE,
    XSD,
    Graph,
    Literal,
    inverted,
    is_blank,
    is_built_in,
    reachable,
)

_X, _Y, _Z = Var("X"), Var("Y"), Var("Z")
_SAME, _INVERSE = OWL + "equivalentProperty", OWL + "inverseOf"
_BROADER = "http://www.w3.org/2004/02/skos/core#broader"
_GENERALISING = "http://kt.ijs.si/hedwig#GeneralizationPredicate"
_IDENTIFIER = re.compile(r"([a-z]I[Dd]|[#/:_](?i:id))$")
_SMALL_WHOLE = ("byte", "negativeInteger", "nonPositiveInteger", "unsigned")


def constant(literal: Literal) -> Any:
    """Return a literal as a number or an atom."""
    if literal.datatype.startswith(tuple(XSD + name for name in _SMALL_WHOLE)):
        literal = literal._replace(datatype=XSD + "integer")
    try:
        value = literal.value
    except OntologyError as error:
        raise DataError(str(error)) from error
    if isinstance(value, int) and abs(value) > sys.float_info.max:
        return literal.text  # No float could compare it, and it is surely a code.
    return str(value).lower() if isinstance(value, bool) else value


def related_properties(graph: Graph, start: str) -> set[str]:
    """Return the properties whose values follow from this one's, or that its values follow from."""
    upwards: dict[str, list[str]] = {}
    for link in (SUBPROPERTY, _SAME, _INVERSE):
        for below, above in _named_pairs(graph, link):
            upwards.setdefault(below, []).append(above)
            if link != SUBPROPERTY:
                upwards.setdefault(above, []).append(below)
    return {*reachable([start], upwards), *reachable([start], inverted(upwards))}


class KnowledgeBase:
    """A graph, and its translations. Each is made once, whatever the number of folds."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph

    @cached_property
    def facts(self) -> Facts:
        """A unary fact for each class of an individual, and a binary one for each property."""
        facts, remarks = Facts(), set(self.graph.typed(OWL + "AnnotationProperty"))
        for subject, about in self.graph.about.items():
            for predicate, things in about.items():
                if predicate == TYPE:
                    for kind in self.graph.names(subject, TYPE):
                        if not is_built_in(kind):
                            facts.add(kind, subject)
                elif not is_built_in(predicate) and predicate not in remarks:
                    for thing in things:
                        value = constant(thing) if isinstance(thing, Literal) else thing
                        facts.add(predicate, subject, value)
        return facts

    @cached_property
    def rules(self) -> tuple[Clause, ...]:
        """The taxonomies of classes and properties, and the other axioms that are Datalog."""
        rules = (rule for rule in self._rules() if rule.body != (rule.head,))
        return tuple(dict.fromkeys(rules))

    @cached_property
    def modes(self) -> tuple[Mode, ...]:
        """A test for each class. A property leads from its domain to its range or to a constant."""
        modes = []
        # The order of identifiers means nothing, so they are not compared.
        keys = {name for name, _ in self.facts if _IDENTIFIER.search(name)}
        keys.update(self.graph.typed(OWL + "InverseFunctionalProperty"))
        for name, arity in dict.fromkeys([*self.facts, *(r.head.predicate for r in self.rules)]):
            if arity == 1:
                modes.append(Mode(name, "+", (ANY,)))
                continue
            if name in self.closures:
                modes.append(Mode(name, "+#", (ANY, ANY)))
                continue
            domain, values = self._sort(name, "domain"), self._values(name)
            if name not in keys and any(isinstance(value, int | float) for value in values):
                modes.append(Mode(name, "+-", (domain, NUMBER)))
            if any(isinstance(value, str) for value in values) or not values:
                types = domain, self._sort(name, "range")
                modes.append(Mode(name, "+#", types))
                if not values or any(value in self.graph.about for value in values):
                    modes.append(Mode(name, "+-", types))
        return (*modes, *(Mode(test, "+#", (NUMBER, NUMBER)) for test in (">=", "=<")))

    @cached_property
    def closures(self) -> dict[str, str]:
        """Each property that orders individuals in a taxonomy, by the name of "is, or is under"."""
        ordering = [_BROADER, *self.graph.typed(_GENERALISING)]
        return {f"{name}*": name for name in ordering if (name, 2) in self.facts}

    @property
    def notes(self) -> Iterator[str]:
        graph = self.graph
        links = (SUBCLASS, EQUIVALENT, TYPE, RDFS + "domain", RDFS + "range")
        complex_ = sum(
            is_blank(a) * (p != TYPE) or is_blank(b) for p in links for a, b in graph.pairs(p)
        )
        others = (OWL + "sameAs", OWL + "propertyChainAxiom")
        if unused := complex_ + sum(1 for link in others for _ in graph.pairs(link)):
            yield (
                f"Left out {count(unused, 'axiom')} with class expressions, property chains or "
                "owl:sameAs. To use them, export the ontology with its inferred assertions."
            )
        declared = {name.rstrip("#/") for name in graph.typed(OWL + "Ontology")}
        for _, imported in _named_pairs(graph, OWL + "imports"):
            if imported.rstrip("#/") not in declared:
                yield f"<{imported}> is imported but was not read. Pass a copy of it too."

    def _values(self, name: str) -> list[Any]:
        below = reachable([name], self._subproperties)
        return [row[1] for each in below for row in self.facts.get((each, 2), ())]

    @cached_property
    def _subproperties(self) -> dict[str, list[str]]:
        below: dict[str, list[str]] = {}
        for rule in self.rules:
            if rule.is_taxonomic:
                below.setdefault(rule.head.name, []).append(rule.body[0].name)
        return below

    def _sort(self, name: str, side: str) -> str:
        return next((s for s in self.graph.names(name, RDFS + side) if not is_built_in(s)), ANY)

    def _rules(self) -> Iterator[Clause]:
        def rule(head: str, args: tuple[Var, ...], body: str, *given: Var) -> Clause:
            return Clause(Term(head, args), (Term(body, given or args),))

        graph, pair = self.graph, (_X, _Y)
        for link, args in (
            (SUBCLASS, (_X,)),
            (EQUIVALENT, (_X,)),
            (SUBPROPERTY, pair),
            (_SAME, pair),
        ):
            for below, above in _named_pairs(graph, link):
                yield rule(above, args, below)
                if link in (EQUIVALENT, _SAME):
                    yield rule(below, args, above)
        for side, member in (("domain", _X), ("range", _Y)):
            for name, kind in _named_pairs(graph, RDFS + side):
                other = (_X, Var("_")) if member == _X else (Var("_"), _Y)
                yield rule(kind, (member,), name, *other)
        symmetric = [(name, name) for name in graph.typed(OWL + "SymmetricProperty")]
        for one, another in [*_named_pairs(graph, _INVERSE), *symmetric]:
            yield rule(one, pair, another, _Y, _X)
            yield rule(another, pair, one, _Y, _X)
        for closure, name in self.closures.items():
            yield rule(closure, (_X, _X), name, _X, Var("_"))
            yield rule(closure, (_Y, _Y), name, Var("_"), _Y)
            yield Clause(Term(closure, (_X, _Z)), (Term(closure, pair), Term(name, (_Y, _Z))))
        for name in graph.typed(OWL + "TransitiveProperty"):
            yield Clause(Term(name, (_X, _Z)), (Term(name, pair), Term(name, (_Y, _Z))))


def _named_pairs(graph: Graph, link: str) -> Iterator[tuple[str, str]]:
    for subject, thing in graph.pairs(link):
        if isinstance(thing, str) and not any(
            is_blank(n) or is_built_in(n) for n in (subject, thing)
        ):
            yield subject, thing
