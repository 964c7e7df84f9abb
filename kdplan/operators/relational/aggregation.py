"""Aggregates along key paths, after RELAGGS (Krogel and Wrobel 2001)."""

from collections.abc import Iterator
from hashlib import blake2b
from typing import Any

import numpy as np
import pandas as pd

from kdplan.data.relational.database import Database
from kdplan.operators.base import Context, Operator
from kdplan.operators.relational.base import (
    note_copies,
    note_limit,
    summarise,
    whole,
    with_own_columns,
)
from kdplan.operators.relational.columns import Columns
from kdplan.operators.relational.paths import Path, reaches
from kdplan.operators.relational.summaries import Count, Nested, Numbers, Summary, summaries_of
from kdplan.operators.table import Table


class KeyPathAggregation(Operator):
    """One row for each example: its own columns, and aggregates of the rows that it reaches."""

    def __init__(
        self,
        join_depth: int = 2,
        feature_limit: int = 1000,
        counted_values: int = 20,
        unfiltered: bool = False,
    ) -> None:
        self.join_depth = whole("join_depth", join_depth, 1)
        self.feature_limit = whole("feature_limit", feature_limit, 1)
        self.counted_values = whole("counted_values", counted_values, 0)
        self.unfiltered = unfiltered

    def fit(self, *inputs: Any, context: Context) -> Table:
        columns, chosen, names = Columns(inputs[0]), dict[Path, list[Any]](), 0
        for path, name, summary in self._candidates(columns, context):
            if names >= self.feature_limit:
                note_limit(self.feature_limit, context)
                break
            chosen.setdefault(path, [name]).append(summary)
            names += len(summary.names(name))
        self.paths_ = [(path, name, summaries) for path, (name, *summaries) in chosen.items()]
        values = self._values(columns)
        self.kept_ = list(range(len(values))) if self.unfiltered else _telling(values)
        if len(self.kept_) > self.feature_limit:
            note_limit(self.feature_limit, context)
            del self.kept_[self.feature_limit :]
        return note_copies(self._table(inputs[0], values), inputs[0], context)

    def apply(self, *inputs: Any) -> Table:
        return self._table(inputs[0], self._values(Columns(inputs[0])))

    def _candidates(
        self, columns: Columns, context: Context
    ) -> Iterator[tuple[Path, str, Summary]]:
        names: dict[Path, str] = {}
        for reach in reaches(columns.database, self.join_depth, context):
            path, before = reach.path, reach.path[:-1]
            names[path] = reach.name
            summaries = list(summaries_of(reach, columns, self.counted_values))
            yield from ((path, reach.name, summary) for summary in summaries)
            if path[-1].down and any(hop.down for hop in before):
                label = reach.name[len(names[before]) + 1 :]
                for inner in summaries:
                    if isinstance(inner, Count | Numbers):
                        yield before, names[before], Nested(path[-1], label, inner)

    def _values(self, columns: Columns) -> list[Any]:
        return [
            v for path, _, summaries in self.paths_ for v in summarise(columns, path, summaries)
        ]

    def _table(self, database: Database, values: list[Any]) -> Table:
        names = [n for _, path, summaries in self.paths_ for s in summaries for n in s.names(path)]
        kept = self.kept_
        return with_own_columns(database, [names[i] for i in kept], [values[i] for i in kept])


def _telling(features: list[Any]) -> list[int]:
    """Return the features that vary among the examples, and repeat no earlier one."""
    first: dict[bytes, int] = {}
    for position, values in enumerate(features):
        is_labels = isinstance(values, pd.Categorical)
        plain = pd.factorize(values)[0] if is_labels else np.where(np.isnan(values), np.inf, values)
        if (plain != plain[0]).any():
            first.setdefault(blake2b(plain.tobytes()).digest(), position)
    return list(first.values())
