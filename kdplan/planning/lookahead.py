"""A dear and sharp lower bound, for steps with several inputs whose branches meet far upstream.

The search finishes one branch before it starts the next, and tells apart all the ways to one
situation, since each is another workflow. Here only the open ports count. The one of the highest
level is filled first, so branches go back side by side and join as soon as they can, and what is
proven of some open ports is kept. No rule of a workflow is heeded but that ports be filled, so the
bound is admissible.
"""

from typing import TypeAlias

from kdplan.ontology.masks import union
from kdplan.planning.bounds import NEVER, Rings, Want
from kdplan.planning.graph import Graph

# A step that can fill a port: its weight, its ports that no input fills, and what it may make.
_Way: TypeAlias = tuple[int, tuple[int, ...], int]
_DEEPEST = 200  # Steps to look ahead. This keeps within Python's stack, and ends free cycles.


class Lookahead:
    def __init__(self, graph: Graph, rings: Rings) -> None:
        self._graph, self._rings = graph, rings
        self._given = union(graph.given)
        self._known: dict[tuple[Want, ...], int] = {}
        self._ways: dict[int, list[_Way]] = {}
        self.allowance = 0  # How many more situations it may look at.

    def bound(self, wants: list[Want], room: int, depth: int = 0) -> int:
        """Bound the weight of filling some ports, just well enough to show if it is over `room`."""
        if not wants or self.allowance <= 0:
            return 0
        self.allowance -= 1
        key = tuple(sorted(set(wants), reverse=True))
        known = self._known.get(key) or self._known.setdefault(key, self._rings.bound(key))
        if known > room or depth > _DEEPEST:
            return known
        (mask, free), *others = key
        least = NEVER
        for weight, ports, makes in self._ways.get(mask) or self._ways_to(mask):
            rest = [(other, its | makes) for other, its in others if not other & makes]
            rest += [(port, free) for port in ports if not port & free]
            least = min(least, weight + self.bound(rest, room - weight, depth + 1))
            if least <= room:
                return known
        self._known[key] = least
        return least

    def _ways_to(self, mask: int) -> list[_Way]:
        """Return the ways to fill a port, the simplest first."""
        ways = set()
        for move, output in self._graph.producers(mask):
            ports = self._graph.ports_for(move, output, mask)
            lacking = tuple([port for port in ports if not port & self._given])
            ways.add((move.weight, lacking, move.makes(mask)))
        return self._ways.setdefault(mask, sorted(ways, key=lambda way: (len(way[1]), way)))
