"""Partial workflows, as the search holds them. Sets of states, moves and needs are bit masks.

Nodes share their parts, so nothing here is ever changed. The classes are not frozen only because
that would make the search's commonest work, building them, several times slower.
"""

from dataclasses import dataclass
from math import inf
from typing import TypeAlias

from kdplan.planning.moves import Move
from kdplan.workflow.dag import Source

# (the states it accepts, its place, the states of the unfinished steps above it)
OpenPort: TypeAlias = tuple[int, "Place", int]
# (the weight of the steps below, the needs that only the very next step upstream may meet,
# the needs that no step upstream may meet)
Place: TypeAlias = tuple[int, int, int]
# (where it comes from, its possible states, its maker, all the moves upstream of it)
Object: TypeAlias = tuple[Source, int, Move | None, int]
Steps: TypeAlias = tuple[tuple[Move, tuple[Source, ...]], ...]


@dataclass(slots=True, eq=False)
class Trail:
    """What a step and those below it, down to a goal, pass on to the steps upstream."""

    place: Place = (0, 0, 0)
    moves: int = 0
    makes: int = 0  # The states that they may make.
    banned: int = 0  # The moves that may not be upstream.
    needs: int = 0  # The needs that they meet.
    stage: float = inf  # That of the nearest optional step.
    # States that could be wired past one of them, which would then be redundant.
    bypass: int = 0


@dataclass(slots=True, eq=False)
class Call:
    """A step whose ports are being filled; with no move, the goals."""

    move: Move | None
    ports: tuple[int, ...]  # The states worth trying at each port.
    exact: tuple[int, ...]  # The states at each port with which everything downstream works.
    trail: Trail
    output: int = -1  # The output that its consumer takes,
    wanted: int = -1  # and the states that the consumer accepts there.
    # The consumer, its sources so far, and the moves upstream of those.
    consumer: "tuple[Call, tuple[Source, ...], int] | None" = None
    waiting: tuple[OpenPort, ...] = ()  # The open ports of the calls below.


@dataclass(slots=True, eq=False)
class Tally:
    """What the steps so far, finished or not, amount to."""

    weight: int
    size: int
    moves: int
    needed: int
    met: int
    extra: int = 0  # The part of the weight that is on edges, and so in no move's.

    def plus(self, met: int, edge_weight: int = 0) -> "Tally":
        weight, extra = self.weight + edge_weight, self.extra + edge_weight
        return Tally(weight, self.size, self.moves, self.needed, self.met | met, extra)


@dataclass(slots=True, eq=False)
class Built:
    """The finished part of a workflow."""

    steps: Steps  # In runnable order.
    objects: tuple[Object, ...]
    states: int  # Those of all the objects.
    needs: int = 0  # The needs that the steps meet.
    goals: tuple[Source, ...] = ()


@dataclass(slots=True, eq=False)
class Node:
    call: Call | None  # None once all ports are filled.
    sources: tuple[Source, ...]  # The objects at the call's ports so far,
    upstream: int  # and the moves that they come from.
    built: Built
    tally: Tally
    unread: int  # The objects that must be read and are not yet.
