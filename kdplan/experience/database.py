"""The experiment database, as users meet it."""

from os import PathLike
from typing import Any, Self

from kdplan.experience import storing
from kdplan.experience.connection import Database
from kdplan.experience.records import Run, Setup
from kdplan.experience.rows import rows_of


class Experience:
    """A database of runs: a SQLite file, or a PostgreSQL database given by its URL."""

    def __init__(self, place: "str | PathLike[str]", *, create: bool = True) -> None:
        self._database = Database(place, create=create)
        self._stored: set[Any] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Let go of the connections. Later use opens new ones."""
        self._database.close()

    def record(self, *runs: Run) -> None:
        """Store runs, all or none. A setup's first run stays, unless it failed and this did not."""
        rows = [row for run in runs for row in rows_of(run, set())]
        with self._database.transaction(write=True) as connection:
            storing.write(connection, rows)

    def find(self, setup: Setup) -> Run | None:
        """Return the recorded run of a setup, if there is one."""
        with self._database.transaction() as connection:
            return storing.find(connection, setup)
