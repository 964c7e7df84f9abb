"""A wired DAG of actions that has yet to pass the validator."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kdplan.ontology.logic import Logic, State
from kdplan.planning.domain import Action, Family
from kdplan.workflow.dag import GIVEN, Source, canonical_order, renumbered


class Draft(NamedTuple):
    """Steps in runnable order, and the object that meets each goal."""

    actions: Sequence[Action]
    wiring: Sequence[tuple[Source, ...]]
    goals: tuple[Source, ...]

    def key(self) -> object:
        """Return a value that isomorphic drafts share."""
        order = canonical_order(self.wiring, self.goals, lambda i: self.actions[i].spec.iri)
        same = self if order == list(range(len(order))) else self.reordered(order)
        return tuple(same.actions), tuple(same.wiring), same.goals

    def reordered(self, order: Sequence[int]) -> "Draft":
        """Return a draft with just these steps, in this order."""
        wiring = renumbered([*(self.wiring[i] for i in order), self.goals], order)
        return Draft([self.actions[i] for i in order], wiring[:-1], wiring[-1])

    def steps_in(self, family: Family) -> list[int]:
        return [i for i, action in enumerate(self.actions) if action.is_in(family)]

    def read(self) -> set[Source]:
        """Return the objects that a step reads or a goal takes."""
        return set(self.goals).union(*self.wiring)

    def families(self) -> set[str]:
        return set().union(*[action.families for action in self.actions])

    def edges(self) -> Iterator[tuple[int, int]]:
        """Yield (producer, consumer) for each edge between steps."""
        for consumer, sources in enumerate(self.wiring):
            yield from ((step, consumer) for step, _ in sources if step != GIVEN)

    def ancestors(self) -> list[int]:
        """Return, for each step, a mask of the steps upstream of it."""
        masks: list[int] = []
        for sources in self.wiring:
            mask = 0
            for source in sources:
                if source.step != GIVEN:
                    mask |= masks[source.step] | 1 << source.step
            masks.append(mask)
        return masks


class Typed(NamedTuple):
    """A draft with the state of each object: a row for each step, and last the given inputs."""

    draft: Draft
    states: Sequence[Sequence[State]]
    read: set[Source]  # The objects that a step reads or a goal takes.
    families: set[str]  # Those of all its steps.
    logic: Logic

    def state(self, source: Source) -> State:
        return self.states[source.step][source.port]
