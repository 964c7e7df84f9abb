"""The features of a table: each column read as its kind, and the useless ones left out."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from kdplan.data.cells import MARKER, distinct, is_blank, matches, quote, tidy
from kdplan.data.columns import Column
from kdplan.data.frames import assemble, numeric_names, select
from kdplan.data.habits import Habits
from kdplan.data.inference import infer
from kdplan.data.screening import screen
from kdplan.errors import DataError


def read_features(
    cells: pd.DataFrame, kinds: Mapping[str, str], protected: set[str], habits: Habits
) -> tuple[pd.DataFrame, tuple[Column, ...], list[str]]:
    """Return the features that are kept, their columns, and notes."""
    columns, values, remarks = _inferred(cells, kinds, habits)
    features, infinite = assemble(cells, list(columns), values)
    text = {name for name in values if columns[name].kind == "text"}
    kept, notes = screen(features, text, protected)
    if not kept:
        raise DataError(
            " ".join([f"{habits.table.name} has no column to learn from.", *notes])
            + " Give it a column that varies, beside any target."
        )
    notes += [note for name in kept for note in remarks.get(name, ())]
    left_out = columns.keys() - kept
    parsed = [n for n in kept if n in values and columns[n].kind in ("numbers", "dates")]
    markers = {name: _markers(cells[name], values[name]) for name in parsed}
    notes += _gap_notes(markers | {name: ["inf"] for name in infinite if name not in left_out})
    if commas := [name for name in kept if columns[name].decimal == ","]:
        notes.append(f"Read with the comma as the decimal mark: {quote(commas)}.")
    return select(features, kept), tuple(columns[name] for name in kept), notes


def read_columns(
    cells: pd.DataFrame, kinds: Mapping[str, str], habits: Habits
) -> tuple[pd.DataFrame, dict[str, Column], dict[str, list[str]]]:
    """Return every column as its kind, how each is read, and the notes on each."""
    columns, values, remarks = _inferred(cells, kinds, habits)
    return assemble(cells, list(cells), values)[0], columns, remarks


def _inferred(
    cells: pd.DataFrame, kinds: Mapping[str, str], habits: Habits
) -> tuple[dict[str, Column], dict[str, Any], dict[str, list[str]]]:
    """Return each column's kind, and values and notes for those that are not plain numbers."""
    numeric = numeric_names(cells)
    columns = {name: Column(name, "numbers") for name in cells.columns.tolist()}
    values, remarks = {}, {}
    for name in columns:
        if name not in numeric or kinds.get(name, "numbers") != "numbers":
            converted, remarks[name] = infer(cells[name], habits, kinds.get(name))
            columns[name], values[name] = converted.column, converted.values
    return columns, values, remarks


def _markers(cells: pd.Series, values: np.ndarray) -> list[str]:
    """Return the markers, such as NA, that stand where a column now has gaps."""
    gaps = pd.isna(values)
    if not gaps.any():
        return []
    labels = tidy(distinct(cells[gaps]).labels)
    return labels.filter(matches(labels, MARKER) & ~is_blank(labels)).to_pylist()


def _gap_notes(markers: Mapping[str, list[str]]) -> list[str]:
    names = [name for name, found in markers.items() if found]
    found = sorted({marker for name in names for marker in markers[name]})
    return [f"Read {quote(found)} as gaps in {quote(names, 20)}."] * bool(names)
