"""An ontology's algorithms, compiled once for all its tasks."""

from collections.abc import Iterable
from functools import cache, cached_property
from typing import ClassVar, TypeAlias
from weakref import WeakKeyDictionary

from kdplan.expressions import Expression
from kdplan.knowledge import Algorithm
from kdplan.ontology.closure import Clauses
from kdplan.ontology.logic import Logic, State
from kdplan.ontology.masks import bits, union
from kdplan.ontology.ontology import Ontology

# What an object may be. There is one state, unless the catalogue leaves choices open.
Options: TypeAlias = tuple[State, ...]
# A step belongs to a family when its algorithm falls under any of these classes.
Family: TypeAlias = frozenset[str]


class Effect:
    """What the algorithms with some output ports, and some facets to preserve, make."""

    def __init__(self, spec: Algorithm, domain: "Domain") -> None:
        self._spec, self._domain = spec, domain
        self._made: dict[tuple[State | None, int], tuple[Options, ...]] = {}

    @cached_property
    def changes(self) -> tuple[tuple[int, tuple[int, ...]], ...]:
        """For each output, the bits that it loses (-1 for all) and the cases that it gains."""
        logic, spec = self._domain.logic, self._spec
        changes = []
        for port in spec.outputs:
            gained = logic.cases(port.type)
            changes.append((self._lost(union(gained)) if port.carried else -1, gained))
        return tuple(changes)

    def _lost(self, gained: int) -> int:
        logic, preserved = self._domain.logic, self._spec.values("preserves")
        # An algorithm that preserves facets but is no transformation hands on those alone.
        whole = self._spec.is_a("Transformation")
        lost = logic.all_facets if whole else -1
        for iri, mask in logic.facet_masks.items():
            if not mask & gained and ((whole and logic.facets[iri].stable) or iri in preserved):
                lost &= ~mask
        return lost

    @cached_property
    def sets_facets(self) -> bool:
        facets = self._domain.logic.all_facets
        return any(union(gained) & facets for _, gained in self.changes)

    def on(self, primary: State | None, ignored: int = 0) -> tuple[Options, ...]:
        """Return what each output may be, leaving out the `ignored` facet values.

        An output with no options means that the algorithm cannot be applied.
        """
        if (known := self._made.get((primary, ignored))) is not None:
            return known
        made = []
        for lost, gained in self.changes:
            if ignored:
                gained = tuple(dict.fromkeys([case & ~ignored for case in gained]))
            if lost == -1 or primary is None:
                made.append(self._domain.options(gained))
            else:
                state = self._domain.logic.transform(primary, lost, gained)
                made.append((state,) if state else ())
        return self._made.setdefault((primary, ignored), tuple(made))


class Action:
    """An algorithm, with its ports as numbers."""

    __slots__ = (
        "benefits",
        "cost",
        "effect",
        "families",
        "groups",
        "ports",
        "rank",
        "spec",
        "stage",
        "transforms",
    )

    def __init__(self, spec: Algorithm, rank: int, domain: "Domain") -> None:
        self.spec, self.rank = spec, rank  # Of equally cheap steps, the lower rank comes first.
        self.families: Family = frozenset(spec.families)
        self.ports = tuple([domain.port(port.type) for port in spec.inputs])
        self.groups = tuple([port.group for port in spec.inputs])
        self.transforms = bool(spec.inputs) and spec.inputs[0].carried
        self.benefits: Family = frozenset(map(str, spec.values("benefits")))
        self.stage = int(spec.value("stage") or 0)
        self.cost = 1 if (cost := spec.value("cost")) is None else int(cost)
        self.effect = domain.effect(spec)

    def is_in(self, family: Family) -> bool:
        return not family.isdisjoint(self.families)


class Domain:
    """The actions of one ontology, and which of their ports accept which states."""

    _compiled: ClassVar["WeakKeyDictionary[Ontology, Domain]"] = WeakKeyDictionary()

    @classmethod
    def of(cls, ontology: Ontology) -> "Domain":
        if ontology not in cls._compiled:
            cls._compiled[ontology] = cls(ontology)
        return cls._compiled[ontology]

    def __init__(self, ontology: Ontology) -> None:
        self.logic: Logic = ontology.logic
        self.open_choices = ontology.catalogue.open_choices
        self._ports: dict[Expression, int] = {}
        self.requirements: list[Clauses] = []  # By port number; ports of one class share a number.
        self._effects: dict[object, Effect] = {}
        specs = [spec for spec in ontology.catalogue.algorithms if spec.inputs or spec.outputs]
        specs.sort(key=lambda spec: spec.value("handicap") or 0)
        self.actions = [Action(spec, rank, self) for rank, spec in enumerate(specs)]
        self.by_iri = {action.spec.iri: action for action in self.actions}
        self.optional = [action for action in self.actions if action.benefits]
        self._watchers = self._index_ports()
        self._watched = union(self._watchers)
        self.accepting, self.fitting = cache(self._accepting), cache(self._fitting)

    def prepare(self) -> None:
        """Compile now what is otherwise compiled when a task first needs it."""
        for action in self.actions:
            for options in action.effect.on(None) if not action.transforms else ():
                for state in options:
                    self.accepting(state)

    def effect(self, spec: Algorithm) -> Effect:
        carries = bool(spec.inputs) and spec.inputs[0].carried
        key = spec.outputs, carries and (spec.values("preserves"), spec.is_a("Transformation"))
        return self._effects.get(key) or self._effects.setdefault(key, Effect(spec, self))

    def port(self, kind: Expression) -> int:
        if kind not in self._ports:
            self._ports[kind] = len(self.requirements)
            self.requirements.append(self.logic.clauses(kind))
        return self._ports[kind]

    def _index_ports(self) -> dict[int, list[int]]:
        """File each port under the bits of its narrowest clause, or under 0 if it has none."""
        watchers: dict[int, list[int]] = {0: []}
        for port, clauses in enumerate(self.requirements):
            for bit in bits(min(clauses, key=int.bit_count)) if clauses else (0,):
                watchers.setdefault(bit, []).append(port)
        return watchers

    def _accepting(self, state: State) -> frozenset[int]:
        """Return the ports that accept a state."""
        near = [0, *bits(state.models[0] & self._watched)]
        ports = [port for bit in near for port in self._watchers[bit]]
        return frozenset([port for port in ports if state.meets(self.requirements[port])])

    def _fitting(self, port: int, options: Options) -> Options:
        """Return what an object may be, once a port takes it."""
        return tuple([state for state in options if port in self.accepting(state)])

    def options(self, cases: tuple[int, ...]) -> Options:
        """Return what an object with these cases may be."""
        groups: Iterable[tuple[int, ...]] = zip(cases) if self.open_choices else (cases,)
        return tuple([state for state in map(self.logic.state, groups) if state])
