"""featuretools' side of relational.py. It runs in featuretools' own environment.

The argument is a folder with job.json and a Parquet file for each table.
"""

import json
import sys
import time
import warnings
from pathlib import Path

import featuretools as ft
import pandas as pd


def features(tables, job):
    """Return featuretools' default features, which have a depth of 2."""
    entities = ft.EntitySet()
    for name, table in tables.items():
        key = job["primary"].get(name)
        entities.add_dataframe(table, name, index=key or "row", make_index=key is None)
    for link in job["links"]:
        entities.add_relationship(*link)
    return ft.dfs(entityset=entities, target_dataframe_name=job["main"])[0]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    folder = Path(sys.argv[1])
    job = json.loads((folder / "job.json").read_text())
    seconds = []
    for _ in range(job["repeats"]):
        tables = {name: pd.read_parquet(folder / f"{name}.parquet") for name in job["tables"]}
        began = time.process_time()
        found = features(tables, job)
        seconds.append(time.process_time() - began)
    categories = found.select_dtypes("category").columns
    found.astype(dict.fromkeys(categories, object)).to_parquet(folder / "features.parquet")
    print(min(seconds))
