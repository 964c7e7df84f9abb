"""Run a goal or a workflow on data."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from functools import partial
from itertools import islice, product
from numbers import Integral
from typing import Any

from joblib import effective_n_jobs

from kdplan.errors import BindingError, NoWorkflowError, TaskError
from kdplan.execution.binding import bind, has_operator, is_concrete, unused_settings
from kdplan.execution.inputs import SUPERVISED, check_target, read_inputs, read_inputs_for, summary
from kdplan.execution.job import Job
from kdplan.execution.metrics import check_metric
from kdplan.execution.program import PREDICTIVE, compile_program
from kdplan.execution.result import Result
from kdplan.expressions import KD
from kdplan.knowledge import Described
from kdplan.ontology.load import load_ontology
from kdplan.ontology.ontology import Ontology
from kdplan.operators.base import Context
from kdplan.planning.task import Task
from kdplan.planning.validator import check_wiring
from kdplan.search.suitability import ranked
from kdplan.search.trials import Contest, Trial
from kdplan.workflow.dag import Workflow

FEW = 4


def run(
    data: Any,
    goal: str | Sequence[str] | Workflow,
    *,
    target: Any = None,
    groups: Any = None,
    time: Any = None,
    metric: str | None = None,
    folds: int | None = None,
    max_evaluations: int | None = None,
    ontology: Ontology | None = None,
    use: Sequence[str] = (),
    avoid: Sequence[str] = (),
    operators: Mapping[str, str] | None = None,
    parameters: Mapping[str, Any] | None = None,
    n_jobs: int | None = None,
    random_state: int = 0,
    progress: bool | None = None,
) -> Result:
    """Make what the goal asks for from the data, and say how good it is.

    For a predictive goal, a few workflows that suit the data are cross-validated, and the best
    is fitted on all of it. For any other goal, the most suitable workflow is run.

    Parameters
    ----------
    data
        Whatever `read` takes or returns, a `Given` value of your own, or a list of these.
    goal
        A class of knowledge such as "Classifier", a list of them, or a workflow.
    target, groups, time
        The name of a column, or one value for each row. No group is split between training and
        test; with a time, each fold is tested on rows later than those it was trained on.
    metric
        The score that picks the winner: by default log_loss, or rmse.
    folds
        By default 5, and 3 from 20,000 rows. With 0, the most suitable workflow is only fitted.
    max_evaluations
        How many workflows to cross-validate. By default up to four that work in different ways.
    ontology, use, avoid
        As for `Task`.
    operators, parameters
        As for `instantiate`.
    n_jobs
        How many cores to use: one by default, and all with -1. It does not change the result.
    progress
        Whether to show a progress bar. By default long work does, in a terminal or a notebook.

    Examples
    --------
    >>> rows = [{"hours": h % 10, "passed": h % 10 > 4} for h in range(40)]
    >>> result = run(rows, "Classifier", target="passed", max_evaluations=1)
    >>> result.output.predict([{"hours": 1}, {"hours": 8}]).tolist()
    [False, True]
    """
    started = datetime.now(UTC)
    _check_counts(folds, max_evaluations, n_jobs, random_state)
    ontology = ontology or load_ontology()
    roles = {"target": target, "groups": groups, "time": time}
    if isinstance(goal, Workflow):
        if use or avoid:
            raise TaskError("use and avoid steer planning. Name a goal, or leave them out.")
        if not is_concrete(goal):
            check_wiring(goal, ontology)
        inputs = read_inputs_for(goal, data, roles, ontology)
        wanted = [str(goal.description(source)) for source in goal.goals]
        task, workflows = Task(goal.inputs, wanted, ontology=ontology), [goal]
    else:
        inputs = read_inputs(data, roles)
        plan = partial(
            Task, inputs, goal, ontology=ontology, use=use, avoid=avoid, use_all_inputs=True
        )
        task = plan()
        most = 1 if folds == 0 else max_evaluations
        can_run = partial(has_operator, operators=operators or {})
        found = ranked(task, plan, can_run, exhaust=most is not None)
        workflows = _candidates(task, found, inputs, most or FEW)
    _check_models(workflows[0], inputs, metric, ontology)
    settings = operators or {}, parameters or {}
    if unused := unused_settings(workflows, *settings):
        raise BindingError(unused)

    cores = effective_n_jobs(n_jobs)
    context = Context(random_state=int(random_state), n_jobs=cores, target=target)
    contest = Contest(
        prepare=lambda workflow: Job(workflow, inputs, ontology, context, folds),
        metric=metric,
        validate=folds != 0,
        n_jobs=cores,
        progress=progress,
    )
    fields = contest.run([Trial(workflow, bind(workflow, *settings)) for workflow in workflows])
    read_notes = (note for given in inputs for note in getattr(given, "notes", ()))
    notes = dict.fromkeys([*read_notes, *fields["notes"]])
    # What casts doubt on the scores comes first.
    fields["notes"] = tuple(sorted(notes, key=lambda note: "copy of the target" not in note))
    return Result(
        **fields,
        task=task,
        data=tuple(map(summary, inputs)),
        random_state=int(random_state),
        started=started,
        ended=datetime.now(UTC),
    )


def _candidates(
    task: Task, workflows: Iterator[Workflow], inputs: list[Described], most: int
) -> list[Workflow]:
    """Take the first few workflows, or just one if there is no model to score them by."""
    try:
        first = next(workflows)
    except NoWorkflowError:
        for goal, kind in product(task.goals, SUPERVISED):
            if task.ontology.entails(goal, KD + kind):
                check_target(inputs, kind)
        raise
    if compile_program(first, task.ontology).scored is None:
        return [first]
    return [first, *islice(workflows, most - 1)]


def _check_models(
    workflow: Workflow, inputs: list[Described], metric: str | None, ontology: Ontology
) -> None:
    program = compile_program(workflow, ontology)
    roles = program.makes(program.scored) & PREDICTIVE if program.scored else ()
    for role in roles:
        check_target(inputs, role)
    if metric is not None and not roles:
        raise TaskError("A metric scores a classifier or a regressor. For this goal, leave it out.")
    if metric is not None:
        check_metric(metric, "Classifier" in roles)


def _check_counts(folds: Any, max_evaluations: Any, n_jobs: Any, random_state: Any) -> None:
    rules = (
        ("folds", folds, "0, or a whole number from 2", lambda n: n == 0 or n >= 2),
        ("max_evaluations", max_evaluations, "a whole number from 1", lambda n: n >= 1),
        ("n_jobs", n_jobs, "a number of cores, or -1 for all", lambda n: n != 0),
    )
    for name, value, expected, holds in rules:
        if value is not None and not (isinstance(value, Integral) and holds(value)):
            raise TaskError(f"{name} must be {expected}, not {value!r}.")
    if not (isinstance(random_state, Integral) and 0 <= int(random_state) < 2**32):
        raise TaskError(
            f"random_state must be a whole number from 0 to 2**32 - 1, not {random_state!r}."
        )
