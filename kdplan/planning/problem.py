"""A task with its names resolved: what the planners and the validator share."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from kdplan.expressions import Expression
from kdplan.ontology.closure import Clauses
from kdplan.ontology.logic import State
from kdplan.ontology.ontology import Ontology
from kdplan.planning.constraints import Constraint, Demands
from kdplan.planning.domain import Action, Domain, Options

DEFAULT_LIMIT = 500_000
INPUT, GOAL = "input", "goal"  # In edge costs, the ends that are no steps.


@dataclass(frozen=True, kw_only=True)
class Problem:
    ontology: Ontology
    inputs: tuple[Expression, ...]
    goals: tuple[Expression, ...]
    constraints: tuple[Constraint, ...] = ()
    costs: Mapping[str, int] = field(default_factory=dict)  # By algorithm or family.
    edge_costs: Mapping[tuple[str, str], int] = field(default_factory=dict)
    allow_redundant: bool = False
    limit: int = DEFAULT_LIMIT

    @cached_property
    def domain(self) -> Domain:
        return Domain.of(self.ontology)

    @cached_property
    def given(self) -> tuple[Options, ...]:
        return tuple(self.domain.options(self.ontology.state(kind).cases) for kind in self.inputs)

    @cached_property
    def wanted(self) -> tuple[Clauses, ...]:
        return tuple(map(self.domain.logic.clauses, self.goals))

    @cached_property
    def demands(self) -> Demands:
        demands = Demands()
        for constraint in self.constraints:
            constraint.demand(demands)
        return demands

    @cached_property
    def _avoided(self) -> tuple[Clauses, ...]:
        return tuple(map(self.domain.logic.clauses, self.demands.unread))

    def is_avoided(self, state: State) -> bool:
        """Say whether the constraints forbid that a step or a goal takes an object."""
        return any(map(state.meets, self._avoided))

    @cached_property
    def _sizes(self) -> dict[str, int]:
        """How many algorithms each family holds: of two families, the smaller sets the cost."""
        sizes: dict[str, int] = {}
        for action in self.domain.actions:
            for family in action.spec.families:
                sizes[family] = sizes.get(family, -1) + 1 + (family != action.spec.iri)
        return sizes

    @cached_property
    def _known_costs(self) -> dict[object, int]:
        return {}

    def cost(self, action: Action) -> int:
        """Return what one step costs: the caller's figure, else the ontology's, else 1."""
        if not self.costs:
            return action.cost
        if action not in self._known_costs:
            named = [family for family in action.spec.families if family in self.costs]
            narrowest = min(named, key=self._sizes.__getitem__, default="")
            self._known_costs[action] = self.costs.get(narrowest, action.cost)
        return self._known_costs[action]

    @cached_property
    def _edges_from(self) -> dict[str, dict[str, int]]:
        table: dict[str, dict[str, int]] = {}
        for (producer, consumer), cost in self.edge_costs.items():
            table.setdefault(producer, {})[consumer] = cost
        return table

    def edge_cost(self, producer: Action | None, consumer: Action | None) -> int:
        """Return what it costs for one step to feed another; the narrowest families decide.

        None stands for a given input, or for a goal.
        """
        if not self.edge_costs:
            return 0
        if (producer, consumer) not in self._known_costs:
            table, sizes = self._edges_from, self._sizes
            named = [
                (sizes.get(a, 0) + sizes.get(b, 0), a, b)
                for a in table.keys() & (producer.families if producer else {INPUT})
                for b in table[a].keys() & (consumer.families if consumer else {GOAL})
            ]
            self._known_costs[producer, consumer] = self.edge_costs[min(named)[1:]] if named else 0
        return self._known_costs[producer, consumer]
