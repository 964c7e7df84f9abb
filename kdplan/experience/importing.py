"""Other people's results as runs: ASlib scenarios and LCDB's learning curves."""

from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import Any

from kdplan.data.files import local_path
from kdplan.data.options import Options
from kdplan.data.scenarios import aslib
from kdplan.data.scenarios.columns import Columns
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
    files = aslib.Folder(folder)
    about, results, known = (
        files.description,
        files.runs(),
        files.means(aslib.FEATURES).to_dict("index"),
    )
    scenario, directions, clock = about.name, about.maximize, about.clock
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


def read_lcdb(path: str | PathLike[str]) -> Iterator[Run]:
    """Yield the points of LCDB's mean curves (Mohr et al., 2022).

    A dataset's largest size counts as all of its rows.
    """
    path = local_path(path)
    path = path / _LCDB_CURVES if path.is_dir() else path
    table = Columns(path, Options())
    counts = {name: table.counts(name) for name in ("openmlid", "size_train", "n_runs")}
    curves = table.numbers(["traintime_mean", *_LCDB_SCORES]).assign(
        learner=table.names("learner"), **counts
    )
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
    table = Columns(path, Options())
    features = table.numbers(table.others("openmlid", "Name")).to_dict("records")
    described = zip(table.names("Name"), features, strict=True)
    return dict(zip(table.counts("openmlid"), described, strict=True))


def _outside_data(name: str, identity: tuple[Any, ...], features: dict[str, float]) -> DataRecord:
    """Describe a dataset, adding kdplan's names for OpenML's measures of size."""
    nan = float("nan")
    sizes = {
        "rows": features.get("NumberOfInstances", nan),
        "columns": features.get("NumberOfFeatures", nan) - 1,  # OpenML counts the target.
        "classes": features.get("NumberOfClasses", nan),
    }
    return DataRecord(name=name, fingerprint=digest(*identity), meta_features=sizes | features)
