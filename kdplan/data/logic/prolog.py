"""Aleph-style files as a theory: background in .b or .pl, positives in .f, negatives in .n."""

from collections.abc import Hashable, Iterable, Sequence
from pathlib import Path
from typing import Any

from kdplan.data.cells import count, quote
from kdplan.data.files import read_text, suffix
from kdplan.data.logic.clauses import Program
from kdplan.data.logic.examples import Keys, keys_of, labelled, unlabelled
from kdplan.data.logic.syntax import parse
from kdplan.data.logic.terms import (
    ANY,
    COMPARISONS,
    Clause,
    Mode,
    Term,
)
from kdplan.data.logic.theory import Facts, Theory
from kdplan.data.logic.writing import Writer
from kdplan.errors import DataError, suggest
from kdplan.shapes import listed

_LABELS = {".f": True, ".n": False}
# Aleph programs define comparisons under these names, in rules that only Prolog could run.
_COMPARING = {"gteq": ">=", "geq": ">=", "lteq": "=<", "leq": "=<"} | {c: c for c in COMPARISONS}


def read_prolog(
    paths: Sequence[Path], target: Any, examples: Any, encoding: str | None = None
) -> Theory:
    """Return the theory in some files. `examples` lists unlabelled ones, or names their type."""
    clauses = (
        (term, f"{path.name}, line {line}", _LABELS.get(suffix(path)))
        for path in paths
        for line, term in parse(read_text(path, encoding), path.name)
    )
    return theory_of(clauses, target, examples)


def theory_of(
    clauses: Iterable[tuple[Any, str, bool | None]], target: Any, examples: Any
) -> Theory:
    """Return the theory in some terms, each with where it stands and, for an example, its label."""
    program, notes = Program(), list[str]()
    for clause in clauses:
        program.add(*clause)
    head = _head(program, target, labelled=examples is None)
    # Whatever the background says of the target would give the labels away.
    stated = program.facts.pop(head.predicate, [])
    keyed = Mode(head.name, *_without_label(head))
    table = _examples(program, head, stated, examples)
    if stated and (program.examples or examples is not None):
        notes.append(f"Left out {count(len(stated), 'background fact')} of the target {head.name}.")
    rules = _usable_rules(program, head)
    modes = _usable_modes(program, rules, head, notes)
    compared = {(name, 2) for name in _COMPARING}
    if unused := [f"{p[0]}/{p[1]} ({at})" for p, at in program.unusable if p not in compared]:
        notes.append(
            f"Left out {count(len(unused), 'rule')} that cannot be used: {_some(unused)}. A rule "
            "may only join facts and compare values, and not touch the target. Give the facts "
            "that follow instead."
        )
    if program.directives:
        notes.append(
            f"Directives are never run: {_some(program.directives)}. If one loads a file, pass "
            "that file too."
        )
    _check_known(keys_of(table), program.facts, notes)
    return Theory(
        facts=program.facts,
        rules=rules,
        modes=modes,
        head=keyed,
        examples=table,
        notes=tuple(notes),
    )


def _some(texts: list[str]) -> str:
    return "; ".join(texts[:10]) + f"; and {len(texts) - 10} more" * (len(texts) > 10)


def _head(program: Program, target: Any, *, labelled: bool) -> Mode:
    """Return the target's mode. A constant argument in it holds the label."""
    shown = [Mode(t.name, "+" * len(t.args), (ANY,) * len(t.args)) for t, _ in program.examples]
    heads = {mode.name: mode for mode in reversed([*program.heads, *shown])}
    if target is None and len(names := {mode.name for mode in shown} or set(heads)) == 1:
        return heads[names.pop()]
    if isinstance(target, str) and target in heads:
        return heads[target]
    if isinstance(target, str) and ((target, 2) in program.facts or not labelled):
        return Mode(target, "+#", (ANY, ANY))
    known = [*heads, *(name for name, arity in program.facts if arity == 2)]
    raise DataError(
        f"Cannot tell the target{f' {target!r}' * isinstance(target, str)} in this program."
        f"{suggest(target, known) if isinstance(target, str) else ''} Give examples of one "
        "predicate in .f and .n files, or name a predicate whose facts pair an example with its "
        "label: target=..."
    )


