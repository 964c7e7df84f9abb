"""Reading ontology files into triples, without the network and without running anything."""

import os
import posixpath
import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

import pyoxigraph as ox

from kdplan.errors import OntologyError
from kdplan.ontology.guards import check_json, check_turtle, checked_root
from kdplan.ontology.owl_xml import owl_xml_triples
from kdplan.ontology.sources import Document, read_bytes
from kdplan.ontology.triples import OWL, TYPE, Literal, Node, Triple, escaped

_HEADER = TYPE, OWL + "Ontology"
_LOCAL = "urn:kdplan:file/"
_UNREAD_SYNTAXES = {
    "Manchester": rb"^\s*(Prefix|Ontology|Class):\s",
    "OWL functional": rb"^\s*(Prefix|Ontology)\s*\(",
    "OBO": rb"^format-version:",
}


def read_files(paths: Sequence[Document]) -> dict[Document, list[Triple]]:
    """Read ontology files and the local files that they import."""
    files: dict[Document, list[Triple]] = {}
    queue = list(paths)
    imports: list[tuple[Document, str]] = []
    for path in queue:
        if path in files:
            continue
        files[path] = with_legal_iris(read_file(path, scope=str(len(files))))
        for _, predicate, target in files[path]:
            if predicate == OWL + "imports" and isinstance(target, str):
                if local := _local_file(target):
                    queue.append(local)
                else:
                    imports.append((path, target))
    supplied = {name for path, triples in files.items() for name in _names_of(path, triples)}
    for path, target in imports:
        if not {target.rstrip("#/"), _stem(target)} & supplied:
            raise OntologyError(
                f"{path.name} imports <{target}>, which is not a local file, and kdplan fetches "
                f"nothing. Save a copy and pass it too: load_ontology({path.name!r}, 'copy.owl')."
            )
    return _without_folders(files)


def with_legal_iris(triples: list[Triple]) -> list[Triple]:
    """Escape spaces and the like, or HermiT and annotations would name other terms."""
    names = {node for triple in triples for node in triple if isinstance(node, str)}
    new: dict[Any, Any] = {name: legal for name in names if (legal := escaped(name)) != name}
    if not new:
        return triples
    return [(new.get(s, s), new.get(p, p), new.get(o, o)) for s, p, o in triples]


def _local_file(iri: str) -> Path | None:
    """Return the file that an IRI names, unless it is on a host or on a network share."""
    found = re.match(r"(?i)file:(?://)?(/[^?#]*)", iri)
    place = url2pathname(found[1]) if found else ""
    is_here = not re.match(r"[/\\]{2}", place) and os.path.isfile(place)
    return Path(place).resolve() if is_here else None


def _without_folders(files: dict[Document, list[Triple]]) -> dict[Document, list[Triple]]:
    """Rename the IRIs that came to start with a local path, which would go into every annotation.

    Each keeps its path from the folder that the files share, so they still refer to each other.
    """

    def is_local(node: Node) -> bool:
        return isinstance(node, str) and node.startswith("file:///")

    local = [
        path
        for path, triples in files.items()
        if isinstance(path, Path) and any(is_local(triple[0]) for triple in triples)
    ]
    if not local:
        return files
    root = posixpath.commonpath([urlsplit(path.absolute().parent.as_uri()).path for path in local])

    def renamed(node: Any) -> Any:
        if not is_local(node):
            return node
        place, mark, name = node.removeprefix("file://").partition("#")
        return f"{_LOCAL}{posixpath.relpath(place, root)}{mark}{name}"

    return {
        path: [(renamed(s), renamed(p), renamed(o)) for s, p, o in triples]
        for path, triples in files.items()
    }


def without_copies(
    files: dict[Document, list[Triple]], installed: Collection[Document]
) -> dict[Document, list[Triple]]:
    """Leave out each installed file that another stands in for, by naming the same ontology."""
    named = {
        path: {s for s, predicate, thing in triples if (predicate, thing) == _HEADER}
        for path, triples in files.items()
    }
    others = {iri for path in files if path not in installed for iri in named[path]}
    return {path: files[path] for path in files if not (path in installed and named[path] & others)}


def _stem(iri: str) -> str:
    return Path(re.sub(r"(?s)^\w+:(//[^/]*)?|[?#].*", "", iri)).stem


def _names_of(path: Document, triples: list[Triple]) -> Iterator[str]:
    """Yield the names that a file answers to: its IRIs, and the name it was saved under."""
    yield Path(path.name).stem
    for subject, predicate, thing in triples:
        if (predicate, thing) == _HEADER:
            yield subject.rstrip("#/")
        elif predicate == OWL + "versionIRI" and isinstance(thing, str):
            yield thing.rstrip("#/")


def read_file(path: Document, scope: str = "", content: bytes | None = None) -> list[Triple]:
    """Read one file; `scope` keeps its blank nodes apart from those of other files."""
    content = (content or read_bytes(path)).removeprefix(b"\xef\xbb\xbf")

    def node(term: object) -> Node:
        if isinstance(term, ox.NamedNode):
            return term.value
        if isinstance(term, ox.BlankNode):
            return f"_:f{scope}x{term.value}"
        if isinstance(term, ox.Literal):
            return Literal(term.value, term.datatype.value)
        raise SyntaxError("quoted triples are not OWL")

    try:
        content, syntax = _as_rdf(content)
        # Published RDF/XML often has names that are not strictly IRIs, such as ones with spaces.
        quads = ox.parse(
            content,
            syntax,
            base_iri=path.absolute().as_uri() if isinstance(path, Path) else None,
            lenient=syntax != ox.RdfFormat.TURTLE,
        )
        triples = [(str(node(q.subject)), q.predicate.value, node(q.object)) for q in quads]
    except (SyntaxError, ValueError) as error:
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


def _as_rdf(content: bytes) -> tuple[bytes, ox.RdfFormat]:
    # The suffix .owl is used for every syntax, so the content decides.
    start = content[:10_000].lstrip()
    if re.match(rb"\{|\[\s*\{", start):
        check_json(content)
        return content, ox.RdfFormat.JSON_LD
    if not re.match(rb"<[?!]|<[\w:]+\s+[\w:]+\s*=", start):
        check_turtle(content)
        return content, ox.RdfFormat.TURTLE  # N-Triples is a subset.
    if checked_root(content) == OWL + " Ontology":
        return to_ntriples(owl_xml_triples(content)), ox.RdfFormat.N_TRIPLES
    return content, ox.RdfFormat.RDF_XML


def to_ntriples(triples: Sequence[Triple]) -> bytes:
    """Write triples as N-Triples."""

    def term(node: Node) -> str:
        if isinstance(node, Literal):
            return str(ox.Literal(node.text)) + (
                f"^^{term(node.datatype)}" if node.datatype else ""
            )
        if node.startswith("_:"):
            return "_:" + re.sub(r"[^A-Za-z0-9]", lambda m: f"u{ord(m[0])}u", node[2:])
        return f"<{escaped(node)}>"

    return "".join(f"{term(s)} {term(p)} {term(o)} .\n" for s, p, o in triples).encode()
