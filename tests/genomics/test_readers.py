from io import StringIO

import numpy as np
import pandas as pd
import pytest

import kdplan
from kdplan import DataError

OBO = """\
format-version: 1.2
date: 2020-01-01

[Term]
id: GO:1
name: root
namespace: process

[Term]
id: GO:2
name: child\\, first ! a comment
alt_id: GO:20
def: "No list of references."
xref: Wikipedia:two words
is_a: GO:1 {source="x"} ! root
[Term]
id: GO:3
name: part
relationship: part_of GO:20
relationship: regulates GO:1

[Term]
id: GO:4
is_obsolete: true
replaced_by: GO:3

[Term]
id: GO:5
is_obsolete: true
consider: GO:3

[Typedef]
id: part_of
is_transitive: true"""
LEVELS = "probe,a,b,c,d\np1,1.5,2,3,4\np2,5,6.5,,8\np3,9,10,11,12.5\n"
VALUES = [[1.5, 2, 3, 4], [5, 6.5, np.nan, 8], [9, 10, 11, 12.5]]
CLASSES = {"a": "ill", "b": "well", "c": "ill", "d": "well"}
PAIRS = {("g1", "GO:2"), ("g1", "GO:3"), ("g2", "GO:2")}


def gaf(*rows):
    lines = ("\t".join(["DB", *row, "PMID:1", "IDA", "", "P", *[""] * 8]) for row in rows)
    return "!gaf-version: 2.2\n!date: today\n" + "\n".join(lines) + "\n"


def pairs(annotations):
    return set(annotations.pairs.itertuples(index=False, name=None))


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r", "  \n"])
def test_obo_gives_live_terms_and_the_links_that_pass_annotations_on(write, newline):
    graph = kdplan.read(write("go.obo", "\ufeff" + OBO.replace("\n", newline)))
    assert graph.terms["name"].to_dict() == {"GO:1": "root", "GO:2": "child, first", "GO:3": "part"}
    assert graph.links.to_numpy().tolist() == [
        ["GO:2", "is_a", "GO:1"],
        ["GO:3", "part_of", "GO:2"],
    ]
    assert graph.renamed == {"GO:20": "GO:2", "GO:4": "GO:3"}
    assert not graph.notes


def test_a_link_to_an_undefined_term_is_noted(write):
    graph = kdplan.read_obo(write("go.obo", OBO.replace("is_a: GO:1", "is_a: GO:9")))
    assert "'GO:9'" in graph.notes[0]
    assert graph.links["term"].tolist() == ["GO:3"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (OBO[: OBO.index("ship: part_of")], "Line 19 of go.obo .*truncated"),
        ("<html>Not found</html>", "Line 1 of go.obo is not valid OBO"),
        ("format-version: 1.2\n", "defines no term"),
        ("", "is empty"),
    ],
)
def test_bad_obo_is_refused(write, text, message):
    with pytest.raises(DataError, match=message):
        kdplan.read_obo(write("go.obo", text))


@pytest.mark.parametrize(
    "text",
    [
        "g1,GO:2\ng1,GO:3\ng2,GO:2\ng2,GO:2\n",
        "name;term\r\ng1;GO:2\r\ng1;GO:3\r\ng2 ; GO:2\r\n",
        "GO:2\tg1\nGO:3\tg1\nGO:2\tg2\n",
        "g1\tGO:2;GO:3\ng2\tGO:2\ng3\t\n",
        "g0\t\ng1\tGO:2; GO:3;\ng2\tGO:2\n",
        "g1\tGO:2;GO:3\ng2\tGO:2;GO:2\n",
        "#tax_id\tGeneID\tGO_ID\tQualifier\n9\tg1\tGO:2\tenables\n9\tg1\tGO:3\t-\n"
        "9\tg2\tGO:2\t\n9\tg2\tGO:3\tNOT enables\n",
        gaf(
            ("g1", "A", "enables", "GO:2"),
            ("g1", "A", "", "GO:3"),
            ("g2", 'B"', "enables", "GO:2"),
            ("g2", 'B"', "NOT|enables", "GO:3"),
        ),
    ],
)
def test_annotations_read_the_same_in_every_form(write, text):
    assert pairs(kdplan.read_gene_annotations(write("terms.txt", text))) == PAIRS


