import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from kdplan.operators.base import Context
from kdplan.operators.patterns.transactions import (
    EqualFrequencyDiscretiser,
    EqualWidthDiscretiser,
    table_to_transactions,
)
from kdplan.operators.table import Table

from .helpers import mixed_frame, rows_meeting, table_of

COLUMNS = {
    "normal": lambda rng: rng.normal(size=300),
    "tiny": lambda rng: rng.random(300) * 1e-12,
    "huge": lambda rng: rng.uniform(-1, 1, 300) * 1e300,
    "close together": lambda rng: 1e9 + rng.random(300) * 1e-4,
    "single precision": lambda rng: rng.random(300).round(1).astype(np.float32),
    "mostly zero": lambda rng: rng.exponential(size=300) * (rng.random(300) < 0.1),
    "mostly the top": lambda rng: np.minimum(rng.random(300), 0.1),
    "few values": lambda rng: rng.choice([-0.0, 0.0, 2.5, np.nan], 300),
    "integers": lambda rng: rng.integers(-5, 50, 300),
    "constant": lambda rng: np.full(300, 7.0),
    "empty": lambda rng: np.full(300, np.nan),
}


@pytest.mark.parametrize("discretiser", [EqualFrequencyDiscretiser, EqualWidthDiscretiser])
@pytest.mark.parametrize("intervals", [2, 3, 9])
@pytest.mark.parametrize("kind", COLUMNS)
def test_each_label_is_true_of_exactly_its_rows(kind, intervals, discretiser):
    frame = pd.DataFrame({"x": COLUMNS[kind](np.random.default_rng(intervals))})

    labels = discretiser(intervals).fit(Table(frame), context=Context()).features["x"]

    assert len(labels.cat.categories) <= intervals
    assert (labels.isna() == frame["x"].isna()).all()
    assert labels.nunique() >= min(2, frame["x"].nunique())
    for label in labels.cat.categories:
        assert (rows_meeting(frame, [label]) == (labels == label)).all()


def test_equal_frequency_intervals_are_round_even_and_frozen():
    frame = pd.DataFrame({"income": np.random.default_rng(0).lognormal(10, 1, 3000)})
    discretiser = EqualFrequencyDiscretiser()

    labels = discretiser.fit(Table(frame), context=Context()).features["income"]
    new = discretiser.apply(Table(pd.DataFrame({"income": [-np.inf, 14000, np.nan, 1e9]})))

    assert labels.value_counts().between(850, 1150).all()
    assert list(new.features["income"].cat.codes) == [0, 1, -1, 2]
    assert list(labels.cat.categories) == [
        "income < 14000",
        "14000 <= income < 34000",
        "income >= 34000",
    ]


@pytest.mark.parametrize("target", [list("ab") * 100, np.arange(200) % 5, np.arange(200) / 7])
def test_each_item_is_true_of_exactly_its_rows(target):
    frame = mixed_frame(np.random.default_rng(0), 200)
    table = EqualFrequencyDiscretiser().fit(table_of(frame, target), context=Context())

    baskets = table_to_transactions(table, context=Context())

    frame["y"], flags = target, baskets.matrix.toarray()
    assert list(flags.sum(axis=1)) == list(frame.notna().sum(axis=1))
    for item, rows in zip(baskets.items, flags.T, strict=True):
        assert (rows_meeting(frame, [item]) == rows).all()


def test_sparse_columns_are_named_by_position():
    table = EqualFrequencyDiscretiser().fit(Table(sparse.csr_array(np.eye(2))), context=Context())
    items = table_to_transactions(table, context=Context()).items
    assert items == ("0 = 0", "0 = 1", "1 = 0", "1 = 1")
