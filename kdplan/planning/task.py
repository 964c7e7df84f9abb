"""Tasks: what a user has, wants and insists on."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

from kdplan.expressions import Expression, to_manchester
from kdplan.knowledge import Description
from kdplan.ontology.ontology import Ontology
from kdplan.planning import partial
from kdplan.planning.collector import uncollected
from kdplan.planning.constraints import Constraint
from kdplan.planning.explanation import no_workflow
from kdplan.planning.graph import Graph
from kdplan.planning.partial import NextStep, Sketch
from kdplan.planning.problem import DEFAULT_LIMIT, Problem
from kdplan.planning.request import Knowledge, resolve, whole
from kdplan.planning.search import workflows
from kdplan.planning.validator import validate
from kdplan.workflow.dag import Workflow


class WorkflowList(list[Workflow]):
    """A list of workflows, which a notebook shows as a table with drawings."""

    def _repr_html_(self) -> str:
        from kdplan.workflow.drawing import to_html_table

        return to_html_table(self)

    def __repr__(self) -> str:
        from kdplan.workflow.text import list_to_text

        return list_to_text(self)


class Workflows(Iterator[Workflow]):
    """A task's workflows, cheapest first. Each is found only when it is asked for."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._found = workflows(graph)

    def __next__(self) -> Workflow:
        return uncollected(next, self._found)

    def first(self, count: int) -> WorkflowList:
        """Return the cheapest few, whatever has been taken from the iterator."""
        return uncollected(WorkflowList, islice(workflows(self._graph), whole(count, "count")))

    def _repr_html_(self) -> str:
        return self.first(5)._repr_html_()


