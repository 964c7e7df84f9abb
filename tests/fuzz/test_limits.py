"""The page of limits gives the code's numbers, and input past one is refused within bounds."""

import importlib
import json
import re
from pathlib import Path

import pytest

import kdplan
from tests.fuzz.harness import refused
from tests.planning import ttl
from tests.planning.test_ape import TOOL, write_domain
from tests.selection.conftest import DESCRIPTION

PAGE = Path(__file__).parents[2] / "docs" / "limits.md"
UNITS = {"MB": 10**6, "GB": 10**9, "MiB": 2**20, "GiB": 2**30}
# How each row starts, and where its numbers are: a constant, or an algorithm and its trait.
ROWS = {
    "A file, unpacked": ["data.files.MAX_BYTES"],
    "A gzipped file": ["data.files.ALWAYS_UNPACKED", "data.files.MAX_EXPANSION"],
    "Cells in a CSV": ["data.files.MAX_CELLS"],
    "Cells in a sheet": ["data.files.MAX_LOOSE_CELLS"],
    "Columns in a file": ["data.files.MAX_COLUMNS"],
    "Nesting of a table": ["data.json_lines.MAX_DEPTH", "data.json_lines.MAX_PREFIX"],
    "Nesting of a Prolog": ["data.logic.syntax.MAX_NESTING"],
    "Digits of a Prolog": ["data.logic.syntax.MAX_DIGITS"],
    "The description of": [
        "data.scenarios.description.MAX_LENGTH",
        "data.scenarios.description.MAX_DEPTH_AND_ALIASES",
    ],
    "Chains of three terms": ["operators.genomics.propagation.MAX_CHAINS"],
    "A saved model": ["data.files.ALWAYS_UNPACKED", "data.files.MAX_EXPANSION"],
    "A file of an ontology": ["ontology.sources.MAX_FILE_BYTES"],
    "Expansion of an XML": [
        "ontology.guards.MAX_ENTITY_LENGTH",
        "ontology.guards.MAX_ENTITY_GROWTH",
    ],
    "Nesting of XML": ["ontology.guards.MAX_NESTING"],
    "Length of a class": ["ontology.manchester.MAX_LENGTH"],
    "Nesting of a class": ["ontology.manchester.MAX_DEPTH", "ontology.owl.MAX_DEPTH"],
    "Parts of a class": ["ontology.owl.MAX_PARTS"],
    "Classes of knowledge": ["ontology.algorithms.MAX_CLASSES"],
    "Classes above one": ["ontology.triples.MAX_ANCESTORS"],
    "Classes that hand": ["ontology.logic.MAX_CHAIN"],
    "Classes that one axiom": ["ontology.owl.MAX_DISJOINT"],
    "Cases that the unions": ["ontology.logic.MAX_CASES"],
    "Ports from one": ["ontology.algorithms.MAX_PORTS"],
    "Variants of a method": ["ontology.methods.MAX_METHOD_VARIANTS"],
    "Nesting of methods": ["ontology.methods.MAX_METHOD_DEPTH"],
    "A cost": ["knowledge.MAX_WHOLE"],
    "Partial workflows": ["planning.problem.DEFAULT_LIMIT"],
    "Cells of a sparse table": ["operators.fitting.MOST_DENSE_CELLS"],
    "Rows for `Gauss": ["GaussianProcessClassifier maxRows", "GaussianProcessRegressor maxRows"],
    "Rows for `Spectral": ["SpectralClustering maxRows"],
    "Rows for `Agglom": ["AgglomerativeClustering maxRows"],
    "Columns for `Poly": ["PolynomialExpansion maxColumns"],
    "Itemsets": [
        "operators.patterns.apriori.MAX_ITEMSETS",
        "operators.patterns.associations.MAX_RULES",
    ],
    "Subgroups of one length": ["operators.patterns.subgroup_search._MAX_OPEN"],
    "Conjunctions of gene": ["operators.genomics.subgroups._MAX_CANDIDATES"],
    "Bindings in one join": ["data.logic.datalog.MAX_DERIVED"],
    "Steps in one attempt": ["operators.logic.subsumption.MAX_STEPS"],
    "Categories of one column": ["operators.patterns.conditions.MAX_VALUES"],
    "Classes for which": ["operators.patterns.subgroups._MAX_SEARCHED_CLASSES"],
    "Paths of keys": ["operators.relational.paths.MAX_PATHS"],
    "Rows that one path": [
        "operators.relational.paths.ALWAYS_JOINED",
        "operators.relational.paths.JOINED_PER_ROW",
    ],
    "Solutions of one": ["operators.logic.refinement.MAX_BINDINGS"],
    "Steps in a search": ["operators.logic.refinement.MAX_WORK"],
    "Inputs, or outputs": ["ontology.algorithms.MAX_PORTS"],
    "Values of a column": [
        "operators.relational.wordification._MOST_LABELS",
        "operators.relational.wordification._MOST_PAIRS",
    ],
    "Clusters": ["operators.unsupervised.MOST_CLUSTERS", "operators.unsupervised.SAMPLE"],
    "Past workflows": ["experience.history._MOST_WORKFLOWS", "experience.transitions._MOST_PLANS"],
    "Held-out predictions": ["search.contest.MOST_PREDICTED_BYTES"],
    "Shared steps": ["execution.parallel.sharing.MOST_BYTES"],
    "A fold in": ["execution.parallel.executor.FOLD_TIMEOUT"],
    "HermiT": ["ontology.hermit.DEFAULT_SECONDS"],
    "Waiting for": ["experience.connection._PATIENCE"],
}
# Their figures are rounded, or are worked out from others.
DERIVED = ("Classes of a classifier", "Bitsets", "One level of an exact search")


