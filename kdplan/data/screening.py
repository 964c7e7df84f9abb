"""Columns that cannot help a model: empty and constant ones, row ids, and copies of the target.

A sample of the rows clears most columns at once. Only the suspects are examined in full.
"""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from kdplan.data.cells import quote
from kdplan.data.frames import numeric_names

_SAMPLE_ROWS = 256
# Below this many rows, chance makes the values of many a real column distinct.
_ENOUGH_ROWS = 20
_ID_NAME = re.compile(
    r"(.* )?(id|uuid|guid|identifier)|id .*|row ?names?|unnamed 0"
    r"|(row|user|customer|client|patient|order|record|sample|subject|passenger)id"
)
_COUNTER_NAME = re.compile(r"|index|idx|row|key|obs|case|record|serial|(.* )?(no|nr|num|number)")
_MEASURE_NAME = re.compile(
    r"\b(t|x\d*|n|time|date|year|quarter|month|week|day|hour|minute|second|age|step|period|trial"
    r"|epoch|round|rank|dose|size|count|level|depth|length|distance|position|value|amount|price"
    r"|score|feature|f\d+|\d+)s?\b"
)


def screen(
    features: pd.DataFrame, text: Collection[str], protected: Collection[str]
) -> tuple[list[str], list[str]]:
    """Return the columns to keep, and notes on the rest. `protected` ones are never ids."""
    verdicts: dict[str, list[str]] = {"empty": [], "constant": [], "marker": [], "id": []}
    for name in _suspects(features):
        cells = features[name]
        filled = int(cells.count())
        if not filled:
            verdicts["empty"].append(name)
        elif (cells == cells[cells.first_valid_index()]).sum() == filled:
            verdicts["constant" if filled == len(cells) else "marker"].append(name)
        elif name not in protected and _is_id(cells, name in text):
            verdicts["id"].append(name)
    useless = {*verdicts["empty"], *verdicts["constant"]}
    if len(useless) + len(verdicts["id"]) == features.shape[1]:
        # With nothing else to learn from, a counter that is not called an id is the feature.
        counters = numeric_names(features)
        verdicts["id"] = [
            name for name in verdicts["id"] if name not in counters or is_called_id(name)
        ]
    useless |= set(verdicts["id"])
    sentences = {
        "empty": "Left out as empty: {}.",
        "constant": "Left out as constant: {}.",
        "marker": "Kept, though constant but for gaps: {}.",
        "id": "Left out as a row id: {}. To keep such a column, give read its kind, as in {}.",
    }
    notes = [
        sentences[why].format(quote(names, 20), f"kinds={{{names[0]!r}: 'categories'}}")
        for why, names in verdicts.items()
        if names
    ]
    return [name for name in features.columns.tolist() if name not in useless], notes


def row_ids(features: pd.DataFrame, text: Collection[str], protected: Collection[str]) -> list[str]:
    """Return the columns that only tell the rows apart."""
    suspects = _suspects(features) if len(features) > 1 else []
    return [n for n in suspects if n not in protected and _is_id(features[n], n in text)]


def _sample_rows(rows: int) -> np.ndarray:
    if rows <= _SAMPLE_ROWS:
        return np.arange(rows)
    # An even stride would fall in step with data that repeats.
    return np.sort(np.random.default_rng(0).choice(rows, _SAMPLE_ROWS, replace=False))


def _sample(features: pd.DataFrame, rows: np.ndarray) -> np.ndarray:
    """Return some rows as floats, with a code for each value that is not a number."""
    names, numeric = features.columns.tolist(), numeric_names(features)
    is_numeric = np.array([name in numeric for name in names], dtype=bool)
    values = np.empty((len(rows), len(names)))
    values[:, is_numeric] = features.iloc[rows].iloc[:, is_numeric].to_numpy(np.float64)
    for at in np.flatnonzero(~is_numeric):
        cells = features[names[at]].array
        codes = cells.codes[rows] if hasattr(cells, "codes") else cells[rows].factorize()[0]
        values[:, at] = np.where(codes < 0, np.nan, codes)
    return values


def _count_distinct(values: np.ndarray) -> np.ndarray:
    ordered = np.sort(values, axis=0)
    return (ordered[1:] > ordered[:-1]).sum(axis=0) + 1


def _suspects(features: pd.DataFrame) -> list[str]:
    values = _sample(features, _sample_rows(len(features)))
    different = _count_distinct(values)
    unique_and_whole = (different >= 0.9 * len(values)) & ~(values > np.floor(values)).any(axis=0)
    return list(features.columns[(different == 1) | unique_and_whole])


