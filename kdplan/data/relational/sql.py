"""The tables and keys of an SQL database. It is only read, and its password is told to nobody."""

import sqlite3
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import partial
from os import PathLike, fspath
from os.path import expanduser, isfile
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote_plus

import pandas as pd
import sqlalchemy as sa

from kdplan.data.cells import quote
from kdplan.data.relational.layout import Keys, Link
from kdplan.data.relational.sources import SQL_URL, Source
from kdplan.data.table import Table
from kdplan.errors import DataError
from kdplan.extras import install_command

_Answer = TypeVar("_Answer")
_BATCH = 100_000
_UNUSABLE = (sa.JSON, sa.ARRAY, sa.LargeBinary)
_BAD_URL = (
    "The database URL cannot be read. Write it as postgresql://USER:PASSWORD@HOST:PORT/NAME or "
    "sqlite:///FILE, with %40 for an @ in the password."
)


def open_database(source: Any) -> Source:
    """Return the tables of the default schema, with their reflected keys."""
    engine = source if isinstance(source, sa.Engine) else _engine(_url(source))
    name = Path(engine.url.database or "database").name
    columns, keys, notes = _reading(engine, _reflect)

    def load(wanted: Mapping[str, Collection[str]]) -> dict[str, Table]:
        def fetch(connection: sa.Connection) -> dict[str, Table]:
            return {t: _fetch(connection, t, columns[t], keys, wanted[t]) for t in wanted}

        return _reading(engine, fetch)

    return Source(name=name, tables=tuple(columns), load=load, keys=keys, notes=notes)


def _url(source: Any) -> sa.URL:
    if isinstance(source, sa.URL):
        return source
    if not isinstance(source, str | PathLike):
        raise DataError(f"Cannot read a {type(source).__name__}. Pass an engine or its URL.")
    text = fspath(source)
    if not SQL_URL.match(text):
        return sa.URL.create("sqlite", database=text)
    try:
        url = sa.make_url(text.strip())
    except (sa.exc.ArgumentError, ValueError):
        url = None  # That error quotes the URL, so it must not become the context of ours.
    # After a stray @, the rest of a password would pass for the host or the database.
    if url is None or (url.password and "@" in f"{url.host}{url.database}{list(url.query)}"):
        raise DataError(_BAD_URL)
    backend, plus, driver = url.drivername.lower().partition("+")
    return url.set(drivername={"postgres": "postgresql"}.get(backend, backend) + plus + driver)


def _engine(url: sa.URL) -> sa.Engine:
    if url.get_backend_name() == "sqlite":
        path = Path(expanduser(url.database or ""))
        if not isfile(path):
            raise DataError(f"There is no SQLite file at {str(path)!r}. Check the path.")
        connect = partial(sqlite3.connect, f"{path.resolve().as_uri()}?mode=ro", uri=True)
        return sa.create_engine(url, creator=connect, poolclass=sa.NullPool)
    try:
        return sa.create_engine(url, poolclass=sa.NullPool)
    except (ImportError, sa.exc.SQLAlchemyError) as error:
        reason = _without_secrets(error, url)
    how = f" with: {install_command('postgresql')}" if "postgres" in url.drivername else "."
    raise DataError(f"Cannot load a driver for {url.drivername} ({reason}). Install it{how}")


def _reading(engine: sa.Engine, work: Callable[[sa.Connection], _Answer]) -> _Answer:
    """Do some work in one transaction, which is never committed."""
    try:
        with engine.connect() as connection:
            if engine.name == "postgresql":  # All the tables are then read as of one moment.
                connection.execution_options(
                    postgresql_readonly=True, isolation_level="REPEATABLE READ"
                )
            return work(connection)
    except (sa.exc.SQLAlchemyError, pd.errors.DatabaseError, UnicodeError) as error:
        reason = _without_secrets(error, engine.url)
    raise DataError(
        f"Cannot read the database {engine.url.database!r}: {reason}. "
        "Check the URL, and that this user may read the tables."
    )


def _without_secrets(error: Exception, url: sa.URL) -> str:
    text = str(getattr(error, "orig", None) or error)
    options = url.normalized_query.items()
    secrets = [
        v for key, values in options if "p" in key.lower() and "w" in key.lower() for v in values
    ]
    for secret in filter(None, [url.password, *secrets]):
        text = text.replace(str(secret), "***").replace(quote_plus(str(secret)), "***")
    return text.strip().partition("\n")[0].rstrip(".")


def _reflect(connection: sa.Connection) -> tuple[dict[str, Any], Keys, tuple[str, ...]]:
    inspector = sa.inspect(connection)
    columns = {
        table: {column["name"]: column["type"] for column in found}
        for (_, table), found in sorted(inspector.get_multi_columns().items())
    }
    primary = {
        table: _spelled(key["constrained_columns"], columns[table])
        for (_, table), key in inspector.get_multi_pk_constraint().items()
    }
    links, notes = set(), []
    for (_, table), found in inspector.get_multi_foreign_keys().items():
        for key in found:
            own = _spelled(key["constrained_columns"], columns[table])
            (parent,) = _spelled([key["referred_table"]], columns)
            if key["referred_schema"] not in (None, inspector.default_schema_name):
                notes.append(
                    f"The key {quote(own)} of {table!r} leads to another schema: not used."
                )
                continue
            referred = _spelled(key["referred_columns"], columns.get(parent, ()))
            links.add(Link(table, own, parent, referred or primary.get(parent, ())))
    return columns, Keys(primary, tuple(sorted(links))), tuple(notes)


def _spelled(names: Iterable[str], known: Collection[str]) -> tuple[str, ...]:
    """SQLite reports a key in the case in which it was typed."""
    by_case = {name.lower(): name for name in known}
    return tuple(name if name in known else by_case.get(name.lower(), name) for name in names)


def _fetch(
    connection: sa.Connection,
    table: str,
    types: Mapping[str, Any],
    keys: Keys,
    needed: Collection[str],
) -> Table:
    skipped = [n for n, kind in types.items() if isinstance(kind, _UNUSABLE) and n not in needed]
    # Columns without types: values arrive as they are stored, and are read as any table's are.
    columns: dict[str, Any] = {
        n: sa.column(sa.quoted_name(n, True)) for n in types if n not in skipped
    }
    query = sa.select(*columns.values()).select_from(sa.table(sa.quoted_name(table, True)))
    query = query.order_by(*(columns[n] for n in keys.primary.get(table, ()) if n in columns))
    result = connection.execute(query.execution_options(yield_per=_BATCH))
    batches = [_typed(rows, list(columns)) for rows in result.partitions()]
    cells = pd.concat(batches or [_typed([], list(columns))], ignore_index=True)
    notes = [f"Left out of {table!r} as nested or binary: {quote(skipped, 20)}."] * bool(skipped)
    return Table(cells=cells, name=f"the table {table!r}", notes=tuple(notes))


def _typed(rows: Any, names: list[str]) -> pd.DataFrame:
    frame = pd.DataFrame(list(map(tuple, rows)), columns=names, dtype=object)
    # Floats cannot hold every large key, so whole numbers with gaps get a type of their own.
    whole = [
        n for n in names if pd.api.types.infer_dtype(frame[n]) == "integer" and frame[n].hasnans
    ]
    return frame.astype(dict.fromkeys(whole, "Int64")).infer_objects()
