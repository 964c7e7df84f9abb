"""What an ontology says, as frozen and picklable values. Terms are full IRIs."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol, TypeAlias, runtime_checkable

from kdplan.expressions import KD, Expression, all_of, has_value, local_name, to_manchester

Value: TypeAlias = bool | int | float | str

MAX_WHOLE = 2**63 - 1  # The greatest cost or count. The planner takes far greater sums as endless.


class Description(NamedTuple):
    """What is known of an object: its class, and the possible values of each stated facet."""

    kind: Expression
    facets: tuple[tuple[str, tuple[str, ...]], ...] = ()

    @property
    def name(self) -> str:
        """The class alone, in Manchester syntax."""
        return to_manchester(self.kind)

    @property
    def expression(self) -> Expression:
        """The class and the facets as one class expression."""
        return all_of([self.kind, *(has_value(facet, *values) for facet, values in self.facets)])

    def __str__(self) -> str:
        return to_manchester(self.expression)


@runtime_checkable
class Described(Protocol):
    """Data that can say what knowledge it is, and so can be the input of a task."""

    def describe(self) -> str:
        """Return a class expression in Manchester syntax."""


class Port(NamedTuple):
    """A place where an algorithm reads or makes one object."""

    role: str  # kd:input, kd:output or a sub-property.
    type: Expression
    group: int = 0  # Ports with the same group above 0 take distinct objects.
    carried: bool = False  # A transformation's primary input, or an output that continues it.


class Parameter(NamedTuple):
    """A setting of an algorithm, with its default and the range worth searching."""

    iri: str
    keyword: str  # The operator's name for it.
    datatype: str = ""  # The local name of an XSD datatype.
    default: Value | None = None  # None leaves the choice to the operator.
    low: float | None = None
    high: float | None = None
    choices: tuple[Value, ...] = ()
    log_scale: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Algorithm:
    """Something that a step can do."""

    iri: str
    name: str
    inputs: tuple[Port, ...] = ()
    outputs: tuple[Port, ...] = ()
    families: tuple[str, ...] = ()  # Every class that it falls under, itself included.
    parameters: tuple[Parameter, ...] = ()
    # Its annotations and those of its families. IRIs add up; of literals the nearest wins.
    traits: tuple[tuple[str, tuple[Value, ...]], ...] = ()

    def values(self, trait: str) -> tuple[Value, ...]:
        """Return every value of the annotation `kd:<trait>`."""
        return dict(self.traits).get(KD + trait, ()) if self.traits else ()

    def value(self, trait: str) -> Value | None:
        """Return the value of a single-valued annotation, such as `operator` or `cost`."""
        return (self.values(trait) or (None,))[0]

    def is_a(self, family: str) -> bool:
        """Say whether it falls under a family, given as an IRI or as a name in `kd:`."""
        return family in self.families or KD + family in self.families


class Facet(NamedTuple):
    """A functional property of knowledge whose values are distinct individuals."""

    iri: str
    values: tuple[str, ...]
    stable: bool = False  # Transformations keep it unless they set it.
    domain: tuple[str, ...] = ()


class Axiom(NamedTuple):
    """Every `sub` is a `sup`; with `defines`, the converse holds too."""

    sub: Expression
    sup: Expression
    defines: bool = False


class Term(NamedTuple):
    """A name that tasks can use."""

    iri: str
    sort: str  # class (of knowledge), other class, algorithm, method, property or individual.
    definition: str = ""

    @property
    def name(self) -> str:
        return local_name(self.iri)


@dataclass(frozen=True, slots=True, kw_only=True)
class Catalogue:
    """A classified ontology: all that planning needs, with no OWL left to parse."""

    algorithms: tuple[Algorithm, ...]
    facets: tuple[Facet, ...] = ()
    axioms: tuple[Axiom, ...] = ()  # Asserted and inferred, about knowledge only.
    terms: tuple[Term, ...] = ()
    members: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # Individuals, by class.
    # The expressions whose place in the hierarchy the reasoner has settled.
    classified: tuple[Expression, ...] = ()
    # Each method's alternatives, flattened to sequences of algorithm classes.
    methods: Mapping[str, tuple[tuple[str, ...], ...]] = field(default_factory=dict)
    # (producer's family, consumer's family, cost)
    edge_costs: tuple[tuple[str, str, int], ...] = ()
    # An output or input with several possible values becomes whichever one is needed, as in APE.
    open_choices: bool = False