def _words(name: str) -> str:
    """Split customerID, customer_id and Customer.Id alike."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def is_called_id(name: str) -> bool:
    """Whether a column is named as an identifier."""
    return bool(_ID_NAME.fullmatch(_words(name)))


def never_repeats(cells: pd.Series) -> bool:
    """Whether a sample of a long column shows that far fewer than 5% of its rows repeat a value.

    If that many did, the sample would hold 80 repeats on average, and none by a chance of e**-80.
    """
    size = int(40 * len(cells) ** 0.5)
    if size > len(cells) / 4:
        return False
    rows = np.random.default_rng(0).choice(len(cells), size, replace=False)
    return cells.iloc[np.sort(rows)].is_unique


def _is_id(cells: pd.Series, is_text: bool) -> bool:
    name, rows = str(cells.name), len(cells)
    if cells.dtype.kind == "M":
        return False
    if is_called_id(name):  # Some rows may be repeated.
        whole = cells.dtype.kind != "f" or not (cells % 1 > 0).any()
        return whole and (never_repeats(cells) or cells.nunique() >= 0.95 * rows)
    if cells.dtype.kind == "f":
        return _is_counter(cells.to_numpy(), _words(name))
    if is_text or rows < _ENOUGH_ROWS or cells.nunique() < 0.95 * rows:
        return False
    return not cells.cat.categories.str.fullmatch(r"\d+:\d\d.*").all()  # Times of day.


def _is_counter(values: np.ndarray, words: str) -> bool:
    """Whether numbers merely count the rows. Years and measurements do not."""
    called_counter = bool(_COUNTER_NAME.fullmatch(words))
    if not called_counter and (
        len(values) < _ENOUGH_ROWS or values[0] not in (0, 1) or _MEASURE_NAME.search(words)
    ):
        return False
    # Rows may have been taken out of a table that was numbered.
    steps = np.diff(np.sort(values) if called_counter else values)
    return bool((steps >= 1).all() and (steps == 1).mean() >= (0.6 if called_counter else 0.9))


def copy_notes(features: pd.DataFrame, target: pd.Series) -> list[str]:
    """Warn of each copy of the target."""
    return [
        f"Column {name!r} is a copy of the target, so scores will flatter any model that uses it. "
        f"Unless new data will have it too, pass drop=[{name!r}]."
        for name in copies(features, target)
    ]


def copies(features: pd.DataFrame, target: pd.Series) -> list[str]:
    """Return the columns that hold the target again, under other labels or in other units."""
    rows = _sample_rows(len(features))
    values, some = _sample(features, rows), target.iloc[rows]
    # A copy has as many values as the target, and is the same wherever the target is.
    codes = pd.factorize(some)[0]
    first = np.unique(codes, return_index=True)[1]
    expected = values[first[codes]]
    suspects = ~((values < expected) | (values > expected)).any(axis=0)
    suspects[suspects] = _count_distinct(values[:, suspects]) >= 0.8 * len(first)
    if len(first) > len(rows) / 2:  # That test is too easy when labels seldom repeat.
        if target.dtype.kind in "iuf":
            suspects &= _are_linear(values, some.to_numpy(np.float64))
        else:
            suspects &= np.array([dtype.kind != "f" for dtype in features.dtypes], dtype=bool)
    return [name for name in features.columns[suspects] if _is_copy(features[name], target)]


def _are_linear(values: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Return, for each column, whether it is the target but for a scale and an offset."""
    with np.errstate(all="ignore"):
        known = ~np.isnan(values)
        pair = [np.where(known, part, 0) for part in (values, target[:, None])]
        x, y = ((part - part.sum(axis=0) / known.sum(axis=0)) * known for part in pair)
        return (x * y).sum(axis=0) ** 2 > (1 - 1e-9) * (x * x).sum(axis=0) * (y * y).sum(axis=0)


def _is_copy(cells: pd.Series, target: pd.Series) -> bool:
    known = cells.notna().to_numpy()
    if known.mean() < 0.5:
        return False
    cells, target = cells[known], target[known]
    if cells.dtype.kind == "f" and target.dtype.kind in "iuf":
        column = cells.to_numpy(np.float64)[:, None]
        if _are_linear(column, target.to_numpy(np.float64))[0]:
            return True
    # Codes follow the order of first appearance, so relabelled columns have equal codes.
    codes, labels = pd.factorize(target)
    return 1 < len(labels) <= len(target) / 2 and np.array_equal(pd.factorize(cells)[0], codes)
