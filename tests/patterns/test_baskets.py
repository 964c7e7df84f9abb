from fractions import Fraction
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from mlxtend import frequent_patterns as mlxtend
from scipy.stats import hypergeom

from kdplan import BindingError, LimitError
from kdplan.data.reading import read
from kdplan.operators.base import Context
from kdplan.operators.patterns import apriori, associations, baskets, bitsets, lattice
from kdplan.operators.patterns.baskets import association_rules, frequent_itemsets
from kdplan.operators.patterns.significance import log_fisher

from .helpers import baskets_of


def random_flags(seed):
    """Small baskets, with a copied, an implied, a constant and an absent item."""
    rng = np.random.default_rng(seed)
    flags = rng.random((rng.choice([1, 10, 64, 65, 200]), 9)) < rng.uniform(0.2, 0.9, 9)
    if seed % 2:
        flags[:, 0], flags[:, 1] = flags[:, 2], flags[:, 3] | flags[:, 4]
        flags[:, 5], flags[:, 6] = True, False
    return flags


def count_every_itemset(flags, share):
    counts = {
        tuple(f"i{place:03}" for place in items): int(flags[:, items].all(axis=1).sum())
        for size in range(1, flags.shape[1] + 1)
        for items in combinations(range(flags.shape[1]), size)
    }
    return {items: n for items, n in counts.items() if Fraction(n, len(flags)) >= share}


@pytest.mark.parametrize("seed", range(30))
def test_itemsets_and_rules_equal_exhaustive_counting(seed, monkeypatch):
    if seed % 3 == 0:  # Take the paths of large inputs.
        monkeypatch.setattr(lattice, "_BATCH", 5)
        monkeypatch.setattr(lattice, "_LARGEST_TABLE", 0)
        monkeypatch.setattr(bitsets, "_CACHED_WORDS", 1)
    flags = random_flags(seed)
    counts = count_every_itemset(flags, Fraction(1, 10))
    expected = {
        (left, tuple(item for item in items if item not in left)): count / counts[left]
        for items, count in counts.items()
        for size in range(1, len(items))
        for left in combinations(items, size)
        if Fraction(count, counts[left]) >= Fraction(3, 5)
    }

    options = {"min_support": 0.1, "unfiltered": True}
    found = frequent_itemsets(baskets_of(flags), **options)
    rules = association_rules(baskets_of(flags), min_confidence=0.6, **options)

    assert sorted(zip(found["items"], found["count"], strict=True)) == sorted(counts.items())
    assert list(found["rule"]) == [", ".join(items) for items in found["items"]]
    assert len(rules) == len(expected)
    assert {(r.antecedent, r.consequent): r.confidence for r in rules.itertuples()} == expected
    assert rules["leverage"].is_monotonic_decreasing


@pytest.fixture(scope="module")
def groceries(shared_data):
    return read(shared_data / "tabular/baskets/groceries.csv", baskets=True)


def test_groceries_equal_mlxtend(groceries):
    flags = pd.DataFrame(groceries.matrix.toarray(), columns=groceries.items)
    their_sets = mlxtend.fpgrowth(flags, min_support=0.002, use_colnames=True)
    # Just under the threshold, so that rounding does not lose the rules that are exactly on it.
    theirs = mlxtend.association_rules(their_sets, len(flags), min_threshold=0.2 - 1e-9)

    found = frequent_itemsets(groceries, min_support=0.002, unfiltered=True)
    rules = association_rules(groceries, min_support=0.002, min_confidence=0.2, unfiltered=True)

    supports = dict(zip(map(frozenset, found["items"]), found["support"], strict=True))
    assert supports == dict(zip(their_sets["itemsets"], their_sets["support"], strict=True))
    sides = [rules[side].map(frozenset) for side in ("antecedent", "consequent")]
    ours = rules.set_index(pd.Index(zip(*sides, strict=True), tupleize_cols=False))
    keys = list(zip(theirs["antecedents"], theirs["consequents"], strict=True))
    assert len(ours) == len(keys) > 5000
    for measure in ("support", "confidence", "lift", "leverage"):
        by_key = ours[measure].to_dict()
        np.testing.assert_allclose([by_key[key] for key in keys], theirs[measure], atol=1e-12)


