from itertools import combinations
from math import comb, log

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import stats

from kdplan import DataError, LimitError
from kdplan.data.genes.values import ExpressionMatrix, GeneAnnotations, GeneSelection, TermGraph
from kdplan.operators.base import Context
from kdplan.operators.genomics import differential, enrichment, levels, subgroups
from kdplan.operators.genomics.propagation import propagate
from kdplan.operators.patterns import bitsets


def matrix_of(values, labels, logged=True):
    genes = np.array([f"g{row:04}" for row in range(len(values))], object)
    return ExpressionMatrix(
        values=values, genes=genes, labels=pd.Series(list(labels)), logged=logged
    )


def knowledge(pairs, links, terms):
    graph = TermGraph(
        terms=pd.DataFrame({"name": terms, "namespace": "process"}, terms),
        links=pd.DataFrame(links, columns=["term", "relation", "parent"]),
        renamed={},
    )
    return GeneAnnotations(pairs=pd.DataFrame(pairs, columns=["gene", "term"])), graph


def flat(has):
    """Annotate gene i with term j where `has[i, j]`, under one root."""
    terms = [f"T:{column}" for column in range(has.shape[1])]
    pairs = [(f"g{gene}", terms[term]) for gene, term in np.argwhere(has)]
    links = [(term, "is_a", "root") for term in terms]
    return propagate(*knowledge(pairs, links, [*terms, "root"]), context=Context())


def selection_of(flags):
    genes = np.array([f"g{gene}" for gene in range(len(flags))])
    return GeneSelection(sets={"listed": tuple(genes[flags])}, population=tuple(genes))


def test_fisher_agrees_with_scipy_on_every_small_table_and_on_large_ones():
    rng = np.random.default_rng(0)
    small = [(12, c, s, h) for c in (0, 1, 6, 11) for s in range(1, 13) for h in range(13)]
    sizes = rng.integers(1, 3000, 40)
    large = [(30_000, 500, s, rng.binomial(s, rng.choice([0.002, 0.017, 0.08]))) for s in sizes]
    for total, chosen, size, hits in small + large:
        table = np.array([[hits, size - hits], [chosen - hits, total - size - chosen + hits]])
        if table.min() >= 0:
            found = enrichment.fisher_two_sided(np.array([hits]), np.array([size]), chosen, total)
            assert found[0] == pytest.approx(stats.fisher_exact(table).pvalue, rel=1e-8, abs=0)


@pytest.mark.parametrize("labels", ["aaaabbbbbb", "aaabbbcccc"])
def test_welch_agrees_with_scipy_despite_gaps(labels):
    values = np.random.default_rng(0).normal(size=(50, 10))
    values[::3, 0] = np.nan
    tests = differential.welch_t_test(matrix_of(values, labels), context=Context())
    classes = sorted(set(labels))
    sides = [np.array(list(labels)) == c for c in (classes if len(classes) > 2 else ["b"])]
    options = {"axis": 1, "equal_var": False, "nan_policy": "omit"}
    expected = np.sort(
        np.concatenate([stats.ttest_ind(values[:, s], values[:, ~s], **options)[1] for s in sides])
    )
    np.testing.assert_allclose(tests["raw_p_value"], expected)
    stepped = expected * len(expected) / np.arange(1, len(expected) + 1)
    np.testing.assert_allclose(tests["p_value"], np.minimum.accumulate(stepped[::-1])[::-1])


def test_the_moderated_test_recovers_its_prior_is_calibrated_and_finds_more():
    rng = np.random.default_rng(0)
    variances = 0.3 * 6 / rng.chisquare(6, 10_000)
    values = rng.normal(size=(10_000, 6)) * np.sqrt(variances)[:, None]
    prior = differential.variance_prior(values.var(axis=1, ddof=1), np.full(10_000, 5))
    assert prior == pytest.approx((6, 0.3), rel=0.1)
    null = differential.moderated_t_test(matrix_of(values, "aaabbb"), context=Context())
    assert stats.kstest(null["raw_p_value"], "uniform").pvalue > 0.01

    values[:500, 3:] += 3
    moderated, welch = (
        test(matrix_of(values, "aaabbb"), context=Context()).query("p_value <= 0.05")
        for test in (differential.moderated_t_test, differential.welch_t_test)
    )
    true = moderated[moderated["gene"] < "g0500"]
    assert set(true["outcome"]) == {"higher in b"}
    assert len(true) > max(300, 2 * len(welch), 0.9 * len(moderated))


def test_deeper_sequencing_of_one_class_is_no_difference_and_silent_genes_are_no_background():
    rng = np.random.default_rng(0)
    means = np.append(rng.lognormal(3, 2, 3000), np.zeros(500))
    counts = rng.poisson(np.outer(means, [1] * 5 + [4] * 5) * rng.gamma(20, 1 / 20, (3500, 10)))
    logs = levels.log_normalise(matrix_of(counts * 1.0, "aaaaabbbbb", False), context=Context())
    tests = differential.moderated_t_test(logs, context=Context())
    assert (tests["p_value"] <= 0.05).sum() <= 1
    assert 2000 < len(tests) <= 3000


