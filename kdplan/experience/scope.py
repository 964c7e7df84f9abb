"""The runs that a question is about, chosen by the names that users know."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, NamedTuple

import pandas as pd
import sqlalchemy as sa

from kdplan import shapes
from kdplan.data.cells import quote
from kdplan.errors import TaskError, suggest
from kdplan.experience import schema
from kdplan.experience.schema import runs, scores, workflows

Names = str | Iterable[str] | None

_USUAL_METRICS = ("accuracy", "rmse")


class Metric(NamedTuple):
    name: str
    higher_is_better: bool

    @property
    def sign(self) -> int:
        """What to multiply a score by so that more is better."""
        return 1 if self.higher_is_better else -1


def listed(names: Names) -> list[str]:
    """Return one name or several as a list without repeats."""
    return list(dict.fromkeys(map(str, shapes.listed(names))))


def unknown(sort: str, name: str, known: Iterable[str]) -> TaskError:
    """Return the error for a name that the database does not hold."""
    known = sorted(set(known))
    advice = suggest(name, known) or (f" It has {quote(known, 12)}." if known else " It has none.")
    return TaskError(f"The database has no {sort} {name!r}.{advice}")


def among(column: Any, ids: Iterable[int]) -> Any:
    """Test for any number of ids: the engines limit how many values can be bound."""
    return column.in_(sa.bindparam(None, [int(id_) for id_ in ids], literal_execute=True))


class Scope:
    """One state of the database, narrowed to some datasets and learners."""

    def __init__(
        self, connection: sa.Connection, datasets: Names = None, learners: Names = None
    ) -> None:
        self.connection = connection
        self.conditions: list[Any] = []  # On the table `runs`.
        self.dataset_ids = None if datasets is None else self._dataset_ids(listed(datasets))
        self.learners = None if learners is None else listed(learners)
        if self.dataset_ids is not None:
            self.conditions.append(among(runs.c.dataset_id, self.dataset_ids))
        if self.learners is not None:
            self.check("learner", self.learners, workflows.c.learner)
            chosen = sa.select(workflows.c.id).where(workflows.c.learner.in_(self.learners))
            self.conditions.append(runs.c.workflow_id.in_(chosen))

    def frame(self, query: Any, values: Mapping[str, Any] | None = None) -> pd.DataFrame:
        """Return the answer to a query."""
        result = self.connection.execute(query, values)
        return pd.DataFrame(list(map(tuple, result)), columns=list(result.keys()))

    def check(self, sort: str, names: Iterable[str], column: Any, *conditions: Any) -> None:
        """Refuse names that a column does not hold."""
        known = set(self.connection.scalars(sa.select(column).where(*conditions).distinct()))
        for name in map(str, names):
            if name not in known:
                raise unknown(sort, name, known)

    @cached_property
    def datasets(self) -> pd.DataFrame:
        """Every dataset by id, with a `label`: its name, told apart from namesakes."""
        table = self.frame(schema.datasets.select()).set_index("id").astype(str)
        marked = table["name"] + " #" + table["fingerprint"].str[:6]
        table["label"] = marked.where(table["name"].duplicated(keep=False), table["name"])
        return table

    def _dataset_ids(self, names: list[str]) -> list[int]:
        known = self.datasets[["name", "label", "fingerprint"]]
        for name in sorted(set(names) - set(known.to_numpy().ravel())):
            raise unknown("dataset", name, known["label"])
        return known.index[known.isin(names).any(axis=1)].tolist()

    def labelled(self, table: pd.DataFrame) -> pd.DataFrame:
        """Return a table with labels in the place of its column `dataset_id`."""
        labels = table["dataset_id"].map(self.datasets["label"])
        return table.assign(dataset_id=labels).rename(columns={"dataset_id": "dataset"})

    def meta_features(self, *names: str) -> pd.DataFrame:
        """Return these meta-features, or all, with a row for each dataset by id."""
        table = schema.meta_features
        found = self.frame(table.select().where(table.c.name.in_(names) if names else sa.true()))
        wide = found.pivot(index="dataset_id", columns="name", values="value").astype(float)
        ids = self.datasets.index if self.dataset_ids is None else self.dataset_ids
        return wide.reindex(index=ids, columns=names or None).rename_axis(columns=None)

    def metric(self, name: str | None) -> Metric:
        """Return a metric by name: by default accuracy, rmse or the first that the runs have."""
        known = dict[str, bool](self.connection.execute(schema.metrics.select()).all())
        if name is not None and str(name) not in known:
            raise unknown("metric", str(name), known)
        usual = sorted(known, key=lambda each: (each not in _USUAL_METRICS, each))
        for each in usual if name is None else [name]:
            metric = Metric(each, known[each])
            if self.connection.execute(self.scored(metric, runs.c.id).limit(1)).first():
                return metric
        raise TaskError(
            f"No run that was asked about has a score{f' for {name}' if name else ''}. "
            "Record some with run(..., experience=), or ask about more of them."
        )

    def scored(self, metric: Metric, *columns: Any) -> Any:
        """Select from the runs in scope that have a score, joined to it."""
        query = sa.select(*columns).select_from(scores.join(runs))
        return query.where(scores.c.metric == metric.name, *self.conditions)

    def best(self, metric: Metric, by: Any = workflows.c.learner) -> pd.DataFrame:
        """Return by dataset id and learner the mean score of its best workflow, on all the rows.

        A learner that only failed has the worst score, an infinite one. One not tried has NaN.
        """
        keys = runs.c.workflow_id, runs.c.dataset_id
        each = self.scored(metric, *keys, sa.func.avg(scores.c.value).label("mean"))
        each = each.where(~runs.c.sampled).group_by(*keys).subquery()
        pick = sa.func.max if metric.higher_is_better else sa.func.min
        query = sa.select(each.c.dataset_id, by.label("name"), pick(each.c.mean).label("score"))
        query = query.join_from(each, workflows, each.c.workflow_id == workflows.c.id)
        scored = self.frame(query.group_by(each.c.dataset_id, by))
        query = sa.select(runs.c.dataset_id, by.label("name")).join_from(runs, workflows).distinct()
        failed = self.frame(query.where(runs.c.status != "ok", ~runs.c.sampled, *self.conditions))
        failed = failed[failed["dataset_id"].isin(scored["dataset_id"])]
        if len(failed):
            scored = pd.concat([scored, failed.assign(score=-metric.sign * float("inf"))])
        scored = scored.drop_duplicates(["dataset_id", "name"])
        return scored.pivot(index="dataset_id", columns="name", values="score").astype(float)
