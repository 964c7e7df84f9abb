"""Stand-ins for pandas values, which skops cannot store."""

import copy
from collections.abc import Callable
from io import BytesIO
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

import pandas as pd


class PackedTable(NamedTuple):
    """A DataFrame, a Series or an Index."""

    form: str
    names: list[Any]
    parquet: bytes  # The index, and the columns that have a proper dtype.
    objects: dict[int, list[Any]]  # The other columns, by position.


def packed(value: Any) -> Any:
    """Return a value with stand-ins for the pandas values in it. The original is unchanged."""
    return _swapped(value, (pd.DataFrame, pd.Series, pd.Index), _pack, {})


def unpacked(value: Any) -> Any:
    """Undo `packed`."""
    return _swapped(value, (PackedTable,), _unpack, {})


def _pack(value: Any) -> PackedTable:
    if isinstance(value, pd.DataFrame):
        form, names, frame = "frame", list(value.columns), value
    else:
        form = "index" if isinstance(value, pd.Index) else "series"
        names, frame = [value.name], pd.Series(value).to_frame()
    frame = frame.set_axis(list(map(str, range(len(names)))), axis=1)
    objects = {int(i): column.tolist() for i, column in frame.items() if column.dtype == object}
    typed = frame.assign(**{str(i): False for i in objects})
    return PackedTable(form, names, typed.to_parquet(), objects)


def _unpack(table: PackedTable) -> Any:
    frame = pd.read_parquet(BytesIO(table.parquet))
    for i, values in table.objects.items():
        frame[str(i)] = pd.Series(values, frame.index, object)
    frame.columns = table.names
    if table.form == "frame":
        return frame
    series = frame.iloc[:, 0].rename(table.names[0])
    return pd.Index(series) if table.form == "index" else series


def _swapped(
    value: Any, kinds: tuple[type, ...], swap: Callable[[Any], Any], done: dict[int, Any]
) -> Any:
    """Copy as little of a structure as it takes to swap the values of some kinds."""
    if isinstance(value, kinds):
        return swap(value)
    if isinstance(value, dict):
        parts = value
    elif isinstance(value, list | tuple):
        parts = dict(enumerate(value))
    elif hasattr(value, "__dict__") and not isinstance(value, type | FunctionType | ModuleType):
        parts = vars(value)
    else:
        return value
    if id(value) not in done:
        done[id(value)] = value  # Ends a cycle.
        new = {key: _swapped(part, kinds, swap, done) for key, part in parts.items()}
        if any(new[key] is not part for key, part in parts.items()):
            done[id(value)] = _rebuilt(value, new)
    return done[id(value)]


def _rebuilt(value: Any, parts: dict[Any, Any]) -> Any:
    if isinstance(value, list | tuple):
        return getattr(value, "_make", type(value))(parts.values())
    twin = copy.copy(value)
    (twin if isinstance(twin, dict) else vars(twin)).update(parts)
    return twin
