"""From a table's cells to a Dataset: set the roles aside, keep the usable rows and columns."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from kdplan.data import layout, roles
from kdplan.data.cells import count, quote
from kdplan.data.columns import KINDS
from kdplan.data.dataset import Dataset, take_rows
from kdplan.data.features import read_features
from kdplan.data.frames import select
from kdplan.data.habits import Habits
from kdplan.data.options import Options
from kdplan.data.schema import Schema
from kdplan.data.screening import copy_notes, is_called_id
from kdplan.data.subjects import find_subjects
from kdplan.data.table import Table, find_column
from kdplan.errors import DataError, suggest

_PURPOSES = {"target": "to use as the target", "groups": "to group by", "time": "to use as time"}


@dataclass(frozen=True, kw_only=True)
class Request:
    """What the user said about the columns. `roles` maps a role to a column's name or values."""

    roles: Mapping[str, Any]
    drop: Sequence[Any] = ()
    kinds: Mapping[Any, str] = field(default_factory=dict)
    keys: Mapping[Any, Any] = field(default_factory=dict)


def build(
    table: Table, request: Request, options: Options, inferred: Collection[str] = ()
) -> Dataset:
    """Return the table as a Dataset. The kinds of the `inferred` columns are not the user's."""
    table = only_records(table)
    _check_size(table)
    is_sparse = sparse.issparse(table.cells)
    header = [] if is_sparse else table.cells.columns.tolist()
    request = _resolve(request, table, dict.fromkeys(header))
    habits = Habits(table, options)
    parts, usable, notes = _usable_roles(table, request, habits, inferred)
    cells = table.cells if usable.all() else take_rows(table.cells, usable)
    named = {role: given for role, given in request.roles.items() if roles.is_name(given)}

    if is_sparse:
        features, schema = cells, Schema.for_sparse(cells.shape[1])
    else:
        aside = tuple(name for role, name in named.items() if role != "time")
        unwanted = {*aside, *request.drop}
        if "groups" in parts.keys() - request.roles and len(set(header) - unwanted) > 1:
            unwanted.add(parts["groups"].name)
        cells = select(cells, [name for name in header if name not in unwanted])
        protected = {*request.kinds, *named.values()}
        features, columns, found = read_features(cells, request.kinds, protected, habits)
        notes += found + (copy_notes(features, parts["target"]) if "target" in parts else [])
        schema = Schema(columns, False, tuple(header), aside, table.named, options)
    all_notes = tuple(dict.fromkeys([*table.notes, *notes]))
    return Dataset(features=features, schema=schema, notes=all_notes, name=table.name, **parts)


def only_records(table: Table) -> Table:
    """Return a table without a spreadsheet's empty rows and its row of units."""
    if not table.spreadsheet:
        return table
    cells, units = layout.without_units(layout.without_spacing(table.cells), table.cells.columns)
    return replace(table, cells=cells, notes=(*table.notes, *units))


def read_examples(table: Table, request: Request, options: Options) -> Dataset:
    """Return the usable rows with their roles. The one feature, "row", says which each is."""
    _check_size(table)
    parts, usable, notes = _usable_roles(table, request, Habits(table, options))
    rows = pd.DataFrame({"row": np.flatnonzero(usable)})
    return Dataset(features=rows, schema=Schema(()), notes=tuple(notes), name=table.name, **parts)


def _usable_roles(
    table: Table, request: Request, habits: Habits, inferred: Collection[str] = ()
) -> tuple[dict[str, pd.Series], np.ndarray, list[str]]:
    """Return the values of each role in the usable rows, which rows those are, and notes."""
    parts, usable, notes = _read_roles(table, request, habits)
    if not usable.all():
        _check_size(table, int(usable.sum()), notes)
        parts = {role: take_rows(part, usable) for role, part in parts.items()}
    if "target" in parts:
        given = request.roles["target"]
        parsed = roles.is_name(given) and table.cells[given].dtype.kind != "f"
        parts["target"] = roles.plain_labels(parts["target"], untyped=parsed and table.untyped)
    # Groups or a time already say what the model is to be tested on.
    if parts.keys() == {"target"} and not sparse.issparse(table.cells):
        spared = {*request.kinds.keys() - inferred, parts["target"].name}
        names = [name for name in table.cells if name not in spared and is_called_id(name)]
        ids = take_rows(select(table.cells, names), usable) if names else None
        if ids is not None and (found := find_subjects(ids, parts["target"])) is not None:
            parts["groups"] = found
            notes.append(
                f"Took {found.name!r} as the groups, since its values repeat and the target hardly "
                "varies within one. Such rows stay on one side of every split. To keep it as a "
                "plain column, give read the target and name the column in kinds."
            )
    return parts, usable, notes


