"""The demands of a task's constraints, as masks over one planning graph."""

from collections.abc import Callable, Sequence

from kdplan.ontology.masks import members, union
from kdplan.planning.constraints import Need
from kdplan.planning.domain import Family
from kdplan.planning.graph import Graph
from kdplan.planning.moves import Move


class Needs:
    """What a workflow must and must not contain. A set of needs has a bit for each of `all`."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        problem = graph.problem
        demands, logic = problem.demands, problem.domain.logic
        self.all: list[Need] = demands.needs
        # By need: the moves, or the states, that meet it.
        self.steps = [graph.family(need.steps) for need in self.all]
        self.states = [graph.readable(logic.clauses(n.reads)) if n.reads else 0 for n in self.all]
        self.reads = [(1 << i, self.states[i]) for i, need in enumerate(self.all) if need.reads]
        self.edges = self._where(lambda need: need.fed_by)
        self.placed = self._where(lambda need: need.placed)
        self.earlier = self._where(lambda need: need.stands in ("before", "straight before"))
        self.straight_before = self._where(lambda need: need.stands == "straight before")
        self.straight_after = self._where(lambda need: need.stands == "straight after")
        links = [(i, need.leads_to) for i, need in enumerate(self.all) if need.leads_to is not None]
        self.chained = union(1 << i for link in links for i in link)
        self.edges_matter = bool(self.edges or demands.never_feeds or problem.edge_costs)
        # By move: the needs that it meets, feeds or raises, and the moves that it rules out.
        self.by_step = self._by_move([need.steps for need in self.all])
        self.by_producer = self._by_move([need.fed_by for need in self.all])
        self.triggered = self._by_move([need.trigger for need in self.all])
        self.not_above = self._pairs(demands.never_upstream)
        self.not_from = self._pairs(demands.never_feeds)
        self.not_beside = self._exclusions()
        # The moves that may stand in a workflow without feeding anything.
        self.ends = [
            move
            for move in graph.moves
            if demands.outputs == "none"
            or (not move.outputs and (problem.allow_redundant or self.by_step[move.index]))
        ]

        self._stranded: dict[int, int] = {}

    def stranded(self, waiting: int) -> int:
        """Return the moves with over one output that cannot lead to the states of waiting ports."""
        if waiting not in self._stranded:
            graph = self._graph
            useful = graph.upstream(waiting | union(move.reads for move in self.ends))
            several = (move for move in graph.moves if len(move.outputs) > 1)
            self._stranded[waiting] = union(
                move.bit for move in several if sum(not out & useful for out in move.outputs) > 1
            )
        return self._stranded[waiting]

    def _where(self, test: Callable[[Need], object]) -> int:
        return union(1 << i for i, need in enumerate(self.all) if test(need))

    def initial(self, variant: int) -> int:
        """Return the needs that hold from the start."""
        return self._where(lambda need: need.trigger is None and need.variant in (None, variant))

    def _by_move(self, families: Sequence[Family | None]) -> list[int]:
        masks = [0] * len(self._graph.moves)
        for i, family in enumerate(families):
            for move in members(self._graph.family(family)) if family else ():
                masks[move] |= 1 << i
        return masks

    def _pairs(self, pairs: list[tuple[Family, Family]]) -> list[int]:
        """Return, for each move, the moves that stand first in a pair where it stands second."""
        masks = [0] * len(self._graph.moves)
        for earlier, later in pairs:
            for move in members(self._graph.family(later)):
                masks[move] |= self._graph.family(earlier)
        return masks

    def _exclusions(self) -> list[int]:
        """Return, for each move, the moves that cannot be in one workflow with it."""
        demands, moves = self._graph.problem.demands, self._graph.moves
        once = union(map(self._graph.family, demands.once))
        not_before = self._pairs(demands.never_before)
        not_after = self._pairs([(later, earlier) for earlier, later in demands.never_before])
        return [move.bit & once | not_before[i] & not_after[i] for i, move in enumerate(moves)]

    def advanced(self, move: Move, downstream: int) -> int:
        """Return the needs that a step can meet, given those met on its only path to a goal."""
        met = self.by_step[move.index] & ~self.edges
        for i in members(met & self.chained) if met & self.chained else ():
            later = self.all[i].leads_to
            if later is not None and not downstream >> later & 1:
                met ^= 1 << i
        return met

    def edges_into(self, moves: int) -> int:
        """Return the needs for an edge that one of some moves could take."""
        return union(1 << i for i in members(self.edges) if self.steps[i] & moves)
