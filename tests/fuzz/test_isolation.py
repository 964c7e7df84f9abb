"""Opening a file reaches no network and runs no code.

Compiled parsers and Java do not use Python's sockets, so every address is that of a listener here.
"""

import json
import select
import socket
import threading

import pytest

import kdplan
import kdplan.logic
from kdplan.ontology import hermit
from kdplan.ontology.files import read_file
from kdplan.ontology.sources import Text
from kdplan.ontology.triples import Graph
from tests.fuzz.harness import no_network
from tests.genomics.test_readers import OBO
from tests.planning.test_ape import TOOL, write_domain
from tests.planning.test_loading import OWL_XML
from tests.planning.ttl import HEADER
from tests.selection.conftest import DESCRIPTION, folder  # noqa: F401

RDF_XML = (
    '<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="urn:a#">'
    '<C r:about="urn:a#x"><p>{}</p></C></r:RDF>'
)


@pytest.fixture
def url():
    """The address of a listener. The test fails if anything calls it."""
    calls, done = [], threading.Event()

    def listen():
        while not done.is_set() or select.select([server], [], [], 0)[0]:
            if select.select([server], [], [], 0.01)[0]:
                calls.append(server.accept()[0].close())

    with socket.create_server(("127.0.0.1", 0)) as server:
        (thread := threading.Thread(target=listen)).start()
        with no_network():
            yield f"http://127.0.0.1:{server.getsockname()[1]}/far"
            done.set()
        thread.join()
    assert not calls


@pytest.mark.parametrize(
    "text",
    [
        '{"@context": "URL", "@id": "urn:a"}',
        '{"@context": {"@version": 1.1, "@import": "URL"}, "@id": "urn:a"}',
        '{"@context": {"p": {"@id": "urn:p", "@context": "URL"}}, "p": {"@id": "urn:a"}}',
        '<!DOCTYPE r [<!ENTITY e SYSTEM "URL">]>' + RDF_XML.format("&e;"),
        '<!DOCTYPE r [<!ENTITY % e SYSTEM "URL"> %e;]>' + RDF_XML.format(""),
        '<!DOCTYPE r SYSTEM "URL">' + RDF_XML.format("&e;"),
        HEADER + "<urn:a> a owl:Ontology ; owl:imports <URL> .",
        OWL_XML.replace("<Import>urn:kdplan:kd", "<Import>URL"),
    ],
    ids=range(8),
)
def test_what_an_rdf_file_points_to_is_not_fetched(text, url, tmp_path):
    (path := tmp_path / "mine.owl").write_text(text.replace("URL", url))
    for read in (kdplan.load_ontology, kdplan.read_workflow, kdplan.read):
        with pytest.raises(kdplan.KdplanError):
            read(path)


def test_an_entity_brings_in_no_local_file(tmp_path):
    (secret := tmp_path / "secret.txt").write_text("private")
    entity = f'<!DOCTYPE r [<!ENTITY e SYSTEM "{secret.as_uri()}">]>'
    with pytest.raises(kdplan.OntologyError, match="refers to another file"):
        read_file(Text("mine.owl", entity + RDF_XML.format("&e;")))


def test_the_reasoner_follows_no_import_in_any_vocabulary(url):
    spaces = [f"http://www.w3.org/2006/12/{draft}#" for draft in ("owl11", "owl11-xml", "owl2")]
    spaces += ["http://www.daml.org/2001/03/daml+oil#", "http://www.w3.org/2002/07/owl#"]
    imports = "".join(f":a <{space}imports> <{url}> ." for space in spaces)
    graph = Graph(read_file(Text("mine.ttl", HEADER + imports + ":A rdfs:subClassOf :B .")))
    assert hermit.classify(hermit.logical_triples(graph, ()))[0][:2] == ("urn:test#A", "urn:test#B")


def test_a_url_in_place_of_a_path_is_refused(url, tmp_path):
    (people := tmp_path / "people.ttl").write_text(HEADER + ":a :likes :b .")
    (tmp_path / "schema.json").write_text(json.dumps({"tables": {"a": {"file": f"{url}.csv"}}}))
    for read in [
        *(kdplan.load_ontology, kdplan.read_workflow, kdplan.read_ape, kdplan.load_result),
        *(kdplan.read_obo, kdplan.read_gene_annotations, kdplan.logic.read_terms),
        *(lambda url, end=end: kdplan.read(url + end) for end in (".ttl", ".b", ".gaf", ".db")),
        lambda url: kdplan.read(f"{url}/schema.json"),
        lambda url: kdplan.read(tmp_path, target="a"),
        lambda url: kdplan.read(people, target=url),
        lambda url: kdplan.read({"a": url, "b": url}, keys={"b.a": "a.id"}, target="a"),
        lambda url: kdplan.read_genes(["a"], population=url),
        lambda url: kdplan.read_expression({"gene": ["a"], "b": [1]}, samples=url),
        lambda url: kdplan.read_scenario(url, url),
        lambda url: kdplan.read_ape(write_domain(tmp_path, TOOL, tool_annotations_path=url)),
    ]:
        with pytest.raises(kdplan.KdplanError):
            read(url)


def test_what_is_no_path_is_refused(tmp_path):
    (people := tmp_path / "people.ttl").write_text(HEADER + ":a :likes :b .")
    for odd in (7, [], {}, "a\0b", "~nobody.invalid/a", "x" * 5000):
        for read in [
            *(kdplan.load_ontology, kdplan.read_workflow, kdplan.read_ape, kdplan.load_result),
            *(kdplan.read_obo, kdplan.read_gene_annotations, kdplan.logic.read_terms),
            lambda odd: kdplan.read(f"{odd}.db", target="a"),
            lambda odd: kdplan.read(people, target=odd),
            lambda odd: kdplan.read_genes(["a"], population=odd),
            lambda odd: kdplan.read_expression(odd, samples={"a": "b"}),
            lambda odd: kdplan.read_expression({"gene": ["a"], "b": [1]}, samples=odd),
        ]:
            with pytest.raises(kdplan.KdplanError):
                read(odd)


def test_an_obo_import_is_not_followed(url, tmp_path):
    (tmp_path / "go.obo").write_text(f"import: {url}\n{OBO}")
    assert len(kdplan.read_obo(tmp_path / "go.obo").terms) == 3


def test_a_yaml_tag_calls_nothing(folder, tmp_path):  # noqa: F811
    call = f"remark: !!python/object/apply:os.mkdir [{json.dumps(str(tmp_path / 'marker'))}]\n"
    (folder / "description.txt").write_text(DESCRIPTION + call)
    assert len(kdplan.read(folder)) == 12
    assert not (tmp_path / "marker").exists()


def test_an_annotation_that_names_a_module_does_not_import_it(tmp_path, monkeypatch):
    (tmp_path / "marking.py").write_text(f"open({str(tmp_path / 'marker')!r}, 'w').close()")
    monkeypatch.syspath_prepend(tmp_path)
    planned = kdplan.instantiate(kdplan.plan("Table and format value CSV", "AssociationRuleSet"))
    text = planned.to_rdf().serialize().replace(f'"{planned.steps[-1].operator}"', '"marking.run"')
    (tmp_path / "annotation.ttl").write_text(text)
    workflow = kdplan.read_workflow(tmp_path / "annotation.ttl")
    assert workflow.steps[-1].operator == "marking.run"
    (tmp_path / "rows.csv").write_text("a,b\n" + "x,y\nz,w\n" * 9)
    with pytest.raises(kdplan.KdplanError, match="No operator is registered"):
        kdplan.run(tmp_path / "rows.csv", workflow)
    assert not (tmp_path / "marker").exists()
