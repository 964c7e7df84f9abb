"""Closes a set of bits under rules, some of which leave a choice."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from kdplan.ontology.masks import bits, union

# A requirement holds in a model that shares a bit with each of its clauses.
Clauses: TypeAlias = tuple[int, ...]


class Rule(NamedTuple):
    """Where the body holds, so does one of the cases; with no cases, the body is impossible."""

    body: Clauses
    cases: tuple[int, ...]


@dataclass(slots=True)
class _Watch:
    """What to do when a model gains one bit."""

    implied: int = 0
    rivals: int = 0
    rules: list[Rule] = field(default_factory=list)  # Those that may apply from now on.


class Closure:
    def __init__(self, rules: Sequence[Rule], exclusive: Iterable[int]) -> None:
        """Take the rules, and the masks of which a model holds one bit at most."""
        self._universal = [rule for rule in rules if not rule.body]
        self._watches = defaultdict[int, _Watch](_Watch)
        for mask in exclusive:
            for bit in bits(mask):
                self._watches[bit].rivals = mask ^ bit
        # A rule sleeps until its rarest clause holds, so that a common class wakes few.
        uses = Counter([clause for rule in rules for clause in rule.body])
        for rule in rules:
            for bit in bits(min(rule.body, key=uses.__getitem__)) if rule.body else ():
                if len(rule.body) == len(rule.cases) == 1:
                    self._watches[bit].implied |= rule.cases[0]
                else:
                    self._watches[bit].rules.append(rule)
        self._watched = union(self._watches)

    def models(self, case: int, most: int) -> list[int] | None:
        """Return closed models, among them all minimal ones; None after `most` branches."""
        found = []
        branches = [(case, 0, self._universal)]
        for start, seen, awake in branches:
            if (closed := self._propagate(start, seen, awake)) is None:
                continue
            model, awake, unmet = closed
            if unmet:
                branches += [(model | choice, model, awake) for choice in min(unmet, key=len)]
            else:
                found.append(model)
            if len(branches) > most:
                return None
        return found

    def _propagate(
        self, model: int, seen: int, awake: list[Rule]
    ) -> tuple[int, list[Rule], list[tuple[int, ...]]] | None:
        """Add all that needs no choice; return None if two rivals meet.

        Also return the rules that may yet add something, and the cases of those that apply now.
        """
        while True:
            while fresh := model & ~seen & self._watched:
                seen = model
                for bit in bits(fresh):
                    watch = self._watches[bit]
                    if model & watch.rivals:
                        return None
                    model |= watch.implied
                    if watch.rules:
                        awake = awake + watch.rules
            seen, left, unmet = model, [], []
            for rule in awake:
                for clause in rule.body:
                    if not model & clause:
                        left.append(rule)
                        break
                else:
                    if len(rule.cases) == 1:
                        model |= rule.cases[0]
                    elif all(map((~model).__and__, rule.cases)):
                        left.append(rule)
                        unmet.append(rule.cases)
            if model == seen:
                return model, left, unmet
            awake = left
