"""Individuals that are annotated in RDF or OWL, some of which are examples."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from os import PathLike
from os.path import isdir
from pathlib import Path
from typing import Any

import pandas as pd

from kdplan.data.cells import count, quote
from kdplan.data.files import local_path, read_bytes, read_text
from kdplan.data.logic.examples import AboutExamples, LogicSchema, labelled, unlabelled
from kdplan.data.logic.owl import KnowledgeBase, constant, related_properties
from kdplan.data.logic.terms import ANY, Mode
from kdplan.data.logic.theory import Theory
from kdplan.errors import DataError, OntologyError, suggest
from kdplan.ontology.files import read_file
from kdplan.ontology.triples import Graph, Literal, Triple, is_blank
from kdplan.shapes import listed

_LISTS = {"pos.txt": True, "neg.txt": False}


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class SemanticDataset(AboutExamples):
    """An ontology, annotations in its terms, and the examples. No annotation holds a label."""

    base: KnowledgeBase
    schema: LogicSchema = field(default_factory=partial(LogicSchema, "SemanticDataset"))

    def __repr__(self) -> str:
        facts = count(sum(map(len, self.base.facts.values())), "annotation")
        return f"<SemanticDataset {self.name}: {count(len(self), 'example')}, {facts}>"

    def to_prolog(self) -> str:
        """Return what the four converters make, as one Prolog program."""
        base = self.base
        about: dict[str, Any] = {"head": self.head, "examples": self.examples, "names": self.names}
        return Theory(facts=base.facts, rules=base.rules, modes=base.modes, **about).to_prolog()


def read_rdf(paths: Sequence[Path], target: Any, examples: Any) -> SemanticDataset:
    """Return the individuals in some files, labelled by a property, a mapping or two lists."""
    triples = [triple for i, path in enumerate(paths) for triple in _triples(path, str(i))]
    names, notes = _short_names(triples), list[str]()
    name, pairs = "positive", None
    if isinstance(target, Mapping | pd.Series):
        name = str(getattr(target, "name", None) or "label")
        given = {key: label for key, label in target.items() if not pd.isna(label)}
        if len(given) < len(target):
            notes.append(f"Left out {count(len(target) - len(given), 'example')} with no label.")
        pairs = [(key, label) for key, label in target.items() if key in given]
    elif isinstance(target, str) and (found := _property(target, triples)):
        name = names[found]
        pairs = [(s, _label(o, names)) for s, p, o in triples if p == found]
        hidden = related_properties(Graph(triples), found)
        if others := sorted({names[p] for _, p, _ in triples if p in hidden} - {name}):
            notes.append(f"Left out {quote(others)}, which would give the target away.")
        triples = [triple for triple in triples if triple[1] not in hidden]
    elif examples is None and target is not None:
        pairs = _from_lists(target, sorted({names[p] for _, p, _ in triples}))
    elif examples is None:
        raise DataError(
            "Say which individuals are the examples. Pass as target a property, a mapping from "
            "individual to label, or a folder with pos.txt and neg.txt; or, to predict, pass as "
            "examples a class or a list of individuals."
        )
    base = KnowledgeBase(Graph(triples))
    names |= {closure: f"{names[link]}*" for closure, link in base.closures.items()}
    if examples is not None:
        wanted = _members(examples, base, names) if isinstance(examples, str) else examples
        table = unlabelled(_individuals(wanted, names))
    else:
        assert pairs is not None
        keys = _individuals([key for key, _ in pairs], names)
        table = labelled(zip(keys, (label for _, label in pairs), strict=True), name)
    return SemanticDataset(
        base=base,
        examples=table,
        head=Mode(name, "+", (ANY,)),
        names=names,
        notes=(*notes, *base.notes),
    )


def _triples(path: Path, scope: str) -> list[Triple]:
    try:
        triples = read_file(path, scope, read_bytes(path))
    except OntologyError as error:
        raise DataError(str(error)) from error
    blanks: dict[str, str] = {}

    def steady(node: Any) -> Any:
        """The parser names blank nodes at random."""
        return blanks.setdefault(node, f"_:f{scope}b{len(blanks)}") if is_blank(node) else node

    return [(steady(subject), predicate, steady(thing)) for subject, predicate, thing in triples]


def _short_names(triples: list[Triple]) -> dict[str, str]:
    """Name each IRI by its last part, unless another IRI ends in the same way."""
    iris = dict.fromkeys(node for triple in triples for node in triple if isinstance(node, str))
    ends = {iri: iri if is_blank(iri) else re.split("[#/:]", iri)[-1] for iri in iris}
    uses = Counter(ends.values())
    return {iri: end if end and uses[end] == 1 else iri for iri, end in ends.items()}


def _answering(name: str, iris: Iterable[str]) -> list[str]:
    return [
        iri for iri in iris if iri == name or iri.endswith((f"#{name}", f"/{name}", f":{name}"))
    ]


def _property(name: str, triples: list[Triple]) -> str | None:
    found = _answering(name, dict.fromkeys(predicate for _, predicate, _ in triples))
    if len(found) > 1:
        raise DataError(f"{name!r} may be any of {', '.join(found)}. Give the full IRI.")
    return next(iter(found), None)


def _label(node: Any, names: Mapping[str, str]) -> Any:
    return constant(node) if isinstance(node, Literal) else names[node]


def _from_lists(folder: Any, properties: list[str]) -> list[tuple[str, bool]]:
    if not (isinstance(folder, str | PathLike) and isdir(local_path(folder))):
        shown = str(folder)[:80]
        raise DataError(
            f"The target {shown!r} is not a property that is in use, a mapping from individual to "
            f"label, or a folder with pos.txt and neg.txt.{suggest(shown, properties)}"
        )
    return [
        (line.strip().strip('<>"'), label)
        for file, label in _LISTS.items()
        for line in read_text(local_path(folder) / file, None).splitlines()
        if line.strip() and not line.startswith("#")
    ]


def _members(kind: str, base: KnowledgeBase, names: Mapping[str, str]) -> list[str]:
    index = base.facts.index(base.rules)
    classes = [name for name, arity in index.relations if arity == 1]
    if len(found := _answering(kind, classes)) != 1:
        raise DataError(
            f"{kind!r} does not name one class with members."
            f"{suggest(kind, (names[c] for c in classes))} Give its IRI, or a list of individuals."
        )
    members = (index.constants[code] for code in index.relations[found[0], 1].rows[:, 0])
    return sorted(each for each in members if each in names)  # A range takes in literals too.


def _individuals(wanted: Any, names: Mapping[str, str]) -> list[tuple[str]]:
    iris = {short: iri for iri, short in names.items()} | {iri: iri for iri in names}
    texts = [str(each) for each in listed(wanted)]
    if absent := [text for text in texts if text not in iris]:
        ending = re.split("[#/:]", absent[0])[-1]
        near = f" It has {' and '.join(found[:3])}." if (found := _answering(ending, names)) else ""
        raise DataError(
            f"The ontology lacks {count(len(absent), 'example')}: {quote(absent)}.{near} Correct "
            "the names, or pass the file that describes them too."
        )
    return [(iris[text],) for text in texts]
