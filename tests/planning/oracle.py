"""Random ontologies, and their workflows as docs/planning.md defines them, by brute force.

Nothing here uses kdplan. An object's description is (its classes, its facet values). A DAG is a
tuple of steps (name, sources) and a tuple of goal sources; a source is (step or -1, port).
"""

import heapq
import random
from collections import Counter
from dataclasses import dataclass, field
from itertools import count, pairwise, permutations, product

from . import ttl


@dataclass(frozen=True)
class Kind:
    classes: tuple  # Any one of them.
    facets: tuple = ()  # (facet, allowed values)

    def turtle(self):
        head = ttl.either(*self.classes) if len(self.classes) > 1 else self.classes[0]
        return ttl.both(head, *(ttl.value(f, *values) for f, values in self.facets))

    def manchester(self):
        tests = [f"{f} some {{{', '.join(values)}}}" for f, values in self.facets]
        return " and ".join([f"({' or '.join(self.classes)})", *tests])


@dataclass
class Tool:
    name: str
    inputs: list
    outputs: list
    family: str
    transforms: bool = False
    distinct: bool = False  # Its two inputs are one `exactly 2` restriction.
    preserves: tuple = ()
    cost: int = 1
    benefits: str = ""
    stage: int = 0


@dataclass
class World:
    parents: dict
    facets: dict
    stable: set
    tools: dict = field(default_factory=dict)
    inputs: list = field(default_factory=list)
    goals: list = field(default_factory=list)

    def above(self, name):
        return frozenset([name]).union(*map(self.above, self.parents[name]))

    def describe(self, kind):
        return self.above(kind.classes[0]), frozenset((f, vs[0]) for f, vs in kind.facets)

    def fits(self, description, kind):
        classes, facets = description
        return bool(classes & set(kind.classes)) and all(
            any((f, v) in facets for v in values) for f, values in kind.facets
        )

    def made(self, tool, inputs):
        results = [self.describe(kind) for kind in tool.outputs]
        if tool.transforms:
            (old_classes, old), (classes, new) = inputs[0], results[0]
            kept = {f: v for f, v in old if f in self.stable or f in tool.preserves}
            results[0] = old_classes | classes, frozenset((kept | dict(new)).items())
        return results

    def is_a(self, name, family):
        return family in (name, self.tools[name].family)

    def turtle(self):
        text = [ttl.roles("kd:input", "in1", "in2"), ttl.roles("kd:output", "out1")]
        text += [ttl.kinds(n, under=p or ["kd:Knowledge"]) for n, p in self.parents.items()]
        text += [ttl.facet(f, *vs, stable=f in self.stable) for f, vs in self.facets.items()]
        text += [ttl.kinds(f, under=["kd:Algorithm"]) for f in FAMILIES]
        for tool in self.tools.values():
            ports = zip(["kd:input", "in1", "in2"], tool.inputs, strict=False)
            also = [ttl.some(role, kind.turtle()) for role, kind in ports]
            if tool.distinct:
                also = [ttl.exactly(2, "kd:input", tool.inputs[0].turtle())]
            ports = zip(["kd:output", "out1"], tool.outputs, strict=False)
            also += [ttl.some(role, kind.turtle()) for role, kind in ports]
            notes = f"kd:cost {tool.cost} ; " + "".join(
                f"kd:preserves :{f} ; " for f in tool.preserves
            )
            if tool.benefits:
                notes += f"kd:benefits :{tool.benefits} ; kd:stage {tool.stage} ; "
            under = "kd:Transformation" if tool.transforms else "kd:NamedAlgorithm"
            text.append(
                ttl.algorithm(tool.name, under=under, also=[tool.family, *also], notes=notes)
            )
        return "".join(text)


FAMILIES = ["FamA", "FamB", "FamC"]


