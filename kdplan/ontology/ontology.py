"""A loaded ontology: its catalogue, its names, and what it entails."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any
from urllib.parse import unquote

from kdplan.errors import TaskError, suggest
from kdplan.expressions import KD, NOTHING, THING, Expression, to_manchester
from kdplan.knowledge import Algorithm, Catalogue, Description, Term
from kdplan.ontology import manchester
from kdplan.ontology.logic import Logic, State
from kdplan.ontology.sources import Document, Installed

_BUILT_IN = {"owl:Thing": THING, "Thing": THING, "owl:Nothing": NOTHING, "Nothing": NOTHING}
_SORTS = {
    "class": "knowledge class",
    "other class": "class outside kd:Knowledge",
    "algorithm": "algorithm or family",
}


class Ontology:
    """The bundled ontology with plug-ins' and a user's files, classified; see `load_ontology`."""

    def __init__(
        self,
        catalogue: Catalogue,
        files: tuple[Document, ...] = (),
        plugins: Installed | None = None,
    ) -> None:
        self.catalogue = catalogue
        self.files = files  # The user's own.
        self.plugins = plugins or Installed()

    def __reduce__(self) -> tuple[Any, ...]:
        return Ontology, (self.catalogue, self.files, self.plugins)

    def __repr__(self) -> str:
        classes = sum(term.sort == "class" for term in self.catalogue.terms)
        return (
            f"<Ontology: {len(self.catalogue.algorithms)} algorithms, {classes} knowledge classes>"
        )

    @cached_property
    def logic(self) -> Logic:
        """The axioms in the planner's own form."""
        return Logic(self.catalogue)

    @cached_property
    def _terms(self) -> dict[str, list[Term]]:
        terms: dict[str, list[Term]] = {}
        for term in self.catalogue.terms:
            local = term.name
            for name in {term.iri, local, unquote(local)}:
                terms.setdefault(name, []).append(term)
        return terms

    @cached_property
    def _algorithms(self) -> dict[str, Algorithm]:
        return {algorithm.iri: algorithm for algorithm in self.catalogue.algorithms}

    def named(self, name: str, *sorts: str) -> list[Term]:
        """Return the terms that a name may mean: of these sorts, if any are given."""
        key = KD + name[3:] if name.startswith("kd:") else name.strip("<>").removeprefix(":")
        return [term for term in self._terms.get(key, ()) if term.sort in sorts or not sorts]

    def term(self, name: str, *sorts: str, prefer: str = "") -> Term:
        """Return the one term of these sorts with a local name, a `kd:` name or an IRI.

        Between several, one whose IRI starts with `prefer` wins; otherwise that is an error.
        """
        named, found = self.named(name), self.named(name, *sorts)
        if len(found) > 1 and prefer:
            found = [term for term in found if term.iri.startswith(prefer)] or found
        if len({term.iri for term in found}) == 1:
            return found[0]
        if found:
            choices = " or ".join(
                f"kd:{t.name}" if t.iri == KD + t.name else f"<{t.iri}>" for t in found
            )
            raise TaskError(f"The name {name!r} is in several loaded ontologies. Write {choices}.")
        wanted = " or ".join(_SORTS.get(sort, sort) for sort in sorts if sort != "other class")
        hint = suggest(name, (term.name for term in self.catalogue.terms if term.sort in sorts))
        if named:
            other = _SORTS.get(named[0].sort, named[0].sort)
            hint = f" It names a term of another sort: {other}.{hint}"
        hint = hint or " Load the ontology, or install the plug-in, that declares it."
        faults = "".join(f" {fault}" for _, fault in self.plugins.faults if not named)
        raise TaskError(f"No {wanted} is named {name!r}.{hint}{faults}")

    def algorithm(self, name: str) -> Algorithm:
        """Return an algorithm by its local name or IRI."""
        iri = name if name in self._algorithms else self.term(name, "algorithm").iri
        if iri not in self._algorithms:
            members = [a.name for a in self.catalogue.algorithms if iri in a.families]
            raise TaskError(
                f"{name} is a family of algorithms. Name one of them: {', '.join(members[:8])}."
            )
        return self._algorithms[iri]

    def parse(self, text: str, *, prefer: str = "", new: Mapping[str, str] = {}) -> Expression:
        """Read a class expression in Manchester syntax; `new` adds classes by name."""

        def resolve(name: str, sort: str, property: str) -> str:
            if sort == "class" and name in new:
                return new[name]
            if sort == "class" and name in _BUILT_IN and name not in self._terms:
                return _BUILT_IN[name]
            if sort == "individual" and property in self.logic.facets:
                values = self.logic.facets[property].values
                fitting = {t.iri for t in self._terms.get(name, ()) if t.iri in values}
                if len(fitting) == 1:
                    return fitting.pop()
            fills = sort == "class" and property
            return self.term(name, sort, *["other class"] * bool(fills), prefer=prefer).iri

        return manchester.parse(text, resolve)

    def _expression(self, what: Expression | Description) -> Expression:
        if isinstance(what, Description):
            return what.expression
        is_text = isinstance(what, str) and what not in (THING, NOTHING)
        return self.parse(str(what), prefer=KD) if is_text else what

    def state(self, expression: Expression) -> State:
        """Return the planner's form of an object of some class."""
        state = self.logic.state(self.logic.cases(expression))
        if state is None:
            raise TaskError(
                f"Nothing can be '{to_manchester(expression)}': it joins disjoint classes or gives "
                "a facet two values. Remove one of them."
            )
        return state

    def describe(self, what: Expression) -> Description:
        """Return what is known of any object of a class, given as text or as an expression."""
        return self.logic.describe(self.state(self._expression(what)))

    def entails(self, description: Description | Expression, kind: Expression) -> bool:
        """Say whether everything that fits a description falls under a class."""
        state = self.state(self._expression(description))
        return state.meets(self.logic.clauses(self._expression(kind)))
