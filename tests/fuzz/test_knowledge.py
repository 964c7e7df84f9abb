"""Prolog, RDF data, genomics files, scenarios and related tables that are damaged."""

import json
import sqlite3
from contextlib import closing
from random import Random

import pytest
import yaml

import kdplan
from kdplan import logic
from kdplan.data.logic.syntax import parse
from kdplan.data.logic.terms import LIST, Term, Var
from kdplan.data.logic.writing import Writer
from kdplan.operators.base import Context
from kdplan.operators.genomics import differential, enrichment, levels, propagation
from kdplan.operators.relational.aggregation import KeyPathAggregation
from kdplan.operators.table import as_table
from tests.fuzz.harness import ODD_TEXTS, fuzz, seeds
from tests.fuzz.structures import change_bytes, change_graph, change_json, reshaped
from tests.genomics.test_readers import OBO, gaf
from tests.planning.ttl import HEADER
from tests.selection.conftest import DESCRIPTION, folder  # noqa: F401

pytestmark = pytest.mark.filterwarnings("ignore")


def write_all(place, files):
    for name, text in files.items():
        (place / name).write_text(text, encoding="utf-8")


def term(rng, depth):
    atom = "".join(rng.choices([*ODD_TEXTS[:-1], "a", "B", "is", "-", "."], k=rng.randint(1, 3)))
    if depth and rng.random() < 0.6:
        args = tuple(term(rng, depth - 1) for _ in range(rng.randint(1, 3)))
        return Term(rng.choice([atom, LIST]), args)
    number = rng.uniform(-1, 1) * 10 ** rng.randint(-30, 30)
    return rng.choice([atom, atom, number, int(number), Var("X")])


@seeds(50, 120)
def test_a_term_comes_back_from_prolog_text(seeds):
    for seed in seeds:
        stated = Term("t", (term(Random(seed), 3),))
        assert repr([*parse(f"{Writer().term(stated)}.", "")]) == repr([(1, stated)])


PROLOG = {
    "cars.b": """:- modeh(1, fast(+car)). :- op(700, xfx, likes). :- dynamic(rusty/1).
:- modeb(*, has(+car, -part)). :- modeb(1, size(+part, -int)). :- modeb(1, gteq(+int, #int)).
:- modeb(1, big(+part)). :- modeb(1, colour(+car, #colour)).
has(a, a1). has(b, b1). has(c, c1). has(d, d1). % Parts.
size(a1, 7). size(b1, 8.5e0). size(c1, -1). size(d1, 0x2). a likes b.
colour(a, 'red\\x41\\'). colour(b, [1, f(x)]). colour(c, "blue"). /* d */ colour(d, 0'a).
big(P) :- size(P, S), S >= 5, P \\== c1.
""",
    "cars.f": "fast(a).\nfast(b).\n",
    "cars.n": "fast(c).\nfast(d).\n",
}


def mine(theory):
    bodies, covered = logic.features(theory, max_literals=2)
    assert (logic.coverage(theory, bodies) == covered).all()
    return logic.rule_text(theory, bodies[:2], True), theory.to_prolog().encode()


@seeds(15, 40)
@pytest.mark.parametrize("name", ["cars.b", "cars.f"])
def test_damaged_prolog(name, seeds, tmp_path):
    write_all(tmp_path, PROLOG)
    fuzz(lambda _: mine(kdplan.read(tmp_path / "cars.b")), PROLOG[name], tmp_path / name, seeds)


INDIVIDUALS = HEADER + (
    ":Turbo rdfs:subClassOf :Part . :has rdfs:domain :Car ; rdfs:range :Part ; owl:inverseOf :in ."
    ":in a owl:TransitiveProperty . :size rdfs:subPropertyOf :measure ."
    ":red <http://www.w3.org/2004/02/skos/core#broader> :warm ."
    ':a :label "fast" ; :has [ a :Turbo ; :size 7 ] ; :colour :red .'
    ':b :label "fast" ; :has [ a :Turbo ; :size 8.5 ] ; :new true .'
    ':c :label "slow" ; :has [ :size 1 ] . :d :label "slow" ; :has [ :size 2 ] ; :colour :red .'
)


