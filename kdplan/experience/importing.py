"""Other people's results as runs: ASlib scenarios and LCDB's learning curves."""

from collections.abc import Iterator, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from kdplan.data.cells import quote
from kdplan.data.files import local_path, read_text
from kdplan.data.habits import Habits
from kdplan.data.inference import infer
from kdplan.data.options import Options
from kdplan.data.sources import load
from kdplan.errors import DataError
from kdplan.experience.data import DataRecord
from kdplan.experience.records import Run, Setup, Status, current_user, digest

_ASLIB_STATUS: dict[str, Status] = {"ok": "ok", "timeout": "timeout", "memout": "died"}
_LCDB_CURVES = "accuracy_mean_curves.csv.gz"
_LCDB_SCORES = {
    "score_test_mean": "accuracy",
    "score_test_std": "accuracy_std",
    "score_valid_mean": "valid_accuracy",
    "score_valid_std": "valid_accuracy_std",
    "score_train_mean": "train_accuracy",
}
_LCDB_DIRECTIONS = {name: not name.endswith("std") for name in _LCDB_SCORES.values()}


def read_aslib(folder: str | PathLike[str]) -> Iterator[Run]:
    """Yield the runs of an ASlib scenario (Bischl et al., 2016). An instance is a dataset."""
    folder = local_path(folder)
    scenario, directions, clock = _aslib_description(folder / "description.txt")
    names = ["instance_id", "algorithm", "runstatus"]
    results = _table(folder / "algorithm_runs.arff", names, ["repetition"], list(directions))
    values = _table(folder / "feature_values.arff", ["instance_id"], ["repetition"])
    features = values.drop(columns="repetition").groupby("instance_id").mean(numeric_only=True)
    known = features.to_dict("index")
    datasets = {
        name: _outside_data(name, ("ASlib", scenario, name), known.get(name, {}))
        for name in results["instance_id"].unique()
    }
    user = current_user()
    for row in results.to_dict("records"):
        status = _ASLIB_STATUS.get(row["runstatus"], "error")
        data, seed = datasets[row["instance_id"]], int(row["repetition"])
        yield Run(
            setup=Setup(data=data, workflow=row["algorithm"], seed=seed, versions={}),
            validation=f"ASlib {scenario}",
            status=status,
            error="" if status == "ok" else row["runstatus"],
            scores={name: row[name] for name in directions},
            seconds=row[clock] if clock else None,
            higher_is_better=directions,
            user=user,
        )


def _aslib_description(path: Path) -> tuple[str, dict[str, bool], str | None]:
    """Return a scenario's name, whether each measure is to be high, and the one that is a time."""
    text = read_text(path, None)
    try:
        stated = yaml.safe_load(text)
        measures, highs, kinds = (
            value if isinstance(value := stated[key], list) else [value]
            for key in ("performance_measures", "maximize", "performance_type")
        )
        if not all(isinstance(high, bool) for high in highs):
            raise ValueError("maximize must be true or false")
        clocks = (name for name, kind in zip(measures, kinds, strict=True) if kind == "runtime")
        return (
            str(stated["scenario_id"]),
            dict(zip(measures, highs, strict=True)),
            next(clocks, None),
        )
    except (yaml.YAMLError, KeyError, TypeError, ValueError) as error:
        raise DataError(
            f"{path} does not describe an ASlib scenario ({type(error).__name__}: {error}). It "
            "must be YAML with scenario_id, performance_measures, maximize and performance_type."
        ) from error


def read_lcdb(path: str | PathLike[str]) -> Iterator[Run]:
    """Yield the points of LCDB's mean curves (Mohr et al., 2022).

    A dataset's largest size counts as all of its rows.
    """
    path = local_path(path)
    path = path / _LCDB_CURVES if path.is_dir() else path
    counts, measures = ["openmlid", "size_train", "n_runs"], ["traintime_mean", *_LCDB_SCORES]
    curves = _table(path, ["learner"], counts, measures)
    if curves.duplicated(["openmlid", "learner", "size_train"]).any():
        raise DataError(f"{path.name} repeats a point of a curve. Give one mean for each size.")
    curves["largest"] = curves.groupby("openmlid")["size_train"].transform("max")
    described = _lcdb_descriptions(path.with_name("datasets.csv"))
    datasets = {}
    for number in map(int, curves["openmlid"].unique()):
        name, features = described.get(number, ("OpenML", {}))
        datasets[number] = _outside_data(f"{name} ({number})", ("OpenML", number), features)
    user = current_user()
    for row in curves.to_dict("records"):
        data, size = datasets[row["openmlid"]], int(row["size_train"])
        sample = size if size < row["largest"] else None
        yield Run(
            setup=Setup(data=data, workflow=row["learner"], sample=sample, versions={}),
            goal="Classifier",
            validation="LCDB",
            scores={metric: row[column] for column, metric in _LCDB_SCORES.items()},
            fold_count=row["n_runs"],
            train_rows=size,
            seconds=row["traintime_mean"] * row["n_runs"],
            higher_is_better=_LCDB_DIRECTIONS,
            user=user,
        )


def _lcdb_descriptions(path: Path) -> dict[int, tuple[str, dict[str, float]]]:
    if not path.exists():
        return {}
    table = _table(path, ["Name"], ["openmlid"]).set_index("openmlid")
    names = table.pop("Name")
    return {
        n: (name, row)
        for (n, name), row in zip(names.items(), table.to_dict("records"), strict=True)
    }


def _outside_data(name: str, identity: tuple[Any, ...], features: dict[str, float]) -> DataRecord:
    """Describe a dataset, adding kdplan's names for OpenML's measures of size."""
    nan = float("nan")
    sizes = {
        "rows": features.get("NumberOfInstances", nan),
        "columns": features.get("NumberOfFeatures", nan) - 1,  # OpenML counts the target.
        "classes": features.get("NumberOfClasses", nan),
    }
    return DataRecord(name=name, fingerprint=digest(*identity), meta_features=sizes | features)


def _table(
    path: Path, names: Sequence[str], counts: Sequence[str], measures: Sequence[str] | None = None
) -> pd.DataFrame:
    """Read columns of names, counts and measures (by default all others), which may have gaps."""
    source = load(path, Options())
    cells, habits = source.cells, Habits(source, Options())
    if missing := [name for name in (*names, *counts, *(measures or ())) if name not in cells]:
        raise DataError(
            f"{path.name} has no column {quote(missing)}. Check that it is the file meant."
        )
    columns = {name: cells[name].astype("str").str.strip() for name in names}
    for name in (*counts, *(measures or cells.columns.difference([*names, *counts]))):
        numbers, _ = infer(cells[name], habits, "numbers")
        if numbers.unread:
            raise DataError(
                f"Column {name!r} of {path.name} holds {quote(numbers.unread)}. Write numbers."
            )
        columns[name] = numbers.values
    table = pd.DataFrame(columns)
    for name in (*names, *counts):
        if not (table[name] % 1 == 0 if name in counts else table[name].str.len() > 0).all():
            wanted = "a whole number" if name in counts else "a name"
            raise DataError(
                f"Each row of {path.name} needs {wanted} in {name!r}. Correct the file."
            )
    return table.astype(dict.fromkeys(counts, "int64"))
