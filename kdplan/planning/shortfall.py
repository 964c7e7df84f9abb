"""What keeps an object from falling under a class, in words."""

from kdplan.expressions import Compound, Expression, conjuncts, local_name, to_manchester
from kdplan.ontology.logic import Logic, State


def requirements(logic: Logic, kind: Expression) -> list[Expression]:
    """Return the parts of a class, with the classes that facets define taken apart."""
    parts, queue = [], list(conjuncts(kind))
    for part in queue:
        definition = logic.definition(part)
        inner = conjuncts(definition) if definition else ()
        if len(inner) > 1 or any(isinstance(p, Compound) and p.property for p in inner):
            queue += [piece for piece in inner if piece not in queue]
        else:
            parts.append(part)
    return parts


def shortfall(logic: Logic, state: State, kind: Expression) -> list[tuple[Expression, str]]:
    """Return each part of a class that a state does not meet, with a phrase that says how."""
    facets = dict(logic.describe(state).facets)
    unmet = []
    for part in requirements(logic, kind):
        if state.meets(logic.clauses(part)):
            continue
        text = f"it is not known to be {to_manchester(part)}"
        if isinstance(part, Compound) and part.property in logic.facets:
            values = " or ".join(map(local_name, facets.get(part.property, ()))) or "unknown"
            wanted = to_manchester(part.operands[0]).strip("{}").replace(", ", " or ")
            text = f"its facet {local_name(part.property)} is {values}, not {wanted}"
        unmet.append((part, text))
    return unmet
