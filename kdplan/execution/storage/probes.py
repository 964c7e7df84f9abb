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
_TOLERANCE = 1e-4  # Another release may add single-precision numbers in another order.


class Probe(NamedTuple):
    rows: Any  # A table, a sparse matrix, or a dict of tables.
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
    graded = [name for name in ("predict_proba", "decision_function") if hasattr(model, name)]
    try:
        # A label may tip either way on a tie, so numbers are asked for where there are any.
        return Probe(rows, {name: _ask(model, name, rows) for name in graded or ["predict"]})
    except Exception:  # A user's step need not take such rows, and the save matters more.
        return None


def disagreement(model: Any, probe: Probe) -> str:
    """Say how a model now differs from the one that answered a probe; "" if it does not."""
    tables = probe.rows.values() if isinstance(probe.rows, dict) else [probe.rows]
    if not all(isinstance(table, pd.DataFrame | sparse.csr_array) for table in tables):
        return "its test rows are damaged"  # Text would be taken for a path or a URL.
    for method in ("predict_proba", "decision_function", "predict"):
        if method not in probe.answers:
            continue
        try:
            if not _same(_ask(model, method, probe.rows), probe.answers[method]):
                return f"its {method} gives other answers than when it was saved"
        except Exception as error:  # Old state in a library's new code can fail in any way.
            return f"its {method} fails ({str(error).rstrip('.')})"
    return ""


def _ask(model: Any, method: str, rows: Any) -> np.ndarray:
    with warnings.catch_warnings(action="ignore"):
        return np.asarray(getattr(model, method)(rows))


def _same(new: np.ndarray, old: np.ndarray) -> bool:
    if new.shape != old.shape or old.dtype.kind != "f":
        return np.array_equal(new, old)
    typical = np.median(np.abs(np.nan_to_num(old)))
    return np.allclose(new, old, _TOLERANCE, _TOLERANCE * typical + 1e-9, equal_nan=True)


def _random() -> np.random.Generator:
    return np.random.default_rng(0)


def _table(columns: tuple[Column, ...], size: int, known: list[str]) -> pd.DataFrame:
    """Ranges are unknown, so numbers are of all sizes. Gaps, which get typical values, are many."""
    random, cells = _random(), {}
    for column in columns:
        words = column.categories or known or ["a", "b"]
        if column.kind == "numbers":
            values = random.choice([1, 1, 1, -1], size) * 10 ** random.normal(1, 1.5, size)
        elif column.kind == "dates":
            values = np.datetime64(0, "s") + random.integers(9 * 10**8, 2 * 10**9, size)
        else:
            picks = random.integers(len(words), size=(size, 5 if column.kind == "text" else 1))
            values = [" ".join(words[at] for at in row) for row in picks]
        cells[column.name] = pd.Series(values).mask(random.random(size) < np.arange(size) / size)
    return pd.DataFrame(cells, index=range(size))


def _database(schema: DatabaseSchema, words: list[str]) -> dict[str, pd.DataFrame]:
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
