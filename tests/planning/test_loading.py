import socket
import sys

import pytest
import rdflib

import kdplan
from kdplan.ontology import sources

from . import ttl
from .ttl import algorithm, both, defined, facet, kinds, load, names, restriction, some, value

SAMPLE = (
    kinds("Src", "Out")
    + facet("state", "Good", "Bad")
    + algorithm("Make", [both("Src", value("state", "Good", "Bad"))], ["Out"], notes="kd:cost 2 ;")
    # Legal punning: the class is an individual too.
    + ":Make a owl:NamedIndividual ."
)

OWL_XML = """<?xml version="1.0"?>
<Ontology xmlns="http://www.w3.org/2002/07/owl#" ontologyIRI="urn:test">
  <Import>urn:kdplan:kd</Import>
  <Declaration><Class IRI="urn:test#Make"/></Declaration>
  <SubClassOf><Class IRI="urn:test#Src"/><Class IRI="urn:kdplan:kd#Knowledge"/></SubClassOf>
  <SubClassOf><Class IRI="urn:test#Make"/><Class IRI="urn:kdplan:kd#NamedAlgorithm"/></SubClassOf>
  <SubClassOf><Class IRI="urn:test#Make"/>
    <ObjectExactCardinality cardinality="2">
      <ObjectProperty IRI="urn:kdplan:kd#input"/><Class IRI="urn:test#Src"/>
    </ObjectExactCardinality></SubClassOf>
  <SubClassOf><Class IRI="urn:test#Make"/>
    <ObjectSomeValuesFrom><ObjectProperty IRI="urn:kdplan:kd#output"/>
      <ObjectIntersectionOf><Class IRI="urn:kdplan:kd#Table"/>
        <ObjectHasValue><ObjectProperty IRI="urn:kdplan:kd#gaps"/>
          <NamedIndividual IRI="urn:kdplan:kd#Complete"/></ObjectHasValue>
      </ObjectIntersectionOf></ObjectSomeValuesFrom></SubClassOf>
  <AnnotationAssertion><AnnotationProperty IRI="urn:kdplan:kd#cost"/><IRI>urn:test#Make</IRI>
    <Literal datatypeIRI="http://www.w3.org/2001/XMLSchema#integer">2</Literal></AnnotationAssertion>
</Ontology>"""


@pytest.fixture(autouse=True)
def no_network(monkeypatch):
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("reached the network"))


def loaded(folder, content, name="mine.owl"):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return kdplan.load_ontology(folder / name)


@pytest.mark.parametrize("syntax", ["xml", "pretty-xml", "nt", "json-ld", "turtle"])
def test_each_rdf_syntax_gives_the_same_catalogue(syntax, tmp_path):
    text = rdflib.Graph().parse(data=ttl.HEADER + SAMPLE, format="turtle").serialize(format=syntax)
    saved_on_windows = b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode()

    assert loaded(tmp_path, saved_on_windows).catalogue == load(tmp_path, SAMPLE).catalogue


def test_owl_xml_gives_the_same_catalogue(tmp_path):
    made = both("kd:Table", value("kd:gaps", "kd:Complete"))
    make = algorithm(
        "Make", outputs=[made], also=[ttl.exactly(2, "kd:input", "Src")], notes="kd:cost 2 ;"
    )

    assert loaded(tmp_path, OWL_XML).catalogue == load(tmp_path, kinds("Src"), make).catalogue


def test_a_repeat_load_gives_the_same_catalogue_until_an_imported_file_changes(tmp_path):
    ttl.write(tmp_path, kinds("Src"), name="base.ttl")
    main = ttl.write(
        tmp_path, "<urn:main> a owl:Ontology ; owl:imports <base.ttl> , <urn:kdplan:kd> ."
    )
    first = kdplan.load_ontology(main)

    assert kdplan.load_ontology(main).catalogue == first.catalogue
    ttl.write(tmp_path, kinds("Src"), algorithm("Make", ["Src"], ["kd:Table"]), name="base.ttl")
    assert kdplan.plan("Src", "Table", ontology=kdplan.load_ontology(main)).cost == 1


def test_a_damaged_or_unwritable_cache_changes_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("KDPLAN_CACHE", str(tmp_path / "cache"))
    expected = load(tmp_path, SAMPLE).catalogue
    for entry in (tmp_path / "cache").iterdir():
        entry.write_text(entry.read_text()[:500])

    assert load(tmp_path, SAMPLE).catalogue == expected
    monkeypatch.setenv("KDPLAN_CACHE", str(tmp_path / "mine.ttl" / "cache"))
    assert load(tmp_path, SAMPLE).catalogue == expected


