"""The search's heuristic: the least weight of any workflow that completes a partial one.

It is the greatest of several lower bounds, each admissible although steps may be shared.
"""

from typing import NamedTuple

from kdplan.ontology.masks import first, members, union
from kdplan.planning.bounds import NEVER, Distances, Rings
from kdplan.planning.graph import Graph
from kdplan.planning.lookahead import Lookahead
from kdplan.planning.moves import Move
from kdplan.planning.needs import Needs
from kdplan.planning.nodes import Node, OpenPort, Place

# A search that meets more distinct situations than this is worth a dearer bound.
_EASY = 300


class _Way(NamedTuple):
    """The distances from something that must be in the workflow."""

    to_states: Distances
    to_end: int  # To a step that need not feed anything.


class Estimates:
    def __init__(self, graph: Graph, needs: Needs) -> None:
        self._graph, self._needs = graph, needs
        self._rings = Rings(graph)
        self.lookahead = Lookahead(graph, self._rings)
        self._most = graph.problem.demands.max_steps
        self._heaviest = max((move.weight for move in graph.moves), default=1)
        self._known: dict[object, tuple[int, int, int, int]] = {}
        self._ways: dict[int, tuple[_Way, _Way]] = {}
        self._ways_from: dict[int, _Way] = {}
        self._reaches: dict[tuple[int, int, int], tuple[int, int]] = {}
        self._marks: dict[object, tuple[int, int, int]] = {}
        self._takers: dict[int, tuple[int, int]] = {}
        self._prices: dict[int, tuple[int, list[int]]] = {}

    def of(self, node: Node) -> tuple[int, int]:
        """Return the bound, or NEVER for a hopeless node; and the moves that it has room for."""
        call, built, tally, unread = node.call, node.built, node.tally, node.unread
        missing, there = tally.needed & ~tally.met, built.states
        states: tuple[int, ...] = ()
        while unread:
            top = unread.bit_length() - 1
            states += (built.objects[top][1],)
            unread ^= 1 << top
        if call is None:
            key: tuple = ((), (), (0, 0, 0), there, there, missing, states)
        else:
            trail = call.trail
            if missing & self._needs.edges:
                missing &= ~self._needs.edges_into(trail.moves)  # They may yet take the edge.
            made = trail.makes | there if missing or states else 0
            if not (made or call.waiting or built.steps or len(call.ports) > 1):
                there = -1  # A single path has nothing to share, and its level is the best bound.
            key = (
                call.ports[len(node.sources) :],
                call.waiting,
                trail.place,
                there,
                made,
                missing,
                states,
            )
        known = self._known.get(key) or self._known.setdefault(key, self._bounds(*key))
        rest, whole, marks, marked = known
        total = tally.weight + rest
        if total < whole + tally.extra:
            total = whole + tally.extra
        if self._most is None:
            return total, -1
        room = self._most - tally.size
        if marks > room or rest > room * self._heaviest or whole > self._most * self._heaviest:
            return NEVER, 0
        return total, marked if marks == room else -1

    def sharper(self, node: Node, floor: int) -> int:
        """Return a bound that is over `floor`, if a look ahead shows that one is."""
        call, built, tally = node.call, node.built, node.tally
        if len(self._known) <= _EASY or call is None or node.unread or tally.needed & ~tally.met:
            return 0
        if not (call.waiting or built.steps or len(call.ports) > 1):
            return 0
        wants = [(mask, built.states) for mask in call.ports[len(node.sources) :]]
        wants += [(mask, built.states | unfinished) for mask, _, unfinished in call.waiting]
        rest = self.lookahead.bound([w for w in wants if not w[0] & w[1]], floor - tally.weight)
        if self._most is not None and rest > (self._most - tally.size) * self._heaviest:
            return NEVER
        return tally.weight + rest

    def _bounds(
        self,
        own: tuple[int, ...],
        waiting: tuple[OpenPort, ...],
        place: Place,
        there: int,
        made: int,
        missing: int,
        unread: tuple[int, ...],
    ) -> tuple[int, int, int, int]:
        """Bound the weight of the steps still to come, and that of the whole workflow.

        Also return how many new steps the landmarks call for, and from which moves.
        """
        ports = [*[(mask, place, 0) for mask in own], *waiting]
        levels = self._graph.levels
        whole = max([at[0] + levels[first(mask)] for mask, at, _ in ports], default=0)
        rest = self._rings.bound([(mask, there | unfinished) for mask, _, unfinished in ports])
        if not missing and not unread:
            return rest, whole, 0, 0
        wanted = union([mask for mask, _, _ in ports])
        # Landmarks depend on which ports lack an object, and not on where the ports stand.
        key = (
            tuple([(mask, not mask & (there | free)) for mask, _, free in ports]),
            made,
            missing,
            unread,
        )
        weight, marks, marked = self._marks.get(key) or self._marks.setdefault(
            key, self._landmarks(*key)
        )
        rest = max(rest, weight)
        for need in members(missing):
            onward, through = self._ways.get(need) or self._find_ways(need)
            near, far = onward.to_end, through.to_end
            for mask, (depth, direct, barred), _ in ports:
                if not barred >> need & 1:
                    branch = need, mask, direct >> need & 1
                    new, all_told = self._reaches.get(branch) or self._reach(*branch)
                    near = new if new < near else near
                    far = depth + all_told if depth + all_told < far else far
            rest, whole = max(rest, near), max(whole, far)
        for states in unread:
            distances, to_end = self._way_from(states)
            rest = max(rest, min(to_end, distances.to(wanted)))
        return rest, whole, marks, marked

    def _landmarks(
        self, ports: tuple[tuple[int, bool], ...], made: int, missing: int, unread: tuple[int, ...]
    ) -> tuple[int, int, int]:
        """List sets of moves that must supply new steps, and add up those that share no move."""
        graph, needs, wanted = self._graph, self._needs, union([mask for mask, _ in ports])
        marks = {graph.sources(mask): 1 for mask, lacks in ports if lacks}
        for need in members(missing):
            states = needs.states[need]
            if needs.all[need].reads is None:
                marks[needs.steps[need]] = 1
                continue
            if not states & made:
                marks[graph.sources(states)] = 1
            if not states & wanted:
                marks[graph.readers(states)] = 1
        for states in dict.fromkeys([*unread, -1]) if unread else ():
            surplus = sum([not other & ~states for other in unread])
            surplus -= sum([mask & states != 0 for mask, _ in ports])
            if surplus > 0:
                takers, most = self._takers.get(states) or self._find_takers(states)
                marks[takers] = max(marks.get(takers, 0), -(-surplus // most))
        queue = list(marks)
        for moves in queue:
            for mask in self._price(moves)[1]:
                if not mask & made and (earlier := graph.sources(mask)) not in marks:
                    marks[earlier] = 1
                    queue.append(earlier)
        total = hardest = taken = steps = 0
        for moves in sorted(marks, key=int.bit_count):
            weight = marks[moves] * self._price(moves)[0]
            hardest = max(hardest, weight)
            if not moves & taken:
                taken |= moves
                total += weight
                steps += marks[moves]
        return max(total, hardest), steps, taken

    def _price(self, moves: int) -> tuple[int, list[int]]:
        """Return the least weight among some moves, and the ports that they all have."""
        if moves not in self._prices:
            group = [self._graph.moves[i] for i in members(moves)]
            common = (
                [p for p in group[0].ports if all(p in m.ports for m in group)] if group else []
            )
            self._prices[moves] = min((move.weight for move in group), default=NEVER), common
        return self._prices[moves]

    def _find_takers(self, states: int) -> tuple[int, int]:
        """Return the moves that lower the number of unread objects, and the most that one does."""
        rule = self._graph.problem.demands.outputs
        takers, most = 0, 1
        for move in self._graph.moves:
            if move.reads & states:
                within = [not output & ~states for output in move.outputs]
                adds = (
                    sum(within) if rule == "all" else rule == "one" and bool(within) and all(within)
                )
                if (net := sum([port & states != 0 for port in move.ports]) - adds) > 0:
                    takers, most = takers | move.bit, max(most, net)
        return self._takers.setdefault(states, (takers, most))

    def _reach(self, need: int, mask: int, directly: int) -> tuple[int, int]:
        """Bound the new steps, and all steps, of a branch that meets a need and fills a port."""
        if directly:
            steps = self._graph.sources(mask) & self._needs.steps[need]
            moves = [self._graph.moves[i] for i in members(steps)]
            new = min([move.weight for move in moves], default=NEVER)
            whole = min([move.weight + move.ready for move in moves], default=NEVER)
        else:
            onward, through = self._ways[need]
            new, whole = onward.to_states.to(mask), through.to_states.to(mask)
        return self._reaches.setdefault((need, mask, directly), (new, whole))

    def _find_ways(self, need: int) -> tuple[_Way, _Way]:
        """Count the new steps from a need onwards; and again with those that lead to it."""
        graph, needs = self._graph, self._needs
        moves = [graph.moves[i] for i in members(needs.steps[need])]
        onward = [(move.weight, move.reach) for move in moves]
        through = [(move.ready + move.weight, move.reach) for move in moves]
        if states := needs.states[need]:
            onward.append((0, states))
            through.append((graph.level(states), states))
        ending = [move for move in needs.ends if move in moves]
        self._ways[need] = self._trace(onward, ending), self._trace(through, ending)
        return self._ways[need]

    def _way_from(self, states: int) -> _Way:
        if states not in self._ways_from:
            self._ways_from[states] = self._trace([(0, states)], [])
        return self._ways_from[states]

    def _trace(self, starts: list[tuple[int, int]], ending: list[Move]) -> _Way:
        distances = Distances(self._graph, starts)
        ends = [distances.to(move.reads) + move.weight for move in self._needs.ends]
        return _Way(distances, min([NEVER, *ends, *(move.weight for move in ending)]))
