"""What the user and the source say about related tables, with every name checked."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from kdplan.data.building import Request
from kdplan.data.cells import quote
from kdplan.data.relational.layout import Keys, split_name, with_stated
from kdplan.data.relational.sources import Source
from kdplan.data.relational.timing import stated_times
from kdplan.data.table import Table, find_column
from kdplan.errors import DataError, suggest


@dataclass(frozen=True, kw_only=True)
class Plan:
    """Which tables to read, and the part that their columns play."""

    main: str
    tables: tuple[str, ...]
    keys: Keys
    roles: Mapping[str, str]  # The main table's columns for the target and the groups.
    times: Mapping[str, str | None]
    drop: frozenset[tuple[str, str]]
    kinds: Mapping[tuple[str, str], str]
    reading: dict[str, Any]
    notes: tuple[str, ...]

    def key(self, table: str) -> tuple[str, ...]:
        return self.keys.primary.get(table, ())

    def named(self, table: str) -> dict[str, str]:
        """Return the columns that a table must have, each with its purpose."""
        named = {column: "to drop" for name, column in self.drop if name == table}
        named |= {column: "to give a kind" for name, column in self.kinds if name == table}
        named |= dict.fromkeys(self.key(table), "to use as its primary key")
        for link in self.keys.links:
            if link.table == table:
                named |= dict.fromkeys(link.columns, f"to refer to {link.parent!r}")
            if link.parent == table:
                named |= dict.fromkeys(link.parent_columns, f"for the key {link} to refer to")
        if time := self.times.get(table):
            named[time] = "to use as time"
        if table == self.main:
            named |= {column: f"to use as the {role}" for role, column in self.roles.items()}
        return named

    def check_columns(self, tables: Mapping[str, Table]) -> None:
        """Refuse a name that is no column."""
        for name, table in tables.items():
            for column, purpose in self.named(name).items():
                if column not in table.cells:
                    spelled = find_column(column, table.cells, purpose, f"The table {name!r}")
                    raise DataError(
                        f"Write the column {spelled!r} of {name!r} without spaces around."
                    )


def make_plan(source: Source, request: Request) -> Plan:
    """Return what to read from a source."""
    names = source.tables
    target = request.roles.get("target", source.target)
    if target is None:
        raise DataError(
            'Related tables need target="table.column", or target="table" for examples with no '
            f"label. The tables are {quote(names, 20)}."
        )
    main, label = split_name(target, names, "as the target")
    roles = {} if label is None else {"target": label}
    if "groups" in request.roles:
        table, roles["groups"] = _column(request.roles["groups"], names, "as the groups")
        if table != main:
            raise DataError(f"The groups must be a column of {main!r}, which holds the examples.")
    dropped = [split_name(name, names, "to drop") for name in request.drop]
    kept = [name for name in names if name == main or (name, None) not in dropped]
    keys, notes = _usable(with_stated(source.keys, request.keys, names), names, kept, main, label)
    connected = keys.connected(main)
    if len(connected) == 1 < len(kept) and not notes:
        raise DataError(
            f"No key joins {main!r} to another table. State the keys, as in kdplan.read(tables, "
            'keys={"shops": "id", "sales.shop": "shops.id"}, target=...).'
        )
    if apart := [name for name in kept if name not in connected]:
        notes.append(f"Left out, since no key joins them to {main!r}: {quote(apart, 20)}.")
    times = stated_times(list(source.times), names, main) if "time" not in request.roles else {}
    if "time" in request.roles:
        own = dict(split_name(name, names, "as a time") for name in source.times)
        times = own | stated_times(request.roles["time"], names, main)
    said = {**request.roles, "target": target, "keys": dict(request.keys)}
    said |= {"drop": list(request.drop), "kinds": dict(request.kinds)}
    return Plan(
        main=main,
        tables=tuple(sorted(connected)),
        keys=Keys(
            {table: key for table, key in keys.primary.items() if table in connected},
            tuple(link for link in keys.links if link.table in connected),
        ),
        roles=roles,
        times=times,
        drop=frozenset((table, column) for table, column in dropped if column is not None),
        kinds={_column(name, names, "a kind"): kind for name, kind in request.kinds.items()},
        reading={keyword: value for keyword, value in said.items() if value},
        notes=tuple(notes),
    )


def _column(name: Any, tables: tuple[str, ...], purpose: str) -> tuple[str, str]:
    table, column = split_name(name, tables, purpose)
    if column is None:
        raise DataError(f'{name!r}, given {purpose}, is a table. Write "{name}.COLUMN".')
    return table, column


def _usable(
    keys: Keys, names: tuple[str, ...], kept: list[str], main: str, label: str | None
) -> tuple[Keys, list[str]]:
    """Return the keys without those of dropped tables, and without any that holds the target."""
    links, notes = [], []
    for link in keys.links:
        if link.table not in kept or (link.parent in names and link.parent not in kept):
            continue
        if link.parent not in names:
            raise DataError(
                f"The key {link} refers to {link.parent!r}, which names no table."
                f"{suggest(link.parent, names)} Add that table, or drop=[{link.table!r}]."
            )
        if len(link.columns) != len(link.parent_columns):
            raise DataError(f"The key {link} names no key of {link.parent!r}. State it in keys=.")
        ends = [(link.table, link.columns), (link.parent, link.parent_columns)]
        if any(table == main and label in columns for table, columns in ends):
            notes.append(f"The key {link} holds the target, so no feature follows it.")
        else:
            links.append(link)
    if label in keys.primary.get(main, ()):
        raise DataError(
            f"The target {label!r} is in the primary key of {main!r}. Name another target or key."
        )
    return Keys(keys.primary, tuple(links)), notes
