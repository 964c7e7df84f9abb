"""Class expressions, ontologies, annotations and APE domains: damaged, and written by others."""

import json
from itertools import islice
from random import Random

import pytest
import rdflib
import rdflib.compare

import kdplan
from kdplan.expressions import Compound, all_of, any_of, has_value, one_of, to_manchester
from kdplan.ontology import manchester, store, told
from kdplan.ontology.classification import reasoner_triples
from kdplan.ontology.files import read_file, to_ntriples
from kdplan.ontology.ontology import Ontology
from kdplan.ontology.owl import ExpressionReader, ExpressionWriter
from kdplan.ontology.sources import Text
from kdplan.ontology.triples import SUBCLASS, Graph
from tests.fuzz.harness import fuzz, seeds
from tests.fuzz.structures import change_graph, change_json, reshaped
from tests.planning import ttl
from tests.planning.test_ape import write_domain
from tests.planning.test_loading import OWL_XML

CLASSES, INDIVIDUALS = ["urn:t#A", "urn:t#B", "urn:t#größe"], ["urn:t#x", "urn:t#y"]


def expression(rng, depth):
    kind = rng.choice(["and", "or", "not", "oneOf", "value", "some", "only", "max"] * depth + [""])
    if kind in ("and", "or"):
        parts = [expression(rng, depth - 1) for _ in range(rng.randint(2, 3))]
        return all_of(parts) if kind == "and" else any_of(parts)
    if kind == "oneOf":
        return one_of(rng.sample(INDIVIDUALS, rng.randint(1, 2)))
    if kind == "value":
        return has_value("urn:t#p", rng.choice(INDIVIDUALS))
    if not kind:
        return rng.choice(CLASSES)
    inner, property = (expression(rng, depth - 1),), "" if kind == "not" else "urn:t#p"
    if kind == "max":
        return Compound(rng.choice(["min", "max", "exactly"]), inner, property, rng.randrange(4))
    return Compound(kind, inner, property)


@seeds(40, 160)
def test_an_expression_comes_back_from_manchester_syntax(seeds):
    for seed in seeds:
        stated = expression(Random(seed), 4)
        assert manchester.parse(to_manchester(stated), lambda name, *_: f"urn:t#{name}") == stated


@seeds(2, 8)
@pytest.mark.parametrize("syntax", ["turtle", "xml", "json-ld"])
def test_an_expression_comes_back_from_what_rdflib_writes(syntax, seeds):
    for seed in seeds:
        stated, write = expression(Random(seed), 3), ExpressionWriter()
        triples = [("urn:t#C", SUBCLASS, write(stated)), *write.triples]
        text = rdflib.Graph().parse(data=to_ntriples(triples), format="nt").serialize(format=syntax)
        graph = Graph(read_file(Text("mine", text)))
        assert ExpressionReader(graph)(graph.one("urn:t#C", SUBCLASS)) == stated


@seeds(40, 160)
def test_damaged_class_expressions(seeds, tmp_path):
    sample = (
        "kd:Table and (format some {CSV, ARFF} or not gaps value Complete) that "
        "size only (not {Medium}) and <urn:kdplan:kd#Dataset> and contains min 1 'Rule'"
    )
    ontology = kdplan.load_ontology()

    def read(path):
        text = path.read_text(errors="surrogateescape")
        return ontology.describe(text), ontology.entails("Table", text)

    fuzz(read, sample, tmp_path / "class.txt", seeds)


VOCABULARY = ttl.HEADER + "".join(
    [
        *(f"kd:{name} a owl:Class ." for name in ("Knowledge", "Algorithm", "Method")),
        ttl.kinds("kd:Table"),
        ttl.kinds("kd:NamedAlgorithm", under=["kd:Algorithm"]),
        ttl.kinds("kd:Transformation", under=["kd:NamedAlgorithm"]),
        *(f"kd:{name} a owl:ObjectProperty ." for name in ("input", "output", "facet")),
        *(
            f"kd:{name} a owl:AnnotationProperty ."
            for name in ("cost", "edgeCost", "consumer", "subTasks", "preserves", "keyword")
        ),
        "kd:gaps a owl:FunctionalProperty ; rdfs:subPropertyOf kd:facet .",
        "kd:Complete a owl:NamedIndividual . <urn:kdplan:kd> a owl:Ontology .",
    ]
)
ONTOLOGY = ttl.HEADER + "".join(
    [
        "<urn:test> a owl:Ontology ; owl:imports <urn:kdplan:kd> .\n",
        ttl.kinds("Src", "Out", "Other"),
        "[] a owl:AllDisjointClasses ; owl:members ( :Src :Out :Other ) .\n",
        ttl.facet("state", "Good", "Bad"),
        ":state rdfs:domain :Src .\n",
        ttl.roles("kd:input", "extra"),
        ttl.defined("Fine", ttl.both("Src", ttl.value("state", "Good"))),
        ttl.transformation("Mend", "Src", ttl.value("state", "Good"), notes="kd:preserves :state;"),
        ttl.algorithm(
            "Make",
            [ttl.either("Fine", ttl.both("Other", "[ owl:complementOf :Out ]"))],
            ["Out"],
            also=[
                ttl.exactly(1, "extra", ttl.value("state", "Good", "Bad")),
                "[ owl:onProperty :size ; owl:hasValue 3 ]",
                ttl.some("size", "[ owl:oneOf ( 1 2.5 ) ]"),
                ttl.only(
                    "size",
                    "[ owl:onDatatype xsd:int ; owl:withRestrictions ( [ xsd:minInclusive 1 ] ) ]",
                ),
            ],
            notes="kd:cost 2 ;",
        ),
        ':size a owl:DatatypeProperty ; kd:keyword "n" .\n',
        ":Mend kd:edgeCost [ kd:consumer :Make ; kd:cost 1 ] .\n",
        ":Recipe rdfs:subClassOf kd:Method ; kd:subTasks ( :Mend :Make ) .\n",
    ]
)


