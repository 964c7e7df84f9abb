"""The paths of keys that lead from the examples, and the rows at the end of each."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pandas as pd

from kdplan.data.cells import quote
from kdplan.data.relational.database import Database
from kdplan.data.relational.layout import Link
from kdplan.data.relational.schema import DatabaseSchema
from kdplan.operators.base import Context

MAX_PATHS = 500
# A path may always join the first number of rows, and beyond it so many for each row of data.
ALWAYS_JOINED, JOINED_PER_ROW = 20_000_000, 10


@dataclass(frozen=True)
class Hop:
    """One key, followed up to the one parent or down to the many children."""

    link: Link
    down: bool

    @property
    def end(self) -> str:
        return self.link.table if self.down else self.link.parent


Path: TypeAlias = tuple[Hop, ...]


@dataclass(frozen=True, eq=False)
class Reach:
    """What the training examples reach by one path."""

    path: Path
    name: str
    visits: np.ndarray  # For each row of the last table, how often it is reached.

    @property
    def table(self) -> str:
        return self.path[-1].end

    @property
    def is_single(self) -> bool:
        """Whether an example reaches at most one row."""
        return not any(hop.down for hop in self.path)

    def columns(self, database: Database) -> list[str]:
        """Return the columns at the end, but for a key that only leads back."""
        last = self.path[-1]
        back = last.link.columns if last.down else ()
        return [name for name in database.tables[self.table] if name not in back]


def split_at_fan(path: Path) -> tuple[Path, Path]:
    """Return the hops before the first that leads to many rows, and the rest."""
    at = next((i for i, hop in enumerate(path) if hop.down), len(path))
    return path[:at], path[at:]


def reaches(database: Database, join_depth: int, context: Context) -> Iterator[Reach]:
    """Yield the paths that reach some row, shortest first, within the limits.

    A path that is longer than `join_depth` must be a shortest way to its table.
    """
    main, rows = database.schema.main, database.rows
    cutoffs = database.times[main][rows] if database.times else None
    most = max(ALWAYS_JOINED, JOINED_PER_ROW * sum(map(len, database.tables.values())))
    visits = np.bincount(rows, minlength=len(database.tables[main])).astype(np.float64)
    waiting, found, large = deque([Reach((), "", visits)]), 0, []
    distances = {main: 0}
    while waiting and found < MAX_PATHS:
        start = waiting.popleft()
        for hop in _hops_after(start.path, database.schema):
            path = (*start.path, hop)
            if len(path) > max(join_depth, distances.setdefault(hop.end, len(path))):
                continue
            name = f"{start.name}.{_label(hop, database.schema)}".removeprefix(".")
            visits = _visits(database, start, hop, cutoffs)
            if visits.sum() > most:
                large.append(name)
            elif visits.any():
                found += 1
                yield (reach := Reach(path, name, visits))
                waiting.append(reach)
    if large:
        context.note(f"No feature follows {quote(large, 20)}: each joins over {most:,} rows.")
    if waiting:
        context.note(f"The search for features stopped at {MAX_PATHS} paths of keys, the limit.")


def _hops_after(path: Path, schema: DatabaseSchema) -> Iterator[Hop]:
    table = path[-1].end if path else schema.main
    for link in schema.links:
        # The parent of a child is the row that the path has just left.
        if link.table == table and path[-1:] != (Hop(link, down=True),):
            yield Hop(link, down=False)
        if link.parent == table:
            yield Hop(link, down=True)


def _label(hop: Hop, schema: DatabaseSchema) -> str:
    """Name the table, and the key too where another joins the same tables."""
    link, key = hop.link, "+".join(hop.link.columns)
    if link.table == link.parent:
        return f"{hop.end}[{key}]" if hop.down else key
    rivals = sum({other.table, other.parent} == {link.table, link.parent} for other in schema.links)
    return f"{hop.end}[{key}]" if rivals > 1 else hop.end


def _visits(database: Database, start: Reach, hop: Hop, cutoffs: np.ndarray | None) -> np.ndarray:
    join = database.joins[hop.link]
    if not hop.down:
        visits = np.bincount(join.parents + 1, start.visits, join.parent_count + 1)[1:]
    else:
        # Examples that share a parent and a cutoff share the work too.
        shared = 1 if cutoffs is None else len(pd.unique(cutoffs))
        weights = np.minimum(start.visits, shared) if start.is_single else start.visits
        visits = np.append(weights, 0)[join.parents]
    if cutoffs is not None and hop.end in database.times:
        visits = visits * (database.times[hop.end] <= cutoffs.max())
    return visits
