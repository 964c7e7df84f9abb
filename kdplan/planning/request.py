"""Turns the names and options of a task into a problem, or says what is wrong with them."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Set
from functools import cache, partial
from numbers import Integral
from typing import Any, TypeAlias

from kdplan.display.words import count
from kdplan.errors import TaskError, suggest
from kdplan.expressions import KD, Compound, Expression, local_name
from kdplan.knowledge import MAX_WHOLE, Described, Description
from kdplan.ontology.load import load_ontology, settle
from kdplan.ontology.ontology import Ontology
from kdplan.planning.constraints import (
    Avoid,
    Before,
    Constraint,
    Feeds,
    Follows,
    Length,
    Use,
    UseInputs,
    UseKnowledge,
)
from kdplan.planning.domain import Family
from kdplan.planning.problem import GOAL, INPUT, Problem
from kdplan.shapes import listed

Knowledge: TypeAlias = str | Compound | Description | Described


def resolve(
    inputs: Knowledge | Iterable[Knowledge],
    outputs: Knowledge | Iterable[Knowledge],
    *,
    ontology: Ontology | None,
    use: Iterable[str],
    avoid: Iterable[str],
    before: Iterable[tuple[str, str]],
    feeds: Iterable[tuple[str, str]],
    method: str | None,
    use_all_inputs: bool,
    max_steps: int | None,
    costs: Mapping[Any, int] | None,
    edge_costs: Mapping[tuple[str, str], int] | None,
    allow_redundant: bool,
    limit: int,
) -> Problem:
    ontology = load_ontology() if ontology is None else ontology
    if not isinstance(ontology, Ontology):
        raise TaskError(f"ontology={ontology!r} is not loaded. Pass kdplan.load_ontology(path).")
    given = tuple(_expression(ontology, item) for item in _listed(inputs))
    goals = tuple(_expression(ontology, item) for item in _listed(outputs))
    constraints = [
        *(_mention(ontology, name, wanted=True) for name in _listed(use)),
        *(_mention(ontology, name, wanted=False) for name in _listed(avoid)),
        *(Before(f"{a} before {b}", (pair,)) for a, b, pair in _pairs(ontology, before)),
        *(Feeds(f"{a} feeds {b}", *pair) for a, b, pair in _pairs(ontology, feeds)),
    ]
    if method is not None:
        constraints.append(_method(ontology, method))
    if _flag(use_all_inputs, "use_all_inputs"):
        constraints.append(UseInputs("use every input", tuple(range(len(given)))))
    allow_redundant = _flag(allow_redundant, "allow_redundant")
    if max_steps is not None:
        most = whole(max_steps, "max_steps")
        constraints.append(Length(f"at most {count(most, 'step')}", most))
    elif allow_redundant:
        raise TaskError("With redundant steps there is no end to the workflows. Set max_steps too.")
    if not goals and not any(isinstance(constraint, Use) for constraint in constraints):
        raise TaskError("The task has no goal. Name the knowledge you want, such as 'Classifier'.")
    tested = [c.kind for c in constraints if isinstance(c, UseKnowledge)]
    ontology = settle(ontology, given, [*goals, *tested])
    for kind in (*given, *goals):
        ontology.state(kind)  # Refuses a class that nothing can belong to.
    costs, edge_costs = _costs(costs, "costs"), _costs(edge_costs, "edge_costs")
    by_edge = {(a, b): cost for a, b, cost in ontology.catalogue.edge_costs}
    by_edge |= _edges(ontology, {k: c for k, c in costs.items() if isinstance(k, tuple)})
    by_edge |= _edges(ontology, edge_costs)
    by_step = {name: cost for name, cost in costs.items() if not isinstance(name, tuple)}
    return Problem(
        ontology=ontology,
        inputs=given,
        goals=goals,
        constraints=tuple(constraints),
        costs={_iri(ontology, a): whole(cost, f"The cost of {a}") for a, cost in by_step.items()},
        edge_costs=by_edge,
        allow_redundant=allow_redundant,
        limit=whole(limit, "limit"),
    )


def family(ontology: Ontology, name: str) -> Family:
    return frozenset([_iri(ontology, name)])


def _iri(ontology: Ontology, name: str) -> str:
    if not isinstance(name, str):
        raise TaskError(f"Expected the name of an algorithm or family, but found {name!r}.")
    return ontology.term(name, "algorithm").iri


def _listed(items: Any) -> list[Any]:
    if isinstance(items, Set):
        return sorted(items, key=str)  # Or else ties would break by the hash seed.
    return listed(items, bytes, Compound, Description, Described)


def _flag(value: Any, name: str) -> bool:
    if not isinstance(value, Hashable) or value not in (True, False, None):
        raise TaskError(f"{name} is {value!r}. Give True or False.")
    return bool(value)


def _costs(costs: Any, name: str) -> Mapping[Any, int]:
    if not isinstance(costs, Mapping | None):
        raise TaskError(
            f"{name} is a {type(costs).__name__}. Give a dict, by algorithm or by pair of them."
        )
    return costs or {}


def _expression(ontology: Ontology, item: object) -> Expression:
    if isinstance(item, str):
        return ontology.parse(item)
    if isinstance(item, Compound):
        return item
    if isinstance(item, Description):
        return item.expression
    # A DataFrame has a describe() of its own, which returns a table.
    if isinstance(item, Described) and isinstance(text := item.describe(), str):
        return ontology.parse(text, prefer=KD)
    raise TaskError(
        f"A {type(item).__name__} does not say what knowledge it is. Give a class expression "
        "such as 'Table', or for data, kdplan.read(data)."
    )


def _mention(ontology: Ontology, name: str, wanted: bool) -> Constraint:
    label = f"{'use' if wanted else 'avoid'} {name}"
    if not isinstance(name, str) or ontology.named(name, "algorithm"):
        return (Use if wanted else Avoid)(label, family(ontology, name))
    if name.isidentifier():
        ontology.term(name, "algorithm", "class")  # Offers near names of both sorts.
    return UseKnowledge(label, ontology.parse(name), negated=not wanted)


def _pairs(ontology: Ontology, pairs: Any) -> Iterator[tuple[str, str, tuple[Family, Family]]]:
    for a, b in map(_pair, _listed(pairs)):
        yield a, b, (family(ontology, a), family(ontology, b))


def _pair(pair: Any) -> tuple[str, str]:
    if not isinstance(pair, tuple | list) or len(pair) != 2:
        raise TaskError(f"Expected a pair of algorithms but found {pair!r}. Write [('A', 'B')].")
    return pair[0], pair[1]


def _edges(ontology: Ontology, costs: Mapping[Any, int]) -> dict[tuple[str, str], int]:
    iri, edges = cache(partial(_iri, ontology)), {}
    for pair, cost in costs.items():
        a, b = _pair(pair)
        ends = a if a == INPUT else iri(a), b if b == GOAL else iri(b)
        edges[ends] = whole(cost, f"The cost from {a} to {b}")
    return edges


def _method(ontology: Ontology, name: str) -> Follows:
    if not isinstance(name, str):
        raise TaskError(f"method is {name!r}. Give the name of one method.")
    methods = ontology.catalogue.methods
    variants = methods.get(ontology.term(name, "method").iri)
    if not variants:
        stated = (local_name(iri) for iri, sequences in methods.items() if sequences)
        raise TaskError(f"The method {name} lists no kd:subTasks.{suggest(name, stated)}")
    families = tuple(tuple(frozenset([iri]) for iri in sequence) for sequence in variants)
    return Follows(f"follow {name}", families)


def whole(number: Any, what: str) -> int:
    """Return a count or a cost as an int, or raise TaskError."""
    if isinstance(number, Integral) and abs(int(number)) > MAX_WHOLE:
        raise TaskError(f"{what} is out of range. Give a whole number from 0 to {MAX_WHOLE:,}.")
    if not isinstance(number, Integral) or number < 0:
        raise TaskError(
            f"{what} is {number!r}. Give a whole number, 0 or more; scale fractions up."
        )
    return int(number)
