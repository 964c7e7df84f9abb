"""Cuts partial workflows that can only end with a redundant step.

The validator has the last word on redundancy. These tests prove it early, which is what makes the
search end on cycles of converters.
"""

from collections import Counter
from functools import cached_property

from kdplan.ontology.masks import first, members, union
from kdplan.planning.dominance import Dominance
from kdplan.planning.graph import Graph
from kdplan.planning.moves import Move
from kdplan.planning.needs import Needs
from kdplan.planning.nodes import Node, Object, Trail


class Pruning:
    def __init__(self, graph: Graph, needs: Needs) -> None:
        self._graph, self._needs = graph, needs
        inputs = graph.problem.demands.read_inputs
        optional = [move for move in graph.moves if move.action.benefits]
        # Steps that may be there for a constraint or as an option, whatever they make.
        self._guarded = union([*needs.steps, *(move.bit for move in optional)])
        self._reads_matter = bool(needs.reads or inputs)
        grouped = [crowd for m in graph.moves if any(m.action.groups) for crowd in m.crowds()]
        # States of which some step needs several objects.
        self._crowded = union(mask for mask, _ in grouped)
        self._crowd = max((size for _, size in grouped), default=1)
        self._excuses = len(needs.all) + len(inputs)
        self._stages = len({move.action.stage for move in optional})
        self._helped: dict[frozenset[str], tuple[int, int]] = {}

    def may_be_excused(self, node: Node, trail: Trail, move: Move, met: int, sealed: bool) -> bool:
        """Say whether a new step may be one that a constraint relies on, or a welcome option."""
        needs, tally = self._needs, node.tally
        if needs.all:
            # The consumer of a wanted edge counts too, until the edge is there.
            earliest = (met & ~needs.placed | needs.by_step[move.index] & needs.edges) & ~tally.met
            in_place = met & needs.placed & ~(trail.needs & needs.chained if sealed else 0)
            if (earliest | in_place) & tally.needed:
                return True
        benefits = move.action.benefits
        if not benefits or move.action.stage >= trail.stage:
            return False
        if benefits not in self._helped:
            helped = self._graph.family(benefits)
            made = union(self._graph.moves[i].reach for i in members(helped))
            self._helped[benefits] = helped, self._graph.downstream(made)
        helped, after_them = self._helped[benefits]
        return not sealed or bool(helped & trail.moves or after_them & move.reads)

    def narrow(
        self, node: Node, move: Move, ports: tuple[int, ...], exact: int, bypass: int, excused: bool
    ) -> tuple[tuple[int, ...], int]:
        """Take from a new step's ports the states that would make some step redundant.

        `exact` holds the states that its consumer could take instead, and `bypass` those that could
        be wired past a step further down. Returns the ports, and the bypass for the steps above.
        """
        if not ports:
            return ports, 0
        tally = node.tally
        # Another input of this step may be the way by which a constraint is met.
        missing = tally.needed & ~tally.met
        unmet = node.unread or missing or tally.needed & self._needs.placed
        if excused:
            bypass = 0
        elif unmet and len(ports) > 1:
            # One thing to meet takes one branch, and that branch could be wired past this step.
            single = (node.unread.bit_count() + missing.bit_count()) == 1
            if single and not tally.needed & self._needs.placed and not union(ports) & ~bypass:
                return (0,), 0
            bypass = 0
        else:
            ports = tuple([mask & ~bypass for mask in ports])
            if len(move.outputs) == 1 and move.reads & exact:
                ports = tuple(
                    [m & ~self._needless(move, i, m & exact) for i, m in enumerate(ports)]
                )
        if ports[0] and node.call is not None and move.bit & node.call.trail.moves:
            ports = (self._without_repeats(move, ports[0], _path(node)), *ports[1:])
        return ports, bypass

    def _needless(self, move: Move, port: int, states: int) -> int:
        """Return the states at a port that serve any consumer as well as the step's output."""
        if not states or (move.images and port):
            return 0
        serves, needless = self._dominance.serves, 0
        for state in members(states):
            made = move.images[state][0] if move.images else first(move.reach)
            if not self._crowded >> made & 1 and serves(state, made):
                needless |= 1 << state
        # Ports that take distinct objects always find one to spare among enough distinct inputs.
        group = move.action.groups[port]
        enough = group and move.action.groups.count(group) >= self._crowd
        whole = enough and states == move.ports[port]
        if whole and all(serves(state, first(move.reach)) for state in members(states)):
            return states
        return needless

    @cached_property
    def _dominance(self) -> Dominance:
        # With one goal, the path down to it is accounted for by the states that its steps accept.
        goals = self._graph.goals if len(self._graph.goals) > 1 else ()
        return Dominance(self._graph, [*goals, *self._needs.states])

    def _without_repeats(self, move: Move, primary: int, path: list[tuple[Move, bool]]) -> int:
        """Narrow the primary input of a move that is on its path already; 0 rules it out.

        Between two objects of one state on a path there must be a step that a constraint or an
        option accounts for, or else a port that takes them both. So repeats are bounded.
        """
        moves = [step for step, _ in path]
        options = sum(bool(step.action.benefits) for step in [move, *moves])
        allowed, crowd = 1 + self._excuses + min(options, self._stages), self._crowd - 1
        most = allowed + crowd * bool(move.reach & self._crowded)
        if moves.count(move) >= most * (len(set(move.images.values())) or 1):
            return 0
        chain = [move]
        for step, via_primary in path:
            if not via_primary or len(step.outputs) > 1:
                break
            chain.append(step)
        for start in members(primary) if move.images and len(move.outputs) == 1 else ():
            states = [start]
            for step in chain:
                states.append(step.images[states[-1]][0])
            repeats = Counter(states).items()
            if any(n > allowed + crowd * (self._crowded >> state & 1) for state, n in repeats):
                primary ^= 1 << start
        return primary

    def has_twins(
        self, outputs: tuple[int, ...], objects: tuple[Object, ...], there: int, upstream: int
    ) -> bool:
        """Say whether finished objects could stand in for all that a step makes."""
        made = union(outputs)
        if made & (~there | self._crowded) or upstream & self._guarded or self._reads_matter:
            return False
        plain = union([states for _, states, _, above in objects if not above & self._guarded])
        return bool(made) and not made & ~plain


def _path(node: Node) -> list[tuple[Move, bool]]:
    """Return the steps below the open port, and whether the path enters each by a primary input."""
    path = []
    call, sources = node.call, node.sources
    while call is not None and call.move is not None:
        path.append((call.move, bool(call.move.images) and not sources))
        call, sources, _ = call.consumer or (None, (), 0)
    return path
