"""Algorithm selection on two ASlib scenarios, on their own folds: python benchmarks/selection.py"""

from lcdb import META

import kdplan

SCENARIOS = {"SAT11-HAND": "par10", "OPENML-WEKA-2017": "predictive_accuracy"}
# A forest depends on its seed, so three are shown.
RUNS = [("PerformanceForest", seed) for seed in range(3)] + [("NearestInstances", 0)]

if __name__ == "__main__":
    print("| Scenario | Model | Seed | Selector | Single best | Oracle | Gap closed |")
    print("|---|---" + "|--:" * 5 + "|")
    for name, measure in SCENARIOS.items():
        scenario = kdplan.read(META / f"aslib_{name}")
        for model, seed in RUNS:
            found = kdplan.run(scenario, "AlgorithmSelector", use=[model], random_state=seed).scores
            means = " | ".join(f"{found[key]:,.5g}" for key in (measure, "single_best", "oracle"))
            print(f"| {name} | {model} | {seed} | {means} | {found['gap_closed']:.1%} |")
