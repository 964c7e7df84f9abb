"""Shorthand for writing small ontologies in Turtle."""

import kdplan

HEADER = """
@prefix : <urn:test#> .
@prefix kd: <urn:kdplan:kd#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
"""


def term(name):
    return name if name[0] in "[<" or ":" in name else f":{name}"


def restriction(property, how, filler):
    return f"[ a owl:Restriction ; owl:onProperty {term(property)} ; owl:{how} {term(filler)} ]"


def some(property, filler):
    return restriction(property, "someValuesFrom", filler)


def only(property, filler):
    return restriction(property, "allValuesFrom", filler)


def exactly(count, property, filler):
    return (
        f"[ a owl:Restriction ; owl:onProperty {term(property)} ; owl:onClass {term(filler)} ; "
        f'owl:qualifiedCardinality "{count}"^^xsd:nonNegativeInteger ]'
    )


def _list(how, parts):
    return f"[ a owl:Class ; owl:{how} ( {' '.join(map(term, parts))} ) ]"


def value(facet, *values):
    if len(values) == 1:
        return restriction(facet, "hasValue", values[0])
    return some(facet, _list("oneOf", values))


def both(*parts):
    return _list("intersectionOf", parts) if len(parts) > 1 else parts[0]


def either(*parts):
    return _list("unionOf", parts)


def kinds(*names, under=("kd:Knowledge",)):
    parents = " , ".join(map(term, under))
    return "".join(f"{term(name)} a owl:Class ; rdfs:subClassOf {parents} .\n" for name in names)


def defined(name, expression):
    return f"{term(name)} a owl:Class ; owl:equivalentClass {expression} .\n"


def facet(name, *values, stable=False):
    parent = "kd:stableFacet" if stable else "kd:facet"
    return (
        f":{name} a owl:ObjectProperty , owl:FunctionalProperty ; rdfs:subPropertyOf {parent} ;\n"
        f"    rdfs:range :{name}Value .\n:{name}Value a owl:Class .\n"
    ) + "".join(f":{v} a owl:NamedIndividual , :{name}Value .\n" for v in values)


def roles(parent, *names):
    return "".join(f":{n} a owl:ObjectProperty ; rdfs:subPropertyOf {parent} .\n" for n in names)


def algorithm(name, inputs=(), outputs=(), under="kd:NamedAlgorithm", also=(), notes=""):
    ports = [*(some("kd:input", c) for c in inputs), *(some("kd:output", c) for c in outputs)]
    supers = " ,\n    ".join([term(under), *ports, *map(term, also)])
    return f"{term(name)} a owl:Class ; {notes} rdfs:subClassOf {supers} .\n"


def transformation(name, source, result, **more):
    return algorithm(name, [source], [result], under="kd:Transformation", **more)


def write(folder, *parts, name="mine.ttl"):
    path = folder / name
    path.write_text(HEADER + "".join(parts), encoding="utf-8")
    return path


def load(folder, *parts):
    return kdplan.load_ontology(write(folder, *parts))


def names(workflow):
    return [step.algorithm for step in workflow.steps]
