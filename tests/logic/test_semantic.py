import gzip

import pandas as pd
import pytest
import rdflib

import kdplan

PREFIXES = """
@prefix : <urn:test#> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
"""
PETS = (
    PREFIXES
    + """
:Dog rdfs:subClassOf :Animal . :Beast owl:equivalentClass :Animal .
:owns rdfs:domain :Person ; rdfs:range :Property ; owl:inverseOf :ownedBy .
:walks rdfs:subPropertyOf :owns . :near a owl:SymmetricProperty , owl:TransitiveProperty .
:ann :walks :rex ; :happy true ; :near :bob ; :age 30 . :rex a :Dog .
:bob :happy false ; :near :cy ; :age 41.5 . :cy :age 7 .
"""
)


def derived(data):
    index, name = data.base.facts.index(data.base.rules), lambda c: data.names.get(c, c)
    return {
        (name(predicate), *(name(index.constants[code]) for code in row))
        for (predicate, _), relation in index.relations.items()
        for row in relation.rows
    }


def test_the_sort_theory_derives_what_the_axioms_say(write):
    facts = derived(kdplan.read(write("pets.ttl", PETS), target="happy"))
    assert {fact for fact in facts if "rex" in fact} == {
        *((kind, "rex") for kind in ("Dog", "Animal", "Beast", "Property")),
        *(("walks", "ann", "rex"), ("owns", "ann", "rex"), ("ownedBy", "rex", "ann")),
    }
    assert {("Person", "ann"), ("near", "cy", "ann"), ("age", "bob", 41.5)} <= facts


def test_a_taxonomy_of_individuals_generalises_a_constant(write):
    places = ["europe", "france", "paris", "asia", "japan", "tokyo"]
    lines = [PREFIXES, "@prefix skos: <http://www.w3.org/2004/02/skos/core#> ."]
    lines += [f":{places[i]} skos:broader :{places[i - 1]} ." for i in (1, 2, 4, 5)]
    lines += [
        f":d{i} :about :{places[i % 6]} ; :liked {str(i % 6 < 3).lower()} ." for i in range(36)
    ]
    found = kdplan.run(write("news.ttl", "\n".join(lines)), "SubgroupSet", target="liked").output
    assert found.rule[0] == "liked(A, true) :- about(A, B), 'broader*'(B, europe)."


def test_modes_come_from_domains_and_ranges(write):
    program = kdplan.read(write("pets.ttl", PETS + ":rex :chipID 7 ."), target="happy").to_prolog()
    assert "modeb(*, chipID" not in program
    assert "modeb(*, owns(+'Person', -'Property'))." in program
    assert "modeb(*, age(+thing, -number))." in program


@pytest.mark.parametrize("syntax", ["xml", "nt", "json-ld", "n3"])
def test_every_syntax_gives_the_same_facts_even_gzipped(syntax, write, tmp_path):
    text = rdflib.Graph().parse(data=PETS).serialize(format=syntax)
    (tmp_path / "pets.owl.gz").write_bytes(gzip.compress(text.encode()))
    plain = kdplan.read(write("pets.ttl", PETS), target="happy")
    assert derived(kdplan.read(tmp_path / "pets.owl.gz", target="happy")) == derived(plain)


def test_labels_come_from_a_property_a_mapping_or_two_lists(write, tmp_path):
    source = write("pets.ttl", PETS)
    write("pos.txt", "\ufeffurn:test#ann\r\n\r\n"), write("neg.txt", "<urn:test#bob> ")
    series = pd.Series({"ann": True, "bob": False, "cy": None})
    for target in ("happy", "urn:test#happy", {"ann": True, "bob": False}, series, tmp_path):
        examples = kdplan.read(source, target=target).examples
        assert examples.features["example"].tolist() == ["urn:test#ann", "urn:test#bob"]
        assert examples.target.tolist() == [True, False]


def test_the_target_and_what_restates_it_are_not_facts(write):
    extra = """:happy rdfs:subPropertyOf :mood ; rdfs:domain :Asked . :glad owl:equivalentProperty
        :happy . :elated rdfs:subPropertyOf :glad . :ann :mood true ; :glad true ; :elated true ."""
    data = kdplan.read(write("pets.ttl", PETS + extra), target="happy")
    assert not {fact[0] for fact in derived(data)} & {"happy", "mood", "glad", "elated", "Asked"}
    assert "'elated', 'glad', 'mood'" in data.notes[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": {"ann": 1, "zed": 0}}, "lacks 1 example: 'zed'"),
        ({"target": {"urn:other#ann": 1}}, "It has urn:test#ann"),
        ({"target": "hapy"}, "Did you mean happy"),
        ({"target": "age"}, "continuous numbers"),
        ({"target": [True, False]}, "not a property"),
        ({"examples": "Persn"}, "Did you mean Person"),
        ({"examples": []}, "no examples"),
        ({"target": "happy", "groups": "age"}, "no columns"),
        ({}, "Say which individuals"),
    ],
)
def test_bad_requests_are_refused(write, options, message):
    with pytest.raises(kdplan.DataError, match=message):
        kdplan.read(write("pets.ttl", PETS), **options)


def test_a_literal_in_the_range_of_a_property_is_no_example(write):
    text = "<urn:has> <http://www.w3.org/2000/01/rdf-schema#range> <urn:Part> ."
    data = kdplan.read(write("a.ttl", text + "<urn:a> <urn:has> <urn:b>, 7 ."), examples="Part")
    assert data.examples.features["example"].tolist() == ["urn:b"]


def test_unused_axioms_and_imports_are_noted(write):
    extra = """:Owner owl:equivalentClass [ owl:onProperty :owns ; owl:someValuesFrom :Dog ] .
        <urn:test> a owl:Ontology ; owl:imports <urn:elsewhere> ."""
    first, second = kdplan.read(write("pets.ttl", PETS + extra), target="happy").notes
    assert "1 axiom" in first
    assert "<urn:elsewhere> is imported but was not read" in second


def test_prolog_loads_the_export_and_names_stay_text(write, prolog):
    hostile = "x'). :- halt(3). %\\ \n é"
    extra = f""":ann :length 2 ; :length_ 3 ; :term_expansion "a" ;
        :note {rdflib.Literal(hostile).n3()} ;
        a :halt , :dynamic , <urn:test#:-> , <urn:other#Dog> ; :tiny 1e-7 ; :table :mod ."""
    data = kdplan.read(write("pets.ttl", PETS + extra), target="happy")
    goal = (
        "note(ann, N), atom_codes(N, C), print(C), nl, length_(ann, 2), length__(ann, 3), "
        "halt_(ann), tiny(ann, T), T < 1, 'Beast'(rex), near(cy, ann), happy(bob, false), "
        "'urn:other#Dog'(ann), \\+ 'Animal'(ann)"
    )
    assert prolog(data.to_prolog(), goal) == [str([ord(c) for c in hostile]).replace(" ", "")]
    again = kdplan.read(write("pets.pl", data.to_prolog()))
    assert again.facts["note", 2] == [("ann", hostile)]
    assert sum(len(r.rows) for r in again.index.relations.values()) == len(derived(data))
