"""Open a database, and run transactions on it. Here and in `inserting` the engines differ."""

import os
import sqlite3
import time
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from kdplan.errors import KdplanError, StorageError, TaskError
from kdplan.experience import schema
from kdplan.experience.address import shown, to_url, without_password
from kdplan.experience.damage import damaged_column
from kdplan.extras import install_command

_PATIENCE = 120  # Seconds to wait for another writer.
_SMALLEST_FILE = 512  # SQLite takes some shorter files for empty, and would write over them.
_SCHEMA_LOCK = int.from_bytes(b"kdplan")
_READING = (
    sqlite3.SQLITE_SELECT,
    sqlite3.SQLITE_READ,
    sqlite3.SQLITE_FUNCTION,
    sqlite3.SQLITE_RECURSIVE,
)
_FOREIGN = "It is left as it was. Name a new file or an empty database."
_DAMAGED = "It is damaged. Restore it from a copy, or name a new file."
_REMEDIES = {
    "SQLITE_NOTADB": f"It is not an experiment database. {_FOREIGN}",
    "SQLITE_CORRUPT": _DAMAGED,
    "SQLITE_FULL": "Free some disk space. The runs recorded so far are safe.",
    "SQLITE_IOERR": "The disk may be full. The runs recorded so far are safe.",
    "SQLITE_BUSY": "Another program holds it locked. Close that, and try again.",
    "SQLITE_CANTOPEN": "Check that it is a file, in a folder that exists and can be written to.",
    "SQLITE_READONLY": "Check that the file and its folder can be written to.",
    "53100": "Free some disk space on the server. The runs recorded so far are safe.",
    "connection": "Check that the server runs, and the URL's host, database, user and password.",
}


