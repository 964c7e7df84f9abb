"""Split examples so that nothing about a tested row is in its training fold."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from kdplan.data.dataset import Dataset
from kdplan.errors import DataError
from kdplan.operators.base import Context
from kdplan.operators.folds import Split, deal
from kdplan.operators.table import Table, as_table

LARGE = 20_000


@dataclass(frozen=True, eq=False)
class Splits:
    """The folds of a cross-validation."""

    folds: tuple[Split, ...]
    method: str  # In words.
    sampled: bool = False  # A fold trains on only some of the rows that it does not test.

    @property
    def train_rows(self) -> int:
        """How many examples a fold trains on, on average."""
        return sum(len(train) for train, _ in self.folds) // len(self.folds)

    @cached_property
    def rows(self) -> Any:
        """The tested examples, fold after fold."""
        return np.concatenate([test for _, test in self.folds])

    @cached_property
    def fold_of(self) -> Any:
        """The fold that each of `rows` was tested in."""
        return np.repeat(np.arange(len(self.folds)), [len(test) for _, test in self.folds])


def make_splits(table: Table, count: int | None, context: Context) -> Splits:
    """Return time-ordered, grouped or plain folds, stratified where there are classes."""
    count = count or (5 if len(table) < LARGE else 3)
    if table.time is not None:
        return _in_time_order(table, count)
    units = _units(table, count, context)
    count = min(count, units.max() + 1)
    if count < 2:
        raise DataError(
            "All the rows are in one group, so none can be held out. Give other groups, or none."
        )
    strata = np.zeros(len(table)) if table.classes is None else table.y
    fold = deal(units, strata, count, context.random_state)
    folds = tuple((np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(count))
    manner = "stratified " * (table.classes is not None) + "grouped " * (table.groups is not None)
    return Splits(folds, f"{count}-fold {manner}cross-validation")


def with_units(table: Table) -> Table:
    """Mark the rows that belong together, if enough do to mislead a learner's own tuning."""
    units = _units(table, 3, Context())
    return replace(table, units=units) if 3 <= units.max() + 1 < 0.95 * len(table) else table


def units_of(data: Dataset) -> Any:
    """Return the `groups` that a run gives its learners: groups, joined by copied rows."""
    return with_units(as_table(data, classifies=False)).units


def _in_time_order(table: Table, count: int) -> Splits:
    """Test each stretch of time on a model of all that came before it."""
    moment = pd.factorize(table.time, sort=True)[0]
    known = np.sort(moment)
    if not known[-1]:
        raise DataError("The time column holds fewer than two times. Name another, or none.")
    starts = np.unique(np.maximum(known[np.arange(1, count + 1) * len(known) // (count + 1)], 1))
    folds = []
    for start, end in zip(starts, [*starts[1:], known[-1] + 1], strict=True):
        train, test = moment < start, (moment >= start) & (moment < end)
        if table.groups is not None:
            groups = _group_codes(table)
            train &= ~np.isin(groups, groups[test])
        if train.any():
            folds.append((np.flatnonzero(train), np.flatnonzero(test)))
    if not folds:
        raise DataError(
            "No group lies wholly before the others in time. Give only time= to test on later "
            "rows, or only groups= to test on other groups."
        )
    manner = "grouped " * (table.groups is not None)
    return Splits(tuple(folds), f"{len(folds)}-fold time-ordered {manner}validation")


def _group_codes(table: Table) -> Any:
    return pd.factorize(table.groups, use_na_sentinel=False)[0]


def _units(table: Table, count: int, context: Context) -> Any:
    """Number the sets of rows that must stay together: groups, joined by copied rows."""
    groups = np.arange(len(table)) if table.groups is None else _group_codes(table)
    copies, originals = _copies(table)
    if not len(copies):
        return groups
    size = groups.max() + 1
    links = (np.ones(len(copies)), (groups[copies], groups[originals]))
    found, unit = connected_components(sparse.coo_array(links, shape=(size, size)), directed=False)
    if found < min(count, size):
        return groups
    context.note(
        f"{len(copies):,} of the rows repeat{'s' * (len(copies) == 1)} an earlier one. A copy "
        "stays on the same side of every split as its original."
    )
    return unit[groups]


def _copies(table: Table) -> tuple[Any, Any]:
    """Return the rows that copy an earlier row's features, and those earlier rows.

    Where columns have few values, rows coincide by chance, and new data will repeat them too.
    Holding such rows out together would test on combinations that a model would really have
    seen. So a repeat is a copy only if chance alone would give less than one such row.
    """
    features = table.features
    if table.is_sparse:
        keys = features @ np.random.default_rng(0).random(table.width)
    else:
        keys = pd.util.hash_pandas_object(features, index=False).to_numpy() if table.width else []
    codes, distinct = pd.factorize(np.asarray(keys), use_na_sentinel=False)
    if len(distinct) == len(codes):
        return codes[:0], codes[:0]
    first = np.unique(codes, return_index=True)[1][codes]
    copies = np.flatnonzero(first != np.arange(len(table)))
    copies = copies[_log_chance(table, copies) + np.log(len(table)) < 0]
    return copies, first[copies]


def _log_chance(table: Table, rows: Any) -> Any:
    """Return the log probability of drawing these rows if the columns were independent."""
    if table.is_sparse:
        present = (table.features != 0).astype(float)
        return present[rows] @ np.log(np.maximum(present.sum(axis=0), 1) / len(table))
    total = np.zeros(len(rows))
    for _, column in table.features.items():
        codes = pd.factorize(column, use_na_sentinel=False)[0]
        total += np.log(np.bincount(codes)[codes[rows]] / len(table))
    return total
