"""Which plug-ins' ontologies join the bundled one: those that load, and only add to it."""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from kdplan.errors import KdplanError, OntologyError
from kdplan.expressions import KD, local_name
from kdplan.knowledge import Catalogue
from kdplan.ontology import store
from kdplan.ontology.sources import Installed, digest
from kdplan.plugins import Entry

Files = tuple[Path, ...]
Classify = Callable[[Files], Catalogue]  # Gives the catalogue of the bundled files and these.


def admit(entries: Sequence[Entry], classify: Classify) -> tuple[Catalogue, Installed]:
    """Return the catalogue with the sound plug-ins in it, and which those are."""
    offered, faults = dict[Entry, Files](), list[tuple[str, str]]()
    for entry in entries:
        try:
            digest(files := entry.ontology_files())  # Shows that they can be read.
            offered[entry] = files
        except OntologyError as error:
            faults.append((entry.name, str(entry.fault(str(error)))))
        except KdplanError as error:
            faults.append((entry.name, str(error)))
    causes, catalogue = (
        _sorted_out(offered, classify) if any(offered.values()) else ({}, classify(()))
    )
    faults += [(e.name, str(e.fault(causes[e.target]))) for e in offered if e.target in causes]
    return catalogue, Installed(_files(offered, causes), tuple(faults))


def _files(offered: dict[Entry, Files], causes: dict[str, str]) -> Files:
    return tuple(sorted({file for e in offered if e.target not in causes for file in offered[e]}))


def _sorted_out(
    offered: dict[Entry, Files], classify: Classify
) -> tuple[dict[str, str], Catalogue]:
    """Return the causes of faults by entry, and the catalogue of the other entries.

    The causes are cached, or a broken plug-in would slow every start.
    """
    limit = os.environ.get("KDPLAN_REASONER_SECONDS")
    path = store.cache_path(store.key(_files(offered, {}), list(offered), store.FORMAT, limit))
    with suppress(OSError, ValueError, TypeError, KdplanError):  # What loaded once may not now.
        causes = dict(json.loads(path.read_bytes()))
        return causes, classify(_files(offered, causes))
    from kdplan.ontology.hermit import ReasonerError

    errors = _errors(offered, classify)
    causes = {target: str(error) for target, error in errors.items()}
    if not any(isinstance(error, ReasonerError) for error in errors.values()):
        store.write_cache(path, json.dumps(causes))
    return causes, classify(_files(offered, causes))


def _errors(offered: dict[Entry, Files], classify: Classify) -> dict[str, KdplanError]:
    """Add one plug-in at a time. One that fails is tried again, for it may build on a later one."""
    admitted: Files = ()
    waiting = list(offered)
    while True:
        errors = {}
        for entry in waiting:
            together = tuple(sorted({*admitted, *offered[entry]}))
            try:
                _check(offered[entry], together, classify)
                admitted = together
            except KdplanError as error:
                errors[entry.target] = error
        if len(errors) in (0, len(waiting)):
            return errors
        waiting = [entry for entry in waiting if entry.target in errors]


def _check(own: Files, together: Files, classify: Classify) -> None:
    for cause in _overreach(own, classify(()), classify(together)):
        raise OntologyError(cause)


def _overreach(own: Files, bundle: Catalogue, merged: Catalogue) -> Iterator[str]:
    """Yield the ways in which a plug-in would change tasks that do not concern it."""
    from kdplan.ontology.files import read_file
    from kdplan.ontology.triples import TYPE, is_built_in

    known = {term.iri for term in bundle.terms}
    for file in own:
        for subject, predicate, thing in read_file(file):
            declares = predicate == TYPE and is_built_in(str(thing))  # As Protégé repeats them.
            if subject.startswith(KD) and not declares:
                yield (
                    f"{file.name} makes a statement about kd:{local_name(subject)}. A plug-in may "
                    "describe only terms in a namespace of its own."
                )
    taken = {term.name for term in bundle.terms}
    for term in merged.terms:
        if term.iri not in known and term.name in taken:
            yield f"<{term.iri}> has the name of kd:{term.name}, and needs another."
    kept = {algorithm.iri for algorithm in merged.algorithms}
    for algorithm in bundle.algorithms:
        if algorithm.iri not in kept:
            yield (
                f"a subclass would turn kd:{algorithm.name} into a family, which no step can use. "
                "It must derive from that algorithm's families instead."
            )
    for algorithm in merged.algorithms:
        if algorithm.iri not in known and not algorithm.inputs:
            yield f"{algorithm.name} has no input, so it would enter every task. It needs one."
