"""The code behind a program's operators: which of it is the user's own, and its digest."""

import inspect
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any
from uuid import uuid4

from joblib.hashing import NumpyHasher

from kdplan import plugins
from kdplan.execution.program import Program
from kdplan.operators import registry

_INSTALLED = ("site-packages", "dist-packages")
_BOOKKEEPING = {"__dict__", "__weakref__", "_abc_impl", "__firstlineno__", "__slotnames__"}


def operators_of(programs: Iterable[Program]) -> dict[str, Any]:
    """Return, by name, the registered implementations that some programs use."""
    names = {step.operator for program in programs for step in program.steps}
    return {name: registry.find(name) for name in sorted(names) if not name.startswith("sklearn.")}


def is_own(implementation: Any) -> bool:
    """Say whether an implementation may hold code from outside kdplan and scikit-learn."""
    if inspect.isclass(implementation) or inspect.isfunction(implementation):
        return implementation.__module__.partition(".")[0] not in ("kdplan", "sklearn")
    if not hasattr(implementation, "get_params"):
        return True
    parts = [type(implementation), *implementation.get_params().values()]
    return any(is_own(part) for part in parts if callable(part) or hasattr(part, "fit"))


def digest_of(program: Program) -> str:
    """Return text that changes if an operator does, or a function or value that it refers to."""
    try:
        return _CodeHasher(hash_name="sha1").hash(operators_of([program]))
    except Exception:  # What cannot be read must never pass for something seen before.
        return uuid4().hex


class _CodeHasher(NumpyHasher):
    """Reads installed code as its name and version, and the user's as what it says."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, ModuleType):
            file = getattr(value, "__file__", None)
            own = file and not _is_installed(value.__name__)
            content = Path(str(file)).read_bytes() if own else _version(value.__name__)
            return str, (value.__name__, content)
        if isinstance(value, CodeType):
            return str, (value.co_code, value.co_consts, value.co_names, value.co_varnames)
        if isinstance(value, frozenset):  # joblib puts only plain sets in order.
            return str, (set(value),)
        if isinstance(value, staticmethod | classmethod):
            return str, (value.__func__,)
        if isinstance(value, property):
            return str, (value.fget, value.fset)
        if not isinstance(value, FunctionType | type) or value.__module__ == "builtins":
            return NotImplemented
        name = value.__module__, value.__qualname__
        closure = getattr(value, "__closure__", None)
        if _is_installed(value.__module__) and not (closure and "<locals>" in name[1]):
            return str, (name, _version(value.__module__))
        return str, (name,), _content(value)  # As state, it may refer back to the value.


def _content(value: FunctionType | type) -> tuple[Any, ...]:
    if isinstance(value, type):
        members = {k: v for k, v in vars(value).items() if k not in _BOOKKEEPING}
        return value.__bases__, {k: v for k, v in members.items() if not _is_generated(k, v)}
    used = {n: value.__globals__[n] for n in _names(value.__code__) if n in value.__globals__}
    cells = [cell.cell_contents for cell in value.__closure__ or ()]
    return value.__code__, value.__defaults__, value.__kwdefaults__, cells, used


def _is_generated(name: str, member: Any) -> bool:
    """Say whether dataclasses or scikit-learn derived a member from the rest of the class."""
    return name.startswith("__dataclass_") or type(member).__name__ == "RequestMethod"


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _is_installed(module: str | None) -> bool:
    package = (module or "__main__").partition(".")[0]
    if package == "kdplan" or package in sys.builtin_module_names:
        return True
    if any(entry.package == package for entry in plugins.installed()):
        return False  # It may be upgraded and state no version.
    file = Path(getattr(sys.modules.get(package), "__file__", None) or "")
    found = any(part in _INSTALLED for part in file.parts)
    return package != "__main__" and (found or file.is_relative_to(sysconfig.get_path("stdlib")))


def _version(module: str) -> str:
    return str(getattr(sys.modules.get(module.partition(".")[0]), "__version__", ""))
