"""Choose how a run looks for its workflow: the first choice, the best of a few, or a search."""

from typing import Any

from kdplan.data.dataset import Dataset
from kdplan.execution.parallel.sharing import MOST_BYTES
from kdplan.expressions import KD
from kdplan.metalearning.features import meta_features
from kdplan.metalearning.history import History
from kdplan.search.advice import Advice, combined
from kdplan.search.anytime import Listed, Search, Source
from kdplan.search.averaging import average_for
from kdplan.search.budget import Budget
from kdplan.search.contest import Contest
from kdplan.search.finale import Finale
from kdplan.search.guidance import preferred
from kdplan.search.outcome import outcome
from kdplan.search.proposals import Proposer
from kdplan.search.request import Request
from kdplan.search.shipped import shipped
from kdplan.search.trial import Trial
from kdplan.workflow.dag import Workflow

# Preparing a table again is cheap, unlike making one from related tables or facts.
_TABLE_CACHE_BYTES = 12 * 2**20
_FEWEST = 3  # The ontology's first two, and one from experience.


def find_best(request: Request, contest: Contest, budget: Budget) -> dict[str, Any]:
    """Try candidates, fit the best, and return the fields of a Result."""
    options, trials = request.options, list(map(request.trial, request.few))
    tests = bool(request.role) and options.folds != 0
    if tests and (budget.timed or (options.max_evaluations and not request.listed)):
        contest.progress.expect(budget.evaluations)
        source = Listed(trials) if request.listed else _proposer(request, contest, budget)
        return _search(request, contest, source, budget)
    steered = options.use or options.operators or options.parameters
    advisable = tests and not steered and isinstance(request.inputs[0], Dataset)
    if request.role and not request.listed and (options.prefer or advisable):
        count = max(len(trials), _FEWEST) if tests else 1
        trials = _proposer(request, contest, budget).opening(count)
    contest.progress.expect(len(trials))
    return _best_of(contest, trials, validate=options.folds != 0)


def _best_of(contest: Contest, trials: list[Trial], validate: bool) -> dict[str, Any]:
    if validate:
        with contest.interruptible():
            contest.cross_validate(contest.recall(contest.enter(trials)))
    else:
        contest.trials += trials
    return outcome(contest, *contest.fit_first(contest.best_first()))


def _search(request: Request, contest: Contest, source: Source, budget: Budget) -> dict[str, Any]:
    plain = all(isinstance(given, Dataset) for given in request.inputs)
    contest.cache_bytes = _TABLE_CACHE_BYTES if plain else MOST_BYTES
    free = not (request.listed or request.options.prefer)  # To end in what nobody asked for.
    finale = Finale(
        contest=contest,
        average=average_for(request.task) if free and budget.evaluations > 1 else None,
        seed=int(request.options.random_state),
        budget=budget,
        may_steady=free and budget.timed,
    )
    return Search(contest, source, finale).run()


def _proposer(request: Request, contest: Contest, budget: Budget) -> Proposer:
    """Return the proposer of a Classifier's or a Regressor's workflows, with all it can know."""
    classes, ontology, data = request.role == "Classifier", request.task.ontology, request.inputs[0]
    metric = contest.metric or ("log_loss" if classes else "rmse")
    features: dict[str, float] = {}
    if isinstance(data, Dataset) and data.target is not None:
        features = meta_features(data, classes)
    elif hasattr(data, "examples"):
        features = {"rows": len(data.examples)}
    history = shipped(request.role, metric)
    if contest.memory:
        history = combined(history, contest.memory.history(metric, features, ontology))
    if request.options.prefer:
        history = preferred(history, request.options.prefer, ontology)
    advice = Advice(history, features, budget.timed)
    return Proposer(request, advice, metric, _first(request, history))


def _first(request: Request, history: History) -> list[Workflow]:
    """Return which of the ontology's choices go before those of experience.

    Its first two guard against the rare data on which the usual winners fail. It alone knows of
    a user's algorithms, and of data that is unlike any in the history.
    """
    if request.options.prefer:
        return []
    data = request.inputs[0]
    if not isinstance(data, Dataset) or len(data) < history.features["rows"].min():
        return request.few
    own = (w for w in request.few[2:] if not all(step.iri.startswith(KD) for step in w.steps))
    return [*request.few[:2], *own]
