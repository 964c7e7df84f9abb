"""Files that still parse, but whose parts are missing, misplaced or of the wrong kind."""

import json
from random import Random

import pyoxigraph as ox

ODD_VALUES = [
    *(None, True, False, 0, -1, 1.5, 10**30, float("inf"), "", " ", "x", "\0", "\ud800", "a.b.c"),
    *("..", "x" * 5000, "http://host.invalid/x", [], [None], [[]], ["x", "x"], {}, {"": None}),
]
_XSD = "http://www.w3.org/2001/XMLSchema#"
_OWL = "http://www.w3.org/2002/07/owl#"
ODD_NODES = [
    *(ox.Literal(text) for text in ("", "x", "-1")),
    *(
        ox.Literal(text, datatype=ox.NamedNode(_XSD + kind))
        for text in ("x", "-1", "0", "NaN", "9" * 30)
        for kind in ("integer", "double", "boolean")
    ),
    *(ox.NamedNode(_OWL + name) for name in ("Thing", "Nothing", "Class")),
    ox.NamedNode("http://www.w3.org/1999/02/22-rdf-syntax-ns#nil"),
    ox.NamedNode(_XSD + "integer"),
    ox.NamedNode("urn:unknown"),
    ox.BlankNode("unknown"),
]


def reshaped(sample, change):
    """Return a `pack` for `fuzz`, which takes each mutant of the sample as a seed for `change`."""
    sample = sample.encode() if isinstance(sample, str) else sample
    return lambda mutant: sample if mutant == sample else change(sample, Random(mutant))


def change_json(sample, rng):
    root = [json.loads(sample)]
    for _ in range(rng.choice([1, 1, 2])):
        places = [(root, 0)]
        for holder, key in places:
            if isinstance(value := holder[key], dict | list):
                places += [
                    (value, k) for k in (value if type(value) is dict else range(len(value)))
                ]
        (holder, key), (other, at) = rng.choice(places), rng.choice(places)
        way = rng.choice(["odd", "odd", "other", "other", "wrap", "drop"])
        if way == "drop" and holder is not root:
            del holder[key]
        else:
            new = {"odd": rng.choice(ODD_VALUES), "other": other[at]}.get(way, [holder[key]])
            holder[key] = json.loads(json.dumps(new))
    return json.dumps(root[0]).encode()


def change_graph(sample, rng):
    """Drop, rewire and add triples, which breaks lists and restrictions, and makes cycles."""
    blanks = {}  # The parser names them at random.

    def steady(node):
        is_blank = isinstance(node, ox.BlankNode)
        return blanks.setdefault(node, ox.BlankNode(f"b{len(blanks)}")) if is_blank else node

    triples = [list(map(steady, quad.triple)) for quad in ox.parse(sample, ox.RdfFormat.TURTLE)]
    for _ in range(rng.choice([1, 1, 2, 3, 5])):
        triple, other = rng.choice(triples), rng.choice(triples)
        if rng.random() < 0.4:
            triples.append(triple := triple.copy())
        match rng.choice(["drop", "subject", "predicate", "object", "link", "loop", "odd"]):
            case "drop":
                triples.remove(triple)
            case "subject" | "predicate" | "object" as part:
                at = ["subject", "predicate", "object"].index(part)
                triple[at] = other[at]
            case "link":
                triple[2] = other[0]
            case "loop":
                triple[2] = triple[0]
            case "odd":
                triple[2] = rng.choice(ODD_NODES)
    return "".join(f"{s} {p} {o} .\n" for s, p, o in triples).encode()


def change_bytes(sample, rng):
    """Overwrite a few bytes that are in use, so that a file of pages keeps its layout."""
    used, changed = [at for at, byte in enumerate(sample) if byte], bytearray(sample)
    for at in rng.sample(used, rng.choice([1, 1, 2, 5])):
        changed[at] = rng.choice([0, 255, rng.randrange(256), sample[rng.choice(used)]])
    return bytes(changed)
