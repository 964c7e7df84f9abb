"""Export of a task as typed STRIPS.

Each reachable description that can matter is one PDDL object, and static facts say which ports it
fits and what each algorithm makes of it. So no object can claim facets from two different steps,
and no action can invent a subtype. The types only help the reader.
"""

import re
import unicodedata
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from itertools import combinations, permutations
from urllib.parse import unquote

from kdplan.errors import TaskError
from kdplan.expressions import THING, Expression, conjuncts, to_manchester
from kdplan.ontology.masks import first, members, union
from kdplan.planning.constraints import Avoid, UseKnowledge
from kdplan.planning.domain import Action
from kdplan.planning.graph import Graph
from kdplan.planning.moves import Move
from kdplan.planning.pddl_files import signed
from kdplan.planning.problem import Problem

_RESERVED = """and or not imply when exists forall either object number define domain problem
increase decrease assign minimize maximize total-cost total-time at over start end all always
sometime within preference duration condition effect observe oneof unknown available achieved
different counts-as goal no-goal"""
_DEEPEST_TYPE = 30
_FILLER_WORDS = {"and", "some", "only", "value"}


@dataclass(frozen=True)
class Pddl:
    """The two files, and the way back from their names, in lower case, to the task."""

    domain: str
    problem: str
    actions: dict[str, Action]
    given: dict[str, int]  # The position of the input that each initial object stands for.
    goals: tuple[frozenset[str], ...]  # The objects that meet each goal.


class _Names:
    """Valid PDDL identifiers that stay distinct when case is ignored."""

    def __init__(self) -> None:
        self._names: dict[Hashable, str] = {}
        self._taken = set(_RESERVED.split())

    def __call__(self, key: Hashable, wish: str) -> str:
        if key not in self._names:
            plain = unicodedata.normalize("NFKD", unquote(wish)).encode("ascii", "ignore").decode()
            stem = re.sub(r"[^\w-]+", "_", plain).strip("_-")[:120]
            name = stem = stem if stem[:1].isalpha() else f"x{stem}"
            number = 1
            while name.lower() in self._taken:
                name = f"{stem}-{(number := number + 1)}"
            self._taken.add(name.lower())
            self._names[key] = name
        return self._names[key]


def _words(expression: Expression) -> str:
    """Name a class as the paper does: MiningResult_contains_AssociationRule."""
    words = re.split(r"[\s(){},]+", to_manchester(expression))
    return "_".join(word for word in words if word and word not in _FILLER_WORDS)


def _comment(text: str) -> str:
    return "; " + text.encode("unicode_escape").decode()


def export(graph: Graph) -> Pddl:
    """Return the PDDL for a task; raise TaskError for a feature that STRIPS here cannot state."""
    _refuse_features(graph.problem)
    return _Writer(graph).write()


def _refuse_features(problem: Problem) -> None:
    features = [
        f"the constraint '{c}'"
        for c in problem.constraints
        if not isinstance(c, Avoid) and not (isinstance(c, UseKnowledge) and c.negated)
    ]
    features += ["costs on edges"] * any(problem.edge_costs.values())
    features += ["types that are left open, as in APE"] * problem.domain.open_choices
    if features:
        raise TaskError(
            f"The PDDL export covers step costs and `avoid`, but not {', '.join(features[:5])}. "
            "Leave that out of the task, or use the built-in planner."
        )


def _relevant(graph: Graph) -> tuple[int, list[Move]]:
    """Return the states and moves that can lead to a goal; all, if a goal is out of reach."""
    if not all(graph.goals):
        return (1 << len(graph.states)) - 1, [move for move in graph.moves if move.outputs]
    states, fresh, moves = 0, union(graph.goals), {}
    while fresh:
        states |= fresh
        earlier = 0
        for move, output in graph.producers(fresh):
            moves[move.index] = move
            earlier |= union(graph.ports_for(move, output, fresh))
        fresh = earlier & ~states
    return states, [moves[index] for index in sorted(moves)]


