"""A workflow from its annotation.

An error raised here holds a clause, and perhaps a remedy, for the caller to make a message of.
"""

from collections.abc import Callable, Iterator, Sequence

import rdflib

from kdplan.errors import StorageError
from kdplan.expressions import KD, Compound, Expression, all_of, local_name
from kdplan.knowledge import Algorithm, Description, Value
from kdplan.ontology.owl import ExpressionReader
from kdplan.ontology.triples import OWL, TYPE, Graph, Literal, Node, Triple
from kdplan.workflow.dag import GIVEN, Source, Step, Workflow, assemble
from kdplan.workflow.rdf import MLS, VERSION

# Protégé adds the first when it saves.
_NOT_DESCRIPTIVE = (OWL + "NamedIndividual", KD + "Step")


def as_triples(graph: rdflib.Graph) -> Iterator[Triple]:
    """Yield an rdflib graph's triples in the form that the ontology loader reads."""

    def node(term: object) -> Node:
        if isinstance(term, rdflib.Literal):
            return Literal(str(term), str(term.datatype or ""))
        return f"_:{term}" if isinstance(term, rdflib.BNode) else str(term)

    for subject, predicate, thing in graph.triples((None, None, None)):
        yield str(node(subject)), str(predicate), node(thing)


class AnnotationReader:
    """Reads one graph. `algorithm` finds an algorithm by its IRI and its number of inputs."""

    def __init__(
        self, graph: Graph, facets: Sequence[str], algorithm: Callable[[str, int], Algorithm]
    ) -> None:
        self._graph = graph
        self._facets = facets
        self._algorithm = algorithm
        self._expression = ExpressionReader(graph)

    def find(self, abstract: bool) -> str:
        """Name the one concrete workflow or, if there is none or it is asked for, the abstract."""
        for header, _ in self._graph.pairs(KD + "annotationVersion"):
            if (version := self._whole(header, KD + "annotationVersion")) > VERSION:
                raise StorageError(
                    f"a newer kdplan wrote it, in version {version} of the annotation format",
                    f"This one knows version {VERSION}: upgrade kdplan.",
                )
        concrete = [] if abstract else self._graph.typed(KD + "ConcreteWorkflow")
        found = concrete or self._graph.typed(KD + "AbstractWorkflow")
        if len(found) != 1:
            raise StorageError(
                f"it holds {len(found) or 'no'}{' abstract' if abstract else ''} workflows",
                "Give the annotation of one workflow or one run, as to_rdf() makes it.",
            )
        return found[0]

    def workflow(self, node: str) -> Workflow:
        """Read a workflow. A step may read only what earlier steps made, so there is no cycle."""
        given = self._ordered(node, KD + "given")
        sources = {item: Source(GIVEN, i) for i, item in enumerate(given)}
        steps = []
        for i, step in enumerate(self._ordered(node, KD + "hasStep")):
            made = self._ordered(step, KD + "output")
            steps.append(self._step(step, self._wires(step, sources), made))
            sources |= {item: Source(i, port) for port, item in enumerate(made)}
        inputs = [self._description(item) for item in given]
        return assemble(inputs, steps, self._wires(node, sources), self._whole(node, KD + "cost"))

    def _step(self, node: Node, inputs: tuple[Source, ...], made: list[Node]) -> Step:
        types = self._types(node)
        if len(types) != 1 or not isinstance(types[0], str):
            raise StorageError(f"{node} is not an instance of exactly one algorithm")
        spec = self._algorithm(types[0], len(inputs))
        if (len(inputs), len(made)) != (len(spec.inputs), len(spec.outputs)):
            raise StorageError(
                f"{node} reads {len(inputs)} and makes {len(made)} objects, but {spec.name} "
                f"reads {len(spec.inputs)} and makes {len(spec.outputs)}"
            )
        operator = str(self._optional(node, KD + "operator") or "")
        settings = dict(map(self._setting, self._graph.objects(node, KD + "hasSetting")))
        outputs = tuple(map(self._description, made))
        return Step(spec, inputs, outputs, operator, tuple(sorted(settings.items())))

    def _setting(self, node: Node) -> tuple[str, Value | None]:
        keyword = self._value(self._one(node, str(MLS.specifiedBy)), KD + "keyword")
        return str(keyword), self._optional(node, str(MLS.hasValue))

    def _wires(self, owner: Node, sources: dict[Node, Source]) -> tuple[Source, ...]:
        carried = [self._one(wire, KD + "carries") for wire in self._ordered(owner, KD + "hasWire")]
        for item in carried:
            if item not in sources:
                raise StorageError(f"{owner} takes {item}, which is not given or made before it")
        return tuple(sources[item] for item in carried)

    def _description(self, node: Node) -> Description:
        kinds = []
        facets: dict[str, tuple[str, ...]] = {
            facet: (str(self._one(node, facet)),)
            for facet in self._facets
            if self._graph.objects(node, facet)
        }
        for kind in self._types(node):
            match kind:
                case Compound("some", (Compound("oneOf") as one,), facet) if facet in self._facets:
                    facets[facet] = tuple(map(str, one.operands))
                case _:
                    kinds.append(kind)
        in_order = tuple((facet, facets[facet]) for facet in self._facets if facet in facets)
        return Description(all_of(kinds), in_order)

    def _types(self, node: Node) -> list[Expression]:
        types = self._graph.objects(node, TYPE)
        return [self._expression(kind) for kind in types if kind not in _NOT_DESCRIPTIVE]

    def _ordered(self, subject: Node, predicate: str) -> list[Node]:
        values = self._graph.objects(subject, predicate)
        at = {self._whole(value, KD + "position"): value for value in values}
        if set(at) != set(range(len(values))):
            raise StorageError(
                f"the positions of the {local_name(predicate)} values of {subject} "
                f"are not 0 to {len(values) - 1}"
            )
        return [at[i] for i in range(len(values))]

    def _one(self, subject: Node, predicate: str) -> Node:
        values = self._graph.objects(subject, predicate)
        if len(values) != 1:
            raise StorageError(
                f"{subject} has {len(values)} values of {local_name(predicate)}, not one"
            )
        return values[0]

    def _value(self, subject: Node, predicate: str) -> Value:
        node = self._one(subject, predicate)
        if not isinstance(node, Literal):
            raise StorageError(f"the {local_name(predicate)} of {subject} is not a literal")
        return node.value

    def _optional(self, subject: Node, predicate: str) -> Value | None:
        return self._value(subject, predicate) if self._graph.objects(subject, predicate) else None

    def _whole(self, subject: Node, predicate: str) -> int:
        value = self._value(subject, predicate)
        if not isinstance(value, int):
            raise StorageError(f"the {local_name(predicate)} of {subject} is not a whole number")
        return value
