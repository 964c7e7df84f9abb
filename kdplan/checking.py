"""Finding the mistakes in an ontology that loads, but will not do what its author means."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from kdplan.display.words import printable
from kdplan.errors import BindingError
from kdplan.expressions import KD, NOTHING, local_name, to_manchester
from kdplan.knowledge import Algorithm
from kdplan.ontology import hermit
from kdplan.ontology.classification import reasoner_triples
from kdplan.ontology.load import Declared, load_ontology
from kdplan.ontology.ontology import Ontology
from kdplan.ontology.told import Told
from kdplan.ontology.triples import OWL, SUBCLASS, TYPE, inverted, reachable
from kdplan.planning.domain import Domain

_MOST_SHOWN = 50


class Finding(NamedTuple):
    """One thing to look at. An error makes a term useless; a warning may be intended."""

    severity: str
    rule: str
    iri: str
    message: str

    def __str__(self) -> str:
        return f"{self.severity}: {local_name(self.iri)} {self.message}"


class Findings(list[Finding]):
    """A list of findings, errors first, which shows as a line for each of the first."""

    def __repr__(self) -> str:
        lines = [printable(finding) for finding in self[:_MOST_SHOWN]] or ["No findings."]
        more = len(self) - _MOST_SHOWN
        return "\n".join(lines + [f"... and {more:,} more"] * (more > 0))


def check_ontology(*sources: str | os.PathLike[str] | Declared) -> Findings:
    """Report unsatisfiable classes, algorithms without ports or operators, and types nothing makes.

    The findings concern your own terms; with no files, all terms. This needs Java.
    """
    ontology = load_ontology(*sources)
    told = Told(ontology.files, ontology.plugins.files)
    stated = {s for file in ontology.files for s, _, _ in told.files[file] if not s.startswith(KD)}
    bundled = {term.iri for term in load_ontology().catalogue.terms if sources} - stated
    unsatisfiable = _unsatisfiable(told)
    message = (
        "is unsatisfiable: nothing can belong to it. Look for disjoint parents or restrictions."
    )
    findings = [Finding("error", "unsatisfiable", iri, message) for iri in unsatisfiable]
    for algorithm in ontology.catalogue.algorithms:
        if algorithm.iri not in bundled:
            findings += _algorithm_findings(ontology, algorithm)
    message = "is made by no algorithm, so it must be given as an input."
    unmade = set(_unmade(ontology)) - bundled - unsatisfiable
    findings += [Finding("warning", "not-made", iri, message) for iri in unmade]
    return Findings(sorted(findings))


def _unsatisfiable(told: Told) -> set[str]:
    # Ports are a convention that OWL would read otherwise, so algorithms go in as a bare hierarchy.
    triples = reasoner_triples(told, skip=told.procedural)
    for iri in sorted(told.procedural):
        triples.append((iri, TYPE, OWL + "Class"))
        for predicate in (SUBCLASS, OWL + "disjointWith"):
            triples += [(iri, predicate, other) for other in told.graph.names(iri, predicate)]
    supers: dict[str, list[str]] = {}
    for sub, sup, _ in hermit.classify(triples):
        supers.setdefault(str(sub), []).append(str(sup))
    return set(reachable([NOTHING], inverted(supers))) - {NOTHING}


def _algorithm_findings(ontology: Ontology, algorithm: Algorithm) -> Iterator[Finding]:
    if not algorithm.inputs and not algorithm.outputs:
        message = "has no ports, so no workflow can use it. Restrict kd:input and kd:output."
        yield Finding("error", "no-ports", algorithm.iri, message)
    for port in dict.fromkeys([*algorithm.inputs, *algorithm.outputs]):
        if not ontology.logic.cases(port.type):
            message = f"has a port that nothing can fill: {to_manchester(port.type)}."
            yield Finding("error", "unsatisfiable", algorithm.iri, message)
    operator = algorithm.value("operator")
    if operator is None:
        message = "has no kd:operator, so it can be planned but not run."
        yield Finding("warning", "no-operator", algorithm.iri, message)
        return
    from kdplan.operators.registry import find

    try:
        find(str(operator))
    except BindingError as error:
        yield Finding("warning", "no-operator", algorithm.iri, f"cannot be run yet. {error}")


def _unmade(ontology: Ontology) -> Iterator[str]:
    """Yield the knowledge classes that no algorithm is known to bring about."""
    logic, made = ontology.logic, 0
    for action in Domain.of(ontology).actions:
        primary = (
            logic.state(logic.cases(action.spec.inputs[0].type)) if action.transforms else None
        )
        for state in (state for options in action.effect.on(primary) for state in options):
            for model in state.models:
                # What a transformation merely hands on, it does not make.
                made |= model & ~(primary.models[0] if primary else 0)
    for term in ontology.catalogue.terms:
        if term.sort == "class" and not any(clause & made for clause in logic.clauses(term.iri)):
            definition = logic.definition(term.iri)
            # A class that facets define may come about over several steps.
            if definition is None or not any(
                c & made & logic.all_facets for c in logic.clauses(definition)
            ):
                yield term.iri
