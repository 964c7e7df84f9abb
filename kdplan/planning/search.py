"""The built-in planner: a best-first search that draws DAGs from the planning graph.

A partial workflow grows back from the goals, depth first. Its next open port takes either an
object that is finished or the output of a new step. That order is fixed by the DAG alone, so each
DAG comes up once, however its steps could be scheduled. A port holds the set of states that would
do; a transformation's state is settled when its primary input is.
"""

from collections.abc import Iterator
from heapq import heappop, heappush
from itertools import count
from math import inf
from typing import NamedTuple, TypeAlias

from kdplan.errors import LimitError
from kdplan.ontology.logic import union
from kdplan.planning.bounds import NEVER, Rings
from kdplan.planning.building import build
from kdplan.planning.draft import Draft
from kdplan.planning.graph import UNIT, Graph, Move, first, members
from kdplan.planning.needs import Needs
from kdplan.planning.pruning import Link, Pruning
from kdplan.planning.validator import accept
from kdplan.planning.wiring import Fault
from kdplan.workflow.dag import GIVEN, Source, Workflow

# (the states it accepts, the weight of the path below it, the states of unfinished steps above it)
OpenPort: TypeAlias = tuple[int, int, int]
Steps: TypeAlias = tuple[tuple[Move, tuple[Source, ...]], ...]


class Object(NamedTuple):
    source: Source
    states: int
    maker: Move | None
    upstream: int  # The moves that it comes from, its maker included.


class Call(NamedTuple):
    """A step whose ports are being filled; with no move, the goals."""

    move: Move | None
    ports: tuple[int, ...]  # The states worth trying at each port.
    exact: tuple[int, ...]  # The states at each port with which everything downstream works.
    output: int = 0  # The output that its consumer takes,
    wanted: int = -1  # and the states that the consumer accepts there.
    consumer: "tuple[Call, tuple[Source, ...], int] | None" = None  # With its sources and upstream.
    waiting: tuple[OpenPort, ...] = ()  # The open ports of the calls below.
    depth: int = 0  # The weight of this step and those below it.
    below: int = 0  # The moves of this step and those below it.
    banned: int = 0  # The moves that may not be upstream.
    path_needs: int = 0  # The needs met by this step and those below it.
    stage: float = inf  # The stage of the nearest optional step.
    # States that could be wired past this step or one below it, which would then be redundant.
    bypass: int = 0


class Node(NamedTuple):
    """A partial workflow."""

    call: Call | None  # None once all ports are filled.
    sources: tuple[Source, ...]  # The objects at the call's ports so far,
    upstream: int  # and the moves that they come from.
    weight: int
    size: int  # Steps, finished or not.
    steps: Steps  # The finished ones, in runnable order.
    objects: tuple[Object, ...]
    there: int  # The states of all the objects.
    goals: tuple[Source, ...]
    used: int  # The moves of all the steps.
    needed: int
    met: int
    unread: int  # The objects that must be read and are not yet.


def workflows(graph: Graph, limit: int | None = None) -> Iterator[Workflow]:
    """Yield every workflow, cheapest first."""
    problem, search = graph.problem, _Search(graph)
    # Only these let the search reach one DAG by several ways.
    repeats = search.needs.ends or search.needs.reads or problem.demands.variants > 1
    seen: set[object] = set()
    for steps, goals in search.dags(limit or problem.limit):
        draft = Draft([move.action for move, _ in steps], [sources for _, sources in steps], goals)
        if repeats:
            if (key := draft.key()) in seen:
                continue
            seen.add(key)
        try:
            typed = accept(problem, draft)
        except Fault:
            continue
        search.effort = 0
        yield from build(problem, typed, [move.actions for move, _ in steps])


