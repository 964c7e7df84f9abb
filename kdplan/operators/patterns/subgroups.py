"""Subgroups of a labelled table, as a table in the user's words."""

from collections.abc import Sequence
from math import ceil
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from kdplan.errors import BindingError, DataError, suggest
from kdplan.operators.base import Context
from kdplan.operators.patterns import bitsets
from kdplan.operators.patterns.bitsets import Bits, Floats
from kdplan.operators.patterns.columns import (
    MAX_CLASSES,
    Note,
    holds_class_codes,
    ignore,
    name_of,
    usable_columns,
)
from kdplan.operators.patterns.conditions import Condition, conditions_for, ladders_of, spell
from kdplan.operators.patterns.grouping import Grouping
from kdplan.operators.patterns.settings import check_whole, share
from kdplan.operators.patterns.subgroup_search import top_subgroups
from kdplan.operators.patterns.subgroup_selection import Finding, significant_subgroups
from kdplan.operators.patterns.wording import ARROW, value_text
from kdplan.operators.table import Table

_SHORT_LIST = 10
_MAX_SEARCHED_CLASSES = 30
_DIRECTIONS = {"high": 1, "low": -1}


class _Aim(NamedTuple):
    """Values to search, and what to call a subgroup where they are high (1) or low (-1)."""

    values: Floats
    outcomes: dict[int, Any]
    is_class: bool


def subgroups(
    table: Table,
    *,
    target_value: Any = None,
    max_conditions: int = 3,
    max_patterns: int | None = None,
    intervals: int = 10,
    max_classes: int = MAX_CLASSES,
    significance: float = 0.05,
    unfiltered: bool = False,
    context: Context | None = None,
) -> pd.DataFrame:
    """Return subgroups, best first: a few significant and distinct ones, or the exact top k."""
    note = context.note if context else ignore
    check_whole(1, max_conditions=max_conditions, max_patterns=max_patterns)
    check_whole(2, intervals=intervals)
    check_whole(0, max_classes=max_classes)
    share("significance", significance)
    aims = _aims(table.target, target_value, max_classes, note)
    conditions, bits = conditions_for(usable_columns(table, note), len(table), intervals, note)
    limit = max_patterns or max(_SHORT_LIST, len(aims))
    if unfiltered:
        found = _top(bits, aims, max_conditions, limit)
    else:
        ladders, grouping = ladders_of(conditions), Grouping.of(table.groups)
        found = _significant(bits, ladders, aims, max_conditions, limit, significance, grouping)
        if not found:
            note(
                "No subgroup differs from the other rows more than chance explains. To list the "
                "best ones untested, set unfiltered=True."
            )
    rows = [_row(name_of(table.target), conditions, bits, *entry) for entry in found]
    return _tabulate(rows, "share" if aims[0].is_class else "mean", tested=not unfiltered)


def _aims(target: pd.Series | None, wanted: Any, max_classes: int, note: Note) -> list[_Aim]:
    if target is None:
        raise DataError("Subgroups need a target. Name its column: target=...")
    name = name_of(target)
    if target.dtype.kind not in "fiu":
        return class_aims(name, pd.Categorical(target), wanted, note)
    values = target.to_numpy(dtype=float)
    if values.min() == values.max():
        raise _one_value(name, values[0])
    directed = isinstance(wanted, str) and wanted in _DIRECTIONS
    if not directed and holds_class_codes(values, max_classes):
        note(f"The few whole numbers in {name!r} are read as classes. For means: max_classes=0.")
        return class_aims(name, pd.Categorical(values.astype(np.int64)), wanted, note)
    if wanted is not None and not directed:
        raise BindingError(
            f'{name!r} holds quantities, so target_value must be "high" or "low", not {wanted!r}.'
        )
    outcomes = {sign: word for word, sign in _DIRECTIONS.items() if wanted in (None, word)}
    return [_Aim(values, outcomes, is_class=False)]


