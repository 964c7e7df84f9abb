"""The tables, keys and columns that a model was fitted on, and how to read more like them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from kdplan.data.columns import Column
from kdplan.data.options import Options
from kdplan.data.relational.layout import Link

if TYPE_CHECKING:
    from kdplan.data.relational.database import Database


@dataclass(frozen=True)
class TableSchema:
    """One table of a database."""

    key: tuple[str, ...]  # The primary key; empty if there is none.
    columns: tuple[Column, ...]  # Those to learn from.
    time: Column | None = None


@dataclass(frozen=True, kw_only=True)
class DatabaseSchema:
    """The form of a database, without its rows or where it came from. It is saved with a model."""

    main: str  # The table whose rows are the examples.
    tables: Mapping[str, TableSchema]
    links: tuple[Link, ...]
    options: Options = field(default_factory=Options)
    # The keywords of `read` that give this form again.
    reading: Mapping[str, Any] = field(default_factory=dict)

    def conform(self, source: Any, **options: Any) -> "Database":
        """Return another database, read as this one was. Each row of the main table is an example.

        The options are those of `read`, for files that are laid out in another way.
        """
        from kdplan.data.relational.conforming import conform

        return conform(self, source, options)
