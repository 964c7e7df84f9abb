"""Reading ontology files into triples, without the network and without running anything."""

import io
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname
from xml.parsers import expat

import pyoxigraph as ox

from kdplan.errors import OntologyError
from kdplan.ontology.sources import read_bytes
from kdplan.ontology.triples import OWL, TYPE, Literal, Node, Triple

MAX_ENTITY_LENGTH = 1000
MAX_ENTITY_GROWTH = 20

_UNREAD_SYNTAXES = {
    "Manchester": rb"^\s*(Prefix|Ontology|Class):\s",
    "OWL functional": rb"^\s*(Prefix|Ontology)\s*\(",
    "OBO": rb"^format-version:",
}


def read_files(paths: Sequence[Path]) -> dict[Path, list[Triple]]:
    """Read ontology files and the local files that they import."""
    files: dict[Path, list[Triple]] = {}
    queue = list(paths)
    imports: list[tuple[Path, str]] = []
    for path in queue:
        if path in files:
            continue
        files[path] = read_file(path, scope=str(len(files)))
        for _, predicate, target in files[path]:
            if predicate == OWL + "imports" and isinstance(target, str):
                parts = urlsplit(target)
                local = Path(url2pathname(parts.path))
                if parts.scheme == "file" and not parts.netloc and local.is_file():
                    queue.append(local.resolve())
                else:
                    imports.append((path, target))
    supplied = {name for path, triples in files.items() for name in _names_of(path, triples)}
    for path, target in imports:
        if not {target.rstrip("#/"), _stem(target)} & supplied:
            raise OntologyError(
                f"{path.name} imports <{target}>, which is not a local file, and kdplan fetches "
                f"nothing. Save a copy and pass it too: load_ontology({path.name!r}, 'copy.owl')."
            )
    return files


def _stem(iri: str) -> str:
    return Path(urlsplit(iri).path).stem


def _names_of(path: Path, triples: list[Triple]) -> Iterator[str]:
    """Yield the names that a file answers to: its IRIs, and the name it was saved under."""
    yield path.stem
    for subject, predicate, thing in triples:
        if predicate == TYPE and thing == OWL + "Ontology":
            yield subject.rstrip("#/")
        elif predicate == OWL + "versionIRI" and isinstance(thing, str):
            yield thing.rstrip("#/")


def read_file(path: Path, scope: str = "") -> list[Triple]:
    """Read one file; `scope` keeps its blank nodes apart from those of other files."""
    content = read_bytes(path).removeprefix(b"\xef\xbb\xbf")

    def node(term: object) -> Node:
        if isinstance(term, ox.NamedNode):
            return term.value
        if isinstance(term, ox.BlankNode):
            return f"_:f{scope}x{term.value}"
        if isinstance(term, ox.Literal):
            return Literal(term.value, term.datatype.value)
        raise SyntaxError("quoted triples are not OWL")

    try:
        content, syntax = _as_rdf(path, content)
        # Published RDF/XML often has names that are not strictly IRIs, such as ones with spaces.
        quads = ox.parse(
            content,
            syntax,
            base_iri=path.absolute().as_uri(),
            lenient=syntax != ox.RdfFormat.TURTLE,
        )
        triples = [(str(node(q.subject)), q.predicate.value, node(q.object)) for q in quads]
    except (SyntaxError, ValueError, expat.ExpatError) as error:
        for name, sign in _UNREAD_SYNTAXES.items():
            if re.search(sign, content[:10_000], re.MULTILINE):
                raise OntologyError(
                    f"{path.name} is in {name} syntax, which kdplan does not read. Convert it to "
                    "Turtle: in Protégé, File > Save as; or robot convert --output mine.ttl."
                ) from None
        cause = error.msg if isinstance(error, SyntaxError) else error
        raise OntologyError(
            f"Cannot read {path.name}: {cause}. Correct the file, or save it again as UTF-8 in "
            "Turtle, RDF/XML, OWL/XML, N-Triples or JSON-LD with its context inline."
        ) from error
    if not triples:
        raise OntologyError(f"{path.name} holds no statements. Check that it is the right file.")
    return triples


def _as_rdf(path: Path, content: bytes) -> tuple[bytes, ox.RdfFormat]:
    # The suffix .owl is used for every syntax, so the content decides.
    start = content[:10_000].lstrip()
    if re.match(rb"\{|\[\s*\{", start):
        return content, ox.RdfFormat.JSON_LD
    if not re.match(rb"<[?!]|<[\w:]+\s+[\w:]+\s*=", start):
        return content, ox.RdfFormat.TURTLE  # N-Triples is a subset.
    if _check_xml(content) == OWL + " Ontology":
        return _owl_xml_as_triples(content), ox.RdfFormat.N_TRIPLES
    return content, ox.RdfFormat.RDF_XML


def _check_xml(content: bytes) -> str:
    """Refuse XML whose entities would blow up or reach outside, and return its root element."""
    lengths: dict[str, int] = {}
    roots: list[str] = []
    parser = expat.ParserCreate(namespace_separator=" ")

    def entity(name: str, _is_parameter: bool, text: str | None, *_: object) -> None:
        if text is None:
            raise ValueError(f"the XML entity {name!r} refers to another file")
        inner = re.findall("&([^&;#]+);", text)
        lengths[name] = len(text) + sum(lengths.get(n, MAX_ENTITY_LENGTH) for n in inner)
        growth = lengths[name] * content.count(f"&{name};".encode())
        if lengths[name] > MAX_ENTITY_LENGTH or growth > MAX_ENTITY_GROWTH * len(content):
            raise ValueError(f"the XML entity {name!r} expands to far more text than a name needs")

    def element(name: str, _attributes: object) -> None:
        roots.append(name)
        parser.StartElementHandler = None

    parser.EntityDeclHandler = entity
    parser.StartElementHandler = element
    parser.Parse(content, True)
    return roots[0]


def _owl_xml_as_triples(content: bytes) -> bytes:
    # Only the converter is used: loading into an owlready2 World would follow imports.
    from owlready2.owlxml_2_ntriples import parse

    triples: list[Triple] = []

    def on_data(subject: str, predicate: str, value: object, datatype: str) -> None:
        text = str(value).lower() if isinstance(value, bool) else str(value)
        plain = not datatype or datatype.startswith("@")
        triples.append((subject, predicate, Literal(text, "" if plain else datatype)))

    try:
        parse(io.BytesIO(content), lambda *triple: triples.append(triple), on_data)
    except Exception as error:
        raise ValueError(f"it is not valid OWL/XML ({error.__cause__ or error})") from error
    return to_ntriples(triples)


def to_ntriples(triples: Sequence[Triple]) -> bytes:
    """Write triples as N-Triples."""

    def term(node: Node) -> str:
        if isinstance(node, Literal):
            return str(ox.Literal(node.text)) + (
                f"^^{term(node.datatype)}" if node.datatype else ""
            )
        if node.startswith("_:"):
            return "_:" + re.sub(r"[^A-Za-z0-9]", lambda m: f"u{ord(m[0])}u", node[2:])
        return "<" + re.sub(r'[\x00-\x20<>"{}|^`\\]', lambda m: f"%{ord(m[0]):02X}", node) + ">"

    return "".join(f"{term(s)} {term(p)} {term(o)} .\n" for s, p, o in triples).encode()
