"""Workflows: DAGs of steps, as frozen values.

Steps are kept in one canonical order, so two workflows are equal exactly when their
port-labelled DAGs are isomorphic. Abstract and concrete workflows are the same type; the steps
of a concrete one also name an operator and its parameters.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import chain, groupby, permutations, product
from typing import NamedTuple

from kdplan.knowledge import Algorithm, Description, Value

GIVEN = -1


class Source(NamedTuple):
    """An object: one output of a step or, where `step` is GIVEN, one input of the workflow."""

    step: int
    port: int = 0


class Step(NamedTuple):
    """One use of an algorithm, with an object at each input port."""

    spec: Algorithm
    inputs: tuple[Source, ...]
    outputs: tuple[Description, ...]
    operator: str = ""  # Empty until the workflow is instantiated.
    parameters: tuple[tuple[str, Value | None], ...] = ()  # By keyword, sorted.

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


def canonical_order(
    wiring: Sequence[Sequence[Source]], goals: Sequence[Source], label: Callable[[int], str]
) -> list[int]:
    """Order the steps of an acyclic wiring so that isomorphic DAGs come out the same.

    A walk from the goals, port by port, fixes the place of every step that feeds one. Steps
    that end elsewhere, such as viewers, go by their `label`, and ties by the least result.
    """

    def walk(roots: Sequence[int]) -> list[int]:
        done: dict[int, None] = {GIVEN: None}
        stack = list(reversed(roots))
        while stack:
            step = stack[-1]
            if step not in done:
                waiting = [source.step for source in wiring[step] if source.step not in done]
                if waiting:
                    stack.append(waiting[0])
                    continue
                done[step] = None
            stack.pop()
        return list(done)[1:]

    def shape(order: list[int]) -> list[tuple[str, list[tuple[int, int]]]]:
        place = {GIVEN: GIVEN} | {step: i for i, step in enumerate(order)}
        return [(label(s), [(place[step], port) for step, port in wiring[s]]) for s in order]

    roots = [goal.step for goal in goals]
    order = walk(roots)
    if len(order) == len(wiring):
        return order
    read = {source.step for sources in wiring for source in sources}
    ends = sorted(set(range(len(wiring))) - read - set(roots), key=label)
    ties = product(*(permutations(group) for _, group in groupby(ends, key=label)))
    return min((walk([*roots, *chain(*choice)]) for choice in ties), key=shape)


def assemble(
    inputs: Sequence[Description], steps: Sequence[Step], goals: Sequence[Source], cost: int
) -> Workflow:
    """Make a workflow from acyclic steps in any order."""
    order = canonical_order(
        [step.inputs for step in steps], goals, lambda i: f"{steps[i].iri} {steps[i].parameters}"
    )
    if order == list(range(len(steps))):
        return Workflow(tuple(inputs), tuple(steps), tuple(goals), cost)
    place = {GIVEN: GIVEN} | {step: i for i, step in enumerate(order)}

    def moved(sources: Sequence[Source]) -> tuple[Source, ...]:
        return tuple(Source(place[step], port) for step, port in sources)

    ordered = tuple(steps[i]._replace(inputs=moved(steps[i].inputs)) for i in order)
    return Workflow(tuple(inputs), ordered, moved(goals), cost)
