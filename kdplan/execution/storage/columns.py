"""Many like values as a few large ones, since skops spends a third of a millisecond on each.

Each class here stands for a list, which `values` gives back once its own parts are lists again.
A class is never named: it is that of an example, which skops checks against the trusted types.
"""

import json
from collections.abc import Callable, Hashable
from itertools import accumulate, pairwise
from math import prod
from typing import Any, NamedTuple

import numpy as np
from sklearn.tree._tree import Tree

_PLAIN = {str, int, float, bool, type(None)}
_FEW = 4


class Plain(NamedTuple):
    text: bytes  # JSON.

    def values(self) -> list[Any]:
        return list(json.loads(self.text))


class Scalars(NamedTuple):
    array: np.ndarray

    def values(self) -> list[Any]:
        return list(self.array)


class Arrays(NamedTuple):
    shapes: Any
    cells: np.ndarray

    def values(self) -> list[Any]:
        pieces = _cut(self.cells, [*map(prod, self.shapes)])
        return [cells.reshape(s).copy() for cells, s in zip(pieces, self.shapes, strict=True)]


class Sequences(NamedTuple):
    """Lists, tuples or named tuples, one after another."""

    example: Any
    lengths: Any
    items: Any

    def values(self) -> list[Any]:
        kind: Any = type(self.example)
        make = kind if kind in (list, tuple) else kind._make
        return [make(piece) for piece in _cut(self.items, self.lengths)]


class Dicts(NamedTuple):
    """Dicts with the same keys, by column."""

    keys: tuple[str, ...]
    columns: list[Any]

    def values(self) -> list[Any]:
        return [dict(zip(self.keys, row, strict=True)) for row in zip(*self.columns, strict=True)]


class Instances(NamedTuple):
    example: Any
    arguments: Any  # Of the constructor, which only trees need.
    states: Any

    def values(self) -> list[Any]:
        if not _has_state(kind := type(self.example)):
            raise TypeError(f"no {kind.__name__} is stored by its state")
        made = []
        for arguments, state in zip(self.arguments, self.states, strict=True):
            made.append(value := Tree(*arguments) if kind is Tree else object.__new__(kind))
            if hasattr(value, "__setstate__"):
                value.__setstate__(state)
            else:
                vars(value).update(state or {})
        return made


class Picks(NamedTuple):
    """Values of several kinds, or with repeats: the place of each in the groups, end to end."""

    groups: list[Any]
    places: Any

    def values(self) -> list[Any]:
        distinct = [value for group in self.groups for value in group]
        return [distinct[place] for place in self.places]


COLUMNS = (Plain, Scalars, Arrays, Sequences, Dicts, Instances, Picks)


def as_column(values: list[Any], alone: Callable[[Any], Any]) -> Any:
    """Return a stand-in for a list. `alone` packs a value that has too few like it."""
    if {*map(type, values)} <= _PLAIN:
        return Plain(json.dumps(values).encode())
    kinds: dict[Hashable, list[Any]] = {}
    for value in {id(value): value for value in values}.values():
        kinds.setdefault(_kind(value), []).append(value)
    groups = [_alike(kind, group, alone) for kind, group in kinds.items()]
    places = {id(value): at for at, value in enumerate(v for g in kinds.values() for v in g)}
    if len(groups) == 1 and len(places) == len(values):
        return groups[0]
    return Picks(groups, as_column([places[id(value)] for value in values], alone))


def _kind(value: Any) -> tuple[Any, ...]:
    """Return the class that can stand for a value, and what else its fellows must share."""
    kind = type(value)
    if kind in _PLAIN:
        return (Plain,)
    if isinstance(value, np.number | np.bool_):
        return Scalars, kind, value.dtype
    if kind is np.ndarray and value.flags.c_contiguous and not value.dtype.hasobject:
        return Arrays, value.dtype
    if kind in (list, tuple) or (kind.__bases__ == (tuple,) and hasattr(kind, "_make")):
        return Sequences, kind
    if kind is dict and value and all(type(key) is str for key in value):
        return Dicts, *value
    return (Instances, kind) if _has_state(kind) else (None,)


def _has_state(kind: Any) -> bool:
    """Others' classes are left to skops: they may hold cycles, or depend on who shares them."""
    return kind is Tree or (
        kind.__module__.startswith(("kdplan.", "sklearn."))
        and (kind.__new__, kind.__reduce__) == (object.__new__, object.__reduce__)
        and (hasattr(kind, "__setstate__") or not hasattr(kind, "__slots__"))
    )


def _alike(kind: Any, values: list[Any], alone: Callable[[Any], Any]) -> Any:
    def column(parts: Any) -> Any:
        return as_column(list(parts), alone)

    form, first = kind[0], values[0]
    if form is Plain:
        return column(values)
    if form is None or len(values) < _FEW:
        return [alone(value) for value in values]
    if form is Scalars:
        return Scalars(np.array(values))
    if form is Arrays:
        # Naming the dtype keeps the padding of records, which trees insist on.
        cells = np.concatenate([value.ravel() for value in values], dtype=first.dtype)
        return Arrays(column(value.shape for value in values), cells)
    if form is Sequences:
        example = first._make([None] * len(first)) if hasattr(first, "_make") else first[:0]
        items = column(item for value in values for item in value)
        return Sequences(example, column(map(len, values)), items)
    if form is Dicts:
        return Dicts(tuple(first), [column(value[key] for value in values) for key in first])
    arguments = (value.__reduce__()[1] if type(value) is Tree else None for value in values)
    states = (value.__getstate__() for value in values)
    return Instances(alone(first), column(arguments), column(states))


def _cut(items: Any, lengths: list[int]) -> list[Any]:
    return [items[start:end] for start, end in pairwise(accumulate(lengths, initial=0))]
