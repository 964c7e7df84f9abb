import runpy
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import kdplan
from kdplan.operators.base import Context
from kdplan.operators.genomics import differential, enrichment, levels, propagation, subgroups

from .conftest import EXAMPLE
from .test_readers import OBO, gaf

STEPS = {
    "LogNormalisation",
    "ProbeSelection",
    "ModeratedTTest",
    "SignificantGenes",
    "AnnotationPropagation",
    "TermSubgroupSearch",
}


@pytest.fixture(scope="module")
def result(golub):
    return kdplan.run(golub, ["SubgroupSet", "TermEnrichment", "DifferentialExpression"])


@pytest.fixture
def small(write):
    """Sixty genes, of which the first ten are listed and have the term GO:3."""
    rows = [(f"id{i}", f"Sym{i}", "", "go:4" if i < 10 else "GO:20") for i in range(60)]
    return [write("terms.gaf", gaf(*rows)), write("go.obo", OBO)]


def test_both_planners_find_the_same_branching_workflow():
    inputs = [
        "ExpressionMatrix and expressionScale value LinearScale",
        "GeneAnnotations",
        "TermGraph",
    ]
    task = kdplan.Task(inputs, ["SubgroupSet"])
    workflow = task.plan()
    assert {step.algorithm for step in workflow.steps} == STEPS
    assert len(workflow.steps[-1].inputs) == 2
    assert task.plan(planner="fast-downward") == workflow


def test_golub_gives_the_known_markers_and_a_short_list_of_subgroups(result):
    found, terms, genes = result.outputs
    assert {step.algorithm for step in result.workflow.steps} == STEPS | {"FisherEnrichment"}
    assert {"CFD", "CD33", "ZYX", "MPO"} <= set(genes[:10].query("t > 0")["symbol"])
    assert 2 <= len(found) <= 10 < len(terms)
    assert found["p_value"].max() <= 0.05
    assert found["conditions"].map(len).max() == 2
    granules = found[found["rule"] == "secretory granule (GO:0030141) -> higher in AML"]
    assert "MPO" in granules["items"].item()


def test_the_result_displays_saves_loads_and_runs_again(result, golub, tmp_path):
    assert "from expression.csv.gz" in repr(result)
    assert "secretory granule (GO:0030141) -&gt; higher in AML" in result._repr_html_()
    result.save(tmp_path / "out")
    loaded = kdplan.load_result(tmp_path / "out")
    again = kdplan.run(golub, loaded.workflow)
    for outputs in (loaded.outputs, again.outputs):
        for output, expected in zip(outputs, result.outputs, strict=True):
            pd.testing.assert_frame_equal(output, expected)


def test_the_saved_script_reads_the_files_as_the_run_did(result, shared_data, tmp_path):
    result.save(tmp_path)
    names = "expression.csv.gz", "gene2go.csv.gz", "go-subset.obo.gz"
    paths = [shared_data / "genomics" / "golub" / name for name in names]
    again = runpy.run_path(str(tmp_path / "pipeline.py"))["run"](*paths)
    pd.testing.assert_frame_equal(again.output, result.output)


def test_shuffled_labels_and_random_genes_give_nothing(golub):
    context, rng = Context(), np.random.default_rng(0)
    matrix = levels.select_probes(levels.log_normalise(golub[0], context=context))
    annotations = propagation.propagate(*golub[1:], context=context)
    found = []
    for _ in range(10):
        labels = pd.Series(rng.permutation(matrix.labels), matrix.labels.index)
        tests = differential.moderated_t_test(replace(matrix, labels=labels), context=context)
        shuffled = differential.significant_genes(
            tests, false_discovery_rate=0.05, min_fold_change=1, context=context
        )
        drawn = replace(shuffled, sets={"drawn": tuple(rng.choice(matrix.genes, 400, False))})
        found += [
            subgroups.term_subgroups(s, annotations, context=context) for s in (shuffled, drawn)
        ]
        found.append(enrichment.enriched_terms(shuffled, annotations, context=context))
    assert all(table.empty for table in found)


