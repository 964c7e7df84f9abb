"""Declaring Python code as an algorithm, with no OWL to write."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar
from urllib.parse import quote

import rdflib

from kdplan.errors import OntologyError
from kdplan.expressions import KD, Compound
from kdplan.knowledge import Value
from kdplan.ontology.load import load_ontology
from kdplan.ontology.ontology import Ontology
from kdplan.ontology.owl import ExpressionWriter
from kdplan.ontology.triples import (
    DEFINITION,
    OWL,
    RDFS,
    SUBCLASS,
    SUBPROPERTY,
    TYPE,
    XSD,
    Literal,
    Node,
    is_blank,
)
from kdplan.operators.registry import register

_DATATYPES = {bool: "boolean", int: "integer", float: "double", str: "string"}
_SUPPLIED = ("context", "random_state")  # The run passes these itself.

_Code = TypeVar("_Code")


def algorithm(
    *,
    inputs: str | Sequence[str] = (),
    outputs: str | Sequence[str] = (),
    family: str | Sequence[str] = "NamedAlgorithm",
    name: str | None = None,
    kinds: Mapping[str, str] | None = None,
    preserves: str | Sequence[str] = (),
    benefits: str | Sequence[str] = (),
    stage: int | None = None,
    cost: int | None = None,
    ranges: Mapping[str, tuple[float, float] | list[Value]] | None = None,
    namespace: str = "urn:kdplan:user#",
    ontology: Ontology | None = None,
) -> Callable[[_Code], _Code]:
    """Return a decorator that declares a function or a scikit-learn estimator as an algorithm.

    It registers the code as an operator and gives it the attribute `turtle`. Pass the decorated
    object to `load_ontology`, or save its Turtle as a file.

    Parameters
    ----------
    inputs, outputs
        A class expression for each port, in the order of the arguments and of the results.
    family
        Families to inherit ports and annotations from, such as "Transformation".
    name, namespace
        The two parts of the algorithm's IRI. The name is by default the code's, in CamelCase.
    kinds
        New knowledge classes, each with its parent: {"Image": "Dataset"}.
    preserves, benefits, stage, cost
        The annotations of those names.
    ranges
        For a parameter, the (least, greatest) or the list of values that are worth trying.
        Its default comes from the signature.
    ontology
        Where the names are looked up; the bundled ontology by default.

    Examples
    --------
    >>> @algorithm(inputs="Table", outputs="RowCount", kinds={"RowCount": "Knowledge"})
    ... def count_rows(table):
    ...     return len(table)
    >>> load_ontology(count_rows).algorithm("CountRows").outputs[0].type
    'urn:kdplan:user#RowCount'
    """

    def declare(code: Any) -> Any:
        if inspect.isclass(code) and code.__module__.startswith("sklearn."):
            code = code()  # scikit-learn's own class is not ours to mark.
        own = getattr(code, "__name__", type(code).__name__)
        title = name or "".join(word[:1].upper() + word[1:] for word in own.split("_"))
        entry = _Entry(title, namespace, ontology or load_ontology(), kinds or {})
        entry.describe(inspect.getdoc(code) or f"The Python code {own}.")
        entry.link(SUBCLASS, family, "algorithm")
        entry.link(KD + "preserves", preserves, "property")
        entry.link(KD + "benefits", benefits, "algorithm")
        entry.ports("input", _listed(inputs))
        entry.ports("output", _listed(outputs))
        if not inputs and not outputs and family == "NamedAlgorithm":
            raise OntologyError(f"{title} has no ports. State its inputs and outputs, or a family.")
        defaults = _defaults(code)
        for keyword in dict.fromkeys([*defaults, *(ranges or {})]):
            entry.parameter(keyword, defaults.get(keyword), (ranges or {}).get(keyword))
        for trait, value in {"operator": entry.iri, "cost": cost, "stage": stage}.items():
            if value is not None:
                entry.add(entry.iri, KD + trait, _literal(value))
        code.turtle = entry.turtle()
        return register(entry.iri)(code)

    return declare


def _listed(names: str | Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _defaults(code: Any) -> dict[str, Value]:
    """Return a function's keyword defaults. An estimator keeps its own."""
    if hasattr(code, "fit"):
        return {}
    parameters = inspect.signature(code).parameters.values()
    plain = (p for p in parameters if type(p.default) in _DATATYPES and p.name not in _SUPPLIED)
    return {parameter.name: parameter.default for parameter in plain}


