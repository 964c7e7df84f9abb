"""Run a goal or a workflow on data."""

import math
import warnings
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from datetime import UTC, datetime
from functools import partial
from itertools import product
from numbers import Integral, Real
from time import monotonic
from typing import Any

from joblib import effective_n_jobs

from kdplan.data.dataset import Dataset
from kdplan.errors import BindingError, NoWorkflowError, TaskError
from kdplan.execution.binding import bind, check_workflow, is_concrete, unused_settings
from kdplan.execution.inputs import SUPERVISED, check_target, read_inputs, read_inputs_for, summary
from kdplan.execution.job import Job
from kdplan.execution.metrics import check_metric
from kdplan.execution.parallel.executor import Executor
from kdplan.execution.program import PREDICTIVE, compile_program
from kdplan.execution.result import Result
from kdplan.expressions import KD
from kdplan.knowledge import Described
from kdplan.ontology.load import load_ontology
from kdplan.ontology.ontology import Ontology
from kdplan.operators.base import Context
from kdplan.planning.task import Task
from kdplan.search.anytime import Budget, Listed
from kdplan.search.contest import Contest
from kdplan.search.outcome import best_of
from kdplan.search.progress import Progress
from kdplan.search.proposals import Request
from kdplan.search.strategy import proposer_for, search
from kdplan.search.trial import Trial
from kdplan.workflow.dag import Workflow

_FEWEST = 3  # The ontology's first two, and one from experience.


def run(
    data: Any,
    goal: str | Sequence[str] | Workflow | Sequence[Workflow],
    *,
    target: Any = None,
    groups: Any = None,
    time: Any = None,
    metric: str | None = None,
    folds: int | None = None,
    time_budget: float | None = None,
    max_evaluations: int | None = None,
    prefer: str | None = None,
    ontology: Ontology | None = None,
    use: Sequence[str] = (),
    avoid: Sequence[str] = (),
    operators: Mapping[str, str] | None = None,
    parameters: Mapping[str, Any] | None = None,
    n_jobs: int | None = None,
    client: Any = None,
    fold_timeout: float | None = None,
    experience: Any = None,
    random_state: int = 0,
    progress: bool | None = None,
) -> Result:
    """Make what the goal asks for from the data, and say how good it is.

    For a predictive goal, a few workflows that suit the data are cross-validated, and the best
    is fitted on all of it. A `time_budget` or `max_evaluations` starts a search, which also tunes
    parameters and averages the best models. For any other goal, the most suitable workflow is run.

    Parameters
    ----------
    data
        Whatever `read` takes or returns, a `Given` value of your own, or a list of these.
    goal
        A class of knowledge such as "Classifier", a list of them, a workflow, or a list of
        workflows to choose the best from.
    target, groups, time
        The name of a column, or one value for each row. No group is split between training and
        test; with a time, each fold is tested on rows later than those it was trained on.
    metric
        The score that picks the winner: by default log_loss, or rmse.
    folds
        By default 5, and 3 from 20,000 rows. With 0, the most suitable workflow is only fitted.
    time_budget
        The seconds that the whole call may take, the final fit included.
    max_evaluations
        How many workflows a search may try. Without a time budget, it is then repeatable.
    prefer
        "speed" or "readable", for one model that is quick or that a person can read.
    ontology, use, avoid
        As for `Task`.
    operators, parameters
        As for `instantiate`.
    n_jobs
        How many cores to use: one by default, and all with -1. Only under a time budget does it
        change the result.
    client
        A `dask.distributed.Client`, on whose cluster the folds then run.
    fold_timeout
        The seconds after which a fold is stopped and its candidate passed over. The default is
        an hour with `n_jobs` above one or a `client`, and otherwise no limit.
    experience
        An `Experience`, or its path or URL. Each candidate is recorded there as it finishes,
        and one that is there already is not cross-validated again. Results on other data help
        to choose the candidates.
    progress
        Whether to show a progress bar. By default long work does, in a terminal or a notebook.

    Examples
    --------
    >>> rows = [{"hours": h % 10, "passed": h % 10 > 4} for h in range(40)]
    >>> result = run(rows, "Classifier", target="passed", max_evaluations=1)
    >>> result.output.predict([{"hours": 1}, {"hours": 8}]).tolist()
    [False, True]
    """
    started, began = datetime.now(UTC), monotonic()
    _check_counts(folds, max_evaluations, n_jobs, random_state)
    _check_search(time_budget, prefer, folds)
    budget = Budget(began, began + float(time_budget or math.inf), max_evaluations or math.inf)
    executor = Executor(effective_n_jobs(n_jobs), client, fold_timeout)
    ontology = ontology or load_ontology()
    roles = {"target": target, "groups": groups, "time": time}
    settings, seed, request = (operators or {}, parameters or {}), int(random_state), None
    if workflows := _workflows(goal):
        if use or avoid or prefer:
            raise TaskError("use, avoid and prefer steer planning. Name a goal, or leave them out.")
        task, inputs = _task_of(workflows, data, roles, ontology)
        workflows = workflows[:max_evaluations]
    else:
        inputs = read_inputs(data, roles)
        named: Any = goal
        plan = partial(
            Task, inputs, named, ontology=ontology, use=use, avoid=avoid, use_all_inputs=True
        )
        task = plan()
        request = Request(task, plan, *settings, prefer)
        workflows = _first_choices(request, inputs)
    role = _role(workflows[0], inputs, metric, ontology)
    workflows = workflows[:1] if request and folds == 0 else workflows
    if unused := unused_settings(workflows, *settings):
        raise BindingError(unused)

    context = Context(random_state=seed, n_jobs=executor.cores, folds=folds, target=target)
    trials = [Trial(workflow, bind(workflow, *settings)) for workflow in workflows]
    tests = bool(role) and folds != 0
    searches = tests and (budget.timed or (request is not None and max_evaluations is not None))
    with ExitStack() as stack:
        stack.enter_context(warnings.catch_warnings(action="ignore"))
        bar = Progress(progress, budget.evaluations if searches else len(trials), budget.end)
        contest = Contest(
            prepare=lambda workflow, like: Job(workflow, inputs, ontology, context, folds, like),
            metric=metric,
            executor=executor,
            progress=stack.enter_context(closing(bar)),
        )
        if experience is not None:
            from kdplan.search.memory import Memory  # SQLAlchemy is slow to import.

            memory = Memory(experience, inputs, role or ", ".join(map(str, task.goals)), context)
            contest.memory = stack.enter_context(closing(memory))
        if searches:
            source = request and proposer_for(request, inputs, role, contest, budget, seed)
            fields = search(contest, source or Listed(trials), inputs, budget, seed)
        else:
            steered = use or operators or parameters or not isinstance(inputs[0], Dataset)
            if request and role and (prefer or (tests and not steered)):
                source = proposer_for(request, inputs, role, contest, budget, seed)
                trials = source.opening(max(len(trials), _FEWEST) if tests else 1)
            fields = best_of(contest, trials, validate=folds != 0)
    if (late := monotonic() - budget.end) > max(1, 0.05 * (budget.end - began)):
        fields["notes"].append(f"The time budget was overrun by {late:.1f} s.")
    for alarm in contest.alarms:
        _warn(alarm)
    read_notes = (note for given in inputs for note in getattr(given, "notes", ()))
    notes = dict.fromkeys([*read_notes, *fields["notes"]])
    # What casts doubt on the scores comes first.
    fields["notes"] = tuple(sorted(notes, key=lambda note: "copy of the target" not in note))
    return Result(
        **fields,
        task=task,
        data=tuple(map(summary, inputs)),
        random_state=seed,
        started=started,
        ended=datetime.now(UTC),
    )