class Database:
    """A checked, up-to-date database, whose failures are StorageErrors."""

    def __init__(self, place: str | os.PathLike[str], *, create: bool) -> None:
        self.url = to_url(place)
        self.name = shown(self.url)
        self.is_file = self.url.drivername == "sqlite"
        if self.is_file:
            self._check_file(create)
        self._engine = _engine(self.url)
        _OPEN.add(self)
        # Closing the last connection folds SQLite's log into the one file that users will copy.
        weakref.finalize(self, self._engine.dispose)
        try:
            self._prepare(create)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def transaction(self, *, write: bool = False) -> Iterator[sa.Connection]:
        """Yield a connection that sees one state of the database, and commits all or nothing."""
        with self._connect("write to" if write else "read") as connection:
            if self.is_file:
                # A reader that turns writer fails at once if another wrote; this one waits.
                connection.exec_driver_sql("BEGIN IMMEDIATE" if write else "BEGIN")
            elif not write:
                connection.exec_driver_sql(
                    "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY"
                )
            yield connection
            if write:
                connection.commit()

    @contextmanager
    def guarded(self, connection: sa.Connection) -> Iterator[None]:
        """Let a user's SQL read, and nothing else."""
        driver: Any = connection.connection.driver_connection
        if self.is_file:
            driver.set_authorizer(lambda action, *_: action not in _READING)
        else:
            # A prepared statement is a single one, so it cannot end the read-only transaction.
            threshold, driver.prepare_threshold = driver.prepare_threshold, 0
        try:
            yield
        except (sa.exc.StatementError, sa.exc.ResourceClosedError) as error:
            if getattr(error, "connection_invalidated", False):
                raise
            cause = str(getattr(error, "orig", "it returns no rows")).partition("\n")[0]
            raise TaskError(
                f"Cannot answer the query: {cause.rstrip('.')}. Give one SELECT over the tables "
                f"{', '.join(sorted(table.name for table in schema.CONTENT))}."
            ) from None
        finally:
            if self.is_file:
                driver.set_authorizer(None)
            else:
                driver.prepare_threshold = threshold

    def survey(self, connection: sa.Connection) -> None:
        """After many inserts, bring up to date the statistics that PostgreSQL plans queries by."""
        if not self.is_file:
            connection.exec_driver_sql(f"ANALYZE {', '.join(schema.metadata.tables)}")

    @contextmanager
    def _connect(self, verb: str) -> Iterator[sa.Connection]:
        try:
            with self._engine.connect() as connection, self._blaming_damage(connection):
                yield connection
        except UnicodeDecodeError as error:
            if not self.is_file:
                raise
            # SQLite's message quotes the damaged bytes, which Python cannot decode.
            raise StorageError(f"Cannot {verb} {self.name}. {_DAMAGED}") from error
        except sa.exc.DBAPIError as error:
            # The chained error is dropped: it may show the password.
            raise StorageError(f"Cannot {verb} {self.name}: {self._explain(error)}") from None

    @contextmanager
    def _blaming_damage(self, connection: sa.Connection) -> Iterator[None]:
        """Explain a failure by a damaged cell, if there is one. Any other passes as it is."""
        try:
            yield
        except (ArithmeticError, LookupError, TypeError, ValueError) as error:
            if isinstance(error, KdplanError) or not self.is_file:
                raise
            if column := damaged_column(connection):
                raise StorageError(
                    f"In {self.name}, {column} holds a value that kdplan did not write. {_DAMAGED}"
                ) from error
            raise

    def _explain(self, error: sa.exc.DBAPIError) -> str:
        code = getattr(error.orig, "sqlite_errorname", None) or getattr(error.orig, "sqlstate", "")
        if not self.is_file and (error.connection_invalidated or not code):
            code = "connection"
        remedy = next((text for key, text in _REMEDIES.items() if str(code).startswith(key)), "")
        cause = without_password(str(error.orig), self.url).partition("\n")[0].rstrip(".")
        return f"{cause}. {remedy}".strip()

    def _check_file(self, create: bool) -> None:
        path = Path(self.name)
        if not create and not os.path.exists(path):
            raise StorageError(f"There is no database at {path}. Check the path.")
        if os.path.isfile(path) and 0 < path.stat().st_size < _SMALLEST_FILE:
            raise StorageError(f"{path} is not an experiment database. {_FOREIGN}")

    def _prepare(self, create: bool) -> None:
        with self.transaction() as connection:
            found = self._version(connection)
        if found == schema.current_version():
            return
        if not found and not create:
            raise StorageError(f"{self.name} is empty, not an experiment database. Check the name.")
        if self.is_file:
            self._use_log()
        with self.transaction(write=True) as connection:
            if not self.is_file:
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_SCHEMA_LOCK)))
            if found := self._version(connection):  # Another process may have come first.
                for migrate in schema.MIGRATIONS[found - 1 :]:
                    migrate(connection)
            else:
                schema.metadata.create_all(connection, checkfirst=False)
            connection.execute(schema.version.delete())
            connection.execute(schema.version.insert().values(version=schema.current_version()))

    def _version(self, connection: sa.Connection) -> int:
        """Return the schema's version, or 0 for an empty database. Refuse any other."""
        tables = sa.inspect(connection).get_table_names()
        if not tables:
            return 0
        found = connection.scalar(schema.version.select()) if schema.version.name in tables else 0
        if not isinstance(found, int) or found < 1:
            raise StorageError(f"{self.name} is not an experiment database. {_FOREIGN}")
        if found > schema.current_version():
            raise StorageError(
                f"{self.name} is from a newer kdplan: its schema has version {found}, and this one "
                f"knows {schema.current_version()}. It is left as it was. Upgrade kdplan."
            )
        return found

    def _use_log(self) -> None:
        """Turn on write-ahead logging. For this one statement SQLite does not wait its turn."""
        deadline = time.monotonic() + _PATIENCE
        with self._connect("write to") as connection:
            while True:
                try:
                    connection.exec_driver_sql("PRAGMA journal_mode = WAL").all()
                    return
                except sa.exc.OperationalError as error:
                    if "locked" not in str(error.orig) or time.monotonic() > deadline:
                        raise
                    time.sleep(0.02)


def _engine(url: sa.URL) -> sa.Engine:
    if url.drivername == "sqlite":
        engine = sa.create_engine(url, connect_args={"timeout": _PATIENCE, "isolation_level": None})
        sa.event.listen(engine, "connect", _configure_sqlite)
        return engine
    waiting = {} if "connect_timeout" in url.query else {"connect_timeout": 10}
    try:
        return sa.create_engine(url, connect_args=waiting, pool_pre_ping=True)
    except ImportError:
        raise StorageError(
            f"PostgreSQL needs a driver. Install it with: {install_command('postgresql')}"
        ) from None


def _configure_sqlite(connection: Any, _: object) -> None:
    # With the log, NORMAL loses nothing when a process dies, and a power cut cannot corrupt.
    for pragma in ("synchronous = NORMAL", "foreign_keys = ON", "cache_size = -65536"):
        connection.execute(f"PRAGMA {pragma}")


def _close_all() -> None:
    """Let no connection cross a fork. SQLite's locks would not come along, and runs be lost."""
    for database in list(_OPEN):
        database.close()


_OPEN = weakref.WeakSet[Database]()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_close_all)
