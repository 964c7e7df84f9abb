"""Goal-driven repair, after Ram: explain a failure, and make the explanation a requirement.

The diagnoses are made here. The ontology says which algorithms remedy them.
"""

from collections.abc import Mapping
from typing import NamedTuple

from kdplan.errors import LimitError
from kdplan.knowledge import Algorithm
from kdplan.search.contest import NO_PROBABILITIES
from kdplan.search.trial import TOO_SLOW, Trial
from kdplan.search.weights import BALANCED

_MANY_COLUMNS = 100
_LOPSIDED = 0.05  # Between accuracy and balanced accuracy.


class Diagnosis(NamedTuple):
    """What went wrong, and the step to do without if one is to blame."""

    name: str
    culprit: Algorithm | None = None


def diagnose_failure(trial: Trial, features: Mapping[str, float]) -> Diagnosis | None:
    """Explain why a candidate has no score."""
    wide = Diagnosis("too wide") if features.get("columns", 0) > _MANY_COLUMNS else None
    if isinstance(trial.error, LimitError):
        return wide
    if NO_PROBABILITIES in str(trial.error):
        return Diagnosis("no probabilities")
    if trial.dropped != TOO_SLOW or not trial.step_seconds:
        return None
    slowest = trial.workflow.steps[trial.step_seconds.index(max(trial.step_seconds))].spec
    if not slowest.value("approach"):
        return Diagnosis("too slow", slowest)
    return wide


def diagnose_scores(
    trial: Trial, metric: str, baseline: Mapping[str, float], features: Mapping[str, float]
) -> Diagnosis | None:
    """Explain why a candidate's scores are not better, from those of a constant guess."""
    scores = trial.scores
    if metric in BALANCED and scores["accuracy"] - scores["balanced_accuracy"] > _LOPSIDED:
        return Diagnosis("imbalanced")
    if features.get("columns_per_row", 0) > 1:
        return Diagnosis("too wide")
    if any(scores[name] > baseline[name] for name in ("log_loss", "rmse") if name in scores):
        return Diagnosis("overconfident" if scores.get("roc_auc", 0) > 0.6 else "overfitted")
    return None


def remedy(diagnosis: Diagnosis, usable: Mapping[Algorithm, int]) -> Algorithm | None:
    """Return the algorithm of least handicap that the ontology offers against a diagnosis."""
    cures = [algorithm for algorithm in usable if diagnosis.name in algorithm.values("remedies")]
    return min(cures, key=usable.__getitem__, default=None)
