"""Lower bounds on what a partial workflow still needs. All are admissible under shared steps."""

from collections.abc import Iterable
from typing import TypeAlias

from kdplan.ontology.logic import union
from kdplan.planning.graph import Graph, Move, first, members
from kdplan.planning.nodes import OpenPort

NEVER = 1 << 200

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

    def bound(self, ports: Iterable[OpenPort], there: int) -> int:
        """Bound the weight of filling some ports, given the states of the finished objects."""
        total = claimed = 0
        for mask, _, unfinished in ports:
            free, claims = there | unfinished, claimed
            if mask & free:
                continue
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
            weight, claim, before = min(weight, least), claim | others, before | earlier
        self._steps[ring] = weight, claim, before
        return weight, claim, before

    def _before(self, state: int) -> tuple[int, int, int]:
        graph = self._graph
        weight, others, earlier = NEVER, 0, 0
        for move in graph.makers(state):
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
                if made := _successors(move, layer):
                    pending[weight + move.weight] = pending.get(weight + move.weight, 0) | made
            moves = [move for move in moves if move.reach & ~seen]

    def to(self, mask: int) -> int:
        """Return the least distance to any of some states."""
        return next((weight for weight, layer in self._layers if layer & mask), NEVER)


def _successors(move: Move, layer: int) -> int:
    if not layer & move.reads:
        return 0
    if not move.images or layer & union(move.ports[1:]):
        return move.reach
    images = [move.images.get(state, ()) for state in members(layer & move.ports[0])]
    return union(1 << state for outputs in images for state in outputs)


class Heights:
    """A dearer and sharper bound than `Rings`, for steps with several inputs.

    Each port in turn adds the longest chain of new steps that it needs, when all the states that
    the ports before it might use are counted as there already.
    """

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._given = union(graph.given)
        self._lightest = min((move.weight for move in graph.moves), default=1)
        self._cones: dict[int, int] = {}
        self._options: dict[int, list[tuple[int, tuple[int, ...]]]] = {}
        self._known: dict[tuple[int, int], int] = {}

    def bound(self, ports: Iterable[OpenPort], there: int) -> int:
        total = claimed = 0
        for mask, _, unfinished in ports:
            cone = self._cone(mask)
            if mask & (there | unfinished | claimed):
                claimed |= cone
                continue
            key = mask, (there | unfinished | claimed) & cone
            if key not in self._known:
                level = self._graph.level(mask)
                self._known[key] = self._height(*key, level, {}) if key[1] & ~self._given else level
            total += self._known[key]
            claimed |= cone
        return total

    def _producers(self, mask: int) -> list[tuple[int, tuple[int, ...]]]:
        """Return the weight and the ports of each way to fill a port, the simplest first."""
        if mask not in self._options:
            ways = {(move.weight, move.ports) for move, _ in self._graph.producers(mask)}
            self._options[mask] = sorted(ways, key=lambda way: (len(way[1]), way))
        return self._options[mask]

    def _cone(self, mask: int) -> int:
        """Return the states that any step upstream of a port may make."""
        if mask not in self._cones:
            cone = fresh = mask
            while fresh:
                fresh = union([self._graph.touched(state) for state in members(fresh)]) & ~cone
                cone |= fresh
            self._cones[mask] = cone
        return self._cones[mask]

    def _height(self, mask: int, free: int, cap: int, least: dict[int, tuple[int, bool]]) -> int:
        """Return the weight of the longest chain to a port that is not free, or else `cap`."""
        known, exact = least.get(mask, (self._lightest, False))
        if exact or known >= cap:
            return known if known < cap else cap
        best = cap
        for weight, ports in self._options.get(mask) or self._producers(mask):
            room, longest = best - weight, 0
            for port in ports:
                if not port & free:
                    height = (
                        room if room <= self._lightest else self._height(port, free, room, least)
                    )
                    if height >= room:
                        break
                    longest = height if height > longest else longest
            else:
                if room > 0:
                    best = weight + longest
        least[mask] = best, best < cap
        return best