def test_loading_imports_no_code(tmp_path, monkeypatch):
    (tmp_path / "planted.py").write_text("")
    monkeypatch.syspath_prepend(tmp_path)
    module = (
        "<http://www.lesfleursdunormal.fr/static/_downloads/owlready_ontology.owl#python_module>"
    )
    reasoned = ":p a owl:ObjectProperty ." + algorithm(
        "A", [some("p", "kd:Rule")], notes='kd:operator "planted.x" ;'
    )

    assert load(tmp_path, f'<urn:test> a owl:Ontology ; {module} "planted" .', reasoned).algorithm(
        "A"
    )
    assert "planted" not in sys.modules


LAUGHS = "".join(f'<!ENTITY e{i + 1} "{f"&e{i};" * 10}">' for i in range(9))
RDF_XML = '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">{}</rdf:RDF>'


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (ttl.HEADER + ":A a owl:Class ;\n  rdfs:label 'x .", "line 8"),
        ("", "no statements"),
        ("Prefix: : <urn:x#>\nOntology: <urn:x>\nClass: A", "Manchester syntax.*Protégé"),
        ("Prefix(:=<urn:x#>)\nOntology(<urn:x> Declaration(Class(:A)))", "functional syntax"),
        ("<html><body>Not found</body></html>", "Cannot read mine.owl"),
        ('<?xml version="1.0"?>' + RDF_XML.format("<a"), "Cannot read mine.owl"),
        (OWL_XML.replace("<Import>", "<DLSafeRule/><Import>"), "SWRL rule"),
        (
            f'<!DOCTYPE r [<!ENTITY e0 "ha">{LAUGHS}]>' + RDF_XML.format("&e9;"),
            "entity 'e3' expands",
        ),
        ('<!DOCTYPE r [<!ENTITY e SYSTEM "other.txt">]>' + RDF_XML.format("&e;"), "another file"),
        ('{"@context": "http://127.0.0.1:9/context", "@id": "urn:a"}', "context inline"),
        (ttl.HEADER + "<urn:a> owl:imports <http://127.0.0.1:9/far.owl> .", "far.owl.*Save a copy"),
        (ttl.HEADER.encode("utf-16"), "UTF-8"),
    ],
)
def test_a_file_that_cannot_be_read_is_told_why(content, cause, tmp_path):
    with pytest.raises(kdplan.OntologyError, match=cause):
        loaded(tmp_path, content)


def test_an_absent_remote_or_oversized_file_is_refused(tmp_path):
    with (tmp_path / "big.ttl").open("wb") as file:
        file.truncate(sources.MAX_FILE_BYTES + 1)

    for source, cause in [
        (tmp_path / "big.ttl", "over the limit of 100 MB"),
        (tmp_path / "none.ttl", "No such file"),
        (tmp_path, "Cannot open"),
        ("http://127.0.0.1:9/mine.ttl", "fetches nothing"),
    ]:
        with pytest.raises(kdplan.OntologyError, match=cause):
            kdplan.load_ontology(source)


ROWS = ":rows a owl:DatatypeProperty . "
NESTED = "[ owl:complementOf " * 200 + "kd:Table" + " ]" * 200


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            algorithm("A", also=[ttl.only("kd:input", "kd:Table")]),
            "A has the restriction 'input only Table'",
        ),
        (
            algorithm("A", also=[restriction("kd:input", "minCardinality", '"2"^^xsd:integer')]),
            "input min 2",
        ),
        (
            algorithm("A", also=[ttl.either(some("kd:input", "kd:Table"), "kd:Algorithm")]),
            "ports inside",
        ),
        (ROWS + algorithm("A", [some("rows", "xsd:int")]), "data property rows"),
        (
            ROWS + defined("Big", both("kd:Table", some("rows", "xsd:int"))),
            "Big.*data property rows",
        ),
        (algorithm("A", [some("[ owl:inverseOf kd:contains ]", "kd:Table")]), "inverse property"),
        (
            defined("A", both("kd:NamedAlgorithm", some("kd:input", "kd:Table"))),
            "owl:equivalentClass",
        ),
        (
            algorithm("A", ["kd:Table", "kd:Model"]) + algorithm("B", ["kd:Table"], under="A"),
            "unclear which port",
        ),
        (
            algorithm("A", ["kd:Table", "kd:Model"], ["kd:Table"], under="kd:Transformation"),
            "no one primary",
        ),
        (algorithm("A", ["kd:Tabel"]), "Did you mean Table"),
        (algorithm("A", ["Undeclared"]), "no loaded file declares"),
        (algorithm("A", ["kd:PCA"]), "not knowledge"),
        (algorithm("A", ["kd:Table"], notes="kd:cost 0.5 ;"), "whole number"),
        (algorithm("A", ["kd:Table"], notes=f"kd:cost {10**60} ;"), "whole number from 0 to"),
        (algorithm("A", ["kd:Table"], also=["kd:Table"]), "both kd:Algorithm and kd:Knowledge"),
        (algorithm("A", [NESTED]), "nests over"),
        (":f rdfs:subPropertyOf kd:facet .", "f is not functional"),
        (facet("f", "V") + ":f rdfs:subPropertyOf kd:gaps .", "under another facet"),
        (facet("f", "V") + ":g owl:inverseOf :f .", "owl:inverseOf"),
        (facet("f", "V", "W") + ":V owl:sameAs :W .", "distinct"),
        (kinds("K") + "[] a <http://www.w3.org/2003/11/swrl#Imp> .", "SWRL"),
        (":x a kd:Classifier , kd:Regressor .", "inconsistent"),
        (
            ":A owl:disjointWith :B . :x a :A , :B . :A a owl:Class . :B a owl:Class .",
            "inconsistent",
        ),
        (":x kd:format kd:CSV , kd:ARFF .", "inconsistent"),
    ],
)
def test_what_the_planner_cannot_honour_is_refused_by_name(text, cause, tmp_path):
    with pytest.raises(kdplan.OntologyError, match=cause):
        load(tmp_path, text)


