"""Seeded ontologies of any size, for the planning benchmarks."""

import random
from pathlib import Path

HEADER = """@prefix : <urn:benchmark#> .
@prefix kd: <urn:kdplan:kd#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
"""
LAYERS = 8


def _some(property: str, filler: str, how: str = "someValuesFrom") -> str:
    return f"[ a owl:Restriction ; owl:onProperty {property} ; owl:{how} {filler} ]"


def layered(
    path: Path, algorithms: int, seed: int, most_inputs: int = 3
) -> tuple[list[str], list[str]]:
    """Write algorithms over a fifth as many types in eight layers; return the first and last layer.

    Each algorithm makes one type from one to three of the layer before. A fifth of the types have a
    parent in their own layer. One class is defined by a restriction, so that loading needs HermiT.
    """
    rng, width = random.Random(seed), algorithms // 5 // LAYERS
    layers = [[f"T{layer}x{i}" for i in range(width)] for layer in range(LAYERS)]
    lines = [HEADER, ":about a owl:ObjectProperty ."]
    for names in layers:
        for i, name in enumerate(names):
            parent = f":{rng.choice(names[:i])}" if i and rng.random() < 0.2 else "kd:Knowledge"
            lines.append(f":{name} a owl:Class ; rdfs:subClassOf {parent} .")
    lines.append(f":Topical a owl:Class ; owl:equivalentClass {_some(':about', 'kd:Knowledge')} .")
    lines.append(f":{layers[1][0]} rdfs:subClassOf {_some(':about', f':{layers[0][0]}')} .")
    for i in range(algorithms):
        layer = rng.randrange(1, LAYERS)
        inputs = rng.sample(layers[layer - 1], rng.randint(1, most_inputs))
        ports = [_some("kd:input", f":{name}") for name in inputs]
        ports.append(_some("kd:output", f":{rng.choice(layers[layer])}"))
        lines.append(
            f":A{i} a owl:Class ; rdfs:subClassOf kd:NamedAlgorithm , {' , '.join(ports)} ."
        )
    path.write_text("\n".join(lines))
    return layers[0], layers[-1]


def switches(path: Path, count: int) -> tuple[str, str]:
    """Write binary facets that each have a step of their own; return the input and the goal."""
    lines = [HEADER, ":Doc a owl:Class ; rdfs:subClassOf kd:Knowledge ."]
    for i in range(count):
        result = f"[ owl:intersectionOf ( :Doc {_some(f':f{i}', ':On', 'hasValue')} ) ]"
        lines += [
            f":f{i} a owl:ObjectProperty , owl:FunctionalProperty ; rdfs:range :Switch ;",
            "    rdfs:subPropertyOf kd:stableFacet .",
            f":Set{i} a owl:Class ; rdfs:subClassOf kd:Transformation ,",
            f"    {_some('kd:input', ':Doc')} , {_some('kd:output', result)} .",
        ]
    lines.append(":Switch a owl:Class . :On a :Switch . :Off a :Switch .")
    path.write_text("\n".join(lines))
    given, goal = ([f"f{i} value {value}" for i in range(count)] for value in ("Off", "On"))
    return " and ".join(["Doc", *given]), " and ".join(["Doc", *goal])
