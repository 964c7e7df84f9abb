"""Measure what each part of the search adds, leaving each dataset out of its own advice.

    KDPLAN_DATA=... python benchmarks/methods.py --keep FOLDER [--live]

The folder is that of shipped.py, whose held-out predictions are replayed. With --live, the parts
that make new designs are run on tune tasks, which takes seven minutes.
"""

import argparse
import os
import time
import warnings
from collections import defaultdict
from functools import partial
from pathlib import Path
from random import Random
from unittest.mock import patch

import numpy as np
import pandas as pd
from shipped import kept
from sklearn.metrics import balanced_accuracy_score, log_loss, root_mean_squared_error
from sklearn.model_selection import train_test_split
from tasks import load, without_own_results

import kdplan
from kdplan.execution.metrics import score
from kdplan.metalearning.cases import best_cases
from kdplan.metalearning.history import Design, Situation
from kdplan.metalearning.patterns_of_designs import pattern_search
from kdplan.metalearning.ranking import average_rank, nearest_datasets
from kdplan.search.advice import Advice
from kdplan.search.choice import best_alone, unflattered
from kdplan.search.finale import Finale
from kdplan.search.screening import Screen
from kdplan.search.shipped import shipped
from kdplan.search.weights import ensemble

# The ontology's first four, but for the cap on a forest's leaves.
FOUR = {
    "Classifier": [
        "TunedLogisticRegression",
        "LightGBM",
        "KernelLogisticRegression",
        "RandomForest",
    ],
    "Regressor": ["TunedRidge", "LightGBM", "KernelRidge", "ExtraTrees"],
}
# On tables that a model can separate, one row may change a log loss twentyfold.
CAP = 0.15
VARIED = ["Train", "Contraception", "Heating", "Gestation", "quakes", "College", "Mroz", "Boston"]
VARIED += ["Auto", "Greene"]
SHUFFLES = 10
LOPSIDED = ["ResumeNames", "indo_rct", "ncbirths", "Heating", "smoking", "CES11"]
LARGE = ["wa_churn", "TenMileRace", "diamonds"]


def replayed(name: str, found: dict) -> dict[str, float]:
    goal, truth, fold_of = found["goal"], found["truth"], found["fold_of"]
    metric = "log_loss" if goal == "Classifier" else "rmse"
    history, features = shipped(goal, metric).without([name]), found["features"]
    results = {design: result for design, result in found["results"].items() if result[0]}

    def plainest(learner: str) -> Design | None:
        like = (design for design in results if design.algorithms[-1].startswith(learner))
        return min(like, key=lambda d: (len(d.settings), len(d.algorithms)), default=None)

    four = list(filter(None, map(plainest, FOUR[goal])))

    def tried(advise, count: int) -> list[Design]:
        losses = {design: results[design][0][metric] for design in four[:2]}
        while len(losses) < count and (left := [d for d in advise(losses) if d in results]):
            losses[left[0]] = results[left[0]][0][metric]
        return list(losses)

    def loss(designs: list[Design], choose=best_alone) -> float:
        predictions = [results[design][2] for design in designs]
        return score(
            metric, truth, unflattered(metric, truth, predictions, fold_of, choose), fold_of
        )

    def asking(advisor):
        return lambda losses: advisor(history, Situation(features, losses))

    def shuffled(seed: int, losses: dict) -> list[Design]:
        return [d for d in Random(seed).sample(sorted(results), len(results)) if d not in losses]

    active = Advice(history, features).after
    randomly = [loss(tried(partial(shuffled, seed), 8)) for seed in range(5)]
    return {
        "4 by the ontology": loss(four),
        "4: 2 by the ontology, 2 by active testing": loss(
            tried(lambda losses: active(dict.fromkeys(losses, 0.0)), 4)
        ),
        "8: 6 more at random": np.exp(np.log(randomly).mean()),
        "8: 6 more by average rank": loss(tried(asking(average_rank), 8)),
        "8: 6 more by nearest datasets": loss(tried(asking(nearest_datasets), 8)),
        "8: 6 more by case retrieval": loss(tried(asking(best_cases), 8)),
        "8: 6 more by frequent patterns": loss(tried(asking(pattern_search), 8)),
        "8: 6 more by active testing": loss(tried(active, 8)),
        "The 8 of frequent patterns, averaged": loss(tried(asking(pattern_search), 8), ensemble),
        "The 8 of active testing, averaged": loss(tried(active, 8), ensemble),
        "All designs": loss(list(results)),
        "All designs, averaged": loss(list(results), ensemble),
    }


