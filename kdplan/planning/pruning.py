"""Cuts partial workflows that can only end with a redundant step.

The validator has the last word on redundancy. These tests prove it early, which is what makes the
search end on cycles of converters.
"""

from collections import Counter
from typing import NamedTuple

from kdplan.ontology.logic import union
from kdplan.planning.graph import Graph, Move, members
from kdplan.planning.needs import Needs


class Link(NamedTuple):
    """A step on the path from an open port down to a goal."""

    move: Move
    via_primary: bool  # The path enters it by a transformation's primary input.


class Pruning:
    def __init__(self, graph: Graph, needs: Needs) -> None:
        self._graph = graph
        demands = graph.problem.demands
        self._optional = [move for move in graph.moves if move.action.benefits]
        # Steps that may be there for a constraint or as an option, whatever they make.
        self.guarded = union([*needs.steps, *(move.bit for move in self._optional)])
        self.constrained = bool(needs.all or demands.read_inputs)
        self.reads_matter = bool(needs.reads or demands.read_inputs)
        grouped = [
            (mask, move.action.groups.count(group))
            for move in graph.moves
            for mask, group in zip(move.ports, move.action.groups, strict=True)
            if group
        ]
        # States of which some step needs several objects.
        self.crowded = union(mask for mask, _ in grouped)
        self._crowd = max((size for _, size in grouped), default=1)
        self._excuses = len(needs.all) + len(demands.read_inputs)
        self._stages = len({move.action.stage for move in self._optional})
        self._idle: dict[Move, int] = {}
        self._helped: dict[Move, tuple[int, bool]] = {}

    def may_be_excused(self, move: Move, below: int, stage: float, sealed: bool) -> bool:
        """Say whether an optional step can be in order and benefit a step on its path."""
        if not move.action.benefits or move.action.stage >= stage:
            return False
        if move not in self._helped:
            helped = self._graph.family(move.action.benefits)
            made = union(self._graph.moves[i].reach for i in members(helped))
            self._helped[move] = helped, self._graph.leads_to(made, move.reads)
        helped, from_above = self._helped[move]
        return not sealed or from_above or bool(helped & below)

    def idle(self, move: Move) -> int:
        """Return the primary inputs that a transformation hands back as they are."""
        if move not in self._idle:
            same = (state for state, outputs in move.images.items() if outputs == (state,))
            self._idle[move] = union(1 << state for state in same) & ~self.crowded
        return self._idle[move]

    def without_repeats(self, move: Move, primary: int, path: list[Link]) -> int:
        """Narrow the primary input of a move that is on its path already; 0 rules it out.

        Between two objects of one state on a path there must be a step that a constraint or an
        option accounts for, or else a port that takes them both. So repeats are bounded.
        """
        options = sum(bool(link.move.action.benefits) for link in path) + bool(move.action.benefits)
        allowed = 1 + self._excuses + min(options, self._stages)
        crowd = self._crowd - 1
        most = allowed + crowd * bool(move.reach & self.crowded)
        if sum(link.move is move for link in path) >= most * (len(set(move.images.values())) or 1):
            return 0
        chain = [move]
        for link in path:
            if not link.via_primary:
                break
            chain.append(link.move)
        if not move.images or any(len(step.outputs) > 1 for step in chain):
            return primary
        for start in members(primary):
            states = [start]
            for step in chain:
                states.append(step.images[states[-1]][0])
            if any(
                n > allowed + crowd * (self.crowded >> s & 1) for s, n in Counter(states).items()
            ):
                primary ^= 1 << start
        return primary
