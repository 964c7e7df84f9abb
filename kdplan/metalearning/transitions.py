"""Planning costs learned from past experiments (Kalousis, Bernstein and Hilario, 2008).

A workflow's probability is the product of those of its edges. Each is estimated from the edges of
past workflows, weighted as in the paper's equations 1 to 3. Their form is left open there.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from math import log
from typing import TypeAlias

import numpy as np
import pandas as pd

from kdplan.errors import TaskError
from kdplan.expressions import KD
from kdplan.knowledge import Algorithm
from kdplan.metalearning.history import History, Situation
from kdplan.metalearning.ranking import regrets
from kdplan.metalearning.similarity import feature_distances

Edge: TypeAlias = tuple[str, str]  # Algorithms' IRIs, "input" or "goal".
Sources: TypeAlias = Iterable[Sequence[int]]
Costs: TypeAlias = dict[str | Edge, int]

PREFERENCES = ("speed", "readable")
ANY = KD + "NamedAlgorithm"
_PER_NAT = 100
_TEMPERATURE = 0.15  # In regret, which is a half for a middling workflow.
_TENFOLD_TIME = 0.5  # The regret that it is worth to be ten times as quick.
_UNREADABLE = np.array([1.5, 0.3, 0.0])  # The regret for each readability.
_BACK_OFF, _LAPLACE = 0.01, 1e-4  # As shares of all the weight.


def check_preference(prefer: str | None) -> None:
    if prefer is not None and str(prefer) not in PREFERENCES:
        raise TaskError(f"prefer must be 'speed', 'readable' or None, not {prefer!r}.")


def readability(algorithms: Iterable[Algorithm]) -> int:
    """Say how well a person can read what some steps make: 2 at a glance, 1 with effort, or 0."""
    stated = ((a.value("readability"), a.is_a("LearningAlgorithm")) for a in algorithms)
    levels = ((0 if learns else 2) if level is None else int(level) for level, learns in stated)
    return max(0, min([2, *levels]))


def dislikes(
    losses: np.ndarray, seconds: np.ndarray, readable: np.ndarray, prefer: str | None
) -> np.ndarray:
    """Return regrets, with a row for each dataset, raised for what the user does not prefer."""
    check_preference(prefer)
    regret = regrets(losses)
    if prefer == "readable":
        return regret + _UNREADABLE[readable]
    if prefer == "speed":
        taken = np.log10(np.maximum(seconds, 1e-3))
        slower = taken - np.fmin.reduce(taken, axis=1, keepdims=True, initial=np.inf)
        return regret + _TENFOLD_TIME * np.nan_to_num(slower, nan=1)
    return regret


def performance(disliked: np.ndarray) -> np.ndarray:
    """Share one vote for each dataset among its workflows. If all are poor, it goes unused."""
    votes = np.nan_to_num(np.exp((1 - disliked) / _TEMPERATURE))
    return votes / (1 + votes.sum(axis=1, keepdims=True))


def dataset_kernel(features: pd.DataFrame, situation: Situation) -> np.ndarray:
    """Return each past dataset's likeness to this one: a Gaussian over the nearest quarter."""
    distances = feature_distances(History(features[[]], features), situation)
    reach = np.quantile(distances, 0.25) if len(distances) else 0
    return np.exp(-((distances / max(reach, 0.05)) ** 2))


def feedback(ratings: pd.DataFrame, user: str) -> pd.Series:
    """Return a weight by `run`: fourfold for each point of `rating`. One's own word decides."""
    own = ratings[ratings["rater"] == user].set_index("run")["rating"]
    return 4.0 ** (own.combine_first(ratings.groupby("run")["rating"].mean()).astype(float) - 3)


def authority(runs: pd.DataFrame, ratings: pd.DataFrame) -> pd.Series:
    """Return a weight by `user`, from how others rated their runs and took up their workflows.

    The runs come oldest first.
    """
    rated = ratings.join(runs.set_index("run")["user"], on="run", how="inner")
    points = (rated["rating"] - 3)[rated["rater"] != rated["user"]].groupby(rated["user"])
    esteem = (points.sum() / (points.size() + 1)).astype(float)
    pioneer = runs.groupby("workflow")["user"].transform("first")
    followers = runs["user"].groupby(pioneer).nunique()  # With the pioneer among them.
    users = pd.Index(runs["user"].unique())
    return 2 ** esteem.reindex(users, fill_value=0) * (
        1 + np.log(followers.reindex(users, fill_value=1))
    )


def user_kernel(
    runs: pd.DataFrame, features: pd.DataFrame, situation: Situation, user: str
) -> pd.Series:
    """Return each user's likeness to this one: the cosine between the datasets they worked on."""
    worked = pd.crosstab(runs["user"], runs["dataset"]).reindex(columns=features.index) > 0
    if (worked.index == user).all():
        return pd.Series(1.0, index=worked.index)
    # Today's dataset counts as the user's, so that a newcomer has a profile too.
    every = pd.concat([features, pd.DataFrame([situation.features])], ignore_index=True)
    rows = (Situation(row.dropna().to_dict()) for _, row in every.iterrows())
    kernel = np.array([dataset_kernel(every, row) for row in rows])
    theirs = np.c_[worked.to_numpy(float), worked.index == user]
    own = np.r_[worked.reindex([user], fill_value=False).to_numpy(float)[0], 1]
    norms = np.sqrt(((theirs @ kernel) * theirs).sum(axis=1) * (own @ kernel @ own))
    return pd.Series(np.minimum(theirs @ kernel @ own / norms, 1), index=worked.index)


def edges_of(iris: Sequence[str], wiring: Sequence[Sources], goals: Sources) -> list[Edge]:
    """Return the edges of a workflow, from its steps' algorithms and sources."""
    producers = [*iris, "input"]  # A given input is step -1.
    readers = zip([*iris, "goal"], [*wiring, goals], strict=True)
    return [(producers[step], reader) for reader, sources in readers for step, _ in sources]


def transition_costs(workflows: Iterable[tuple[Iterable[Edge], float]], algorithms: int) -> Costs:
    """Return for `Task` the edges' negative log probabilities, from weighted workflows.

    A producer that was seldom seen leans on how often each consumer was. ANY stands for each
    of the so many `algorithms` that was never seen.
    """
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    uses, total = Counter[str](), 0.0
    for edges, weight in workflows:
        total += weight
        for producer, consumer in edges:
            counts[producer][consumer] += weight  # type: ignore[assignment]
            uses[consumer] += weight  # type: ignore[assignment]
    if not total:
        return {}
    laplace, back_off = _LAPLACE * total, _BACK_OFF * total
    in_all = uses.total() + laplace * (algorithms + 1)
    usual = {consumer: (uses[consumer] + laplace) / in_all for consumer in (*uses, ANY)}
    costs: Costs = {ANY: 0}
    for producer in (*counts, ANY):
        row = counts[producer]
        whole = row.total() + back_off
        for consumer, share in usual.items():
            chance = (row[consumer] + back_off * share) / whole
            costs[producer, consumer] = round(-_PER_NAT * log(chance))
    # Or else data that needs unseen preparation would favour an unseen learner that needs less.
    costs[ANY, "goal"] = 10 * costs[ANY, ANY]
    return costs


def preference_costs(algorithms: Iterable[Algorithm], prefer: str | None) -> Costs:
    """Return step costs that keep out what cannot be read, whatever the past runs were."""
    hidden = (a for a in algorithms if prefer == "readable" and not readability([a]))
    return {algorithm.iri: 1_000 * _PER_NAT for algorithm in hidden}
