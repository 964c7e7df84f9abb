"""Facets and their values, read from a graph."""

from collections.abc import Iterable, Iterator

from kdplan.errors import OntologyError
from kdplan.expressions import KD, Compound, Expression, atoms, local_name, one_of
from kdplan.knowledge import Axiom, Facet
from kdplan.ontology.owl import ExpressionReader
from kdplan.ontology.triples import (
    OWL,
    RDFS,
    SUBPROPERTY,
    TYPE,
    Graph,
    is_blank,
    is_built_in,
    reachable,
)

_ROOTS = (KD + "facet", KD + "stableFacet")
_LINKS = ("inverseOf", "equivalentProperty", "propertyChainAxiom", "propertyDisjointWith")


def individuals(graph: Graph) -> dict[str, list[str]]:
    """Return each named individual with its asserted named classes."""
    found: dict[str, list[str]] = {}
    for subject, kind in graph.pairs(TYPE):
        if isinstance(kind, str) and not is_blank(subject):
            if kind in (OWL + "NamedIndividual", OWL + "Thing") or is_blank(kind):
                found.setdefault(subject, [])
            elif not is_built_in(kind):
                found.setdefault(subject, []).append(kind)
    return found


def class_members(graph: Graph, axioms: Iterable[Axiom]) -> dict[str, tuple[str, ...]]:
    """Return the individuals that the axioms put in each named class."""
    above = individuals(graph)
    classes: dict[str, list[str]] = {}
    for sub, sup, defines in axioms:
        for low, high in ((sub, sup), (sup, sub))[: 1 + defines]:
            union = low.operands if isinstance(low, Compound) and low.operator == "or" else (low,)
            both = (
                high.operands if isinstance(high, Compound) and high.operator == "and" else (high,)
            )
            names = [part for part in both if isinstance(part, str)]
            for part in union:
                if isinstance(part, str):
                    classes.setdefault(part, []).extend(names)
                elif part.operator == "oneOf":
                    for individual in part.operands:
                        above.setdefault(str(individual), []).extend(names)
    members: dict[str, list[str]] = {}
    for individual in sorted(above):
        for kind in reachable(above[individual], classes):
            members.setdefault(kind, []).append(individual)
    return {kind: tuple(members[kind]) for kind in sorted(members)}


def read_facets(
    graph: Graph,
    read: ExpressionReader,
    expressions: Iterable[Expression],
    members: dict[str, tuple[str, ...]],
) -> tuple[Facet, ...]:
    """Return the facets, each with the values in its range or that some expression gives it."""
    names = sorted(set(graph.below(KD + "facet")) - set(_ROOTS))
    _check(graph, names)
    values: dict[str, set[str]] = {name: set() for name in names}
    for test in (part for expression in expressions for part in _restrictions(expression)):
        if test.property in values:
            values[test.property].update(_named_values(test.operands[0], members))
    ranges = {name: [read(r) for r in graph.objects(name, RDFS + "range")] for name in names}
    for name in names:
        values[name].update(v for kind in ranges[name] for v in _named_values(kind, members))
    known = individuals(graph)
    unclaimed = set(known).difference(*values.values())
    for name in names:
        kinds = {kind for value in values[name] for kind in known.get(value, ())}
        # With no range to go by, a task may give the facet any value that looks like its others.
        if not ranges[name]:
            values[name].update(value for kind in kinds for value in members[kind])
            home = name.removesuffix(local_name(name))
            values[name].update(v for v in unclaimed if not known[v] and v.startswith(home))
    _check_distinct(graph, set().union(*values.values()))
    stable = graph.below(KD + "stableFacet")
    return tuple(
        Facet(name, tuple(sorted(values[name])), name in stable, _domain(graph, name))
        for name in names
    )


def value_probes(facets: Iterable[Facet]) -> list[Expression]:
    """Return the classes whose place in the hierarchy tells what classes each value is in."""
    return [one_of([value]) for value in sorted({v for facet in facets for v in facet.values})]


def _restrictions(expression: Expression) -> Iterator[Compound]:
    if isinstance(expression, Compound):
        if expression.property:
            yield expression
        for operand in expression.operands:
            yield from _restrictions(operand)


def _named_values(filler: Expression, members: dict[str, tuple[str, ...]]) -> Iterator[str]:
    for atom in atoms(filler):
        if isinstance(atom, str):
            yield from members.get(atom, ())
        elif atom.operator == "oneOf":
            yield from map(str, atom.operands)
        elif atom.operator == "not":
            yield from _named_values(atom.operands[0], members)


def _domain(graph: Graph, name: str) -> tuple[str, ...]:
    if any(map(is_blank, graph.objects(name, RDFS + "domain"))):
        raise _refusal(name, "has an anonymous class as its rdfs:domain", "Name that class.")
    return tuple(sorted(graph.names(name, RDFS + "domain")))


def _check(graph: Graph, names: list[str]) -> None:
    for name in names:
        kinds = graph.objects(name, TYPE)
        if OWL + "DatatypeProperty" in kinds:
            raise _refusal(name, "is a data property", "Give it individuals as values.")
        if OWL + "FunctionalProperty" not in kinds:
            raise _refusal(name, "is not functional", "Declare it an owl:FunctionalProperty.")
        if set(graph.objects(name, SUBPROPERTY)).intersection(names):
            raise _refusal(name, "is under another facet", "Put it straight under kd:facet.")
    for link in _LINKS:
        for pair in graph.pairs(OWL + link):
            for facet in (name for name in names if name in pair):
                raise _refusal(facet, f"is in an owl:{link} axiom", "Remove that axiom.")


def _check_distinct(graph: Graph, values: set[str]) -> None:
    for first, second in graph.pairs(OWL + "sameAs"):
        if first in values and second in values:
            raise OntologyError(
                f"The facet values {local_name(first)} and {local_name(str(second))} are "
                "owl:sameAs each other, but facet values are distinct. Use one name for both."
            )


def _refusal(name: str, cause: str, remedy: str) -> OntologyError:
    return OntologyError(
        f"The facet {local_name(name)} {cause}, which the planner does not support. {remedy}"
    )
