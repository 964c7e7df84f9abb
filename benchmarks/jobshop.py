"""Tables 1 and 2 of Abreu, Soares and Valente (2008), and the job-shop plug-in's own choice.

Needs `pip install . ./examples/jobshop`. The plug-in was developed on the seeds 1 and 2 only.
"""

import numpy as np
import pandas as pd
from kdplan_jobshop import generate, giffler_thompson, job_ends, makespans

import kdplan

RULES = "SPT", "LPT"
TRAINING, TEST, SEEDS = 500, 2000, (20081, 20082)
FOREST = {"max_features": 1 / 3, "min_samples_leaf": 5, "n_estimators": 100}  # R has 500 trees.
QUEUES = {"use": ["QueueFeatures", "LightGBMRegressor"], "folds": 0}
MODELS = {
    "LR": {"use": ["DistanceFeatures", "LinearRegression"], "folds": 0},
    "RF": {"use": ["DistanceFeatures", "RandomForestRegressor"], "folds": 0, "parameters": FOREST},
    "Queues, 1 pass, LightGBM": QUEUES | {"parameters": {"passes": 1}},
    "Queues, 2 passes, LightGBM": QUEUES | {"parameters": {"passes": 2}},
    "Default": {},
}
# By distribution and model: gap, end time and makespan under SPT; the same under LPT.
TABLE_1 = {
    ("uniform", "LR"): ((0.58, 0.41, 0.92), (0.74, 0.84, 1.60)),
    ("uniform", "RF"): ((0.43, 0.30, 0.84), (0.62, 0.71, 1.01)),
    ("gaussian", "LR"): ((0.60, 0.48, 1.20), (0.71, 0.78, 1.49)),
    ("gaussian", "RF"): ((0.50, 0.43, 1.20), (0.61, 0.69, 1.06)),
    ("beta", "LR"): ((0.59, 0.29, 0.30), (0.70, 0.48, 0.42)),
    ("beta", "RF"): ((0.48, 0.25, 0.29), (0.60, 0.44, 0.33)),
}
# On all instances, and on those with a clear decision.
TABLE_2 = {
    "uniform": {"LR": (0.38, 0.23), "RF": (0.33, 0.15), "Baseline": (0.43, 0.33)},
    "gaussian": {"LR": (0.39, 0.25), "RF": (0.39, 0.24), "Baseline": (0.42, 0.31)},
    "beta": {"LR": (0.39, 0.37), "RF": (0.34, 0.17), "Baseline": (0.46, 0.37)},
}


def levels(schedule: pd.DataFrame, gaps=None) -> list[np.ndarray]:
    gaps = schedule["gap"].to_numpy() if gaps is None else gaps
    return [gaps, job_ends(schedule, gaps).to_numpy(), makespans(schedule, gaps)]


def relative_error(truth, predicted, training) -> float:
    return ((truth - predicted) ** 2).sum() / ((truth - training.mean()) ** 2).sum()


def is_clear(spt, lpt):
    return np.maximum(spt, lpt) > 1.2 * np.minimum(spt, lpt)


def beside(ours, theirs) -> list[str]:
    papers = [f" ({figure:.2f})" for figure in theirs] if theirs else [""] * len(ours)
    return [f"{figure:.2f}{paper}" for figure, paper in zip(ours, papers, strict=True)]


def measure(distribution: str) -> tuple[list, list]:
    training = generate(distribution, TRAINING, seed=SEEDS[0])
    test = generate(distribution, TEST, seed=SEEDS[1])
    known = [levels(giffler_thompson(training, rule)) for rule in RULES]
    schedules = [giffler_thompson(test, rule) for rule in RULES]
    truth = [levels(schedule) for schedule in schedules]
    spt, lpt = truth[0][2], truth[1][2]
    first, second, clear = [], [], {}

    def selection(name: str, picks_spt, clear) -> None:
        wrong, differ = picks_spt != (spt < lpt), spt != lpt
        errors = [wrong[differ].mean(), wrong[differ & clear].mean()]
        cells = beside(errors, TABLE_2[distribution].get(name))
        second.append([distribution, name, *cells, (differ & clear).sum()])

    for name, options in MODELS.items():
        result = kdplan.run(training, ["HeuristicChoice", "Regressor"], **options)
        choice, regressor = result.outputs
        gaps = np.maximum(regressor.predict(test), 0).reshape(2, -1)
        made = [levels(*pair) for pair in zip(schedules, gaps, strict=True)]
        for i, rule in enumerate(RULES if "pass" not in name else ()):
            errors = list(map(relative_error, truth[i], made[i], known[i]))
            paper = TABLE_1.get((distribution, name), (None, None))[i]
            first.append([distribution, name, rule, *beside(errors, paper)])
        clear[name] = is_clear(made[0][2], made[1][2])
        label = name if options else f"{name}: {result.workflow.steps[-3].algorithm}"
        selection(label, choice.predict(test) == "SPT", clear[name])
    # How much is in the features alone: take the last pass's waits for the gaps.
    features = kdplan.run(test, "ConflictFeatures", use=["QueueFeatures"]).output
    bare = [makespans(schedules[0], features[rule]["wait 3"]) for rule in RULES]
    selection("Queues, no regressor", bare[0] < bare[1], is_clear(*bare))
    usual = (known[0][2] < known[1][2]).mean() > 0.5
    selection("Baseline", np.full(TEST, usual), clear["RF"])
    print(f"{distribution}: SPT wins {(spt < lpt).mean():.1%}, ties {(spt == lpt).mean():.1%}\n")
    return first, second


def show(header: list[str], rows: list[list]) -> None:
    for row in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(map(str, row)) + " |")
    print()


if __name__ == "__main__":
    firsts, seconds = zip(*map(measure, TABLE_2), strict=True)
    header = ["Instances", "Model", "Rule", "Gap", "End time", "Makespan"]
    show(header, [row for rows in firsts for row in rows])
    header = ["Instances", "Model", "All", "Clear", "Clear instances"]
    show(header, [row for rows in seconds for row in rows])