def _literal(value: Value) -> Literal:
    if type(value) not in _DATATYPES:
        raise OntologyError(f"Cannot state {value!r} in OWL. Use a number, text or a boolean.")
    text = str(value).lower() if isinstance(value, bool) else str(value)
    return Literal(text, XSD + _DATATYPES[type(value)])


class _Entry:
    """The triples of one algorithm."""

    def __init__(self, name: str, namespace: str, ontology: Ontology, kinds: Mapping[str, str]):
        self._name, self._namespace, self._ontology = name, namespace, ontology
        self._write = ExpressionWriter()
        self.iri = namespace + quote(name)
        self._kinds = {kind: namespace + quote(kind) for kind in kinds}
        for kind, parent in kinds.items():
            self._declare(self._kinds[kind], "Class", kind, f"A kind of {parent}.")
            self.add(
                self._kinds[kind], SUBCLASS, self._write(ontology.parse(parent, new=self._kinds))
            )

    def add(self, subject: str, predicate: str, thing: Node) -> None:
        self._write.triples.append((subject, predicate, thing))

    def _declare(self, iri: str, sort: str, label: str, definition: str) -> None:
        self.add(iri, TYPE, OWL + sort)
        self.add(iri, RDFS + "label", _literal(label))
        self.add(iri, DEFINITION, _literal(definition))

    def describe(self, docstring: str) -> None:
        self._declare(self.iri, "Class", self._name, " ".join(docstring.split("\n\n")[0].split()))

    def link(self, predicate: str, names: str | Sequence[str], sort: str) -> None:
        for name in _listed(names):
            self.add(self.iri, predicate, self._ontology.term(name, sort).iri)

    def ports(self, side: str, kinds: list[str]) -> None:
        for place, kind in enumerate(kinds, 1):
            # Ports come in the order of their roles, so each later one gets a numbered role.
            role = KD + side if place == 1 else f"{self.iri}_{side}{place:02}"
            if place > 1:
                self._declare(role, "ObjectProperty", f"{side} {place}", f"A port of {self._name}.")
                self.add(role, SUBPROPERTY, KD + side)
            expression = self._ontology.parse(kind, new=self._kinds)
            self.add(self.iri, SUBCLASS, self._write(Compound("some", (expression,), role)))

    def parameter(
        self, keyword: str, default: Value | None, values: Sequence[Value] | None
    ) -> None:
        iri, write = f"{self.iri}_{quote(keyword)}", self._write
        self._declare(iri, "DatatypeProperty", keyword, f"A parameter of {self._name}.")
        self.add(iri, SUBPROPERTY, KD + "parameter")
        self.add(iri, KD + "keyword", _literal(keyword))

        def restrict(how: str, thing: Node) -> None:
            facts = {TYPE: OWL + "Restriction", OWL + "onProperty": iri, OWL + how: thing}
            self.add(self.iri, SUBCLASS, write.node(facts))

        if default is not None:
            restrict("hasValue", _literal(default))
        if not values:
            return
        facts: dict[str, Node] = {TYPE: RDFS + "Datatype"}
        if isinstance(values, list):
            facts[OWL + "oneOf"] = write.list([*map(_literal, values)])
        else:
            sort = int if all(isinstance(end, int) for end in values) else float
            ends = zip(("minInclusive", "maxInclusive"), values, strict=True)
            bounds: list[Node] = [write.node({XSD + end: _literal(sort(v))}) for end, v in ends]
            facts[OWL + "onDatatype"] = XSD + _DATATYPES[sort]
            facts[OWL + "withRestrictions"] = write.list(bounds)
        restrict("someValuesFrom", write.node(facts))

    def turtle(self) -> str:
        def term(node: Node) -> rdflib.term.Identifier:
            if isinstance(node, Literal):
                datatype = None if node.datatype == XSD + "string" else node.datatype
                return rdflib.Literal(node.text, datatype=datatype)
            return rdflib.BNode(node[2:]) if is_blank(node) else rdflib.URIRef(node)

        graph = rdflib.Graph()
        graph.bind("kd", KD)
        graph.bind("", self._namespace)
        for subject, predicate, thing in self._write.triples:
            graph.add((term(subject), term(predicate), term(thing)))
        return graph.serialize(format="turtle")
