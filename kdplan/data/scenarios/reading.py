"""From an ASlib folder, or from a table of features and one of results, to a Scenario."""

import os
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from kdplan.data.building import Request
from kdplan.data.cells import quote
from kdplan.data.inference import infer
from kdplan.data.options import Options
from kdplan.data.scenarios import aslib
from kdplan.data.scenarios.columns import Columns, matched
from kdplan.data.scenarios.scenario import Scenario, penalised, without_gaps
from kdplan.data.schema import Schema
from kdplan.errors import DataError


def accepts(source: Any) -> bool:
    """Say whether a source is a scenario's folder, or what was read from one."""
    if not isinstance(source, str | PathLike):
        return isinstance(source, Scenario)
    folder = Path(os.path.expanduser(source))
    stems = aslib.RUNS, aslib.FEATURES
    return os.path.isdir(folder) and any(aslib.find(folder, stem) for stem in stems)


def read(source: Any, request: Request, options: Options) -> Scenario:
    """Return an ASlib scenario."""
    if request.roles or request.drop or request.kinds:
        raise DataError(
            "A scenario names its own measure, features and folds. Leave out target, groups, "
            "time, drop and kinds."
        )
    return source if isinstance(source, Scenario) else aslib.Folder(source, options).scenario()


def read_scenario(
    features: Any,
    performance: Any,
    *,
    instance: str | None = None,
    maximize: bool = False,
    cutoff: float | None = None,
    cost: str | None = None,
    groups: str | None = None,
    **options: Any,
) -> Scenario:
    """Return two tables, each with a row for each problem instance, as a selection scenario.

    Parameters
    ----------
    features, performance
        Files or frames. `performance` has a column for each algorithm.
    instance
        The column that names the instances in both. Without it, two frames are matched by their
        index, and anything else by position.
    maximize
        Whether higher results are better.
    cutoff
        For run times, the limit. A gap, or a time that reaches it, counts as ten times as much.
    cost, groups
        Columns of `features`: what computing them took, in the unit of the results; and the
        family of each instance, which is then never split between training and test.
    options
        Those of `read` that say how files are laid out.

    Examples
    --------
    >>> seconds = {"scan": [1, 2, 30, 80], "index": [5, 5, 6, 7]}
    >>> read_scenario({"rows": [10, 20, 300, 800]}, seconds)
    <Scenario data: 4 instances, 2 algorithms, 1 feature>
    """
    _check_measure(maximize, cutoff, cost)
    layout = Options(**options)
    given, results = (Columns(source, layout, [instance]) for source in (features, performance))
    if shared := [name for name in given.others(instance) if name in results.cells]:
        raise DataError(
            f"Both tables have {quote(shared)}. If that names the instances, pass it as instance=. "
            "Otherwise keep features in one table and results in the other."
        )
    own, instances = _keys((features, performance), (given, results), instance)
    losses = results.numbers(results.others(instance)).set_axis(instances) * (-1 if maximize else 1)
    if cutoff is not None:
        if (losses < 0).any(axis=None):
            raise DataError("A run time is negative. Leave a gap for a run that did not finish.")
        losses[:] = penalised(losses, cutoff)
    losses, gaps = without_gaps(
        matched(losses, instances, "performance", "features"), "performance"
    )

    def in_order(part: Any) -> Any:
        return matched(part.set_axis(own), instances, "features", "performance")

    costs = None if cost is None else given.numbers([cost])[cost]
    if costs is not None and not (costs >= 0).all():
        raise DataError(f"Each instance needs a cost from 0 in {cost!r}. Correct the column.")
    frame, schema, notes = _features(given, given.others(instance, cost, groups), layout)
    return Scenario(
        name=results.name,
        features=in_order(frame),
        schema=schema,
        losses=losses,
        measure="performance",
        maximize=maximize,
        cutoff=cutoff,
        costs=None if costs is None else in_order(costs),
        groups=None if groups is None else in_order(given.names(groups)),
        notes=(*given.notes, *results.notes, *notes, *gaps),
    )


def _check_measure(maximize: Any, cutoff: Any, cost: str | None) -> None:
    if not isinstance(maximize, bool):
        raise DataError(f"maximize must be True or False, not {maximize!r}.")
    if cutoff is not None and not (isinstance(cutoff, Real) and 0 < float(cutoff) < np.inf):
        raise DataError(f"cutoff must be a time above 0, not {cutoff!r}.")
    if maximize and (cutoff is not None or cost is not None):
        raise DataError("cutoff and cost are for results that should be low. Leave them out.")


def _keys(sources: Any, tables: tuple[Columns, Columns], instance: str | None) -> list[pd.Index]:
    """Return what names each row of each table."""
    if instance is not None:
        return [pd.Index(table.names(instance)) for table in tables]
    frames = all(isinstance(source, pd.DataFrame) for source in sources)
    if frames and not sources[0].index.equals(sources[1].index):
        return [source.index for source in sources]
    first, second = (len(table.cells) for table in tables)
    if first != second:
        raise DataError(
            f"features has {first:,} rows and performance {second:,}. Give a row for each "
            "instance in both."
        )
    return [sources[0].index if frames and sources[0].index.is_unique else pd.RangeIndex(first)] * 2


def _features(
    table: Columns, names: list[str], options: Options
) -> tuple[pd.DataFrame, Schema, list[str]]:
    values, columns, notes = {}, [], []
    for name in names:
        read, found = infer(table.cells[name], table.habits)
        notes += found
        if read.column.kind in ("numbers", "categories"):
            values[name] = read.values
            columns.append(read.column)
        else:
            notes.append(f"Left out {name!r}: a selector does not use {read.column.kind}.")
    frame = pd.DataFrame(values, index=table.cells.index)
    return frame, Schema(tuple(columns), options=options), notes
