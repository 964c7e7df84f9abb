"""The forward pass, which reaches every state that the inputs can lead to.

It is FF's relaxed graph, and exact here, since no step deletes anything. A state's level is the
least weight of the dearest path that making it takes; states are reached, and numbered, in that
order, as by Dijkstra's algorithm.
"""

from collections import defaultdict
from collections.abc import Mapping
from heapq import heappop, heappush
from itertools import count

from kdplan.errors import LimitError
from kdplan.ontology.logic import State
from kdplan.ontology.masks import members, union
from kdplan.planning.domain import Action, Options
from kdplan.planning.moves import UNIT, Move, interchangeable
from kdplan.planning.problem import Problem
from kdplan.planning.relevance import Projection

# There may be one state for this many of the partial workflows that the limit allows.
_STATE_PRICE = 10


class Forward:
    def __init__(self, problem: Problem, tolls: Mapping[Action, tuple[int, ...]]) -> None:
        """Run the pass. Each move weighs its action's `tolls` besides its cost."""
        self._problem, self._tolls = problem, tolls
        groups = interchangeable(problem)
        self._project = Projection(problem, [group[0] for group in groups])
        self.states: list[State] = []
        self.levels: list[int] = []
        self._index: dict[State, int] = {}
        self.moves: list[Move] = []
        self.accepted: dict[int, int] = {}  # The states that each port number accepts, if any.
        self._transformers: dict[int, list[Move]] = {}  # By their primary port.
        self._made: list[tuple[Move, int | None, tuple[Options, ...]]] = []
        self._queue: list[tuple[int, int, State]] = []
        self._offered: dict[State, int] = {}
        self._ticket = count()
        self._grow(groups)
        self._wire()

    def mask(self, options: Options) -> int:
        """Return the reached states that stand for what an object may be."""
        return self._numbered(self._project(options))

    def _numbered(self, options: Options) -> int:
        return union([1 << self._index[state] for state in options if state in self._index])

    def _grow(self, groups: list[list[Action]]) -> None:
        problem, accepted = self._problem, self.accepted
        readers = defaultdict[int, list[int]](list)
        for i, group in enumerate(groups):
            for port in group[0].ports:
                readers[port].append(i)
        unfilled = [len(group[0].ports) for group in groups]
        self._offer(tuple(map(self._project, problem.given)), 0)
        for group in groups:
            if not group[0].ports:
                self._start(group, 0)
        while self._queue:
            level, _, state = heappop(self._queue)
            if state in self._index:
                continue
            number = self._add(state, level)
            if problem.is_avoided(state):
                continue
            opened: list[int] = []
            for port in sorted(problem.domain.accepting(state)):
                if port not in accepted:
                    opened += readers[port]
                accepted[port] = accepted.get(port, 0) | 1 << number
                for move in self._transformers.get(port, ()):
                    self._apply(move, number, level)
            for i in opened:
                unfilled[i] -= 1
                if not unfilled[i]:
                    self._start(groups[i], level)

    def _add(self, state: State, level: int) -> int:
        if len(self.states) * _STATE_PRICE > self._problem.limit:
            raise LimitError(
                f"Limit reached: the inputs lead to over {len(self.states) - 1:,} kinds of "
                "knowledge, so it is not known whether a workflow exists. Raise `limit`, or avoid "
                "some transformations."
            )
        self._index[state] = len(self.states)
        self.states.append(state)
        self.levels.append(level)
        return self._index[state]

    def _start(self, actions: list[Action], level: int) -> None:
        """Add a move whose ports can now all be filled."""
        action = actions[0]
        cost = self._problem.cost(action) + sum(self._tolls.get(action, ()))
        move = Move(actions, len(self.moves), cost * UNIT + 1, level)
        self.moves.append(move)
        if action.transforms:
            self._transformers.setdefault(action.ports[0], []).append(move)
            for primary in members(self.accepted[action.ports[0]]):
                self._apply(move, primary, level)
        else:
            self._apply(move, None, level)

    def _apply(self, move: Move, primary: int | None, level: int) -> None:
        effect = move.action.effect
        state = None if primary is None else self.states[primary]
        outputs = effect.on(state, self._project.ignored if effect.sets_facets else 0)
        if all(outputs):
            self._made.append((move, primary, outputs))
            self._offer(outputs, level + move.weight)

    def _offer(self, outputs: tuple[Options, ...], level: int) -> None:
        for options in outputs:
            for state in options:
                if level < self._offered.get(state, level + 1):
                    self._offered[state] = level
                    heappush(self._queue, (level, next(self._ticket), state))

    def _wire(self) -> None:
        """Give each move its masks, now that all states have their numbers."""
        index, accepted = self._index, self.accepted.__getitem__
        masks: dict[tuple[Options, ...], tuple[int, ...]] = {}
        for move, primary, outputs in self._made:
            if primary is not None:
                move.images[primary] = tuple([index[options[0]] for options in outputs])
            else:
                move.outputs = masks.get(outputs) or masks.setdefault(
                    outputs, tuple(map(self._numbered, outputs))
                )
        self._made.clear()
        for move in self.moves:
            move.ports = tuple(map(accepted, move.action.ports))
            if move.images:
                columns = zip(*set(move.images.values()), strict=True)
                move.outputs = tuple([union([1 << state for state in made]) for made in columns])
            move.reads, move.reach = union(move.ports), union(move.outputs)
