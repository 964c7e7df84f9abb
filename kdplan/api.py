"""Run a goal or a workflow on data."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import Any

from joblib import effective_n_jobs

from kdplan.execution.job import Job
from kdplan.execution.parallel.executor import Executor
from kdplan.execution.result import Result
from kdplan.ontology.load import or_bundled
from kdplan.ontology.ontology import Ontology
from kdplan.operators.base import Context
from kdplan.search.budget import Budget
from kdplan.search.contest import Contest
from kdplan.search.options import Options
from kdplan.search.outcome import as_result
from kdplan.search.progress import Progress
from kdplan.search.request import Request, read_request
from kdplan.search.strategy import find_best
from kdplan.workflow.dag import Workflow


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
    budget = Budget.starting(time_budget, max_evaluations)
    options = Options(
        metric=metric,
        folds=folds,
        time_budget=time_budget,
        max_evaluations=max_evaluations,
        prefer=prefer,
        ontology=or_bundled(ontology),
        use=use,
        avoid=avoid,
        operators={} if operators is None else operators,
        parameters={} if parameters is None else parameters,
        n_jobs=n_jobs,
        fold_timeout=fold_timeout,
        random_state=random_state,
    )
    cores, records = effective_n_jobs(n_jobs), experience is not None
    executor = Executor(cores, client, fold_timeout, time_budget, watches=records)
    request = read_request(data, goal, {"target": target, "groups": groups, "time": time}, options)
    with _contest(request, target, executor, Progress(progress, budget.end), experience) as contest:
        fields = find_best(request, contest, budget)
    for alarm in contest.alarms:
        with suppress(RuntimeWarning):  # Where warnings are errors, the result must not be lost.
            warnings.warn(alarm, RuntimeWarning, stacklevel=2)
    return as_result(fields, request, budget)


@contextmanager
def _contest(
    request: Request, target: Any, executor: Executor, progress: Progress, experience: Any
) -> Iterator[Contest]:
    """Open all that the candidates share, and close it at the end."""
    inputs, options = request.inputs, request.options
    seed, folds = int(options.random_state), options.folds
    context = Context(random_state=seed, n_jobs=executor.cores, folds=folds, target=target)
    with ExitStack() as stack:
        stack.enter_context(warnings.catch_warnings(action="ignore"))
        contest = Contest(
            prepare=lambda plan, like: Job(plan, inputs, options.ontology, context, folds, like),
            metric=options.metric,
            executor=stack.enter_context(closing(executor)),
            progress=stack.enter_context(closing(progress)),
        )
        if experience is not None:
            from kdplan.search.memory import Memory  # SQLAlchemy is slow to import.

            goal = request.role or ", ".join(map(str, request.task.goals))
            contest.memory = stack.enter_context(closing(Memory(experience, inputs, goal, context)))
        yield contest
