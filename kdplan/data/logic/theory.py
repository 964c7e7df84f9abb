"""A first-order learning problem, or some of its parts."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from kdplan.data.cells import count
from kdplan.data.logic.datalog import saturate
from kdplan.data.logic.examples import AboutExamples, LogicSchema, keys_of
from kdplan.data.logic.index import Index
from kdplan.data.logic.terms import Body, Clause, Mode, Predicate, Term
from kdplan.data.logic.writing import Writer
from kdplan.ontology.triples import reachable


class Facts(dict[Predicate, list[tuple[Any, ...]]]):
    """The arguments of each predicate's facts. All folds share one index of them."""

    _indexed: tuple[tuple[Clause, ...], Index] | None = None

    def add(self, name: str, *args: Any) -> None:
        self.setdefault((name, len(args)), []).append(args)

    def index(self, rules: tuple[Clause, ...]) -> Index:
        """Return the facts, and all that some rules derive from them."""
        indexed = self._indexed
        if indexed is None or indexed[0] != rules:
            index = Index(self)
            saturate(index, rules)
            self._indexed = indexed = rules, index
        return indexed[1]


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Theory(AboutExamples):
    """Facts, rules, modes and examples."""

    facts: Facts = field(default_factory=Facts)
    rules: tuple[Clause, ...] = ()
    modes: tuple[Mode, ...] = ()
    schema: LogicSchema = field(default_factory=partial(LogicSchema, "LogicProgram"))

    @classmethod
    def union(cls, parts: Sequence["Theory"]) -> "Theory":
        """Put together what the converters made. Each part comes from one of them."""
        found = {}
        for key in ("facts", "rules", "modes", "head", "examples", "names"):
            values = (getattr(part, key) for part in parts)
            found[key] = next((v for v in values if v is not None and len(v)), None)
        return cls(**{key: value for key, value in found.items() if value is not None})

    def __repr__(self) -> str:
        sizes = {
            "example": len(self),
            "fact": sum(map(len, self.facts.values())),
            "rule": len(self.rules),
            "mode": len(self.modes),
        }
        return f"<Theory {self.name}: {', '.join(count(n, noun) for noun, n in sizes.items())}>"

    @property
    def index(self) -> Index:
        """The facts and all that the rules derive, ready for joins."""
        return self.facts.index(self.rules)

    def background(self, bodies: Iterable[Body]) -> tuple[Clause, ...]:
        """Return the rules that some conjunctions rest on."""
        uses: dict[Any, list[Any]] = {}
        for rule in self.rules:
            uses.setdefault(rule.head.predicate, []).extend(part.predicate for part in rule.body)
        named: list[Any] = [literal.predicate for body in bodies for literal in body]
        needed = set[Any](reachable(named, uses))
        return tuple(rule for rule in self.rules if rule.head.predicate in needed)

    def with_background(self, rules: Iterable[Clause]) -> "Theory":
        """Add the rules for each predicate that has none here.

        New data often comes without its taxonomy, and features in its terms would then be false.
        """
        defined = {rule.head.predicate for rule in self.rules}
        lacking = [rule for rule in rules if rule.head.predicate not in defined]
        return replace(self, rules=(*self.rules, *lacking))

    def to_prolog(self) -> str:
        """Return a program that SWI-Prolog loads and `read` reads. Labels are last arguments."""
        write = Writer(self.names)
        lines = [":- encoding(utf8).", ":- op(200, fy, #).", ":- style_check(-discontiguous)."]
        # Tabling makes recursive rules end.
        derived = dict.fromkeys(rule.head.predicate for rule in self.rules)
        used = [mode.predicate for mode in self.modes if not Term(mode.name, mode.types).compares]
        used += [part.predicate for rule in self.rules for part in rule.body if not part.compares]
        empty = dict.fromkeys(p for p in used if p not in derived and p not in self.facts)
        for directive, predicates in (("table", derived), ("dynamic", empty)):
            lines += [f":- {directive}(({write.functor(*p)})/{p[1]})." for p in predicates]
        facts = [Term(name, row) for (name, _), rows in self.facts.items() for row in rows]
        if self.head and self.examples.target is not None:
            name, signs, types = self.head
            lines.append(f"modeh(1, {write.mode(Mode(name, signs + '#', (*types, 'label')))}).")
            labelled = zip(keys_of(self.examples), self.examples.target.tolist(), strict=True)
            facts += [Term(name, (*keys, label)) for keys, label in labelled]
        lines += [f"modeb(*, {write.mode(mode)})." for mode in self.modes]
        lines += map(write.clause, self.rules)
        lines += [f"{write.literal(fact)}." for fact in facts]
        return "\n".join(lines) + "\n"
