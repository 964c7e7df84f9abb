"""Catalogues as JSON: the classified bundle, and the cache of users' classified files."""

import hashlib
import json
import os
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from kdplan.expressions import Compound, Expression
from kdplan.knowledge import Algorithm, Axiom, Catalogue, Facet, Parameter, Port, Term
from kdplan.ontology.sources import Document, bundled_files, digest

# Raise this whenever the same files would give another catalogue, so that caches are rebuilt.
FORMAT = 1


def dumps(catalogue: Catalogue, key: str, imports: list[Path]) -> str:
    """Write a catalogue, one entry to a line so that the bundled one has readable diffs."""
    sections = {
        "source": [FORMAT, key, [str(path) for path in imports], digest(imports)],
        "algorithms": [
            [a.iri, a.name, a.inputs, a.outputs, a.families, a.parameters, a.traits]
            for a in catalogue.algorithms
        ],
        "facets": catalogue.facets,
        "axioms": catalogue.axioms,
        "terms": catalogue.terms,
        "members": catalogue.members.items(),
        "classified": catalogue.classified,
        "methods": catalogue.methods.items(),
        "edge_costs": catalogue.edge_costs,
    }
    blocks = (
        f'"{name}": [\n' + ",\n".join(map(json.dumps, entries)) + "\n]"  # type: ignore[call-overload]
        for name, entries in sections.items()
    )
    return "{\n" + ",\n".join(blocks) + "\n}\n"


def read(path: Path, key: str) -> Catalogue | None:
    """Return the catalogue stored for this key; None if it is absent, stale or damaged."""
    with suppress(Exception):  # Whatever is wrong with a cache, the remedy is to rebuild it.
        stored = json.loads(path.read_bytes())
        version, stored_key, imports, imports_digest = stored["source"]
        if (version, stored_key, imports_digest) == (FORMAT, key, digest(map(Path, imports))):
            return _catalogue(stored)
    return None


def key(files: Sequence[Document], *more: object) -> str:
    """Name what is made from the bundled files, these files and some values."""
    # Relative names and imports make a file's meaning depend on its place too.
    facts = digest([*bundled_files(), *files]), list(map(str, files)), more
    return hashlib.sha256(repr(facts).encode()).hexdigest()


def cache_path(key: str) -> Path:
    from platformdirs import user_cache_path

    return Path(os.environ.get("KDPLAN_CACHE") or user_cache_path("kdplan"), f"{key}.json")


def write_cache(path: Path, text: str) -> None:
    with suppress(OSError):  # A home that cannot be written costs time, not results.
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            draft = Path(folder, path.name)
            draft.write_text(text, encoding="utf-8")
            draft.replace(path)


def _expression(stored: Any) -> Expression:
    if isinstance(stored, str):
        return stored
    return Compound(stored[0], tuple(map(_expression, stored[1])), stored[2], stored[3])


def _frozen(stored: Any) -> Any:
    return tuple(map(_frozen, stored)) if isinstance(stored, list) else stored


def _catalogue(stored: dict[str, Any]) -> Catalogue:
    def ports(entries: list[Any]) -> tuple[Port, ...]:
        return tuple([Port(role, _expression(kind), *rest) for role, kind, *rest in entries])

    algorithms = (
        Algorithm(
            iri=iri,
            name=name,
            inputs=ports(inputs),
            outputs=ports(outputs),
            families=tuple(families),
            parameters=tuple([Parameter(*_frozen(entry)) for entry in parameters]),
            traits=_frozen(traits),
        )
        for iri, name, inputs, outputs, families, parameters, traits in stored["algorithms"]
    )
    return Catalogue(
        algorithms=tuple(algorithms),
        facets=tuple(Facet(*_frozen(entry)) for entry in stored["facets"]),
        axioms=tuple(Axiom(_expression(a), _expression(b), d) for a, b, d in stored["axioms"]),
        terms=tuple(Term(*entry) for entry in stored["terms"]),
        members=dict(_frozen(stored["members"])),
        classified=tuple(map(_expression, stored["classified"])),
        methods=dict(_frozen(stored["methods"])),
        edge_costs=_frozen(stored["edge_costs"]),
    )
