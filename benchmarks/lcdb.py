"""LCDB's learning curves, as the benchmarks of meta-learning read them."""

import os
from pathlib import Path

import numpy as np
import pandas as pd

META = Path(os.environ["KDPLAN_DATA"]) / "meta"


def read_curves():
    """Return the mean curves, with each dataset's largest size as `rows`."""
    table = pd.read_csv(META / "lcdb" / "accuracy_mean_curves.csv.gz")
    table = table.rename(columns={"openmlid": "dataset", "size_train": "train_rows"})
    return table.assign(rows=table.groupby("dataset")["train_rows"].transform("max"))


def read_features(curves):
    """Return OpenML's meta-features, and under kdplan's names five of Leite and Brazdil's seven."""
    rows = curves.groupby("dataset")["rows"].first()
    table = pd.read_csv(META / "lcdb" / "datasets.csv", index_col="openmlid").reindex(rows.index)
    return table.assign(
        rows=rows,
        categories_share=table["PercentageOfSymbolicFeatures"] / 100,
        missing_share=table["PercentageOfMissingValues"] / 100,
        class_entropy=table["ClassEntropy"],
        mutual_information=table["MeanMutualInformation"],
    )


def relatives(*keys):
    """Return for each dataset those that share any key with it, itself among them."""
    index = keys[0].index
    alike = np.eye(len(index), dtype=bool)
    for key in keys:
        codes = pd.factorize(key)[0]
        alike |= (codes[:, None] == codes) & (codes >= 0)
    return {name: index[row] for name, row in zip(index, alike, strict=True)}


def lcdb_relatives(features):
    """Versions of one table have the same number of rows, or names that begin alike."""
    return relatives(features["rows"], features["Name"].str.lower().str.extract("([a-z]{1,5})")[0])
