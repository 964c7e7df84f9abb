"""The facts that follow from Datalog rules."""

from collections.abc import Sequence

import numpy as np

from kdplan.data.logic.index import Index, Relation, TooManyBindings, distinct
from kdplan.data.logic.terms import Clause, Var, variables
from kdplan.data.logic.writing import Writer
from kdplan.errors import LimitError

MAX_DERIVED = 5_000_000


def saturate(index: Index, rules: Sequence[Clause]) -> None:
    """Add to an index all that the rules derive. A rule runs again only if its body has grown."""
    changed = set(index.relations)
    while changed:
        due = [rule for rule in rules if any(part.predicate in changed for part in rule.body)]
        changed = {rule.head.predicate for rule in due if _fire(index, rule)}


def _fire(index: Index, rule: Clause) -> bool:
    wanted = list(variables([rule.head]))
    try:
        found = index.query(rule.body, np.empty((1, 0), np.intp), [], wanted, MAX_DERIVED)
    except TooManyBindings:
        raise LimitError(
            f"The rule {Writer().clause(rule)} needs over {MAX_DERIVED:,} bindings, which is the "
            "limit. Leave it out, or give the facts that matter instead."
        ) from None
    new = np.empty((len(found), len(rule.head.args)), np.intp)
    for place, arg in enumerate(rule.head.args):
        new[:, place] = found[:, wanted.index(arg)] if isinstance(arg, Var) else index.code(arg)
    old = index.relation(rule.head.predicate).rows
    rows = distinct(np.vstack([old, new]))
    if len(rows) > len(old):
        index.relations[rule.head.predicate] = Relation(rows)
    return len(rows) > len(old)