def random_world(seed, tools=7, costs=False, extras=False):
    """Make a world whose goals can be reached. `extras` adds optional steps and viewers."""
    rng = random.Random(seed)
    names = [f"K{i}" for i in range(rng.randint(3, 4 + tools // 3))]
    parents = {
        n: rng.sample(names[:i], min(i, rng.choice([0, 0, 0, 1, 1, 2])))
        for i, n in enumerate(names)
    }
    facets = {
        f"f{i}": [f"v{i}{c}" for c in "abc"[: rng.randint(2, 3)]] for i in range(rng.randint(1, 3))
    }
    world = World(parents, facets, {f for f in facets if rng.random() < 0.5})

    def stated(chance):
        chosen = [f for f in facets if rng.random() < chance]
        return Kind((rng.choice(names),), tuple((f, (rng.choice(facets[f]),)) for f in chosen))

    def accepting(description):
        classes = {rng.choice(sorted(description[0]))}
        if rng.random() < 0.15:
            classes.add(rng.choice(names))
        tests = [(f, v) for f, v in sorted(description[1]) if rng.random() < 0.6]
        loose = [(f, tuple(sorted({v, rng.choice([v, v, *facets[f]])}))) for f, v in tests]
        return Kind(tuple(sorted(classes)), tuple(loose))

    world.inputs = [stated(0.4) for _ in range(rng.randint(1, 2))]
    if rng.random() < 0.15:
        world.inputs.append(world.inputs[0])
    reached = [world.describe(kind) for kind in world.inputs]
    for i in range(tools):
        sources = [rng.choice(reached[-4:]) for _ in range(rng.choice([0, *[1] * 10, 2, 2, 2, 2]))]
        tool = Tool(f"T{i}", [*map(accepting, sources)], [stated(0.4)], rng.choice(FAMILIES))
        if sources and rng.random() < 0.45:
            tool.transforms = True
            tool.outputs = [Kind((rng.choice(sorted(sources[0][0])),), stated(0.6).facets)]
            tool.preserves = tuple(f for f in facets if rng.random() < 0.4)
            if extras and rng.random() < 0.3:
                tool.benefits, tool.stage = rng.choice(FAMILIES), rng.randint(1, 2)
        elif len(sources) == 2 and rng.random() < 0.3:
            tool.distinct, tool.inputs = True, [tool.inputs[0]] * 2
        if rng.random() < 0.2:
            tool.outputs.append(stated(0.4))
        if extras and sources and not tool.transforms and rng.random() < 0.1:
            tool.outputs = []
        if i and rng.random() < 0.15:  # A twin of the last tool, under another name.
            tool = Tool(
                **vars(world.tools[f"T{i - 1}"]) | {"name": tool.name, "family": tool.family}
            )
        else:
            reached += world.made(tool, sources)
        tool.cost = rng.choice([0, 1, 1, 2, 3, 5]) if costs else 1
        world.tools[tool.name] = tool
    fresh = [d for d in reached[2:] if d not in reached[:2]] or reached
    for _ in range(rng.choice([1, 1, 2])):
        tries = [accepting(rng.choice(fresh)) for _ in range(5)]
        given = reached[: len(world.inputs)]
        world.goals.append(min(tries, key=lambda goal: any(world.fits(d, goal) for d in given)))
    return world


def least_cost(world):
    """Search forward through bags of descriptions; two of one description are as good as more."""
    start = frozenset((d, min(n, 2)) for d, n in Counter(map(world.describe, world.inputs)).items())
    ticket, seen = count(), set()
    queue = [(0, 0, start)]
    twice = [tool.inputs[0] for tool in world.tools.values() if tool.distinct]
    while queue:
        cost, _, bag = heapq.heappop(queue)
        if bag in seen:
            continue
        seen.add(bag)
        have = dict(bag)
        if all(any(world.fits(d, goal) for d in have) for goal in world.goals):
            return cost
        for tool in world.tools.values():
            for inputs in product(*([d for d in have if world.fits(d, k)] for k in tool.inputs)):
                if tool.distinct and inputs[0] == inputs[1] and have[inputs[0]] < 2:
                    continue
                more = dict(have)
                for d in world.made(tool, inputs):
                    more[d] = (
                        min(more.get(d, 0) + 1, 2)
                        if any(world.fits(d, k) for k in twice)
                        else more.get(d, 1)
                    )
                heapq.heappush(queue, (cost + tool.cost, next(ticket), frozenset(more.items())))
    return None


def canonical(steps, goals):
    """Return the least of all the ways to number the steps."""

    def numbered(order):
        place = {old: new for new, old in enumerate(order)} | {-1: -1}
        moved = [(steps[i][0], tuple((place[s], p) for s, p in steps[i][1])) for i in order]
        return tuple(moved), tuple((place[s], p) for s, p in goals)

    return min(map(numbered, permutations(range(len(steps)))))


class Judge:
    """Decides whether a DAG, as a dict of steps, is a workflow for a world and some options."""

    def __init__(self, world, options):
        self.world, self.options = world, options
        self.called_for = [n for n in options.get("use", ()) if isinstance(n, str)]
        self.called_for += [
            n for k in ("before", "feeds") for pair in options.get(k, ()) for n in pair
        ]
        self.called_for += [n for variant in options.get("method", ()) for n in variant]

    def upstream(self, steps, i, path=()):
        if i in path:
            raise RecursionError
        direct = {s for s, _ in steps[i][1] if s >= 0}
        return direct.union(*(self.upstream(steps, s, (*path, i)) for s in direct))

    def description(self, steps, source):
        step, port = source
        if step < 0:
            return self.world.describe(self.world.inputs[port])
        name, sources = steps[step]
        return self.world.made(
            self.world.tools[name], [self.description(steps, s) for s in sources]
        )[port]

    def feeding(self, steps, goals):
        ends = {s for s, _ in goals if s >= 0}
        ends |= {i for i, (name, _) in steps.items() if not self.world.tools[name].outputs}
        return ends.union(*(self.upstream(steps, i) for i in ends))

    def valid(self, steps, goals):
        world, options = self.world, self.options
        for name, sources in steps.values():
            tool = world.tools[name]
            if tool.distinct and sources[0] == sources[1]:
                return False
            if not all(
                world.fits(self.description(steps, s), k)
                for s, k in zip(sources, tool.inputs, strict=True)
            ):
                return False
            called = options.get("allow_redundant") or any(
                world.is_a(name, f) for f in self.called_for
            )
            if not tool.outputs and not called:
                return False
        if not all(
            world.fits(self.description(steps, s), g)
            for s, g in zip(goals, world.goals, strict=True)
        ):
            return False
        return self.feeding(steps, goals) == set(steps) and self.meets_constraints(steps, goals)

    def meets_constraints(self, steps, goals):
        world, options = self.world, self.options
        read = {*goals, *(source for _, sources in steps.values() for source in sources)}

        def of(family):
            return [i for i, (name, _) in steps.items() if world.is_a(name, family)]

        def present(what):
            if isinstance(what, str):
                return bool(of(what))
            return any(world.fits(self.description(steps, source), what) for source in read)

        def in_line(families):
            return any(
                all(a in self.upstream(steps, b) for a, b in pairwise(path))
                for path in product(*map(of, families))
            )

        return (
            all(map(present, options.get("use", ())))
            and not any(map(present, options.get("avoid", ())))
            and all(in_line([a, b]) and not in_line([b, a]) for a, b in options.get("before", ()))
            and all(
                any(s in of(a) for i in of(b) for s, _ in steps[i][1])
                for a, b in options.get("feeds", ())
            )
            and ("method" not in options or any(map(in_line, options["method"])))
            and (
                not options.get("use_all_inputs")
                or all((-1, i) in read for i in range(len(world.inputs)))
            )
        )

    def excused(self, steps, i):
        tools = {j: self.world.tools[name] for j, (name, _) in steps.items()}
        above = self.upstream(steps, i)
        below = {j for j in steps if i in self.upstream(steps, j)}
        return (
            tools[i].benefits
            and any(tools[j].family == tools[i].benefits for j in above | below)
            and all(tools[j].stage < tools[i].stage for j in above if tools[j].benefits)
            and all(tools[j].stage > tools[i].stage for j in below if tools[j].benefits)
        )

    def redundant(self, steps, goals, i):
        if self.excused(steps, i):
            return False
        must_stay, j = set(), i
        while j >= 0 and len(steps[j][1]) == 1:
            j = steps[j][1][0][0]
            must_stay |= {j} if j >= 0 and self.excused(steps, j) else set()
        rest = {j: step for j, step in steps.items() if j != i}
        others = self.objects(rest)
        lists = [*(sources for _, sources in rest.values()), goals]
        for *wiring, new_goals in product(
            *(product(*(others if s[0] == i else [s] for s in ss)) for ss in lists)
        ):
            rewired = {
                j: (name, new) for (j, (name, _)), new in zip(rest.items(), wiring, strict=True)
            }
            try:
                for j in rewired:
                    self.upstream(rewired, j)
            except RecursionError:
                continue
            kept = self.feeding(rewired, new_goals)
            if must_stay <= kept and self.valid({j: rewired[j] for j in kept}, new_goals):
                return True
        return False

    def objects(self, steps):
        made = [
            (i, p)
            for i, (name, _) in steps.items()
            for p in range(len(self.world.tools[name].outputs))
        ]
        return [(-1, i) for i in range(len(self.world.inputs))] + made

    def workflows(self, most):
        """Return every workflow of at most so many steps."""
        world, found, level = self.world, set(), [()]
        for size in range(most + 1):
            longer = {}
            for sequence in level:
                steps = dict(enumerate(sequence))
                known = {source: self.description(steps, source) for source in self.objects(steps)}

                def fitting(kinds, known=known):
                    return product(
                        *([s for s, d in known.items() if world.fits(d, k)] for k in kinds)
                    )

                for goals in fitting(world.goals):
                    if self.feeding(steps, goals) == set(steps) and self.valid(steps, goals):
                        keep = self.options.get("allow_redundant")
                        if keep or not any(self.redundant(steps, goals, i) for i in steps):
                            found.add(canonical(sequence, goals))
                for tool in world.tools.values() if size < most else ():
                    for sources in fitting(tool.inputs):
                        # Steps that do not depend on each other need only one of their orders.
                        step = tool.name, sources
                        if (
                            not size
                            or step >= sequence[-1]
                            or any(s == size - 1 for s, _ in sources)
                        ):
                            longer[(*sequence, step)] = None
            level = list(longer)
        return found
