"""How a partial workflow grows: back from the goals, depth first.

Its next open port takes either an object that is finished or the output of a new step. That order
is fixed by the DAG alone, so each DAG comes up once, however its steps could be scheduled. A port
holds the set of states that would do; a transformation's state is settled with its primary input.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from math import inf

from kdplan.ontology.masks import first, union
from kdplan.planning.graph import Graph
from kdplan.planning.moves import UNIT, Move
from kdplan.planning.needs import Needs
from kdplan.planning.nodes import Built, Call, Node, OpenPort, Tally, Trail
from kdplan.planning.pruning import Pruning
from kdplan.workflow.dag import GIVEN, Source

_source = cache(Source)  # Looking one up is quicker than making it.


class Successors:
    def __init__(self, graph: Graph, needs: Needs) -> None:
        self._graph, self._needs = graph, needs
        self._problem, self._demands = graph.problem, graph.problem.demands
        self._pruning = None if graph.problem.allow_redundant else Pruning(graph, needs)
        self._distinct = union(map(graph.family, self._demands.distinct))

    def roots(self) -> list[Node]:
        graph = self._graph
        if not all(graph.goals):
            return []
        given = tuple((Source(GIVEN, i), mask, None, 0) for i, mask in enumerate(graph.given))
        built = Built((), given, union(graph.given))
        call = Call(None, graph.goals, graph.goals, Trail()) if graph.goals else None
        unread = union(1 << i for i in self._demands.read_inputs)
        variants = map(self._needs.initial, range(self._demands.variants))
        return [Node(call, (), 0, built, Tally(0, 0, 0, needed, 0), unread) for needed in variants]

    def of(self, node: Node, allowed: int) -> Iterator[Node | None]:
        """Yield each way to fill the next open port or, with none open, to add an end.

        New steps come from the `allowed` moves. None stands for a way that proved hopeless.
        """
        call, tally = node.call, node.tally
        if call is None:
            yield from self._ends(node, allowed)
            return
        place = len(node.sources)
        # Either this port is the first to read the knowledge that a constraint asks for, or not.
        ways = [(call.ports[place], call.exact[place], 0)]
        for need, states in self._needs.reads:
            if tally.needed & ~tally.met & need:
                reading = [(mask & states, exact & states, met | need) for mask, exact, met in ways]
                ways = [
                    way for way in reading + [(m & ~states, e, met) for m, e, met in ways] if way[0]
                ]
        for mask, exact, met in ways:
            here = replace(node, tally=tally.plus(met)) if met else node
            if mask & node.built.states:
                yield from self._reuse(here, call, mask)
            if allowed & self._graph.sources(mask):
                bypass = 0 if met else call.trail.bypass
                yield from self._produce(here, call, mask, exact, bypass, allowed)

    def _reuse(self, node: Node, call: Call, mask: int) -> Iterator[Node | None]:
        needs, move = self._needs, call.move
        sources, built = node.sources, node.built
        taken = sources if move is not None and move.bit & self._distinct else ()
        if move is not None and (group := move.action.groups[len(sources)]):
            taken = taken or sources[group - 1 :]
        for i, (source, states, maker, above) in enumerate(built.objects):
            if not states & mask or above & call.trail.banned or source in taken:
                continue
            if maker is None and move is None and self._demands.fresh_goals:
                continue
            settled, tally = built, node.tally
            if needs.edges_matter:
                if maker and move and maker.bit & needs.not_from[move.index]:
                    continue
                weight, met = self._edge(maker, move, len(sources))
                tally = tally.plus(met, weight)
            if states & ~mask:
                narrowed = source, states & mask, maker, above
                objects = (*built.objects[:i], narrowed, *built.objects[i + 1 :])
                settled = Built(built.steps, objects, built.states, built.needs, built.goals)
            upstream, unread = node.upstream | above, node.unread & ~(1 << i)
            yield self._finished(Node(call, (*sources, source), upstream, settled, tally, unread))

    def _edge(self, producer: Move | None, consumer: Move | None, port: int) -> tuple[int, int]:
        """Return what an edge weighs beyond its consumer's toll, and the needs that it meets."""
        needs, tolls = self._needs, self._graph.tolls
        cost = self._problem.edge_cost(
            producer.action if producer else None, consumer.action if consumer else None
        )
        if consumer and tolls:
            cost -= tolls[consumer.action][port]
        if producer and consumer:
            return cost * UNIT, needs.by_producer[producer.index] & needs.by_step[consumer.index]
        return cost * UNIT, 0

    def _produce(
        self, node: Node, call: Call, mask: int, exact: int, bypass: int, allowed: int
    ) -> Iterator[Node | None]:
        graph, needs, pruning = self._graph, self._needs, self._pruning
        built, tally = node.built, node.tally
        consumer, trail, place = call.move, call.trail, len(node.sources)
        waiting = (*[(port, trail.place, 0) for port in call.ports[place + 1 :]], *call.waiting)
        # With no other port open, a new step will have no other consumer.
        sealed = not waiting and not needs.ends
        group = consumer.action.groups[place] if consumer else 0
        rivals = consumer.action.groups[place + 1 :].count(group) if consumer and group else 0
        if sealed and not group:
            bypass |= exact
        banned, beside = trail.banned | ~allowed, 0
        if consumer is not None:
            banned |= needs.not_from[consumer.index]
            beside = needs.by_step[consumer.index]
        if self._demands.outputs == "all":
            banned |= needs.stranded(union([port for port, _, _ in waiting]))
        below = call, node.sources, node.upstream
        depth, direct, barred = trail.place
        for move, output in graph.producers(mask):
            index = move.index
            if move.bit & banned or tally.moves & needs.not_beside[index]:
                continue
            weight, edges = self._edge(move, consumer, place) if needs.edges_matter else (0, 0)
            reached = needs.by_step[index] and needs.advanced(move, trail.needs if sealed else -1)
            # A step that wants a partner before or straight after it cannot count on those below.
            again = needs.triggered[index] & ~built.needs
            again &= needs.earlier | needs.straight_after & ~beside
            if sealed and again & needs.straight_after:
                continue
            straight, reached = again & needs.straight_before, reached & ~barred
            ports = exacts = move.ports
            if move.images:
                ports = graph.ports_for(move, output, mask)
                exacts = graph.ports_for(move, output, exact) if sealed else ports
            skip = 0
            if pruning is not None:
                excused = pruning.may_be_excused(node, trail, move, reached | edges, sealed)
                ports, skip = pruning.narrow(node, move, ports, exact, bypass, excused)
                if not all(ports):
                    continue
            makes = move.makes(mask)
            longer = Trail(
                (depth + move.weight, straight, (barred | direct) & ~straight),
                trail.moves | move.bit,
                trail.makes | makes,
                trail.banned | needs.not_above[index],
                trail.needs | reached,
                move.action.stage if move.action.benefits else trail.stage,
                skip,
            )
            open_ports = waiting and _beneath(
                waiting, makes, rivals if len(move.outputs) == 1 else 0, straight
            )
            above = Call(move, ports, exacts, longer, output, mask, below, open_ports)
            more = self._counted(tally, move, weight, (tally.met | reached | edges) & ~again)
            child = Node(above, (), 0, built, more, node.unread)
            yield child if ports else self._finished(child)

    def _counted(self, tally: Tally, move: Move, edge_weight: int, met: int) -> Tally:
        weight, needed = tally.weight + move.weight + edge_weight, tally.needed
        needed |= self._needs.triggered[move.index]
        extra = tally.extra + edge_weight
        return Tally(weight, tally.size + 1, tally.moves | move.bit, needed, met, extra)

    def _ends(self, node: Node, allowed: int) -> Iterator[Node | None]:
        """Yield the node with each step that may feed nothing, such as a viewer."""
        needs, tally, steps = self._needs, node.tally, node.built.steps
        viewers = [move.index for move, _ in steps if not move.outputs] if needs.ends else []
        if self._pruning and len(viewers) >= len(needs.all):
            return
        for move in needs.ends:
            # Viewers come in one order only, since any other gives the same DAG.
            in_order = move.outputs or move.index >= max(viewers, default=0)
            if in_order and move.bit & allowed and not tally.moves & needs.not_beside[move.index]:
                stage = move.action.stage if move.action.benefits else inf
                trail = Trail(
                    (move.weight, 0, 0), move.bit, move.reach, needs.not_above[move.index], 0, stage
                )
                call = Call(move, move.ports, move.ports, trail)
                more = self._counted(tally, move, 0, tally.met | needs.advanced(move, -1))
                yield self._finished(Node(call, (), 0, node.built, more, node.unread))

    def _finished(self, node: Node) -> Node | None:
        """Return a node, once each call that has all its sources has handed on its output."""
        call, sources = node.call, node.sources
        if call is not None and len(sources) < len(call.ports):
            return node
        upstream, built, unread = node.upstream, node.built, node.unread
        steps, objects, goals = built.steps, built.objects, built.goals
        there, done = built.states, built.needs
        while call is not None and len(sources) == len(call.ports):
            move = call.move
            if move is None:
                call, goals = None, sources
                break
            upstream |= move.bit
            outputs = move.outputs
            if move.images:
                primary = next(states for source, states, _, _ in objects if source == sources[0])
                outputs = tuple([1 << state for state in move.images[first(primary)]])
            if self._pruning and self._pruning.has_twins(outputs, objects, there, upstream):
                return None
            for port, states in enumerate(outputs):
                source = _source(len(steps), port)
                if port == call.output:
                    states, taken = states & call.wanted, source
                elif self._demands.outputs == "all":
                    unread |= 1 << len(objects)
                objects += ((source, states, move, upstream),)
                there |= states
            steps += ((move, sources),)
            done |= self._needs.by_step[move.index]
            if call.consumer is None:
                call = None
                break
            call, earlier, theirs = call.consumer
            sources, upstream = (*earlier, taken), upstream | theirs
        built = Built(steps, objects, there, done, goals)
        return Node(call, sources, upstream, built, node.tally, unread)


def _beneath(
    waiting: tuple[OpenPort, ...], makes: int, rivals: int, raised: int
) -> tuple[OpenPort, ...]:
    """Return the waiting ports once there is a new step, which has `raised` some needs anew.

    They may use what it makes, but for the first few: its `rivals` need another object.
    """
    if raised:
        waiting = tuple((p, (at[0], at[1] & ~raised, at[2] & ~raised), m) for p, at, m in waiting)
    return (*waiting[:rivals], *[(port, at, made | makes) for port, at, made in waiting[rivals:]])