def test_the_brightest_probe_stands_for_its_gene():
    values = np.array([[1.0, 9], [6, 6], [0, 1]])
    genes, labels = np.array(["x", "x", "y"], object), pd.Series(["a", "b"])
    matrix = ExpressionMatrix(values=values, genes=genes, labels=labels, logged=True)
    assert levels.select_probes(matrix).values.tolist() == [[6, 6], [0, 1]]


@pytest.mark.parametrize(
    ("values", "logged", "message"),
    [
        (np.ones((5, 4)), True, "Under two genes"),
        (np.full((5, 4), 0.5), False, "logged=True"),
        (np.ones((5, 4)) * [0, 9, 9, 9], False, "no level above 0"),
    ],
)
def test_levels_that_cannot_be_tested_are_refused(values, logged, message):
    step = differential.moderated_t_test if logged else levels.log_normalise
    with pytest.raises(DataError, match=message):
        step(matrix_of(values, "aabb", logged), context=Context())


@pytest.mark.parametrize("seed", range(6))
def test_propagation_agrees_with_reachability_even_with_cycles(seed):
    rng = np.random.default_rng(seed)
    terms, part_of = [f"T:{number}" for number in range(40)], bool(seed % 2)
    links = [
        (rng.choice(terms), rng.choice(["is_a", "part_of"]), rng.choice(terms)) for _ in range(60)
    ]
    pairs = sorted({(f"g{rng.integers(20)}", rng.choice(terms)) for _ in range(40)})
    found = propagate(*knowledge(pairs, links, terms), follow_part_of=part_of, context=Context())
    graph = nx.DiGraph([(term, to) for term, how, to in links if part_of or how == "is_a"])
    graph.add_nodes_from(terms)
    expected = {(gene, t) for gene, term in pairs for t in {term} | nx.descendants(graph, term)}
    cells = zip(*found.matrix.nonzero(), strict=True)
    assert {(found.genes[row], found.terms.index[column]) for row, column in cells} == expected


@pytest.mark.parametrize("seed", range(4))
def test_the_search_finds_what_trying_every_conjunction_finds(seed):
    rng = np.random.default_rng(seed)
    has = rng.random((600, 9)) < rng.uniform(0.3, 0.6, 9)
    has[:, 8] |= has[:, 0]
    planted = has[:, :3].all(axis=1) | has[:, 3:5].all(axis=1)
    selected = rng.random(600) < np.where(planted, 0.9, 0.05)
    limits = [log(1e-3), log(1e-5), log(1e-7)]

    def chance(terms, within=()):
        covered, among = (has[:, list(each)].all(axis=1) for each in (terms, within))
        hits, chosen = (selected & covered).sum(), (selected & among).sum()
        return log(stats.hypergeom.sf(hits - 1, among.sum(), covered.sum(), chosen))

    expected = {
        terms
        for n in (1, 2, 3)
        for terms in combinations(range(9), n)
        if chance(terms) <= limits[n - 1]
        and all(chance(terms, rest) <= log(0.001) for rest in combinations(terms, n - 1))
    }
    bits = bitsets.pack(has.T), bitsets.pack(selected)
    assert {
        terms for _, terms in subgroups.significant_conjunctions(*bits, 600, limits)
    } == expected
    assert (3, 4) in expected


def test_a_planted_conjunction_comes_back_alone_with_its_corrected_chance():
    rng = np.random.default_rng(0)
    has = rng.random((3000, 60)) < 0.2
    has[:, 2] = has[:, 0] ^ (rng.random(3000) < 0.02)  # Nearly a copy.
    planted = has[:, 0] & has[:, 1]
    selected = rng.random(3000) < np.where(planted, 0.7, 0.05)
    found = subgroups.term_subgroups(selection_of(selected), flat(has), context=Context())
    assert [set(terms) for terms in found["conditions"]] == [{"T:0", "T:1"}]
    hits = (planted & selected).sum()
    table = [[hits, planted.sum() - hits], [selected.sum() - hits, (~planted & ~selected).sum()]]
    chance = stats.fisher_exact(table, alternative="greater").pvalue
    assert found["p_value"][0] == pytest.approx(chance * 2 * comb(60, 2), rel=1e-6, abs=0)
    assert set(found["items"][0]) == {f"g{gene}" for gene in np.flatnonzero(planted & selected)}


def test_genes_without_terms_do_not_make_terms_look_enriched():
    rng = np.random.default_rng(0)
    has = (rng.random((2000, 10)) < 0.5) & (np.arange(2000) < 600)[:, None]
    selection = selection_of(has.any(axis=1) & (rng.random(2000) < 0.3))
    for describe in (subgroups.term_subgroups, enrichment.enriched_terms):
        assert describe(selection, flat(has), context=Context()).empty


def test_a_search_past_the_limit_is_refused_at_once():
    has = np.random.default_rng(0).random((15_000, 256)) < 0.5
    bits = bitsets.pack(has), bitsets.pack(has[0])
    with pytest.raises(LimitError, match="Lower max_conditions"):
        list(subgroups.significant_conjunctions(*bits, 256, [-20, -30]))
