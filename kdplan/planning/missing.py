"""What the inputs lack for some knowledge that is out of reach."""

from collections.abc import Iterator
from math import inf
from typing import NamedTuple

from kdplan.expressions import Compound, Expression, to_manchester
from kdplan.ontology.logic import State
from kdplan.ontology.masks import union
from kdplan.planning.domain import Action
from kdplan.planning.graph import Graph
from kdplan.planning.shortfall import requirements, shortfall

_MOST_PORTS, _MOST_DEPTH = 100, 8
# A facet left unstated is a likelier slip than a whole input left out.
_FACET, _INPUT = 1, 3


class _Gap(NamedTuple):
    size: float  # How much is missing in all.
    trail: tuple[tuple[Action, Expression], ...]  # The ports from the goal back to the first gap.
    part: Expression | None  # What the last of them lacks.


def missing(graph: Graph, goal: Expression) -> str:
    """Follow a goal back, along the steps that lack least, to something that nothing supplies."""
    known: dict[Expression, _Gap] = {}

    def gap(kind: Expression, depth: int) -> _Gap:
        if kind not in known:
            known[kind] = _Gap(inf, (), None)  # A way that comes back here explains nothing.
            if len(known) <= _MOST_PORTS and depth <= _MOST_DEPTH:
                gaps = [part_gap(part, depth) for part in _nearest(graph, kind)[1]]
                known[kind] = _joined(gaps) if gaps else _Gap(_INPUT, (), None)
        return known[kind]

    def part_gap(part: Expression, depth: int) -> _Gap:
        actions, is_facet = list(_suppliers(graph, part)), _is_facet(graph, part)
        if is_facet:
            actions = [a for a in actions if graph.accepted.keys() & a.ports or not a.ports]
        ways = []
        for action in actions:
            ports = [(port, gap(port, depth + 1)) for port in unfilled(graph, action)]
            gaps = [g._replace(trail=((action, port), *g.trail)) for port, g in ports]
            ways.append(_joined(gaps) if gaps else _Gap(_FACET, (), None))
        nearest = min(ways, key=lambda way: way.size, default=None)
        if nearest is None or (nearest.size == inf and depth):
            return _Gap(inf if ways else _FACET if is_facet else _INPUT, (), part)
        return nearest

    _, trail, part = gap(goal, 0)
    return _report(graph, trail[-1][1] if trail else goal, trail, part)


def _joined(gaps: list[_Gap]) -> _Gap:
    """Add some gaps up, and lead to the largest."""
    return max(gaps, key=lambda gap: gap.size)._replace(size=sum(gap.size for gap in gaps))


def _is_facet(graph: Graph, part: Expression) -> bool:
    return isinstance(part, Compound) and part.property in graph.problem.domain.logic.facets


def unfilled(graph: Graph, action: Action) -> Iterator[Expression]:
    """Yield the classes of the ports that no reachable knowledge fills."""
    for port, number in zip(action.spec.inputs, action.ports, strict=True):
        if number not in graph.accepted:
            yield port.type


def _suppliers(graph: Graph, part: Expression) -> Iterator[Action]:
    """Yield the actions whose outputs bring about a requirement."""
    domain = graph.problem.domain
    logic, clauses = domain.logic, domain.logic.clauses(part)
    for action in domain.actions:
        made = [logic.state(gained) for _, gained in action.effect.changes]
        if any(state and state.meets(clauses) for state in made):
            had = (
                logic.state(logic.cases(action.spec.inputs[0].type)) if action.transforms else None
            )
            if not (had and had.meets(clauses)):
                yield action


def _nearest(graph: Graph, kind: Expression) -> tuple[State | None, list[Expression]]:
    """Return the reachable state that lacks least of a class, and what it lacks."""
    logic = graph.problem.domain.logic
    parts = [(part, logic.clauses(part)) for part in requirements(logic, kind)]
    above = union(model for case in logic.cases(kind) for model in logic.models(case))

    def unmet(state: State | None) -> list[Expression]:
        return [part for part, clauses in parts if state is None or not state.meets(clauses)]

    def distance(state: State) -> tuple[int, int, int]:
        # The wrong class is further off than any number of wrong facets.
        lacks = unmet(state)
        wrong = sum(not _is_facet(graph, part) for part in lacks)
        return wrong, len(lacks), -(state.models[0] & above).bit_count()

    nearest = min(graph.states, key=distance, default=None)
    return nearest, unmet(nearest)


def _report(
    graph: Graph,
    kind: Expression,
    trail: tuple[tuple[Action, Expression], ...],
    part: Expression | None,
) -> str:
    logic = graph.problem.domain.logic
    nearest, _ = _nearest(graph, kind)
    needs = [f"{action.spec.name} needs {to_manchester(port)}" for action, port in trail]
    text = f"On the way to it, {', and for that '.join(needs)}.\n" if needs else ""
    if nearest is not None:
        lacks = "; ".join(map(str, shortfall(logic, nearest, kind)))
        text += f"The nearest reachable knowledge is {logic.describe(nearest).name}, but {lacks}.\n"
    if part is None:
        return f"{text}No steps supply all of that: give {to_manchester(kind)} as an input."
    stated = to_manchester(part)
    if _is_facet(graph, part):
        return f"{text}No step can set that: if it holds, state '{stated}' on the input."
    return f"{text}No step can make {stated}: give it as an input, or add an algorithm that does."
