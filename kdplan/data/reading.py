"""From a file or a value in memory to a Dataset or Baskets."""

import inspect
import os
from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import Any

import pyarrow
from pandas.api.types import is_list_like

from kdplan import plugins
from kdplan.data.baskets import Baskets, read_baskets
from kdplan.data.building import Request, build, rebuild
from kdplan.data.dataset import Dataset
from kdplan.data.logic import reading as logic
from kdplan.data.options import Options
from kdplan.data.relational import reading as relational
from kdplan.data.roles import is_name
from kdplan.data.sources import load
from kdplan.errors import DataError, KdplanError, PluginError
from kdplan.knowledge import Described

# Modules for what is not one table, asked in order. Each has `accepts(source)`, which must be
# quick, and `read(source, request, options)`.
READERS = [
    "kdplan.data.relational.reading",
    "kdplan.data.logic.reading",
    "kdplan.data.genes.reading",
    "kdplan.data.scenarios.reading",
]


def read(
    source: Any,
    *,
    target: Any = None,
    groups: Any = None,
    time: Any = None,
    baskets: bool | Sequence[str] = False,
    drop: str | Sequence[Any] = (),
    kinds: Mapping[Any, str] | None = None,
    keys: Mapping[Any, Any] | None = None,
    examples: Any = None,
    reader: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    date_format: str | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    header: bool | None = None,
    skip_rows: int | None = None,
) -> Any:
    """Return a table as a typed `Dataset`, and other data as the kind of knowledge that it is.

    Whatever is left out or converted is told in the result's `notes`.

    Parameters
    ----------
    source
        The path of a CSV, TSV, ARFF, Parquet, Excel or JSON Lines file, gzipped or not; a pandas
        or polars frame; an array; a sparse matrix; a list of rows; or what `read` returned.
        For related tables, whose columns are named "table.column": a folder with a schema.json,
        a dict of tables, an SQLite file or the URL of an SQL database.
        Also RDF, OWL or Prolog files, an OBO or GAF file, or the folder of an ASlib scenario.
    target, groups, time
        The name of a column, or one value for each row. A time column stays a feature.
    baskets
        True for a basket a line, lists of items, or a column for each item. For a row for each
        item bought, the names of the basket column and the item column.
    drop
        Columns to leave out.
    kinds
        "numbers", "categories", "dates" or "text", by column. These are never taken for row ids.
    keys
        Primary and foreign keys of related tables: {"shops": "id", "sales.shop": "shops.id"}.
    examples
        For Prolog or RDF files, the individuals to predict for: a list, or the name of their class.
    reader
        A plug-in's reader, such as "jobshop.instances". It gets the options that you give.
    separator, decimal, date_format, encoding, sheet, header, skip_rows
        How a file is laid out and spelled, where it does not show that itself.

    Examples
    --------
    >>> rows = [{"id": 1, "kg": "3,5", "ill": "no"}, {"id": 2, "kg": "n/a", "ill": "yes"},
    ...         {"id": 3, "kg": "4", "ill": "no"}]
    >>> read(rows, target="ill").features.to_dict("list")
    {'kg': [3.5, nan, 4.0]}
    >>> read([["tea", "milk"], ["tea"]], baskets=True)
    <Baskets data: 2 baskets, 2 items>
    """
    options = Options(
        separator=separator,
        decimal=decimal,
        date_format=date_format,
        encoding=encoding,
        sheet=sheet,
        header=header,
        skip_rows=skip_rows,
    )
    given = {"target": target, "groups": groups, "time": time}
    request = Request(
        roles={role: value for role, value in given.items() if value is not None},
        drop=list(drop) if is_list_like(drop) else [] if drop is None else [drop],
        kinds=_as_dict(kinds, "kinds", '{"zip": "categories"}'),
        keys=_as_dict(keys, "keys", '{"shops": "id", "sales.shop": "shops.id"}'),
    )
    if reader is not None:
        parts = {"drop": request.drop, "kinds": kinds, "keys": keys, "baskets": baskets}
        stated = {**request.roles, **options.stated(), **{k: v for k, v in parts.items() if v}}
        return _read_with(
            reader, source, stated | ({} if examples is None else {"examples": examples})
        )
    if examples is not None:
        return logic.read(source, request, options, examples)
    if keys:
        return relational.read(source, request, options)
    for module in map(import_module, () if baskets else READERS):
        if module.accepts(source):
            return module.read(source, request, options)
    if not baskets and isinstance(source, str | os.PathLike) and os.path.isdir(source):
        return relational.read(source, request, options)
    if baskets or isinstance(source, Baskets):
        if request.roles or request.drop or request.kinds:
            raise DataError(
                "Baskets have no target, groups, time or other columns. "
                "Leave out those options, or read the data as a table."
            )
        if isinstance(source, Baskets):
            return source
        cells = source.features if isinstance(source, Dataset) else source
        return read_baskets(cells, baskets, options)
    if isinstance(source, Dataset):
        return rebuild(source, request)
    wanted = [name for name in request.roles.values() if is_name(name)]
    dataset = build(load(source, options, wanted), request, options)
    pyarrow.default_memory_pool().release_unused()  # Arrow would keep what reading text took.
    return dataset


def _as_dict(given: Any, option: str, example: str) -> Mapping[Any, Any]:
    if not isinstance(given, Mapping | None):
        raise DataError(f"{option} must be a dict, such as {example}.")
    return given or {}


def _read_with(name: str, source: Any, options: dict[str, Any]) -> Described:
    reader = plugins.find(name, "reader")
    try:
        inspect.signature(reader).bind(source, **options)
    except TypeError as error:
        raise DataError(f"The options do not suit the reader {name}: {error}.") from None
    try:
        value = reader(source, **options)
    except KdplanError:
        raise
    except Exception as error:
        raise DataError(
            f"The reader {name} failed with {type(error).__name__}: {error}. Check that the "
            "source is what it reads."
        ) from error
    if not isinstance(value, Described):
        raise PluginError(
            f"The reader {name} returned a {type(value).__name__}, which has no describe(). "
            "It can return kdplan.Given(value, its_class)."
        )
    return value
