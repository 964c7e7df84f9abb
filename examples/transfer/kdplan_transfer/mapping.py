"""Map the predicates of source rules to a target domain, keeping types consistent.

As in TAMAR (Mihalkova, Huynh and Mooney, 2007), each source type stands for one target type
throughout, and a mapping is judged by how well the rules then explain the target's examples.
Arguments may change places. A predicate may also map to nothing, which drops the parts it is in.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import permutations
from typing import NamedTuple, TypeAlias

from scipy.special import softmax

from kdplan import DataError, logic
from kdplan.logic import Body, Mode, Term, Var
from kdplan_transfer.rules import Evidence, Rule, WeightedRules

_BEAM = 10
_LEAST_SHARE = 0.05

Predicate: TypeAlias = tuple[str, int]


class Image(NamedTuple):
    """A target predicate, and for each of its arguments the place that it had in the source."""

    name: str
    order: tuple[int, ...]

    def of(self, literal: Term) -> Term:
        return Term(self.name, tuple(literal.args[place] for place in self.order))


class Mapping(NamedTuple):
    head: Image
    images: dict[Predicate, Image]
    types: dict[str, str]


def map_rules(source: WeightedRules, target: Evidence) -> WeightedRules:
    """Return the source's rules in the target's predicates, with the source's weights.

    A beam search settles one predicate at a time, starting from the head.
    """
    head, offered = target.theory.head, _signatures(target.theory.modes).values()
    assert head is not None
    beam = [Mapping(image, {}, types) for image, types in _images(source.head, [head], {})]
    if not beam:
        raise DataError(
            f"No mapping is consistent: the source predicts {_shown(source.head)} and the target "
            f"{_shown(head)}, whose types do not match one to one. Choose another source, or none."
        )
    own, possible = _signatures(source.modes), False
    used = (
        literal for rule in source.rules for part in rule if _is_plain(part) for literal in part
    )
    predicates = list(dict.fromkeys(literal.predicate for literal in used))
    for predicate in predicates:
        wider = [
            Mapping(mapping.head, mapping.images | {predicate: image}, types)
            for mapping in beam
            for image, types in _images(own[predicate], offered, mapping.types)
        ]
        possible |= bool(wider)
        # A part scores nothing until its last predicate is mapped, so ties go to wider mappings.
        beam = sorted([*wider, *beam], key=lambda m: -target.fit(_translated(source, m)).score)
        beam = beam[:_BEAM]
    if predicates and not possible:
        raise DataError(
            f"No mapping is consistent: no predicate of {target.theory.name} has the types of "
            f"{' or '.join(_shown(own[each]) for each in predicates)}. "
            "Choose another source, or none."
        )
    priors = _blend([_translated(source, mapping) for mapping in beam], target)
    mapped = target.model(priors, _described(source, beam[0]))
    weights = list(priors.values())
    table = mapped.rules_.assign(weight=[*weights, mapped.bias])
    return replace(mapped, weights=weights, rules_=table)


def _blend(options: list[dict[Rule, float]], target: Evidence) -> dict[Rule, float]:
    """Weigh the rules of each mapping by its probability. Few examples cannot single one out."""
    priors: dict[Rule, float] = {}
    shares = softmax([target.fit(rules).score for rules in options]).tolist()
    for rules, share in zip(options, shares, strict=True):
        for rule, weight in rules.items() if share >= _LEAST_SHARE else ():
            priors[rule] = priors.get(rule, 0.0) + share * weight
    return priors


def _signatures(modes: Iterable[Mode]) -> dict[Predicate, Mode]:
    return {mode.predicate: mode for mode in modes if not Term(mode.name, mode.types).compares}


def _images(
    source: Mode, targets: Iterable[Mode], types: dict[str, str]
) -> Iterator[tuple[Image, dict[str, str]]]:
    """Yield each image that keeps the map of types one to one, with that map extended."""
    for target in (each for each in targets if len(each.types) == len(source.types)):
        for order in permutations(range(len(source.types))):
            new = zip((source.types[place] for place in order), target.types, strict=True)
            pairs = sorted({*types.items(), *new})
            if len(dict(pairs)) == len({kind for _, kind in pairs}) == len(pairs):
                yield Image(target.name, order), dict(pairs)


def _is_plain(part: Body) -> bool:
    """Constants and comparisons mean nothing in another domain."""
    args = (arg for literal in part for arg in literal.args)
    return all(isinstance(arg, Var) for arg in args) and not any(each.compares for each in part)


def _translated(source: WeightedRules, mapping: Mapping) -> dict[Rule, float]:
    moved = {logic.variable(old): logic.variable(new) for new, old in enumerate(mapping.head.order)}

    def translate(literal: Term) -> Term:
        renamed = Term(literal.name, tuple(moved.get(arg, arg) for arg in literal.args))
        return mapping.images[literal.predicate].of(renamed)

    priors: dict[Rule, float] = {}
    for rule, weight in zip(source.rules, source.weights, strict=True):
        parts = (part for part in rule if _is_plain(part))
        kept = (part for part in parts if all(each.predicate in mapping.images for each in part))
        if new := tuple(sorted({tuple(map(translate, part)) for part in kept}, key=repr)):
            priors[new] = priors.get(new, 0.0) + weight
    return priors


def _described(source: WeightedRules, mapping: Mapping) -> dict[str, str]:
    described = {}
    for (name, arity), image in {source.head.predicate: mapping.head, **mapping.images}.items():
        literal = Term(name, tuple(logic.variable(place).name for place in range(arity)))
        before, after = (f"{t.name}({', '.join(t.args)})" for t in (literal, image.of(literal)))
        described[before] = after
    return described


def _shown(mode: Mode) -> str:
    return f"{mode.name}({', '.join(mode.types)})"