def test_subclasses_refine_ports_and_add_them_by_role(tmp_path):
    ontology = load(
        tmp_path,
        kinds("Hints"),
        ttl.roles("kd:input", "hints"),
        algorithm("Base", ["kd:Dataset"], ["kd:Model"]),
        algorithm("Leaf", ["kd:Table"], under="Base", also=[some("hints", "Hints")]),
    )

    ports = ontology.algorithm("Leaf").inputs

    assert [port.role for port in ports] == ["urn:kdplan:kd#input", "urn:test#hints"]
    assert ports[0].type.operands == ("urn:kdplan:kd#Dataset", "urn:kdplan:kd#Table")
    with pytest.raises(kdplan.TaskError, match="family"):
        ontology.algorithm("Base")


def test_cyclic_hierarchies_mean_equivalence(tmp_path):
    ontology = load(
        tmp_path,
        kinds("A", "Out"),
        kinds("A", under=["B"]),
        kinds("B", under=["A"]),
        algorithm("Make", ["B"], ["Out"], also=["Twin"]),
        kinds("Twin", under=["Make"]),
    )
    task = kdplan.Task("A", "Out", ontology=ontology)

    assert [names(workflow) for workflow in task.workflows()] == [["Make"]]
    assert task.plan("fast-downward") == task.plan()


def test_a_shared_local_name_is_an_error_that_offers_both(tmp_path):
    ontology = load(tmp_path, kinds("Table"))

    with pytest.raises(kdplan.TaskError, match="kd:Table or <urn:test#Table>"):
        kdplan.plan("Table", "Transactions", ontology=ontology)
    assert kdplan.plan("kd:Table", "Transactions", ontology=ontology).cost == 2


@pytest.mark.parametrize("files", [["pizza.owl"], ["wine.rdf", "food.rdf"]])
def test_foreign_ontologies_load_beside_the_bundled_one(files, shared_data):
    ontology = kdplan.load_ontology(*(shared_data / "ontologies" / name for name in files))
    bundled = kdplan.load_ontology().catalogue

    assert ontology.catalogue.algorithms == bundled.algorithms
    assert ontology.catalogue.facets == bundled.facets
    assert kdplan.plan("Table and size value Medium", "Transactions", ontology=ontology).cost == 2


def test_relative_iris_name_no_folder_and_still_link_files(tmp_path):
    header = """@prefix kd: <urn:kdplan:kd#> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
    @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . @prefix : <kinds/lab.ttl#> .
    """
    (tmp_path / "kinds").mkdir()
    own = header.replace("kinds/lab.ttl#", "#")
    (tmp_path / "kinds/lab.ttl").write_text(own + kinds("Src", "Out"))
    steps = "<> a owl:Ontology ; owl:imports <kinds/lab.ttl> ." + algorithm(
        "Make", ["Src"], ["Out"]
    )
    (tmp_path / "lab.ttl").write_text(header + steps.replace(":Make", "<#Make>"))

    workflow = kdplan.plan("Src", "Out", ontology=kdplan.load_ontology(tmp_path / "lab.ttl"))

    assert workflow.steps[0].iri == "urn:kdplan:file/lab.ttl#Make"
    assert tmp_path.name not in workflow.to_rdf().serialize()
