"""The bundled ontology, checked with rdflib rather than with kdplan's own loader."""

from pathlib import Path

import pytest
import rdflib
from rdflib import OWL, RDF, RDFS, SKOS

import kdplan
from kdplan.ontology.bundle import classified_text

FOLDER = Path(__file__).parents[2] / "ontologies"
SORTS = "owl:Class, owl:ObjectProperty, owl:DatatypeProperty, owl:AnnotationProperty, owl:NamedIndividual"
OURS = 'FILTER STRSTARTS(STR(?x), "urn:kdplan:kd#")'
# Each rule: a query for the terms that break it, and Turtle that does.
RULES = {
    "labelled and defined": (
        f"?x a ?sort FILTER (?sort IN ({SORTS})) {OURS} FILTER NOT EXISTS {{ ?x rdfs:label [] ; skos:definition [] }}",
        "kd:Bad a owl:Class .",
    ),
    "declared": (
        f"{{ [] ?x [] }} UNION {{ [] ?p ?x }} {OURS} FILTER NOT EXISTS {{ ?x a ?sort FILTER (?sort IN ({SORTS})) }}",
        "kd:Table rdfs:subClassOf kd:Bad .",
    ),
    "one sort of property": (
        "VALUES (?a ?b) { (owl:ObjectProperty owl:DatatypeProperty) (owl:ObjectProperty owl:AnnotationProperty) "
        "(owl:DatatypeProperty owl:AnnotationProperty) } ?x a ?a , ?b",
        "kd:cost a owl:ObjectProperty .",
    ),
    "no restriction on an annotation": (
        "?x a owl:AnnotationProperty . [] owl:onProperty ?x",
        "[] owl:onProperty kd:cost .",
    ),
    "one definition": (
        "?x skos:definition ?a , ?b FILTER (STR(?a) < STR(?b))",
        'kd:Table skos:definition "Another." .',
    ),
}


@pytest.fixture(scope="module")
def graph():
    graph = rdflib.Graph()
    for path in FOLDER.glob("*.ttl"):
        graph.parse(path)
    return graph


@pytest.mark.parametrize("rule", RULES)
def test_the_bundle_keeps_a_rule_that_a_broken_copy_does_not(rule, graph):
    pattern, breach = RULES[rule]
    names = {"owl": OWL, "rdfs": RDFS, "skos": SKOS, "kd": "urn:kdplan:kd#"}
    prefixes = "".join(f"@prefix {name}: <{iri}> ." for name, iri in names.items())
    broken = graph + rdflib.Graph().parse(data=prefixes + breach, format="turtle")
    query = f"SELECT DISTINCT ?x WHERE {{ {pattern} }}"

    assert [str(row.x) for row in graph.query(query, initNs=names)] == []
    assert len(broken.query(query, initNs=names)) == 1


def test_the_root_imports_every_module_and_the_catalog_locates_each(graph):
    modules = set(graph.subjects(RDF.type, OWL.Ontology))
    catalog = (FOLDER / "catalog-v001.xml").read_text()

    assert set(graph.transitive_objects(rdflib.URIRef("urn:kdplan:kd"), OWL.imports)) == modules
    for module in modules:
        assert f'name="{module}" uri="{module.split(":")[-1]}.ttl"' in catalog
        assert (FOLDER / f"{module.split(':')[-1]}.ttl").exists()


def test_the_shipped_classification_is_current():
    shipped = (FOLDER / "classified.json").read_text(encoding="utf-8")

    assert shipped == classified_text(), "Run: python -m kdplan.ontology.bundle"


def test_the_check_finds_no_fault_in_the_bundle():
    assert [finding for finding in kdplan.check_ontology() if finding.rule != "not-made"] == []
