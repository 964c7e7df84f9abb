"""Parameters, their defaults and their search ranges, read from restrictions on data properties."""

import re
from collections.abc import Iterable
from itertools import product

from kdplan.expressions import KD, local_name
from kdplan.knowledge import Parameter
from kdplan.ontology.triples import OWL, RDFS, XSD, Graph, Literal, Node


def read_parameters(graph: Graph, settings: Iterable[tuple[str, Node]]) -> tuple[Parameter, ...]:
    """Read (property, restriction) pairs; a later one overrides an earlier."""
    found: dict[str, Parameter] = {}
    for property, node in settings:
        if property not in found:
            found[property] = _parameter(graph, property)
        found[property] = _restrict(graph, found[property], node)
    return tuple(sorted(found.values(), key=lambda parameter: parameter.keyword))


def _parameter(graph: Graph, property: str) -> Parameter:
    keyword = graph.one(property, KD + "keyword")
    snake = re.sub("(?<=[a-z0-9])(?=[A-Z])", "_", local_name(property)).lower()
    log_scale = graph.one(property, KD + "logScale")
    return Parameter(
        property,
        keyword.text if isinstance(keyword, Literal) else snake,
        datatype="".join(map(local_name, graph.names(property, RDFS + "range")[:1])),
        log_scale=isinstance(log_scale, Literal) and log_scale.value is True,
    )


def _restrict(graph: Graph, parameter: Parameter, node: Node) -> Parameter:
    if isinstance(default := graph.one(node, OWL + "hasValue"), Literal):
        datatype = parameter.datatype or local_name(default.datatype)
        return parameter._replace(default=default.value, datatype=datatype)
    values = graph.one(node, OWL + "someValuesFrom") or graph.one(node, OWL + "allValuesFrom")
    if not isinstance(values, str):
        return parameter
    if choices := graph.one(values, OWL + "oneOf"):
        literals = [item for item in graph.items(choices) if isinstance(item, Literal)]
        return parameter._replace(choices=tuple(literal.value for literal in literals))
    base = graph.one(values, OWL + "onDatatype") or values
    parameter = parameter._replace(datatype=local_name(str(base)))
    for head in graph.objects(values, OWL + "withRestrictions"):
        for bound, side, edge in product(graph.items(head), ("min", "max"), ("In", "Ex")):
            limit = graph.one(bound, f"{XSD}{side}{edge}clusive")
            if isinstance(limit, Literal) and isinstance(number := limit.value, int | float):
                low, high = (number, parameter.high) if side == "min" else (parameter.low, number)
                parameter = parameter._replace(low=low, high=high)
    return parameter
