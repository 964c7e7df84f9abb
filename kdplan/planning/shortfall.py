"""What keeps an object from falling under a class, in words."""

from typing import NamedTuple

from kdplan.expressions import Compound, Expression, conjuncts, local_name, to_manchester
from kdplan.ontology.logic import Logic, State


class Lack(NamedTuple):
    """A class that an object is not known to be of, or the values that one of its facets lacks."""

    wanted: str
    facet: str = ""
    found: str = ""

    def __str__(self) -> str:
        if self.facet:
            return f"its facet {self.facet} is {self.found}, not {self.wanted}"
        return f"it is not known to be {self.wanted}"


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


def shortfall(logic: Logic, state: State, kind: Expression) -> list[Lack]:
    """Return each part of a class that a state does not meet."""
    facets = dict(logic.describe(state).facets)
    unmet = []
    for part in requirements(logic, kind):
        if state.meets(logic.clauses(part)):
            continue
        if isinstance(part, Compound) and part.property in logic.facets:
            values = " or ".join(map(local_name, facets.get(part.property, ()))) or "unknown"
            wanted = to_manchester(part.operands[0]).strip("{}").replace(", ", " or ")
            unmet.append(Lack(wanted, local_name(part.property), values))
        else:
            unmet.append(Lack(to_manchester(part)))
    return unmet
