"""From columns to named conditions and their bitsets, and from conjunctions back to words."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from kdplan.errors import LimitError
from kdplan.operators.patterns import bitsets
from kdplan.operators.patterns.bitsets import Bits
from kdplan.operators.patterns.columns import Column, Note
from kdplan.operators.patterns.intervals import distribution, equal_frequency
from kdplan.operators.patterns.wording import category_text, names_text, range_text, value_text

MAX_VALUES = 200  # Of one column's categories, the most common get a condition.
_MAX_NEGATED = 12  # Among more categories, "all but one" says next to nothing.
_COMPARISONS = {"=": np.equal, "!=": np.not_equal, "<": np.less, ">=": np.greater_equal}


class Condition(NamedTuple):
    """A test of one column. A gap meets only `is missing`."""

    column: str
    test: str  # =, !=, <, >=, "is missing" or "is present".
    value: str | float | None = None

    def __str__(self) -> str:
        if isinstance(self.value, str) and category_text(self.column, self.value) == self.value:
            return self.value if self.test == "=" else f"not {self.value}"
        value = "" if self.value is None else f" {value_text(self.value)}"
        return f"{self.column} {self.test}{value}"

    def holds(self, column: Column) -> NDArray[np.bool_]:
        """Say which rows meet it. Categories are matched by value."""
        if self.value is None:
            return pd.isna(column) == (self.test == "is missing")
        if not isinstance(column, pd.Categorical):
            return _COMPARISONS[self.test](column, self.value)
        matches = [(label == self.value) == (self.test == "=") for label in _labels(column)]
        return np.array([*matches, False])[column.codes]


def conditions_for(
    columns: Mapping[str, Column], rows: int, intervals: int, note: Note, *, negate: bool = False
) -> tuple[list[Condition], Bits]:
    """Return conditions on each column, and the rows that meet each. `negate` adds `!=`."""
    conditions: list[Condition] = []
    parts = [np.empty((0, bitsets.words_for(rows)), np.uint64)]
    crowded = []
    for name, column in columns.items():
        if isinstance(column, pd.Categorical):
            tests = _on_categories(name, column, negate)
            if len(column.categories) > MAX_VALUES:
                crowded.append(name)
        else:
            tests = _on_numbers(name, column, intervals)
        for named, flags in tests:
            conditions += named
            parts.append(bitsets.pack(flags))
        if len(conditions) * parts[0].shape[1] > bitsets.MAX_WORDS:
            raise LimitError(
                f"The conditions on {len(columns):,} columns of {rows:,} rows are past the limit "
                f"of {8 * bitsets.MAX_WORDS:,} bytes. Leave out columns, or sample the rows."
            )
    if crowded:
        note(f"Rules use only the {MAX_VALUES} most common values of {names_text(crowded)}.")
    return conditions, np.concatenate(parts)


def finer_bounds(bound: Condition, column: NDArray, intervals: int) -> tuple[list[Condition], Bits]:
    """Return bounds like this one, cut more finely within the interval on either side of it."""
    values, ranks = distribution(column)
    centre, reach = bound._replace(test="<").holds(column).sum(), ranks[-1] / intervals
    low, high = values.take(ranks.searchsorted([centre - reach, centre + reach + 1]), mode="clip")
    cuts = equal_frequency(distribution(column[(low <= column) & (column <= high)]), 2 * intervals)
    flags = _COMPARISONS[bound.test](column, np.array(cuts, column.dtype)[:, None])
    return [bound._replace(value=cut) for cut in cuts], bitsets.pack(flags)


def ladders_of(conditions: Sequence[Condition]) -> list[int]:
    """Number conditions so that a column's lower bounds share n, and its upper bounds -n."""
    numbers: dict[object, int] = {}
    keys = [c.column if c.test in ("<", ">=") else c for c in conditions]
    return [
        numbers.setdefault(key, len(numbers) + 1) * (-1 if condition.test == "<" else 1)
        for key, condition in zip(keys, conditions, strict=True)
    ]


def spell(conditions: Sequence[Condition]) -> tuple[str, ...]:
    """Write out a conjunction, with the bounds on one column as one range.

    >>> spell([Condition("x", "<", 5.0), Condition("c", "=", "a"), Condition("x", ">=", 2.0)])
    ('2 <= x < 5', 'c = a')
    """
    texts = []
    for condition in conditions:
        bounds = {c.test: c.value for c in conditions if c.column == condition.column}
        low, high = bounds.get(">="), bounds.get("<")
        alone = sum(c.column == condition.column for c in conditions) == 2
        if alone and isinstance(low, float) and isinstance(high, float):
            texts.append(range_text(condition.column, low, high))
        else:
            texts.append(str(condition))
    return tuple(dict.fromkeys(texts))


_Tests = Iterator[tuple[list[Condition], NDArray[np.bool_]]]


def _on_numbers(name: str, column: NDArray, intervals: int) -> _Tests:
    spread = distribution(column)
    if len(spread.values) == 2:
        named = [Condition(name, "=", float(str(value))) for value in spread.values]
        yield named, column == spread.values[:, None]
    elif cuts := equal_frequency(spread, intervals):
        points = np.array(cuts, column.dtype)[:, None]
        for test in ("<", ">="):
            yield [Condition(name, test, cut) for cut in cuts], _COMPARISONS[test](column, points)
    yield from _on_gaps(name, np.isnan(column))


def _on_categories(name: str, column: pd.Categorical, negate: bool) -> _Tests:
    codes, labels = column.codes, _labels(column)
    sizes = np.bincount(codes.astype(np.intp) + 1, minlength=len(labels) + 1)[1:]
    common = np.sort(np.argsort(-sizes, kind="stable")[:MAX_VALUES])
    used = common[sizes[common] > 0].astype(codes.dtype)
    if len(used) > 1:
        equal = codes == used[:, None]
        yield [Condition(name, "=", labels[code]) for code in used], equal
        if negate and 2 < len(used) <= _MAX_NEGATED:
            yield [Condition(name, "!=", labels[code]) for code in used], ~equal & (codes >= 0)
    yield from _on_gaps(name, codes < 0)


def _on_gaps(name: str, gaps: NDArray[np.bool_]) -> _Tests:
    if 0 < np.count_nonzero(gaps) < len(gaps):
        yield (
            [Condition(name, "is missing"), Condition(name, "is present")],
            np.stack([gaps, ~gaps]),
        )


def _labels(column: pd.Categorical) -> list[str]:
    return [value_text(label) for label in column.categories.tolist()]
