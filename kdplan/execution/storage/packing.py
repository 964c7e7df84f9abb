"""Stand-ins for what skops cannot store: pandas values, and keys that are not text.

skops writes keys as text, so it refuses a tuple and brings False back as True.
"""

import copy
from collections.abc import Callable
from io import BytesIO
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

import pandas as pd

_OPAQUE = (type, FunctionType, ModuleType, pd.DataFrame, pd.Series, pd.Index)


class PackedTable(NamedTuple):
    """A DataFrame, a Series or an Index."""

    form: str
    names: list[Any]
    parquet: bytes  # The index, and the columns that have a proper dtype.
    objects: dict[int, list[Any]]  # The other columns, by position.


class PackedDict(NamedTuple):
    empty: dict[Any, Any]  # Of the same class.
    pairs: list[tuple[Any, Any]]


def packed(value: Any) -> Any:
    """Return a value with stand-ins inside it. The original is unchanged."""
    return _swapped(value, _pack, {})


def unpacked(value: Any) -> Any:
    """Undo `packed`."""
    return _swapped(value, _unpack, {})


def _pack(value: Any) -> Any:
    if isinstance(value, dict) and not all(type(key) is str for key in value):
        empty = copy.copy(value)
        empty.clear()
        return PackedDict(empty, list(value.items()))
    return _pack_table(value) if isinstance(value, pd.DataFrame | pd.Series | pd.Index) else value


def _unpack(value: Any) -> Any:
    if isinstance(value, PackedDict):
        for key, item in value.pairs:
            value.empty[key] = item
        return value.empty
    return _unpack_table(value) if isinstance(value, PackedTable) else value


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


def _swapped(value: Any, swap: Callable[[Any], Any], done: dict[int, Any]) -> Any:
    """Apply `swap` to each part of a structure, innermost first, and copy only what changes."""
    if (parts := _parts(value)) is None:
        return swap(value)
    if id(value) not in done:
        done[id(value)] = value  # Ends a cycle.
        new = {key: _swapped(part, swap, done) for key, part in parts.items()}
        changed = any(new[key] is not part for key, part in parts.items())
        done[id(value)] = swap(_rebuilt(value, new) if changed else value)
    return done[id(value)]


def _rebuilt(value: Any, parts: dict[Any, Any]) -> Any:
    if isinstance(value, list | tuple):
        return getattr(value, "_make", type(value))(parts.values())
    twin = copy.copy(value)
    place = twin if isinstance(twin, dict) else vars(twin)
    for key, part in parts.items():  # A Counter's update would add.
        place[key] = part
    return twin