def class_aims(name: str, target: pd.Categorical, wanted: Any, note: Note) -> list[_Aim]:
    labels = target.categories.tolist()
    sizes = np.bincount(target.codes, minlength=len(labels))
    codes = [code for code in np.argsort(-sizes, kind="stable") if sizes[code]]
    if len(codes) == 1:
        raise _one_value(name, labels[codes[0]])
    known = {value_text(labels[code]): code for code in codes}
    if wanted is not None:
        if (text := value_text(wanted)) not in known:
            advice = suggest(text, known) or f" It has {', '.join(list(known)[:10])}."
            raise BindingError(f"The target {name!r} has no class {text!r}.{advice}")
        codes = [known[text]]
    elif len(codes) == 2:
        codes = codes[1:]
        note(
            f"Subgroups are sought for {name} = {value_text(labels[codes[0]])}: the rarer class, "
            "or the later of two equal ones. The parameter target_value chooses another."
        )
    elif len(codes) > _MAX_SEARCHED_CLASSES:
        codes = codes[:_MAX_SEARCHED_CLASSES]
        note(
            f"Subgroups are sought for the {len(codes)} most common of the {len(known):,} classes "
            f"of {name!r}. Set target_value to choose another."
        )
    return [_Aim((target.codes == code) * 1.0, {1: labels[code]}, is_class=True) for code in codes]


def _one_value(name: str, value: Any) -> DataError:
    return DataError(
        f"The target {name!r} has only one value, {value_text(value)}, so no subgroup can differ "
        "from the rest. Choose another target."
    )


def _top(bits: Bits, aims: Sequence[_Aim], depth: int, k: int) -> list[tuple[_Aim, Finding]]:
    found = []
    for aim in aims:
        # Scaled by the number of rows, a class's weights are whole, and so their sums exact.
        weights = aim.values * len(aim.values) - aim.values.sum()
        for sign in aim.outcomes:
            best = top_subgroups(bits, sign * weights, k=k, depth=depth)
            found += [(total, aim, Finding(members, sign, 1.0)) for total, members in best]
    return [entry[1:] for entry in sorted(found, key=lambda entry: -entry[0])[:k]]


def _significant(
    bits: Bits,
    ladders: list[int],
    aims: Sequence[_Aim],
    depth: int,
    limit: int,
    significance: float,
    grouping: Grouping | None,
) -> list[tuple[_Aim, Finding]]:
    """Give each class its turn, so that the largest does not fill the list."""
    found = []
    for aim in aims:
        findings = significant_subgroups(
            bits,
            aim.values,
            signs=list(aim.outcomes),
            depth=depth,
            limit=ceil(limit / len(aims)),
            significance=significance,
            searches=len(aims),
            ladders=ladders,
            grouping=grouping,
        )
        found += [(turn, aim, finding) for turn, finding in enumerate(findings)]
    return [entry[1:] for entry in sorted(found, key=lambda entry: entry[0])[:limit]]


class _Row(NamedTuple):
    rule: str
    size: int
    coverage: float
    inside: float
    overall: float
    quality: float
    p_value: float
    target: Any
    conditions: tuple[str, ...]


def _row(
    name: str, conditions: Sequence[Condition], bits: Bits, aim: _Aim, finding: Finding
) -> _Row:
    total = len(aim.values)
    rows = bitsets.unpack(bitsets.cover(bits, finding.conditions), total)
    size = int(np.count_nonzero(rows))
    inside, overall = float(aim.values @ rows) / size, aim.values.sum() / total
    texts = spell([conditions[place] for place in sorted(finding.conditions)])
    outcome = aim.outcomes[finding.sign]
    rule = f"{' and '.join(texts)}{ARROW}{name} {'=' if aim.is_class else 'is'} "
    quality = size / total * abs(inside - overall)
    measures = size, size / total, inside, overall, quality, finding.p_value
    return _Row(rule + value_text(outcome), *measures, outcome, texts)


def _tabulate(rows: Sequence[_Row], measure: str, *, tested: bool) -> pd.DataFrame:
    rows = sorted(rows, key=lambda row: -row.quality)
    numbers = {"coverage": "coverage", measure: "inside", f"overall_{measure}": "overall"}
    numbers |= {"quality": "quality"} | ({"p_value": "p_value"} if tested else {})
    return pd.DataFrame(
        {
            "rule": pd.array([row.rule for row in rows], dtype="str"),
            "count": np.array([row.size for row in rows], np.int64),
            **{
                name: np.array([getattr(r, field) for r in rows]) for name, field in numbers.items()
            },
            "target": [row.target for row in rows],
            "conditions": np.fromiter((row.conditions for row in rows), object, len(rows)),
        },
        copy=False,
    )
