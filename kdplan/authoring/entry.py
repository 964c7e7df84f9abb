"""One declared algorithm, as OWL."""

from collections.abc import Mapping, Sequence
from io import BytesIO
from urllib.parse import quote

import rdflib
from rdflib.plugins.serializers.turtle import TurtleSerializer

from kdplan.authoring.parameters import DATATYPES, Setting
from kdplan.errors import OntologyError, TaskError
from kdplan.expressions import KD, Compound, Expression
from kdplan.knowledge import Value
from kdplan.ontology.ontology import Ontology
from kdplan.ontology.owl import ExpressionWriter
from kdplan.ontology.triples import (
    DEFINITION,
    OWL,
    RDFS,
    SUBCLASS,
    SUBPROPERTY,
    TYPE,
    XSD,
    Literal,
    Node,
    is_blank,
)


def _literal(value: Value) -> Literal:
    if type(value) not in DATATYPES:
        raise OntologyError(f"Cannot state {value!r} in OWL. Use a number, text or a boolean.")
    text = str(value).lower() if isinstance(value, bool) else str(value)
    return Literal(text, XSD + DATATYPES[type(value)])


class _ExactTurtle(TurtleSerializer):
    """rdflib's own writer rounds a double to seven digits, which would change a default."""

    def label(self, node: rdflib.term.Node, position: int) -> str:
        if isinstance(node, rdflib.Literal) and node.datatype == rdflib.XSD.double:
            return node.n3(self.store.namespace_manager)
        return super().label(node, position)


class Entry:
    """The triples of one algorithm."""

    def __init__(self, name: str, namespace: str, ontology: Ontology, kinds: Mapping[str, str]):
        self._name, self._namespace, self._ontology = name, namespace, ontology
        self._write = ExpressionWriter()
        self.iri = namespace + quote(name)
        self._kinds = {kind: namespace + quote(kind) for kind in kinds}
        for kind, parent in kinds.items():
            self._declare(self._kinds[kind], "Class", kind, f"A kind of {parent}.")
            self.add(self._kinds[kind], SUBCLASS, self._write(self._parse(parent)))

    def _parse(self, text: str) -> Expression:
        try:
            return self._ontology.parse(text, new=self._kinds)
        except TaskError as error:
            hint = "To add a class, give it a parent in kinds, as in kinds={'Image': 'Dataset'}."
            raise TaskError(f"Cannot declare {self._name}. {error} {hint}") from error

    def add(self, subject: str, predicate: str, thing: Node) -> None:
        self._write.triples.append((subject, predicate, thing))

    def _declare(self, iri: str, sort: str, label: str, definition: str) -> None:
        self.add(iri, TYPE, OWL + sort)
        self.add(iri, RDFS + "label", _literal(label))
        self.add(iri, DEFINITION, _literal(definition))

    def describe(self, docstring: str) -> None:
        self._declare(self.iri, "Class", self._name, " ".join(docstring.split("\n\n")[0].split()))

    def annotate(self, trait: str, value: Value | None) -> None:
        if value is not None:
            self.add(self.iri, KD + trait, _literal(value))

    def link(self, predicate: str, names: Sequence[str], sort: str) -> None:
        for name in names:
            self.add(self.iri, predicate, self._ontology.term(name, sort).iri)

    def ports(self, side: str, kinds: list[str]) -> None:
        for place, kind in enumerate(kinds, 1):
            # Ports come in the order of their roles, so each later one gets a numbered role.
            role = KD + side if place == 1 else f"{self.iri}_{side}{place:02}"
            if place > 1:
                self._declare(role, "ObjectProperty", f"{side} {place}", f"A port of {self._name}.")
                self.add(role, SUBPROPERTY, KD + side)
            expression = self._parse(kind)
            self.add(self.iri, SUBCLASS, self._write(Compound("some", (expression,), role)))

    def parameter(self, setting: Setting) -> None:
        keyword, default, bounds, choices = setting
        iri, write = f"{self.iri}_{quote(keyword)}", self._write
        self._declare(iri, "DatatypeProperty", keyword, f"A parameter of {self._name}.")
        self.add(iri, SUBPROPERTY, KD + "parameter")
        self.add(iri, KD + "keyword", _literal(keyword))

        def restrict(how: str, thing: Node) -> None:
            facts = {TYPE: OWL + "Restriction", OWL + "onProperty": iri, OWL + how: thing}
            self.add(self.iri, SUBCLASS, write.node(facts))

        if default is not None:
            restrict("hasValue", _literal(default))
        facts: dict[str, Node] = {TYPE: RDFS + "Datatype"}
        if choices:
            facts[OWL + "oneOf"] = write.list([*map(_literal, choices)])
        if bounds:
            ends = zip(("minInclusive", "maxInclusive"), bounds, strict=True)
            limits: list[Node] = [write.node({XSD + end: _literal(v)}) for end, v in ends]
            facts[OWL + "onDatatype"] = XSD + DATATYPES[type(bounds[0])]
            facts[OWL + "withRestrictions"] = write.list(limits)
        if choices or bounds:
            restrict("someValuesFrom", write.node(facts))

    def turtle(self) -> str:
        def term(node: Node) -> rdflib.term.Identifier:
            if isinstance(node, Literal):
                datatype = None if node.datatype == XSD + "string" else node.datatype
                return rdflib.Literal(node.text, datatype=datatype)
            return rdflib.BNode(node[2:]) if is_blank(node) else rdflib.URIRef(node)

        graph = rdflib.Graph()
        graph.bind("kd", KD)
        graph.bind("", self._namespace)
        for subject, predicate, thing in self._write.triples:
            graph.add((term(subject), term(predicate), term(thing)))
        text = BytesIO()
        _ExactTurtle(graph).serialize(text)
        return text.getvalue().decode().strip() + "\n"
