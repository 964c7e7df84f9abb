"""Which facets can matter to a task. Leaving the others out keeps the states few."""

from functools import cached_property

from kdplan.expressions import Expression
from kdplan.ontology.closure import Clauses, Rule
from kdplan.ontology.logic import Logic
from kdplan.ontology.masks import bits, union
from kdplan.planning.domain import Action, Options
from kdplan.planning.problem import Problem


class Projection:
    """Takes the facets that cannot matter out of states."""

    def __init__(self, problem: Problem, actions: list[Action]) -> None:
        self._problem, self._actions = problem, actions

    @cached_property
    def ignored(self) -> int:
        """Their values, worked out only once a facet turns up."""
        if not any(action.transforms for action in self._actions):
            return 0
        matters = _mattering(self._problem, self._actions)
        facets = self._problem.domain.logic.facet_masks.values()
        return union([mask for mask in facets if not mask & matters])

    def __call__(self, options: Options) -> Options:
        domain = self._problem.domain
        cases = [case for state in options for case in state.cases]
        if not union(cases) & domain.logic.all_facets or not self.ignored:
            return options
        return domain.options(tuple(dict.fromkeys([case & ~self.ignored for case in cases])))


def _mattering(problem: Problem, actions: list[Action]) -> int:
    """Return the bits on which a goal, a constraint or the port of a useful step can depend."""
    domain, logic = problem.domain, problem.domain.logic
    # Each pair: if any of these bits matters, then so do those.
    rules = [
        (_news(logic, rule.cases, rule.body), union(rule.body))
        for rule in logic.rules
        if rule.cases and not _is_plain(logic, rule)
    ]
    tests = [*problem.wanted, *map(logic.clauses, problem.demands.tested)]
    tests += [rule.body for rule in logic.rules if not rule.cases and _tests_facets(logic, rule)]
    matters = union(map(union, tests))
    gains = {action: _gains(logic, action, domain.requirements) for action in actions}
    useful: set[Action] = set()
    families: set[str] = set()
    fresh = _called_for(problem, actions)
    while True:
        before = matters
        useful.update(fresh)
        for action in fresh:
            families |= action.families
            for port in action.ports:
                matters |= union(domain.requirements[port])
        matters |= union([body for news, body in rules if news & matters])
        matters |= union(map(logic.depends_on_facets, bits(matters & logic.conditional)))
        # Any transformation gives one more object for ports that take distinct ones.
        crowded = {port.type for action in fresh for port in action.spec.inputs if port.group}
        fresh = [
            action
            for action in actions
            if action not in useful
            and (
                gains[action] & matters
                or not action.benefits.isdisjoint(families)
                or (crowded and _may_copy(logic, action, crowded))
            )
        ]
        if not fresh and matters == before:
            return matters


def _called_for(problem: Problem, actions: list[Action]) -> list[Action]:
    """Return the actions that the task may have a use for, whatever they make."""
    demands = problem.demands
    if problem.allow_redundant or demands.tested:
        return actions
    if not demands.needs and not demands.read_inputs:
        return []
    needed = frozenset[str]().union(*[need.steps for need in demands.needs])
    # A step with several inputs may be the way by which something wanted reaches a goal.
    return [action for action in actions if action.is_in(needed) or len(action.ports) > 1]


def _is_plain(logic: Logic, rule: Rule) -> bool:
    """Say whether a rule only puts one class under others, which its models show already."""
    body = union(rule.body)
    return body.bit_count() == 1 and not (body | union(rule.cases)) & logic.all_facets


def _tests_facets(logic: Logic, rule: Rule) -> bool:
    return any(map(logic.depends_on_facets, bits(union(rule.body))))


def _gains(logic: Logic, action: Action, requirements: list[Clauses]) -> int:
    """Return the bits that an action can give an object which did not have them."""
    known = requirements[action.ports[0]] if action.transforms else ()
    changes = action.effect.changes
    return union([_news(logic, gained, known if lost != -1 else ()) for lost, gained in changes])


def _news(logic: Logic, cases: tuple[int, ...], known: Clauses) -> int:
    """Return what follows from some cases but not from the classes that are `known` anyway."""
    news = 0
    for case in cases:
        news |= union(logic.models(case))
    for clause in known:
        if clause.bit_count() == 1 and len(models := logic.models(clause)) == 1:
            news &= ~models[0] | logic.all_facets
    return news


def _may_copy(logic: Logic, action: Action, kinds: set[Expression]) -> bool:
    """Say whether an action may transform an object of one of some classes."""
    return action.transforms and any(
        _may_overlap(logic, kind, action.spec.inputs[0].type) for kind in kinds
    )


def _may_overlap(logic: Logic, one: Expression, other: Expression) -> bool:
    """Say whether an object could be of both classes, by the classes that they surely need."""
    clauses = logic.clauses(one) + logic.clauses(other)
    sure = union(clause for clause in clauses if clause.bit_count() == 1) & ~logic.all_facets
    return bool(logic.models(sure))