class _Search:
    def __init__(self, graph: Graph) -> None:
        self.graph, self.problem = graph, graph.problem
        self.demands = graph.problem.demands
        self.needs = Needs(graph)
        self.rings = Rings(graph)
        self.pruning = None if self.problem.allow_redundant else Pruning(graph, self.needs)
        self.distinct = union(map(graph.family, self.demands.distinct))
        self.heaviest = max((move.weight for move in graph.moves), default=1)
        self.effort = 0  # Partial workflows made since the last result.

    def dags(self, limit: int) -> Iterator[tuple[Steps, tuple[Source, ...]]]:
        queue: list[tuple[int, int, int, int, Node]] = []
        ticket = count()

        def push(nodes: Iterator[Node], floor: int) -> None:
            for node in nodes:
                self.effort += 1
                total = self._bound(node)
                if total < NEVER:
                    total = max(total, floor)
                    # Of equal bounds the most complete goes first, so results come without delay.
                    heappush(queue, (total, -node.weight, -len(node.steps), next(ticket), node))

        push(self._roots(), 0)
        while queue:
            if self.effort > limit:
                raise LimitError(
                    f"Limit reached: {limit:,} partial workflows were tried without "
                    "finding the next workflow or proving that there is none. Raise `limit`, or "
                    "narrow the task with `max_steps` or `avoid`."
                )
            total, _, _, _, node = heappop(queue)
            if node.call is not None:
                push(self._fill(node, node.call), total)
                continue
            if not node.needed & ~node.met and not node.unread:
                yield node.steps, node.goals
            if self.needs.ends:
                push(self._add_ends(node), total)

    def _roots(self) -> Iterator[Node]:
        graph = self.graph
        if all(graph.goals):
            given = tuple(
                Object(Source(GIVEN, i), mask, None, 0) for i, mask in enumerate(graph.given)
            )
            call = Call(None, graph.goals, graph.goals) if graph.goals else None
            unread = union(1 << i for i in self.demands.read_inputs)
            for variant in range(self.demands.variants):
                needed = self.needs.initial(variant)
                yield Node(
                    call, (), 0, 0, 0, (), given, union(graph.given), (), 0, needed, 0, unread
                )

    # Bounds

    def _bound(self, node: Node) -> int:
        """Return the least weight of any workflow that completes a node."""
        call, weight = node.call, node.weight
        ports: list[OpenPort] = []
        rest = total = 0
        if call is not None:
            ports = [(mask, call.depth, 0) for mask in call.ports[len(node.sources) :]]
            ports += call.waiting
            levels = self.graph.levels
            total = max(
                [depth + levels[(mask & -mask).bit_length() - 1] for mask, depth, _ in ports]
            )
            if len(ports) > 1 or call.depth != weight:
                rest = self.rings.bound(ports, node.there)
        missing = node.needed & ~node.met
        if missing or node.unread:
            rest, total = self._bound_needs(node, ports, missing, rest, total)
        most = self.demands.max_steps
        if most is not None:
            if node.size - (-rest // self.heaviest) > most or total > most * self.heaviest:
                return NEVER
        return max(total, weight + rest)

    def _bound_needs(
        self, node: Node, ports: list[OpenPort], missing: int, rest: int, total: int
    ) -> tuple[int, int]:
        needs = self.needs
        if missing & needs.edges and node.call is not None:
            # A step that is still being wired may yet take the edge.
            missing &= ~union(
                1 << i for i in members(needs.edges) if needs.steps[i] & node.call.below
            )
        wanted = union([mask for mask, _, _ in ports])
        unread = [node.objects[i].states for i in members(node.unread)]
        surplus = []
        for states in dict.fromkeys([*unread, -1]) if unread else ():
            count = sum([not other & ~states for other in unread])
            if (count := count - sum([mask & states != 0 for mask, _, _ in ports])) > 0:
                surplus.append((states, count))
        rest = max(rest, needs.least(missing, tuple(surplus)))
        for need in members(missing):
            distances, to_end = needs.way(need)
            rest = max(rest, min(to_end, distances.to(wanted)))
            distances, to_end = needs.way(need, whole=True)
            total = max(total, min([to_end, *[d + distances.to(mask) for mask, d, _ in ports]]))
        for states in unread:
            distances, to_end = needs.way_from(states)
            rest = max(rest, min(to_end, distances.to(wanted)))
        return rest, total

    # Successors

    def _fill(self, node: Node, call: Call) -> Iterator[Node]:
        """Yield each way to fill the next open port."""
        place = len(node.sources)
        # Either this port is the first to read the knowledge that a constraint asks for, or not.
        ways = [(call.ports[place], call.exact[place], 0)]
        for need, states in self.needs.reads:
            if node.needed & ~node.met & need:
                ways = [
                    way
                    for mask, exact, met in ways
                    for way in (
                        (mask & states, exact & states, met | need),
                        (mask & ~states, exact, met),
                    )
                    if way[0]
                ]
        for mask, exact, met in ways:
            here = node._replace(met=node.met | met) if met else node
            if mask & node.there:
                yield from self._reuse(here, call, mask)
            if node.size != self.demands.max_steps:
                yield from self._produce(here, call, mask, exact, 0 if met else call.bypass)

    def _reuse(self, node: Node, call: Call, mask: int) -> Iterator[Node]:
        move, taken = call.move, node.sources
        if move is None:
            taken = ()
        elif not move.bit & self.distinct:
            group = move.action.groups[len(taken)]
            taken = taken[group - 1 :] if group else ()
        for i, found in enumerate(node.objects):
            source, states, maker, upstream = found
            if not states & mask or upstream & call.banned or source in taken:
                continue
            objects = node.objects
            if states & ~mask:
                objects = (
                    *objects[:i],
                    Object(source, states & mask, maker, upstream),
                    *objects[i + 1 :],
                )
            weight, met = node.weight, node.met
            if maker is None:
                if move is None and self.demands.fresh_goals:
                    continue
            elif move is not None:
                if maker.bit & self.needs.not_from[move.index]:
                    continue
                weight += self._edge_weight(maker, move)
                met |= self.needs.by_producer[maker.index] & self.needs.by_step[move.index]
            sources, unread = (*node.sources, source), node.unread & ~(1 << i)
            if child := self._finish(
                node, call, sources, node.upstream | upstream, objects, weight, met, unread
            ):
                yield child

    def _edge_weight(self, producer: Move, consumer: Move) -> int:
        if not self.problem.edge_costs:
            return 0
        return self.problem.edge_cost(producer.action, consumer.action) * UNIT

    def _produce(
        self, node: Node, call: Call, mask: int, exact: int, bypass: int
    ) -> Iterator[Node]:
        graph, needs, pruning, consumer = self.graph, self.needs, self.pruning, call.move
        place = len(node.sources)
        waiting = (*[(port, call.depth, 0) for port in call.ports[place + 1 :]], *call.waiting)
        # With no other port open, a new step will have no other consumer.
        sealed = not waiting and not needs.ends
        if sealed and not (consumer and consumer.action.groups[place]):
            bypass |= exact
        banned = call.banned | (needs.not_from[consumer.index] if consumer else 0)
        for move, output in graph.producers(mask):
            if move.bit & banned or node.used & needs.not_beside[move.index]:
                continue
            weight, reached, edges = move.weight, 0, 0
            if consumer is not None:
                weight += self._edge_weight(move, consumer)
            if needs.all:
                reached = needs.advanced(move, call.path_needs if sealed else -1)
                if consumer is not None:
                    edges = needs.by_producer[move.index] & needs.by_step[consumer.index]
            ports = exacts = move.ports
            if move.images:
                ports = (graph.preimage(move, output, mask), *ports[1:])
                exacts = (graph.preimage(move, output, exact), *ports[1:]) if sealed else ports
            skip = 0
            if pruning is not None:
                excused = self._is_needed(node, call, move, reached, edges, sealed) or (
                    pruning.may_be_excused(move, call.below, call.stage, sealed)
                )
                skip = 0 if excused or (pruning.constrained and len(ports) > 1) else bypass
                ports = self._prune(node, call, move, ports, skip, excused)
                if not all(ports):
                    continue
            above = Call(
                move,
                ports,
                exacts,
                output,
                mask,
                (call, node.sources, node.upstream),
                tuple([(port, depth, made | move.reach) for port, depth, made in waiting]),
                call.depth + move.weight,
                call.below | move.bit,
                call.banned | needs.not_above[move.index],
                call.path_needs | reached,
                move.action.stage if move.action.benefits else call.stage,
                skip,
            )
            if child := self._start(node, above, move, weight, reached | edges):
                yield child

    def _is_needed(
        self, node: Node, call: Call, move: Move, reached: int, edges: int, sealed: bool
    ) -> bool:
        """Say whether a new step may be the one that a constraint relies on."""
        needs = self.needs
        if not needs.all:
            return False
        plain = (
            reached & ~needs.placed | edges | needs.by_step[move.index] & needs.edges
        ) & ~node.met
        ordered = reached & needs.placed & ~(call.path_needs & needs.chained if sealed else 0)
        return bool((plain | ordered) & node.needed)

    def _prune(
        self, node: Node, call: Call, move: Move, ports: tuple[int, ...], skip: int, excused: bool
    ) -> tuple[int, ...]:
        """Narrow a new step's ports to the states that do not make some step redundant."""
        assert self.pruning is not None
        if not ports:
            return ports
        primary = ports[0]
        if move.images and not excused and not (self.pruning.constrained and len(ports) > 1):
            primary &= ~self.pruning.idle(move)
        if primary & ~skip and move.bit & call.below:
            primary = self.pruning.without_repeats(move, primary, _path(call, node.sources))
        return tuple([mask & ~skip for mask in (primary, *ports[1:])])

    def _add_ends(self, node: Node) -> Iterator[Node]:
        """Yield each way to add a step that feeds nothing, such as a viewer."""
        needs = self.needs
        last = node.steps[-1][0] if node.steps else None
        for move in needs.ends:
            if node.used & needs.not_beside[move.index]:
                continue
            if (
                last is not None
                and not last.outputs
                and move.index < last.index
                and not move.outputs
            ):
                continue  # The other order of these two gives the same DAG.
            if self.pruning and sum(not step.outputs for step, _ in node.steps) >= len(needs.all):
                continue
            banned = needs.not_above[move.index]
            stage = move.action.stage if move.action.benefits else inf
            call = Call(
                move,
                move.ports,
                move.ports,
                -1,
                -1,
                None,
                (),
                move.weight,
                move.bit,
                banned,
                0,
                stage,
            )
            if child := self._start(node, call, move, move.weight, needs.advanced(move, -1)):
                yield child

    def _start(self, node: Node, call: Call, move: Move, weight: int, met: int) -> Node | None:
        """Return a node with one more step, whose ports are all open."""
        child = Node(
            call,
            (),
            0,
            node.weight + weight,
            node.size + 1,
            node.steps,
            node.objects,
            node.there,
            node.goals,
            node.used | move.bit,
            node.needed | self.needs.triggered[move.index],
            node.met | met,
            node.unread,
        )
        if call.ports:
            return child
        return self._finish(
            child, call, (), 0, child.objects, child.weight, child.met, child.unread
        )

    def _finish(
        self,
        node: Node,
        call: Call | None,
        sources: tuple[Source, ...],
        upstream: int,
        objects: tuple[Object, ...],
        weight: int,
        met: int,
        unread: int,
    ) -> Node | None:
        """Finish each call that has all its sources, and hand its output to its consumer."""
        steps, there, goals = node.steps, node.there, node.goals
        while call is not None and len(sources) == len(call.ports):
            move = call.move
            if move is None:
                call, goals = None, sources
                break
            upstream |= move.bit
            outputs = move.outputs
            if move.images:
                primary = next(found.states for found in objects if found.source == sources[0])
                outputs = tuple([1 << state for state in move.images[first(primary)]])
            if self.pruning and outputs and self._has_twins(outputs, objects, there, upstream):
                return None
            for port, states in enumerate(outputs):
                if port == call.output:
                    states &= call.wanted
                elif self.demands.outputs == "all":
                    unread |= 1 << len(objects)
                objects = (*objects, Object(Source(len(steps), port), states, move, upstream))
                there |= states
            made = Source(len(steps), call.output)
            steps = (*steps, (move, sources))
            if call.consumer is None:
                call = None
                break
            call, earlier, theirs = call.consumer
            sources, upstream = (*earlier, made), upstream | theirs
        size, used, needed = node.size, node.used, node.needed
        return Node(
            call,
            sources,
            upstream,
            weight,
            size,
            steps,
            objects,
            there,
            goals,
            used,
            needed,
            met,
            unread,
        )

    def _has_twins(
        self, outputs: tuple[int, ...], objects: tuple[Object, ...], there: int, upstream: int
    ) -> bool:
        """Say whether finished objects could stand in for all that a step makes."""
        pruning, made = self.pruning, union(outputs)
        assert pruning is not None
        if made & ~there or made & pruning.crowded or upstream & pruning.guarded:
            return False
        plain = union([found.states for found in objects if not found.upstream & pruning.guarded])
        return not made & ~plain and not pruning.reads_matter


def _path(call: Call, sources: tuple[Source, ...]) -> list[Link]:
    """Return the steps from a call down to its goal."""
    path = []
    while call.move is not None:
        path.append(Link(call.move, bool(call.move.images) and not sources))
        if call.consumer is None:
            break
        call, sources, _ = call.consumer
    return path
