"""Entailment between descriptions and ports, fast enough for a planner and free of Java.

Each named class, each value of a facet and each other restriction is one bit. The catalogue's
axioms, which include what HermiT inferred about those restrictions, become rules over the bits.
A description is closed under the rules into its minimal models, one for each way that its unions
can hold; it falls under a class when every model does. Classes are positive formulas over the
bits, so the minimal models decide.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import reduce
from itertools import count, product
from operator import and_, or_

from kdplan.errors import OntologyError
from kdplan.expressions import (
    NOTHING,
    THING,
    Compound,
    Expression,
    all_of,
    any_of,
    atoms,
    has_value,
    local_name,
    to_manchester,
)
from kdplan.knowledge import Catalogue, Description
from kdplan.ontology.closure import Clauses, Closure, Rule
from kdplan.ontology.masks import bits, union

MAX_CASES = 4096
MAX_CHAIN = 100  # Classes that depend on facets, each by way of the next.


class State:
    """A description as bits. Equal states are one object, so they compare by identity."""

    __slots__ = ("cases", "description", "models")

    def __init__(self, cases: tuple[int, ...], models: tuple[int, ...]) -> None:
        self.cases = cases  # What is asserted; unlike the models, it survives a transformation.
        self.models = models
        self.description: Description | None = None

    def meets(self, clauses: Clauses) -> bool:
        for model in self.models:
            for clause in clauses:
                if not model & clause:
                    return False
        return True


class Logic:
    """The rules of one catalogue."""

    def __init__(self, catalogue: Catalogue) -> None:
        self.facets = {facet.iri: facet for facet in catalogue.facets}
        self._members = catalogue.members
        self._classified = set(catalogue.classified)
        self._places = count()
        self._bits: dict[Expression, int] = {}
        self._atoms: dict[int, Expression] = {}
        self._values = {
            facet.iri: {value: self._bit(has_value(facet.iri, value)) for value in facet.values}
            for facet in catalogue.facets
        }
        self.facet_masks = {iri: union(values.values()) for iri, values in self._values.items()}
        self.all_facets = union(self.facet_masks.values())
        self._clauses: dict[Expression, Clauses] = {}
        self._models: dict[int, tuple[int, ...]] = {}
        self._states: dict[tuple[int, ...], State | None] = {}
        self._settled: dict[tuple[int, ...], State | None] = {}  # By cases before any lapse.
        self._cases: dict[Expression, tuple[int, ...]] = {}
        self._inner_cases: dict[Expression, tuple[int, ...]] = {}
        self._cycles = 0
        self._kinds: dict[frozenset[int], Expression] = {}
        self._definitions: dict[Expression, Expression] = {}
        self._supers: dict[Expression, list[Expression]] = {}
        self.conditional = 0  # Asserted classes that hold only while some facets do.
        self.rules: list[Rule] = []
        for sub, sup, defines in catalogue.axioms:
            self._add_rules(sub, sup)
            self._supers.setdefault(sub, []).append(sup)
            if defines:
                self._add_rules(sup, sub)
                if isinstance(sup, Compound):
                    self._definitions.setdefault(sub, sup)
        self._closure = Closure(self.rules, self.facet_masks.values())
        self._restrictions = union(self._bit(e) for e in catalogue.classified if self._is_opaque(e))

    # From expressions to bits

    def _bit(self, atom: Expression) -> int:
        if atom not in self._bits:
            bit = self._bits.setdefault(atom, 1 << next(self._places))
            self._atoms[bit] = atom
        return self._bits[atom]

    def _add_rules(self, sub: Expression, sup: Expression) -> None:
        if isinstance(sup, Compound) and sup.operator == "and":
            for part in sup.operands:
                self._add_rules(sub, part)
        elif sup != THING and sub != NOTHING:
            cases = self._expand(sup, "or", lambda atom: (self._bit(atom),))
            self.rules.append(Rule(self.clauses(sub), cases))

    def _is_opaque(self, expression: Expression) -> bool:
        """Say whether this is a restriction that only the reasoner can see into."""
        simple = self._simplify(expression)
        return (
            isinstance(simple, Compound)
            and simple.operator not in ("and", "or")
            and simple.property not in self.facets
        )

    def _simplify(self, expression: Expression) -> Expression:
        """Push negation inwards, and turn each test of a facet into a union of its values."""
        if isinstance(expression, str):
            return expression
        negated = expression.operator == "not"
        inner = expression.operands[0] if negated else expression
        if isinstance(inner, str):
            return expression
        if inner.property in self.facets:
            operator, (filler,), facet, number = inner
            if operator == "max" or number != (operator in ("min", "exactly")):
                raise OntologyError(
                    f"'{to_manchester(inner)}' counts the values of a facet, which has just one. "
                    f"Write '{local_name(facet)} some ...' or '{local_name(facet)} value ...'."
                )
            values = self._values_in(Compound("not", (filler,)) if negated else filler, facet)
            return any_of(has_value(facet, value) for value in values)
        if negated and inner.operator == "not":
            return self._simplify(inner.operands[0])
        if negated and inner.operator in ("and", "or"):
            parts = [Compound("not", (part,)) for part in inner.operands]
            return any_of(parts) if inner.operator == "and" else all_of(parts)
        return expression

    def _values_in(self, filler: Expression, facet: str) -> set[str]:
        everything = self._values[facet].keys()
        if isinstance(filler, str):
            return (
                set(everything) if filler == THING else everything & self._members.get(filler, ())
            )
        if filler.operator == "oneOf":
            for value in filler.operands:
                if value not in everything:
                    raise OntologyError(
                        f"{to_manchester(value)} is not a value of the facet {local_name(facet)}. "
                        f"Use one of: {', '.join(map(local_name, everything))}."
                    )
            return set(map(str, filler.operands))
        if filler.property:
            raise OntologyError(
                f"The values of {local_name(facet)} are chosen by '{to_manchester(filler)}', which "
                "the planner does not support. Define a named class with that restriction."
            )
        parts = [self._values_in(part, facet) for part in filler.operands]
        if filler.operator == "not":
            return everything - parts[0]
        return reduce(and_ if filler.operator == "and" else or_, parts)

    def _expand(
        self, expression: Expression, outer: str, leaf: Callable[[Expression], tuple[int, ...]]
    ) -> tuple[int, ...]:
        """Return the normal form whose outer operator is `outer`, as one mask for each part."""
        simple = self._simplify(expression)
        if simple in (THING, NOTHING):
            return () if (simple == THING) == (outer == "and") else (0,)
        if isinstance(simple, str) or simple.operator not in ("and", "or"):
            return leaf(simple)
        parts = [self._expand(part, outer, leaf) for part in simple.operands]
        if simple.operator == outer:
            return tuple(dict.fromkeys(mask for part in parts for mask in part))
        return _crossed(parts, expression)

    def clauses(self, expression: Expression) -> Clauses:
        """Return what a model needs in order to fall under a class."""
        if expression not in self._clauses:
            self._clauses[expression] = self._expand(expression, "and", lambda a: (self._bit(a),))
        return self._clauses[expression]

    def cases(self, expression: Expression, within: tuple[Expression, ...] = ()) -> tuple[int, ...]:
        """Return the ways that a class can be asserted of an object."""
        known = self._inner_cases if within else self._cases
        if expression not in known:
            cycles = self._cycles
            found = self._expand(expression, "or", lambda atom: self._assert(atom, within))
            if within and self._cycles > cycles:
                return found  # A cycle was cut short, so this holds only within these classes.
            known[expression] = found if within else _minimal([*filter(self.models, found)])
        return known[expression]

    def _assert(self, atom: Expression, within: tuple[Expression, ...]) -> tuple[int, ...]:
        bit = self._bit(atom)
        if isinstance(atom, Compound) and atom.property in self.facets:
            domain = self.cases(all_of(self.facets[atom.property].domain), (*within, atom))
            return tuple(bit | case for case in domain)
        models = self.models(bit)
        if not models:
            return ()
        if not self.depends_on_facets(bit):
            return (reduce(and_, models),)
        if atom in within:
            self._cycles += 1
            return (0,)
        if len(within) > MAX_CHAIN:
            raise OntologyError(
                f"{to_manchester(within[0])} gets a facet through over {MAX_CHAIN} classes, which "
                "is the limit. Flatten the hierarchy."
            )
        # A class that facets define is asserted as its definition, so it lapses when they change.
        if atom in self._definitions:
            return self.cases(self._definitions[atom], (*within, atom))
        self.conditional |= bit
        supers = self.cases(all_of(self._supers.get(atom, ())), (*within, atom))
        return tuple(bit | case for case in supers)

    def definition(self, kind: Expression) -> Expression | None:
        """Return the expression that defines a named class in terms of facets, if one does."""
        if kind in self._definitions and self.depends_on_facets(self._bit(kind)):
            return self._definitions[kind]
        return None

    def depends_on_facets(self, bit: int) -> int:
        """Return the facet values that an atom's models hold."""
        return union(self.models(bit)) & self.all_facets

    # Closure

    def models(self, case: int) -> tuple[int, ...]:
        """Return the minimal models that contain a case; none if it is impossible."""
        if (models := self._models.get(case)) is None:
            if (found := self._closure.models(case, MAX_CASES)) is None:
                raise _too_many(all_of(self._atoms[bit] for bit in bits(case)))
            models = self._models[case] = _minimal(found)
            if len(models) == 1:
                self._models[models[0]] = models  # It is closed, and will be asked about next.
        return models

    # States

    def state(self, cases: tuple[int, ...]) -> State | None:
        """Return the state with these cases, or None if nothing can be in it."""
        if cases not in self._states:
            models = tuple(model for case in cases for model in self.models(case))
            self._states.setdefault(cases, State(cases, models) if models else None)
        return self._states[cases]

    def transform(self, state: State, lost: int, gained: tuple[int, ...]) -> State | None:
        """Return a state without the facet values in `lost`, and with one of the `gained` cases."""
        cases = tuple([old & ~lost | new for old in state.cases for new in gained])
        if len(cases) == 1 and not state.cases[0] & self.conditional:
            return self.state(cases)
        if cases not in self._settled:
            possible = filter(self.models, map(self._lapse, cases))
            self._settled[cases] = self.state(_minimal(list(possible)))
        return self._settled[cases]

    def _lapse(self, case: int) -> int:
        """Drop the classes whose facet values no longer hold."""
        for bit in bits(case & self.conditional):
            if all(model & self.all_facets & ~case for model in self.models(bit)):
                case ^= bit
        return case

    def describe(self, state: State) -> Description:
        """Return a state in the ontology's terms."""
        if state.description is None:
            held = union(state.cases)
            facets = [
                (iri, tuple([value for value, bit in self._values[iri].items() if bit & held]))
                for iri, mask in self.facet_masks.items()
                if mask & held and all(map(mask.__and__, state.cases))
            ]
            kinds = frozenset([case & ~self.all_facets for case in state.cases])
            if kinds not in self._kinds:
                self._kinds[kinds] = any_of(map(self._kind, kinds))
            state.description = Description(self._kinds[kinds], tuple(facets))
        return state.description

    def _kind(self, case: int) -> Expression:
        """Name a set of classes by those that the others do not imply, named ones by choice."""

        def is_compound(bit: int) -> tuple[bool, str]:
            return isinstance(self._atoms[bit], Compound), repr(self._atoms[bit])

        for bit in sorted(bits(case), key=is_compound, reverse=True):
            if any(bit & reduce(and_, self.models(other), -1) for other in bits(case ^ bit)):
                case ^= bit
        return all_of(self._atoms[bit] for bit in bits(case))

    # What the reasoner must settle first

    def restrictions(self, expression: Expression) -> Iterator[Compound]:
        """Yield the parts of an expression that only the reasoner can see into."""
        for atom in atoms(expression):
            simple = self._simplify(atom)
            if isinstance(simple, Compound) and simple.operator in ("and", "or"):
                yield from self.restrictions(simple)
            elif isinstance(simple, Compound) and simple.property not in self.facets:
                yield simple

    def unsettled(self, expression: Expression, asserted: bool) -> list[Expression]:
        """Return what HermiT must classify before this expression can be matched completely.

        That is any new restriction, and an asserted intersection whose parts bring different
        restrictions, since together they may entail one that neither does.
        """
        found: list[Expression] = []
        for part in self.restrictions(expression):
            if part.operator == "not" and self.depends_on_facets(self._bit(part.operands[0])):
                raise OntologyError(
                    f"'{to_manchester(part)}' negates a class that depends on facets, which the "
                    "planner does not support. State the facet values that you mean."
                )
            if part not in self._classified:
                found.append(part)
        is_new = (
            asserted and isinstance(expression, Compound) and expression not in self._classified
        )
        if is_new and (found or self.mixes_restrictions(atoms(expression))):
            found.append(expression)
        return list(dict.fromkeys(found))

    def mixes_restrictions(self, parts: Iterable[Expression]) -> bool:
        brought = [union(self.models(self._bit(part))) & self._restrictions for part in parts]
        return union(brought) not in [0, *brought]


def _crossed(parts: list[tuple[int, ...]], expression: Expression) -> tuple[int, ...]:
    if reduce(lambda size, part: size * len(part), parts, 1) > MAX_CASES:
        raise _too_many(expression)
    return tuple(dict.fromkeys(map(union, product(*parts))))


def _minimal(masks: list[int]) -> tuple[int, ...]:
    if len(masks) < 2:
        return tuple(masks)
    kept: list[int] = []
    for mask in sorted(set(masks)):
        for smaller in kept:
            if smaller & mask == smaller:
                break
        else:
            kept.append(mask)
    return tuple(kept)


def _too_many(expression: Expression) -> OntologyError:
    return OntologyError(
        f"The unions in and above '{to_manchester(expression)[:200]}' give over {MAX_CASES} cases, "
        "which is the limit. Use fewer unions, or a facet in place of a union of classes."
    )
