"""What the first-order learners are built from, for those who write another.

>>> terms = [Term("modeb", (1, Term("red", (Term("+", ("car",)),)))), Term("red", ("a",))]
>>> fast = [("here", Term("fast", (car,))) for car in "ab"]
>>> cars = program([("here", term) for term in terms], fast[:1], fast[1:])
>>> coverage(cars, [(Term("red", (variable(0),)),)]).tolist()
[[True, False]]
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from os import PathLike
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from kdplan.data.files import local_path, read_text
from kdplan.data.logic.prolog import theory_of
from kdplan.data.logic.syntax import parse
from kdplan.data.logic.terms import Body, Mode, Term, Var
from kdplan.data.logic.theory import Theory
from kdplan.operators.base import Context
from kdplan.operators.logic import conditions
from kdplan.operators.logic import coverage as _coverage
from kdplan.operators.logic.coverage import variable
from kdplan.operators.patterns import bitsets

__all__ = [
    "Body",
    "Mode",
    "Term",
    "Theory",
    "Var",
    "coverage",
    "features",
    "labels",
    "program",
    "read_terms",
    "rule_text",
    "variable",
]

_Placed: TypeAlias = Iterable[tuple[str, Any]]  # Terms, each after where it stands, for messages.


def read_terms(path: str | PathLike[str], encoding: str | None = None) -> list[tuple[str, Any]]:
    """Return the terms of a Prolog file, each after its file and line. Nothing is run."""
    file = local_path(path)
    name = f"{file.parent.name}/{file.name}".lstrip("/")
    return [(f"{name}, line {line}", term) for line, term in parse(read_text(file, encoding), name)]


def program(
    background: _Placed, positives: _Placed, negatives: _Placed, *, name: str = "data"
) -> Theory:
    """Return what `read` makes of a .b, a .f and a .n file with these terms."""
    parts = (background, None), (positives, True), (negatives, False)
    clauses = ((term, where, label) for terms, label in parts for where, term in terms)
    return replace(theory_of(clauses, None, None), name=name)


def labels(theory: Theory) -> tuple[NDArray[np.intp], NDArray[Any]]:
    """Return each example's position in the list of classes, and that list, which is sorted."""
    examples = conditions.examples_of(theory)
    assert examples.classes is not None
    return examples.y, examples.classes


def coverage(theory: Theory, bodies: Sequence[Body]) -> NDArray[np.bool_]:
    """Return a row for each body: the examples for which it has a solution."""
    return _coverage.coverage(theory.index, _coverage.roots_of(theory), bodies)


def features(
    theory: Theory, *, max_literals: int = 4, max_clauses: int = 500, context: Context | None = None
) -> tuple[list[Body], NDArray[np.bool_]]:
    """Return bodies that tell the classes apart, shortest first, and their coverage.

    The labels guide the search, so call it on training examples only. Notes go to the context.
    """
    classes, notes = labels(theory)[0], context or Context()
    found = conditions.features_of(theory, classes, max_literals, max_clauses, notes)
    return found.bodies, bitsets.unpack(found.bits, len(theory))


def rule_text(theory: Theory, bodies: Sequence[Body], label: Any) -> str:
    """Write a rule in Prolog. Its bodies share the head's variables and no others."""
    premise = conditions.spell([conditions.Condition(body) for body in bodies], theory)
    return conditions.rule_text(premise, label, theory)
