"""Which facets can matter to a task. Leaving the others out keeps the states few."""

from kdplan.expressions import Expression
from kdplan.ontology.logic import Logic, bits, union
from kdplan.planning.domain import Action
from kdplan.planning.problem import Problem


def ignorable_facets(problem: Problem, actions: list[Action]) -> int:
    """Return the values of the facets that no goal, constraint or useful port can depend on."""
    domain, demands = problem.domain, problem.demands
    logic = domain.logic
    if not any(action.transforms for action in actions):
        return 0
    # Each entry: if any of these bits matters, then so do those.
    links = [(_gains(logic, action, domain.requirements), action) for action in actions]
    # A plain subclass axiom adds nothing: what follows from a class is in its models already.
    conditional = [
        rule
        for rule in logic.rules
        if rule.cases
        and (union(rule.body).bit_count() != 1 or union(rule.body + rule.cases) & logic.all_facets)
    ]
    rules = [(_news(logic, rule.cases, rule.body), union(rule.body)) for rule in conditional]
    tests = [*problem.wanted, *map(logic.clauses, demands.tested)]
    matters = union(clause for clauses in tests for clause in clauses)
    matters |= union(union(rule.body) for rule in logic.rules if _forbids_facets(logic, rule))
    useful = {a for a in actions if any(a.is_in(need.steps) for need in demands.needs)}
    if demands.needs or demands.read_inputs:
        # A step with several inputs may be the way by which something wanted reaches a goal.
        useful.update(action for action in actions if len(action.ports) > 1)
    if problem.allow_redundant or demands.tested:
        useful.update(actions)
    while True:
        before = matters, len(useful)
        useful.update(action for gains, action in links if gains & matters)
        families = {family for action in useful for family in action.spec.families}
        useful.update(action for action in actions if not action.benefits.isdisjoint(families))
        for kind in {port.type for action in useful for port in action.spec.inputs if port.group}:
            # Any transformation gives one more object for ports that take distinct ones.
            others = [action for action in actions if action.transforms and action not in useful]
            useful.update(a for a in others if _may_overlap(logic, kind, a.spec.inputs[0].type))
        ports = {port for action in useful for port in action.ports}
        matters |= union(clause for port in ports for clause in domain.requirements[port])
        matters |= union(body for news, body in rules if news & matters)
        matters |= union(map(logic.depends_on_facets, bits(matters & logic.conditional)))
        if (matters, len(useful)) == before:
            return union(mask for mask in logic.facet_masks.values() if not mask & matters)


def _gains(logic: Logic, action: Action, requirements: list[tuple[int, ...]]) -> int:
    """Return the bits that an action can give an object which did not have them."""
    known = requirements[action.ports[0]] if action.transforms else ()
    return union(
        _news(logic, gained, known if lost != -1 else ()) for lost, gained in action.effect.changes
    )


def _news(logic: Logic, cases: tuple[int, ...], known: tuple[int, ...]) -> int:
    """Return what follows from some cases but not from the classes that are `known` anyway."""
    sure = [logic.models(clause) for clause in known if clause.bit_count() == 1]
    old = union(models[0] for models in sure if len(models) == 1) & ~logic.all_facets
    return union(model for case in cases for model in logic.models(case)) & ~old


def _forbids_facets(logic: Logic, rule: tuple[tuple[int, ...], tuple[int, ...]]) -> bool:
    body, cases = rule
    return not cases and any(map(logic.depends_on_facets, bits(union(body))))


def _may_overlap(logic: Logic, one: Expression, other: Expression) -> bool:
    """Say whether an object could be of both classes, by the classes that they surely need."""
    clauses = logic.clauses(one) + logic.clauses(other)
    sure = union(clause for clause in clauses if clause.bit_count() == 1) & ~logic.all_facets
    return bool(logic.models(sure))
