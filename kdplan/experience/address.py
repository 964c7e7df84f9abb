"""Where a database is. No message made here quotes a URL, since it may hold a password."""

import os
import re
from pathlib import Path

import sqlalchemy as sa

from kdplan.errors import StorageError
from kdplan.experience.login import Login, login

_FORM = (
    "Give a file's path, or postgresql://user:password@host:port/database, "
    "with any @ in the password written as %40."
)
_LIKE_URL = re.compile(r"(?i)://|^\s*postgres(ql)?(\+\w+)?:|\bpassword\s*=|\w\w:[^\\/]*@")


def to_url(place: str | os.PathLike[str]) -> sa.URL:
    """Return the URL for a path or a URL, with the driver that kdplan uses."""
    if not isinstance(place, str | os.PathLike):
        raise StorageError(f"A {type(place).__name__} is not a place for a database. {_FORM}")
    text = place.whole if isinstance(place, Login) else os.fspath(place)
    if not _LIKE_URL.search(text):
        return _file(text)
    try:
        url = sa.make_url(text.strip())
    except (sa.exc.ArgumentError, ValueError):
        url = None
    if url is not None and url.get_backend_name() == "sqlite":
        return _file(url.database or "")
    # A second @ would put the end of the password where the host's name is expected.
    if url is None or "@" in f"{url.host}{url.database}{list(url.query)}":
        raise StorageError(f"The database's URL cannot be read. {_FORM}")
    if url.get_backend_name() not in ("postgres", "postgresql"):
        raise StorageError(f"Experience is kept in SQLite or PostgreSQL. {_FORM}")
    return url.set(drivername="postgresql+psycopg")


def _file(path: str) -> sa.URL:
    if path in ("", ":memory:") or "\0" in path:
        raise StorageError(f"{path!r} is not a file that runs can be kept in. {_FORM}")
    return sa.URL.create("sqlite", database=os.path.abspath(Path(path).expanduser()))


def shown(url: sa.URL) -> str:
    """Name a database without its password."""
    if url.drivername == "sqlite":
        return str(url.database)
    return str(sa.URL.create("postgresql", url.username, None, url.host, url.port, url.database))


def to_pickle(url: sa.URL) -> str:
    """Return a database's address in a form that is saved without its passwords."""
    if url.drivername == "sqlite":
        return str(url.database)
    secrets = [name for name in url.query if "password" in name.lower()]
    query = url.difference_update_query(secrets).query
    public = sa.URL.create(
        "postgresql", url.username, None, url.host, url.port, url.database, query
    )
    return login(str(public), url.render_as_string(hide_password=False))


def concealed(place: str | os.PathLike[str]) -> str | os.PathLike[str]:
    """Return a place that shows no password, and still leads to the database."""
    if isinstance(place, Login):
        return place
    try:
        url = to_url(place)
    except StorageError:  # Nobody can tell which part of it is the password.
        text = os.fspath(place)
        return login("postgresql://(unreadable)@@", text) if _LIKE_URL.search(text) else place
    has_password = url.password or any("password" in name.lower() for name in url.query)
    return to_pickle(url) if has_password else place


def without_password(message: str, url: sa.URL) -> str:
    """Blank out the URL's passwords in a driver's message."""
    given = [values for name, values in url.normalized_query.items() if "password" in name.lower()]
    for password in filter(None, [url.password, *(value for values in given for value in values)]):
        message = message.replace(password, "***")
    return message
