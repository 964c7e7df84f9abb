"""Made-up rows and a model's answers to them, which show whether other libraries changed it.

The rows come from the columns' kinds and a fixed seed, and from the categories and words that the
model holds anyway. So they tell nothing more about the data.
"""

import warnings
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from kdplan.data.columns import Column
from kdplan.data.relational.schema import DatabaseSchema
from kdplan.data.schema import Schema
from kdplan.execution.storage.packing import parts_within

_ROWS, _FEWEST_ROWS, _CELLS = 64, 4, 200_000
_METHODS = ("predict_proba", "decision_function", "predict")
_TOLERANCE = 1e-4  # Another release may add single-precision numbers in another order.


class Probe(NamedTuple):
    rows: Any  # A sparse matrix, or columns by name; for related tables, those of each table.
    answers: dict[str, np.ndarray]  # By method.


def make_probe(model: Any) -> Probe | None:
    """Return a probe, or None for an output that does not predict for a table or related tables."""
    match getattr(model, "schemas", None):
        case (Schema(sparse=True) as schema,):
            shape = _ROWS, len(schema.columns)
            density = min(1, 50 / shape[1])
            rows: Any = sparse.csr_array(sparse.random(*shape, density, random_state=_random()))
        case (Schema() as schema,):
            size = max(_FEWEST_ROWS, min(_ROWS, _CELLS // max(len(schema.columns), 1)))
            rows = _table(schema.columns, size, _words(model))
        case (DatabaseSchema() as schema,):
            rows = _database(schema, _words(model))
        case _:
            return None
    graded = [name for name in _METHODS[:-1] if hasattr(model, name)]
    try:
        # A label may tip either way on a tie, so numbers are asked for where there are any.
        return Probe(rows, _ask(model, graded or ["predict"], rows))
    except Exception:  # A user's step need not take such rows, and the save matters more.
        return None


def disagreement(model: Any, probe: Probe) -> str:
    """Say how a model now differs from the one that answered a probe; "" if it does not."""
    try:
        answers = _ask(model, [name for name in _METHODS if name in probe.answers], probe.rows)
        changed = [name for name in answers if not _same(answers[name], probe.answers[name])]
    except Exception as error:  # Old state in a library's new code can fail in any way.
        return f"predicting fails ({str(error).rstrip('.')})"
    return f"its {changed[0]} gives other answers than when it was saved" if changed else ""


def _ask(model: Any, methods: list[str], rows: Any) -> dict[str, np.ndarray]:
    """Whatever a file holds, the model gets tables, and never text to take for a path or a URL."""
    if isinstance(model.schemas[0], DatabaseSchema):
        rows = {name: pd.DataFrame(columns) for name, columns in rows.items()}
    elif not sparse.issparse(rows):
        rows = pd.DataFrame(rows)
    with warnings.catch_warnings(action="ignore"):
        return {method: np.asarray(getattr(model, method)(rows)) for method in methods}


def _same(new: np.ndarray, old: np.ndarray) -> bool:
    if new.shape != old.shape or old.dtype.kind != "f":
        return np.array_equal(new, old)
    typical = np.median(np.abs(np.nan_to_num(old)))
    return np.allclose(new, old, _TOLERANCE, _TOLERANCE * typical + 1e-9, equal_nan=True)


def _random() -> np.random.Generator:
    return np.random.default_rng(0)


def _table(columns: tuple[Column, ...], size: int, known: list[str]) -> dict[str, Any]:
    """Ranges are unknown, so numbers are of all sizes. Gaps, which get typical values, are many."""
    random, cells = _random(), {}
    for column in columns:
        words = column.categories or known or ["a", "b"]
        if column.kind == "numbers":
            values = random.choice([1, 1, 1, -1], size) * 10 ** random.normal(1, 1.5, size)
        elif column.kind == "dates":
            values = random.integers(9 * 10**8, 2 * 10**9, size).astype("datetime64[s]")
        else:
            picks = random.integers(len(words), size=(size, 5 if column.kind == "text" else 1))
            values = np.array([" ".join(words[at] for at in row) for row in picks], object)
        values[random.random(size) < np.arange(size) / size] = None
        cells[column.name] = values
    return cells


def _database(schema: DatabaseSchema, words: list[str]) -> dict[str, dict[str, Any]]:
    tables = {
        name: _table((*table.columns, *filter(None, [table.time])), _ROWS, words)
        for name, table in schema.tables.items()
    }
    for link in schema.links:
        parents = _random().integers(_ROWS // 2, size=_ROWS)
        for column in link.columns:
            tables[link.table][column] = parents
    unique = [(link.parent, link.parent_columns) for link in schema.links]
    for name, key in [*unique, *((name, table.key) for name, table in schema.tables.items())]:
        for column in key:
            tables[name][column] = np.arange(_ROWS)
    return tables


def _words(model: Any) -> list[str]:
    return [word for part in parts_within(model) for word in getattr(part, "vocabulary_", ())]