def limit(place):
    if " " in place:
        algorithm, trait = place.split()
        return kdplan.load_ontology().algorithm(algorithm).value(trait)
    module, _, name = place.rpartition(".")
    return getattr(importlib.import_module(f"kdplan.{module}"), name)


def test_the_page_gives_the_numbers_that_the_code_has():
    stated = {}
    for row in re.findall(r"(?m)^\| (.*\d.*)$", PAGE.read_text()):
        if not row.startswith(DERIVED):
            found = re.findall(r"(\d[\d,]*) ?([MG]i?B)?", row)
            numbers = {int(n.replace(",", "")) * UNITS.get(unit, 1) for n, unit in found}
            stated[next((start for start in ROWS if row.startswith(start)), row)] = numbers
    assert stated == {start: {*map(limit, places)} for start, places in ROWS.items()}


def chain(size, top):
    return ttl.kinds("C0", under=[top]) + "".join(
        ttl.kinds(f"C{i + 1}", under=[f"C{i}"]) for i in range(size)
    )


def doubling(depth):
    """Return a class whose every level uses the next one twice."""
    level = "_:n{} owl:intersectionOf ( {} {} ) ."
    levels = (
        level.format(i, ttl.some("p", f"_:n{i + 1}"), ttl.only("p", f"_:n{i + 1}"))
        for i in range(depth)
    )
    return ":A rdfs:subClassOf kd:Table , _:n0 ." + "".join(levels)


RDF_XML = '<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="urn:a#">{}</r:RDF>'
LAUGHS = '<!ENTITY e0 "ha">' + "".join(f'<!ENTITY e{i + 1} "{f"&e{i};" * 10}">' for i in range(9))
COMPLETE = ttl.kinds("Top", under=["kd:Table", ttl.value("kd:gaps", "kd:Complete")])
DEEP = 30_000


def ontologies():
    """Yield files that pass a limit, each with a part of its refusal."""
    yield RDF_XML.format("<C><p>" * DEEP + "</p></C>" * DEEP), "nests over 500"
    yield f"<!DOCTYPE r [<!-- {LAUGHS} -->]>" + RDF_XML.format(""), "entity 'e3' expands"
    yield f'<!DOCTYPE r [<!ENTITY e "{"x" * 900}">]>' + RDF_XML.format("&e;" * 999), "'e' expands"
    yield '{"urn:p":' * DEEP + "1" + "}" * DEEP, "nests over 500"
    yield '{"urn:p":' * 600 + "1" + "}" * 600, "nests over 500"
    yield json.dumps({"@context": {f"t{i}": f"t{i + 1}:x" for i in range(5000)}}), "over 500 deep"
    links = (f"_:n{i + 1} owl:complementOf _:n{i} ; rdfs:subClassOf :A ." for i in range(3000))
    methods = (f":M{i} rdfs:subClassOf kd:Method ; kd:subTasks ( :M{i + 1} ) ." for i in range(999))
    either = ":M rdfs:subClassOf kd:Method ; kd:subTasks ( kd:PCA ) , ( kd:Ridge ) ."
    names = " ".join(f":C{i}" for i in range(DEEP))
    unions = [ttl.either(f"A{i}", f"B{i}") for i in range(30)]
    for text, cause in [
        (":a :p " + "<<( :a :p " * DEEP + ":b" + " )>>" * DEEP + ".", "quoted triples"),
        (":A rdfs:subClassOf " + "[ owl:complementOf " * DEEP + ":B" + "]" * DEEP + ".", "50 deep"),
        ("".join(links), "50 deep"),
        (doubling(24), "10,000 parts"),
        (chain(5000, "kd:Table"), "under over 1,000 classes"),
        (chain(5000, "kd:NamedAlgorithm"), "under over 1,000 classes"),
        (COMPLETE + chain(900, "Top") + ttl.algorithm("A", ["C0"], ["C900"]), "over 100 classes"),
        ("".join(f":C{i} rdfs:subClassOf kd:Table ." for i in range(50_001)), "50,000 classes"),
        (f"[] a owl:AllDisjointClasses ; owl:members ( {names} ) .", "1,000 classes disjoint"),
        (ttl.kinds("A", under=["kd:Table", ttl.either(ttl.both(*unions), "B")]), "4096 cases"),
        (ttl.algorithm("A", also=[ttl.exactly(10**8, "kd:input", "kd:Table")]), "1 to 32"),
        ("".join(methods), "nests over 100"),
        (f"{either} :N rdfs:subClassOf kd:Method ; kd:subTasks ({' :M' * 60} ) .", "1000 variants"),
    ]:
        yield ttl.HEADER + text, cause


