"""Completing a told catalogue with what HermiT infers, where the rules of `Logic` cannot."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from kdplan.expressions import KD, NOTHING, THING, Compound, Expression, atoms
from kdplan.knowledge import Axiom, Catalogue
from kdplan.ontology import hermit
from kdplan.ontology.facets import class_members, value_probes
from kdplan.ontology.logic import Logic
from kdplan.ontology.sources import Document, bundled_files
from kdplan.ontology.told import RECORDS, Told, ordered
from kdplan.ontology.triples import OWL, TYPE, Graph, Triple, inverted, is_built_in, reachable


def classify(
    told: Told,
    bundle: Catalogue | None,
    extra: Sequence[Expression] = (),
    installed: Sequence[Document] = (),
) -> Catalogue:
    """Return the classified catalogue, with the `extra` expressions settled too.

    `bundle` is the classified catalogue of the bundled and the `installed` files. Given that,
    HermiT is left out if the other files do not need it.
    """
    asserted = told.catalogue
    if bundle is not None:
        axioms = ordered([*asserted.axioms, *bundle.axioms])
        quick = replace(asserted, axioms=axioms, classified=bundle.classified)
        logic = Logic(quick)
        files = set(told.files) - {*bundled_files(), *installed}
        if not _unsettled(logic, asserted, extra) and _only_extends(told, files, bundle, logic):
            return quick
    # Tasks often restrict what a result contains, so those classes are settled ahead of need.
    patterns = reachable([KD + "Pattern"], inverted(_supers(asserted.axioms)))
    wanted: list[Expression] = [
        Compound(quantifier, (kind,), KD + "contains")
        for kind in patterns
        for quantifier in ("some", "only")
    ]
    wanted += _unsettled(Logic(asserted), asserted, extra)
    # Which intersections mix restrictions shows only once the restrictions are known.
    wanted += _unsettled(Logic(replace(asserted, classified=tuple(wanted))), asserted, extra)
    probes = sorted(set(wanted), key=repr)
    everything = reasoner_triples(told, skip=told.procedural)
    triples = _connected(everything, [THING, *told.knowledge, *_names(probes)])
    if len(triples) < len(everything):
        hermit.check_consistency(everything)
    inferred = hermit.classify(triples, [*probes, *value_probes(asserted.facets)])
    usable: set[Expression] = {NOTHING, THING, *told.knowledge, *probes}
    return replace(
        asserted,
        axioms=ordered([*asserted.axioms, *_restricted(inferred, usable)]),
        members=class_members(told.graph, [*told.axioms, *inferred]),
        classified=tuple(probes),
    )


def reasoner_triples(told: Told, skip: set[str]) -> list[Triple]:
    """Return the ontology as HermiT gets it: facet values distinct, and `skip` left out."""
    triples = hermit.logical_triples(told.graph, skip)
    for facet in told.catalogue.facets:
        for i, value in enumerate(facet.values):
            triples.append((value, TYPE, OWL + "NamedIndividual"))
            triples += [(value, OWL + "differentFrom", other) for other in facet.values[:i]]
    return triples


def _connected(triples: list[Triple], seeds: list[str]) -> list[Triple]:
    """Leave out what shares no name with the seeds, however indirectly: it cannot bear on them."""
    links: dict[str, list[str]] = {}
    for subject, predicate, thing in triples:
        for other in (predicate, thing):
            if isinstance(other, str) and not is_built_in(other):
                links.setdefault(subject, []).append(other)
                links.setdefault(other, []).append(subject)
    own = [triple[0] for triple in triples if triple[0].startswith((KD, *RECORDS))]
    kept = set(reachable([*seeds, *own], links))
    return [triple for triple in triples if triple[0] in kept]


def _names(expressions: Iterable[Expression]) -> Iterator[str]:
    for expression in expressions:
        if isinstance(expression, str):
            yield expression
        else:
            yield expression.property
            yield from _names(expression.operands)


def _supers(axioms: Sequence[Axiom]) -> dict[str, list[str]]:
    supers: dict[str, list[str]] = {}
    for sub, sup, _ in axioms:
        if isinstance(sub, str) and isinstance(sup, str):
            supers.setdefault(sub, []).append(sup)
    return supers


def _restricted(inferred: list[Axiom], usable: set[Expression]) -> Iterator[Axiom]:
    """Yield the inferred hierarchy over the usable classes, stepping over the others."""
    supers: dict[Expression, list[Expression]] = {}
    for sub, sup, _ in inferred:
        supers.setdefault(sub, []).append(sup)
    for sub in usable - {NOTHING}:
        queue = list(supers.get(sub, ()))
        for sup in queue:
            if sup not in usable:
                queue += [above for above in supers.get(sup, ()) if above not in queue]
            elif sup != sub:
                yield Axiom(sub, sup)


def _unsettled(logic: Logic, asserted: Catalogue, extra: Sequence[Expression]) -> list[Expression]:
    tested = {port.type for algorithm in asserted.algorithms for port in algorithm.inputs}
    tested.update(side for axiom in asserted.axioms for side in (axiom.sub, axiom.sup))
    stated = {port.type for algorithm in asserted.algorithms for port in algorithm.outputs}
    found = [part for kind in tested for part in logic.unsettled(kind, asserted=False)]
    return found + [p for kind in (*stated, *extra) for p in logic.unsettled(kind, asserted=True)]


def _only_extends(told: Told, files: set[Document], bundle: Catalogue, logic: Logic) -> bool:
    """Say whether the user's files add only classes, facets and values that the rules decide."""
    own = Graph(triple for path in files for triple in told.files[path])
    bundled = {term.iri for term in bundle.terms if term.sort != "algorithm"} | {THING}
    relations = {*told.graph.typed(OWL + "ObjectProperty"), OWL + "sameAs"}
    relations.update(told.graph.typed(OWL + "DatatypeProperty"))
    typed: set[str] = set()
    for subject, predicate, thing in hermit.logical_triples(own, told.procedural):
        declares = predicate == TYPE and is_built_in(str(thing))
        # New axioms on bundled terms, and facts about individuals, may contradict others.
        if (subject in bundled and not declares) or predicate in relations:
            return False
        if predicate == TYPE and not declares:
            if subject in typed or thing in told.knowledge or str(thing).startswith("_:"):
                return False
            typed.add(subject)
    parts: dict[str, list[Expression]] = {}
    for sub, sup, _ in told.axioms:
        names = [atom for atom in atoms(sub) if isinstance(atom, str)]
        if not told.knowledge.issuperset(names):
            plain = isinstance(sub, str) and isinstance(sup, str) and sup != NOTHING
            if not plain and not bundled.issuperset(names):
                return False
        elif isinstance(sub, str) and sub not in bundled:
            parts.setdefault(sub, []).extend(atoms(sup))
    return not any(map(logic.mixes_restrictions, parts.values()))