def test_read_knows_gaf_files_and_their_symbols(write):
    annotations = kdplan.read(write("mouse.gaf", gaf(("MGI:1", "Cd33", "", "GO:2"))))
    assert pairs(annotations) == {("MGI:1", "GO:2")}
    assert annotations.symbols == {"MGI:1": "Cd33"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (gaf(("g", "A", "", "GO:2")) + "DB\tg2\tB", "Line 4 .* has 3 cells"),
        ("!gaf-version: 2.2\n", "is empty"),
        ("gene,colour\ng1,red\n", "no column of term ids .* term="),
        ("x,y,go\na,b,GO:1\n", "which column .* gene="),
        ("gene,go\n,GO:1\n", "gene"),
    ],
)
def test_bad_annotations_are_refused(write, text, message):
    with pytest.raises(DataError, match=message):
        kdplan.read_gene_annotations(write("terms.txt", text))


@pytest.mark.parametrize(
    "text",
    [
        "007\nb\n",
        "gene\r\n 007 \r\n\r\nb\r\n007",
        '"x"\n"007"\n"b"\n',
        "# mine\n007\nb\n",
        "007, b\n",
        "p,Gene ID\n0.1,007\n0.2,b\n",
    ],
)
def test_gene_lists_read_the_same_in_every_form(write, text):
    genes = kdplan.read_genes(write("genes.txt", text), population="annotated")
    assert genes.sets == {"listed": ("007", "b")}


@pytest.mark.parametrize("text", ["p,gene\n0.1,\n0.2,\n", "p,gene\n"])
def test_an_empty_column_of_genes_is_not_replaced_by_another(write, text):
    with pytest.raises(DataError, match="which column"):
        kdplan.read_genes(write("genes.csv", text), population="annotated")


def test_a_list_is_not_compared_with_the_genome_unless_that_is_asked_for():
    with pytest.raises(DataError, match=r'needs its population.*population="annotated"'):
        kdplan.read_genes(["a", "b"])


def test_plus_and_minus_are_classes():
    levels = {"gene": ["x", "y"]} | {name: [ord(name), 1] for name in "abcdef"}
    classes = dict(zip("abcdef", ["+", "+", "-", "-", "low", "low"], strict=True))
    assert kdplan.read_expression(levels, samples=classes).labels.to_dict() == classes


@pytest.mark.parametrize("form", [list, set, np.array, pd.Series, pd.Index])
def test_genes_in_memory_may_be_numbers(form):
    genes = kdplan.read_genes(form([1.0, 2.0]), population=range(5))
    assert genes.sets == {"listed": ("1", "2")}


def test_listed_genes_must_come_from_the_population():
    genes = kdplan.read_genes(["a", "B", "z"], population=["a", "b", "c"])
    assert genes.sets == {"listed": ("a", "b")}
    assert "'z'" in genes.notes[0]
    for listed, population in [("abcde", "ab"), ("ab", "xyz"), ("ab", "ab")]:
        with pytest.raises(DataError, match="not swapped"):
            kdplan.read_genes(list(listed), population=list(population))
    with pytest.raises(DataError, match="lists no gene"):
        kdplan.read_genes([])


