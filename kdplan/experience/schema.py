"""The tables. docs/experience.md describes them for plain SQL.

An id is 63 bits of a hash of what the row stands for. Writers therefore need not agree on numbers,
and recording a thing twice, or merging two databases, is an insert that skips what is there.
"""

from collections.abc import Callable
from typing import Any

import sqlalchemy as sa
from sqlalchemy import BigInteger, Boolean, Column, Double, Integer, Text

metadata = sa.MetaData()

# MIGRATIONS[n - 1] takes a database from version n to n + 1, inside the caller's transaction.
MIGRATIONS: list[Callable[[sa.Connection], None]] = []


def current_version() -> int:
    return len(MIGRATIONS) + 1


def _id() -> Column:
    # In SQLite only INTEGER makes the key the row's own address.
    kind = BigInteger().with_variant(Integer, "sqlite")
    return Column("id", kind, primary_key=True, autoincrement=False)


def _link(table: str, *, key: bool = False) -> Column:
    target = sa.ForeignKey(f"{table}s.id", ondelete="CASCADE")
    return Column(f"{table}_id", BigInteger, target, primary_key=key, nullable=False)


def _key(name: str, kind: Any) -> Column:
    return Column(name, kind, primary_key=True, autoincrement=False)


def _need(name: str, kind: Any) -> Column:
    return Column(name, kind, nullable=False)


def _details(name: str, *columns: Column) -> sa.Table:
    return sa.Table(name, metadata, *columns, sqlite_with_rowid=False)


version = sa.Table("kdplan_schema", metadata, _need("version", Integer))

datasets = sa.Table("datasets", metadata, _id(), _need("fingerprint", Text), _need("name", Text))
meta_features = _details(
    "meta_features", _link("dataset", key=True), _key("name", Text), _need("value", Double)
)
tasks = sa.Table(
    "tasks",
    metadata,
    _id(),
    _link("dataset"),
    _need("inputs", Text),
    _need("goal", Text),
    Column("target", Text),
)
workflows = sa.Table(
    "workflows",
    metadata,
    _id(),
    _need("learner", Text),
    _need("name", Text),
    _need("signature", BigInteger),
)
plans = sa.Table("plans", metadata, _link("workflow", key=True), _need("plan", Text))
steps = _details(
    "steps",
    _link("workflow", key=True),
    _key("step", Integer),
    _need("algorithm", Text),
    Column("iri", Text),
    Column("operator", Text),
    _need("role", Text),
    _need("signature", BigInteger),
)
edges = _details(
    "edges",
    _link("workflow", key=True),
    _key("step", Integer),
    _key("port", Integer),
    _need("source_step", Integer),
    _need("source_port", Integer),
)
parameters = _details(
    "parameters",
    _link("workflow", key=True),
    _key("step", Integer),
    _key("name", Text),
    _need("value", Text),
    Column("number", Double),
)
environments = sa.Table("environments", metadata, _id())
versions = _details(
    "versions", _link("environment", key=True), _key("library", Text), _need("version", Text)
)
metrics = _details("metrics", _key("name", Text), _need("higher_is_better", Boolean))
runs = sa.Table(
    "runs",
    metadata,
    _id(),
    _need("key", Text),
    _link("dataset"),
    _link("task"),
    _link("workflow"),
    _link("environment"),
    _need("status", Text),
    _need("sampled", Boolean),
    Column("train_rows", BigInteger),
    _need("folds", Integer),
    Column("seconds", Double),
    _need("seed", BigInteger),
    _need("validation", Text),
    _need("user_name", Text),
    _need("finished", sa.DateTime),
    Column("error", Text),
)
scores = _details("scores", _key("metric", Text), _link("run", key=True), _need("value", Double))
folds = _details(
    "folds",
    _link("run", key=True),
    _key("fold", Integer),
    Column("seconds", Double),
    Column("train_rows", BigInteger),
    Column("test_rows", BigInteger),
)
fold_scores = _details(
    "fold_scores",
    _link("run", key=True),
    _key("fold", Integer),
    _key("metric", Text),
    _need("value", Double),
)
step_times = _details(
    "step_times", _link("run", key=True), _key("step", Integer), _need("seconds", Double)
)
sealed = sa.Table(
    "sealed",
    metadata,
    _link("run", key=True),
    _key("status", Text),
    _need("content", sa.LargeBinary),
)
feedback = _details(
    "feedback",
    _link("run", key=True),
    _key("user_name", Text),
    _need("rating", Integer),
    _need("comment", Text),
    _need("given", sa.DateTime),
)

# Parents first. Every writer goes in this order, so none can deadlock with another.
CONTENT = tuple(table for table in metadata.sorted_tables if table is not version)
