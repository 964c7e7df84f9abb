"""What the database knows of data: a fingerprint and meta-features, never a cell."""

import hashlib
import pickle
from collections.abc import Iterator, Mapping, Sequence, Sized
from dataclasses import dataclass, field
from numbers import Integral
from pathlib import PureWindowsPath
from typing import Any
from uuid import uuid4

import joblib
import numpy as np
import pandas as pd
from scipy import sparse

from kdplan.data.dataset import Dataset
from kdplan.data.reading import read
from kdplan.errors import TaskError
from kdplan.knowledge import Described
from kdplan.metalearning import features

_OF_EXAMPLES = ("rows", "classes", "majority_share", "minority_share", "class_entropy")


@dataclass(frozen=True, kw_only=True, eq=False)
class DataRecord:
    """The inputs of a run. `inputs` and `secret` are never stored."""

    name: str
    fingerprint: str
    target: str | None = None
    meta_features: Mapping[str, float] = field(default_factory=dict)
    inputs: tuple[Any, ...] = field(default=(), repr=False)
    secret: bytes = field(default=b"", repr=False)  # Only a holder of the data can compute it.


def describe_data(inputs: Sequence[Any]) -> DataRecord:
    """Fingerprint the inputs of a run, as `read` returns them. Their names do not count."""
    content = hashlib.sha256()
    for given in inputs:
        for part in _parts(given):
            content.update(hashlib.sha256(part).digest())
    names = (str(getattr(given, "name", type(given).__name__)) for given in inputs)
    target = getattr(examples_of(inputs[0]), "target", None) if inputs else None
    return DataRecord(
        name=" + ".join(PureWindowsPath(name).name for name in names),  # It splits at either slash.
        fingerprint=hashlib.sha256(content.digest()).hexdigest(),
        target=str(target.name) if isinstance(target, pd.Series) else None,
        meta_features=meta_features(inputs[0]) if inputs else {},
        inputs=tuple(inputs),
        secret=content.digest(),
    )


def _parts(given: Any) -> Iterator[bytes]:
    if not isinstance(given, Dataset):
        try:
            yield joblib.hash(given, hash_name="sha1").encode()
        except (pickle.PicklingError, TypeError, AttributeError):
            yield uuid4().bytes  # What cannot be read must never pass for something seen before.
        return
    yield repr(given.features.shape).encode()
    if sparse.issparse(given.features):
        matrix = sparse.csr_array(given.features, dtype=float).sorted_indices()
        yield matrix.data.tobytes()
        yield from (part.astype(np.int64).tobytes() for part in (matrix.indices, matrix.indptr))
        columns = []
    else:
        columns = [column for _, column in given.features.items()]
    for column in (*columns, given.target, given.groups, given.time):
        yield b"" if column is None else repr((column.name, str(column.dtype))).encode()
        if column is not None:
            yield _hashes(column)
            if isinstance(column.dtype, pd.CategoricalDtype):
                yield _hashes(column.cat.categories) + bytes([column.cat.ordered])


def _hashes(values: Any) -> bytes:
    return pd.util.hash_pandas_object(values, index=False).to_numpy().tobytes()


def examples_of(given: Any) -> Any:
    """Return the part of an input that has one row an example."""
    return getattr(given, "examples", given)


def meta_features(
    given: Any, classes: bool | None = None, *, tier: features.Tier = "simple"
) -> dict[str, float]:
    """Return the meta-features of any input. Of one that is no table, only its examples count."""
    if isinstance(given, Dataset):
        return features.meta_features(given, classes, tier=tier)
    examples = examples_of(given)
    if isinstance(examples, Dataset):
        found = features.meta_features(examples, classes, tier="simple")
        return {name: found[name] for name in _OF_EXAMPLES if name in found}
    return {"rows": len(examples)} if isinstance(examples, Sized) else {}


def features_of(data: Any) -> dict[str, float]:
    """Return the meta-features of whatever `read` takes or returns, or of (rows, columns)."""
    if isinstance(data, tuple) and len(data) == 2 and all(isinstance(n, Integral) for n in data):
        return {"rows": data[0], "columns": data[1]}
    was_read = isinstance(data, Described) and not hasattr(data, "columns")  # Unlike a DataFrame.
    return meta_features(data if was_read else read(data))


def size_of(data: Any) -> tuple[float, float | None]:
    """Return the rows and, if they are known, the columns."""
    found = features_of(data)
    if "rows" not in found:
        raise TaskError("The size of this data is not known. Give it as (rows, columns).")
    return found["rows"], found.get("columns")
