"""The candidates of a run, from the best to the worst."""

import math

import pandas as pd

from kdplan.display.words import count, printable
from kdplan.execution.metrics import METRICS
from kdplan.execution.result import Candidate, Result
from kdplan.workflow.plumbing import AVERAGE
from kdplan.workflow.text import summary


def ranking(result: Result) -> list[int]:
    """Return the candidates' positions: the chosen one, then by score, then those with none."""
    sign = METRICS[result.metric].sign if result.metric in METRICS else 1

    def place(position: int) -> tuple[bool, float]:
        candidate = result.candidates[position]
        return not candidate.chosen, sign * candidate.scores.get(result.metric, sign * math.inf)

    return sorted(range(len(result.candidates)), key=place)


def label(candidate: Candidate) -> str:
    """Name what tells a candidate from the others."""
    last = candidate.workflow.steps[-1:]
    if last and last[0].iri == AVERAGE:
        return f"WeightedAverage of {count(len(last[0].inputs), 'model')}"
    return printable(candidate.design) or summary(candidate.workflow)


def status(candidate: Candidate) -> str:
    """Say in a word what became of a candidate, if anything did."""
    fates = {
        "chosen": candidate.chosen,
        "member": candidate.weight,
        "failed": candidate.error,
        "dropped": candidate.dropped,
    }
    return next((word for word, holds in fates.items() if holds), "")


def leaderboard(result: Result) -> pd.DataFrame:
    """Return a row for each candidate, with the deciding metric as the first score."""
    rows = [
        {
            "workflow": label(candidate),
            "status": status(candidate),
            "weight": candidate.weight or math.nan,
            **({result.metric: math.nan} if result.metric else {}),
            **candidate.scores,
        }
        for candidate in result.candidates
    ]
    table = pd.DataFrame(rows).assign(
        seconds=[candidate.seconds for candidate in result.candidates],
        origin=[candidate.origin for candidate in result.candidates],
        cause=[candidate.error or candidate.dropped for candidate in result.candidates],
    )
    return table.take(ranking(result))