@pytest.mark.parametrize("share", [0.07, np.float32(0.07), Fraction(7, 100)])
def test_support_on_the_threshold_counts(share):
    flags = np.arange(100)[:, None] < [7, 6]  # In floats, 0.07 * 100 is above 7.
    found = frequent_itemsets(baskets_of(flags), min_support=share, unfiltered=True)
    assert list(found["rule"]) == ["i000"]


@pytest.mark.parametrize(("both", "left"), [(5, 9), (7, 100), (1, 3), (3, 5), (55, 100)])
def test_confidence_on_the_threshold_counts(both, left):
    data = baskets_of(np.arange(101)[:, None] < [left, both])
    options = {"min_support": 0.001, "unfiltered": True}
    assert len(association_rules(data, min_confidence=both / left, **options)) == 2
    assert len(association_rules(data, min_confidence=both / left + 1e-6, **options)) == 1


def test_fisher_bound_is_safe_and_close():
    rng = np.random.default_rng(0)
    rows = rng.choice([5, 50, 1000, 100_000], 2000)
    first, second = rng.integers(0, rows + 1), rng.integers(0, rows + 1)
    typical = first * second / rows + rng.uniform(-1, 3, 2000) * np.sqrt(first * second / rows)
    both = typical.round().clip(np.maximum(first + second - rows, 0), np.minimum(first, second))
    exact = hypergeom.sf(both - 1, rows, first, second)

    bound = np.exp(log_fisher(both, first, second, rows))

    assert (bound >= exact * (1 - 1e-6)).all()
    tail = (exact < 1e-3) & (exact > 1e-200)
    assert tail.sum() > 100
    assert (bound[tail] <= 1.1 * exact[tail]).all()


@pytest.mark.parametrize("density", [0.1, 0.9])
def test_independent_items_give_no_rules(density):
    lengths = []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        data = baskets_of(rng.random((500, 15)) < rng.uniform(0.02, density, 15))
        lengths.append(len(association_rules(data)) + len(frequent_itemsets(data)))
    assert np.count_nonzero(lengths) <= 1


def test_an_empty_list_has_its_columns_and_a_reason():
    context = Context()
    rules = association_rules(baskets_of(np.eye(4)), context=context)
    assert rules.empty
    assert {"rule", "confidence", "p_value"} <= set(rules)
    assert "unfiltered=True" in context.notes[0]


def test_planted_rules_come_back_once_each():
    rng = np.random.default_rng(0)
    flags = rng.random((5000, 25)) < 0.2
    flags[:, 1] |= flags[:, 0] & (rng.random(5000) < 0.8)
    flags[:, 11] = flags[:, 12] = flags[:, 13] = rng.random(5000) < 0.01  # A rare bundle.
    flags[:, 20] = True

    rules = association_rules(baskets_of(flags))
    itemsets = frequent_itemsets(baskets_of(flags))

    assert list(rules["rule"]) == ["i000 -> i001", "i011 -> i012, i013"]
    assert list(itemsets["rule"]) == ["i000, i001", "i011, i012, i013"]
    assert rules["confidence"][0] == pytest.approx(flags[flags[:, 0], 1].mean())
    assert list(itemsets["count"]) == [flags[:, :2].all(axis=1).sum(), flags[:, 11].sum()]


def test_a_dependence_that_no_pair_shows_is_found():
    flags = np.random.default_rng(0).random((1000, 8)) < 0.5
    flags[:, 2] = ~(flags[:, 0] ^ flags[:, 1])
    assert list(frequent_itemsets(baskets_of(flags))["rule"]) == ["i000, i001, i002"]


