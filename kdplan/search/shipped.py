"""The experience that comes with kdplan. benchmarks/shipped.py rebuilds its file."""

import json
from functools import cache
from pathlib import Path

import pandas as pd

from kdplan.execution.metrics import METRICS
from kdplan.metalearning.history import Design, History, Setting


@cache
def shipped(goal: str, metric: str) -> History:
    """Return the losses of designs for a Classifier or a Regressor, with the seconds of a fold."""
    lines = json.loads(Path(__file__).with_name("shipped.json").read_bytes())
    designs = [
        Design(tuple(line["algorithms"]), tuple(Setting(*each) for each in line["settings"]))
        for line in lines
        if line["goal"] == goal and "algorithms" in line
    ]
    rows = {line["dataset"]: line for line in lines if line["goal"] == goal and "dataset" in line}
    scores = pd.DataFrame([row["scores"][metric] for row in rows.values()], rows, designs, float)
    return History(
        scores if METRICS[metric].sign > 0 else 1 - scores,
        pd.DataFrame([row["features"] for row in rows.values()], rows),
        pd.DataFrame([row["seconds"] for row in rows.values()], rows, designs, float),
    )
