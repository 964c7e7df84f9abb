"""Which tables a database has, and how they refer to each other."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from kdplan.data.cells import quote
from kdplan.errors import DataError, suggest
from kdplan.shapes import listed


@dataclass(frozen=True, order=True)
class Link:
    """A foreign key: each row of `table` names at most one row of `parent`."""

    table: str
    columns: tuple[str, ...]
    parent: str
    parent_columns: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.table}.{'+'.join(self.columns)}"


@dataclass(frozen=True)
class Keys:
    """The primary key of each table that has one, and the foreign keys."""

    primary: Mapping[str, tuple[str, ...]]
    links: tuple[Link, ...] = ()

    def connected(self, start: str) -> set[str]:
        """Return the tables that some chain of keys joins to this one, and itself."""
        found, pairs = {start}, [{link.table, link.parent} for link in self.links]
        while more := {name for pair in pairs if pair & found for name in pair} - found:
            found |= more
        return found


def split_name(name: Any, tables: Collection[str], purpose: str) -> tuple[str, str | None]:
    """Return the table and the column, if any, that "table.column" names. Both may hold dots.

    >>> split_name("sales.2024.net.price", ["sales", "sales.2024"], "as the target")
    ('sales.2024', 'net.price')
    """
    if not isinstance(name, str):
        raise DataError(
            f'In related tables, write "table.column" {purpose}, not a {type(name).__name__}.'
        )
    if name in tables:
        return name, None
    if fitting := [table for table in tables if name.startswith(f"{table}.")]:
        table = max(fitting, key=len)
        return table, name[len(table) + 1 :]
    advice = suggest(name.partition(".")[0], tables)
    raise DataError(
        f"{name!r}, given {purpose}, names no table.{advice} "
        f'Write "table.column", with one of the tables {quote(tables, 20)}.'
    )


def with_stated(keys: Keys, stated: Mapping[str, Any], tables: Collection[str]) -> Keys:
    """Add keys as users write them: {"shops": "id", "sales.shop": "shops.id"}."""
    if not isinstance(stated, Mapping):
        raise DataError('keys must be a dict, such as {"shops": "id", "sales.shop": "shops.id"}.')
    primary, foreign = dict(keys.primary), []
    for name, value in stated.items():
        if isinstance(name, str) and name in tables:
            primary[name] = tuple(map(str, listed(value)))
        else:
            foreign.append((_columns(name, tables, "as a key"), value))
    links = {(link.table, link.columns): link for link in keys.links}
    for (table, columns), value in foreign:
        purpose = f"as what the key {table}.{'+'.join(columns)} refers to"
        parent, named = _columns(value, tables, purpose)
        referred = named or primary.get(parent, ())
        if not columns or len(referred) != len(columns):
            raise DataError(
                f"The key {quote(columns)} of {table!r} must refer to as many columns of "
                f'{parent!r}. Write each as "table.column".'
            )
        links[table, columns] = Link(table, columns, parent, referred)
    return Keys(primary, tuple(sorted(links.values())))


def _columns(names: Any, tables: Collection[str], purpose: str) -> tuple[str, tuple[str, ...]]:
    parts = [split_name(name, tables, purpose) for name in listed(names)]
    if len({table for table, _ in parts}) != 1:
        raise DataError(f"{names!r}, given {purpose}, must name columns of one table.")
    return parts[0][0], tuple(column for _, column in parts if column is not None)
