"""Installed plug-ins: where they are, and the code that they offer.

Finding a plug-in and its ontology imports none of its code, so planning stays quick. The code is
imported when one of its names is first asked for, and each such name starts with the plug-in's
own, so a plug-in cannot replace or break anything else.
"""

import os
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from kdplan.errors import PluginError, suggest

GROUP = "kdplan.plugins"


@dataclass(frozen=True, kw_only=True, eq=False)
class Plugin:
    """The code of a plug-in; its entry point names one of these.

    Parameters
    ----------
    operators
        Whatever `register` takes, by name. The ontology calls each "plugin.name".
    readers
        Functions from a source to a value that can `describe` itself, by name, for
        `read(source, reader="plugin.name")`.
    types
        The classes, beyond the operators, that a saved result may hold.
    """

    operators: Mapping[str, Any] = field(default_factory=dict)
    readers: Mapping[str, Callable[..., Any]] = field(default_factory=dict)
    types: Sequence[type] = ()

    def __post_init__(self) -> None:
        for name, code in [*self.operators.items(), *self.readers.items()]:
            if not callable(code) and not hasattr(code, "fit"):
                raise TypeError(f"{name!r} is {code!r}, not a function, a class or an estimator")
        if others := [kind for kind in self.types if not isinstance(kind, type)]:
            raise TypeError(f"types must list classes, not {others[0]!r}")


class Entry(NamedTuple):
    """An entry point, such as jobshop = "kdplan_jobshop:plugin"."""

    name: str
    target: str

    @property
    def package(self) -> str:
        return self.target.partition(":")[0].partition(".")[0].strip()

    def ontology_files(self) -> tuple[Path, ...]:
        """Return the Turtle files beside the entry's module."""
        spec = find_spec(self.package) if self.package.isidentifier() else None
        if spec is None:
            raise self.fault(f"there is no module {self.package!r}")
        files: list[Path] = []
        for folder in map(Path, spec.submodule_search_locations or ()):
            for part in self.target.partition(":")[0].strip().split(".")[1:]:
                folder = folder / part if (folder / part).is_dir() else folder
            files += folder.resolve().glob("[!.]*.ttl")
        return tuple(sorted(files))

    def load(self) -> Plugin:
        """Import the code."""
        from importlib.metadata import EntryPoint

        try:
            plugin = EntryPoint(self.name, self.target, GROUP).load()
        except (Exception, SystemExit) as error:
            cause = f"importing {self.target} failed with {type(error).__name__}: {error}"
            raise self.fault(cause) from error
        if not isinstance(plugin, Plugin):
            raise self.fault(f"{self.target} is a {type(plugin).__name__}, not a kdplan.Plugin")
        return plugin

    def fault(self, cause: str) -> PluginError:
        return PluginError(
            f"The plug-in {self.name!r} is out of use: {cause.rstrip('.')}. "
            "Repair, upgrade or uninstall its package."
        )


def installed() -> tuple[Entry, ...]:
    """Return the entries of the packages on the path, by name."""
    return _scan(tuple(sys.path))


def load(name: str) -> Plugin:
    """Return the code of the plug-in with this name."""
    entries = [entry for entry in installed() if entry.name == name]
    if len(entries) > 1:
        raise entries[0].fault(f"{entries[0].target} and {entries[1].target} share that name")
    if not entries:
        there = ", ".join(entry.name for entry in installed()) or "none"
        raise PluginError(
            f"No plug-in named {name!r} is installed. Install its package. Installed: {there}."
        )
    return _loaded(entries[0])


def find(name: str, sort: str) -> Any:
    """Return what a name such as "jobshop.instances" stands for, as an "operator" or a "reader"."""
    owner, _, key = name.rpartition(".") if "." in name else (name, "", "")
    offered = getattr(load(owner), f"{sort}s")
    if key not in offered:
        names = [f"{owner}.{each}" for each in offered]
        hint = suggest(name, names) or f" It has: {', '.join(names) or 'none'}."
        raise PluginError(f"The plug-in {owner!r} has no {sort} {name!r}.{hint}")
    return offered[key]


_loaded = cache(Entry.load)


@cache
def _scan(path: tuple[str, ...]) -> tuple[Entry, ...]:
    # importlib.metadata.entry_points would add 23 ms to every start, and this adds under 2.
    entries, seen = set[Entry](), set[str]()
    for folder in path:
        with suppress(OSError):
            for item in sorted(os.listdir(folder or ".")):
                project = item.rpartition(".")[0].partition("-")[0].lower()
                if item.endswith((".dist-info", ".egg-info")) and project not in seen:
                    seen.add(project)  # The first copy on the path hides the others.
                    entries.update(_entries(os.path.join(folder, item, "entry_points.txt")))
    return tuple(sorted(entries))


def _entries(file: str) -> Iterator[Entry]:
    section = ""
    with suppress(OSError, UnicodeError), open(file, encoding="utf-8") as lines:
        for line in map(str.strip, lines):
            if line.startswith("["):
                section = line.strip("[]")
            elif section == GROUP and "=" in line and not line.startswith(("#", ";")):
                yield Entry(*map(str.strip, line.split("=", 1)))
