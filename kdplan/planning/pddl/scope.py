"""The part of a planning graph that an outside planner needs to see."""

from typing import NamedTuple, TypeAlias

from kdplan.ontology.masks import union
from kdplan.planning.dominance import Dominance
from kdplan.planning.graph import Graph
from kdplan.planning.moves import Move

# By the state of a transformation's primary input, the state of each output.
Images: TypeAlias = dict[int, tuple[int, ...]]


class Scope(NamedTuple):
    states: int
    moves: dict[Move, Images]


def scope(graph: Graph) -> Scope:
    """Return what can stand between the inputs and a goal; all, if a goal is out of reach."""
    if not all(graph.goals):
        return Scope((1 << len(graph.states)) - 1, {m: m.images for m in graph.moves if m.outputs})
    return _leading_on(graph, _reached(graph, _worthwhile(graph)))


def _worthwhile(graph: Graph) -> dict[Move, Images]:
    """Leave out each use of a transformation that would be redundant in any workflow."""
    serves = Dominance(graph, list(graph.goals)).serves
    crowded = union(mask for move in graph.moves for mask, _ in move.crowds())

    def is_idle(move: Move, primary: int, outputs: tuple[int, ...]) -> bool:
        return not move.action.benefits and all(
            not crowded >> made & 1 and serves(primary, made) for made in outputs
        )

    return {
        move: {state: made for state, made in move.images.items() if not is_idle(move, state, made)}
        for move in graph.moves
    }


def _reached(graph: Graph, moves: dict[Move, Images]) -> Scope:
    states, before = union(graph.given), -1
    reached: dict[Move, Images] = {}
    while states != before:
        before = states
        for move, images in moves.items():
            if all(port & states for port in move.ports):
                usable = reached[move] = {s: made for s, made in images.items() if states >> s & 1}
                states |= union(map(_mask, usable.values())) if move.images else move.reach
    return Scope(states, reached)


def _leading_on(graph: Graph, reached: Scope) -> Scope:
    states, before = union(graph.goals) & reached.states, -1
    useful: dict[Move, Images] = {}
    while states != before:
        before = states
        for move, images in reversed(reached.moves.items()):
            leading = {s: made for s, made in images.items() if _mask(made) & states}
            if leading or (not move.images and move.reach & states):
                useful[move] = leading
                others = union(move.ports[1:] if leading else move.ports)
                states |= _mask(tuple(leading)) | others & reached.states
    return Scope(states, useful)


def _mask(states: tuple[int, ...]) -> int:
    return union([1 << state for state in states])
