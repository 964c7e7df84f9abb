"""A workflow as RDF, in the vocabulary of ontologies/workflows.ttl.

A step is an instance of its algorithm and an object an instance of its knowledge class. OWL does
not order a property's values, so wires say which object is at which port.
"""

import hashlib
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from decimal import Decimal

from rdflib import OWL, PROV, RDF, RDFS, BNode, Graph, Literal, Namespace, URIRef
from rdflib.term import Node

from kdplan import expressions
from kdplan.knowledge import Description
from kdplan.ontology import triples
from kdplan.ontology.owl import ExpressionWriter
from kdplan.workflow.dag import GIVEN, Source, Step, Workflow
from kdplan.workflow.text import summary

VERSION = 1
KD = Namespace(expressions.KD)
MLS = Namespace("http://www.w3.org/ns/mls#")


def to_rdf(workflow: Workflow) -> Graph:
    """Return the annotation of an abstract or a concrete workflow."""
    graph = new_graph()
    return finish(graph, add_workflow(graph, workflow))


def new_graph() -> Graph:
    """Return an empty graph that knows the prefixes."""
    graph = Graph()
    graph.bind("kd", KD)
    graph.bind("mls", MLS)
    return graph


def finish(graph: Graph, subject: URIRef) -> Graph:
    """Add what makes a graph an OWL document: a header, and declarations of borrowed terms."""
    for _, predicate, value in list(graph):
        if predicate == RDF.type and str(value).startswith((MLS, str(PROV))):
            graph.add((value, RDF.type, OWL.Class))
        elif str(predicate).startswith((MLS, str(PROV))):
            kind = OWL.DatatypeProperty if isinstance(value, Literal) else OWL.ObjectProperty
            graph.add((predicate, RDF.type, kind))
    header = {
        RDF.type: OWL.Ontology,
        OWL.imports: URIRef("urn:kdplan:kd"),
        KD.annotationVersion: VERSION,
    }
    add(graph, part(subject, "annotation"), header)
    return graph


def add(graph: Graph, subject: URIRef, facts: Mapping[URIRef, object]) -> URIRef:
    """State facts about a subject, and return it. A list is several values; None is none."""
    for predicate, values in facts.items():
        for value in values if isinstance(values, list) else [values]:
            if value is not None:
                graph.add((subject, predicate, _node(value)))
    return subject


def _node(value: object) -> Node:
    value = value.item() if hasattr(value, "item") else value  # A numpy scalar.
    if isinstance(value, float) and math.isfinite(value):
        # rdflib's Turtle keeps only seven digits of a double, and all those of a decimal.
        return Literal(Decimal(repr(value)))
    return value if isinstance(value, Node) else Literal(value)


def add_type(graph: Graph, subject: URIRef, expression: expressions.Expression) -> None:
    """State that an individual falls under a class expression."""
    write = ExpressionWriter()
    blanks: dict[str, BNode] = defaultdict(BNode)

    def node(term: triples.Node) -> Node:
        if isinstance(term, triples.Literal):
            return Literal(term.text, datatype=term.datatype)
        return blanks[term] if triples.is_blank(term) else URIRef(term)

    for conjunct in expressions.conjuncts(expression):
        graph.add((subject, RDF.type, node(write(conjunct))))
    for start, predicate, end in write.triples:
        graph.add((node(start), node(predicate), node(end)))


def name(sort: str, content: object) -> URIRef:
    """Name something by its content, so that merged annotations share it."""
    return URIRef(f"urn:kdplan:{sort}:{hashlib.sha256(repr(content).encode()).hexdigest()[:20]}")


def part(whole: URIRef, label: str) -> URIRef:
    """Name a part of something."""
    return URIRef(f"{whole}{'-' if '#' in whole else '#'}{label}")


def object_name(workflow: URIRef, source: Source) -> URIRef:
    """Name one of a workflow's objects."""
    if source.step == GIVEN:
        return part(workflow, f"input{source.port}")
    return part(workflow, f"step{source.step}-output{source.port}")


def add_workflow(graph: Graph, workflow: Workflow) -> URIRef:
    """Add a workflow to a graph and return its name."""
    steps = [
        (step.iri, step.inputs, step.outputs, step.operator, step.parameters)
        for step in workflow.steps
    ]
    node = name("workflow", (workflow.inputs, steps, workflow.goals, workflow.cost))
    if (node, None, None) in graph:
        return node
    bound = any(step.operator for step in workflow.steps)
    kind = KD.ConcreteWorkflow if bound else KD.AbstractWorkflow
    add(graph, node, {RDF.type: kind, RDFS.label: summary(workflow), KD.cost: workflow.cost})
    for i, given in enumerate(workflow.inputs):
        add(
            graph,
            node,
            {KD.given: add_object(graph, object_name(node, Source(GIVEN, i)), given, i)},
        )
    for i, step in enumerate(workflow.steps):
        add(graph, node, {KD.hasStep: _add_step(graph, node, step, i)})
    _add_wires(graph, node, [object_name(node, goal) for goal in workflow.goals])
    return node


def add_object(graph: Graph, node: URIRef, description: Description, position: int) -> URIRef:
    """Add an individual that has a description."""
    add(graph, node, {KD.position: position})
    add_type(graph, node, description.kind)
    for facet, values in description.facets:
        if len(values) == 1:
            add(graph, node, {URIRef(facet): URIRef(values[0])})
        else:
            add_type(graph, node, expressions.has_value(facet, *values))
    return node


def _add_step(graph: Graph, workflow: URIRef, step: Step, position: int) -> URIRef:
    node = part(workflow, f"step{position}")
    add(graph, node, {RDF.type: KD.Step, RDFS.label: step.algorithm, KD.position: position})
    add(graph, node, {RDF.type: URIRef(step.iri), KD.operator: step.operator or None})
    inputs = [object_name(workflow, source) for source in step.inputs]
    _add_wires(graph, node, inputs)
    for port, read in zip(step.spec.inputs, inputs, strict=True):
        add(graph, node, {KD.input: read, URIRef(port.role): read})
    for i, (port, description) in enumerate(zip(step.spec.outputs, step.outputs, strict=True)):
        made = add_object(graph, object_name(workflow, Source(position, i)), description, i)
        add(graph, node, {KD.output: made, URIRef(port.role): made})
    for i, (keyword, value) in enumerate(step.parameters):
        parameter = name("parameter", (step.operator, keyword))
        add(graph, parameter, {RDF.type: MLS.HyperParameter, KD.keyword: keyword})
        setting = {
            RDF.type: MLS.HyperParameterSetting,
            MLS.specifiedBy: parameter,
            MLS.hasValue: value,
        }
        add(graph, node, {KD.hasSetting: add(graph, part(node, f"setting{i}"), setting)})
    return node


def _add_wires(graph: Graph, owner: URIRef, objects: Sequence[URIRef]) -> None:
    for i, carried in enumerate(objects):
        wire = {RDF.type: KD.Wire, KD.position: i, KD.carries: carried}
        add(graph, owner, {KD.hasWire: add(graph, part(owner, f"wire{i}"), wire)})
