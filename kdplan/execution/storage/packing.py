"""Stand-ins for what skops cannot store (pandas values, and keys that are not text), or is slow to.

skops writes keys as text, so it refuses a tuple and brings False back as True.
"""

import copy
from collections.abc import Callable
from functools import partial
from io import BytesIO
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from kdplan.execution.storage.columns import COLUMNS, as_column

_LONG = 8
_USUAL = (object, BaseEstimator)
_OPAQUE = (type, FunctionType, ModuleType, pd.DataFrame, pd.Series, pd.Index)


class PackedTable(NamedTuple):
    """A DataFrame, a Series or an Index."""

    form: str
    names: list[Any]
    parquet: bytes  # The index, and the columns that have a proper dtype.
    objects: dict[int, list[Any]]  # The other columns, by position.


class PackedDict(NamedTuple):
    empty: dict[Any, Any]  # Of the same class.
    keys: Any
    values: Any


class PackedSequence(NamedTuple):
    """A long list or tuple, or an array of objects."""

    form: str
    shape: tuple[int, ...]
    items: Any


def packed(value: Any) -> Any:
    """Return a value with stand-ins inside it. The original is unchanged."""
    done: dict[tuple[int, bool], tuple[Any, Any]] = {}  # Holding each value keeps its id its own.

    def pack(part: Any, compact: bool) -> Any:
        if (key := (id(part), compact)) not in done:
            done[key] = part, part  # Ends a cycle.
            compact = compact and not _handles_state(type(part))
            done[key] = part, _pack(part, partial(pack, compact=compact), compact)
        return done[key][1]

    return pack(value, True)


def unpacked(value: Any) -> Any:
    """Undo `packed`."""
    done: dict[int, Any] = {}

    def unpack(part: Any) -> Any:
        if id(part) not in done:
            done[id(part)] = part  # Ends a cycle.
            done[id(part)] = _unpack(_with_parts(part, unpack))
        return done[id(part)]

    return unpack(value)


def _handles_state(kind: type) -> bool:
    """Such a class would meet the stand-ins in its own code, so it gets none for mere speed."""
    if issubclass(kind, pd.DataFrame | pd.Series | pd.Index | np.ndarray):
        return False  # Their stand-ins replace them whole.
    return any(
        getattr(kind, name, None) not in [getattr(base, name, None) for base in _USUAL]
        for name in ("__getstate__", "__setstate__", "__reduce__", "__copy__")
    )


def _pack(value: Any, pack: Callable[[Any], Any], compact: bool) -> Any:
    is_long = compact and type(value) in (dict, list, tuple) and len(value) > _LONG
    if isinstance(value, dict) and (is_long or {*map(type, value)} - {str}):
        empty = copy.copy(value)
        empty.clear()
        return PackedDict(empty, as_column([*value], pack), as_column([*value.values()], pack))
    if is_long:
        return PackedSequence(type(value).__name__, (), as_column([*value], pack))
    if compact and type(value) is np.ndarray and value.dtype == object:
        return PackedSequence("array", value.shape, as_column([*value.flat], pack))
    if isinstance(value, pd.DataFrame | pd.Series | pd.Index):
        return pack(_pack_table(value))
    return _with_parts(value, pack)


def _unpack(value: Any) -> Any:
    match value:
        case PackedDict(empty, keys, values):
            for key, item in zip(keys, values, strict=True):  # A Counter's update would add.
                empty[key] = item
            return empty
        case PackedSequence("array", shape, items):
            return np.fromiter(items, object, len(items)).reshape(shape)
        case PackedSequence(form, _, items):
            return tuple(items) if form == "tuple" else items
        case PackedTable():
            return _unpack_table(value)
    return value.values() if isinstance(value, COLUMNS) else value


def _pack_table(value: Any) -> PackedTable:
    if isinstance(value, pd.DataFrame):
        form, names, frame = "frame", list(value.columns), value
    else:
        form = "index" if isinstance(value, pd.Index) else "series"
        names, frame = [value.name], pd.Series(value).to_frame()
    frame = frame.set_axis(list(map(str, range(len(names)))), axis=1)
    objects = {int(i): column.tolist() for i, column in frame.items() if column.dtype == object}
    typed = frame.assign(**{str(i): False for i in objects})
    return PackedTable(form, names, typed.to_parquet(), objects)


def _unpack_table(table: PackedTable) -> Any:
    frame = pd.read_parquet(BytesIO(table.parquet))
    for i, values in table.objects.items():
        frame[str(i)] = pd.Series(values, frame.index, object)
    frame.columns = table.names
    if table.form == "frame":
        return frame
    series = frame.iloc[:, 0].rename(table.names[0])
    return pd.Index(series) if table.form == "index" else series


def _parts(value: Any) -> dict[Any, Any] | None:
    if isinstance(value, dict):
        return value
    if isinstance(value, list | tuple):
        return dict(enumerate(value))
    return vars(value) if hasattr(value, "__dict__") and not isinstance(value, _OPAQUE) else None


def parts_within(value: Any) -> list[Any]:
    """Return a value and all that it holds, however indirectly."""
    found, seen = [value], {id(value)}
    for whole in found:
        fresh = {id(part): part for part in (_parts(whole) or {}).values() if id(part) not in seen}
        found += fresh.values()
        seen.update(fresh)
    return found


def _with_parts(value: Any, swap: Callable[[Any], Any]) -> Any:
    """Apply `swap` to each part of a value, and copy it only if one changes."""
    parts = _parts(value) or {}
    new = {key: swap(part) for key, part in parts.items()}
    return _rebuilt(value, new) if any(new[key] is not parts[key] for key in parts) else value


def _rebuilt(value: Any, parts: dict[Any, Any]) -> Any:
    if isinstance(value, list | tuple):
        return getattr(value, "_make", type(value))(parts.values())
    twin = copy.copy(value)
    place = twin if isinstance(twin, dict) else vars(twin)
    for key, part in parts.items():  # A Counter's update would add.
        place[key] = part
    return twin
