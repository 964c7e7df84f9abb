"""The catalogue that some files assert, before any reasoning."""

from collections.abc import Iterable, Iterator, Sequence

from kdplan.errors import OntologyError, suggest
from kdplan.expressions import (
    KD,
    NOTHING,
    THING,
    Expression,
    all_of,
    atoms,
    conjuncts,
    local_name,
    to_manchester,
)
from kdplan.knowledge import Axiom, Catalogue, Term
from kdplan.ontology.algorithms import AlgorithmReader
from kdplan.ontology.facets import class_members, individuals, read_facets
from kdplan.ontology.files import read_files, without_copies
from kdplan.ontology.methods import read_methods
from kdplan.ontology.owl import ExpressionReader, class_axioms, unsupported_part
from kdplan.ontology.sources import Document, bundled_files
from kdplan.ontology.triples import (
    DEFINITION,
    OWL,
    RDFS,
    SUBCLASS,
    Graph,
    Literal,
    is_blank,
    is_built_in,
    reachable,
)

# Vocabularies that runs are recorded in; their Dataset and Model are not names for tasks.
RECORDS = ("http://www.w3.org/ns/mls#", "http://www.w3.org/ns/prov#")


class Told:
    """The triples of the bundled files and others, sorted into algorithms, facets and knowledge."""

    def __init__(self, own: Sequence[Document] = (), installed: Sequence[Document] = ()) -> None:
        files = read_files([*bundled_files(), *installed, *own])
        self.files = without_copies(files, set(installed) - set(own))
        self.graph = graph = Graph(triple for triples in self.files.values() for triple in triples)
        self._check_vocabulary()
        read = ExpressionReader(graph)
        self._algorithms = algorithms = AlgorithmReader(graph, read)
        self.procedural = algorithms.classes | algorithms.method_classes
        self.axioms = list(class_axioms(graph, read, self.procedural))
        ports = list(algorithms.port_types())
        self._check_ports(ports)
        members = class_members(graph, self.axioms)
        sides = [side for axiom in self.axioms for side in (axiom.sub, axiom.sup)]
        facets = read_facets(graph, read, {*sides, *(kind for _, kind in ports)}, members)
        seeds = [KD + "Knowledge", *(facet.iri for facet in facets)]
        seeds += [name for _, kind in ports for name in _mentions(kind)]
        self.knowledge, relevant = _bearing_on(seeds, self.axioms)
        self.catalogue = Catalogue(
            algorithms=algorithms.algorithms(),
            facets=facets,
            axioms=ordered(map(_matchable, relevant)),
            members=members,
            terms=tuple(sorted(self._terms({value for f in facets for value in f.values}))),
            methods=read_methods(graph, algorithms),
            edge_costs=algorithms.edge_costs(),
        )

    def _undeclared(self, who: str, iri: str) -> OntologyError:
        known = (local_name(s) for s in self.graph.about if not is_blank(s))
        hint = suggest(local_name(iri), known) or " Declare it, or load the file that does."
        return OntologyError(f"{who} uses <{iri}>, which no loaded file declares.{hint}")

    def _check_vocabulary(self) -> None:
        """Refuse mistyped kd: names and rules, which would otherwise be passed over in silence."""
        for path, triples in self.files.items():
            used = {node for _, predicate, thing in triples for node in (predicate, thing)}
            own = sorted(n for n in used if isinstance(n, str) and n.startswith(KD) and n != KD)
            for iri in own:
                if iri not in self.graph.about:
                    raise self._undeclared(path.name, iri)
            if own and "http://www.w3.org/2003/11/swrl#Imp" in used:
                raise OntologyError(
                    f"{path.name} has a SWRL rule, which the planner does not support. "
                    "State it as a class axiom."
                )

    def _check_ports(self, ports: list[tuple[str, Expression]]) -> None:
        for owner, kind in ports:
            if kind in self.procedural:
                raise OntologyError(
                    f"A port of {local_name(owner)} takes {to_manchester(kind)}, which is not "
                    "knowledge. Use a class under kd:Knowledge."
                )
            for name in _mentions(kind):
                if name not in self.graph.about:
                    raise self._undeclared(f"A port of {local_name(owner)}", name)

    def _terms(self, facet_values: set[str]) -> Iterator[Term]:
        graph = self.graph
        properties = set(graph.typed(OWL + "ObjectProperty") + graph.below(KD + "facet"))
        classes = {*graph.typed(OWL + "Class"), *(s for s, _ in graph.pairs(SUBCLASS))}
        sorts = {
            "algorithm": self._algorithms.classes,
            "method": self._algorithms.method_classes,
            "class": self.knowledge - properties,
            "other class": classes - self.knowledge - self.procedural,
            "property": properties,
            "individual": facet_values.union(individuals(graph)),
        }
        for sort, iris in sorts.items():
            for iri in iris:
                if not (is_blank(iri) or is_built_in(iri) or iri.startswith(RECORDS)):
                    text = graph.one(iri, DEFINITION) or graph.one(iri, RDFS + "comment")
                    yield Term(iri, sort, text.text if isinstance(text, Literal) else "")


def ordered(axioms: Iterable[Axiom]) -> tuple[Axiom, ...]:
    """Return the axioms that say something, once each and in a fixed order."""
    return tuple(sorted({a for a in axioms if a.sup != THING or a.defines}, key=repr))


def _mentions(expression: Expression) -> Iterator[str]:
    """Yield the classes and properties that an expression puts on the object itself."""
    for atom in atoms(expression):
        if isinstance(atom, str):
            yield from () if atom in (THING, NOTHING) else (atom,)
        elif atom.operator == "not":
            yield from _mentions(atom.operands[0])
        elif atom.property:
            yield atom.property


def _bearing_on(seeds: list[str], axioms: list[Axiom]) -> tuple[set[str], list[Axiom]]:
    """Return the classes and axioms that can decide a match: those under or above the seeds."""
    down: dict[str, list[str]] = {}
    up: dict[str, list[str]] = {}
    for sub, sup, defines in axioms:
        low, high = list(_mentions(sub)) or [THING], list(_mentions(sup))
        for name in high:
            down.setdefault(name, []).extend(low)
        for name in low:
            up.setdefault(name, []).extend(high)
            if defines:
                down.setdefault(name, []).extend(high)
    names = set(reachable([THING, *reachable(seeds, down)], up))
    relevant = [
        axiom
        for axiom in axioms
        if axiom.sub == THING or any(name in names for name in _mentions(axiom.sub))
    ]
    return names - {THING}, relevant


def _matchable(axiom: Axiom) -> Axiom:
    """Leave to the reasoner the consequences that only it can use; refuse such conditions."""
    sub, sup, defines = axiom
    if part := unsupported_part(sub) or (defines and unsupported_part(sup)):
        raise OntologyError(
            f"The axiom on {to_manchester(sup if unsupported_part(sub) else sub)} depends on "
            f"{part}, which the planner does not support. Describe it with a facet."
        )
    return axiom._replace(sup=all_of(c for c in conjuncts(sup) if not unsupported_part(c)))
