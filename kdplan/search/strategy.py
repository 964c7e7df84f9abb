"""Choose how a run looks for its workflow: the first choice, the best of a few, or a search."""

import math
from typing import Any

from kdplan.data.dataset import Dataset
from kdplan.execution.parallel.sharing import MOST_BYTES
from kdplan.expressions import KD
from kdplan.metalearning.features import meta_features
from kdplan.metalearning.history import History
from kdplan.search.advice import Advice, combined
from kdplan.search.anytime import Budget, Search
from kdplan.search.averaging import average_for
from kdplan.search.contest import Contest
from kdplan.search.finale import Finale
from kdplan.search.guidance import preferred
from kdplan.search.proposals import Proposer, Request
from kdplan.search.shipped import shipped
from kdplan.workflow.dag import Workflow

# Preparing a table again is cheap, unlike making one from related tables or facts.
_TABLE_CACHE_BYTES = 12 * 2**20


def proposer_for(
    request: Request, inputs: list[Any], role: str, contest: Contest, budget: Budget, seed: int
) -> Proposer:
    """Return the proposer of a Classifier's or a Regressor's workflows, with all it can know."""
    classes, ontology = role == "Classifier", request.task.ontology
    metric = contest.metric or ("log_loss" if classes else "rmse")
    features: dict[str, float] = {}
    if isinstance(inputs[0], Dataset) and inputs[0].target is not None:
        features = meta_features(inputs[0], classes)
    elif hasattr(inputs[0], "examples"):
        features = {"rows": len(inputs[0].examples)}
    history = shipped(role, metric)
    if contest.memory:
        history = combined(history, contest.memory.history(metric, features, ontology))
    if request.prefer:
        history = preferred(history, request.prefer, ontology)
    first = _first(request, inputs[0], history)
    return Proposer(request, Advice(history, features, budget.timed), metric, seed, first)


def _first(request: Request, data: Any, history: History) -> list[Workflow]:
    """Return which of the ontology's choices go before those of experience.

    Its first two guard against the rare data on which the usual winners fail. It alone knows of
    a user's algorithms, and of data that is unlike any in the history.
    """
    if request.prefer:
        return []
    if not isinstance(data, Dataset) or len(data) < history.features["rows"].min():
        return request.few
    own = (w for w in request.few[2:] if not all(step.iri.startswith(KD) for step in w.steps))
    return [*request.few[:2], *own]


def search(
    contest: Contest, source: Any, inputs: list[Any], budget: Budget, seed: int
) -> dict[str, Any]:
    """Search among what a source proposes, and return the fields of a Result."""
    plain = all(isinstance(given, Dataset) for given in inputs)
    contest.cache_bytes = _TABLE_CACHE_BYTES if plain else MOST_BYTES
    planned = isinstance(source, Proposer)
    combines = planned and budget.evaluations > 1 and not source.request.prefer
    finale = Finale(
        contest=contest,
        average=average_for(source.request.task) if combines else None,
        seed=seed,
        began=budget.began,
        end=budget.end,
        may_bag=planned and not source.request.prefer and budget.end < math.inf,
    )
    return Search(contest, source, finale, budget).run()
