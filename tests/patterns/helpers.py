"""Ways to build inputs, and a reader of rule text that shares nothing with its writer."""

import re

import numpy as np
import pandas as pd
from scipy import sparse

from kdplan.data.baskets import Baskets
from kdplan.operators.table import Table


def baskets_of(flags):
    flags = np.asarray(flags, bool)
    names = tuple(f"i{place:03}" for place in range(flags.shape[1]))
    return Baskets(matrix=sparse.csr_array(flags), items=names)


def table_of(features, target):
    features, target = pd.DataFrame(features), pd.Series(target, name="y")
    kinds = {name: "category" for name in features if features[name].dtype.kind not in "fiuM"}
    is_number = target.dtype.kind in "fiu"
    return Table(features.astype(kinds), target if is_number else target.astype("category"))


def mixed_frame(rng, rows):
    """Independent columns of each kind, some with gaps."""
    frame = pd.DataFrame(
        {
            "age": rng.integers(18, 90, rows).astype(float),
            "dose (mg)": rng.lognormal(size=rows).round(2),
            "größe": rng.normal(size=rows),
            "smoker": rng.integers(0, 2, rows).astype(float),
            "ward": rng.choice(["A", "B", "007", "None"], rows),
            "sex": rng.choice(["f", "m"], rows),
        }
    )
    for name in ("dose (mg)", "ward"):
        frame[name] = frame[name].mask(rng.random(rows) < 0.1)
    return frame


def rows_meeting(frame, conditions):
    """Evaluate conditions from their text alone."""
    met = pd.Series(True, frame.index)
    for text in conditions:
        if found := re.fullmatch(r"(.+) is (missing|present)", text):
            met &= frame[found[1]].isna() == (found[2] == "missing")
        elif found := re.fullmatch(r"(\S+) <= (.+) < (\S+)", text):
            met &= frame[found[2]].between(float(found[1]), float(found[3]), "left")
        else:
            name, test, value = re.fullmatch(r"(.+) (=|!=|<|>=) (.+)", text).groups()
            column = frame[name]
            value = float(value) if column.dtype.kind in "fiu" else value
            compare = {"=": column.eq, "!=": column.ne, "<": column.lt, ">=": column.ge}[test]
            met &= compare(value) & column.notna()
    return met.to_numpy()
