"""Moves: the actions that a task allows, with those that it cannot tell apart taken as one."""

from kdplan.planning.domain import Action, Family
from kdplan.planning.problem import Problem

# A move weighs its cost times this, plus one. So fewer steps win a tie, and no cycle is free.
UNIT = 1 << 20


class Move:
    """Interchangeable actions that the inputs make applicable. Sets of states are bit masks."""

    __slots__ = (
        "action",
        "actions",
        "bit",
        "images",
        "index",
        "outputs",
        "ports",
        "reach",
        "reads",
        "ready",
        "weight",
    )

    def __init__(self, actions: list[Action], index: int, weight: int, ready: int) -> None:
        self.actions, self.action = actions, actions[0]  # The cheapest stands for them all.
        self.index, self.bit = index, 1 << index
        self.weight = weight
        self.ready = ready  # The level at which all its ports can be filled.
        self.ports: tuple[int, ...] = ()  # The states that each port accepts.
        self.outputs: tuple[int, ...] = ()  # The states that each output may have.
        self.reads = self.reach = 0  # The unions of those.
        # For a transformation: by the state of its primary input, the state of each output.
        self.images: dict[int, tuple[int, ...]] = {}

    def crowds(self) -> list[tuple[int, int]]:
        """Return the states of each port that takes distinct objects, and its group's size."""
        groups = self.action.groups
        return [(mask, groups.count(g)) for mask, g in zip(self.ports, groups, strict=True) if g]

    def makes(self, wanted: int) -> int:
        """Return the states that a step may make, given that a port takes one of these from it."""
        return self.reach if len(self.outputs) > 1 else self.reach & wanted


def interchangeable(problem: Problem) -> list[list[Action]]:
    """Group the allowed actions by all that decides where they can stand, cheapest first."""
    domain, demands = problem.domain, problem.demands
    banned: Family = frozenset().union(*demands.banned)
    single: Family = frozenset().union(*demands.once)
    priced: Family = frozenset().union(*problem.edge_costs)
    families = list(dict.fromkeys([*demands.families(), *(a.benefits for a in domain.optional)]))
    named: Family = frozenset().union(*families)
    roles: dict[Family, tuple[bool, ...]] = {}
    groups: dict[object, list[Action]] = {}
    for action in domain.actions:
        if banned and action.is_in(banned):
            continue
        under = named & action.families
        if under not in roles:
            roles[under] = tuple([under.isdisjoint(family) for family in families])
        alone = single and action.is_in(single)
        shape = action.ports, action.groups, action.effect, action.benefits, action.stage
        key = action if alone else (shape, roles[under], priced and priced & action.families)
        groups.setdefault(key, []).append(action)
    return [sorted(g, key=problem.cost) if len(g) > 1 else g for g in groups.values()]
