"""Workflows: DAGs of steps, as frozen values.

Steps are kept in one canonical order, so two workflows are equal exactly when their
port-labelled DAGs are isomorphic. Abstract and concrete workflows are the same type; the steps
of a concrete one also name an operator and its parameters.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import chain, groupby, permutations, product
from os import PathLike
from typing import TYPE_CHECKING, NamedTuple

from kdplan.errors import InvalidWorkflowError
from kdplan.knowledge import Algorithm, Description, Value

if TYPE_CHECKING:
    import networkx
    import rdflib

GIVEN = -1


class Source(NamedTuple):
    """An object: one output of a step or, where `step` is -1 (GIVEN), one input of the workflow."""

    step: int
    port: int = 0


class Reason:
    """Why a step is there: worked out only when asked for, and no part of the step's identity."""

    __slots__ = ("_arguments", "_write")

    def __init__(self, write: Callable[..., str], *arguments: object) -> None:
        self._write, self._arguments = write, arguments

    def __str__(self) -> str:
        return self._write(*self._arguments)

    def __reduce__(self) -> tuple[object, ...]:
        return Reason, (str, str(self))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Reason)

    def __hash__(self) -> int:
        return 0


class Step(NamedTuple):
    """One use of an algorithm, with an object at each input port."""

    spec: Algorithm
    inputs: tuple[Source, ...]
    outputs: tuple[Description, ...]
    operator: str = ""  # Empty until the workflow is instantiated.
    parameters: tuple[tuple[str, Value | None], ...] = ()  # By keyword, sorted.
    reason: Reason = Reason(str, "The workflow was given with this step.")

    @property
    def why(self) -> str:
        """What the step is there for."""
        return str(self.reason)

    @property
    def algorithm(self) -> str:
        """The algorithm's local name."""
        return self.spec.name

    @property
    def iri(self) -> str:
        """The algorithm's full name."""
        return self.spec.iri

    def __repr__(self) -> str:
        return f"Step({self.algorithm})"


@dataclass(frozen=True, repr=False)
class Workflow:
    """A DAG of steps that makes the goals from the inputs."""

    inputs: tuple[Description, ...]
    steps: tuple[Step, ...]  # In runnable order.
    goals: tuple[Source, ...]  # The object that meets each goal.
    cost: int = field(compare=False)

    def description(self, source: Source) -> Description:
        """Return what is known of one object."""
        made = self.inputs if source.step == GIVEN else self.steps[source.step].outputs
        return made[source.port]

    @property
    def unused_inputs(self) -> tuple[int, ...]:
        """The positions of the given inputs that no step reads and no goal takes."""
        used = {*self.goals, *(source for step in self.steps for source in step.inputs)}
        return tuple(i for i in range(len(self.inputs)) if Source(GIVEN, i) not in used)

    @property
    def graph(self) -> "networkx.MultiDiGraph":
        """The steps and the objects between them, as a new networkx graph."""
        from kdplan.workflow.graph import to_networkx

        return to_networkx(self)

    def draw(self, path: "str | PathLike[str]") -> None:
        """Write a drawing; the suffix chooses SVG, PNG or DOT."""
        from kdplan.workflow.drawing import draw

        draw(self, path)

    def to_rdf(self) -> "rdflib.Graph":
        """Return the workflow as RDF, which `kdplan.read_workflow` reads back."""
        from kdplan.workflow.rdf import to_rdf

        return to_rdf(self)

    def _repr_html_(self) -> str:
        from kdplan.workflow.drawing import to_html

        return str(to_html(self))

    def __repr__(self) -> str:
        from kdplan.workflow.text import to_text

        return to_text(self)


def runnable_order(wiring: Sequence[Sequence[Source]], roots: Sequence[int]) -> list[int] | None:
    """Return the steps that lead to the roots, each after its inputs; None if there is a cycle."""
    done: dict[int, None] = {GIVEN: None}
    for root in roots:
        path = [] if root in done else [root]
        while path:
            for step, _ in wiring[path[-1]]:
                if step not in done:
                    path.append(step)
                    break
            else:
                done[path.pop()] = None
            if len(path) > len(wiring):
                return None
    return list(done)[1:]


def renumbered(
    wiring: Sequence[Sequence[Source]], order: Sequence[int]
) -> list[tuple[Source, ...]]:
    """Return the same sources, with each step known by its place in `order`."""
    place = {step: i for i, step in enumerate(order)}
    place[GIVEN] = GIVEN
    return [tuple([Source(place[step], port) for step, port in sources]) for sources in wiring]


def canonical_order(
    wiring: Sequence[Sequence[Source]], goals: Sequence[Source], label: Callable[[int], str]
) -> list[int]:
    """Order the steps of an acyclic wiring so that isomorphic DAGs come out the same.

    A walk from the goals, port by port, fixes the place of every step that feeds one. Steps
    that end elsewhere, such as viewers, go by their `label`, and ties by the least result.
    """

    def walk(roots: Sequence[int]) -> list[int]:
        order = runnable_order(wiring, roots)
        if order is None:
            raise InvalidWorkflowError("The steps form a cycle. A workflow must be acyclic.")
        return order

    def shape(order: list[int]) -> tuple[list[str], list[tuple[Source, ...]]]:
        return list(map(label, order)), renumbered([wiring[i] for i in order], order)

    roots = [goal.step for goal in goals]
    order = walk(roots)
    if len(order) == len(wiring):
        return order
    read = {source.step for sources in wiring for source in sources}
    ends = sorted(set(range(len(wiring))) - read - set(roots), key=label)
    ties = product(*(permutations(group) for _, group in groupby(ends, key=label)))
    orders = [walk([*roots, *chain(*choice)]) for choice in ties]
    return min(orders, key=shape) if len(orders) > 1 else orders[0]


def assemble(
    inputs: Sequence[Description],
    steps: Sequence[Step],
    goals: Sequence[Source],
    cost: int,
) -> Workflow:
    """Make a workflow from acyclic steps in any order."""
    wiring = [step.inputs for step in steps]
    order = canonical_order(wiring, goals, lambda i: f"{steps[i].iri} {steps[i].parameters}")
    if order != list(range(len(steps))):
        *wiring, goals = renumbered([*(wiring[i] for i in order), goals], order)
        steps = [steps[i]._replace(inputs=new) for i, new in zip(order, wiring, strict=True)]
    return Workflow(tuple(inputs), tuple(steps), tuple(goals), cost)
