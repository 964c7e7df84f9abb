"""Names for PDDL, and the objects and types that stand for states."""

import re
import unicodedata
from collections.abc import Hashable, Iterable, Iterator
from urllib.parse import unquote

from kdplan.expressions import THING, Expression, conjuncts, to_manchester
from kdplan.knowledge import Description
from kdplan.ontology.masks import members
from kdplan.planning.graph import Graph
from kdplan.planning.moves import Move

_RESERVED = """and or not imply when exists forall either object number define domain problem
increase decrease assign minimize maximize total-cost total-time at over start end all always
sometime within preference duration condition effect observe oneof unknown available achieved
different counts-as goal no-goal"""
_DEEPEST_TYPE = 30
_FILLER_WORDS = {"and", "some", "only", "value"}


class Names:
    """Valid PDDL identifiers that stay distinct when case is ignored."""

    def __init__(self) -> None:
        self._names: dict[Hashable, str] = {}
        self._taken = set(_RESERVED.split())

    def __call__(self, key: Hashable, wish: str) -> str:
        if key not in self._names:
            plain = unicodedata.normalize("NFKD", unquote(wish)).encode("ascii", "ignore").decode()
            stem = re.sub(r"[^\w-]+", "_", plain).strip("_-")[:120]
            name = stem = stem if stem[:1].isalpha() else f"x{stem}"
            number = 1
            while name.lower() in self._taken:
                name = f"{stem}-{(number := number + 1)}"
            self._taken.add(name.lower())
            self._names[key] = name
        return self._names[key]


def words(expression: Expression) -> str:
    """Name a class as the paper does: MiningResult_contains_AssociationRule."""
    parts = re.split(r"[\s(){},]+", to_manchester(expression))
    return "_".join(word for word in parts if word and word not in _FILLER_WORDS)


def comment(text: str) -> str:
    return "; " + text.encode("unicode_escape").decode()


class Objects:
    """Each object and type is declared by its first use."""

    def __init__(self, graph: Graph, moves: Iterable[Move], name: Names) -> None:
        self._graph, self._name = graph, name
        self._supers: dict[Expression, Expression] = {}
        for sub, sup, _ in graph.problem.ontology.catalogue.axioms:
            if isinstance(sub, str) and isinstance(sup, str):
                self._supers.setdefault(sub, sup)
        self._lineages: dict[Expression, list[str]] = {}
        self._objects: dict[int, list[str]] = {}
        # Ports that take distinct objects need that many objects of one description.
        self._copies: dict[int, int] = {}
        for mask, size in {crowd for move in moves for crowd in move.crowds()}:
            for state in members(mask):
                self._copies[state] = max(self._copies.get(state, 1), size)

    def _describe(self, state: int) -> Description:
        return self._graph.problem.domain.logic.describe(self._graph.states[state])

    def _lineage(self, kind: Expression, within: tuple[Expression, ...] = ()) -> list[str]:
        """Return the types from `object` down to a class, which gets just one of its parents."""
        if kind not in self._lineages:
            named = [part for part in conjuncts(kind) if part != kind and isinstance(part, str)]
            parent = named[0] if named else self._supers.get(kind, THING)
            is_root = parent in (THING, kind, *within) or len(within) > _DEEPEST_TYPE
            above = ["object"] if is_root else self._lineage(parent, (*within, kind))
            self._lineages[kind] = [*above, self._name(("type", kind), words(kind))]
        return self._lineages[kind]

    def _types_of(self, state: int) -> list[str]:
        return self._lineage(self._describe(state).kind)

    def of(self, state: int) -> list[str]:
        """Return the objects for a state, declaring them on first use."""
        if state not in self._objects:
            wish = f"{self._types_of(state)[-1]}-{len(self._objects) + 1}"
            copies = range(self._copies.get(state, 1))
            self._objects[state] = [self._name((state, copy), wish) for copy in copies]
        return self._objects[state]

    def among(self, mask: int) -> list[str]:
        return [name for state in sorted(members(mask)) for name in self.of(state)]

    def type_of(self, mask: int) -> str:
        """Return the narrowest type that some states share."""
        levels = zip(*map(self._types_of, sorted(members(mask))), strict=False)
        return [names[0] for names in levels if len(set(names)) == 1][-1]

    def declarations(self) -> Iterator[str]:
        for state, names in self._objects.items():
            description = self._describe(state)
            yield f"{' '.join(names)} - {self._types_of(state)[-1]} {comment(str(description))}"

    def types(self) -> list[str]:
        return [f"{line[-1]} - {line[-2]}" for line in self._lineages.values()]
