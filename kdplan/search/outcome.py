"""The fields of a Result that come from running."""

from typing import Any

from kdplan.execution.evaluation import evaluate, held_out
from kdplan.execution.job import UNCONVERGED, Fit
from kdplan.execution.result import Candidate
from kdplan.operators.base import Prediction
from kdplan.search.choice import unflattered
from kdplan.search.contest import Contest
from kdplan.search.trial import Trial

_MOST_FAILURES = 5


def best_of(contest: Contest, trials: list[Trial], validate: bool) -> dict[str, Any]:
    """Cross-validate some candidates, unless told not to, and fit the best."""
    if validate:
        with contest.interruptible():
            contest.cross_validate(contest.recall(contest.enter(trials)))
    else:
        contest.trials += trials
    return outcome(contest, *contest.fit_first(contest.best_first()))


def outcome(
    contest: Contest, winner: Trial, fit: Fit, made: Prediction | None = None
) -> dict[str, Any]:
    """Describe a run. `made` is what the way of choosing predicts, if that was not by score."""
    tried = [t for t in contest.trials if t is winner or t.error or t.dropped or t.scores]
    # That a long shot failed is no news, and the leaderboard has it.
    failed = (t for t in tried if t.error and not (t.doubtful and t.origin == "experience"))
    failures = [f"{trial.name} was passed over: {trial.error}" for trial in failed]
    if len(failures := list(dict.fromkeys(failures))) > _MOST_FAILURES:
        failures[_MOST_FAILURES:] = ["More candidates failed. The leaderboard has their causes."]
    if contest.memory and contest.memory.fault:
        contest.alarms.append(contest.memory.fault)
    notes = [*contest.alarms, *contest.notes, *contest.job(winner).context.notes, *failures]
    if winner.origin:  # The user did not choose its iterations, and its score is as it was fitted.
        notes = [note for note in notes if note != UNCONVERGED]
    fields = {
        "outputs": fit.outputs,
        "step_seconds": fit.step_seconds,
        "scores": fit.scores,
        "abstract": winner.abstract,
        "workflow": winner.workflow,
        "notes": notes,
        "candidates": tuple(_candidate(trial, trial is winner) for trial in tried),
    }
    if not winner.scores:
        return fields
    examples, splits, metric = contest.examples, contest.splits, contest.metric
    assert examples is not None and splits is not None and metric is not None
    if made is None:
        predictions = [trial.prediction for trial in contest.trials if trial.prediction is not None]
        made = unflattered(metric, contest.truth, predictions, splits.fold_of)
    scoring = examples, contest.classes, splits, made
    evaluation, job = evaluate(*scoring), contest.job(winner)
    # The winner's own cross-validation would be flattered by the choice.
    outputs = zip(job.program.goals, fit.outputs, strict=True)
    fields["outputs"] = tuple(evaluation if g in job.evaluations else out for g, out in outputs)
    return fields | vars(evaluation) | {"metric": metric, "held_out": held_out(*scoring)}


def _candidate(trial: Trial, chosen: bool) -> Candidate:
    return Candidate(
        trial.workflow,
        trial.scores,
        trial.seconds,
        str(trial.error or ""),
        chosen,
        trial.weight,
        trial.dropped,
        trial.label,
        trial.origin,
    )
