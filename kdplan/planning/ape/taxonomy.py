"""An APE taxonomy: the asserted hierarchy of named classes, and data types over its dimensions."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeAlias

from kdplan.errors import TaskError, suggest
from kdplan.expressions import KD, Compound, Expression, all_of, any_of, has_value, local_name
from kdplan.knowledge import Facet
from kdplan.ontology.files import read_file, with_legal_iris
from kdplan.ontology.triples import (
    OWL,
    SUBCLASS,
    TYPE,
    Graph,
    escaped,
    inverted,
    is_blank,
    lineage,
    reachable,
)
from kdplan.shapes import listed

LABEL = "urn:kdplan:ape#APE_label"

# For each dimension that is stated, the classes of which any one will do.
DataType: TypeAlias = dict[str, list[str]]


class UnknownName(TaskError):
    """A name that the taxonomy does not have."""


class Taxonomy:
    def __init__(self, path: Path, prefix: str, dimensions: Iterable[str]) -> None:
        graph = Graph(with_legal_iris(read_file(path)))
        self._prefix, self._iris = prefix, dict[str, str]()
        self._parents: dict[str, list[str]] = {}
        for subject, facts in graph.about.items():
            if not is_blank(subject) and (
                SUBCLASS in facts or OWL + "Class" in facts.get(TYPE, ())
            ):
                supers = facts.get(SUBCLASS, [])
                lists = [h for node in supers for h in graph.objects(node, OWL + "intersectionOf")]
                supers = [*supers, *(item for head in lists for item in graph.items(head))]
                self._parents[subject] = [
                    s for s in supers if isinstance(s, str) and not is_blank(s)
                ]
        self._children = inverted(self._parents)
        self._ancestors: dict[str, list[str]] = {}
        try:
            self.dimensions = [self.known(name) for name in dimensions]
        except UnknownName as error:
            raise TaskError(f"dataDimensionsTaxonomyRoots: {error}{self.hint(error)}") from None

    def iri(self, name: str) -> str:
        if name not in self._iris:
            self._iris[name] = escaped(name if name.startswith("http") else self._prefix + name)
        return self._iris[name]

    def known(self, name: str) -> str:
        iri = self.iri(name)
        if iri not in self._parents and iri not in self._children:
            raise UnknownName(f"The taxonomy has no class {name}.")
        return iri

    def hint(self, error: UnknownName) -> str:
        name = local_name(str(error).split()[-1].rstrip("."))
        return suggest(name, map(local_name, self._parents)) or " Check ontologyPrefixIRI."

    def ancestors(self, iri: str) -> list[str]:
        """Return a class and all above it."""
        if iri not in self._ancestors:
            self._ancestors[iri] = lineage(iri, self._parents)
        return self._ancestors[iri]

    def below(self, iri: str, leaves: bool) -> list[str]:
        """Return a class and all under it, or just the leaves among them."""
        classes = sorted(reachable([iri], self._children))
        return [c for c in classes if not (leaves and c in self._children)] or [iri]

    def data_type(self, entry: dict[str, Any]) -> DataType:
        stated: DataType = {}
        for key, names in entry.items():
            if key == local_name(LABEL):
                stated[LABEL] = [escaped(f"{LABEL}/{name}") for name in listed(names)]
                continue
            if (dimension := self.iri(key)) not in self.dimensions:
                raise UnknownName(f"The taxonomy has no data dimension {key}.")
            stated[dimension] = [self.known(name) for name in listed(names)]
            for iri in stated[dimension]:
                if dimension not in self.ancestors(iri):
                    raise UnknownName(f"The dimension {key} has no class {local_name(iri)}.")
        return {dimension: classes for dimension, classes in stated.items() if classes}


class Types:
    """Data types as class expressions, with each dimension a facet.

    Classes that no port, goal or constraint can tell apart share one value, which keeps the
    choices for a loosely typed output few.
    """

    def __init__(self, taxonomy: Taxonomy, tested: Iterable[DataType], strict: bool) -> None:
        self._taxonomy, self._strict = taxonomy, strict
        self._tested = {iri for kind in tested for classes in kind.values() for iri in classes}
        self._choices: dict[str, list[str]] = {}
        self._values: dict[str, set[str]] = {d: set() for d in (*taxonomy.dimensions, LABEL)}

    @staticmethod
    def test(kind: DataType) -> Expression:
        """Return what a port of this type accepts."""
        return all_of(Compound("some", (any_of(classes),), d) for d, classes in kind.items())

    def statement(self, kind: DataType) -> Expression:
        """Return what an object declared with this type may become."""
        parts: list[Expression] = [KD + "Knowledge"]
        for dimension, known in self._values.items():
            values = kind.get(dimension, [])
            if dimension != LABEL and not (self._strict and values):
                values = [value for iri in values or [dimension] for value in self._under(iri)]
            if values:
                known.update(values)
                parts.append(has_value(dimension, *values))
        return all_of(parts)

    def _under(self, iri: str) -> list[str]:
        if iri not in self._choices:
            classes = self._taxonomy.below(iri, leaves=not self._strict)
            kinds = {
                frozenset(self._tested.intersection(self._taxonomy.ancestors(c))): c
                for c in classes
            }
            self._choices[iri] = list(kinds.values())
        return self._choices[iri]

    def facets(self) -> tuple[Facet, ...]:
        return tuple(Facet(d, tuple(sorted(values))) for d, values in self._values.items())

    def members(self) -> dict[str, tuple[str, ...]]:
        members: dict[str, list[str]] = {}
        for value in sorted(set().union(*self._values.values())):
            for iri in self._taxonomy.ancestors(value):
                members.setdefault(iri, []).append(value)
        return {iri: tuple(values) for iri, values in members.items()}
