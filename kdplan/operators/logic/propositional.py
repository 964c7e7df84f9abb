"""First-order features as the columns of a table."""

from typing import Any

import pandas as pd

from kdplan.data.logic.theory import Theory
from kdplan.errors import DataError
from kdplan.operators.base import Context, Operator
from kdplan.operators.logic.conditions import Condition, examples_of, features_of, spell
from kdplan.operators.logic.coverage import coverage, roots_of
from kdplan.operators.patterns import bitsets
from kdplan.operators.table import Table


class FirstOrderFeatures(Operator):
    """Makes a column of 0 and 1 for each feature, named by its Prolog text."""

    def __init__(self, max_literals: int = 4, max_clauses: int = 500) -> None:
        self.max_literals = max_literals
        self.max_clauses = max_clauses

    def fit(self, *inputs: Any, context: Context) -> Table:
        theory = Theory.union(inputs)
        examples = examples_of(theory)
        found = features_of(theory, examples.y, self.max_literals, self.max_clauses, context)
        if not found.bodies:
            raise DataError(context.notes[-1])
        self.bodies_, self.background_ = found.bodies, theory.background(found.bodies)
        self.names_ = [spell([Condition(body)], theory)[0] for body in found.bodies]
        return examples.with_features(self._frame(bitsets.unpack(found.bits, len(examples))))

    def apply(self, *inputs: Any) -> Table:
        theory = Theory.union(inputs).with_background(self.background_)
        return Table(self._frame(coverage(theory.index, roots_of(theory), self.bodies_)))

    def _frame(self, covered: Any) -> pd.DataFrame:
        return pd.DataFrame(covered.T.astype(float), columns=self.names_)