class Task:
    """Knowledge that is given, knowledge that is wanted, and constraints on the way between.

    Parameters
    ----------
    inputs, outputs
        Class expressions in Manchester syntax. An input may also be what `kdplan.read` returns.
    ontology
        From `load_ontology`; the bundled one by default.
    use, avoid
        Algorithms, families of algorithms, or class expressions for knowledge.
    before
        Pairs (A, B): both are used, some A is upstream of a B, and no B is upstream of an A.
    feeds
        Pairs (A, B): some B takes an output of an A.
    method
        A method of the ontology; some path of the workflow carries out its sub-tasks in order.
    use_all_inputs
        Whether each given input must be read.
    max_steps
        The most steps that a workflow may have.
    costs, edge_costs
        Whole numbers by algorithm or family, and by pair of them. They override the ontology's.
        `costs` may hold pairs too. A pair may start with "input" or end with "goal".
    allow_redundant
        Also admit steps that the workflow could do without. This needs `max_steps`.
    limit
        How many partial workflows the search may try for each result before it gives up.

    Examples
    --------
    >>> task = Task(["Transactions"], ["AssociationRuleSet"])
    >>> [step.algorithm for step in task.plan().steps]
    ['Apriori']
    """

    def __init__(
        self,
        inputs: Knowledge | Iterable[Knowledge],
        outputs: Knowledge | Iterable[Knowledge],
        *,
        ontology: Ontology | None = None,
        use: Iterable[str] = (),
        avoid: Iterable[str] = (),
        before: Iterable[tuple[str, str]] = (),
        feeds: Iterable[tuple[str, str]] = (),
        method: str | None = None,
        use_all_inputs: bool = False,
        max_steps: int | None = None,
        costs: Mapping[Any, int] | None = None,
        edge_costs: Mapping[tuple[str, str], int] | None = None,
        allow_redundant: bool = False,
        limit: int = DEFAULT_LIMIT,
    ) -> None:
        self.notes: tuple[str, ...] = ()  # Whatever a translation, such as read_ape, left out.
        self.problem = resolve(
            inputs,
            outputs,
            ontology=ontology,
            use=use,
            avoid=avoid,
            before=before,
            feeds=feeds,
            method=method,
            use_all_inputs=use_all_inputs,
            max_steps=max_steps,
            costs=costs,
            edge_costs=edge_costs,
            allow_redundant=allow_redundant,
            limit=limit,
        )

    @classmethod
    def of(cls, problem: Problem, notes: Sequence[str] = ()) -> "Task":
        """Wrap a problem whose names are resolved already."""
        task = cls.__new__(cls)
        task.problem, task.notes = problem, tuple(notes)
        return task

    def __reduce__(self) -> tuple[object, ...]:
        return Task.of, (replace(self.problem), self.notes)  # Without what was compiled.

    def __repr__(self) -> str:
        inputs, goals = (
            list(map(to_manchester, side)) for side in (self.problem.inputs, self.goals)
        )
        return f"Task({inputs}, {goals}{''.join(f', {c}' for c in self.constraints)})"

    @property
    def ontology(self) -> Ontology:
        """The ontology in which the task's names were looked up."""
        return self.problem.ontology

    @property
    def inputs(self) -> tuple[Description, ...]:
        """What is known of each given input."""
        ontology = self.ontology
        return tuple(ontology.logic.describe(ontology.state(kind)) for kind in self.problem.inputs)

    @property
    def goals(self) -> tuple[Expression, ...]:
        """The class of each wanted output."""
        return self.problem.goals

    @property
    def constraints(self) -> tuple[Constraint, ...]:
        """What a workflow must meet beside the goals; `str` gives each in words."""
        return self.problem.constraints

    @cached_property
    def _graph(self) -> Graph:
        return uncollected(Graph, self.problem)

    def plan(self, planner: str | None = None) -> Workflow:
        """Return a cheapest workflow, or raise NoWorkflowError to say what is missing.

        `planner` is "fast-downward" or another unified-planning engine; the default is built in.
        """
        if planner in (None, "built-in"):
            workflow = next(self.workflows(), None)
        else:
            from kdplan.planning.engines import solve

            workflow = solve(self._graph, str(planner))
        if workflow is None:
            raise no_workflow(self.problem)
        return workflow

    def workflows(self) -> Workflows:
        """Return every workflow, lazily: cheapest first, and each DAG once.

        The iterator's `first(count)` returns the cheapest few as a `WorkflowList`.
        """
        return Workflows(self._graph)

    def check(self, steps: Sketch) -> Workflow:
        """Return hand-made steps as a workflow, or raise InvalidWorkflowError naming the wrong one.

        A step is an algorithm's name, or a tuple of that and the sources of its inputs.
        """
        return validate(self.problem, partial.wire(self.problem, steps, finished=True))

    def complete(self, steps: Sketch) -> Workflow:
        """Return a cheapest workflow that has these steps, with whatever they leave out."""
        constraints = (*self.constraints, *partial.containing(self.problem, steps))
        return Task.of(replace(self.problem, constraints=constraints)).plan()

    def next_steps(self, steps: Sketch = ()) -> list[NextStep]:
        """List the steps that can follow these, each with the goals that it can still lead to."""
        return partial.next_steps(self._graph, steps)

    def to_pddl(self, folder: str | os.PathLike[str]) -> tuple[Path, Path]:
        """Write domain.pddl and problem.pddl into a folder, and return their paths."""
        from kdplan.planning.pddl.export import export
        from kdplan.planning.pddl.files import write_pddl

        pddl = export(self._graph)
        return write_pddl(folder, pddl.domain, pddl.problem)


def plan(
    inputs: Knowledge | Iterable[Knowledge],
    outputs: Knowledge | Iterable[Knowledge],
    *,
    planner: str | None = None,
    **options: Any,
) -> Workflow:
    """Return a cheapest workflow from some knowledge to some other; the options are `Task`'s.

    >>> workflow = plan(["Transactions", "Table"], ["MiningResult and contains only Itemset"])
    >>> workflow.cost, workflow.unused_inputs
    (1, (1,))
    """
    return Task(inputs, outputs, **options).plan(planner)
