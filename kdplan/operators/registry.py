"""From the name that an ontology gives to the code that runs.

A name is either registered in Python or the path of an estimator class inside scikit-learn, so
an ontology or a saved workflow can never make kdplan import or call anything else.
"""

import inspect
import logging
import re
from collections.abc import Callable, Mapping
from functools import cache, lru_cache
from importlib import import_module
from importlib.metadata import entry_points
from typing import Any, TypeVar

from kdplan.errors import BindingError, suggest
from kdplan.operators.base import Operator

ENTRY_POINTS = "kdplan.operators"
_BUNDLED = ("bundled", "genomics", "logic", "patterns", "relational")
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
    _load_bundled()
    if name not in _registered:
        broken = _load_plugins()
        if name not in _registered:
            raise BindingError(
                f"No operator is registered as {name!r}.{suggest(name, _registered)} Register it "
                f"in Python, or name an estimator class such as sklearn.svm.SVC.{''.join(broken)}"
            )
    return _registered[name]


def implementations() -> list[Any]:
    """Return all that is registered, by kdplan, by plug-ins and by the user."""
    _load_bundled()
    _load_plugins()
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
        if name == "IterativeImputer":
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
def _load_bundled() -> None:
    # What the user has registered so far wins over a bundled operator of the same name.
    own = dict(_registered)
    for module in _BUNDLED:
        import_module(f"kdplan.operators.{module}")
    _registered.update(own)


@cache
def _load_plugins() -> tuple[str, ...]:
    """Load each entry point: a module that registers operators, or one implementation."""
    broken = []
    for entry in entry_points(group=ENTRY_POINTS):
        try:
            loaded = entry.load()
            if not inspect.ismodule(loaded) and entry.name not in _registered:
                register(entry.name)(loaded)
        except Exception as error:
            broken.append(f" The plug-in {entry.name!r} failed to load: {error!r}.")
            logging.getLogger("kdplan").warning(broken[-1].strip())
    return tuple(broken)
