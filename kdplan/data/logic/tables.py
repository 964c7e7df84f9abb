"""Related tables as facts, and facts as related tables."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from kdplan.data.logic.examples import keys_of
from kdplan.data.logic.terms import COMPARISONS, DIFFERS, NUMBER, Mode
from kdplan.data.logic.theory import Facts, Theory
from kdplan.data.logic.writing import Writer
from kdplan.data.relational.database import Database
from kdplan.errors import DataError

_CATEGORY = "category"


def to_facts(database: Database) -> Theory:
    """Return a fact `'table.column'(Row, Value)` for each cell and each foreign key.

    A date is its number of days since 1970. A gap gives no fact, and free text gives none.
    """
    if database.times:
        raise DataError(
            "Facts have no time, so rules could use rows later than their example. Read the "
            "tables without time=, or use KeyPathAggregation."
        )
    facts, modes = Facts(), [Mode(test, "+#", (NUMBER, NUMBER)) for test in (">=", "=<")]
    modes.append(Mode(DIFFERS, "+#", (_CATEGORY, _CATEGORY)))
    rows = {
        name: np.array([f"{name}#{i + 1}" for i in range(len(table))], object)
        for name, table in database.tables.items()
    }
    for name, table in database.tables.items():
        for column, cells in table.items():
            predicate, known = f"{name}.{column}", cells.notna().to_numpy()
            if cells.dtype.kind == "M":
                cells = (cells - pd.Timestamp(0)) / pd.Timedelta(days=1)
            if isinstance(cells.dtype, pd.CategoricalDtype):
                # Of more than two categories, a rule may also say which one a row is not.
                ways = ("+#", "+-") if cells.nunique() > 2 else ("+#",)
                modes += [Mode(predicate, signs, (_sort(name), _CATEGORY)) for signs in ways]
            elif cells.dtype.kind in "fiu":
                modes.append(Mode(predicate, "+-", (_sort(name), NUMBER)))
            else:
                continue
            facts[predicate, 2] = list(zip(rows[name][known], cells[known].tolist(), strict=True))
    for link, join in database.joins.items():
        known, types = join.parents >= 0, (_sort(link.table), _sort(link.parent))
        pairs = rows[link.table][known], rows[link.parent][join.parents[known]]
        # The key's column may be a category too, which must keep its values: rows get other
        # numbers in another database.
        predicate = f"{link}->{link.parent}" if (str(link), 2) in facts else str(link)
        facts[predicate, 2] = list(zip(*pairs, strict=True))
        modes += [Mode(predicate, signs, types) for signs in ("+-", "-+")]
    main, examples = database.schema.main, database.examples
    keys = pd.DataFrame({"example": rows[main][database.rows]}, dtype=object)
    return Theory(
        facts=facts,
        modes=tuple(modes),
        head=Mode(str(getattr(examples.target, "name", "label")), "+", (_sort(main),)),
        examples=replace(examples, features=keys),
        name=database.name,
    )


def _sort(table: str) -> str:
    return f"{table}_row"


def table_layout(theory: Theory) -> dict[Mode, bool]:
    """Return the predicates that become tables, each with whether it fits in its subject's.

    Its signs say which arguments are keys (+), and which are values (#).
    """
    assert theory.head is not None
    modes = [mode for mode in theory.modes if mode.name not in COMPARISONS]
    entities = {theory.head.types[0], *(m.types[at] for m in modes for at in m.places("+"))}
    if len(theory.head.types) > 1:
        raise DataError("Tables need one key for each example, but the target has several.")
    layout: dict[Mode, bool] = {}
    for mode in modes:
        if all(mode.predicate != earlier.predicate for earlier in layout):
            signs = "".join("+" if kind in entities - {NUMBER} else "#" for kind in mode.types)
            subjects = theory.index.relation(mode.predicate).rows[:, signs.find("+")]
            single = signs.count("+") == 1 and len(set(subjects.tolist())) == len(subjects)
            layout[mode._replace(signs=signs)] = single
    return layout


def to_tables(
    theory: Theory, layout: dict[Mode, bool]
) -> tuple[dict[str, pd.DataFrame], dict[str, str], str]:
    """Return tables, their keys as `read` takes them, and the name of the examples' table.

    Each type of object has a table, in which the examples come first. A predicate with one fact
    for an object gives columns there, and any other a table of its own.
    """
    assert theory.head is not None
    write, index, main = Writer(theory.names), theory.index, theory.head.types[0]
    members = {main: dict.fromkeys(write.term(keys[0]) for keys in keys_of(theory.examples))}
    values = np.fromiter(
        (c if isinstance(c, int | float) else write.term(c) for c in index.constants), object
    )
    uses, parts = Counter(mode.name for mode in layout), {}
    for mode in layout:
        name = mode.name if uses[mode.name] == 1 else f"{mode.name}/{len(mode.signs)}"
        rows = values[index.relation(mode.predicate).rows]
        columns = [f"{kind}_{place + 1}" for place, kind in enumerate(mode.types)]
        frame = pd.DataFrame(rows, columns=columns).infer_objects()
        for place in mode.places("+"):
            frame[columns[place]] = ids = [str(value) for value in rows[:, place]]
            members.setdefault(mode.types[place], {}).update(dict.fromkeys(ids))
        parts[mode] = name, frame
    tables = {kind: pd.DataFrame({"id": list(ids)}) for kind, ids in members.items()}
    keys: dict[str, Any] = dict.fromkeys(tables, "id")
    for mode, (name, frame) in parts.items():
        links = {frame.columns[place]: mode.types[place] for place in mode.places("+")}
        if layout[mode]:
            ((column, kind),) = links.items()
            if frame[column].duplicated().any():
                raise DataError(
                    f"{name} had one fact for each {kind} in training, but now has more."
                )
            own, ids = frame.set_index(column), tables[kind]["id"]
            if own.columns.empty:
                tables[kind][f"{name}()"] = ids.isin(own.index).astype(float)
            for each, cells in own.items():
                tables[kind][f"{name}({each})"] = cells.reindex(ids).to_numpy()
        elif links:
            name += "()" * (name in tables)
            tables[name] = frame
            keys |= {f"{name}.{column}": f"{kind}.id" for column, kind in links.items()}
    return tables, keys, main
