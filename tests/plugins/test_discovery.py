"""A small plug-in that makes a table of words, whole and broken in many ways."""

import json
import shutil
import sys

import pytest

import kdplan
from kdplan import plugins
from kdplan.cli import main
from kdplan.execution.parallel.code import digest_of
from kdplan.execution.program import compile_program
from kdplan.ontology import hermit

PROJECT = """
[build-system]
requires = ["flit_core"]
build-backend = "flit_core.buildapi"
[project]
name = "wordy"
version = "1"
description = "Words"
[project.entry-points."kdplan.plugins"]
words = "wordy:plugin"
"""
PREFIXES = """
@prefix : <urn:wordy#> .
@prefix kd: <urn:kdplan:kd#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
"""
TURTLE = f"""{PREFIXES}
<urn:wordy> a owl:Ontology ; owl:imports <urn:kdplan:kd> .
:Words a owl:Class ; rdfs:subClassOf kd:Dataset .
:Tally a owl:Class ; rdfs:subClassOf kd:MiningResult .
:Count a owl:Class ; kd:operator "words.count" ; rdfs:subClassOf kd:NamedAlgorithm ,
    [ a owl:Restriction ; owl:onProperty kd:input ; owl:someValuesFrom :Words ] ,
    [ a owl:Restriction ; owl:onProperty kd:output ; owl:someValuesFrom :Tally ] .
"""
CODE = """
from dataclasses import dataclass
from pathlib import Path
import kdplan

@dataclass
class Tally:
    words: int

def read(source, encoding="utf-8"):
    return kdplan.Given(Path(source).read_text(encoding).split(), "Words")

plugin = kdplan.Plugin(
    operators={"count": lambda words: Tally(len(words))},
    readers={"text": read, "bare": lambda source: []},
    types=[Tally],
)
"""
WORDS = "a b c"


@pytest.fixture(scope="module")
def installed(install, tmp_path_factory):
    project = tmp_path_factory.mktemp("wordy")
    (project / "wordy").mkdir()
    (project / "pyproject.toml").write_text(PROJECT)
    (project / "wordy" / "__init__.py").write_text(CODE)
    (project / "wordy" / "wordy.ttl").write_text(TURTLE)
    return install(project)


@pytest.fixture
def package(installed, use, tmp_path):
    """A copy of the installed package, which a test may damage."""
    site = shutil.copytree(installed, tmp_path / "site")
    use(site)
    (tmp_path / "words.txt").write_text(WORDS)
    forget()
    yield site / "wordy"
    forget()


def forget():
    sys.modules.pop("wordy", None)
    plugins._loaded.cache_clear()
    kdplan.ontology.load._installed.cache_clear()


def add_second(package, turtle, name="also"):
    (package.parent / name).mkdir()
    (package.parent / name / "__init__.py").write_text("import kdplan; plugin = kdplan.Plugin()")
    (package.parent / name / f"{name}.ttl").write_text(PREFIXES + turtle)
    (info := package.parent / f"{name}-1.dist-info").mkdir()
    (info / "entry_points.txt").write_text(f"[kdplan.plugins]\n{name} = {name}:plugin\n")


def table_plans():
    return [repr(workflow) for workflow in kdplan.Task("Table", "Clustering").workflows().first(5)]


@pytest.fixture(scope="module", autouse=True)
def plain():
    return table_plans()


def test_the_entries_are_those_that_importlib_finds(package):
    from importlib.metadata import entry_points

    add_second(package, ":Other a owl:Class .")
    found = sorted((entry.name, entry.value) for entry in entry_points(group="kdplan.plugins"))

    assert list(plugins.installed()) == found and len(found) >= 2


def test_a_plug_in_plans_reads_runs_saves_and_loads(package, plain, tmp_path, caplog):
    result = kdplan.run(kdplan.read(tmp_path / "words.txt", reader="words.text"), "Tally")
    result.save(tmp_path / "out")
    forget()

    assert kdplan.load_result(tmp_path / "out").output.words == 3
    assert kdplan.read_workflow(tmp_path / "out" / "annotation.ttl") == result.workflow
    assert table_plans() == plain and not caplog.records

    (package / "__init__.py").write_text("import absent_library")
    forget()
    with pytest.raises(kdplan.StorageError, match=r"wordy\.Tally.*'words' is out.*absent_library"):
        kdplan.load_result(tmp_path / "out")


@pytest.mark.parametrize("damage", ["", "not Turtle"])
def test_planning_needs_no_java_and_once_cached_imports_nothing_heavy(
    package, python, monkeypatch, damage
):
    def no_java():
        raise AssertionError("Java was needed")

    add_second(package, damage or ":Other a owl:Class .")
    monkeypatch.setattr(hermit, "java", no_java)
    kdplan.load_ontology()

    heavy = {"wordy", "also", "numpy", "pandas", "rdflib", "pyoxigraph", "importlib.metadata"}
    code = (
        f"import kdplan, sys; print(kdplan.plan('Words', 'Tally').cost, {heavy} & {{*sys.modules}})"
    )
    assert python(code) == "1 set()\n"


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("import absent_library", "ModuleNotFoundError.*absent_library"),
        ("def (", "SyntaxError"),
        ("raise SystemExit('no licence')", "no licence"),
        ("plugin = 7", "not a kdplan.Plugin"),
        ("import kdplan; plugin = kdplan.Plugin(operators={'count': 7})", "not a function"),
        ("import kdplan; plugin = kdplan.Plugin(types=['Tally'])", "must list classes"),
        ("import kdplan; plugin = kdplan.Plugin(operators={'counts': len})", "mean words.counts"),
    ],
)
def test_broken_code_fails_only_where_it_is_asked_for(package, code, cause):
    (package / "__init__.py").write_text(code)
    rows = [{"hours": h % 10, "passed": h % 10 > 4} for h in range(20)]

    result = kdplan.run(rows, "Classifier", target="passed", folds=0, use=["GaussianNaiveBayes"])

    assert result.output.predict([{"hours": 9}]).tolist() == [True]
    with pytest.raises(kdplan.PluginError, match=f"'words'.*{cause}"):
        kdplan.run(kdplan.Given(["a"], "Words"), "Tally")


