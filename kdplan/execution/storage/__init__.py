"""Saving a result to a folder, and loading it without running any code from the folder.

Saved files name the classes of `storage_types` and `storage_packing` by module, so those two
modules are part of the format, and stand outside this package.
"""

import warnings
from collections.abc import Iterable
from dataclasses import fields, replace
from datetime import datetime
from os import PathLike
from pathlib import Path

from kdplan import __version__
from kdplan.errors import TaskError
from kdplan.execution.result import Result
from kdplan.execution.storage import values
from kdplan.execution.storage.folder import read_model, write_folder
from kdplan.execution.storage_types import StoredResult, StoredTask
from kdplan.planning.constraints import Constraint
from kdplan.planning.graph import Graph
from kdplan.planning.pddl import Pddl, export
from kdplan.planning.pddl_files import signed
from kdplan.planning.task import Task

_TIMES = ("started", "ended")


def save_result(result: Result, directory: str | PathLike[str]) -> list[Path]:
    """Write the model and all that shows it, and return the paths of the files."""
    # Loading needs none of the libraries that these draw and write with.
    from kdplan.execution import plots, record, report, report_text, script
    from kdplan.execution.storage.spreadsheet import to_csv
    from kdplan.workflow.drawing import to_svg

    state = {field.name: getattr(result, field.name) for field in fields(Result)}
    task = _stored_task(result)
    state |= {"task": task, "held_out": None}
    state |= {"plots": plots.plots(result), "versions": record.versions(result)}
    stored = StoredResult(**state)
    views = {
        "report.html": report.to_html(stored),
        "workflow.svg": to_svg(stored.workflow, stored.step_seconds),
        "annotation.ttl": record.to_rdf(stored).serialize(format="turtle"),
        "pipeline.py": script.to_script(stored),
        **(task.pddl() if task else {}),
    }
    for i, output in enumerate(result.outputs, 1):
        if (table := report_text.table_of(output)) is not None:
            name = "output.csv" if len(result.outputs) == 1 else f"output{i}.csv"
            views[name] = to_csv(table)
    model = values.dumps(state | {name: state[name].isoformat() for name in _TIMES})
    place = Path(directory).expanduser()
    summary = {"versions": stored.versions} | report_text.to_data(stored)
    return [place / name for name in write_folder(place, model, views, summary)]


def load_result(directory: str | PathLike[str], *, trusted: Iterable[str | type] = ()) -> Result:
    """Load what `Result.save` wrote. It needs no ontology, and runs no code from the folder.

    Parameters
    ----------
    trusted
        Types that the model may hold, beyond kdplan's fixed list and the classes that this process
        has registered as operators. Name only types whose code you know.
    """
    place = Path(directory).expanduser()
    state = values.loads(read_model(place), trusted, place)
    if (maker := state["versions"]["kdplan"]) != __version__:
        warnings.warn(
            f"{place} was saved by kdplan {maker}, and this is {__version__}, whose operators "
            "may differ. Install that version, or repeat the run.",
            stacklevel=2,
        )
    return StoredResult(**state | {name: datetime.fromisoformat(state[name]) for name in _TIMES})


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
