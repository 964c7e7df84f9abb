"""The planning graph: every state that the inputs can lead to, and the moves between them.

One forward pass builds it, as FF builds its relaxed graph; here it is exact, since no step deletes
anything. States are numbered by their level, the least cost of the dearest path that making them
takes, and a set of states is an integer with a bit for each.
"""

from collections.abc import Callable, Iterator
from functools import cached_property
from heapq import heappop, heappush
from itertools import count
from typing import Any, TypeAlias

from kdplan.errors import LimitError
from kdplan.ontology.logic import Clauses, State, union
from kdplan.planning.domain import Action, Family, Options
from kdplan.planning.problem import Problem
from kdplan.planning.relevance import ignorable_facets

# A move weighs its cost times this, plus one. So fewer steps win a tie, and no cycle is free.
UNIT = 1 << 20
# The graph may hold one state for this many of the partial workflows that the limit allows.
_STATE_PRICE = 10

# By action, the least cost of an edge into each of its ports.
Tolls: TypeAlias = dict[Action, tuple[int, ...]]


def members(mask: int) -> Iterator[int]:
    """Yield the position of each set bit, highest first."""
    while mask:
        top = mask.bit_length() - 1
        yield top
        mask ^= 1 << top


def first(mask: int) -> int:
    """Return the position of the lowest set bit."""
    return (mask & -mask).bit_length() - 1


class Move:
    """Actions that can be applied in this task, and that nothing in it tells apart."""

    __slots__ = (
        "action",
        "actions",
        "bit",
        "images",
        "index",
        "outputs",
        "ports",
        "reach",
        "reads",
        "ready",
        "weight",
    )

    def __init__(self, actions: list[Action], index: int, weight: int, ready: int) -> None:
        self.actions, self.action = actions, actions[0]  # The cheapest stands for them all.
        self.index, self.bit = index, 1 << index
        self.weight = weight
        self.ready = ready  # The level at which all its ports can be filled.
        self.ports: tuple[int, ...] = ()  # The states that each port accepts.
        self.outputs: tuple[int, ...] = ()  # The states that each output may have.
        self.reads = self.reach = 0  # The unions of those.
        # For a transformation: by the state of its primary input, the state of each output.
        self.images: dict[int, tuple[int, ...]] = {}


def _interchangeable(problem: Problem) -> dict[Action, list[Action]]:
    """Group the allowed actions by all that decides where they can stand, cheapest first."""
    domain, demands = problem.domain, problem.demands
    banned: Family = frozenset().union(*demands.banned)
    single: Family = frozenset().union(*demands.once)
    priced: Family = frozenset().union(*problem.edge_costs)
    families = list(dict.fromkeys([*demands.families(), *(a.benefits for a in domain.optional)]))
    named: Family = frozenset().union(*families)
    roles: dict[Family, tuple[bool, ...]] = {}
    groups: dict[object, list[Action]] = {}
    for action in domain.actions:
        if banned and action.is_in(banned):
            continue
        under = named & action.families
        if under not in roles:
            roles[under] = tuple([under.isdisjoint(family) for family in families])
        alone = single and action.is_in(single)
        shape = action.ports, action.groups, action.effect, action.benefits, action.stage
        key = action if alone else (shape, roles[under], priced and priced & action.families)
        groups.setdefault(key, []).append(action)
    ranked = (sorted(g, key=problem.cost) if len(g) > 1 else g for g in groups.values())
    return {group[0]: group for group in ranked}


