"""Sampling landmarks on LCDB: python benchmarks/landmarks.py [EVERY_NTH_PAIR]

For each pair of learners and each dataset, the methods see only unrelated datasets. They read the
validation scores; the truth is a Welch t-test on the test scores at full size.
"""

import sys
from itertools import combinations

import numpy as np
import pandas as pd
from lcdb import lcdb_relatives, read_curves, read_features
from scipy import stats

from kdplan.metalearning.curves import Curves, curve_history
from kdplan.metalearning.features import LEITE_BRAZDIL
from kdplan.metalearning.sampling import amds, mdc

FEATURE_COST = 0.001  # LCDB has no times for meta-features. The paper's seven cost 0.007.


def truths(first, second):
    """Return by dataset 1 or -1 if the first or the second learner is significantly better."""
    both = first.index.intersection(second.index)
    parts = [
        side.loc[both, column].to_numpy()
        for side in (first, second)
        for column in ("score_test_mean", "score_test_std", "n_runs")
    ]
    significant = stats.ttest_ind_from_stats(*parts, equal_var=False).pvalue < 0.05
    return pd.Series(np.sign(parts[0] - parts[3]) * significant, both)


def decisions(curves, truth, features, relatives):
    """Yield each method's penalty and cost on each dataset."""
    for dataset, right in truth.items():
        own, past = curves.datasets.get_loc(dataset), curves.without(relatives[dataset])
        rows, known = curves.rows[own], features[dataset]

        def at(learner, size, own=own):
            return own, curves.learners.index(learner), np.searchsorted(curves.sizes, size)

        def measure(learner, size):
            return curves.losses[at(learner, size)]

        both = amds(past, rows, measure, known)
        verdicts = {
            "MDC": mdc(past, known),
            # Where SetGen chose no meta-feature, it went the same way as it would without them.
            "AMDS": amds(past, rows, measure) if both.features else both,
            "AMDS_DC": both,
        }
        usual = truth[~truth.index.isin(relatives[dataset])].sum()
        yield dataset, "Default", (1 if usual >= 0 else -1) * right < 0, np.nan, np.nan, np.nan
        full = curves.seconds[own, :, -1].sum()
        for method, verdict in verdicts.items():
            wrong = (1 if verdict.winner == curves.learners[0] else -1) * right < 0
            seconds = sum(curves.seconds[at(*sample)] for sample in verdict.landmarks)
            seconds += FEATURE_COST * full * len(verdict.features)
            yield dataset, method, wrong, seconds / full or np.nan, seconds, full


def decide(chosen):
    """Return the decisions on a slice of the pairs."""
    table = read_curves()
    described = read_features(table)
    runs = table.assign(loss=1 - table["score_valid_mean"], seconds=table["traintime_mean"])
    history = curve_history(runs, described.filter(LEITE_BRAZDIL))
    features, relatives = history.features.to_dict("index"), lcdb_relatives(described)
    tested = table.query("train_rows == rows and n_runs > 1").set_index(["learner", "dataset"])
    pairs = list(enumerate(combinations(table["learner"].unique(), 2)))[chosen]
    tuning = set(described.index[::3])  # The settings were chosen on these.
    found = pd.DataFrame(
        [
            (n, *decision)
            for n, (a, b) in pairs
            for decision in decisions(
                Curves.of(history, a, b), truths(tested.loc[a], tested.loc[b]), features, relatives
            )
        ],
        columns=["pair", "dataset", "method", "wrong", "cost", "seconds", "full"],
    )
    return found.assign(tuned=found["dataset"].isin(tuning))


def report(found):
    parts = {"All": found, "Not tuned on": found[~found["tuned"]]}
    print(f"{found['pair'].nunique()} pairs, {len(found) // 4:,} decisions\n")
    print("| Datasets | Method | Meta-accuracy | Cost: geometric mean | mean | all seconds |")
    print("|---|---|--:|--:|--:|--:|")
    for name, part in parts.items():
        for method, own in part.groupby("method", sort=False):
            accuracy = 1 - own.groupby("pair")["wrong"].mean().mean()
            total = own["seconds"].mean() / own["full"].mean()
            costs = np.exp(np.log(own["cost"]).mean()), own["cost"].mean(), total
            shown = ("" if np.isnan(cost) else f"{cost:.3f}" for cost in costs)
            print(f"| {name} | {method} | {accuracy:.2%} | {' | '.join(shown)} |")


if __name__ == "__main__":
    report(decide(slice(None, None, int(sys.argv[1]) if sys.argv[1:] else 1)))
