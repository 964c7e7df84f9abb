"""Small generated tables."""

import numpy as np
import pandas as pd

WORDS = ["late", "broken", "refund", "great", "quick", "friendly", "parcel", "price", "again"]


def mixed(rows=120, seed=0):
    """A table with every kind of column, whose targets follow from `size` and `colour`."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "size": random.normal(50, 10, rows),
            "noise": random.normal(size=rows),
            "colour": random.choice(["red", "green", "blue"], rows),
            "day": pd.Timestamp("2021-01-01") + pd.to_timedelta(random.integers(0, 900, rows), "D"),
            "remark": [" ".join(random.choice(WORDS, 8)) for _ in range(rows)],
        }
    )
    amount = (
        (table["size"] - 50) / 10 + 2 * (table["colour"] == "red") + random.normal(0, 0.2, rows)
    )
    table.loc[::11, "noise"] = np.nan
    return (
        table,
        amount.rename("amount"),
        pd.Series(np.where(amount > 0.6, "yes", "no"), name="buys"),
    )


def plain(rows=120, seed=0):
    """The same without dates and text."""
    table, amount, buys = mixed(rows, seed)
    return table[["size", "noise", "colour"]], amount, buys


def names(workflow):
    return [step.algorithm for step in workflow.steps]
