"""Run workflows on samples of the rows, for learning curves and bias-variance profiles."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from numbers import Integral
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd

from kdplan.errors import KdplanError, TaskError
from kdplan.execution.binding import instantiate, is_concrete
from kdplan.execution.evaluation import concatenate, truth_of
from kdplan.execution.inputs import read_inputs_for
from kdplan.execution.job import Job
from kdplan.execution.metrics import all_scores
from kdplan.execution.parallel.files import Stamps, watching
from kdplan.execution.parallel.threads import limited
from kdplan.experience.data import describe_data
from kdplan.experience.database import Experience, Place
from kdplan.experience.records import Fold, Run, Setup
from kdplan.ontology.load import or_bundled
from kdplan.ontology.ontology import Ontology
from kdplan.operators.base import Context
from kdplan.planning.validator import check_wiring
from kdplan.search.memory import code_of, current, files_read
from kdplan.search.options import check_numbers
from kdplan.workflow.dag import Workflow

_HALVINGS, _FEWEST_ROWS = 6, 16


def profile(
    data: Any,
    workflow: Workflow,
    *,
    experience: Experience | Place,
    target: Any = None,
    groups: Any = None,
    time: Any = None,
    sizes: Sequence[int] | None = None,
    repeats: int = 5,
    ontology: Ontology | None = None,
    random_state: int = 0,
) -> pd.DataFrame:
    """Train a workflow on samples of several sizes, record the runs, and return their scores.

    Every model is tested on the same rows: the last fold that `run` would make. Where a sample is
    at most half of the other rows, its error is also parted into bias and variance.

    Parameters
    ----------
    data, target, groups, time, ontology, random_state
        As for `run`.
    experience
        The `Experience` to record in, or its path or URL.
    sizes
        The numbers of training rows. By default all, half, a quarter and so on, up to six sizes.
    repeats
        How many samples to draw of each size.
    """
    if not isinstance(workflow, Workflow):
        raise TaskError("profile takes one workflow, such as result.workflow or Task(...).plan().")
    check_numbers(repeats=repeats, random_state=random_state)
    ontology, store = or_bundled(ontology), Experience(experience)
    abstract = None if is_concrete(workflow) else workflow
    if abstract:
        check_wiring(abstract, ontology)
    roles = {"target": target, "groups": groups, "time": time}
    inputs, bound = read_inputs_for(workflow, data, roles, ontology), instantiate(workflow)
    job = Job(bound, inputs, ontology, Context(random_state=random_state, target=target), None)
    bench = _Bench.of(job, random_state)
    code, named = code_of(job)
    base = Setup(data=describe_data(inputs), workflow=bound, seed=random_state, code=code)
    found, watched = [], list[Stamps]()
    for size in _sizes(sizes, len(bench.pool)):
        count = repeats if size < len(bench.pool) else 1
        setup, run = current(store, replace(base, sample=size, split=f"{count} samples"))
        if run is None or run.status != "ok":  # The cause of a failure may be gone.
            with watching() if job.has_own_code else nullcontext(Stamps()) as files:
                run = bench.run(setup, size, count)
            watched.append(files)
            run = replace(run, abstract=abstract, files=files_read(*watched, named))
            store.record(run)
        found.append({"train_rows": size, **dict(sorted(run.scores.items())), "error": run.error})
    return pd.DataFrame(found)


def _sizes(sizes: Sequence[int] | None, most: int) -> list[int]:
    if sizes is None:
        return [most >> k for k in reversed(range(_HALVINGS)) if not k or most >> k >= _FEWEST_ROWS]
    if not np.iterable(sizes) or not all(isinstance(n, Integral) and 2 <= n <= most for n in sizes):
        raise TaskError(
            f"sizes must be a list of whole numbers from 2 to {most:,}, the rows that are not "
            "held out for testing."
        )
    return sorted(set(map(int, sizes)))


@dataclass(frozen=True, eq=False)
class _Bench:
    """A model, the rows that its samples come from, and the rows that test it."""

    recipe: Any
    classes: bool
    truth: Any
    pool: Any
    test: Any
    seed: int

    @classmethod
    def of(cls, job: Job, seed: int) -> "_Bench":
        if (recipe := job.recipe) is None:
            raise TaskError("profile needs a classifier or a regressor, and data with a target.")
        classes = "Classifier" in job.program.makes(recipe.goal)
        pool, test = recipe.splits().folds[-1]
        return cls(recipe, classes, truth_of(recipe.examples, classes), pool, test, seed)

    def _samples(self, size: int, count: int) -> Iterator[Any]:
        """Draw samples that keep the classes' shares. A larger one holds the smaller."""
        for repeat in range(count):
            rows = np.random.default_rng([self.seed, repeat]).permutation(self.pool)
            if self.classes:
                by_class = pd.Series(rows).groupby(self.truth[rows])
                rows = rows[
                    np.argsort(by_class.cumcount() / by_class.transform("size"), stable=True)
                ]
            yield np.sort(rows[:size])

    def run(self, setup: Setup, size: int, count: int) -> Run:
        goal = "Classifier" if self.classes else "Regressor"
        run = Run(setup=setup, goal=goal, validation="samples, tested on one held-out fold")
        truth, one_fold = self.truth[self.test], np.zeros(len(self.test), dtype=int)
        made, folds = [], []
        try:
            for rows in self._samples(size, count):
                began = perf_counter()
                with warnings.catch_warnings(action="ignore"), limited(1):
                    made.append(self.recipe.try_split(rows, self.test))
                seconds = perf_counter() - began
                folds.append(Fold(all_scores(truth, made[-1], one_fold), seconds, size, len(truth)))
        except KdplanError as error:
            return replace(run, status="error", error=str(error))
        fold_of = np.repeat(np.arange(count), len(truth))
        scores = all_scores(np.tile(truth, count), concatenate(made), fold_of)
        if 2 * size <= len(self.pool):  # Larger samples overlap too much to show the variance.
            scores |= decompose(truth, np.array([each.values for each in made]), self.classes)
        seconds = sum(fold.seconds or 0 for fold in folds)
        return replace(run, scores=scores, folds=tuple(folds), seconds=seconds)


def decompose(truth: Any, predicted: Any, classes: bool) -> dict[str, float]:
    """Part the error of models, a row of predictions each, into bias (with noise) and variance.

    The error is zero-one loss (Kohavi and Wolpert, 1996) or squared error. The variance is
    corrected for the small number of models.

    >>> decompose(np.array([0, 0]), np.array([[0, 1], [1, 1]]), classes=True)
    {'bias': 0.5, 'variance': 0.25}
    """
    if classes:
        error = np.mean(predicted != truth)
        pairs = len(predicted) * (len(predicted) - 1)
        variance = sum(np.mean(predicted != row, axis=1).sum() for row in predicted) / pairs / 2
    else:
        error, variance = np.mean((predicted - truth) ** 2), predicted.var(axis=0, ddof=1).mean()
    return {"bias": float(error - variance), "variance": float(variance)}