class Graph:
    def __init__(self, problem: Problem, tolls: Tolls | None = None) -> None:
        self.problem = problem
        # The bounds see only the weights of moves, so each takes on what its edges cost at least.
        if tolls is None:
            tolls = Graph(problem, {})._least_edges() if problem.edge_costs else {}
        self.tolls = tolls
        self.order: Callable[[Move], Any] = lambda move: (
            move.action.rank
        )  # The first to try is least.
        domain, demands = problem.domain, problem.demands
        self._peers = _interchangeable(problem)
        actions = list(self._peers)
        self.states: list[State] = []
        self.levels: list[int] = []
        self.index: dict[State, int] = {}
        self.moves: list[Move] = []
        self.accepted: dict[int, int] = {}  # The states that each port number accepts, if any.
        self._unread = [domain.logic.clauses(kind) for kind in demands.unread]
        self._grow(actions)
        self.given = tuple(self.mask(self.project(options)) for options in problem.given)
        self.goals = tuple(map(self.readable, problem.wanted))
        self._makers: list[list[Move]] = [[] for _ in self.states]
        for move in self.moves:
            for state in members(move.reach):
                self._makers[state].append(move)
        self._producers: dict[int, list[tuple[Move, int]]] = {}
        self._touched: dict[int, int] = {}
        self._sources: dict[int, int] = {}
        self._families: dict[Family, int] = {}
        self._inverses: dict[tuple[Move, int], dict[int, int]] = {}
        self._preimages: dict[tuple[Move, int, int], int] = {}

    @cached_property
    def ignored(self) -> int:
        """The values of the facets that cannot matter; worked out only once a facet turns up."""
        return ignorable_facets(self.problem, list(self._peers))

    def project(self, options: Options) -> Options:
        """Return states without the facets that cannot matter."""
        facets = self.problem.domain.logic.all_facets
        if not any(case & facets for state in options for case in state.cases) or not self.ignored:
            return options
        cases = dict.fromkeys(case & ~self.ignored for state in options for case in state.cases)
        return self.problem.domain.options(tuple(cases))

    def mask(self, options: Options) -> int:
        return union([1 << self.index[state] for state in options])

    def readable(self, clauses: Clauses) -> int:
        """Return the states that meet a requirement and that the constraints let a step read."""
        fitting = (i for i, state in enumerate(self.states) if state.meets(clauses))
        return union(1 << i for i in fitting if not any(map(self.states[i].meets, self._unread)))

    def family(self, family: Family) -> int:
        """Return a family's moves as a mask."""
        if family not in self._families:
            self._families[family] = union([m.bit for m in self.moves if m.action.is_in(family)])
        return self._families[family]

    def _grow(self, actions: list[Action]) -> None:
        """Reach the states in order of level, as Dijkstra's algorithm does."""
        problem, accepting = self.problem, self.problem.domain.accepting
        readers: dict[int, list[Action]] = {}
        unfilled: dict[Action, int] = {}
        for action in actions:
            unfilled[action] = len(ports := set(action.ports))
            for port in ports:
                readers.setdefault(port, []).append(action)
        accepted = self.accepted
        transformers: dict[int, list[Move]] = {}
        made: list[tuple[Move, int, tuple[Options, ...]]] = []
        queue: list[tuple[int, int, State]] = []
        best: dict[State, int] = {}
        ticket = count()

        def offer(outputs: tuple[Options, ...], level: int) -> None:
            for options in outputs:
                for state in options:
                    if level < best.get(state, level + 1):
                        best[state] = level
                        heappush(queue, (level, next(ticket), state))

        def apply(move: Move, primary: int, level: int) -> None:
            state = self.states[primary] if primary >= 0 else None
            outputs = move.action.effect.on(
                state, self.ignored if move.action.effect.sets_facets else 0
            )
            if all(outputs):
                made.append((move, primary, outputs))
                offer(outputs, level + move.weight)

        def start(action: Action, level: int) -> None:
            cost = problem.cost(action) + sum(self.tolls.get(action, ()))
            move = Move(self._peers[action], len(self.moves), cost * UNIT + 1, level)
            self.moves.append(move)
            if action.transforms:
                transformers.setdefault(action.ports[0], []).append(move)
            for primary in members(accepted[action.ports[0]]) if action.transforms else (-1,):
                apply(move, primary, level)

        offer(tuple(map(self.project, problem.given)), 0)
        for action in actions:
            if not action.ports:
                start(action, 0)
        while queue:
            level, _, state = heappop(queue)
            if state in self.index:
                continue
            number = self._add(state, level)
            if any(map(state.meets, self._unread)):
                continue
            opened: list[Action] = []
            for port in sorted(accepting(state)):
                if port not in accepted:
                    opened += readers.get(port, ())
                accepted[port] = accepted.get(port, 0) | 1 << number
                for move in transformers.get(port, ()):
                    apply(move, number, level)
            for action in opened:
                unfilled[action] -= 1
                if not unfilled[action]:
                    start(action, level)
        self._wire(made)

    def _add(self, state: State, level: int) -> int:
        if len(self.states) * _STATE_PRICE > self.problem.limit:
            raise LimitError(
                f"Limit reached: the inputs lead to over {len(self.states) - 1:,} kinds of "
                "knowledge, so it is not known whether a workflow exists. Raise `limit`, or avoid "
                "some transformations."
            )
        self.index[state] = len(self.states)
        self.states.append(state)
        self.levels.append(level)
        return self.index[state]

    def _wire(self, made: list[tuple[Move, int, tuple[Options, ...]]]) -> None:
        index, accepted = self.index, self.accepted
        masks: dict[tuple[Options, ...], tuple[int, ...]] = {}
        for move, primary, outputs in made:
            if primary >= 0:
                move.images[primary] = tuple([index[options[0]] for options in outputs])
            else:
                move.outputs = masks.get(outputs) or masks.setdefault(
                    outputs, tuple(map(self.mask, outputs))
                )
        for move in self.moves:
            move.ports = tuple([accepted[port] for port in move.action.ports])
            if move.images:
                columns = zip(*set(move.images.values()), strict=True)
                move.outputs = tuple(union(1 << state for state in column) for column in columns)
            move.reads, move.reach = union(move.ports), union(move.outputs)

    def _least_edges(self) -> Tolls:
        price, given = self.problem.edge_cost, union(self.given)

        def least(action: Action, port: int) -> int:
            costs = [price(move.action, action) for move, _ in self.producers(port)]
            return min([*costs, price(None, action)] if port & given else costs)

        return {m.action: tuple([least(m.action, port) for port in m.ports]) for m in self.moves}

    def level(self, mask: int) -> int:
        """Return the least level of some states."""
        return self.levels[first(mask)]

    def downstream(self, states: int) -> int:
        """Return some states, and all that steps might make of them."""
        seen = 0
        while states & ~seen:
            seen = states
            states |= union([move.reach for move in self.moves if move.reads & seen])
        return states

    def upstream(self, states: int) -> int:
        """Return some states, and all from which steps might make them."""
        seen = 0
        while states & ~seen:
            seen = states
            states |= union([move.reads for move in self.moves if move.reach & seen])
        return states

    def sources(self, states: int) -> int:
        """Return the moves that can make one of some states."""
        if states not in self._sources:
            self._sources[states] = union([move.bit for move, _ in self.producers(states)])
        return self._sources[states]

    def readers(self, states: int) -> int:
        """Return the moves that can read one of some states."""
        return union([move.bit for move in self.moves if move.reads & states])

    def touched(self, state: int) -> int:
        """Return what the steps that make a state read, and what else they make."""
        if state not in self._touched:
            self._touched[state] = union([m.reads | m.reach for m in self._makers[state]])
        return self._touched[state]

    def makers(self, state: int) -> list[Move]:
        return self._makers[state]

    def producers(self, mask: int) -> list[tuple[Move, int]]:
        """Return each move and output that can make one of some states, in a fixed order."""
        if mask not in self._producers:
            moves = self.moves
            if mask.bit_count() * 4 < len(moves):
                near = {move.index for state in members(mask) for move in self._makers[state]}
                moves = [moves[i] for i in sorted(near)]
            moves = sorted(moves, key=self.order)
            self._producers[mask] = [
                (move, port)
                for move in moves
                for port, out in enumerate(move.outputs)
                if out & mask
            ]
        return self._producers[mask]

    def inverse(self, move: Move, port: int) -> dict[int, int]:
        """Return, for each state at a transformation's output, the primary inputs that give it."""
        if (move, port) not in self._inverses:
            inverse = self._inverses[move, port] = {}
            for primary, outputs in move.images.items():
                inverse[outputs[port]] = inverse.get(outputs[port], 0) | 1 << primary
        return self._inverses[move, port]

    def preimage(self, move: Move, port: int, mask: int) -> int:
        """Return the primary inputs from which a transformation makes one of some states."""
        key = move, port, mask & move.outputs[port]
        if key not in self._preimages:
            self._preimages[key] = union(map(self.inverse(move, port).__getitem__, members(key[2])))
        return self._preimages[key]
