"""Small seeded databases, and quick ways to features."""

import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd

import kdplan
from kdplan.operators.base import Context
from kdplan.operators.relational.aggregation import KeyPathAggregation
from kdplan.operators.table import as_table

KEYS = {
    "customers": "id",
    "orders": "id",
    "orders.customer": "customers.id",
}


def shop(seed=0, customers=60):
    """Return tables in which a customer leaves if, and only if, an order came back."""
    random, orders = np.random.default_rng(seed), 4 * customers
    made = pd.DataFrame(
        {
            "id": np.arange(orders),
            "customer": random.integers(customers, size=orders),
            "total": random.gamma(2, 20, orders).round(2),
            "state": random.choice(["paid", "open", "returned"], orders, p=[0.6, 0.25, 0.15]),
        }
    )
    people = pd.DataFrame({"id": np.arange(customers), "age": random.integers(18, 80, customers)})
    people["left"] = np.where(people.id.isin(made.customer[made.state == "returned"]), "yes", "no")
    return {"customers": people, "orders": made}


def read_shop(tables=None, **options):
    return kdplan.read(tables or shop(), **{"keys": KEYS, "target": "customers.left"} | options)


def fitted(database, operator=None):
    """Return the features, and the notes of making them."""
    context, operator = Context(), operator or KeyPathAggregation(unfiltered=True)
    known = database.with_examples(as_table(database.examples, False))
    return operator.fit(known, context=context).features, context.notes


def features(database, operator=None):
    return fitted(database, operator)[0]


def sqlite_file(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)
    return path
