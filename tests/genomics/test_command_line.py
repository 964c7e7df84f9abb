import json
from pathlib import Path

import pytest

import kdplan
from kdplan.cli import main

GOLUB = Path(__file__).parents[2] / "examples" / "golub"
OBO = """format-version: 1.2
[Term]\nid: GO:1\nname: root
[Term]\nid: GO:2\nname: first ten\nis_a: GO:1
[Term]\nid: GO:3\nname: others\nis_a: GO:1
"""


def table(capsys, *arguments):
    assert main(["run", *map(str, arguments), "--json"]) == 0
    return json.loads(capsys.readouterr().out)["outputs"][0]


def test_an_expression_matrix_gives_the_subgroups_that_python_gives(capsys):
    names = "expression.csv.gz samples.csv probes.csv annotations.csv.gz go.obo.gz"
    levels, samples, probes, annotations, go = (GOLUB / name for name in names.split())
    options = ["--samples", samples, "--target", "leukaemia", "--probes", probes]
    options += ["--annotations", annotations, "--terms", go]
    rows = table(capsys, levels, "--goal", "SubgroupSet", *options)
    expression = kdplan.read_expression(levels, samples=samples, target="leukaemia", probes=probes)
    inputs = [expression, kdplan.read_gene_annotations(annotations), go]
    assert [row["rule"] for row in rows] == list(kdplan.run(inputs, "SubgroupSet").output.rule)
    assert rows


@pytest.mark.parametrize("measured", [None, 40])
def test_a_list_of_genes_is_compared_with_its_population(capsys, write, measured):
    genes = [f"G{number}X" for number in range(100)]
    pairs = "".join(f"{gene},GO:{2 if at < 10 else 3}\n" for at, gene in enumerate(genes))
    options = [
        "--annotations",
        write("a.csv", "gene,term\n" + pairs),
        "--terms",
        write("o.obo", OBO),
    ]
    population = write("all.txt", "\n".join(genes[:measured]))
    options += ["--population", population if measured else "annotated"]
    best = table(capsys, write("g.txt", "\n".join(genes[:8])), "--goal=TermEnrichment", *options)[0]
    assert "first ten" in best["rule"]
    assert (best["selected"], best["count"]) == (8, 10)
    assert best["overall_share"] == pytest.approx(8 / (measured or 100))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--terms go.obo", "--samples FILE for an expression matrix"),
        ("--samples s.csv --drop x", "--drop does not apply to an expression matrix"),
        ("--population all.txt --target y", "--target does not apply to a list"),
    ],
)
def test_options_that_do_not_go_together_are_refused(capsys, options, cause):
    assert main(["run", "data.csv", "--goal", "SubgroupSet", *options.split()]) == 1
    assert cause in capsys.readouterr().err
