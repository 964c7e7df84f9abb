"""The experiment database, as users meet it.

What only some calls need, such as rdflib or scikit-learn's trees, is imported by those calls.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from numbers import Integral
from os import PathLike
from typing import TYPE_CHECKING, Any, Self

import pandas as pd
import sqlalchemy as sa

from kdplan.display.words import printable
from kdplan.errors import TaskError
from kdplan.experience import listing, runtime, schema, storing
from kdplan.experience.address import to_pickle
from kdplan.experience.connection import Database
from kdplan.experience.data import features_of, size_of
from kdplan.experience.inserting import write
from kdplan.experience.records import Run, Setup, current_user
from kdplan.experience.rows import in_utc
from kdplan.experience.scope import Names, Scope
from kdplan.metalearning.history import History, Situation
from kdplan.ontology.load import or_bundled
from kdplan.workflow.dag import Workflow

if TYPE_CHECKING:
    import rdflib

    from kdplan.experience.analyses.analysis import Analysis
    from kdplan.ontology.ontology import Ontology

Place = str | PathLike[str]


class Experience:
    """A database of runs: a SQLite file, or a PostgreSQL database given by its URL.

    A new file or an empty database is set up, unless `create` is false. In every method,
    `datasets` and `learners` take one name or several, and `metric` is by default accuracy or rmse.
    """

    def __init__(self, place: "Place | Experience", *, create: bool = True) -> None:
        if isinstance(place, Experience):
            self._database: Database = place._database
        else:
            self._database = Database(place, create=create)

    def __repr__(self) -> str:
        return f"Experience({self._database.name!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        return Experience, (self.address,)

    @property
    def address(self) -> str:
        """Where the database is. It is shown and pickled without its password."""
        return to_pickle(self._database.url)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Let go of the connections. Later use opens new ones."""
        self._database.close()

    @contextmanager
    def _scope(self, datasets: Names = None, learners: Names = None) -> Iterator[Scope]:
        with self._database.transaction() as connection:
            yield Scope(connection, datasets, learners)

    def record(self, *runs: Run) -> None:
        """Store runs, all or none. A setup's first run stays, unless it failed and this did not."""
        if not all(isinstance(run, Run) for run in runs):
            raise TaskError("record takes Runs. To record a result, use run(..., experience=).")
        with self._database.transaction(write=True) as connection:
            storing.add(connection, runs)

    def find(self, setup: Setup) -> Run | None:
        """Return the recorded run of a setup, if there is one."""
        if not isinstance(setup, Setup):
            raise TaskError("find takes a Setup. To look runs up, use runs() or compare().")
        with self._database.transaction() as connection:
            return storing.find(connection, setup)

    def rate(self, run: str, rating: int, comment: str = "", *, user: str | None = None) -> None:
        """Give feedback on a run, from 1 (useless) to 5. A user's latest word stands."""
        if not isinstance(rating, Integral) or isinstance(rating, bool) or not 1 <= rating <= 5:
            raise TaskError(f"A rating is a whole number from 1 to 5, not {rating!r}.")
        lines = "\n".join(map(printable, str(comment).splitlines()))
        said = printable(_user(user)), int(rating), lines, in_utc(datetime.now(UTC))
        with self._database.transaction(write=True) as connection:
            row = listing.one_run(connection, run).id, *said
            write(connection, [(schema.feedback, row)])

    def merge(self, other: "Place | Experience") -> int:
        """Add what another database holds and this one lacks. Return the number of new runs."""
        source = Experience(other, create=False)._database
        with source.transaction() as reading:
            return self._grown_by(lambda connection: storing.copy(reading, connection))

    def import_aslib(self, folder: Place) -> int:
        """Add the results of an ASlib scenario. Return the number of new runs."""
        from kdplan.experience.importing import read_aslib

        return self._grown_by(lambda connection: storing.add(connection, read_aslib(folder)))

    def import_lcdb(self, path: Place) -> int:
        """Add LCDB's mean learning curves, from their file or its folder. Return how many runs."""
        from kdplan.experience.importing import read_lcdb

        return self._grown_by(lambda connection: storing.add(connection, read_lcdb(path)))

    def _grown_by(self, grow: Callable[[sa.Connection], None]) -> int:
        count = sa.select(sa.func.count()).select_from(schema.runs)
        with self._database.transaction(write=True) as connection:
            before = connection.execute(count).scalar_one()
            grow(connection)
            self._database.survey(connection)
            return connection.execute(count).scalar_one() - before

    def query(self, sql: str, **values: Any) -> pd.DataFrame:
        """Answer one SQL query, which can only read. `:name` in it stands for a keyword's value."""
        with self._database.transaction() as connection, self._database.guarded(connection):
            return Scope(connection).frame(sa.text(str(sql)), values)

    def runs(
        self, *, datasets: Names = None, learners: Names = None, limit: int | None = None
    ) -> pd.DataFrame:
        """Return the runs, newest first, with a column for each metric."""
        with self._scope(datasets, learners) as scope:
            return listing.list_runs(scope, limit)

    def compare(self, *runs: str) -> pd.DataFrame:
        """Return some runs side by side: their scores, parameters, versions and ratings."""
        with self._scope() as scope:
            return listing.side_by_side(scope, runs)

    def datasets(self) -> pd.DataFrame:
        """Return the datasets, with a column for each meta-feature."""
        with self._scope() as scope:
            return listing.list_datasets(scope)

    def workflow(self, run: str, *, ontology: "Ontology | None" = None) -> Workflow:
        """Return the abstract workflow of a run. `compare` gives its parameters."""
        with self._database.transaction() as connection:
            return listing.planned(connection, run, or_bundled(ontology))

    def to_rdf(self, *, datasets: Names = None, learners: Names = None) -> "rdflib.Graph":
        """Return the runs as a graph for SPARQL."""
        from kdplan.experience.rdf import to_rdf

        with self._scope(datasets, learners) as scope:
            return to_rdf(scope)

    def ranks(
        self,
        metric: str | None = None,
        *,
        datasets: Names = None,
        learners: Names = None,
        by: str = "learner",
        alpha: float = 0.05,
    ) -> "Analysis":
        """Rank learners by their best workflow on each dataset, and test the differences."""
        from kdplan.experience.analyses.ranks import average_ranks

        with self._scope(datasets, learners) as scope:
            return average_ranks(scope, scope.metric(metric), by, alpha)

    def parameter_effect(
        self, algorithm: str, parameter: str, metric: str | None = None, *, datasets: Names = None
    ) -> "Analysis":
        """Show on each dataset the mean score for each value of a parameter."""
        from kdplan.experience.analyses.effects import parameter_effect

        with self._scope(datasets) as scope:
            return parameter_effect(scope, scope.metric(metric), algorithm, parameter)

    def preprocessing_effect(
        self,
        step: str,
        metric: str | None = None,
        *,
        instead_of: str | None = None,
        datasets: Names = None,
        learners: Names = None,
    ) -> "Analysis":
        """Compare workflows that differ only in having a step, or in having it for another."""
        from kdplan.experience.analyses.effects import step_effect

        with self._scope(datasets, learners) as scope:
            return step_effect(scope, scope.metric(metric), step, instead_of)

    def learning_curves(
        self, dataset: str | None = None, metric: str | None = None, *, learners: Names = None
    ) -> "Analysis":
        """Show each workflow's score against the number of training rows."""
        from kdplan.experience.analyses.sizes import learning_curves

        with self._scope(dataset, learners) as scope:
            return learning_curves(scope, scope.metric(metric))

    def bias_variance(self, *, datasets: Names = None, learners: Names = None) -> "Analysis":
        """Show the share of each learner's error that is bias, against the dataset's size."""
        from kdplan.experience.analyses.sizes import bias_variance

        with self._scope(datasets, learners) as scope:
            return bias_variance(scope)

    def when_beats(
        self,
        a: str,
        b: str,
        metric: str | None = None,
        *,
        margin: float = 0.01,
        depth: int = 3,
        datasets: Names = None,
    ) -> "Analysis":
        """Learn from meta-features when learner `a` beats `b` by over `margin` of the score."""
        from kdplan.experience.analyses.meta_tree import meta_tree

        with self._scope(datasets, [a, b]) as scope:
            return meta_tree(scope, scope.metric(metric), a, b, margin, depth)

    def history(
        self,
        metric: str,
        *,
        goal: str | None = None,
        datasets: Names = None,
        ontology: "Ontology | None" = None,
    ) -> History:
        """Return the losses of designs by dataset fingerprint, from runs on all the rows.

        Ensembles are left out. Where a high score is good, the loss is 1 minus the score.
        """
        from kdplan.experience.history import history

        with self._scope(datasets) as scope:
            return history(scope, metric, goal, or_bundled(ontology))

    def run_times(self, data: Any, *, datasets: Names = None) -> pd.DataFrame:
        """Estimate each algorithm's seconds on some data, or on a size such as (5000, 20)."""
        with self._scope(datasets) as scope:
            return runtime.estimates(runtime.timings(scope), *size_of(data)).drop(columns="iri")

    def costs(
        self,
        data: Any,
        goal: str | None = None,
        *,
        metric: str | None = None,
        prefer: str | None = None,
        user: str | None = None,
        datasets: Names = None,
        ontology: "Ontology | None" = None,
    ) -> dict[Any, int]:
        """Return costs for `Task(costs=...)`, learned from the runs.

        With a goal, the cheapest workflows are like those that did well on similar data, as judged
        by `metric`, by ratings, and by users like `user`. `prefer` is "speed" or "readable".
        With no goal, time alone counts: the cheapest workflows are the quickest.
        """
        ontology = or_bundled(ontology)
        if goal is None and (metric or prefer or user):
            raise TaskError("metric, prefer and user need a goal too, such as 'Classifier'.")
        with self._scope(datasets) as scope:
            if goal is not None:
                from kdplan.experience.transitions import learned_costs

                asked = goal, metric, prefer, _user(user)
                return learned_costs(scope, Situation(features_of(data)), *asked, ontology)
            timed = runtime.timings(scope)
        estimated = runtime.estimates(timed, *size_of(data))
        return runtime.as_costs(timed, estimated, ontology.catalogue.algorithms)


def _user(name: str | None) -> str:
    return current_user() if name is None else str(name)
