import json

import pytest

from kdplan.cli import main

MODES = ":- modeb(*, has(+car, -part)). :- modeb(1, turbo(+part)).\n"


@pytest.fixture
def cli(capsys):
    def call(*arguments):
        return main(list(map(str, arguments))), *capsys.readouterr()

    return call


def cars(numbers):
    """Even cars have a turbo."""
    return "".join(f"car({n}). has({n}, p{n}). {f'turbo(p{n}).' * (1 - n % 2)}\n" for n in numbers)


def fit(cli, tmp_path, *arguments):
    job = ["--goal", "ClassificationRuleSet", "--folds", "0", "--out", tmp_path / "out"]
    assert cli("run", *arguments, *job)[0] == 0
    return tmp_path / "out"


def test_a_model_of_rdf_predicts_named_individuals(cli, cad, make_designs, write, tmp_path):
    saved = fit(cli, tmp_path, cad, "--target", "review")
    lines = make_designs(30, seed=5, noise=0).splitlines()
    reviews = (line.split() for line in lines if ":review" in line)
    truth = {words[0][1:]: words[2].strip('"') for words in reviews}
    new = cad / "cad.ttl", write("new.ttl", "\n".join(x for x in lines if ":review" not in x))
    rows = json.loads(cli("predict", saved, *new, "--examples", "Design", "--json")[1])
    assert {row["example"]: row["prediction"] for row in rows} == truth
    _, out, _ = cli("predict", saved, *new, "--example", "design9", "--example", "design2")
    assert out.split() == [
        "example,prediction",
        *(f"design{n},{truth[f'design{n}']}" for n in "92"),
    ]
    for arguments, cause in [
        (new, "--examples CLASS"),
        ([*new, "--example", "design99"], "lacks 1 example"),
        ([write("new.csv", "a\n1\n"), "--examples", "Design"], "fitted on RDF"),
    ]:
        status, out, err = cli("predict", saved, *arguments)
        assert (status, out) == (1, "")
        assert cause in err


def test_a_model_of_prolog_predicts_the_examples_of_other_files(cli, write, tmp_path):
    for name, numbers in (("old", range(20)), ("new", range(20, 24))):
        write(f"{name}.b", MODES + ":- modeh(1, fast(+car)).\n" + cars(numbers))
        write(f"{name}.f", "".join(f"fast({n}).\n" for n in numbers[::2]))
        write(f"{name}.n", "".join(f"fast({n}).\n" for n in numbers[1::2]))
    job = "predict", fit(cli, tmp_path, tmp_path / "old.b"), tmp_path / "new.b"
    assert cli(*job)[1].split()[1:] == ["20,True", "22,True", "21,False", "23,False"]
    _, out, err = cli(*job, "--example", "22", "--example", "77", "--probabilities")
    assert out.startswith("example,prediction,probability_False,probability_True\n22,True,0.")
    assert "No fact is about 1 example" in err


def test_new_prolog_needs_no_facts_of_the_target(cli, write, tmp_path):
    labels = "".join(f"kind({n}, {'slow' if n % 2 else 'fast'}).\n" for n in range(20))
    old = write("old.pl", MODES + cars(range(20)) + labels)
    saved, new = (
        fit(cli, tmp_path, old, "--target", "kind"),
        write("new.pl", MODES + cars([31, 30])),
    )
    assert cli("predict", saved, new, "--examples", "car")[1].split()[1:] == ["31,slow", "30,fast"]


def test_a_model_of_a_table_takes_one_file(cli, write, tmp_path):
    table = write("t.csv", "x,y\n" + "1,a\n2,b\n" * 10)
    status, _, err = cli("predict", fit(cli, tmp_path, table, "--target", "y"), table, table)
    assert status == 1
    assert "for models of RDF or Prolog" in err
