"""Lower bounds on what a partial workflow still needs. All are admissible under shared steps."""

from collections.abc import Iterable
from typing import TypeAlias

from kdplan.ontology.masks import first, members, union
from kdplan.planning.graph import Graph
from kdplan.planning.moves import Move

NEVER = 1 << 200

# The states that an open port accepts, and those that it could have without a new step.
Want: TypeAlias = tuple[int, int]
# States at one distance before a port, the least weight of a step that makes one of them, and
# all the states that such a step may make.
Ring: TypeAlias = tuple[int, int, int]


class Rings:
    """Bounds the cost of filling several ports at once.

    Trace any object back through the hardest input of each step. The trace crosses the rings of
    states around its port one by one, until it meets an object that is there already, so it takes a
    new step in each ring before that. Rings that no one step can serve together add up.
    """

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._given = union(graph.given)
        self._rings: dict[int, list[Ring]] = {}
        self._steps: dict[int, tuple[int, int, int]] = {}
        self._states: dict[int, tuple[int, int, int]] = {}

    def bound(self, wants: Iterable[Want]) -> int:
        """Bound the weight of filling some ports."""
        total = claimed = 0
        for mask, free in wants:
            if mask & free:
                continue
            claims = claimed
            for ring, weight, claim in self._rings.get(mask) or self._around(mask):
                if ring & free:
                    break
                if not ring & claimed:
                    total += weight
                    claims |= claim
            claimed = claims
        return total

    def _around(self, mask: int) -> list[Ring]:
        rings = self._rings[mask] = []
        ring = inside = mask
        while ring and not ring & self._given:
            weight, claim, before = self._steps.get(ring) or self._step_back(ring)
            rings.append((ring, weight, claim))
            if before < 0:  # A step with no inputs ends the trace.
                break
            ring = before & ~inside
            inside |= before
        return rings

    def _step_back(self, ring: int) -> tuple[int, int, int]:
        weight, claim, before = NEVER, ring, 0
        for state in members(ring):
            least, others, earlier = self._states.get(state) or self._before(state)
            before |= earlier
            if others:
                claim |= others
            if least < weight:
                weight = least
        self._steps[ring] = weight, claim, before
        return weight, claim, before

    def _before(self, state: int) -> tuple[int, int, int]:
        graph = self._graph
        weight, others, earlier = NEVER, 0, 0
        for move in graph.makers[state]:
            weight = min(weight, move.weight)
            if len(move.outputs) > 1:
                others |= move.reach
            if move.images:
                earlier |= union(
                    graph.inverse(move, p).get(state, 0) for p in range(len(move.outputs))
                )
            else:
                earlier |= max(move.ports, key=first, default=-1)
        self._states[state] = weight, others, earlier
        return weight, others, earlier


class Distances:
    """How far each state lies downstream of some starts, along any one port of each step."""

    def __init__(self, graph: Graph, starts: Iterable[tuple[int, int]]) -> None:
        """Take (weight, states) pairs."""
        self._layers: list[tuple[int, int]] = []
        pending: dict[int, int] = {}
        for weight, mask in starts:
            pending[weight] = pending.get(weight, 0) | mask
        seen, moves = 0, graph.moves
        while pending:
            weight = min(pending)
            layer = pending.pop(weight) & ~seen
            if not layer:
                continue
            seen |= layer
            self._layers.append((weight, layer))
            for move in moves:
                if layer & move.reads and (made := _successors(move, layer)):
                    pending[weight + move.weight] = pending.get(weight + move.weight, 0) | made
            moves = [move for move in moves if move.reach & ~seen]

    def to(self, mask: int) -> int:
        """Return the least distance to any of some states."""
        for weight, layer in self._layers:
            if layer & mask:
                return weight
        return NEVER


def _successors(move: Move, layer: int) -> int:
    if not move.images or layer & union(move.ports[1:]):
        return move.reach
    images = [move.images.get(state, ()) for state in members(layer & move.ports[0])]
    return union(1 << state for outputs in images for state in outputs)
