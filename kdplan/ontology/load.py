"""Loading ontologies: from the shipped classification, from the cache, or from the files."""

import hashlib
import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Protocol, runtime_checkable

from kdplan.errors import OntologyError
from kdplan.expressions import Expression
from kdplan.knowledge import Catalogue
from kdplan.ontology import store
from kdplan.ontology.ontology import Ontology
from kdplan.ontology.sources import BUNDLE, Document, Text, bundled_files, digest

CLASSIFIED = BUNDLE / "classified.json"


@runtime_checkable
class Declared(Protocol):
    """Code that `kdplan.algorithm` has described."""

    turtle: str


def load_ontology(*sources: str | os.PathLike[str] | Declared) -> Ontology:
    """Load the bundled ontology together with your own files and declared algorithms.

    The files may be Turtle, RDF/XML, OWL/XML, N-Triples or JSON-LD. Nothing is fetched and no code
    is run. Java is needed only where the files need the reasoner, and the result is cached.

    >>> load_ontology().algorithm("Apriori").iri
    'urn:kdplan:kd#Apriori'
    """
    files = tuple(dict.fromkeys(map(_document, sources)))
    return Ontology(_catalogue(files, ()), files) if files else _bundled()


def _document(source: object) -> Document:
    if isinstance(source, Declared):
        return Text(getattr(source, "__name__", type(source).__name__), source.turtle)
    if not isinstance(source, str | os.PathLike) or "://" in str(source):
        raise OntologyError(
            f"Cannot load {source!r}: give each ontology as the path of a local file, or as code "
            "declared with kdplan.algorithm. kdplan fetches nothing."
        )
    return Path(source).expanduser().resolve()


def settle(
    ontology: Ontology, given: Sequence[Expression], tested: Sequence[Expression]
) -> Ontology:
    """Return the ontology, classified again if a task brings restrictions that are new to it."""
    logic = ontology.logic
    extra = [part for kind in given for part in logic.unsettled(kind, asserted=True)]
    extra += [part for kind in tested for part in logic.unsettled(kind, asserted=False)]
    if not extra:
        return ontology
    known = sorted({*extra, *ontology.catalogue.classified}, key=repr)
    return Ontology(_catalogue(ontology.files, known), ontology.files)


@cache
def _bundled() -> Ontology:
    return Ontology(store.read(CLASSIFIED, digest(bundled_files())) or _catalogue((), ()))


def _catalogue(files: tuple[Document, ...], extra: Sequence[Expression]) -> Catalogue:
    paths = list(dict.fromkeys([*bundled_files(), *files]))
    # Relative names and imports make a file's meaning depend on its place too.
    key = hashlib.sha256(repr((digest(paths), list(map(str, files)), extra)).encode()).hexdigest()
    if cached := store.read(store.cache_path(key), key):
        return cached
    from kdplan.ontology.classification import classify
    from kdplan.ontology.told import Told

    told = Told(paths)
    catalogue = classify(told, _bundled().catalogue if files else None, extra)
    imports = [path for path in told.files if isinstance(path, Path) and path not in paths]
    store.write_cache(store.cache_path(key), store.dumps(catalogue, key, imports))
    return catalogue
