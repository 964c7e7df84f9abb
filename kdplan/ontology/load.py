"""Loading ontologies: from the shipped classification, from the cache, or from the files."""

import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Protocol, runtime_checkable

from kdplan import plugins
from kdplan.errors import OntologyError, TaskError
from kdplan.expressions import Expression
from kdplan.knowledge import Catalogue
from kdplan.ontology import store
from kdplan.ontology.admission import admit
from kdplan.ontology.ontology import Ontology
from kdplan.ontology.sources import BUNDLE, Document, Text, bundled_files, digest

CLASSIFIED = BUNDLE / "classified.json"


@runtime_checkable
class Declared(Protocol):
    """Code that `kdplan.algorithm` has described."""

    turtle: str


def load_ontology(*sources: str | os.PathLike[str] | Declared) -> Ontology:
    """Load the bundled ontology and those of plug-ins, with your files and declared algorithms.

    The files may be Turtle, RDF/XML, OWL/XML, N-Triples or JSON-LD. Nothing is fetched and no code
    is run. Java is needed only where the files need the reasoner, and the result is cached.

    >>> load_ontology().algorithm("Apriori").iri
    'urn:kdplan:kd#Apriori'
    """
    files = tuple(dict.fromkeys(map(_document, sources)))
    base = _installed(plugins.installed())
    return _extended(base, files, ()) if files else base


def or_bundled(ontology: object) -> Ontology:
    """Return the ontology that a user passed, or the default one for None."""
    if not isinstance(ontology, Ontology | None):
        raise TaskError(f"ontology={ontology!r} is not loaded. Pass kdplan.load_ontology(path).")
    return ontology or load_ontology()


def _document(source: object) -> Document:
    if isinstance(source, Declared):
        return Text(getattr(source, "__name__", type(source).__name__), source.turtle)
    if not isinstance(source, str | os.PathLike) or "://" in str(source):
        raise OntologyError(
            f"Cannot load {source!r}: give each ontology as the path of a local file, or as code "
            "declared with kdplan.algorithm. kdplan fetches nothing."
        )
    if "\0" in str(source):
        raise OntologyError(f"Cannot open {source!r}: no path holds a null character. Correct it.")
    return Path(os.path.realpath(os.path.expanduser(source)))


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
    return _extended(ontology, ontology.files, known)


def _extended(base: Ontology, files: tuple[Document, ...], extra: Sequence[Expression]) -> Ontology:
    return Ontology(_catalogue(base.plugins.files, files, extra), files, base.plugins)


@cache
def _installed(entries: tuple[plugins.Entry, ...]) -> Ontology:
    catalogue, admitted = admit(entries, _catalogue)
    return Ontology(catalogue, plugins=admitted)


@cache
def _bundled() -> Catalogue:
    return store.read(CLASSIFIED, digest(bundled_files())) or _cached((), (), ())


def _catalogue(
    installed: tuple[Path, ...], files: tuple[Document, ...] = (), extra: Sequence[Expression] = ()
) -> Catalogue:
    return _cached(installed, files, extra) if installed or files or extra else _bundled()


def _cached(
    installed: tuple[Path, ...], files: tuple[Document, ...], extra: Sequence[Expression]
) -> Catalogue:
    key = store.key([*installed, *files], len(installed), extra)
    if cached := store.read(store.cache_path(key), key):
        return cached
    from kdplan.ontology.classification import classify
    from kdplan.ontology.told import Told

    told = Told(files, installed)
    # What was inferred from a plug-in's file need not hold for a copy that stands in for it.
    settled = installed if files and told.files.keys() >= set(installed) else ()
    catalogue = classify(told, _catalogue(settled) if installed or files else None, extra, settled)
    named = {*bundled_files(), *installed, *files}
    imports = [path for path in told.files if isinstance(path, Path) and path not in named]
    store.write_cache(store.cache_path(key), store.dumps(catalogue, key, imports))
    return catalogue
