"""From a file or a value in memory to a Dataset."""

from pathlib import Path
from typing import Any

import pandas as pd
from scipy import sparse

from kdplan.data.baskets import Baskets
from kdplan.data.dataset import Dataset
from kdplan.data.schema import Column, Schema, load


def read(
    source: Any, *, target: Any = None, groups: Any = None, time: Any = None, baskets: Any = False
) -> Any:
    if isinstance(source, Dataset | Baskets):
        return source
    if baskets:
        if isinstance(baskets, tuple):
            source = load(source).groupby(baskets[0])[baskets[1]].agg(list).tolist()
        elif isinstance(source, str | Path):
            source = [line.split(",") for line in Path(source).read_text().splitlines()]
        flat = pd.Series(source).explode().dropna().astype("str").str.strip()
        codes, items = pd.factorize(flat, sort=True)
        shape = len(source), len(items)
        matrix = sparse.csr_array((codes >= 0, (flat.index, codes)), shape=shape)
        return Baskets(matrix=matrix, items=tuple(items))
    frame = source if sparse.issparse(source) else load(source)
    roles: dict[str, Any] = {"target": target, "groups": groups, "time": time}
    for role, given in roles.items():
        if given is not None:
            named = isinstance(given, str)
            roles[role] = frame.pop(given) if named else pd.Series(given).reset_index(drop=True)
    if sparse.issparse(source):
        schema = Schema(tuple(Column(str(i), "numbers") for i in range(source.shape[1])), True)
    else:
        kinds = {n: "numbers" if c.dtype.kind in "iuf" else "categories" for n, c in frame.items()}
        kept = [n for n, k in kinds.items() if k == "numbers" or not frame[n].is_unique]
        schema = Schema(tuple(Column(n, kinds[n]) for n in kept))
    return Dataset(features=schema.conform(frame), schema=schema, **roles)