def _without_label(head: Mode) -> tuple[str, tuple[str, ...]]:
    types = tuple(kind for sign, kind in zip(head.signs, head.types, strict=True) if sign != "#")
    if not types or len(head.places("#")) > 1:
        raise DataError(f"The modeh of {head.name} needs a + argument, and at most one # argument.")
    return "+" * len(types), types


def _examples(program: Program, head: Mode, stated: list[Keys], wanted: Any) -> Any:
    if isinstance(wanted, str):
        if (wanted, 1) not in program.facts:
            raise DataError(f"No fact {wanted}(...) lists the examples. Pass a list of them.")
        return unlabelled(list(dict.fromkeys(program.facts[wanted, 1])))
    if wanted is not None:
        keys = [tuple(listed(each, Term)) for each in listed(wanted)]
        arity = len(head.signs) - len(head.places("#"))
        if odd := [
            key
            for key in keys
            if len(key) != arity or not all(isinstance(k, Hashable) for k in key)
        ]:
            raise DataError(
                f"An example of {head.name} has {count(arity, 'argument')}, unlike {odd[0]!r}. "
                "List each example as a name, or as a tuple of several."
            )
        return unlabelled(keys)
    if other := [t for t, _ in program.examples if t.predicate != head.predicate]:
        raise DataError(
            f"The example {Writer().literal(other[0])} is not of the target "
            f"{head.name}/{len(head.signs)}. Keep the examples of one predicate."
        )
    if "#" not in head.signs:
        if not program.examples:
            raise DataError(
                f"There are no examples of {head.name}. Put positive ones in a .f file and "
                "negative ones in a .n file, or list those to predict: examples=[...]."
            )
        return labelled(((term.args, label) for term, label in program.examples), head.name)
    at, rows = head.signs.index("#"), [t.args for t, true in program.examples if true] or stated
    return labelled(((row[:at] + row[at + 1 :], row[at]) for row in rows), head.name)


def _usable_rules(program: Program, head: Mode) -> tuple[Clause, ...]:
    """Keep the rules that rest only on facts, and on predicates that are known in full."""
    rules = dict(program.rules)
    while True:
        partial = {head.predicate, *(predicate for predicate, _ in program.unusable)}
        known = {*program.facts, *program.declared, *(r.head.predicate for r in rules)} - partial
        lost = [
            rule
            for rule in rules
            if rule.head.predicate == head.predicate
            or not all(part.compares or part.predicate in known for part in rule.body)
        ]
        if not lost:
            return tuple(rules)
        for rule in lost:
            program.unusable.append((rule.head.predicate, rules.pop(rule)))


def _usable_modes(
    program: Program, rules: tuple[Clause, ...], head: Mode, notes: list[str]
) -> tuple[Mode, ...]:
    if not program.modes:
        raise DataError(
            "The program declares no modes, so no rule can be formed. Add a line such as "
            "':- modeb(*, has_car(+train, -car)).' for each predicate that rules may use."
        )
    allowed = {body for name, body in program.determined if name == head.name}
    known = {*program.facts, *program.declared, *(rule.head.predicate for rule in rules)}
    modes, unused = [], []
    for mode in program.modes:
        if allowed and mode.predicate not in allowed:
            continue
        if mode.name in _COMPARING and mode.signs == "+#" and mode.predicate not in program.facts:
            modes.append(mode._replace(name=_COMPARING[mode.name]))
        elif mode.predicate in known and mode.name not in COMPARISONS:
            modes.append(mode)
        else:
            unused.append(f"{mode.name}/{len(mode.signs)}")
    if unused:
        notes.append(f"These have a mode but no usable facts: {_some(sorted(set(unused)))}.")
    return tuple(dict.fromkeys(modes))


def _check_known(keys: list[Keys], facts: Facts, notes: list[str]) -> None:
    constants = {constant for rows in facts.values() for row in rows for constant in row}
    absent = [key[0] for key in keys if constants.isdisjoint(key)]
    if len(absent) == len(keys):
        raise DataError(
            f"No fact is about any example ({quote(absent, 3)}). Pass the files that hold the "
            "facts too, or their folder."
        )
    if absent:
        notes.append(f"No fact is about {count(len(absent), 'example')}: {quote(absent)}.")