def check(cases, **caps):
    statements, causes = zip(*cases, strict=True)
    for message, cause in zip(refused(*statements, seconds=8, **caps), causes, strict=True):
        assert cause in message


def written(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    return repr(str(path))


@pytest.mark.thorough
def test_ontologies_past_a_limit_are_refused_within_bounds(tmp_path):
    files = [(written(tmp_path / f"{i}.owl", text), c) for i, (text, c) in enumerate(ontologies())]
    loading = "o = kdplan.load_ontology({}); kdplan.plan('C900', 'Table', ontology=o)"
    check([(loading.format(path), cause) for path, cause in files], megabytes=400)


def test_requests_past_a_limit_are_refused_within_bounds(tmp_path):
    config = str(write_domain(tmp_path, TOOL))
    (tmp_path / "tools.json").write_text("[" * DEEP)
    with (tmp_path / "big.ttl").open("wb") as file:
        file.truncate(10**10)
    cases = [
        ("kdplan.plan('(' * 40_000 + 'Table', 'Table')", "nests over 50"),
        ("kdplan.plan('not ' * 20_000 + 'Table', 'Table')", "nests over 50"),
        ("kdplan.plan('Table or ' * 10**6 + 'Table', 'Table')", "100000 characters"),
        (f"kdplan.read_ape({config!r})", "tools.json is not JSON"),
        (f"kdplan.load_ontology({str(tmp_path / 'big.ttl')!r})", "100 MB"),
    ]
    check(cases, megabytes=100)


@pytest.mark.thorough
def test_data_past_a_limit_is_refused_within_bounds(tmp_path):
    sums = "0"
    for _ in range(90):
        sums = f"({sums}{'+1' * 10})"
    pairs = "".join(f"n({i}). " for i in range(3000)) + "p(X, Y) :- n(X), n(Y). t(1, a). t(2, b)."
    terms = "".join(f"[Term]\nid: GO:{i + 1}\nis_a: GO:{i}\n" for i in range(5000))
    aliases = "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i}, ' * 9}]\n" for i in range(10))
    cases = [
        ("a.pl", "f(" * DEEP, "200 levels"),
        ("a.pl", f"f({sums}).", "200 levels"),
        ("a.pl", f"f({'9' * 10**6}).", "250 digits"),
        ("schema.json", "[" * DEEP, "not valid JSON"),
        ("description.txt", "a: " + "[" * DEEP, "100 levels"),
        ("description.txt", "a0: &a0 x\n" + aliases + "b: [" + "*a9, " * 20, "levels or aliases"),
        ("description.txt", f"a0: &a0 x\n{aliases}{DESCRIPTION.replace('toy', '*a10')}", "be text"),
        ("description.txt", "a: b\n" * 10**6, "1,000,000 characters"),
    ]
    checks = []
    for i, (name, text, cause) in enumerate(cases):
        folder = tmp_path / str(i)
        written(folder / name, text)
        if name == "description.txt":
            written(folder / "algorithm_runs.csv", "x\n1")
        checks.append((f"kdplan.read({str(folder)!r})", cause))
    program = written(tmp_path / "pairs.pl", f":- modeb(*, p(+n, -n)). {pairs}")
    graph = written(tmp_path / "go.obo", terms)
    genes = "kdplan.read_gene_annotations([('g', 'GO:1')])"
    written(tmp_path / "kdplan.json", "[" * DEEP)
    checks += [
        (f"kdplan.read({program}, target='t').index", "5,000,000 bindings"),
        (
            f"kdplan.run([{genes}, {graph}], 'PropagatedAnnotations')",
            "500,000,000 chains",
        ),
        (f"kdplan.load_result({str(tmp_path)!r})", "kdplan.json is damaged"),
    ]
    check(checks, setup="kdplan.run, kdplan.read, kdplan.load_result", megabytes=600)


def test_hierarchies_within_the_limits_plan(tmp_path):
    """Each rung has two ways up, so following every way would take 2 ** 40 steps."""
    ladder = ttl.kinds("L0", "R0", under=["Top"]) + "".join(
        ttl.kinds(f"L{i + 1}", f"R{i + 1}", under=[f"L{i}", f"R{i}"]) for i in range(40)
    )
    make = ttl.algorithm("Make", ["C0", ttl.value("kd:gaps", "kd:Complete")], ["Out"])
    parts = COMPLETE, ladder, chain(400, "kd:Knowledge"), ttl.kinds("Out"), make
    workflow = kdplan.plan(["C400", "L40"], "Out", ontology=ttl.load(tmp_path, *parts))
    assert ttl.names(workflow) == ["Make"]
