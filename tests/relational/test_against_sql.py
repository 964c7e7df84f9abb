"""Every aggregate, on random databases with gaps, orphans, self links and a cycle, equals SQL's."""

import re
import sqlite3
import statistics
from collections import Counter
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

import kdplan
from kdplan.operators.relational import walking
from kdplan.operators.relational.aggregation import KeyPathAggregation

from .shop import features

LINKS = [("a", "boss", "a"), ("a", "home", "p"), ("b", "buyer", "a"), ("b", "seller", "a")]
LINKS += [("c", "of", "b"), ("p", "last", "c")]
# What each name in a feature joins: from a table, to a table, on two columns.
STEPS = {
    ("a", "boss"): ("a", "boss", "id"),
    ("a", "a[boss]"): ("a", "id", "boss"),
    ("a", "p"): ("p", "home", "id"),
    ("p", "a"): ("a", "id", "home"),
    ("a", "b[buyer]"): ("b", "id", "buyer"),
    ("a", "b[seller]"): ("b", "id", "seller"),
    ("b", "a[buyer]"): ("a", "buyer", "id"),
    ("b", "a[seller]"): ("a", "seller", "id"),
    ("b", "c"): ("c", "id", "of"),
    ("c", "b"): ("b", "of", "id"),
    ("p", "c"): ("c", "last", "id"),
    ("c", "p"): ("p", "id", "last"),
}
FUNCTIONS = {"mean": "avg({})", "distinct": "count(distinct {})"}


def random_tables(seed):
    random = np.random.default_rng(seed)
    sizes = {"a": 12, "p": 4, "b": 25, "c": 18}

    def gappy(values):
        return pd.Series(values).mask(random.random(len(values)) < 0.15)

    tables = {
        name: pd.DataFrame(
            {
                "id": random.permutation(size),
                "x": gappy(random.normal(size=size)),
                "k": gappy(random.choice(["u", "v", "w"], size)),
                "t": random.integers(10, size=size) + 0.5,
            }
        )
        for name, size in sizes.items()
    }
    tables["b"]["t"] = gappy(tables["b"].t)
    del tables["p"]["t"]
    for table, column, parent in LINKS:
        tables[table][column] = gappy(random.integers(sizes[parent] + 1, size=sizes[table]))
    return tables


def aggregate(function):
    class Aggregate(list):
        def step(self, value):
            self.extend([value] * (value is not None))

        def finalize(self):
            return function(self)

    return Aggregate


def skew(values):
    if (n := len(values)) < 3:
        return None
    mean, std = statistics.mean(values), statistics.stdev(values)
    return std and n / (n - 1) / (n - 2) * sum(((value - mean) / std) ** 3 for value in values)


def mode(values):
    return min(Counter(values).items(), key=lambda pair: (-pair[1], pair[0]), default=[None])[0]


def call(function, operand):
    return FUNCTIONS.get(function, function + "({})").format(operand)


def query(feature, timed):
    """Translate a feature's name to SQL."""
    function, inside = re.fullmatch(r"(?:(\w+)\()?(.*?)\)?", feature).groups()
    inside, _, value = inside.partition(" = ")
    nested = re.fullmatch(r"(.*)\.(\w+)\(([^.]*)\.?(\w*)\)", inside)
    inside, of_inner, inner, column = nested.groups() if nested else (inside, "", "", "")
    table, sources, tests, operand = "a", [], [], "*"

    def join(step, before, alias):
        end, ours, theirs = STEPS[table, step]
        visible = [f"{alias}.t <= r0.t"] * (timed and end != "p")
        return end, [f'{before}."{ours}" = {alias}."{theirs}"', *visible]

    for step in inside.split("."):
        last = f"r{len(sources)}"
        if (table, step) not in STEPS:
            operand = f'{last}."{step}"'
            break
        table, on = join(step, last, f"r{len(sources) + 1}")
        sources.append(f"{table} r{len(sources) + 1}")
        tests += on
    if inner:
        end, on = join(inner, f"r{len(sources)}", "i")
        counted = call(of_inner, f"i.{column or 'id'}")
        operand = f"(select {counted} from {end} i where {' and '.join(on)})"
    tests += [f"{operand} = '{value}'"] * bool(value)
    rows = f"select {'1' if operand == '*' else operand} v from {', '.join(sources)}"
    selected = call(function or "", "v")
    rows += f" where {' and '.join(tests)}"
    return f"select (select {selected} from ({rows})) from a r0 order by r0.rowid"


@pytest.mark.parametrize("timed", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_aggregates_equal_plain_sql(seed, timed, monkeypatch):
    monkeypatch.setattr(walking, "PIECE", [7, 2**17][seed % 2])
    tables = random_tables(seed)
    keys = dict.fromkeys(tables, "id") | {f"{t}.{c}": parent for t, c, parent in LINKS}
    database = kdplan.read(tables, keys=keys, target="a", time="a.t" if timed else None)
    found = features(database, KeyPathAggregation(3 if seed == 0 else 2, 10_000, unfiltered=True))
    built = found.drop(columns=["x", "k", "t"])
    assert built.shape[1] > 300
    with closing(sqlite3.connect(":memory:")) as connection:
        for name, table in tables.items():
            table.to_sql(name, connection, index=False)
        std = aggregate(lambda values: statistics.stdev(values) if len(values) > 1 else None)
        for name, function in {
            "std": std,
            "skew": aggregate(skew),
            "mode": aggregate(mode),
        }.items():
            connection.create_aggregate(name, 1, function)
        for name, values in built.items():
            expected = [row[0] for row in connection.execute(query(name, timed))]
            actual = [None if pd.isna(value) else value for value in values]
            assert actual == pytest.approx(expected, abs=1e-9), name
