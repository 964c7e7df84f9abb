"""Meta-features: measures of a table by which past datasets like it are found.

All are counts, shares or statistics without a unit, so none tells a cell's value.
"""

from collections import Counter
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd
from scipy import sparse

from kdplan.data.dataset import Dataset
from kdplan.data.schema import KINDS
from kdplan.errors import TaskError
from kdplan.metalearning.sample import BINS, Sample, draw, positions, tenths

Tier = Literal["simple", "statistical", "landmarks"]

# The seven measures of Leite and Brazdil (2008), in their order.
LEITE_BRAZDIL = (
    "rows",
    "categories_share",
    "missing_share",
    "outlier_share",
    "class_entropy",
    "mutual_information",
    "canonical_correlation",
)
_COUNTED_CELLS = 200_000
_COUNTED_LABELS = 20_000
_FEWEST_ROWS = 4


def meta_features(
    data: Dataset, classes: bool | None = None, *, tier: Tier = "statistical"
) -> dict[str, float]:
    """Measure a table, on a fixed sample if it is large. What is undefined is left out.

    `classes` says whether the target is classes; by default whole numbers are. Each tier
    includes those before it.

    >>> import kdplan
    >>> table = pd.DataFrame({"x": [1.5, 2.5, None, 4.5], "y": ["a", "a", "b", "b"]})
    >>> found = meta_features(kdplan.read(table, target="y"))
    >>> found["missing_share"], found["class_entropy"], found["mutual_information"]
    (0.25, 1.0, 1.0)
    """
    if tier not in get_args(Tier):
        raise TaskError(f"There is no tier {tier!r}. Choose from {', '.join(get_args(Tier))}.")
    if classes is None:
        classes = data.target_kind in ("Classes", "WholeNumbers")
    elif not classes and data.target_kind == "Classes":
        raise TaskError("The target holds labels, not numbers. Leave out classes=False.")
    found = _make_up(data)
    if classes and data.target is not None:
        found |= _class_balance(data.target)
    if tier != "simple" and len(data) >= _FEWEST_ROWS:
        sample = draw(data, classes)
        found |= _shapes(sample) | _information(sample) | _correlations(sample)
        if tier == "landmarks":
            from kdplan.metalearning.landmarks import landmarks  # It imports scikit-learn.

            found |= landmarks(sample)
    return {name: float(value) for name, value in found.items() if np.isfinite(value)}


def _class_balance(target: pd.Series) -> dict[str, float]:
    """Count the classes, and measure how evenly the rows are spread over them."""
    if len(target) > _COUNTED_LABELS:
        target = target.take(positions(len(target), _COUNTED_LABELS))
    codes = target.array.factorize()[0]
    counts = np.bincount(codes[codes >= 0])
    if not len(counts):
        return {}
    return {
        "classes": len(counts),
        "majority_share": counts.max() / counts.sum(),
        "minority_share": counts.min() / counts.sum(),
        "class_entropy": _entropy(counts),
    }


def _make_up(data: Dataset) -> dict[str, float]:
    cells, (rows, columns) = data.features, data.features.shape
    found = {"rows": rows, "columns": columns, "columns_per_row": columns / max(rows, 1)}
    if sparse.issparse(cells):
        kinds = Counter(numbers=columns)
        gaps = np.isnan(cells.data[:: cells.nnz // _COUNTED_CELLS + 1])
        missing = gaps.sum() / max(gaps.size, 1) * cells.nnz / max(rows * columns, 1)
    else:
        kinds = Counter(column.kind for column in data.schema.columns)
        if rows * columns > _COUNTED_CELLS:
            cells = cells.take(np.sort(positions(rows, _COUNTED_CELLS // columns + 1)))
        missing = cells.isna().to_numpy().sum() / max(cells.size, 1)
    found |= {f"{kind}_columns": kinds[kind] for kind in KINDS}
    return found | {
        "categories_share": kinds["categories"] / max(columns, 1),
        "missing_share": missing,
    }


def _shapes(sample: Sample) -> dict[str, float]:
    found = {"outlier_share": 0.0}
    if sample.levels.size:
        found |= {"mean_levels": sample.levels.mean(), "most_levels": sample.levels.max()}
    if sample.numbers.size:
        found |= _distributions(sample.numbers, sample.known)
    if sample.target is not None and not sample.classes:
        target = sample.target_columns()
        shape = _distributions(target, np.isfinite(target))
        found |= {f"target_{name}": value for name, value in shape.items()}
    return found


def _distributions(numbers: np.ndarray, known: np.ndarray) -> dict[str, float]:
    """A column has outliers if its deviation falls by 30% without the outer 5% at each end."""
    counts, squares = known.sum(axis=0), numbers * numbers
    ordered = np.sort(np.where(known, numbers, np.nan), axis=0)
    places, cut = np.arange(len(ordered))[:, None], counts // 20
    trimmed = ordered.std(axis=0, where=(places >= cut) & (places < counts - cut))
    return {
        "outlier_share": np.mean(trimmed < 0.7),
        "skewness": np.mean(np.abs((squares * numbers).sum(axis=0)) / counts),
        "kurtosis": np.mean((squares * squares).sum(axis=0) / counts) - 3,
        "distinct_share": np.mean(((np.diff(ordered, axis=0) > 0).sum(axis=0) + 1) / counts),
    }


def _information(sample: Sample) -> dict[str, float]:
    """Return measures in bits. A numeric target is cut into tenths, as the columns are."""
    rows, columns = sample.bins.shape
    if not columns:
        return {}
    labels = np.zeros(rows, int)
    if sample.target is not None:
        labels = sample.target if sample.classes else tenths(sample.target_columns())[:, 0]
    shape = columns, BINS + 1, labels.max() + 1
    cells = np.ravel_multi_index((np.arange(columns), sample.bins, labels[:, None]), shape)
    joint = np.bincount(cells.ravel(), minlength=np.prod(shape)).reshape(shape)
    own, target = _entropy(joint.sum(axis=2)), _entropy(np.bincount(labels))
    found = {"column_entropy": own.mean()}
    if sample.target is not None:
        mutual = np.maximum(own + target - _entropy(joint.reshape(columns, -1)), 0)
        found |= {"mutual_information": mutual.mean(), "most_mutual_information": mutual.max()}
        if mutual.mean() > 1e-9:
            found["equivalent_columns"] = target / mutual.mean()
            found["noise_to_signal"] = own.mean() / mutual.mean() - 1
    return found


def _entropy(counts: np.ndarray) -> Any:
    shares = counts / counts.sum(axis=-1, keepdims=True)
    return np.abs((shares * np.log2(np.where(shares > 0, shares, 1))).sum(axis=-1))


def _correlations(sample: Sample) -> dict[str, float]:
    if not sample.design.size:
        return {}
    design = sample.design / np.linalg.norm(sample.design, axis=0)
    between, width = design.T @ design, sample.numbers.shape[1]
    found = {}
    if width > 1:
        numeric = between[:width, :width]
        found["correlation"] = (np.abs(numeric).sum() - width) / (width * (width - 1))
        found["first_component_share"] = np.linalg.eigvalsh(numeric)[-1] / width
    if sample.target is not None:
        target = sample.target_columns()
        across = design.T @ (target / np.linalg.norm(target, axis=0))
        explained = across.T @ np.linalg.solve(between + 1e-8 * np.eye(len(between)), across)
        found["canonical_correlation"] = np.clip(np.linalg.eigvalsh(explained)[-1], 0, 1) ** 0.5
        found["most_target_correlation"] = np.linalg.norm(across, axis=1).max()
    return found
