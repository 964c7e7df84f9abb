"""Algorithms and their ports, read from the asserted axioms."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from kdplan.errors import OntologyError
from kdplan.expressions import (
    KD,
    Compound,
    Expression,
    all_of,
    atoms,
    local_name,
    to_manchester,
)
from kdplan.knowledge import MAX_WHOLE, Algorithm, Port, Value
from kdplan.ontology.owl import ExpressionReader, unsupported_part
from kdplan.ontology.parameters import read_parameters
from kdplan.ontology.triples import (
    EQUIVALENT,
    OWL,
    SUBCLASS,
    Graph,
    Literal,
    Node,
    inverted,
    is_blank,
    lineage,
    reachable,
)

MAX_PORTS = 32
MAX_CLASSES = 50_000

_NAMED = KD + "NamedAlgorithm"


@dataclass
class _Stated:
    """What the axioms on one class say, before inheritance."""

    ports: dict[str, list[Compound]] = field(default_factory=dict)
    settings: list[tuple[str, Node]] = field(default_factory=list)  # (property, restriction)
    traits: dict[str, list[Node]] = field(default_factory=dict)


class AlgorithmReader:
    """Reads the hierarchy under kd:Algorithm."""

    def __init__(self, graph: Graph, read: ExpressionReader) -> None:
        self._graph, self._read = graph, read
        self._parents = self._told_parents()
        self.children = inverted(self._parents)
        self.classes = set(reachable([KD + "Algorithm"], self.children))
        self.method_classes = set(reachable([KD + "Method"], self.children))
        knowledge = reachable([KD + "Knowledge"], self.children)
        _check_size([*knowledge, *sorted(self.classes | self.method_classes)], self._parents)
        if both := sorted(self.classes.intersection(knowledge)):
            raise OntologyError(
                f"{local_name(both[0])} is under both kd:Algorithm and kd:Knowledge, which are "
                "disjoint. Remove one of its parents."
            )
        self._inputs, self._outputs = graph.below(KD + "input"), graph.below(KD + "output")
        self._roles = {*self._inputs, *self._outputs}
        self._data_properties = set(graph.typed(OWL + "DatatypeProperty"))
        self._stated = {iri: self._state(iri) for iri in sorted(self.classes)}

    def _conjuncts(self, node: Node, predicates: tuple[str, ...]) -> Iterator[Node]:
        """Yield the superclass nodes of a class, with intersections taken apart."""
        graph = self._graph
        queue = [thing for predicate in predicates for thing in graph.objects(node, predicate)]
        queue += [t for h in graph.objects(node, OWL + "intersectionOf") for t in graph.items(h)]
        seen: set[Node] = set()
        for thing in queue:
            head = graph.one(thing, OWL + "intersectionOf") if is_blank(thing) else None
            if head is None:
                yield thing
            else:
                self._read(thing)  # Refuses an expression that contains itself.
                queue += [item for item in dict.fromkeys(graph.items(head)) if item not in seen]
                seen.update(graph.items(head))

    def _told_parents(self) -> dict[str, list[str]]:
        parents: dict[str, list[str]] = {}
        for iri in sorted(s for s in self._graph.about if not is_blank(s)):
            supers = self._conjuncts(iri, (SUBCLASS, EQUIVALENT))
            named = sorted(s for s in supers if isinstance(s, str) and not is_blank(s))
            parents.setdefault(iri, []).extend(named)
            # A named equivalent, or a member of a union that defines the class, is under it.
            for other in self._graph.objects(iri, EQUIVALENT):
                members = self._graph.objects(other, OWL + "unionOf")
                for below in self._graph.items(members[0]) if members else [other]:
                    if isinstance(below, str) and not is_blank(below):
                        parents.setdefault(below, []).append(iri)
        return parents

    def _state(self, iri: str) -> _Stated:
        graph, stated = self._graph, _Stated()
        for predicate, things in graph.about.get(iri, {}).items():
            if predicate.startswith(KD):
                stated.traits[predicate] = [thing for thing in things if not is_blank(thing)]
        definitions = [*filter(is_blank, graph.objects(iri, EQUIVALENT))]
        if any(graph.one(node, OWL + "unionOf") is None for node in definitions):
            raise refusal(iri, "is defined by owl:equivalentClass", "Use rdfs:subClassOf.")
        for node in filter(is_blank, self._conjuncts(iri, (SUBCLASS,))):
            property = graph.one(node, OWL + "onProperty")
            value = graph.one(node, OWL + "hasValue")
            if property in self._roles:
                stated.ports.setdefault(str(property), []).append(self._port(iri, node))
            elif property in self._data_properties:
                stated.settings.append((str(property), node))
            elif value is not None and isinstance(property, str) and property.startswith(KD):
                stated.traits.setdefault(property, []).append(value)
            elif self._mentions_port(expression := self._read(node)):
                raise refusal(
                    iri,
                    f"has ports inside '{to_manchester(expression)}'",
                    "State each port on its own, and put any union inside the port's class.",
                )
        return stated

    def _mentions_port(self, expression: Expression) -> bool:
        return isinstance(expression, Compound) and (
            expression.property in self._roles or any(map(self._mentions_port, expression.operands))
        )

    def _port(self, iri: str, node: Node) -> Compound:
        port = self._read(node)
        if part := unsupported_part(port):
            raise refusal(iri, f"has a port that uses {part}", "Describe it with a facet.")
        assert isinstance(port, Compound)
        counted = port.operator == "exactly" and 1 <= port.number <= MAX_PORTS
        if port.operator != "some" and not counted:
            raise refusal(
                iri,
                f"has the restriction '{to_manchester(port)}'",
                f"Write a port with 'some', or with 'exactly' 1 to {MAX_PORTS}.",
            )
        return port

    def algorithms(self) -> tuple[Algorithm, ...]:
        """Return the leaves under kd:NamedAlgorithm."""
        named = reachable([_NAMED], self.children)[1:]
        found = []
        for iri in sorted(named):
            above = lineage(iri, self._parents)
            # Classes on a cycle are equivalent, so they do not stop each other being leaves.
            is_leaf = all(child in above for child in self.children.get(iri, ()))
            if is_leaf and iri == min({*reachable([iri], self.children)} & {*above} - {_NAMED}):
                found.append(self._algorithm(iri, [c for c in above if c in self.classes]))
        return tuple(sorted(found, key=lambda algorithm: (algorithm.name, algorithm.iri)))

    def _algorithm(self, iri: str, families: list[str]) -> Algorithm:
        stated = [self._stated[family] for family in families]
        inputs = self._ports(iri, stated, self._inputs)
        outputs = self._ports(iri, stated, self._outputs)
        preserves = any(KD + "preserves" in family.traits for family in stated)
        if (KD + "Transformation" in families or preserves) and inputs and outputs:
            inputs, outputs = _carry(iri, inputs, outputs)
        algorithm = Algorithm(
            iri=iri,
            name=local_name(iri),
            inputs=inputs,
            outputs=outputs,
            families=tuple(sorted(families)),
            parameters=read_parameters(
                self._graph, (p for s in reversed(stated) for p in s.settings)
            ),
            traits=_traits(stated),
        )
        for trait in ("cost", "stage", "handicap"):
            if (value := algorithm.value(trait)) is not None:
                _whole_number(value, f"The kd:{trait} of {algorithm.name}")
        return algorithm

    def _ports(self, iri: str, stated: list[_Stated], roles: list[str]) -> tuple[Port, ...]:
        ports: list[Port] = []
        for role in [roles[0], *sorted(roles[1:])]:
            layers = [sorted(s.ports[role], key=repr) for s in stated if role in s.ports]
            declared = [(port.operands[0], port.number) for layer in layers for port in layer]
            if len(layers) > 1:
                counts = {number for _, number in declared} - {0}
                if len(declared) > len(layers) or len(counts) > 1:
                    raise OntologyError(
                        f"{local_name(iri)} and its families restrict {local_name(role)} several "
                        "times, so it is unclear which port is refined. Give each port its own "
                        f"sub-property of {local_name(roles[0])}."
                    )
                declared = [(all_of(kind for kind, _ in declared), max(counts, default=0))]
            for kind, number in declared:
                group = len(ports) + 1 if number > 1 else 0
                ports += [Port(role, kind, group)] * max(number, 1)
        return tuple(ports)

    def edge_costs(self) -> tuple[tuple[str, str, int], ...]:
        costs = []
        for producer, node in self._graph.pairs(KD + "edgeCost"):
            what = f"A kd:edgeCost of {local_name(producer)}"
            consumer, cost = (
                self._graph.one(node, KD + "consumer"),
                self._graph.one(node, KD + "cost"),
            )
            if consumer not in self.classes or not isinstance(cost, Literal):
                raise OntologyError(f"{what} must read [ kd:consumer :AnAlgorithm ; kd:cost 2 ].")
            costs.append((producer, str(consumer), _whole_number(cost.value, what)))
        return tuple(sorted(costs))

    def port_types(self) -> Iterator[tuple[str, Expression]]:
        """Yield each class that some port names, beside the algorithm or family that states it."""
        for iri, stated in self._stated.items():
            for ports in stated.ports.values():
                yield from ((iri, atom) for port in ports for atom in atoms(port.operands[0]))


def _check_size(classes: list[str], parents: dict[str, list[str]]) -> None:
    """Each class of knowledge is a bit of every description, so memory grows as their square."""
    if len(classes) > MAX_CLASSES:
        raise OntologyError(
            f"There are over {MAX_CLASSES:,} classes of knowledge and algorithms, which is the "
            "limit. Keep those that your tasks use."
        )
    for iri in reversed(classes):  # The deepest come last.
        lineage(iri, parents)


def _carry(
    iri: str, inputs: tuple[Port, ...], outputs: tuple[Port, ...]
) -> tuple[tuple[Port, ...], tuple[Port, ...]]:
    """Mark a transformation's primary input, its first, and the outputs that continue it."""
    if len(inputs) > 1 and sum(port.role == KD + "input" for port in inputs) != 1:
        raise OntologyError(
            f"The transformation {local_name(iri)} has no one primary input. Restrict kd:input "
            "once, and state its other inputs with sub-properties."
        )
    plain = any(port.role == KD + "output" for port in outputs)
    return (
        (inputs[0]._replace(carried=True), *inputs[1:]),
        tuple(port._replace(carried=port.role == KD + "output" or not plain) for port in outputs),
    )


def _traits(stated: list[_Stated]) -> tuple[tuple[str, tuple[Value, ...]], ...]:
    traits: dict[str, list[Value]] = {}
    for family in stated:
        for trait, things in family.traits.items():
            literals = [thing.value for thing in things if isinstance(thing, Literal)]
            values = traits.setdefault(trait, literals)
            values += [thing for thing in things if isinstance(thing, str) and thing not in values]
    return tuple(sorted((k, tuple(sorted(v, key=str))) for k, v in traits.items() if v))


def _whole_number(value: Value, what: str) -> int:
    if type(value) is not int or not 0 <= value <= MAX_WHOLE:
        raise OntologyError(f"{what} is {value!r}. Write a whole number from 0 to {MAX_WHOLE:,}.")
    return value


def refusal(iri: str, cause: str, remedy: str) -> OntologyError:
    return OntologyError(f"{local_name(iri)} {cause}, which the planner does not support. {remedy}")