def test_groceries_give_a_short_list_by_default(groceries):
    rules = association_rules(groceries)
    assert len(rules) == 20
    assert rules["rule"][0] == "root vegetables -> other vegetables"
    assert (rules["lift"] > 1).all()
    assert (rules["p_value"] <= 0.05).all()


def test_a_rising_threshold_leaves_each_length_complete():
    flags = np.random.default_rng(0).random((200, 9)) < np.linspace(0.3, 0.8, 9)
    found = apriori.apriori(bitsets.pack(flags.T), 200, 2, max_candidates=40)

    assert found.min_counts[-1] > 2
    for length, level in list(enumerate(found.levels))[1:]:
        least = found.min_counts[length]
        every = combinations(range(9), length)
        expected = [list(items) for items in every if flags[:, items].all(axis=1).sum() >= least]
        assert level.members.tolist() == expected
        below = found.levels[length - 1].members
        assert (below[level.subsets[:, 0]] == level.members[:, 1:]).all()


def test_a_threshold_that_was_raised_is_noted(monkeypatch):
    monkeypatch.setattr(baskets, "_CANDIDATES", 1)
    context = Context()
    flags = np.random.default_rng(0).random((300, 60)) < np.linspace(0.2, 0.9, 60)
    association_rules(baskets_of(flags), context=context)
    assert "Set min_support" in context.notes[0]


def test_a_threshold_that_would_exhaust_memory_is_refused_before_any_level(monkeypatch):
    data = baskets_of(np.random.default_rng(0).random((1000, 80)) < 0.9)
    assert len(frequent_itemsets(data, min_support=0.01, max_items=2, unfiltered=True)) == 3240

    monkeypatch.setattr(lattice, "candidates", None)
    with pytest.raises(LimitError, match=r"occur together.*Raise min_support or lower max_items"):
        frequent_itemsets(data, min_support=0.01, unfiltered=True)


@pytest.mark.parametrize(
    ("module", "limit", "value", "message"),
    [
        (apriori, "MAX_ITEMSETS", 1000, "more than 1,000 itemsets, which"),
        (apriori, "_MAX_WORK", 1000, "435 candidate itemsets of 2 items"),
        (associations, "MAX_RULES", 1000, "more than 1,000 rules"),
        (bitsets, "MAX_WORDS", 100, "30 frequent items"),
    ],
)
def test_each_limit_says_what_to_change(monkeypatch, module, limit, value, message):
    monkeypatch.setattr(module, limit, value)
    data = baskets_of(np.random.default_rng(0).random((1000, 30)) < 0.5)
    with pytest.raises(LimitError, match=f"{message}.*Raise min_support"):
        association_rules(data, min_support=0.1, unfiltered=True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"min_support": 5}, "For 5%, give 0.05"),
        ({"min_support": 0}, "min_support must be a share above 0"),
        ({"min_support": float("nan")}, "min_support must be"),
        ({"min_confidence": "high"}, "min_confidence must be"),
        ({"significance": 0}, "significance must be"),
        ({"max_items": 1}, "max_items must be a whole number of at least 2"),
        ({"max_patterns": 2.5}, "max_patterns must be a whole number"),
        ({"unfiltered": True}, "needs a threshold"),
    ],
)
def test_bad_parameters_are_named(options, message):
    with pytest.raises(BindingError, match=message):
        association_rules(baskets_of(np.eye(3)), **options)


def test_of_many_two_valued_columns_the_rare_values_give_the_rule():
    words = np.random.default_rng(0).random((1000, 900)) < 0.005
    words[:100, 0] = words[20:120, 1] = True
    context = Context()

    rules = association_rules(baskets_of(np.hstack([words, ~words])), context=context)

    assert [{*r.antecedent, *r.consequent} for r in rules.itertuples()] == [{"i000", "i001"}]
    assert "of the 1,800 items" in context.notes[0]
