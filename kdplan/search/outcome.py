"""Describe a run as a Result."""

from datetime import UTC, datetime, timedelta
from time import monotonic
from typing import Any

from kdplan.execution.evaluation import evaluate, held_out
from kdplan.execution.inputs import summary
from kdplan.execution.job import UNCONVERGED, Fit
from kdplan.execution.result import Candidate, Result
from kdplan.operators.base import Prediction
from kdplan.search.budget import Budget
from kdplan.search.choice import unflattered
from kdplan.search.contest import Contest
from kdplan.search.request import Request
from kdplan.search.trial import Trial

_MOST_FAILURES = 5


def as_result(fields: dict[str, Any], request: Request, budget: Budget) -> Result:
    """Add to what `outcome` gave all that is known of the request."""
    read = (note for given in request.inputs for note in getattr(given, "notes", ()))
    notes, now, ended = [*read, *fields["notes"]], monotonic(), datetime.now(UTC)
    if (late := now - budget.end) > max(1, 0.05 * budget.seconds):
        notes.append(f"The time budget was overrun by {late:.1f} s.")
    # What casts doubt on the scores comes first.
    notes = sorted(dict.fromkeys(notes), key=lambda note: "copy of the target" not in note)
    return Result(
        **{name: value for name, value in fields.items() if name != "notes"},
        notes=tuple(notes),
        task=request.task,
        data=tuple(map(summary, request.inputs)),
        random_state=int(request.options.random_state),
        started=ended - timedelta(seconds=now - budget.began),
        ended=ended,
    )


def outcome(
    contest: Contest, winner: Trial, fit: Fit, made: Prediction | None = None
) -> dict[str, Any]:
    """Return the fields that come from running.

    `made` is what the way of choosing predicts, if that was not by score.
    """
    tried = [t for t in contest.trials if t is winner or t.error or t.dropped or t.scores]
    # That a long shot failed is no news, and the leaderboard has it.
    failed = (t for t in tried if t.error and not (t.doubtful and t.origin == "experience"))
    failures = list(map(_failure, failed))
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


def _failure(trial: Trial) -> str:
    cause = str(trial.error)
    if cause.startswith(f"{trial.name} "):
        cause = "it" + cause.removeprefix(trial.name)
    return f"{trial.name} was passed over: {cause}"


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