@seeds(10, 30)
@pytest.mark.parametrize("rewired", [False, True])
def test_damaged_individuals(rewired, seeds, tmp_path):
    def read(path):
        data = kdplan.read(path, target="label")
        parts = {name: getattr(data.base, name) for name in ("facts", "rules", "modes")}
        mine(logic.Theory(head=data.head, examples=data.examples, names=data.names, **parts))
        return kdplan.read(path, examples="Car")

    pack = reshaped(INDIVIDUALS, change_graph) if rewired else bytes
    fuzz(read, INDIVIDUALS, tmp_path / "cars.ttl", seeds, pack=pack)


GENOMICS = {
    "go.obo": OBO,
    "terms.gaf": gaf(("g1", "A", "", "GO:2"), ("g2", "B", "NOT", "GO:2"), ("g3", "C", "", "GO:3")),
    "terms.csv": "gene,symbol,term\ng1,A,GO:2;GO:3\ng2,B,GO:2\ng3,C,GO:4\n",
    "list.txt": "g1\ng2\n",
    "all.csv": "p,gene\n0.1,g1\n0.2,g2\n0.3,g3\n0.9,g4\n",
    "levels.csv": "probe,a,b,c,d\np1,150,20,300,41\np2,5,65,7,80\np3,9,10,11,12\np4,7,,8,9\n",
    "samples.csv": "sample,class\na,ill\nb,well\nc,ill\nd,well\n",
    "probes.csv": "probe,gene,symbol\np1,g1,A\np2,g2,B\np3,g3,C\np4,g3,C\n",
}


@seeds(2, 5)
@pytest.mark.parametrize("name", list(GENOMICS)[:5])
def test_damaged_terms_and_gene_lists(name, seeds, tmp_path):
    def read(_):
        genes = kdplan.read_genes(tmp_path / "list.txt", population=tmp_path / "all.csv")
        stated = tmp_path / (name if name.startswith("terms") else "terms.gaf")
        inputs = kdplan.read_gene_annotations(stated), kdplan.read_obo(tmp_path / "go.obo")
        terms = propagation.propagate(*inputs, context=Context())
        return enrichment.enriched_terms(genes, terms, unfiltered=True, context=Context())

    write_all(tmp_path, GENOMICS)
    fuzz(read, GENOMICS[name], tmp_path / name, seeds)


@seeds(25, 80)
def test_damaged_obo(seeds, tmp_path):
    fuzz(kdplan.read_obo, OBO, tmp_path / "go.obo", seeds)


@seeds(2, 6)
@pytest.mark.parametrize("name", list(GENOMICS)[5:])
def test_damaged_expression_matrices(name, seeds, tmp_path):
    def read(_):
        beside = {key: tmp_path / f"{key}.csv" for key in ("samples", "probes")}
        matrix = kdplan.read_expression(tmp_path / "levels.csv", **beside)
        matrix = matrix if matrix.logged else levels.log_normalise(matrix, context=Context())
        return differential.moderated_t_test(levels.select_probes(matrix), context=Context())

    write_all(tmp_path, GENOMICS)
    fuzz(read, GENOMICS[name], tmp_path / name, seeds)


@seeds(2, 5)
@pytest.mark.parametrize(
    "name", ["description.txt", "algorithm_runs.csv", "feature_values.csv", "cv.csv"]
)
def test_damaged_scenarios(name, seeds, folder):  # noqa: F811
    fuzz(lambda _: kdplan.read(folder), (folder / name).read_text(), folder / name, seeds)


@seeds(4, 10)
def test_misshapen_descriptions_of_scenarios(seeds, folder):  # noqa: F811
    sample = json.dumps(yaml.safe_load(DESCRIPTION))  # JSON is YAML too.
    pack = reshaped(sample, change_json)
    fuzz(lambda _: kdplan.read(folder), sample, folder / "description.txt", seeds, pack=pack)


