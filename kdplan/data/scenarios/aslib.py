"""The folders of ASlib, the library of algorithm selection scenarios (Bischl et al., 2016)."""

from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from kdplan.data.cells import quote
from kdplan.data.files import local_path
from kdplan.data.options import Options
from kdplan.data.scenarios.columns import Columns, matched
from kdplan.data.scenarios.description import read_description
from kdplan.data.scenarios.scenario import Scenario, penalised, without_gaps
from kdplan.data.schema import Column, Schema
from kdplan.errors import DataError

RUNS, FEATURES = "algorithm_runs", "feature_values"
_INSTANCE, _REPETITION = "instance_id", "repetition"
_FIXED = {RUNS: ("algorithm", "runstatus"), "cv": ("fold",)}
_STATUSES = ("ok", "timeout", "memout", "not_applicable", "crash", "other")


def find(folder: Path, stem: str) -> Path | None:
    """Return a scenario's file. Beside ASlib's own ARFF, it may be CSV."""
    found = [path for end in ("arff", "csv") if (path := folder / f"{stem}.{end}").is_file()]
    if len(found) > 1:
        raise DataError(f"{folder} has both {stem}.arff and {stem}.csv. Keep only the one meant.")
    return found[0] if found else None


class Folder:
    """The files of one scenario."""

    def __init__(self, path: str | PathLike[str], options: Options | None = None) -> None:
        self.path, self.options = local_path(path), options or Options()
        self.description = read_description(self.path / "description.txt", self.options.encoding)

    def runs(self) -> pd.DataFrame:
        """Return instance_id, algorithm, repetition, runstatus and the measures of each run."""
        table = self._table(RUNS)
        runs = pd.DataFrame({name: table.names(name) for name in (_INSTANCE, "algorithm")})
        if _REPETITION in table.cells:
            runs[_REPETITION] = table.counts(_REPETITION)
        else:
            runs[_REPETITION] = runs.groupby([_INSTANCE, "algorithm"]).cumcount() + 1
        if len(twice := runs[runs.duplicated()]):
            raise DataError(
                f"{table.name} has the run {quote(twice.iloc[0])} twice. Number the repetitions."
            )
        measures = table.numbers(list(self.description.maximize))
        if "runstatus" in table.cells:
            runs["runstatus"] = table.names("runstatus").str.lower()
        else:
            runs["runstatus"] = measures.iloc[:, 0].isna().map({False: "ok", True: "other"})
        if unknown := sorted(set(runs["runstatus"]) - set(_STATUSES)):
            raise DataError(
                f"{table.name} has the runstatus {quote(unknown)}. Use {quote(_STATUSES, 6)}."
            )
        clock = self.description.clock
        if clock and (measures[clock][runs["runstatus"] == "ok"] < 0).any():
            raise DataError(f"{table.name} has a negative {clock}. Mark a failure in runstatus.")
        return pd.concat([runs, measures], axis=1)

    def means(self, stem: str, names: list[str] | None = None) -> pd.DataFrame:
        """Return the mean of each instance's repetitions, in these columns or in all."""
        table = self._table(stem)
        numbers = table.numbers(names or table.others(_INSTANCE, _REPETITION))
        return numbers.groupby(table.names(_INSTANCE), sort=False).mean()

    def scenario(self) -> Scenario:
        """Return the first measure, the features of the default steps, and what those cost."""
        about = self.description
        measure, maximize = next(iter(about.maximize.items()))
        timed = measure == about.clock
        cutoff = about.cutoff if timed else None
        losses, notes = without_gaps(self._losses(measure, maximize, cutoff), RUNS)
        names = list(dict.fromkeys(name for step in about.steps.values() for name in step))
        features = matched(self.means(FEATURES, names), losses.index, FEATURES, RUNS)

        def optional(stem: str, read: Any, counts: bool = True) -> Any:
            there = counts and find(self.path, stem)
            return matched(read(stem), losses.index, stem, RUNS) if there else None

        return Scenario(
            name=about.name,
            features=features,
            schema=Schema(tuple(Column(name, "numbers") for name in features)),
            losses=losses,
            measure=measure,
            maximize=maximize,
            cutoff=cutoff,
            costs=optional("feature_costs", self._costs, timed),
            presolved=optional("feature_runstatus", self._presolved, timed),
            groups=optional("cv", self._folds),
            notes=notes,
            call=("read", self.options.stated()),
        )

    def _table(self, stem: str) -> Columns:
        if (path := find(self.path, stem)) is None:
            raise DataError(f"{self.path} lacks {stem}.arff, which a scenario needs. Add it.")
        fixed = (_INSTANCE, _REPETITION, *_FIXED.get(stem, ()))
        return Columns(
            path, self.options, [*fixed, *(self.description.maximize if stem == RUNS else ())]
        )

    def _losses(self, measure: str, maximize: bool, cutoff: float | None) -> pd.DataFrame:
        runs = self.runs()
        if len(blank := runs[runs[measure].isna() & (runs["runstatus"] == "ok")]):
            raise DataError(
                f"In {RUNS}, the run {quote(blank.iloc[0, :2])} is ok but has no {measure}. "
                "Give the number, or another runstatus."
            )
        loss = runs[measure].where(runs["runstatus"] == "ok") * (-1 if maximize else 1)
        if cutoff is not None:
            loss[:] = penalised(loss, cutoff)
        pairs = loss.groupby([runs[_INSTANCE], runs["algorithm"]])
        algorithms, tried = set(runs["algorithm"]), runs.groupby(_INSTANCE)["algorithm"]
        if (lacking := tried.nunique() < len(algorithms)).any():
            instance = lacking.idxmax()
            algorithm = min(algorithms - set(tried.get_group(instance)))
            raise DataError(
                f"{RUNS} has no run of {algorithm!r} on {instance!r}. Give a row for each "
                "algorithm on each instance, with a runstatus other than ok if it has no result."
            )
        return pairs.mean(skipna=False).unstack()

    def _costs(self, stem: str) -> pd.Series:
        costs = self.means(stem, list(self.description.steps))
        if (costs < 0).any(axis=None):
            raise DataError(f"{stem} has a negative cost. Write ? for a step that did not run.")
        return costs.sum(axis=1)

    def _presolved(self, stem: str) -> pd.Series:
        table = self._table(stem)
        steps = self.description.steps or table.others(_INSTANCE, _REPETITION)
        solved = pd.DataFrame({step: table.names(step).str.lower() for step in steps}, dtype="str")
        return solved.eq("presolved").any(axis=1).groupby(table.names(_INSTANCE)).all()

    def _folds(self, stem: str) -> pd.Series:
        """Return the folds of the first repetition."""
        table = self._table(stem)
        folds = table.counts("fold").set_axis(table.names(_INSTANCE))
        if _REPETITION not in table.cells:
            return folds
        repetitions = table.counts(_REPETITION).to_numpy()
        return folds[repetitions == repetitions.min(initial=2**62)]