@pytest.mark.parametrize(
    ("turtle", "cause"),
    [
        ("not Turtle", "Cannot read also.ttl"),
        (":Other rdfs:subClassOf kd:Datasett .", "Did you mean Dataset"),
        ("kd:KMeans kd:cost 9 .", "statement about kd:KMeans"),
        (":Mine a owl:Class ; rdfs:subClassOf kd:KMeans .", "turn kd:KMeans into a family"),
        (":Table a owl:Class ; rdfs:subClassOf kd:Dataset .", "has the name of kd:Table"),
        (
            ":Conjure rdfs:subClassOf kd:NamedAlgorithm , [ a owl:Restriction ; "
            "owl:onProperty kd:output ; owl:someValuesFrom kd:Clustering ] .",
            "Conjure has no input",
        ),
    ],
)
def test_a_broken_or_meddling_ontology_stops_nothing_else(package, plain, turtle, cause):
    add_second(package, turtle)

    assert table_plans() == plain and kdplan.plan("Words", "Tally").cost == 1
    with pytest.raises(kdplan.TaskError, match=f"'also' is out of use.*{cause}"):
        kdplan.plan("Other", "Tally")


def test_a_fault_is_forgotten_once_the_file_is_repaired_or_java_is_there(package, monkeypatch):
    def no_java():
        raise hermit.ReasonerError("no Java")

    (package / "wordy.ttl").write_text("not Turtle")
    assert kdplan.load_ontology().plugins.faults
    (package / "wordy.ttl").write_text(TURTLE + ":these a :Words .")
    forget()
    monkeypatch.setattr(hermit, "java", no_java)
    assert "no Java" in kdplan.load_ontology().plugins.faults[0][1]
    forget()
    monkeypatch.setattr(hermit, "java", lambda: pytest.fail("asked again"))
    with pytest.raises(pytest.fail.Exception, match="asked again"):
        kdplan.load_ontology()


def test_a_plug_in_that_breaks_through_an_import_stops_nothing_else(package, plain):
    (package / "more.owl").write_text(PREFIXES + ":Verse rdfs:subClassOf :Words .")
    (package / "wordy.ttl").write_text(TURTLE + "<urn:wordy> owl:imports <more.owl> .")
    assert kdplan.plan("Verse", "Tally").cost == 1

    (package / "more.owl").write_text("not Turtle")
    forget()

    assert table_plans() == plain and "more.owl" in kdplan.load_ontology().plugins.faults[0][1]


def test_an_upgrade_with_no_new_version_is_not_taken_for_the_old_code(package, use, tmp_path):
    site = package.parent.rename(tmp_path / "site-packages")
    use(site)
    program = compile_program(
        kdplan.instantiate(kdplan.plan("Words", "Tally")), kdplan.load_ontology()
    )
    before = digest_of(program)
    assert digest_of(program) == before

    (site / "wordy" / "__init__.py").write_text(CODE.replace("len(words)", "len(set(words))"))
    forget()

    assert digest_of(program) != before


def test_a_plug_in_or_a_users_file_may_build_on_a_plug_in(package, tmp_path):
    add_second(package, "<urn:also> owl:imports <urn:wordy> . :Verse rdfs:subClassOf :Words .")
    (tmp_path / "mine.ttl").write_text(PREFIXES + ":Sonnet rdfs:subClassOf :Verse .")

    assert kdplan.plan("Sonnet", "Tally", ontology=kdplan.load_ontology(tmp_path / "mine.ttl"))


def test_an_authors_copy_stands_in_for_the_installed_file(package, tmp_path):
    (tmp_path / "draft.ttl").write_text(TURTLE.replace("words.count", "words.draft"))

    for file, operator in [(tmp_path / "draft.ttl", "draft"), (package / "wordy.ttl", "count")]:
        count = kdplan.load_ontology(file).algorithm("Count")
        assert (len(count.inputs), count.values("operator")) == (1, (f"words.{operator}",))


@pytest.mark.parametrize(
    ("reader", "options", "message"),
    [
        ("verbs.text", {}, "No plug-in named 'verbs'.*Installed: words"),
        ("words", {}, "words.bare|words.text"),
        ("words.text", {"target": "a"}, "do not suit.*target"),
        ("words.text", {"encoding": "utf-32"}, "failed with UnicodeDecodeError"),
        ("words.bare", {}, "no describe"),
    ],
)
def test_a_reader_that_cannot_serve_says_why(package, tmp_path, reader, options, message):
    with pytest.raises(kdplan.KdplanError, match=message):
        kdplan.read(tmp_path / "words.txt", reader=reader, **options)


def test_two_plug_ins_of_one_name_are_told_apart(package):
    add_second(package, ":Other a owl:Class .", name="words")

    with pytest.raises(kdplan.PluginError, match="words:plugin and wordy:plugin share"):
        plugins.load("words")


def test_the_command_lists_what_each_adds_or_its_fault(package, capsys):
    add_second(package, ":Other a owl:Class .")
    shutil.rmtree(package.parent / "also")

    assert main(["plugins", "--json"]) == 1
    also, words = json.loads(capsys.readouterr().out)["plugins"]
    assert "no module 'also'" in also["error"]
    assert (words["operators"], words["ontologies"]) == (["words.count"], ["wordy.ttl"])
