"""The code behind a program's operators: which of it is the user's own, and its digest."""

import inspect
import os
import re
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path, PurePath
from types import CodeType, FunctionType, ModuleType
from typing import Any
from uuid import uuid4

from joblib.hashing import NumpyHasher

from kdplan import plugins
from kdplan.execution.program import Program
from kdplan.operators import registry

_INSTALLED = ("site-packages", "dist-packages")
_BOOKKEEPING = {"__dict__", "__weakref__", "_abc_impl", "__firstlineno__", "__slotnames__"}
_CACHED = type(cache(str))  # Such a function would be pickled as no more than its name.
_LIKE_A_FILE = re.compile(r"\w\.\w{1,12}$")


def operators_of(programs: Iterable[Program]) -> dict[str, Any]:
    """Return, by name, the registered implementations that some programs use."""
    names = {step.operator for program in programs for step in program.steps}
    return {name: registry.find(name) for name in sorted(names) if not name.startswith("sklearn.")}


def is_own(implementation: Any) -> bool:
    """Say whether an implementation may hold code from outside kdplan and scikit-learn."""
    if inspect.isclass(implementation) or inspect.isfunction(implementation):
        return str(implementation.__module__).partition(".")[0] not in ("kdplan", "sklearn")
    if not hasattr(implementation, "get_params"):
        return True
    parts = [type(implementation), *implementation.get_params().values()]
    return any(is_own(part) for part in parts if callable(part) or hasattr(part, "fit"))


def digest_of(program: Program) -> str:
    """Return text that changes if an operator does, or a function or value that it refers to."""
    return identify(program)[0]


def identify(program: Program, *values: Any) -> tuple[str, set[str]]:
    """Return a digest of the operators and of some values, and the files that any of them names."""
    hasher = _CodeHasher()
    try:
        digest = hasher.hash((operators_of([program]), *values))
    except Exception:  # What cannot be read must never pass for something seen before.
        digest = uuid4().hex
    texts = hasher.texts.union(str(v) for step in program.steps for _, v in step.parameters)
    return digest, {os.path.abspath(text) for text in texts if os.path.isfile(text)}


def own_modules() -> list[str]:
    """Return the files of the user's modules that are loaded. A script is no module."""
    loaded = sys.modules.copy()
    packages = {name.partition(".")[0] for name in loaded} - {"__main__", "__mp_main__"}
    own = {package for package in packages if not _is_installed(package)}
    modules = (module for name, module in loaded.items() if name.partition(".")[0] in own)
    return [file for module in modules if isinstance(file := _file_of(module), str)]


def _file_of(module: Any) -> Any:
    return getattr(module, "__dict__", {}).get("__file__")  # An attribute may load a lazy module.


class _CodeHasher(NumpyHasher):
    """Reads installed code as its name and version, and the user's as what it says."""

    def __init__(self) -> None:
        super().__init__(hash_name="sha1")
        self.texts: set[str] = set()  # Those met on the way that look like the path of a file.

    def save(self, value: Any) -> None:
        if isinstance(value, str | PurePath) and _LIKE_A_FILE.search(str(value)):
            self.texts.add(str(value))
        super().save(value)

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
        if isinstance(value, _CACHED):
            return str, (value.__wrapped__,)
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
    file = str(_file_of(sys.modules.get(package)) or "")
    return package != "__main__" and _is_library(file)


@cache
def _is_library(file: str) -> bool:
    path = Path(file)
    found = any(part in _INSTALLED for part in path.parts)
    return found or path.is_relative_to(sysconfig.get_path("stdlib"))


def _version(module: str) -> str:
    return str(getattr(sys.modules.get(module.partition(".")[0]), "__version__", ""))
