"""The demands of a task's constraints, as masks over one planning graph."""

from collections.abc import Sequence

from kdplan.ontology.logic import union
from kdplan.planning.bounds import NEVER, Distances
from kdplan.planning.constraints import Need
from kdplan.planning.domain import Family
from kdplan.planning.graph import Graph, Move, members


class Needs:
    """What a workflow must contain, and the least that the missing parts can cost.

    A set of needs is a mask too, with a bit for each entry of `Demands.needs`.
    """

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        problem = graph.problem
        demands, logic = problem.demands, problem.domain.logic
        self.all: list[Need] = demands.needs
        self.steps = [graph.family(need.steps) for need in self.all]
        self.reads = [
            (1 << i, graph.readable(logic.clauses(need.reads)))
            for i, need in enumerate(self.all)
            if need.reads is not None
        ]
        self.edges = union(1 << i for i, need in enumerate(self.all) if need.fed_by)
        self.placed = union(1 << i for i, need in enumerate(self.all) if need.placed)
        links = [(i, need.leads_to) for i, need in enumerate(self.all) if need.leads_to is not None]
        self.chained = union(1 << i for link in links for i in link)
        self.by_step = self._by_move([need.steps for need in self.all])
        self.by_producer = self._by_move([need.fed_by for need in self.all])
        self.triggered = self._by_move([need.trigger for need in self.all])
        self.not_above = self._pairs(demands.never_upstream)
        self.not_from = self._pairs(demands.never_feeds)
        self.not_beside = self._exclusions()
        self.ends = self._ends()
        self._distances: dict[tuple[int, bool], tuple[Distances, int]] = {}
        self._sums: dict[tuple[int, tuple[tuple[int, int], ...]], int] = {}
        self._known_takers: dict[int, tuple[int, int]] = {}

    def initial(self, variant: int) -> int:
        """Return the needs that hold from the start."""
        return union(
            1 << i
            for i, need in enumerate(self.all)
            if need.trigger is None and need.variant in (None, variant)
        )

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
            banned = self._graph.family(earlier)
            for move in members(self._graph.family(later)):
                masks[move] |= banned
        return masks

    def _exclusions(self) -> list[int]:
        """Return, for each move, the moves that cannot be in one workflow with it."""
        demands, moves = self._graph.problem.demands, self._graph.moves
        if not demands.once and not demands.never_before:
            return [0] * len(moves)
        once = union(map(self._graph.family, demands.once))
        not_before = self._pairs(demands.never_before)
        not_after = self._pairs([(later, earlier) for earlier, later in demands.never_before])
        return [move.bit & once | not_before[i] & not_after[i] for i, move in enumerate(moves)]

    def _ends(self) -> list[Move]:
        """Return the moves that may stand in a workflow without feeding anything."""
        problem = self._graph.problem
        return [
            move
            for move in self._graph.moves
            if problem.demands.outputs == "none"
            or (
                not move.action.spec.outputs
                and (problem.allow_redundant or self.by_step[move.index])
            )
        ]

    def advanced(self, move: Move, downstream: int) -> int:
        """Return the needs that a step can meet, given those met on its only path to a goal."""
        met = self.by_step[move.index] & ~self.edges
        for i in members(met & self.placed):
            later = self.all[i].leads_to
            if later is not None and not downstream >> later & 1:
                met ^= 1 << i
        return met

    def least(self, missing: int, surplus: tuple[tuple[int, int], ...]) -> int:
        """Bound the cost of missing steps: demands that no one step meets together add up.

        `surplus` lists (states, count): so many more unread objects than open ports to read them.
        """
        if (missing, surplus) not in self._sums:
            demands = [(self.steps[i], 1) for i in members(missing) if self.all[i].reads is None]
            for states, count in surplus:
                takers, most = self._takers(states)
                demands.append((takers, -(-count // most)))
            total = hardest = taken = 0
            for steps, count in sorted(demands, key=lambda demand: demand[0].bit_count()):
                weight = count * min(
                    (self._graph.moves[i].weight for i in members(steps)), default=NEVER
                )
                hardest = max(hardest, weight)
                if not steps & taken:
                    taken |= steps
                    total += weight
            self._sums[missing, surplus] = max(total, hardest)
        return self._sums[missing, surplus]

    def _takers(self, states: int) -> tuple[int, int]:
        """Return the moves that leave fewer unread objects of some states, and by how many at most."""
        if states not in self._known_takers:
            rule = self._graph.problem.demands.outputs
            takers, most = 0, 1
            for move in self._graph.moves:
                if move.reads & states:
                    within = [not output & ~states for output in move.outputs]
                    adds = (
                        sum(within)
                        if rule == "all"
                        else rule == "one" and bool(within) and all(within)
                    )
                    if (net := sum([bool(port & states) for port in move.ports]) - adds) > 0:
                        takers, most = takers | move.bit, max(most, net)
            self._known_takers[states] = takers, most
        return self._known_takers[states]

    def way(self, need: int, whole: bool = False) -> tuple[Distances, int]:
        """Return the distances from a need to each state, and to an end of the workflow.

        They count the new steps from there on and, with `whole`, what the need's step takes too.
        """
        if (need, whole) not in self._distances:
            graph = self._graph
            moves = [graph.moves[i] for i in members(self.steps[need])]
            starts = [(move.weight + whole * move.ready, move.reach) for move in moves]
            for bit, states in self.reads:
                if bit == 1 << need and states:
                    starts.append((whole * graph.level(states), states))
            distances, to_end = self._trace(starts)
            direct = [move.weight for move in self.ends if move.bit & self.steps[need]]
            self._distances[need, whole] = distances, min([to_end, *direct])
        return self._distances[need, whole]

    def way_from(self, states: int) -> tuple[Distances, int]:
        """Return the same for an object that has yet to be read."""
        if (~states, False) not in self._distances:
            self._distances[~states, False] = self._trace([(0, states)])
        return self._distances[~states, False]

    def _trace(self, starts: list[tuple[int, int]]) -> tuple[Distances, int]:
        distances = Distances(self._graph, starts)
        to_end = min((distances.to(move.reads) + move.weight for move in self.ends), default=NEVER)
        return distances, to_end
