"""The parameters of declared code: defaults from its signature, and the ranges to search."""

import inspect
import math
from collections.abc import Iterator, Mapping
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from kdplan.errors import OntologyError, suggest
from kdplan.knowledge import Value

DATATYPES = {bool: "boolean", int: "integer", float: "double", str: "string"}
_SUPPLIED = ("context", "random_state")  # The run passes these itself.


class Setting(NamedTuple):
    keyword: str
    default: Value | None = None
    bounds: tuple[float, ...] = ()
    choices: tuple[Value, ...] = ()


def settings(code: Any, ranges: Mapping[str, Any]) -> Iterator[Setting]:
    """Yield each parameter that has a plain default or a range."""
    defaults, takes_any = _defaults(code)
    if unknown := [keyword for keyword in ranges if keyword not in defaults and not takes_any]:
        raise OntologyError(
            f"ranges names {unknown[0]!r}, which is not a parameter of the code."
            f"{suggest(unknown[0], defaults)} Correct it, or leave it out."
        )
    for keyword, default in (dict.fromkeys(ranges) | defaults).items():
        # An estimator keeps its own defaults.
        plain = type(default) in DATATYPES and keyword not in _SUPPLIED and not hasattr(code, "fit")
        setting = Setting(keyword, default if plain else None)
        if keyword in ranges:
            yield _ranged(setting, ranges[keyword], whole=not isinstance(default, float))
        elif plain:
            yield setting


def _defaults(code: Any) -> tuple[dict[str, Any], bool]:
    """Return the code's parameters with their defaults, and whether it takes others too."""
    if hasattr(code, "get_params") and not inspect.isclass(code):
        return code.get_params(), False
    parameters = inspect.signature(code).parameters.values()
    return {p.name: p.default for p in parameters}, any(p.kind is p.VAR_KEYWORD for p in parameters)


def _ranged(setting: Setting, values: Any, whole: bool) -> Setting:
    if isinstance(values, list | range | np.ndarray) and len(values):
        choices = (value.item() if isinstance(value, np.generic) else value for value in values)
        return setting._replace(choices=tuple(choices))
    pair = isinstance(values, tuple) and len(values) == 2
    if not (pair and all(map(_is_number, values)) and values[0] < values[1]):
        raise OntologyError(
            f"The range of {setting.keyword} is {values!r}. Give a tuple of two finite numbers, "
            "(least, greatest), or a list of the values to try."
        )
    sort = int if whole and all(isinstance(end, Integral) for end in values) else float
    return setting._replace(bounds=tuple(map(sort, values)))


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
