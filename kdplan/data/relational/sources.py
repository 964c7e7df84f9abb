"""Where related tables come from: a folder, a dict, or an SQL database."""

import json
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from difflib import get_close_matches
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from scipy import sparse

from kdplan.data import files
from kdplan.data.building import only_records
from kdplan.data.options import Options
from kdplan.data.relational.layout import Keys, with_stated
from kdplan.data.sources import READERS, load
from kdplan.data.table import Table
from kdplan.errors import DataError
from kdplan.shapes import misfits

MANIFEST = "schema.json"
SQLITE_FILES = (".sqlite", ".sqlite3", ".db")
SQL_URL = re.compile(r"\s*(sqlite|postgres(ql)?|mysql|mariadb|mssql|oracle)(\+\w+)?://", re.I)
_TABLE_FILES = (".csv", ".tsv", *READERS)
_ENTRY = {"file?": str, "primary_key?": [str], "foreign_keys?": {"*": str}, "time?": str}


@dataclass(frozen=True, kw_only=True)
class Source:
    """Named tables that have not been loaded yet, and what the source itself says of them."""

    name: str
    tables: tuple[str, ...]
    # Takes the tables wanted, each with the columns that a frame may hold in its index.
    load: Callable[[Mapping[str, Collection[str]]], dict[str, Table]]
    keys: Keys = Keys({})  # noqa: RUF009
    target: str | None = None
    times: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


def is_sql(source: Any) -> bool:
    """Whether this is a database URL, an SQLite file, or an SQLAlchemy engine or URL."""
    if not isinstance(source, str | PathLike):
        return type(source).__module__.startswith("sqlalchemy.")
    text = fspath(source)
    return bool(SQL_URL.match(text)) or ("://" not in text and text.lower().endswith(SQLITE_FILES))


def is_dict_of_tables(source: Any) -> bool:
    """Tell a dict of tables from a dict of columns."""
    parts = list(source.values()) if isinstance(source, Mapping) else []
    are_paths = len(parts) > 1 and all(isinstance(part, str | PathLike) for part in parts)
    return are_paths or any(hasattr(part, "columns") for part in parts)


def open_source(source: Any, options: Options) -> Source:
    """Return the tables of a source, and the keys that it declares."""
    if is_sql(source):
        from kdplan.data.relational.sql import open_database

        return open_database(source)
    if isinstance(source, Mapping):
        return _of_tables("database", {str(name): part for name, part in source.items()}, options)
    if isinstance(source, str | PathLike):
        path = files.local_path(source)
        if path.name == MANIFEST or path.is_dir():
            return _of_folder(path if path.is_dir() else path.parent, options)
    raise DataError(
        "Expected related tables, but found one file or table. Pass a folder, a dict of tables "
        "or the URL of a database."
    )


def _of_tables(name: str, parts: Mapping[str, Any], options: Options) -> Source:
    def load_one(table: str, wanted: Collection[str]) -> Table:
        loaded = load(parts[table], options, list(wanted))
        if sparse.issparse(loaded.cells):
            raise DataError(f"The table {table!r} is sparse, so it has no keys. Pass a DataFrame.")
        return replace(only_records(loaded), name=f"the table {table!r}", spreadsheet=False)

    def load_all(wanted: Mapping[str, Collection[str]]) -> dict[str, Table]:
        return {table: load_one(table, columns) for table, columns in wanted.items()}

    return Source(name=name, tables=tuple(parts), load=load_all)


def _of_folder(folder: Path, options: Options) -> Source:
    name = folder.resolve().name
    if not (folder / MANIFEST).exists():
        return _of_tables(name, _table_files(folder), options)
    manifest = _manifest(folder / MANIFEST)
    entries = manifest["tables"].items()
    paths = {table: _inside(folder, e.get("file") or f"{table}.csv") for table, e in entries}
    stated = {table: entry.get("primary_key") or () for table, entry in entries}
    for table, entry in entries:
        stated |= {f"{table}.{c}": to for c, to in (entry.get("foreign_keys") or {}).items()}
    times = tuple(f"{table}.{entry['time']}" for table, entry in entries if entry.get("time"))
    keys = with_stated(Keys({}), stated, paths)
    source = _of_tables(name, paths, options)
    return replace(source, keys=keys, target=manifest.get("target"), times=times)


def _manifest(path: Path) -> dict[str, Any]:
    text = files.read_text(path, None)
    try:
        manifest = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise DataError(f"{MANIFEST} is not valid JSON: {error}. Correct it there.") from error
    for cause in misfits(manifest, {"target?": str, "tables": {"*": _ENTRY}}):
        raise DataError(
            f'In {MANIFEST}, {cause}. It must have the form {{"tables": {{"sales": {{"file": '
            '"sales.csv", "primary_key": ["id"], "foreign_keys": {"shop": "shops.id"}}, ...}}.'
        )
    # Other keys are remarks, but a mistyped "time" would let features see the future.
    known = [key.removesuffix("?") for key in _ENTRY]
    for table, entry in manifest["tables"].items():
        for key in (key for key in entry if key not in known):
            for meant in get_close_matches(key.lower(), {*known} - {*entry}, n=1, cutoff=0.7):
                raise DataError(f"In {MANIFEST}, {table!r} has the key {key!r}. Write {meant!r}.")
    return manifest


def _inside(folder: Path, file: str) -> Path:
    if Path(file).is_absolute() or ".." in Path(file).parts:
        raise DataError(f"{MANIFEST} names {file!r}, outside its folder. Move the file into it.")
    return folder / file


def _table_files(folder: Path) -> dict[str, Path]:
    paths: dict[str, Path] = {}
    for path in sorted(folder.iterdir()):
        if files.suffix(path) in _TABLE_FILES and not path.name.startswith((".", "~$")):
            table = path.name[: path.name.lower().rindex(files.suffix(path))]
            if paths.setdefault(table, path) != path:
                raise DataError(
                    f"Both {paths[table].name} and {path.name} hold {table!r}. Keep one."
                )
    if not paths:
        raise DataError(f"The folder {folder} holds no tables. Check the path.")
    return paths
