"""Saving a result to a folder, and loading it without running any code from the folder.

Saved files name the classes of this package by module, so those names are part of the format.
Reports need `stored` too, so skops, which is slow to import, waits for its use.
"""

import logging
import warnings
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import fields, replace
from datetime import datetime
from importlib.metadata import version
from os import PathLike
from os.path import expanduser
from pathlib import Path
from typing import Any

from kdplan import __version__
from kdplan.errors import StorageError, TaskError
from kdplan.execution.result import Result
from kdplan.execution.storage.folder import read_model, write_folder
from kdplan.execution.storage.stored import StoredResult, StoredTask
from kdplan.planning.constraints import Constraint
from kdplan.planning.graph import Graph
from kdplan.planning.pddl.export import Pddl, export
from kdplan.planning.pddl.files import signed
from kdplan.planning.task import Task

_TIMES = ("started", "ended")
_LIBRARIES = ("scikit-learn", "lightgbm", "numpy", "pandas", "scipy")


def save_result(result: Result, directory: str | PathLike[str]) -> list[Path]:
    """Write the model and all that shows it, and return the paths of the files."""
    # Loading needs none of the libraries that these draw and write with.
    from kdplan.execution import plots, record, report, report_data, script
    from kdplan.execution.storage import probes, values
    from kdplan.execution.storage.spreadsheet import to_csv
    from kdplan.workflow.drawing import to_svg

    state = {field.name: getattr(result, field.name) for field in fields(Result)}
    task = _stored_task(result)
    state |= {"task": task, "held_out": None}
    state |= {"plots": plots.plots(result), "versions": record.versions(result)}
    # A loaded result keeps the answers that its models first gave.
    state["probes"] = getattr(result, "probes", None) or (*map(probes.make_probe, result.outputs),)
    stored = StoredResult(**state)
    views = {
        "report.html": report.to_html(stored),
        "annotation.ttl": record.to_rdf(stored).serialize(format="turtle"),
        "pipeline.py": script.to_script(stored),
        **(task.pddl() if task else {}),
    }
    try:
        views["workflow.svg"] = to_svg(stored.workflow, stored.step_seconds)
    except StorageError as error:  # Graphviz cannot start here, which must not cost the model.
        logging.getLogger("kdplan").warning("workflow.svg is left out. %s", error)
    for i, output in enumerate(result.outputs, 1):
        if (table := report_data.table_of(output)) is not None:
            name = "output.csv" if len(result.outputs) == 1 else f"output{i}.csv"
            views[name] = to_csv(table)
    model = values.dumps(state | {name: state[name].isoformat() for name in _TIMES})
    place = _folder(directory)
    summary = {"versions": stored.versions} | report_data.to_data(stored)
    return [place / name for name in write_folder(place, model, views, summary)]


def load_result(
    directory: str | PathLike[str], *, trusted: Iterable[str | type] = (), verify: bool = True
) -> Result:
    """Load what `Result.save` wrote. It needs no ontology, and runs no code from the folder.

    Parameters
    ----------
    trusted
        Types that the model may hold, beyond kdplan's fixed list and the classes that this process
        has registered as operators. Name only types whose code you know.
    verify
        Under other versions of kdplan or its libraries, refuse a model that no longer predicts as
        it did. Pass False to read the scores and the report of such a result.
    """
    from sklearn.exceptions import InconsistentVersionWarning

    from kdplan.execution.storage import values

    place = _folder(directory)
    with warnings.catch_warnings(action="ignore", category=InconsistentVersionWarning):
        result = _result(values.loads(read_model(place), trusted, place), place)
    if verify:
        _verify(result, place)
    return result


def _folder(directory: Any) -> Path:
    if not isinstance(directory, str | PathLike) or "\0" in str(directory):
        raise StorageError(f"{directory!r:.80} is no path. Give the path of the result's folder.")
    return Path(expanduser(directory))


def current_versions() -> dict[str, str]:
    """Return the versions of kdplan and of the libraries that a model's predictions depend on."""
    return {"kdplan": __version__} | {library: version(library) for library in _LIBRARIES}


def _result(state: Any, place: Path) -> StoredResult:
    match state:
        case {"outputs": tuple(outputs), "probes": tuple(probes), "versions": dict()}:
            with suppress(KeyError, TypeError, ValueError):  # Parts are missing, or unknown.
                times = {name: datetime.fromisoformat(state[name]) for name in _TIMES}
                if len(outputs) == len(probes):
                    return StoredResult(**state | times)
    raise StorageError(
        f"The model file in {place} does not hold a result. Restore the folder from a copy, or "
        "repeat the run."
    )


def _verify(result: StoredResult, place: Path) -> None:
    """Other versions often load a model without complaint, so its predictions are the test."""
    now = current_versions()
    then = [f"{name}=={old}" for name, old in result.versions.items() if now.get(name, old) != old]
    if not then:
        return
    from kdplan.execution.storage.probes import Probe, disagreement

    remedy = f"Install {' '.join(then)}, which it was saved with, or repeat the run."
    for output, probe in zip(result.outputs, result.probes, strict=True):
        if not isinstance(probe, Probe):
            if hasattr(output, "predict"):
                warnings.warn(
                    f"A model in {place} cannot be tested, and may predict differently under the "
                    f"installed versions. {remedy}",
                    stacklevel=3,
                )
        elif cause := disagreement(output, probe):
            raise StorageError(
                f"The model in {place} has changed under the installed versions: {cause}. {remedy} "
                "To read only its scores and report: load_result(..., verify=False)."
            )


def _stored_task(result: Result) -> StoredTask | None:
    task = result.task
    if task is None or isinstance(task, StoredTask):
        return task
    stored = StoredTask(task.inputs, task.goals, tuple(map(str, task.constraints)))
    # STRIPS cannot state every constraint, so the export has those that it can, and names the rest.
    stated = [each for each in task.constraints if _pddl(task, [each])]
    if (pddl := _pddl(task, stated)) is None:
        return stored
    left_out = [each for each in task.constraints if each not in stated]
    heading = "".join(f"; Not stated here: the constraint {str(each)!a}.\n" for each in left_out)
    return stored._replace(domain=pddl.domain, problem=signed(heading + pddl.problem))


def _pddl(task: Task, constraints: Iterable[Constraint]) -> Pddl | None:
    try:
        return export(Graph(replace(task.problem, constraints=tuple(constraints))))
    except TaskError:
        return None
