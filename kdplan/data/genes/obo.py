"""Ontologies in the OBO format, such as the Gene Ontology."""

import re
from os import PathLike
from typing import Any

import pandas as pd

from kdplan.data import files
from kdplan.data.cells import count, quote
from kdplan.data.genes.values import TermGraph
from kdplan.errors import DataError

# Real files bend the grammar in definitions, synonyms and dates. Nothing here needs those, so
# they are blanked before parsing, which keeps the line numbers.
_USED = "id|name|namespace|is_a|relationship|alt_id|is_obsolete|replaced_by"
_UNUSED = re.compile(rf"(?m)^[ \t]*(?:!|(?!(?:{_USED}):)[\w-]+:).*")
_PART_OF = ("part_of", "BFO:0000050")

_Clauses = dict[str, list[str]]


def read_obo(source: str | PathLike[str], *, encoding: str | None = None) -> TermGraph:
    """Return the terms of an OBO file, gzipped or not, with their is_a and part_of links.

    Obsolete terms are left out. Imports are not followed.
    """
    path = files.local_path(source)
    stanzas = _parse(files.read_text(path, encoding), path.name)
    live = {
        term: tags for term, tags in stanzas.items() if "true" not in tags.get("is_obsolete", ())
    }
    if not live:
        raise DataError(f"{path.name} defines no term. An OBO file has a [Term] stanza for each.")
    renamed = _renamed(stanzas, live)
    links = [(t, how, renamed.get(to, to)) for t, tags in live.items() for how, to in _links(tags)]
    notes = []
    if unknown := sorted({parent for _, _, parent in links} - live.keys()):
        notes.append(
            f"{path.name} links to {count(len(unknown), 'term')} that it does not define, such as "
            f"{quote(unknown, 3)}. Those links are left out. Check that the file is complete."
        )
    rows = [(tags.get("name", [t])[0], tags.get("namespace", [""])[0]) for t, tags in live.items()]
    kept = [link for link in links if link[2] in live]
    return TermGraph(
        terms=pd.DataFrame(rows, list(live), ["name", "namespace"], dtype="str"),
        links=pd.DataFrame(kept, columns=["term", "relation", "parent"], dtype="str"),
        renamed=renamed,
        notes=tuple(notes),
        name=path.name,
    )


def _parse(text: str, name: str) -> dict[str, _Clauses]:
    """Return the values of each term's tags. Stanzas with one id are merged, as OBO says."""
    import fastobo  # Here, so that other data does not pay for it.

    try:
        frames: Any = fastobo.loads(_UNUSED.sub("", re.sub(r"\r\n?", "\n", text)) + "\n", threads=1)
    except SyntaxError as error:
        raise DataError(
            f"Line {error.lineno or 1:,} of {name} is not valid OBO "
            f"({quote([(error.text or '').rstrip('␊')])}). The file may be truncated or in another "
            "format. Correct the line, or download the ontology's .obo file again."
        ) from error
    stanzas: dict[str, _Clauses] = {}
    for frame in frames:
        if isinstance(frame, fastobo.term.TermFrame):
            tags = stanzas.setdefault(str(frame.id), {})
            for clause in frame:
                tags.setdefault(clause.raw_tag(), []).append(clause.raw_value().strip())
    return stanzas


def _links(tags: _Clauses) -> list[tuple[str, str]]:
    """Other relations, such as regulates and has_part, do not pass annotations on."""
    related = (text.partition(" ") for text in tags.get("relationship", ()))
    wholes = [("part_of", whole) for relation, _, whole in related if relation in _PART_OF]
    return [("is_a", parent) for parent in tags.get("is_a", ())] + wholes


def _renamed(stanzas: dict[str, _Clauses], live: dict[str, _Clauses]) -> dict[str, str]:
    renamed: dict[str, str] = {}
    for term, tags in stanzas.items():
        heirs = [term] if term in live else tags.get("replaced_by", [])
        if len(heirs) == 1 and heirs[0] in live:
            renamed |= {old: heirs[0] for old in (term, *tags.get("alt_id", ())) if old not in live}
    return renamed