def test_enrichment_matches_the_example_of_goatools(shared_data):
    folder = shared_data / "genomics" / "goatools_arabidopsis"
    inputs = [
        kdplan.read_genes(folder / "study.txt", population=folder / "population.txt"),
        kdplan.read_gene_annotations(folder / "association.txt.gz"),
        folder / "go-subset.obo.gz",
    ]
    settings = {"follow_part_of": False, "correction": "bonferroni"}
    terms = kdplan.run(inputs, "TermEnrichment", parameters=settings).output
    row = terms[terms["rule"].str.contains("GO:0036211")].iloc[0]
    # Published, with another release of GO: 33 of 1,725 genes, 8.070e-06, and 0.0491 corrected.
    assert (row["selected"], row["count"], row["overall_share"]) == (33, 1717, 276 / 33_239)
    assert row["raw_p_value"] == pytest.approx(7.396e-06, rel=1e-4)
    assert row["p_value"] == pytest.approx(0.0491, rel=0.15)


@pytest.mark.parametrize("spelling", ["id{}", "Sym{}", "SYM{}"])
def test_a_list_may_use_ids_or_symbols_and_annotations_may_use_old_terms(small, spelling):
    genes = kdplan.read_genes([spelling.format(i) for i in range(10)], population="annotated")
    result = kdplan.run([genes, *small], ["SubgroupSet", "TermEnrichment"])
    for table in result.outputs:
        assert table["rule"].tolist() == ["part (GO:3) -> listed"]
        assert table.loc[0, ["count", "selected", "overall_share"]].tolist() == [10, 10, 1 / 6]
    assert any("all 60 genes in the annotations" in note for note in result.notes)


def test_a_result_with_no_findings_saves_and_its_workflow_takes_paths(small, tmp_path):
    inputs = [kdplan.read_genes(["id0", "id30"], population="annotated"), *small]
    result = kdplan.run(inputs, ["SubgroupSet", "TermEnrichment", "PropagatedAnnotations"])
    result.save(tmp_path / "out")
    loaded = kdplan.load_result(tmp_path / "out")
    assert loaded.output.empty
    assert "none found" in repr(loaded)
    assert kdplan.run(inputs, loaded.workflow).output.empty
    with pytest.raises(kdplan.DataError, match="read_genes"):
        kdplan.run(["genes.txt", *small], loaded.workflow)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"namespace": "proces"}, "Did you mean process"),
        ({"correction": "holm"}, '"fdr" or "bonferroni"'),
        ({"significance": 5}, "give 0.05"),
    ],
)
def test_bad_parameters_are_refused(small, parameters, message):
    with pytest.raises(kdplan.BindingError, match=message):
        genes = kdplan.read_genes(["id0"], population="annotated")
        kdplan.run([genes, *small], "TermEnrichment", parameters=parameters)


def test_inputs_that_do_not_belong_together_are_refused(small):
    genes = kdplan.read_genes(["7157"], population="annotated")
    with pytest.raises(kdplan.DataError, match=r"'7157'.*'id0'.*one kind of identifier"):
        kdplan.run([genes, *small], "SubgroupSet")
    for term, message in [("HP:1", "No term of"), ("GO:1", "only root terms")]:
        annotations = kdplan.read_gene_annotations([("7157", term)])
        with pytest.raises(kdplan.DataError, match=message):
            kdplan.run([genes, annotations, small[1]], "SubgroupSet")
    with pytest.raises(kdplan.DataError, match="go to read_expression"):
        kdplan.run([genes, *small], "SubgroupSet", target="class")
    with pytest.raises(kdplan.NoWorkflowError, match="TermGraph"):
        kdplan.run([genes, small[0]], "SubgroupSet")


def test_the_example_data_is_small():
    assert sum(path.stat().st_size for path in EXAMPLE.rglob("*")) < 1_500_000
