"""Write runs, read one back, and copy a database into another."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC
from itertools import islice
from typing import Any

import sqlalchemy as sa

from kdplan.experience import schema
from kdplan.experience.inserting import write
from kdplan.experience.privacy import unseal
from kdplan.experience.records import Fold, Run, Setup
from kdplan.experience.rows import id_of, rows_of

_BATCH = 5_000

# Scores are kept by metric first. Naming every metric lets a search by run use that order.
ANY_METRIC = schema.scores.c.metric.in_(sa.select(schema.metrics.c.name))


def add(connection: sa.Connection, runs: Iterable[Run]) -> None:
    """Insert runs, a batch at a time."""
    waiting, stored = iter(runs), set[Any]()
    while batch := list(islice(waiting, _BATCH)):
        write(connection, (row for run in batch for row in rows_of(run, stored)))


def copy(source: sa.Connection, target: sa.Connection) -> None:
    """Add to one database what only another holds."""
    for table in schema.CONTENT:
        query = table.select().order_by(*table.primary_key)
        batch = 20 if table is schema.sealed else _BATCH
        for rows in source.execute(query.execution_options(yield_per=batch)).partitions():
            write(target, ((table, tuple(row)) for row in rows))


def find(connection: sa.Connection, setup: Setup) -> Run | None:
    """Return the recorded run of a setup, if there is one."""
    runs, id_ = schema.runs, id_of(setup.key)
    query = sa.select(runs, schema.tasks.c.goal).join(schema.tasks)
    row = connection.execute(query.where(runs.c.id == id_, runs.c.key == setup.key)).first()
    if row is None:
        return None

    def details(table: sa.Table, *conditions: Any) -> Any:
        query = table.select().where(table.c.run_id == id_, *conditions)
        return connection.execute(query.order_by(*table.primary_key)).all()

    by_fold: dict[int, dict[str, float]] = defaultdict(dict)
    for score in details(schema.fold_scores):
        by_fold[score.fold][score.metric] = score.value
    private = {"error": row.error or ""}
    for sealed in details(schema.sealed, schema.sealed.c.status == row.status):
        private = unseal(sealed.content, setup.data.secret) if setup.data.secret else private
    return Run(
        setup=setup,
        goal=row.goal,
        validation=row.validation,
        status=row.status,
        scores={score.metric: score.value for score in details(schema.scores, ANY_METRIC)},
        folds=tuple(
            Fold(by_fold[fold.fold], fold.seconds, fold.train_rows, fold.test_rows)
            for fold in details(schema.folds)
        ),
        fold_count=row.folds,
        train_rows=row.train_rows,
        seconds=row.seconds,
        step_seconds=tuple(step.seconds for step in details(schema.step_times)),
        user=row.user_name,
        finished=row.finished.replace(tzinfo=UTC),
        **private,  # type: ignore[arg-type]
    )