class _Writer:
    def __init__(self, graph: Graph) -> None:
        self._graph, self._problem = graph, graph.problem
        self._describe = graph.problem.domain.logic.describe
        self._name = _Names()
        self._states, moves = _relevant(graph)
        actions = [(action, move) for move in moves for action in move.actions]
        actions.sort(key=lambda pair: (pair[0].spec.name, pair[0].spec.iri))
        self._actions = {self._name(a, a.spec.name): (a, move) for a, move in actions}
        self._goals = [
            self._name(("goal", i), f"goal-{_words(g)}") for i, g in enumerate(self._problem.goals)
        ]
        self._costs = any(self._problem.cost(action) != 1 for action, _ in actions)
        self._supers: dict[Expression, Expression] = {}
        for sub, sup, _ in self._problem.ontology.catalogue.axioms:
            if isinstance(sub, str) and isinstance(sup, str):
                self._supers.setdefault(sub, sup)
        self._lineages: dict[Expression, list[str]] = {}
        self._objects: dict[int, list[str]] = {}
        self._predicates: dict[str, str] = {}
        self._facts: dict[str, None] = {}
        self._copies: dict[int, int] = {}
        for move in moves:
            for mask, group in zip(move.ports, move.action.groups, strict=True):
                for state in members(mask) if group else ():
                    # Ports that take distinct objects need that many objects of one description.
                    self._copies[state] = max(
                        self._copies.get(state, 1), move.action.groups.count(group)
                    )

    def _lineage(self, kind: Expression, within: tuple[Expression, ...] = ()) -> list[str]:
        """Return the types from `object` down to a class, which gets just one of its parents."""
        if kind not in self._lineages:
            named = [part for part in conjuncts(kind) if part != kind and isinstance(part, str)]
            parent = named[0] if named else self._supers.get(kind, THING)
            is_root = parent in (THING, kind, *within) or len(within) > _DEEPEST_TYPE
            above = ["object"] if is_root else self._lineage(parent, (*within, kind))
            self._lineages[kind] = [*above, self._name(("type", kind), _words(kind))]
        return self._lineages[kind]

    def _types_of(self, state: int) -> list[str]:
        return self._lineage(self._describe(self._graph.states[state]).kind)

    def _named(self, state: int) -> list[str]:
        """Return the objects for a state, declaring them on first use."""
        if state not in self._objects:
            wish = f"{self._types_of(state)[-1]}-{len(self._objects) + 1}"
            copies = range(self._copies.get(state, 1))
            self._objects[state] = [self._name((state, copy), wish) for copy in copies]
        return self._objects[state]

    def _all(self, mask: int) -> list[str]:
        return [name for state in sorted(members(mask)) for name in self._named(state)]

    def _type(self, mask: int) -> str:
        """Return the narrowest type that some states share."""
        levels = zip(*map(self._types_of, sorted(members(mask))), strict=False)
        return [names[0] for names in levels if len(set(names)) == 1][-1]

    def _static(self, name: str, arguments: list[str], rows: Iterable[Iterable[str]]) -> str:
        """Declare a predicate with its facts, and return its use on some arguments."""
        signature = " ".join(f"?x{i + 1}" for i in range(len(arguments)))
        self._predicates.setdefault(name, f"({name} {signature} - object)")
        self._facts.update(dict.fromkeys(f"({name} {' '.join(row)})" for row in rows))
        return f"({name} {' '.join(arguments)})"

    def _action(self, name: str, action: Action, move: Move) -> str:
        spec = action.spec
        images = {s: outs for s, outs in sorted(move.images.items()) if self._leads_on(s, outs)}
        ports = list(move.ports)
        outputs = list(move.outputs)
        if move.images:
            ports[0] = union(1 << state for state in images)
            outputs = [union(1 << outs[i] for outs in images.values()) for i in range(len(outputs))]
        ins, outs = _variables("in", len(ports)), _variables("out", len(outputs))
        parameters = [
            f"{v} - {self._type(m)}" for v, m in zip(ins + outs, ports + outputs, strict=True)
        ]
        needs, effects = [], [f"(available {variable})" for variable in outs]
        for variable, port, mask in zip(ins, spec.inputs, move.ports, strict=True):
            predicate = self._name(("port", port.type), f"is-{_words(port.type)}")
            rows = zip(self._all(mask & self._states))
            needs += [f"(available {variable})", self._static(predicate, [variable], rows)]
        for i, j in combinations(range(len(ins)), 2):
            if spec.inputs[i].group and spec.inputs[i].group == spec.inputs[j].group:
                unlike = permutations(self._all(ports[i]), 2)
                needs.append(self._static("different", [ins[i], ins[j]], unlike))
        for i, (variable, mask) in enumerate(zip(outs, outputs, strict=True)):
            predicate = self._name((action, i), f"{name}-makes")
            if move.images:
                pairs = (
                    (a, b)
                    for s, made in images.items()
                    for a in self._named(s)
                    for b in self._named(made[i])
                )
                needs.append(self._static(predicate, [ins[0], variable], pairs))
            else:
                needs.append(self._static(predicate, [variable], zip(self._all(mask))))
            for goal, meets in zip(self._goals, self._graph.goals, strict=True):
                if not mask & ~meets:
                    effects.append(f"(achieved {goal})")
                elif mask & meets:
                    # STRIPS has no conditional effects, so a parameter says which goal is met.
                    which = f"?goal{len(parameters) - len(ins) - len(outs) + 1}"
                    counts = [(o, goal) for o in self._all(mask & meets)]
                    counts += [(o, "no-goal") for o in self._all(mask)]
                    parameters.append(f"{which} - goal")
                    needs.append(self._static("counts-as", [variable, which], counts))
                    effects.append(f"(achieved {which})")
        if self._costs:
            effects.append(f"(increase (total-cost) {self._problem.cost(action)})")
        return (
            f"  {_comment(spec.iri)}\n  (:action {name}\n    :parameters ({' '.join(parameters)})\n"
            f"    :precondition (and {_wrapped(needs)})\n    :effect (and {_wrapped(effects)}))\n"
        )

    def _leads_on(self, primary: int, outputs: tuple[int, ...]) -> bool:
        return bool(self._states >> primary & 1 and any(self._states >> s & 1 for s in outputs))

    def _initial(self) -> dict[str, int]:
        given: dict[str, int] = {}
        for position, mask in enumerate(self._graph.given):
            unused = (name for name in self._named(first(mask)) if name not in given)
            if name := next(unused, None):
                given[name] = position
        return given

    def _declarations(self) -> Iterator[str]:
        for state, names in self._objects.items():
            description = self._describe(self._graph.states[state])
            yield f"{' '.join(names)} - {self._types_of(state)[-1]} {_comment(str(description))}"

    def write(self) -> Pddl:
        graph, given = self._graph, self._initial()
        self._all(self._states)
        actions = [self._action(name, *pair) for name, pair in self._actions.items()]
        met = [
            goal
            for goal, mask in zip(self._goals, graph.goals, strict=True)
            if mask & union(graph.given)
        ]
        start = [
            *(f"(available {name})" for name in given),
            *(f"(achieved {goal})" for goal in met),
        ]
        types = [*(f"{line[-1]} - {line[-2]}" for line in self._lineages.values()), "goal - object"]
        predicates = ["(available ?x - object)", "(achieved ?g - goal)", *self._predicates.values()]
        domain = [
            "(define (domain knowledge-discovery)",
            f"  (:requirements :strips :typing{' :action-costs' * self._costs})",
            _section("types", types),
            _section("constants", [f"{' '.join(self._goals)} no-goal - goal"]),
            _section("predicates", predicates),
            *["  (:functions (total-cost) - number)"] * self._costs,
            "",
            *actions,
        ]
        problem = [
            "(define (problem task)\n  (:domain knowledge-discovery)",
            _section("objects", self._declarations()),
            _section("init", [*start, *["(= (total-cost) 0)"] * self._costs, *sorted(self._facts)]),
            f"  (:goal (and {' '.join(f'(achieved {goal})' for goal in self._goals)}))",
            *["  (:metric minimize (total-cost))"] * self._costs,
        ]
        return Pddl(
            signed("\n".join([*domain, ")\n"])),
            signed("\n".join([*problem, ")\n"])),
            {name.lower(): action for name, (action, _) in self._actions.items()},
            {name.lower(): position for name, position in given.items()},
            tuple(frozenset(map(str.lower, self._all(mask))) for mask in graph.goals),
        )


def _variables(stem: str, count: int) -> list[str]:
    return [f"?{stem}{i + 1 if count > 1 else ''}" for i in range(count)]


def _wrapped(parts: list[str]) -> str:
    return (" " if sum(map(len, parts)) < 70 else "\n      ").join(parts)


def _section(name: str, lines: Iterable[str]) -> str:
    return f"  (:{name}\n" + "".join(f"    {line}\n" for line in lines) + "  )"
