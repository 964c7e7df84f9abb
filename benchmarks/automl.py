"""Compare the budgeted search with FLAML and AutoGluon, on held-out rows of the tabular tasks.

    python -m venv flaml && flaml/bin/pip install "flaml[automl]"
    python -m venv autogluon && autogluon/bin/pip install \\
        "autogluon.tabular[lightgbm,catboost,xgboost]"
    KDPLAN_DATA=... python benchmarks/automl.py --peers . --keep results.jsonl

Each tool fits three quarters of a task in a process of its own, on two cores, for the same metric.
All of it takes two hours of an idle machine; with --keep, an interrupted run goes on.
"""

import argparse
import json
import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import log_loss, root_mean_squared_error
from sklearn.model_selection import train_test_split
from tasks import load
from watching import watch

PEER_BUDGETS = (20, 60)


def write_job(task: dict, folder: Path) -> pd.Series:
    """Write the two parts of a task, and return the held-out truth."""
    features, target = load(task)
    classes = task["task"] == "classification"
    if classes:
        target = pd.Series(pd.factorize(target, sort=True)[0])
    train, test = train_test_split(
        np.arange(len(target)), test_size=0.25, random_state=0, stratify=target if classes else None
    )
    features.iloc[train].assign(**{task["target"]: target}).to_csv(
        folder / "train.csv", index=False
    )
    features.iloc[test].to_csv(folder / "test.csv", index=False)
    job = {"target": task["target"], "classes": target.nunique() * classes}
    (folder / "job.json").write_text(json.dumps(job))
    return target.iloc[test]


def measure(task: dict, tool: str, budget: float, peers: Path) -> dict:
    python = sys.executable if tool == "kdplan" else peers / tool / "bin" / "python"
    script = Path(__file__).with_name("automl_tool.py")
    with tempfile.TemporaryDirectory() as name:
        truth = write_job(task, folder := Path(name))
        output, peak = watch([python, script, tool, str(budget), folder], every=0.2)
        predicted = pd.read_csv(folder / "predicted.csv").to_numpy()
    if task["task"] == "classification":
        shares = predicted / predicted.sum(axis=1, keepdims=True)
        loss = log_loss(truth, shares, labels=range(predicted.shape[1]))
    else:
        loss = root_mean_squared_error(truth, predicted)
    row = {"task": task["item"], "tool": tool, "budget": budget}
    return row | {"loss": loss, "seconds": float(output.split()[-1]), "MiB": peak}


def report(rows: list[dict]) -> None:
    results = pd.DataFrame(rows).drop_duplicates(["task", "tool", "budget"], keep="last")
    wide = results.pivot(index="task", columns=["tool", "budget"])
    loss, memory = wide["loss"], wide["MiB"]
    print("| Peer | Its budget | kdplan's | Loss ratio | Without the best task | Wins | Memory |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for peer, budget in sorted(key for key in loss if key[0] != "kdplan"):
        for ours in (b for b in (budget / 2, budget) if ("kdplan", b) in loss):
            ratio = np.log(loss["kdplan", ours] / loss[peer, budget]).dropna().sort_values()
            more = memory["kdplan", ours] / memory[peer, budget]
            print(
                f"| {peer} | {budget:g} s | {ours:g} s | {np.exp(ratio.mean()):.3f} "
                f"| {np.exp(ratio.iloc[1:].mean()):.3f} | {(ratio < 0).sum()} of {len(ratio)} "
                f"| {more.median():.2f}, at most {more.max():.2f} |"
            )
    print("\n| Tool | Budget | Longest fit | Median peak MiB |\n|---|--:|--:|--:|")
    for (tool, budget), runs in results.groupby(["tool", "budget"]):
        longest, peak = runs["seconds"].max(), runs["MiB"].median()
        print(f"| {tool} | {budget:g} s | {longest:.1f} s | {peak:.0f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("split", nargs="?", default="report", choices=["tune", "report"])
    parser.add_argument("--peers", type=Path, required=True, help="holds their environments")
    parser.add_argument("--keep", type=Path, required=True)
    arguments = parser.parse_args()
    tasks = pd.read_csv(Path(os.environ["KDPLAN_DATA"], "tabular", "tasks.csv"))
    arguments.keep.touch()
    rows = [json.loads(line) for line in arguments.keep.read_text().splitlines()]
    done = {(row["task"], row["tool"], row["budget"]) for row in rows}
    entrants = [(tool, budget) for budget in PEER_BUDGETS for tool in ("flaml", "autogluon")]
    entrants += [("kdplan", share * budget) for budget in PEER_BUDGETS for share in (0.5, 1)]
    for task in tasks[tasks["split"] == arguments.split].to_dict("records"):
        for tool, budget in entrants:
            if (task["item"], tool, budget) not in done:
                rows.append(measure(task, tool, budget, arguments.peers))
                with arguments.keep.open("a") as kept:
                    print(json.dumps(rows[-1]), file=kept)
    report(rows)


if __name__ == "__main__":
    main()
