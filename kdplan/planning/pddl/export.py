"""Export of a task as typed STRIPS.

Each reachable description that can matter is one PDDL object, and static facts say which ports it
fits and what each algorithm makes of it. So no object can claim facets from two different steps,
and no action can invent a subtype. The types only help the reader.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import combinations, permutations, product

from kdplan.errors import TaskError
from kdplan.ontology.masks import first, union
from kdplan.planning.constraints import Avoid, UseKnowledge
from kdplan.planning.domain import Action
from kdplan.planning.graph import Graph
from kdplan.planning.moves import Move
from kdplan.planning.pddl.files import signed
from kdplan.planning.pddl.objects import Names, Objects, comment, words
from kdplan.planning.pddl.scope import Images, scope
from kdplan.planning.problem import Problem


@dataclass(frozen=True)
class Pddl:
    """The two files, and the way back from their names, in lower case, to the task."""

    domain: str
    problem: str
    actions: dict[str, Action]
    given: dict[str, int]  # The position of the input that each initial object stands for.
    goals: tuple[frozenset[str], ...]  # The objects that meet each goal.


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


class _Writer:
    def __init__(self, graph: Graph) -> None:
        self._graph, self._problem = graph, graph.problem
        self._name = Names()
        self._states, self._moves = scope(graph)
        self._objects = Objects(graph, self._moves, self._name)
        actions = [(action, move) for move in self._moves for action in move.actions]
        actions.sort(key=lambda pair: (pair[0].spec.name, pair[0].spec.iri))
        self._actions = {self._name(a, a.spec.name): (a, move) for a, move in actions}
        self._goals = [
            self._name(("goal", i), f"goal-{words(g)}") for i, g in enumerate(self._problem.goals)
        ]
        self._costs = any(self._problem.cost(action) != 1 for action, _ in actions)
        self._predicates: dict[str, str] = {}
        self._facts: dict[str, None] = {}

    def _static(self, name: str, arguments: list[str], rows: Iterable[Iterable[str]]) -> str:
        """Declare a predicate with its facts, and return its use on some arguments."""
        signature = " ".join(f"?x{i + 1}" for i in range(len(arguments)))
        self._predicates.setdefault(name, f"({name} {signature} - object)")
        self._facts.update(dict.fromkeys(f"({name} {' '.join(row)})" for row in rows))
        return f"({name} {' '.join(arguments)})"

    def _action(self, name: str, action: Action, move: Move) -> str:
        images = self._moves[move]
        ports, outputs = [mask & self._states for mask in move.ports], list(move.outputs)
        if images:
            ports[0] = union(1 << state for state in images)
            outputs = [union(1 << outs[i] for outs in images.values()) for i in range(len(outputs))]
        ins, outs = _variables("in", len(ports)), _variables("out", len(outputs))
        masks = dict(zip(ins + outs, ports + outputs, strict=True))
        parameters = [f"{v} - {self._objects.type_of(mask)}" for v, mask in masks.items()]
        needs = list(self._reading(action, move, ins, ports))
        effects = [f"(available {variable})" for variable in outs]
        for i, (variable, mask) in enumerate(zip(outs, outputs, strict=True)):
            predicate = self._name((action, i), f"{name}-makes")
            if images:
                needs.append(self._static(predicate, [ins[0], variable], self._pairs(images, i)))
            else:
                needs.append(self._static(predicate, [variable], zip(self._objects.among(mask))))
            for goal, meets in zip(self._goals, self._graph.goals, strict=True):
                if not mask & ~meets:
                    effects.append(f"(achieved {goal})")
                elif mask & meets:
                    # STRIPS has no conditional effects, so a parameter says which goal is met.
                    which = f"?goal{len(parameters) - len(masks) + 1}"
                    counts = [(made, goal) for made in self._objects.among(mask & meets)]
                    counts += [(made, "no-goal") for made in self._objects.among(mask)]
                    parameters.append(f"{which} - goal")
                    needs.append(self._static("counts-as", [variable, which], counts))
                    effects.append(f"(achieved {which})")
        if self._costs:
            effects.append(f"(increase (total-cost) {self._problem.cost(action)})")
        return (
            f"  {comment(action.spec.iri)}\n  (:action {name}\n"
            f"    :parameters ({' '.join(parameters)})\n"
            f"    :precondition (and {_wrapped(needs)})\n    :effect (and {_wrapped(effects)}))\n"
        )

    def _reading(
        self, action: Action, move: Move, ins: list[str], ports: list[int]
    ) -> Iterator[str]:
        """Yield the preconditions on an action's inputs."""
        for variable, port, mask in zip(ins, action.spec.inputs, move.ports, strict=True):
            predicate = self._name(("port", port.type), f"is-{words(port.type)}")
            yield f"(available {variable})"
            yield self._static(predicate, [variable], zip(self._objects.among(mask & self._states)))
        for i, j in combinations(range(len(ins)), 2):
            if action.groups[i] and action.groups[i] == action.groups[j]:
                unlike = permutations(self._objects.among(ports[i] | ports[j]), 2)
                yield self._static("different", [ins[i], ins[j]], unlike)

    def _pairs(self, images: Images, output: int) -> Iterator[tuple[str, str]]:
        """Yield each primary input of a transformation beside what it becomes at one output."""
        for state, made in sorted(images.items()):
            yield from product(self._objects.of(state), self._objects.of(made[output]))

    def _initial(self) -> dict[str, int]:
        given: dict[str, int] = {}
        for position, mask in enumerate(self._graph.given):
            unused = (name for name in self._objects.of(first(mask)) if name not in given)
            if name := next(unused, None):
                given[name] = position
        return given

    def write(self) -> Pddl:
        graph, given = self._graph, self._initial()
        self._objects.among(self._states)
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
        types = [*self._objects.types(), "goal - object"]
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
            _section("objects", self._objects.declarations()),
            _section("init", [*start, *["(= (total-cost) 0)"] * self._costs, *sorted(self._facts)]),
            f"  (:goal (and {' '.join(f'(achieved {goal})' for goal in self._goals)}))",
            *["  (:metric minimize (total-cost))"] * self._costs,
        ]
        return Pddl(
            signed("\n".join([*domain, ")\n"])),
            signed("\n".join([*problem, ")\n"])),
            {name.lower(): action for name, (action, _) in self._actions.items()},
            {name.lower(): position for name, position in given.items()},
            tuple(frozenset(map(str.lower, self._objects.among(mask))) for mask in graph.goals),
        )


def _variables(stem: str, count: int) -> list[str]:
    return [f"?{stem}{i + 1 if count > 1 else ''}" for i in range(count)]


def _wrapped(parts: list[str]) -> str:
    return (" " if sum(map(len, parts)) < 70 else "\n      ").join(parts)


def _section(name: str, lines: Iterable[str]) -> str:
    return f"  (:{name}\n" + "".join(f"    {line}\n" for line in lines) + "  )"
