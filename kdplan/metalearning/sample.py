"""A small sample of any table as plain arrays, from which meta-features are measured."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from kdplan.data.dataset import Dataset

ROWS, COLUMNS = 1000, 32
BINS = 10  # Bins are numbered from 0, and the gaps have this number.
_CLASSES = 20
_INDICATORS = 4
_STORED_CELLS = 300_000


@dataclass(frozen=True, eq=False)
class Sample:
    """Rows in random order. Nothing here keeps the unit or the origin of a column."""

    numbers: np.ndarray  # Standardised, with 0 for a gap. Constant columns are left out.
    known: np.ndarray  # Where `numbers` had a value.
    bins: np.ndarray  # Every column: tenths of numbers, then categories by frequency.
    levels: np.ndarray  # The count of each categorical column's values.
    design: np.ndarray  # `numbers`, and standardised indicators of the commonest categories.
    target: np.ndarray | None  # Class numbers by frequency, or standardised values.
    classes: bool

    def target_columns(self) -> np.ndarray:
        """Return the target as a matrix, with an indicator for each class."""
        assert self.target is not None
        return np.eye(self.target.max() + 1)[self.target] if self.classes else self.target[:, None]


def positions(total: int, most: int) -> np.ndarray:
    """Return at most so many positions, in an order that is random but always the same."""
    return np.random.default_rng(0).choice(total, min(total, most), replace=False)


def draw(data: Dataset, classes: bool) -> Sample:
    """Sample a table. Dates count as numbers, and so does text, by its length."""
    rows, numbers, categories = (_sparse if sparse.issparse(data.features) else _dense)(data)
    codes = np.array([_by_frequency(c) for c in categories], int).reshape(-1, len(rows)).T
    capped = np.where(codes < 0, BINS, np.minimum(codes, BINS - 1))
    indicators = (codes[:, :, None] == np.arange(_INDICATORS)).reshape(len(rows), -1)
    scaled, known = _standardised(numbers)
    return Sample(
        numbers=scaled,
        known=known,
        bins=np.hstack([tenths(numbers), capped]),
        levels=codes.max(axis=0) + 1,
        design=np.hstack([scaled, _standardised(indicators.astype(float))[0]]),
        target=None if data.target is None else _target(data.target.array[rows], classes),
        classes=classes,
    )


def tenths(numbers: np.ndarray) -> np.ndarray:
    """Return the tenth of its column that each value falls in. Equal values share one."""
    ranks = pd.DataFrame(numbers).rank().to_numpy(float)
    shares = (ranks - 0.5) / np.maximum(np.isfinite(ranks).sum(axis=0), 1)
    return np.nan_to_num(shares * BINS, nan=BINS).astype(int)


def _dense(data: Dataset) -> tuple[np.ndarray, np.ndarray, list[Any]]:
    rows, numbers, categories = positions(len(data), ROWS), [], []
    for place in np.sort(positions(data.features.shape[1], COLUMNS)):
        # One column at a time: pandas would copy all the rows of a choice of columns.
        cells, kind = data.features.iloc[:, place].array[rows], data.schema.columns[place].kind
        if kind == "categories":
            categories.append(cells)
        elif kind == "text":
            numbers.append(pd.Series(cells).str.len().to_numpy(float, na_value=np.nan))
        elif kind == "dates":
            numbers.append(np.where(cells.isna(), np.nan, cells.astype("int64")))
        else:
            numbers.append(np.asarray(cells, float))
    return rows, np.array(numbers, float).reshape(-1, len(rows)).T, categories


def _sparse(data: Dataset) -> tuple[np.ndarray, np.ndarray, list[Any]]:
    """Take the fullest columns, since most of the others are empty in a sample."""
    affordable = _STORED_CELLS * len(data) // max(data.features.nnz, 1)
    rows = positions(len(data), np.clip(affordable, ROWS // 10, ROWS))
    part = sparse.csr_array(data.features[rows])
    columns, counts = np.unique(part.indices, return_counts=True)
    fullest = columns[np.argsort(-counts, kind="stable")[:COLUMNS]]
    return rows, part[:, fullest].toarray().astype(float), []


def _by_frequency(cells: Any) -> np.ndarray:
    """Number the values from the commonest, with -1 for a gap."""
    codes = cells.factorize()[0]
    order = np.argsort(-np.bincount(codes[codes >= 0]), kind="stable")
    return np.append(np.argsort(order), -1)[codes]


def _target(cells: Any, classes: bool) -> np.ndarray | None:
    """Return None for a target that does not vary."""
    if classes:
        codes = np.clip(_by_frequency(cells), 0, _CLASSES - 1)
        return codes if codes.any() else None
    scaled, _ = _standardised(np.asarray(cells, float)[:, None])
    return scaled[:, 0] if scaled.size else None


def _standardised(numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the columns that vary, and where they have values."""
    known = np.isfinite(numbers)
    low = numbers.min(axis=0, where=known, initial=np.inf)
    high = numbers.max(axis=0, where=known, initial=-np.inf)
    varies = low < high
    known = known[:, varies]
    # Shrunk first, or the squares of huge values would overflow.
    values = np.where(known, numbers[:, varies], 0) / np.maximum(high, -low)[varies]
    values = np.where(known, values - values.sum(axis=0) / known.sum(axis=0), 0)
    return values / np.sqrt((values * values).sum(axis=0) / known.sum(axis=0)), known
