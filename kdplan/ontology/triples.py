"""A small index of RDF triples over plain strings, and the OWL names that the loader reads."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeAlias

from kdplan.errors import OntologyError
from kdplan.expressions import local_name
from kdplan.knowledge import Value

OWL = "http://www.w3.org/2002/07/owl#"
RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
XSD = "http://www.w3.org/2001/XMLSchema#"
DEFINITION = "http://www.w3.org/2004/02/skos/core#definition"
TYPE = RDF + "type"
SUBCLASS = RDFS + "subClassOf"
SUBPROPERTY = RDFS + "subPropertyOf"
EQUIVALENT = OWL + "equivalentClass"

MAX_ANCESTORS = 1000

_ILLEGAL = re.compile(r'[\x00-\x20<>"{}|^`\\\[\]]|%(?![0-9A-Fa-f]{2})')
_WHOLE = {"integer", "int", "long", "short", "nonNegativeInteger", "positiveInteger"}


class Literal(NamedTuple):
    text: str
    datatype: str

    @property
    def value(self) -> Value:
        datatype = self.datatype.removeprefix(XSD)
        try:
            if datatype in _WHOLE:
                return int(self.text)
            if datatype in ("double", "float", "decimal"):
                return float(self.text)
        except ValueError:
            raise OntologyError(
                f"{self.text!r} is not an xsd:{datatype}. Correct the value or its datatype."
            ) from None
        return self.text in ("true", "1") if datatype == "boolean" else self.text


# An IRI, a blank node (which starts with "_:") or a literal.
Node: TypeAlias = str | Literal
Triple: TypeAlias = tuple[str, str, Node]


def is_blank(node: Node) -> bool:
    return isinstance(node, str) and node.startswith("_:")


def escaped(iri: str) -> str:
    """Return a name as a legal IRI, which every RDF tool writes and reads back unchanged.

    >>> escaped("urn:lab#C# at 5%"), escaped("urn:lab#a%20b")
    ('urn:lab#C%23%20at%205%25', 'urn:lab#a%20b')
    """
    place, mark, name = _ILLEGAL.sub(lambda found: f"%{ord(found[0]):02X}", iri).partition("#")
    return place + mark + name.replace("#", "%23")


def is_built_in(iri: str) -> bool:
    return iri.startswith((OWL, RDF, RDFS, XSD))


def reachable(starts: Iterable[str], edges: dict[str, list[str]]) -> list[str]:
    """Return the starts and all that the edges lead to, nearest first."""
    found = list(dict.fromkeys(starts))
    seen = set(found)
    for node in found:
        for neighbour in edges.get(node, ()):
            if neighbour not in seen:
                seen.add(neighbour)
                found.append(neighbour)
    return found


def lineage(iri: str, parents: dict[str, list[str]]) -> list[str]:
    """Return a class and all above it, nearest first. Work on a hierarchy grows with these."""
    found = reachable([iri], parents)
    if len(found) - 1 > MAX_ANCESTORS:
        raise OntologyError(
            f"{local_name(iri)} is under over {MAX_ANCESTORS:,} classes, which is the limit. "
            "Flatten the hierarchy, or keep the part that your algorithms use."
        )
    return found


def inverted(edges: dict[str, list[str]]) -> dict[str, list[str]]:
    back: dict[str, list[str]] = {}
    for start, ends in edges.items():
        for end in ends:
            back.setdefault(end, []).append(start)
    return back


class Graph:
    """Triples by subject and predicate."""

    def __init__(self, triples: Iterable[Triple]) -> None:
        self.about: dict[str, dict[str, list[Node]]] = {}
        for subject, predicate, thing in dict.fromkeys(triples):
            self.about.setdefault(subject, {}).setdefault(predicate, []).append(thing)

    def objects(self, subject: Node, predicate: str) -> list[Node]:
        facts = self.about.get(subject) if isinstance(subject, str) else None
        return facts.get(predicate, []) if facts else []

    def one(self, subject: Node, predicate: str) -> Node | None:
        return next(iter(self.objects(subject, predicate)), None)

    def names(self, subject: Node, predicate: str) -> list[str]:
        """Return the objects that are IRIs."""
        things = self.objects(subject, predicate)
        return [thing for thing in things if isinstance(thing, str) and not is_blank(thing)]

    def pairs(self, predicate: str) -> Iterator[tuple[str, Node]]:
        for subject, facts in self.about.items():
            for thing in facts.get(predicate, ()):
                yield subject, thing

    def typed(self, kind: str) -> list[str]:
        return [subject for subject, thing in self.pairs(TYPE) if thing == kind]

    def items(self, head: Node | None) -> list[Node]:
        """Return the members of an RDF list."""
        members: dict[Node, Node] = {}
        while head != RDF + "nil":
            first = None if head is None else self.one(head, RDF + "first")
            if head is None or first is None or head in members:
                raise OntologyError(
                    "An RDF list in the ontology is broken or circular. "
                    "In Turtle, write a list as ( first second )."
                )
            members[head] = first
            head = self.one(head, RDF + "rest")
        return list(members.values())

    def below(self, top: str) -> list[str]:
        """Return a property and its sub-properties."""
        parents = {s: self.names(s, SUBPROPERTY) for s, _ in self.pairs(SUBPROPERTY)}
        return reachable([top], inverted(parents))
