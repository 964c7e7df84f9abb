"""What running a workflow costs beside the same pipeline written by hand.

    python benchmarks/overhead.py [ROWS ...]

Each side starts from one DataFrame in a fresh process, fits on it and predicts it. kdplan's side
includes reading the table, and binding and running a planned workflow. Time is CPU time on one
thread, the least of a few repeats. Memory is the peak above what was held with the data loaded.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler

import kdplan

NUMBERS = [f"x{i}" for i in range(12)]
CATEGORIES = {"shop": 20, "region": 8, "plan": 3}
TREES = 30
WORKFLOWS = {
    "linear": ["OneHotEncoder", "MeanImputer", "StandardScaler", "LogisticRegression"],
    "boosting": ["OrdinalEncoder", "HistGradientBoostingClassifier"],
}


def make_table(rows: int) -> tuple[pd.DataFrame, pd.Series]:
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(rows, len(NUMBERS))), columns=NUMBERS)
    signal = table["x0"] + table["x1"] * table["x2"] + random.logistic(size=rows)
    for name, count in CATEGORIES.items():
        codes = random.integers(0, count, rows)
        table[name] = pd.Series([f"{name} {i}" for i in range(count)]).take(codes).array
        signal += codes % 2
    table.loc[::50, "x3"] = np.nan
    return table, pd.Series(["no", "yes"]).take((signal > 1.5).astype(int)).reset_index(drop=True)


def by_hand(name: str, table: pd.DataFrame, target: pd.Series) -> np.ndarray:
    if name == "linear":
        numbers = make_pipeline(SimpleImputer(add_indicator=True), StandardScaler())
        encoder = OneHotEncoder(handle_unknown="infrequent_if_exist", max_categories=200)
        learner = LogisticRegression(max_iter=300)
    else:
        numbers = "passthrough"
        encoder = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)
        learner = HistGradientBoostingClassifier(max_iter=TREES, random_state=0)
    columns = make_column_transformer((numbers, NUMBERS), (encoder, list(CATEGORIES)))
    return make_pipeline(columns, learner).fit(table, target).predict_proba(table)


def by_kdplan(name: str, table: pd.DataFrame, target: pd.Series) -> np.ndarray:
    data = kdplan.read(table, target=target)
    workflow = kdplan.Task([data], ["Classifier"], use=WORKFLOWS[name]).plan()
    parameters = {"max_iter": TREES} if name == "boosting" else {}
    return kdplan.run(data, workflow, folds=0, parameters=parameters).output.predict_proba(table)


def megabytes(field: str) -> float:
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) / 1024


def measure(side: str, name: str, rows: int) -> dict:
    work = {"hand": by_hand, "kdplan": by_kdplan}[side]
    work(name, *make_table(500))  # Imports, and the ontology.
    table, target = make_table(rows)
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    held, seconds = megabytes("VmRSS"), []
    for _ in range(5 if rows < 500_000 else 2):
        began = time.process_time()
        probabilities = work(name, table, target)
        seconds.append(time.process_time() - began)
    sample = probabilities[:100, 1].tolist()
    return {"seconds": min(seconds), "memory": megabytes("VmHWM") - held, "sample": sample}


def main(sizes: list[int]) -> None:
    print("| Workflow | Rows | By hand | kdplan | Time ratio | Memory ratio |")
    print("|---|--:|--:|--:|--:|--:|")
    for name in WORKFLOWS:
        for rows in sizes:
            commands = (
                [sys.executable, __file__, side, name, str(rows)] for side in ("hand", "kdplan")
            )
            # Idle threads spin, which would count against the hand-written side alone.
            env = os.environ | {"OMP_NUM_THREADS": "1"}
            hand, ours = (json.loads(subprocess.check_output(c, env=env)) for c in commands)
            np.testing.assert_allclose(ours["sample"], hand["sample"], atol=1e-6)
            cells = [f"{side['seconds']:.2f} s, {side['memory']:.0f} MB" for side in (hand, ours)]
            cells += [f"{ours[key] / hand[key]:.2f}" for key in ("seconds", "memory")]
            print(f"| {name} | {rows:,} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    if sys.argv[1:2] in (["hand"], ["kdplan"]):
        print(json.dumps(measure(sys.argv[1], sys.argv[2], int(sys.argv[3]))))
    else:
        main([int(rows) for rows in sys.argv[1:]] or [100_000, 1_000_000])
