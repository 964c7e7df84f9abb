"""Terms as Prolog text, in which a name is never anything but a name."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import isfinite
from typing import Any

from kdplan.data.logic.terms import COMPARISONS, LIST, Clause, Mode, Term, Var

_PLAIN = re.compile(r"[a-z][A-Za-z0-9_]*")
# Prolog refuses to have these defined, or runs them while it loads. They are listed by arity.
_RESERVED = {
    1: "abolish acyclic_term assert asserta assertz at_end_of_stream atom atomic call callable "
    "close compound current_input current_output current_predicate discontiguous dynamic float "
    "flush_output get_byte get_char get_code ground halt initialization integer "
    "multifile nl nonvar number once peek_byte peek_char peek_code portray put_byte "
    "put_char put_code rational read retract retractall set_input set_output string table throw "
    "var write write_canonical writeq",
    2: "atom_chars atom_codes atom_length call char_code char_conversion clause close copy_term "
    "current_char_conversion current_prolog_flag file_search_path get_byte get_char get_code "
    "goal_expansion keysort length modeb modeh number_chars number_codes peek_byte peek_char "
    "peek_code phrase predicate_property prolog_file_type prolog_load_file put_byte put_char "
    "put_code read read_term resource set_prolog_flag set_stream_position sort stream_property "
    "subsumes_term term_expansion term_variables unify_with_occurs_check write write_canonical "
    "write_term writeq is",
    3: "arg atom_concat bagof call catch compare current_op exception findall functor "
    "message_hook numbervars op open phrase read_term setof write_term",
    4: "call goal_expansion open term_expansion",
    5: "call sub_atom",
}
_TAKEN = {(name, arity) for arity, names in _RESERVED.items() for name in names.split()}
_OPERATORS = {"dynamic", "discontiguous", "initialization", "multifile", "table", "is", "mod"}


@dataclass(frozen=True)
class Writer:
    """Writes terms, with the short names that `names` gives to some atoms.

    >>> Writer().literal(Term("length", ("it's", Var("A"))))
    "length_('it\\\\'s', A)"
    """

    names: Mapping[str, str] = field(default_factory=dict)

    def term(self, term: Any) -> str:
        if isinstance(term, Var):
            return term.name
        if isinstance(term, Term):
            args = ", ".join(map(self.term, term.args))
            return f"[{args}]" if term.name == LIST else f"{_atom(term.name)}({args})"
        if isinstance(term, float) and isfinite(term):
            return re.sub(r"^(-?\d+)e", r"\1.0e", repr(term))
        if isinstance(term, int):
            return str(term).lower()
        return _atom(self.names.get(term, str(term)))

    def functor(self, name: str, arity: int) -> str:
        """Write the name of a predicate. One that Prolog reserves gains an underscore."""
        name = self.names.get(name, name)
        stem = name.rstrip("_")
        reserved = (stem, arity) in _TAKEN or not re.search(r"[^\W_]", stem)
        return _atom(name + "_" * reserved)

    def literal(self, literal: Term) -> str:
        args = [self.term(arg) for arg in literal.args]
        if literal.compares:
            return f" {literal.name} ".join(args)
        return f"{self.functor(*literal.predicate)}({', '.join(args)})"

    def body(self, literals: Sequence[Term]) -> str:
        return ", ".join(map(self.literal, literals))

    def clause(self, clause: Clause) -> str:
        return f"{self.literal(clause.head)} :- {self.body(clause.body)}."

    def mode(self, mode: Mode) -> str:
        args = (sign + self.term(kind) for sign, kind in zip(mode.signs, mode.types, strict=True))
        if mode.name in COMPARISONS:
            return f"{mode.name}({', '.join(args)})"
        return f"{self.functor(*mode.predicate)}({', '.join(args)})"


def _atom(name: str) -> str:
    if _PLAIN.fullmatch(name) and name not in _OPERATORS:
        return name
    escaped = (
        f"\\{c}" if c in "'\\" else c if c.isprintable() else f"\\x{ord(c):x}\\" for c in name
    )
    return f"'{''.join(escaped)}'"