def check_kinds(kinds: Mapping[Any, str]) -> None:
    """Refuse a kind of column that does not exist."""
    for kind in kinds.values():
        if kind not in KINDS:
            advice = suggest(str(kind), KINDS)
            raise DataError(f"{kind!r} is not one of the kinds {quote(KINDS)}.{advice}")


def _check_size(table: Table, usable: int | None = None, reasons: Sequence[str] = ()) -> None:
    rows, columns = table.cells.shape
    if rows and not columns:
        raise DataError(
            f"{table.name} has 0 feature(s) (shape=({rows}, 0)) while a minimum of 1 is required. "
            "Give it some columns."
        )
    rows = rows if usable is None else usable
    if rows < 2:
        found = "only one row (1 sample)" if rows else "no rows"
        raise DataError(
            " ".join([f"{table.name} has {found} to learn from.", *reasons, "Give at least two."])
        )


def _resolve(request: Request, table: Table, header: Collection[str]) -> Request:
    """Check every name in the request, and spell it as the table does."""
    named = [given for given in request.roles.values() if roles.is_name(given)]
    if sparse.issparse(table.cells) and (named or request.drop or request.kinds):
        raise DataError(
            "The columns of a sparse matrix have no names. Pass the values of the target, "
            "groups or time, and select columns before reading."
        )
    check_kinds(request.kinds)

    def find(name: Any, purpose: str) -> str:
        return find_column(name, header, purpose, table.name)

    return Request(
        roles={
            role: find(given, _PURPOSES[role]) if roles.is_name(given) else given
            for role, given in request.roles.items()
        },
        drop=[find(name, "to drop") for name in request.drop],
        kinds={find(name, "to give a kind"): kind for name, kind in request.kinds.items()},
    )


def _read_roles(
    table: Table, request: Request, habits: Habits
) -> tuple[dict[str, pd.Series], np.ndarray, list[str]]:
    """Return the values of each role, which rows have those they need, and notes."""
    rows = table.cells.shape[0]
    parts, usable, notes = {}, np.ones(rows, dtype=bool), list[str]()
    for role, given in request.roles.items():
        named = roles.is_name(given)
        cells = table.cells[given] if named else roles.as_series(given, role, rows)
        kind = request.kinds.get(given) if named else None
        known, found = usable, list[str]()
        if role == "target":
            parts[role], known, found = roles.read_target(cells, habits, kind, in_table=named)
        elif role == "groups":
            parts[role], found = roles.read_groups(cells)
        else:
            parts[role] = roles.read_time(cells, habits, kind)
            known = parts[role].notna().to_numpy()
        if lacking := int((usable & ~known).sum()):
            found.append(
                f"Left out {count(lacking, 'row')} whose {role} {cells.name!r} is missing"
                f"{' or infinite' if parts[role].dtype.kind == 'f' else ''}."
            )
        usable, notes = usable & known, notes + found
    return parts, usable, notes


def rebuild(data: Dataset, request: Request) -> Dataset:
    """Return a Dataset with other roles. A column that loses its role becomes a feature."""
    current = {role: getattr(data, role) for role in _PURPOSES if getattr(data, role) is not None}
    changed = {
        role: given
        for role, given in request.roles.items()
        if not (roles.is_name(given) and role in current and str(given) == current[role].name)
    }
    if not (changed or request.drop or request.kinds):
        return data
    old, cells = data.schema, data.features
    if not old.sparse:
        aside = {part.name: part for part in current.values() if part.name in old.roles}
        cells = pd.concat([cells, *aside.values()], axis=1)
        cells = select(cells, [name for name in old.header or cells if name in cells])
        named = {role: part.name for role, part in current.items() if part.name in old.header}
        current |= {role: name for role, name in named.items() if name in cells}
    table = Table(cells=cells, name=data.name, notes=data.notes, named=old.named)
    kinds = {} if old.sparse else {column.name: column.kind for column in old.columns}
    settled = Request(roles=current | changed, drop=request.drop, kinds={**kinds, **request.kinds})
    inferred = kinds.keys() - request.kinds if "target" in changed else ()
    new = build(table, settled, old.options, inferred)
    # New data will come as the source did, not as these already typed cells.
    before = {column.name: column for column in old.columns}
    columns = tuple(
        earlier if (earlier := before.get(column.name)) and earlier.kind == column.kind else column
        for column in new.schema.columns
    )
    target = new.target
    if target is not None and roles.is_name(changed.get("target")):
        target = roles.plain_labels(target, untyped=True)
    return replace(
        new, target=target, schema=replace(new.schema, columns=columns, header=old.header)
    )