def held_out(name: str, evaluations: int, metric: str | None = None, omit: str = "") -> list[float]:
    """Search, and return the test loss without and with the candidates of some origin."""
    tasks = pd.read_csv(Path(os.environ["KDPLAN_DATA"], "tabular", "tasks.csv"))
    (task,) = tasks.query("split == 'tune' and item == @name").to_dict("records")
    classes, (features, target) = task["task"] == "classification", load(task)
    train, test, known, truth = train_test_split(
        features, target, test_size=0.4, random_state=0, stratify=target if classes else None
    )
    conclude, models = Finale.conclude, []

    def both_ways(finale: Finale, quickest) -> dict:
        every = finale.contest.trials
        for trials in ([t for t in every if not (omit and t.origin.startswith(omit))], every):
            finale.contest.trials = list(trials)
            models.append((fields := conclude(finale, quickest))["outputs"][0])
        return fields

    with without_own_results(name), patch.object(Finale, "conclude", both_ways):
        goal = "Classifier" if classes else "Regressor"
        kdplan.run(train, goal, target=known, metric=metric, max_evaluations=evaluations)
    if metric:
        return [1 - balanced_accuracy_score(truth, model.predict(test)) for model in models]
    if classes:
        return [log_loss(truth, model.predict_proba(test)) for model in models]
    return [root_mean_squared_error(truth, model.predict(test)) for model in models]


def live() -> None:
    def show(part: str, pairs: list[list[float]]) -> None:
        ratios = np.array([ours / without for without, ours in pairs])
        gains = f"{(ratios < 1).sum()} | {(ratios > 1).sum()}"
        print(
            f"| {part} | {len(pairs)} | {np.exp(np.log(ratios).mean()):.3f} | {gains} |", flush=True
        )

    print("\n| Part | Tasks | Test loss with / without | Better | Worse |\n|---|--:|--:|--:|--:|")
    show("Variations, in 44 evaluations", [held_out(name, 44, omit="variation") for name in VARIED])
    repaired = [held_out(name, 12, "balanced_accuracy", "repair") for name in LOPSIDED]
    show("Repair, for balanced accuracy", repaired)
    losses, seconds = defaultdict(list), defaultdict(float)
    for sift in (lambda _, trials, *limits: trials, Screen.sift):
        for name in LARGE:
            began = time.process_time()
            with patch.object(Screen, "sift", sift):
                losses[name].append(held_out(name, 12)[0])
            seconds[sift] += time.process_time() - began
    without, ours = seconds.values()
    show(f"Samples, which take {ours / without:.2f} of the time", list(losses.values()))


def random_labels() -> None:
    """Search on shuffled labels, where any accuracy over a half is flattery."""
    rows = []
    for seed in range(SHUFFLES):
        random = np.random.default_rng(seed)
        table, labels = random.normal(size=(100, 5)), random.permutation(100) % 2
        options = {"metric": "accuracy", "max_evaluations": 40, "folds": 3}
        result = kdplan.run(table, "Classifier", target=labels, **options)
        rows.append((result.leaderboard["accuracy"].max(), result.scores["accuracy"]))
    best, reported = (
        f"{np.mean(c):.3f} ± {np.std(c) / (SHUFFLES - 1) ** 0.5:.3f}"
        for c in zip(*rows, strict=True)
    )
    print(f"\nOn random labels the best candidate scores {best}, and the result {reported}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, required=True)
    parser.add_argument("--live", action="store_true")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    losses = pd.DataFrame([replayed(*item) for item in kept(arguments.keep).items()])
    ratios = np.log(losses.div(losses.iloc[:, 0], axis=0))
    print(f"| Designs tried, on {len(losses)} datasets | Loss ratio | Better | Worse |")
    print("|---|--:|--:|--:|")
    for method, each in ratios.items():
        mean = np.exp(each.clip(-CAP, CAP).mean())
        print(f"| {method} | {mean:.3f} | {(each < 0).sum()} | {(each > 0).sum()} |", flush=True)
    if arguments.live:
        live()
        random_labels()


if __name__ == "__main__":
    main()
