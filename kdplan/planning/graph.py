"""The planning graph of a task: what the forward pass reached, indexed for a search backwards.

A set of states is an integer with a bit for each, and so is a set of moves. The lowest bit of a set
of states is one of the least level.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

from kdplan.ontology.closure import Clauses
from kdplan.ontology.masks import first, members, union
from kdplan.planning.domain import Action, Family
from kdplan.planning.forward import Forward
from kdplan.planning.moves import Move
from kdplan.planning.problem import Problem

# By action, the least cost of an edge into each of its ports.
Tolls: TypeAlias = dict[Action, tuple[int, ...]]
# Of the moves that can fill a port, the one with the least value is tried first.
Order: TypeAlias = Callable[["Graph", Move], Any]


def _by_rank(graph: "Graph", move: Move) -> int:
    return move.action.rank


class Graph:
    def __init__(
        self, problem: Problem, tolls: Tolls | None = None, order: Order = _by_rank
    ) -> None:
        self.problem, self._order = problem, order
        # The bounds see only the weights of moves, so each takes on what its edges cost at least.
        if tolls is None:
            tolls = Graph(problem, {})._least_edges() if problem.edge_costs else {}
        self.tolls = tolls
        forward = Forward(problem, tolls)
        self.states, self.levels, self.moves = forward.states, forward.levels, forward.moves
        self.accepted = forward.accepted
        self.mask = forward.mask
        self.given = tuple(map(self.mask, problem.given))
        self.goals = tuple(map(self.readable, problem.wanted))
        self.makers: list[list[Move]] = [[] for _ in self.states]
        for move in self.moves:
            for state in members(move.reach):
                self.makers[state].append(move)
        self._producers: dict[int, list[tuple[Move, int]]] = {}
        self._sources: dict[int, int] = {}
        self._families: dict[Family, int] = {}
        self._inverses: dict[tuple[Move, int], dict[int, int]] = {}
        self._preimages: dict[tuple[Move, int, int], int] = {}

    def _least_edges(self) -> Tolls:
        price, given = self.problem.edge_cost, union(self.given)

        def least(action: Action, port: int) -> int:
            costs = [price(move.action, action) for move, _ in self.producers(port)]
            return min([*costs, price(None, action)] if port & given else costs)

        return {m.action: tuple([least(m.action, port) for port in m.ports]) for m in self.moves}

    # Sets of states

    def readable(self, clauses: Clauses) -> int:
        """Return the states that meet a requirement and that the constraints let a step read."""
        fitting = [i for i, state in enumerate(self.states) if state.meets(clauses)]
        return union([1 << i for i in fitting if not self.problem.is_avoided(self.states[i])])

    def level(self, states: int) -> int:
        """Return the least level of some states."""
        return self.levels[first(states)]

    def downstream(self, states: int) -> int:
        """Return some states, and all that steps might make of them."""
        return _spread(states, [(move.reads, move.reach) for move in self.moves])

    def upstream(self, states: int) -> int:
        """Return some states, and all from which steps might make them."""
        return _spread(states, [(move.reach, move.reads) for move in self.moves])

    # Sets of moves

    def family(self, family: Family) -> int:
        """Return a family's moves."""
        if family not in self._families:
            self._families[family] = union([m.bit for m in self.moves if m.action.is_in(family)])
        return self._families[family]

    def sources(self, states: int) -> int:
        """Return the moves that can make one of some states."""
        if states not in self._sources:
            self._sources[states] = union([move.bit for move, _ in self.producers(states)])
        return self._sources[states]

    def readers(self, states: int) -> int:
        """Return the moves that can read one of some states."""
        return union([move.bit for move in self.moves if move.reads & states])

    # One step back

    def producers(self, states: int) -> list[tuple[Move, int]]:
        """Return each move and output that can make one of some states, in a fixed order."""
        if states not in self._producers:
            if states.bit_count() * 4 < len(self.moves):
                near = {move.index for state in members(states) for move in self.makers[state]}
                moves = [self.moves[i] for i in sorted(near)]
            else:
                moves = [move for move in self.moves if move.reach & states]
            moves.sort(key=lambda move: self._order(self, move))
            self._producers[states] = [
                (move, port)
                for move in moves
                for port, made in enumerate(move.outputs)
                if made & states
            ]
        return self._producers[states]

    def ports_for(self, move: Move, output: int, states: int) -> tuple[int, ...]:
        """Return the states at each port with which a move makes one of some states."""
        if not move.images:
            return move.ports
        key = move, output, states & move.outputs[output]
        if key not in self._preimages:
            inverse = self.inverse(move, output)
            self._preimages[key] = union(map(inverse.__getitem__, members(key[2])))
        return (self._preimages[key], *move.ports[1:])

    def inverse(self, move: Move, output: int) -> dict[int, int]:
        """Return, for each state at a transformation's output, the primary inputs that give it."""
        if (move, output) not in self._inverses:
            inverse = self._inverses[move, output] = {}
            for primary, outputs in move.images.items():
                inverse[outputs[output]] = inverse.get(outputs[output], 0) | 1 << primary
        return self._inverses[move, output]


def _spread(states: int, links: list[tuple[int, int]]) -> int:
    """Add the far end of each link whose near end meets the states, until that adds nothing."""
    while more := union([far for near, far in links if near & states]) & ~states:
        states |= more
    return states
