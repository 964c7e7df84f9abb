"""The clauses of a Prolog program, sorted into facts, rules, modes, examples and the unusable."""

from collections.abc import Iterator
from typing import Any

from kdplan.data.logic.terms import (
    DIFFERS,
    Clause,
    Mode,
    Predicate,
    Term,
    Var,
    is_ground,
    variables,
)
from kdplan.data.logic.theory import Facts
from kdplan.data.logic.writing import Writer
from kdplan.errors import DataError

_HARMLESS = {"style_check", "set", "op", "dynamic", "discontiguous", "table", "encoding"}


class Program:
    """The clauses of some files, sorted by what they are for."""

    def __init__(self) -> None:
        self.facts = Facts()
        self.rules: dict[Clause, str] = {}  # Each with where it stands.
        self.heads: list[Mode] = []
        self.modes: list[Mode] = []
        self.determined: set[tuple[str, Predicate]] = set()
        self.examples: list[tuple[Term, bool]] = []
        self.unusable: list[tuple[Predicate, str]] = []
        self.directives: list[str] = []
        self.declared: set[Predicate] = set()  # Known, even with no facts.

    def add(self, term: Any, where: str, label: bool | None) -> None:
        directive = isinstance(term, Term) and term.predicate in ((":-", 1), ("?-", 1))
        match term.args[0] if directive else term:
            case Term("modeh" | "modeb" as kind, (_, declared)):
                (self.heads if kind == "modeh" else self.modes).append(_mode(declared, where))
            case Term("determination", (Term("/", (head, _)), Term("/", (name, arity)))):
                self.determined.add((head, (name, arity)))
            case Term("dynamic", (Term("/", (name, arity)),)) if directive:
                self.declared.add((name, arity))
            case goal if directive:
                self.directives += [where] * (getattr(goal, "name", "") not in _HARMLESS)
            case Term(":-" | "-->" | "=>" as neck, (head, body)) if label is None:
                rule = Clause(_literal(head, where), tuple(_conjuncts(body)))
                if neck == ":-" and _is_datalog(rule):
                    self.rules[rule] = where
                else:
                    self.unusable.append((rule.head.predicate, where))
            case _:
                self._fact(_literal(term, where), where, label)

    def _fact(self, fact: Term, where: str, label: bool | None) -> None:
        usable = fact.args and is_ground(fact) and fact.name != ":-"
        if label is not None and not usable:
            raise DataError(f"{where}: an example must be a fact with no variable, like p(a).")
        if label is not None:
            self.examples.append((fact, label))
        elif usable:
            self.facts.add(fact.name, *fact.args)
        else:
            self.unusable.append((fact.predicate, where))


def _literal(term: Any, where: str) -> Term:
    if not isinstance(term, Term | str):
        raise DataError(
            f"{where}: a clause must start with a name, not with {Writer().term(term)}."
        )
    return term if isinstance(term, Term) else Term(term, ())


def _conjuncts(body: Any) -> Iterator[Any]:
    if isinstance(body, Term) and body.predicate == (",", 2):
        for part in body.args:
            yield from _conjuncts(part)
    else:
        yield body


def _is_datalog(rule: Clause) -> bool:
    literals = (rule.head, *rule.body)
    if not all(isinstance(literal, Term) and literal.args for literal in literals):
        return False
    joined = [literal for literal in rule.body if not literal.compares]
    ordered = (part for part in rule.body if part.compares and part.name != DIFFERS)
    compared = [arg for literal in ordered for arg in literal.args]
    return (
        bool(joined)
        and all(isinstance(arg, Var) or is_ground(arg) for part in literals for arg in part.args)
        and all(isinstance(arg, Var | int | float) for arg in compared)
        and set(variables(literals)) == set(variables(joined))
    )


def _mode(declared: Any, where: str) -> Mode:
    marked = [
        arg
        for arg in getattr(declared, "args", ())
        if isinstance(arg, Term) and arg.predicate in (("+", 1), ("-", 1), ("#", 1))
    ]
    if not marked or len(marked) != len(declared.args):
        raise DataError(
            f"{where}: each argument of a mode must be +type, -type or #type, as in "
            "modeb(*, has_car(+train, -car))."
        )
    signs = "".join(arg.name for arg in marked)
    return Mode(declared.name, signs, tuple(str(arg.args[0]) for arg in marked))
