"""What the first-order learners share: features as conditions, and conditions as Prolog."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from kdplan.data.logic.index import Codes
from kdplan.data.logic.terms import Body, Term, Var, variables
from kdplan.data.logic.theory import Theory
from kdplan.data.logic.writing import Writer
from kdplan.errors import DataError
from kdplan.operators.base import Context
from kdplan.operators.logic.coverage import variable
from kdplan.operators.logic.features import Features, build_features
from kdplan.operators.patterns import bitsets
from kdplan.operators.patterns.bitsets import Bits
from kdplan.operators.patterns.settings import check_whole
from kdplan.operators.table import Table, with_classes


class Condition(NamedTuple):
    """A feature, or its negation."""

    body: Body
    holds: bool = True


def examples_of(theory: Theory) -> Table:
    """Return the examples, with their target as classes."""
    examples = theory.examples
    if examples is None or examples.target is None:
        raise DataError("The examples have no labels to learn from. Read them with target=...")
    if not isinstance(examples, Table):
        examples = Table(examples.features, examples.target, groups=examples.groups)
    return examples if examples.classes is not None else with_classes(examples, True)


def features_of(
    theory: Theory, labels: Codes, max_literals: int, max_clauses: int, context: Context
) -> Features:
    """Check the settings, and build features on the examples."""
    check_whole(1, max_literals=max_literals, max_clauses=max_clauses)
    found = build_features(
        theory, labels, max_literals=max_literals, limit=max_clauses, note=context.note
    )
    if not found.bodies:
        context.note(
            "No feature tells any examples from the others. Check that the facts are about the "
            "examples, and that some mode takes their type as its input."
        )
    return found


def with_negations(features: Features, rows: int) -> tuple[list[Condition], Bits]:
    """Return the features and then their negations, so that ties go to the plain ones."""
    conditions = [Condition(body, holds) for holds in (True, False) for body in features.bodies]
    opposite = ~features.bits & bitsets.pack(np.ones(rows, bool))
    return conditions, np.vstack([features.bits, opposite])


def spell(conditions: Sequence[Condition], theory: Theory) -> tuple[str, ...]:
    """Write conditions in Prolog. They share the head's variables and no others."""
    write, head, texts = Writer(theory.names), _head(theory), []
    used = len(head)
    for body, holds in conditions:
        own = [each for each in variables(body) if each not in head]
        fresh: dict[Any, Var] = {each: variable(used + i) for i, each in enumerate(own)}
        used += len(own)
        text = write.body([Term(name, tuple(fresh.get(a, a) for a in args)) for name, args in body])
        texts.append(text if holds else f"\\+ ({text})" if len(body) > 1 else f"\\+ {text}")
    return tuple(texts)


def rule_text(premise: Sequence[str], label: Any, theory: Theory) -> str:
    """Write a rule, whose head has the label as its last argument."""
    assert theory.head is not None
    label = label.item() if isinstance(label, np.generic) else label
    head = Writer(theory.names).literal(Term(theory.head.name, (*_head(theory), label)))
    return f"{head} :- {', '.join(premise) or 'true'}."


def _head(theory: Theory) -> list[Var]:
    return [variable(position) for position in range(theory.examples.features.shape[1])]
