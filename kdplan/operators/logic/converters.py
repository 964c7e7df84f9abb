"""Converters from a semantic dataset to the parts of a theory, and between facts and tables."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from kdplan.data.logic import tables
from kdplan.data.logic.examples import keys_of
from kdplan.data.logic.semantic import SemanticDataset
from kdplan.data.logic.theory import Theory
from kdplan.data.logic.writing import Writer
from kdplan.data.reading import read
from kdplan.data.relational.database import Database
from kdplan.operators.base import Context, Operator
from kdplan.operators.logic.conditions import examples_of


def mode_declarations(data: SemanticDataset) -> Theory:
    """Return the modes that the domains and ranges of the properties allow."""
    return Theory(modes=data.base.modes, names=data.names, name=data.name)


def sort_theory(data: SemanticDataset) -> Theory:
    """Return the taxonomies of classes and properties, as rules."""
    return Theory(rules=data.base.rules, names=data.names, name=data.name)


def relational_facts(data: SemanticDataset) -> Theory:
    """Return the annotations as facts."""
    return Theory(facts=data.base.facts, names=data.names, name=data.name)


def example_facts(data: SemanticDataset) -> Theory:
    """Return the identifiers of the examples as facts of the target predicate."""
    return Theory(head=data.head, examples=data.examples, names=data.names, name=data.name)


def tables_to_facts(database: Database) -> Theory:
    """Return related tables as a logic program."""
    return tables.to_facts(database)


class FactsToTables(Operator):
    """Lays a logic program out as related tables, and later ones in the same way."""

    def fit(self, *inputs: Any, context: Context) -> Database:
        (theory,) = inputs
        theory = theory.with_examples(examples_of(theory))
        self.layout_ = tables.table_layout(theory)
        frames, keys, main = tables.to_tables(theory, self.layout_)
        kinds = {
            f"{name}.{column}": "numbers" if cells.dtype.kind in "fiu" else "categories"
            for name, frame in frames.items()
            for column, cells in frame.items()
            if f"{name}.{column}" not in keys and keys.get(name) != column
        }
        # Reading needs a target to tell the main table by. The labels stay with the examples.
        frames[main] = frames[main].assign(target=np.arange(len(frames[main])) % 2)
        database = read(frames, keys=keys, kinds=kinds, target=f"{main}.target")
        self.schema_ = database.schema
        return self._about(database, theory)

    def apply(self, *inputs: Any) -> Database:
        (theory,) = inputs
        return self._about(self.schema_.conform(tables.to_tables(theory, self.layout_)[0]), theory)

    def _about(self, database: Database, theory: Theory) -> Database:
        ids = pd.Index(database.ids[database.schema.main]["id"])
        rows = ids.get_indexer([Writer(theory.names).term(k[0]) for k in keys_of(theory.examples)])
        return database.with_examples(
            replace(theory.examples, features=pd.DataFrame({"row": rows}))
        )
