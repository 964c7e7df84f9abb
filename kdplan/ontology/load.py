"""Loading ontologies: from the shipped classification, from the cache, or from the files."""

import hashlib
import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from kdplan.errors import OntologyError
from kdplan.expressions import Expression
from kdplan.knowledge import Catalogue
from kdplan.ontology import store
from kdplan.ontology.ontology import Ontology
from kdplan.ontology.sources import BUNDLE, bundled_files, digest

CLASSIFIED = BUNDLE / "classified.json"


def load_ontology(*paths: str | os.PathLike[str]) -> Ontology:
    """Load the bundled ontology together with your own files.

    The files may be Turtle, RDF/XML, OWL/XML, N-Triples or JSON-LD. Nothing is fetched and no code
    is run. Java is needed only where the files need the reasoner, and the result is cached.

    >>> load_ontology().algorithm("Apriori").iri
    'urn:kdplan:kd#Apriori'
    """
    for path in paths:
        if not isinstance(path, str | os.PathLike) or "://" in str(path):
            raise OntologyError(
                f"Cannot load {path!r}: give each ontology as the path of a local file. "
                "kdplan fetches nothing."
            )
    files = tuple(dict.fromkeys(Path(path).expanduser().resolve() for path in paths))
    return Ontology(_catalogue(files, ()), files) if files else _bundled()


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


def _catalogue(files: tuple[Path, ...], extra: Sequence[Expression]) -> Catalogue:
    paths = list(dict.fromkeys([*bundled_files(), *files]))
    # Relative names and imports make a file's meaning depend on its place too.
    key = hashlib.sha256(repr((digest(paths), list(map(str, files)), extra)).encode()).hexdigest()
    if cached := store.read(store.cache_path(key), key):
        return cached
    from kdplan.ontology.classification import classify
    from kdplan.ontology.told import Told

    told = Told(paths)
    catalogue = classify(told, _bundled().catalogue if files else None, extra)
    imports = [path for path in told.files if path not in paths]
    store.write_cache(store.cache_path(key), store.dumps(catalogue, key, imports))
    return catalogue
