"""Evidence counts independent groups, not rows."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import fisher_exact

import kdplan
from kdplan.operators.patterns.bitsets import pack
from kdplan.operators.patterns.grouping import Grouping


def visits(seed, patients=40, each=15):
    """Noise: each patient has some traits and a label, and `pulse` changes with each visit."""
    random = np.random.default_rng(seed)
    own = pd.DataFrame(random.normal(size=(patients, 4)), columns=list("abcd"))
    own = own.assign(who=range(patients), ill=random.random(patients) < 0.5)
    rows = own.loc[own.index.repeat(each)].reset_index(drop=True)
    return rows.assign(pulse=random.normal(size=len(rows)))


def rules(data, goal, **options):
    output = kdplan.run(data, goal, folds=0, **options).output
    return getattr(output, "rules_", output)


def test_groups_of_equal_rows_get_the_exact_test_of_one_row_each():
    first, second = np.arange(30) < 12, (np.arange(30) < 10) | (np.arange(30) > 26)
    exact = fisher_exact(pd.crosstab(first, second), alternative="greater").pvalue
    found = Grouping(np.arange(30).repeat(7)).log_fisher(
        *(pack(x.repeat(7)) for x in (first, second))
    )
    assert np.exp(found) == pytest.approx(exact)


# A rule list has a last rule for all other rows, and no test: 40 rows may give it one by chance.
@pytest.mark.parametrize(
    ("goal", "most"), [("SubgroupSet", 0), ("AssociationRuleSet", 0), ("ClassificationRuleSet", 2)]
)
def test_noise_in_groups_gives_no_pattern(goal, most):
    assert len(rules(visits(0).drop(columns="who"), goal, target="ill")) > most + 1
    for seed in range(3):
        assert len(rules(visits(seed), goal, target="ill", groups="who")) <= most


@pytest.mark.parametrize("goal", ["SubgroupSet", "AssociationRuleSet", "ClassificationRuleSet"])
@pytest.mark.parametrize(("cause", "patients", "each"), [("a", 150, 4), ("pulse", 6, 100)])
def test_a_real_effect_is_found_between_groups_and_within_them(goal, cause, patients, each):
    rows = visits(0, patients, each)
    found = rules(rows.assign(ill=rows[cause] > 0.4), goal, target="ill", groups="who")
    assert found.rule.str.contains(rf"\b{cause} [<>].*ill|ill.*\b{cause} [<>]").any()


def test_first_order_patterns_count_groups_too():
    rows = visits(0).assign(id=range(600))
    tables = {
        "visits": rows,
        "tests": pd.DataFrame({"visit": range(600), "kind": ["x", "y"] * 300}),
    }
    keys = {"visits": "id", "tests.visit": "visits.id"}
    data = kdplan.read(tables, keys=keys, target="visits.ill", groups="visits.who")
    assert rules(data, "SubgroupSet", use=["TablesToFacts"]).empty
    assert len(rules(data, "ClassificationRuleSet", use=["TablesToFacts"])) <= 2
