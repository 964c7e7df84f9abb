"""Domains in BoostSRL's layout: modes.txt, and facts.pl, pos.pl and neg.pl in each fold."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, product
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from kdplan import DataError, logic
from kdplan.logic import Term, Theory


@dataclass(frozen=True)
class SourceSchema:
    """Tells kdplan that a fitted model predicts without its source domain."""

    training_only = True

    def conform(self, source: Any) -> Any:
        return source


@dataclass(frozen=True)
class SourceDomain:
    """A logic program to borrow rules from. Its examples are never held out or scored."""

    theory: Theory
    schema = SourceSchema()

    def __post_init__(self) -> None:
        if not isinstance(self.theory, Theory):
            raise DataError("A source must be a logic program. Read it with read_domain first.")

    @property
    def name(self) -> str:
        return self.theory.name

    def describe(self) -> str:
        return "SourceDomain"


def read_source(folder: str | PathLike[str], *, encoding: str | None = None) -> SourceDomain:
    """Return all the folds of a domain, as a source."""
    return SourceDomain(read_domain(folder, encoding=encoding))


def read_domain(
    folder: str | PathLike[str], folds: Sequence[str] | None = None, *, encoding: str | None = None
) -> Theory:
    """Return the union of some folds, by default all. No validation splits one of several."""
    folder = Path(folder).expanduser()
    there = sorted(path.parent.name for path in folder.glob("[!.]*/facts.pl"))
    chosen = there if folds is None else [folds] if isinstance(folds, str) else list(folds)
    if not chosen or not set(chosen) <= set(there):
        raise DataError(
            f"{folder} has the folds {there}, and {chosen} were asked for. A fold is a subfolder "
            "with facts.pl, pos.pl and neg.pl."
        )
    facts, positives, negatives = (
        {fold: logic.read_terms(folder / fold / file, encoding) for fold in chosen}
        for file in ("facts.pl", "pos.pl", "neg.pl")
    )
    examples = [list(chain(*part.values())) for part in (positives, negatives)]
    targets = {getattr(term, "name", None) for part in examples for _, term in part}
    modes = _modes(logic.read_terms(folder / "modes.txt", encoding), targets)
    theory = logic.program(chain(modes, *facts.values()), *examples, name=folder.resolve().name)
    home = {term.args: fold for fold in chosen for _, term in positives[fold] + negatives[fold]}
    keys = theory.examples.features.itertuples(index=False, name=None)
    groups = pd.Series([home.get(key) for key in keys], name="fold")
    if groups.nunique() < 2:
        return theory
    return theory.with_examples(replace(theory.examples, groups=groups))


def _modes(lines: list[tuple[str, Any]], targets: set[Any]) -> Iterator[tuple[str, Term]]:
    """Declare modes as Aleph does. In BoostSRL an output may also be a variable met before."""
    for where, line in lines:
        prefixed = isinstance(line, Term) and line.name == ":" and line.args[0] == "mode"
        if not isinstance(mode := line.args[1] if prefixed else line, Term):
            raise DataError(f"{where}: expected a mode, such as knows(+person, -person).")
        if mode.name in targets:
            yield where, Term("modeh", (1, mode))
            continue
        for args in product(*map(_ways, mode.args)):
            yield where, Term("modeb", ("*", Term(mode.name, args)))


def _ways(argument: Any) -> list[Any]:
    is_output = isinstance(argument, Term) and argument.name == "-"
    return [argument, Term("+", argument.args)] if is_output else [argument]
