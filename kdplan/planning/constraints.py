"""Constraints on workflows.

Each constraint says exactly when it holds, for the validator, and adds to `Demands` what follows
from it, for the search to prune with. Demands may be weaker than a constraint, never stronger.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

from kdplan.expressions import Expression
from kdplan.planning.domain import Family
from kdplan.planning.draft import Typed
from kdplan.workflow.dag import GIVEN, Source


class Need(NamedTuple):
    """Something that a workflow must contain: a step of a family, or a read of some knowledge."""

    steps: Family = frozenset()
    reads: Expression | None = None
    fed_by: Family | None = None  # The step must take an output of this family.
    trigger: Family | None = None  # Needed only once a step of this family is there.
    stands: str = ""  # Where, if that is fixed: before, straight before or straight after it.
    leads_to: int | None = None  # The need whose step this one's must be upstream of.
    placed: bool = False  # Where the step stands matters, so any one of the family may be it.
    variant: int | None = None  # Needed only in this variant of the task's method.


@dataclass
class Demands:
    needs: list[Need] = field(default_factory=list)
    variants: int = 1
    banned: list[Family] = field(default_factory=list)
    unread: list[Expression] = field(default_factory=list)
    never_upstream: list[tuple[Family, Family]] = field(default_factory=list)
    never_before: list[tuple[Family, Family]] = field(default_factory=list)  # In any one order.
    never_feeds: list[tuple[Family, Family]] = field(default_factory=list)
    once: list[Family] = field(default_factory=list)  # Each member at most once.
    distinct: list[Family] = field(default_factory=list)  # All ports take distinct objects.
    tested: list[Expression] = field(default_factory=list)  # Classes that some constraint tests.
    read_inputs: set[int] = field(default_factory=set)
    outputs: str = "one"  # How many of a step's outputs must be used: all, one or none.
    fresh_goals: bool = False
    max_steps: int | None = None

    def families(self) -> list[Family]:
        """Return the families whose members some constraint tells from other steps."""
        pairs = [*self.never_upstream, *self.never_feeds]
        named = [
            family for need in self.needs for family in (need.steps, need.fed_by, need.trigger)
        ]
        return [
            *filter(None, named),
            *self.distinct,
            *(family for pair in pairs for family in pair),
        ]


@dataclass(frozen=True)
class Constraint:
    label: str  # The constraint as the user would say it.

    def __str__(self) -> str:
        return self.label

    def holds(self, workflow: Typed) -> bool:
        raise NotImplementedError

    def demand(self, demands: Demands) -> None:
        """Add what the search can prune with."""

    def demands(self) -> Demands:
        """Return the demands of this constraint alone."""
        self.demand(demands := Demands())
        return demands

    def culprit(self, workflow: Typed) -> int | None:
        """Return the step that breaks the constraint, where one step does."""
        return None


@dataclass(frozen=True)
class Use(Constraint):
    family: Family

    def holds(self, workflow: Typed) -> bool:
        return not self.family.isdisjoint(workflow.families)

    def demand(self, demands: Demands) -> None:
        demands.needs.append(Need(self.family))


@dataclass(frozen=True)
class Avoid(Constraint):
    family: Family

    def holds(self, workflow: Typed) -> bool:
        return self.family.isdisjoint(workflow.families)

    def culprit(self, workflow: Typed) -> int | None:
        return next(iter(workflow.draft.steps_in(self.family)), None)

    def demand(self, demands: Demands) -> None:
        demands.banned.append(self.family)


@dataclass(frozen=True)
class UseKnowledge(Constraint):
    """Some object that a step reads or a goal takes is of a class; or, negated, none is."""

    kind: Expression
    negated: bool = False

    def holds(self, workflow: Typed) -> bool:
        clauses = workflow.logic.clauses(self.kind)
        return any(workflow.state(s).meets(clauses) for s in workflow.read) != self.negated

    def demand(self, demands: Demands) -> None:
        demands.tested.append(self.kind)
        if self.negated:
            demands.unread.append(self.kind)
        else:
            demands.needs.append(Need(reads=self.kind))


@dataclass(frozen=True)
class Follows(Constraint):
    """For one of the variants, some path has a step of each of its families, in order."""

    variants: tuple[tuple[Family, ...], ...]

    def holds(self, workflow: Typed) -> bool:
        draft = workflow.draft
        ancestors = draft.ancestors()

        def matches(families: tuple[Family, ...]) -> bool:
            reached = -1
            for place, family in enumerate(families):
                steps = [i for i in draft.steps_in(family) if not place or ancestors[i] & reached]
                reached = sum(1 << i for i in steps)
            return reached != 0

        return any(map(matches, self.variants))

    def demand(self, demands: Demands) -> None:
        several = len(self.variants) > 1
        demands.variants = max(demands.variants, len(self.variants))
        for variant, families in enumerate(self.variants):
            for place, family in enumerate(reversed(families)):
                later = len(demands.needs) - 1 if place else None
                only_in = variant if several else None
                demands.needs.append(Need(family, leads_to=later, placed=True, variant=only_in))


@dataclass(frozen=True)
class Before(Follows):
    """A step of the first family is upstream of one of the second, and none is downstream."""

    def holds(self, workflow: Typed) -> bool:
        return super().holds(workflow) and self.culprit(workflow) is None

    def culprit(self, workflow: Typed) -> int | None:
        ((first, second),) = self.variants
        draft = workflow.draft
        ancestors, seconds = draft.ancestors(), sum(1 << i for i in draft.steps_in(second))
        return next((i for i in draft.steps_in(first) if ancestors[i] & seconds), None)

    def demand(self, demands: Demands) -> None:
        super().demand(demands)
        ((first, second),) = self.variants
        demands.never_upstream.append((second, first))


@dataclass(frozen=True)
class Feeds(Constraint):
    """Some edge runs from one family to another; or, negated, none does."""

    producer: Family
    consumer: Family
    negated: bool = False

    def holds(self, workflow: Typed) -> bool:
        actions = workflow.draft.actions
        return self.negated != any(
            actions[start].is_in(self.producer) and actions[end].is_in(self.consumer)
            for start, end in workflow.draft.edges()
        )

    def demand(self, demands: Demands) -> None:
        if self.negated:
            demands.never_feeds.append((self.producer, self.consumer))
        else:
            demands.needs += [Need(self.producer), Need(self.consumer, fed_by=self.producer)]


@dataclass(frozen=True)
class UseInputs(Constraint):
    """Each of the given inputs at these positions is used; or, failing `every`, one of them."""

    positions: tuple[int, ...]
    every: bool = True

    def holds(self, workflow: Typed) -> bool:
        return (all if self.every else any)([(GIVEN, i) in workflow.read for i in self.positions])

    def demand(self, demands: Demands) -> None:
        if self.every or len(self.positions) == 1:
            demands.read_inputs.update(self.positions)


@dataclass(frozen=True)
class Length(Constraint):
    most: int
    least: int = 0

    def holds(self, workflow: Typed) -> bool:
        return self.least <= len(workflow.draft.actions) <= self.most

    def demand(self, demands: Demands) -> None:
        demands.max_steps = self.most


@dataclass(frozen=True)
class Contains(Constraint):
    """The workflow has these steps, wired as stated; a port with None may take anything."""

    steps: tuple[tuple[Family, tuple[Source | None, ...]], ...]

    def holds(self, workflow: Typed) -> bool:
        draft = workflow.draft

        def extend(places: tuple[int, ...]) -> bool:
            if len(places) == len(self.steps):
                return True
            family, sources = self.steps[len(places)]
            stated = [
                (port, source if source.step == GIVEN else (places[source.step], source.port))
                for port, source in enumerate(sources)
                if source is not None
            ]
            return any(
                extend((*places, i))
                for i in draft.steps_in(family)
                if i not in places and all(draft.wiring[i][port] == s for port, s in stated)
            )

        return extend(())

    def demand(self, demands: Demands) -> None:
        for family, sources in self.steps:
            demands.needs.append(Need(family, placed=True))
            for step, port in filter(None, sources):
                if step == GIVEN:
                    demands.read_inputs.add(port)
                else:
                    demands.needs.append(Need(family, fed_by=self.steps[step][0]))