def _workflows(goal: Any) -> list[Workflow]:
    """Return the workflows that were given in place of a goal, if any were."""
    listed = list(goal) if isinstance(goal, list | tuple) else [goal]
    workflows = [item for item in listed if isinstance(item, Workflow)]
    if 0 < len(workflows) < len(listed):
        raise TaskError("The goal mixes workflows with other things. Give only one kind.")
    return workflows


def _task_of(
    workflows: list[Workflow], data: Any, roles: dict[str, Any], ontology: Ontology
) -> tuple[Task, list[Described]]:
    """Check workflows that were planned earlier, and return their task and its inputs."""
    first = workflows[0]
    for workflow in workflows:
        if not is_concrete(workflow):
            check_workflow(workflow, ontology)
    if len(workflows) > 1:
        programs = (compile_program(workflow, ontology) for workflow in workflows)
        kinds = {p.makes(p.scored) & PREDICTIVE if p.scored else None for p in programs}
        if None in kinds or len(kinds) > 1 or any(w.inputs != first.inputs for w in workflows):
            raise TaskError(
                "To be compared, workflows must be planned for the same inputs, and all make a "
                "classifier or all a regressor. Run others one at a time."
            )
    inputs = read_inputs_for(first, data, roles, ontology)
    wanted = [str(first.description(source)) for source in first.goals]
    return Task(first.inputs, wanted, ontology=ontology), inputs


def _warn(text: str) -> None:
    with suppress(RuntimeWarning):  # Where warnings are errors, the result must not be lost.
        warnings.warn(text, RuntimeWarning, stacklevel=3)


def _first_choices(request: Request, inputs: list[Described]) -> list[Workflow]:
    """Return the ontology's first few workflows. If there is none, suspect the target first."""
    try:
        return request.few
    except NoWorkflowError:
        for goal, kind in product(request.task.goals, SUPERVISED):
            if request.task.ontology.entails(goal, KD + kind):
                check_target(inputs, kind)
        raise


def _role(
    workflow: Workflow, inputs: list[Described], metric: str | None, ontology: Ontology
) -> str:
    """Return what the scored model is, if there is one, and check the target and the metric."""
    program = compile_program(workflow, ontology)
    role = min(program.makes(program.scored) & PREDICTIVE) if program.scored else ""
    if role:
        check_target(inputs, role)
    if metric is not None and not role:
        raise TaskError("A metric scores a classifier or a regressor. For this goal, leave it out.")
    if metric is not None:
        check_metric(metric, role == "Classifier")
    return role


def _check_search(time_budget: Any, prefer: Any, folds: Any) -> None:
    number = isinstance(time_budget, Real) and not isinstance(time_budget, bool)
    if time_budget is not None and not (number and 0 < time_budget < math.inf):
        raise TaskError(f"time_budget must be a number of seconds above 0, not {time_budget!r}.")
    if time_budget is not None and folds == 0:
        raise TaskError("A search needs folds to compare workflows by. Leave out folds=0.")
    if prefer not in (None, "speed", "readable"):
        raise TaskError(f"prefer must be 'speed' or 'readable', not {prefer!r}.")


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