def test_a_matrix_reads_the_same_in_every_form(write):
    frame = pd.read_csv(StringIO(LEVELS), index_col=0)
    sheet = write("samples.csv", "class,name\nwell,d\nill,c\nwell,b\nill,a\n")
    sources = [
        write("plain.csv", LEVELS),
        write("german.csv", "Titel\n\n" + LEVELS.replace(",", ";").replace(".", ",")),
        write("r.tsv", LEVELS.replace("probe,", "").replace(",", "\t")),
        write("numbered.csv", frame.reset_index().to_csv()),
        write("turned.csv", frame.T.to_csv()),
        frame,
        frame.T,
        frame.reset_index(),
    ]
    for source in sources:
        for samples in (sheet, CLASSES, pd.Series(CLASSES)):
            matrix = kdplan.read_expression(source, samples=samples)
            np.testing.assert_array_equal(matrix.values, VALUES)
            assert matrix.genes.tolist() == ["p1", "p2", "p3"]
            assert matrix.labels.to_dict() == CLASSES


def test_numbers_may_name_samples_and_genes():
    frame = pd.DataFrame(np.arange(24.0).reshape(6, 4), range(1, 7), range(1, 5))
    classes = {1: 0, 2: 0, 3: 1, 4: 1}
    matrix = kdplan.read_expression(frame.rename_axis("entrez"), samples=classes)
    np.testing.assert_array_equal(matrix.values, frame)
    assert matrix.genes.tolist() == list("123456")


def test_a_probe_counts_only_if_it_matches_one_gene(write):
    levels = write("levels.csv", LEVELS + "p4,1,1,1,1\np5,1,1,1,1\np6,1,1,1,1\n")
    text = "id,symbol,entrez\np1,A,1\np2,A,1\np3,B,2\np3,C,3\np4,D,4 /// 5\np5,---,---\n"
    matrix = kdplan.read_expression(levels, samples=CLASSES, probes=write("probes.csv", text))
    assert matrix.genes.tolist() == ["1", "1"]
    assert matrix.symbols["1"] == "A"
    assert "Left out 4 rows" in matrix.notes[0]
    assert "RowPerProbe" in matrix.describe()


def test_samples_without_a_partner_are_noted(write):
    levels = pd.read_csv(StringIO(LEVELS)).assign(e=1.0)
    notes = kdplan.read_expression(levels, samples=CLASSES | {"f": "ill"}, logged=True).notes
    assert [note[-4:] for note in notes] == ["'e'.", "'f'."]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (LEVELS.replace("6.5", "low"), {}, "Sample 'b' .* holds 'low'"),
        (LEVELS.replace(",d", ",a"), {}, "more than one column named 'a'"),
        (LEVELS[:-8], {}, "truncated"),
        (LEVELS, {"samples": {"x": 1, "y": 2}}, "No sample .* same names"),
        (LEVELS, {"samples": dict.fromkeys("abcd", "ill")}, "two classes or more"),
        (LEVELS, {"samples": CLASSES | {"a": "il"}}, "two samples or more.*il: 1"),
        (LEVELS, {"samples": CLASSES | {"b": "Ill", "d": "Ill"}}, "differ only in case"),
        (LEVELS, {"samples": [*CLASSES.items(), ("a", "well")]}, "'a' more than one class"),
        (LEVELS, {"samples": [(*row, 1) for row in CLASSES.items()]}, "with target="),
        (LEVELS, {"target": "clas"}, "Did you mean class"),
        (LEVELS, {"probes": {"q1": "g"}}, "No row of the matrix"),
        (LEVELS, {"probes": {"p1": "g"}}, "under two rows"),
        ("a,b,c,d\n1,2,3,4\n5,6,7,8\n", {}, "does not name its rows"),
    ],
)
def test_bad_matrices_are_refused(write, text, options, message):
    with pytest.raises(DataError, match=message):
        kdplan.read_expression(write("levels.csv", text), **{"samples": CLASSES} | options)


@pytest.mark.parametrize(("level", "logged"), [(0, False), (None, False), (2.5, True), (-1, True)])
def test_small_counts_are_not_logarithms(level, logged):
    levels = {"gene": ["G1", "G2"], "a": [9, level], "b": [8, 3], "c": [1, 7], "d": [2, 49]}
    samples = {"a": "ill", "b": "ill", "c": "well", "d": "well"}
    assert kdplan.read_expression(levels, samples=samples).logged is logged
