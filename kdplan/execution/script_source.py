"""Python source for estimators and plain values. All text goes through `repr`, so it stays text."""

import inspect
import math
import sys
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from sklearn.compose import ColumnTransformer, make_column_transformer
from sklearn.model_selection import BaseCrossValidator
from sklearn.pipeline import Pipeline, make_pipeline

_WIDTH = 99


class UnwritableError(Exception):
    """A value has no short source that another process could run."""


class Group(NamedTuple):
    """Items between brackets: on one line if they fit, else on a line each."""

    opening: str
    items: list["Group | str"]
    closing: str


def write(code: Group | str, indent: int = 0) -> str:
    """Lay out code, the first line of which has been indented already."""
    if isinstance(code, str) or not code.items or indent + len(_flat(code)) < _WIDTH:
        return _flat(code)
    lines: list[str] = []
    plain = all(isinstance(item, str) for item in code.items) and code.opening.endswith("[")
    for item in code.items:
        text = write(item, indent + 4) + ","
        if plain and lines and len(lines[-1]) + len(text) < _WIDTH:
            lines[-1] += f" {text}"
        else:
            lines.append(" " * (indent + 4) + text)
    return "\n".join([code.opening, *lines, " " * indent + code.closing.removeprefix(",")])


def _flat(code: Group | str) -> str:
    if isinstance(code, str):
        return code
    return code.opening + ", ".join(map(_flat, code.items)) + code.closing


def prefixed(prefix: str, code: Group | str) -> Group | str:
    return prefix + code if isinstance(code, str) else code._replace(opening=prefix + code.opening)


def _changed_settings(value: Any) -> dict[str, Any]:
    """Return the constructor's arguments that are not defaults, as scikit-learn keeps them."""
    if not hasattr(value, "get_params") and not isinstance(value, BaseCrossValidator):
        raise UnwritableError
    parameters = inspect.signature(type(value)).parameters
    if not all(hasattr(value, keyword) for keyword in parameters):
        raise UnwritableError
    return {
        keyword: getattr(value, keyword)
        for keyword, parameter in parameters.items()
        if repr(getattr(value, keyword)) != repr(parameter.default)
    }


class Coder:
    """Turns values into code, and remembers what that code has to import."""

    def __init__(self, constants: Mapping[str, list[str]]) -> None:
        self._constants = constants  # Lists that the script has names for.
        self._modules: dict[str, str] = {}  # By imported name.

    def imports(self) -> list[str]:
        names = defaultdict(list)
        for name, module in sorted(self._modules.items()):
            names[module].append(name)
        lines = [f"from {module} import {', '.join(names[module])}" for module in sorted(names)]
        needed = "sklearn.experimental.enable_iterative_imputer" in sys.modules  # Before 1.10.
        if "IterativeImputer" in self._modules and needed:
            lines.insert(0, "from sklearn.experimental import enable_iterative_imputer  # noqa")
        return lines

    def __call__(self, value: Any) -> Group | str:
        value = value.item() if isinstance(value, np.generic) else value
        if isinstance(value, float) and not math.isfinite(value):
            return f"float('{value}')"
        if value is None or type(value) in (bool, int, float, str):
            return repr(value)
        if isinstance(value, tuple):
            return Group("(", list(map(self, value)), ",)" if len(value) == 1 else ")")
        if isinstance(value, list | np.ndarray):
            return self._by_name(list(value)) or Group("[", list(map(self, value)), "]")
        if isinstance(value, dict):
            pairs = [prefixed(f"{_flat(self(key))}: ", self(item)) for key, item in value.items()]
            return Group("{", pairs, "}")
        if inspect.isclass(value) or inspect.isfunction(value) or isinstance(value, np.ufunc):
            return self._imported(value)
        return self._estimator(value)

    def call(self, name: str, arguments: Iterable[Any], keywords: Mapping[str, Any]) -> Group:
        named = [prefixed(f"{keyword}=", self(value)) for keyword, value in keywords.items()]
        return Group(f"{name}(", [*map(self, arguments), *named], ")")

    def _by_name(self, items: list[Any]) -> str:
        """Write a list as a sum of the script's constants; return "" if it is not one."""
        for name, constant in self._constants.items():
            if items[: len(constant)] == constant:
                if len(items) == len(constant):
                    return name
                if rest := self._by_name(items[len(constant) :]):
                    return f"{name} + {rest}"
        return ""

    def _estimator(self, value: Any) -> Group:
        if type(value) is Pipeline:
            return self.call(self._imported(make_pipeline), [step for _, step in value.steps], {})
        settings = _changed_settings(value)
        if type(value) is ColumnTransformer and "transformer_weights" not in settings:
            branches = [branch[1:] for branch in settings.pop("transformers")]
            code = self.call(self._imported(make_column_transformer), branches, settings)
        else:
            code = self.call(self._imported(type(value)), [], settings)
        output = getattr(value, "_sklearn_output_config", {}).get("transform")
        return code._replace(closing=f").set_output(transform={output!r})") if output else code

    def _imported(self, thing: Any) -> str:
        """Import a class or a function from the shortest public module that offers it."""
        name, parts = thing.__name__, thing.__module__.split(".")
        for end in range(1, len(parts) + 1):
            module = ".".join(parts[:end])
            offers = vars(sys.modules.get(module, sys)).get(name) is thing and module != "__main__"
            if offers and self._modules.setdefault(name, module) == module:
                return str(name)
        raise UnwritableError
