"""From the name that an ontology gives to the code that runs.

A name is registered in Python, offered by an installed plug-in, or the path of an estimator class
inside scikit-learn, so an ontology or a saved workflow can never make kdplan call anything else.
"""

import inspect
import re
from collections.abc import Callable, Mapping
from functools import cache, lru_cache
from importlib import import_module
from typing import Any, TypeVar

from kdplan import plugins
from kdplan.errors import BindingError, suggest
from kdplan.operators.base import Operator

_BUNDLED = ("bundled", "patterns", "relational", "portfolio", "genomics", "logic")
_SKLEARN_PATH = re.compile(r"sklearn\.[a-z][a-z_]*\.[A-Z]\w*")

_registered: dict[str, Any] = {}
_signature = lru_cache(256)(inspect.signature)
_Implementation = TypeVar("_Implementation")


def register(name: str) -> Callable[[_Implementation], _Implementation]:
    """Return a decorator that makes an implementation available to ontologies under a name.

    It takes an `Operator` class, a scikit-learn estimator (class or instance), or a function
    with a positional argument for each input port and keywords for the parameters. A name that
    is registered again, as when a notebook cell runs twice, gets the newer implementation.
    """

    def add(implementation: _Implementation) -> _Implementation:
        if not callable(implementation) and not hasattr(implementation, "fit"):
            raise BindingError(
                f"Cannot register {name!r}: expected a function, an Operator class or a "
                f"scikit-learn estimator, but found {type(implementation).__name__}."
            )
        _registered[name] = implementation
        return implementation

    return add


def find(name: str) -> Any:
    """Return the implementation that a name stands for."""
    if name.startswith("sklearn."):
        return _sklearn_class(name)
    for module in _BUNDLED:  # Only as many as it takes, since each needs time and memory.
        _load(module)
        if name in _registered:
            return _registered[name]
    if any(entry.name == name.rpartition(".")[0] for entry in plugins.installed()):
        return plugins.find(name, "operator")
    raise BindingError(
        f"No operator is registered as {name!r}.{suggest(name, _registered)} Register it in "
        "Python, install the plug-in that has it, or name an estimator class such as "
        "sklearn.svm.SVC."
    )


def implementations() -> list[Any]:
    """Return all that is registered, by kdplan and by the user."""
    for module in _BUNDLED:
        _load(module)
    return list(_registered.values())


def keywords(name: str) -> set[str] | None:
    """Return the parameters that an operator takes, or None if it takes any."""
    from kdplan.operators.wrapping import EXTRA_KEYWORDS

    found = find(name)
    extra = EXTRA_KEYWORDS if _is_estimator(found) else set()
    if extra and not inspect.isclass(found):
        return {*found.get_params(), *extra}
    signature = _signature if inspect.isclass(found) else inspect.signature
    accepted = signature(found).parameters.values()
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in accepted):
        return None
    return {parameter.name for parameter in accepted} | extra


def build(name: str, parameters: Mapping[str, Any], *, transforms: bool = False) -> Operator:
    """Return a new, unfitted operator.

    `transforms` settles the role of an estimator that can both predict and transform.
    """
    from kdplan.operators.wrapping import Function, wrap_estimator

    found = find(name)
    if _is_estimator(found):
        return wrap_estimator(found, parameters, transforms)
    if inspect.isclass(found) and issubclass(found, Operator):
        return found(**parameters)
    return Function(name, dict(parameters))


def _is_estimator(found: Any) -> bool:
    return hasattr(found, "fit") and hasattr(found, "get_params")


@cache
def _sklearn_class(path: str) -> type:
    from sklearn.base import BaseEstimator

    found = None
    module, _, name = path.rpartition(".")
    if _SKLEARN_PATH.fullmatch(path) and module.split(".")[1] in dir(import_module("sklearn")):
        if name == "IterativeImputer" and name not in vars(import_module("sklearn.impute")):
            import_module("sklearn.experimental.enable_iterative_imputer")
        found = getattr(getattr(import_module("sklearn"), module.split(".")[1]), name, None)
    if not (
        inspect.isclass(found)
        and issubclass(found, BaseEstimator)
        and found.__module__.startswith("sklearn.")
        and hasattr(found, "fit")
    ):
        raise BindingError(
            f"{path!r} is not an estimator class of scikit-learn. Give its public path, such as "
            "sklearn.svm.SVC, or register your own operator in Python."
        )
    return found


@cache
def _load(module: str) -> None:
    # What the user has registered so far wins over a bundled operator of the same name.
    own = dict(_registered)
    import_module(f"kdplan.operators.{module}")
    _registered.update(own)