def test_names_that_yaml_would_take_for_values_stay_names(folder):  # noqa: F811
    for name in ("description.txt", "feature_values.csv"):
        text = (folder / name).read_text()
        (folder / name).write_text(text.replace("size", "on").replace("depth", "1.10"))
    assert list(kdplan.read(folder).features) == ["1.10", "on"]


SHOPS = {
    "file": "shops.csv",
    "primary_key": ["id"],
    "time": "asked",
    "foreign_keys": {"rival": "shops.id"},
}
SALES = {"foreign_keys": {"shop": "shops"}, "time": "day"}
TABLES = {
    "schema.json": json.dumps({"target": "shops.kind", "tables": {"shops": SHOPS, "sales": SALES}}),
    "shops.csv": "id,asked,rival,kind\n1,2020-03-01,2,a\n2,2020-03-02,,b\n3,2020-03-03,1,a\n",
    "sales.csv": "shop,day,sum,item\n1,2020-01-01,2.5,x\n1,2020-05-01,3,y\n2,2020-01-02,,x\n",
}


def aggregate(source, **options):
    database = kdplan.read(source, **options)
    examples = as_table(database.examples, True)
    operator = KeyPathAggregation()
    operator.fit(database.with_examples(examples), context=Context())
    return operator


@seeds(2, 6)
@pytest.mark.parametrize("name", [*TABLES, "misshapen schema.json"])
def test_damaged_folders_of_tables(name, seeds, tmp_path):
    write_all(tmp_path, TABLES)
    file = name.split()[-1]
    pack = bytes if file == name else reshaped(TABLES[file], change_json)
    fuzz(lambda _: aggregate(tmp_path), TABLES[file], tmp_path / file, seeds, pack=pack)


@seeds(5, 10)
def test_careless_options_for_related_tables(seeds, tmp_path):
    write_all(tmp_path, {name: TABLES[name] for name in ("shops.csv", "sales.csv")})
    options = {
        "keys": {"shops": ["id"], "sales.shop": "shops.id", "shops.rival": ["shops"]},
        "target": "shops.kind",
        "time": {"shops": "asked", "sales": None},
        "groups": "shops.rival",
        "drop": ["sales.item"],
        "kinds": {"sales.sum": "numbers"},
    }

    def read(path):
        if isinstance(stated := json.loads(path.read_text()), dict) and {*stated} <= {*options}:
            aggregate(tmp_path, **stated)

    sample = json.dumps(options)
    fuzz(read, sample, tmp_path / "options.txt", seeds, pack=reshaped(sample, change_json))


def test_a_mistyped_time_in_a_schema_is_not_passed_over(tmp_path):
    write_all(tmp_path, TABLES | {"schema.json": TABLES["schema.json"].replace("time", "Time")})
    with pytest.raises(kdplan.DataError, match=r"has the key 'Time'\. Write 'time'"):
        kdplan.read(tmp_path)


@seeds(5, 10)
def test_damaged_sqlite_files(seeds, tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "shop.db")) as connection:
        connection.executescript(
            """PRAGMA page_size = 512;
            CREATE TABLE shops (id INTEGER PRIMARY KEY, size NUMERIC(5, 2), kind VARCHAR(9));
            CREATE TABLE sales (shop INT REFERENCES shops (id), day DATE, sum REAL, item TEXT);
            INSERT INTO shops VALUES (1, 2.5, 'a'), (2, NULL, 'b'), (3, 7, 'a');
            INSERT INTO sales VALUES (1, '2020-01-01', 2.5, 'tea'), (2, '2020-02-01', 1, 'tea');"""
        )
    sample = path.read_bytes()

    def read(path):
        return aggregate(path, target="shops.kind")

    fuzz(read, sample, path, seeds, pack=reshaped(sample, change_bytes))