@pytest.fixture
def plan_with(monkeypatch):
    """Do all that loading and planning do, but for HermiT and the many bundled terms."""
    monkeypatch.setattr(told, "bundled_files", lambda: [Text("kd.ttl", VOCABULARY)])

    def plan(path):
        stated = told.Told([path])
        to_ntriples(reasoner_triples(stated, stated.procedural))
        json.loads(store.dumps(stated.catalogue, "", []))
        task = kdplan.Task("Src", "Out", ontology=Ontology(stated.catalogue), limit=2000)
        return str(task.plan())

    return plan


@seeds(15, 50)
@pytest.mark.parametrize("syntax", ["turtle", "xml", "json-ld", "nt"])
def test_damaged_ontologies(syntax, seeds, plan_with, tmp_path):
    graph = rdflib.compare.to_canonical_graph(rdflib.Graph().parse(data=ONTOLOGY))
    sample = ONTOLOGY if syntax == "turtle" else (rdflib.Graph() + graph).serialize(format=syntax)
    fuzz(plan_with, sample, tmp_path / "mine.owl", seeds)


@seeds(25, 80)
@pytest.mark.usefixtures("plan_with")
def test_damaged_owl_xml(seeds, tmp_path):
    sample = OWL_XML.replace("?>", ' encoding="utf-8"?><!DOCTYPE Ontology [<!ENTITY t "test">]>')
    sample = sample.replace("urn:test#", "urn:&t;#")
    fuzz(lambda path: told.Told([path]), sample, tmp_path / "mine.owx", seeds)


@seeds(40, 160)
def test_rewired_ontologies(seeds, plan_with, tmp_path):
    fuzz(plan_with, ONTOLOGY, tmp_path / "mine.nt", seeds, pack=reshaped(ONTOLOGY, change_graph))


def test_a_name_with_spaces_means_the_same_in_rdf_xml_as_escaped_in_turtle(tmp_path):
    text = ttl.kinds("<urn:test#My%20Table>", under=["kd:Table"])
    graph = rdflib.Graph().parse(data=ttl.HEADER + text)
    (tmp_path / "mine.owl").write_text(graph.serialize(format="xml").replace("%20", " "))
    ontology = kdplan.load_ontology(tmp_path / "mine.owl")
    assert ontology.catalogue == ttl.load(tmp_path, text).catalogue
    assert ontology.entails("'My Table'", "Table")


def test_an_ape_tool_of_any_name_comes_back_from_its_annotation(tmp_path):
    task = kdplan.read_ape(write_domain(tmp_path, {"C# <5%> [#2]": ("F", [["A"]], [["B"]])}))
    task.plan().to_rdf().serialize(tmp_path / "a.ttl")
    workflow = kdplan.read_workflow(tmp_path / "a.ttl", ontology=task.ontology)
    assert workflow == task.plan()
    assert ttl.names(workflow) == ["C# <5%> [#2]"]


@seeds(25, 80)
@pytest.mark.parametrize("rewired", [False, True])
def test_damaged_annotations(rewired, seeds, tmp_path):
    planned = kdplan.plan("Table and format value CSV", "AssociationRuleSet")
    sample = kdplan.instantiate(planned).to_rdf().serialize(format="turtle")

    def read(path):
        workflow = kdplan.read_workflow(path)
        return str(workflow), workflow.graph

    pack = reshaped(sample, change_graph) if rewired else bytes
    fuzz(read, sample, tmp_path / "annotation.ttl", seeds, pack=pack)


@seeds(10, 40)
@pytest.mark.parametrize("rewired", [False, True])
@pytest.mark.parametrize("name", ["config.json", "tools.json", "constraints.json", "taxonomy.owl"])
def test_damaged_ape_domains(name, rewired, seeds, tmp_path):
    tools = {"t": ("F", [["A"]], [["B", "C"]]), "u": ("G", [["A1"], ["C"]], [["B"]])}
    constraints = [
        {"constraintid": "use_m", "parameters": [{"Tools": "F"}]},
        {"constraintid": "ite_m", "parameters": [{"Tools": ["G"]}, {"Tools": "t"}]},
        {"constraintid": "use_ite_t", "parameters": [{"Data": "C"}, {"Data": ["B"]}]},
        {"constraintid": "operationInput", "parameters": [{"Tools": "F"}, {"Data": "A"}]},
    ]
    settings = {"use_workflow_input": "ONE", "strict_tool_annotations": False}
    config = write_domain(tmp_path, tools, constraints, **settings)
    sample = (tmp_path / name).read_text()

    def read(_):
        return [*map(str, islice(kdplan.read_ape(config, limit=300).workflows(), 1))]

    change = change_json if name.endswith(".json") else change_graph
    fuzz(read, sample, tmp_path / name, seeds, pack=reshaped(sample, change) if rewired else bytes)
