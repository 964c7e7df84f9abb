"""From what a user hands to a run, to the values at the workflow's inputs."""

from collections.abc import Mapping, Sized
from dataclasses import dataclass
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np

from kdplan.data.baskets import Baskets
from kdplan.data.cells import count, quote
from kdplan.data.columns import Column
from kdplan.data.dataset import Dataset
from kdplan.data.genes import reading as genes
from kdplan.data.reading import read
from kdplan.data.relational.database import Database
from kdplan.errors import DataError, LimitError, TaskError
from kdplan.execution.branches import kinds_in
from kdplan.execution.result import DataSummary
from kdplan.expressions import KD
from kdplan.knowledge import Described
from kdplan.operators.base import Context
from kdplan.operators.table import HoldsExamples, Table, as_table, with_classes
from kdplan.workflow.dag import GIVEN, Source, Workflow

if TYPE_CHECKING:
    from kdplan.ontology.ontology import Ontology

# The goals that get a message of their own if the target is amiss, and what it must hold.
SUPERVISED = {
    "Classifier": "classes",
    "ClassificationRuleSet": "classes",
    "Regressor": "numbers",
    "SubgroupSet": "either",
}
_MANY_CLASSES = 50
_READ_WHOLE = "LogicProgram or SemanticDataset or SelectionScenario"


@dataclass(frozen=True, eq=False)
class Given:
    """Any value as the input of a run, with its class of knowledge in Manchester syntax.

    Operators get the value as it is.
    """

    value: Any
    kind: str

    def describe(self) -> str:
        """Return the class of knowledge, in Manchester syntax."""
        return self.kind


def _is_frame(value: Any) -> bool:
    """Data frames have a `describe` too, which means something else."""
    return type(value).__module__.partition(".")[0] in ("pandas", "polars") or hasattr(
        value, "iloc"
    )


def _is_own(value: Any) -> bool:
    was_read = isinstance(value, Dataset | Database)
    return isinstance(value, Described) and not was_read and not _is_frame(value)


def _examples_of(given: Any) -> Dataset | None:
    """Return a table, or the examples that other knowledge was read with."""
    found = given if isinstance(given, Dataset) else getattr(given, "examples", None)
    return found if isinstance(found, Dataset) else None


def _listed(data: Any) -> list[Any]:
    """Tell a list of inputs from a list of rows."""
    several = isinstance(data, list | tuple) and all(
        isinstance(item, Described | str | PathLike) and getattr(item, "ndim", 2) == 2
        for item in data
    )
    return list(data) if several and len(data) else [data]


def read_inputs(data: Any, roles: dict[str, Any]) -> list[Described]:
    """Return the inputs, with tables read. The target, groups and time are the first table's."""
    inputs = []
    for value in _listed(data):
        if not _is_own(value):
            value, roles = read(value, **roles), {}
        inputs.append(value)
    return inputs


def read_inputs_for(
    workflow: Workflow, data: Any, roles: dict[str, Any], ontology: "Ontology"
) -> list[Described]:
    """Return the inputs of a workflow that was planned earlier, if they suit it."""
    values = _listed(data)
    if len(values) != len(workflow.inputs):
        raise TaskError(
            f"The workflow has {count(len(workflow.inputs), 'input')}, but there is data for "
            f"{len(values)}. Pass a list with one item for each."
        )
    inputs = []
    for position, (value, wanted) in enumerate(zip(values, workflow.inputs, strict=True)):
        readers = [step for step in workflow.steps if Source(GIVEN, position) in step.inputs]
        if ontology.entails(wanted, KD + "Table") or any(
            step.spec.is_a("ReadingAlgorithm") for step in readers
        ):
            value, roles = read(value.value if isinstance(value, Given) else value, **roles), {}
            _check_kinds(value, kinds_in(wanted))
        elif ontology.entails(wanted, KD + "Database") and not _is_own(value):
            value, roles = read(value, **roles), {}
            _check_database(value, wanted)
        elif ontology.entails(wanted, _READ_WHOLE) and not _is_own(value):
            value, roles = read(value, **roles), {}
            if not ontology.entails(value.describe(), str(wanted)):
                raise DataError(f"The workflow reads a {wanted}. Name the goal to plan again.")
        elif ontology.entails(wanted, KD + "Transactions") and not _is_own(value):
            value = read(value, baskets=True)
        elif not _is_own(value):
            kinds = [kind for kind in genes.KINDS if ontology.entails(wanted, KD + kind)]
            value = genes.read_as(kinds[0], value) if kinds else Given(value, str(wanted))
        inputs.append(value)
    return inputs


def _check_kinds(dataset: Any, planned: tuple[str, ...]) -> None:
    if not isinstance(dataset, Dataset):
        raise DataError("The workflow reads one table. Name the goal to plan again for this data.")
    _check_columns(dataset.schema.columns, planned)


def _check_columns(columns: tuple[Column, ...], planned: tuple[str, ...]) -> None:
    for column in columns:
        if column.kind not in planned:
            raise DataError(
                f"The workflow was planned for a table without {column.kind}, but "
                f"{quote([column.name])} holds {column.kind}. Name the goal to plan again for this "
                "data, or leave the column out with read(..., drop=)."
            )


def _check_database(value: Any, wanted: Any) -> None:
    if not isinstance(value, Database):
        raise DataError("The workflow reads related tables. Name the goal to plan again.")
    own = value.schema.tables[value.schema.main].columns
    _check_columns(tuple(c for c in own if c.kind in ("dates", "text")), kinds_in(wanted))


def check_target(inputs: list[Described], goal: str) -> None:
    """Refuse tables whose target cannot serve one of the `SUPERVISED` goals."""
    tables = [found for found in map(_examples_of, inputs) if found is not None]
    labelled = next((table for table in tables if table.target is not None), None)
    if labelled is None or labelled.target is None:
        if len(tables) == len(inputs):
            columns = quote(tables[0].schema.names() or ["table.column"], 8)
            raise DataError(
                f"A {goal} needs a target. Name one of the columns as target: {columns}."
            )
        return
    name = labelled.target.name
    if SUPERVISED[goal] == "classes" and labelled.target_kind == "Quantities":
        raise DataError(
            f"The target {name!r} holds continuous numbers, not classes. Ask for a Regressor, or "
            f"read it with kinds={{{name!r}: 'categories'}}."
        )
    if SUPERVISED[goal] == "numbers" and labelled.target_kind == "Classes":
        shown = quote([str(label) for label in labelled.target.unique()[:3]])
        raise DataError(
            f"The target {name!r} holds labels such as {shown}, not numbers. Ask for a Classifier."
        )


def check_classes(examples: Table, context: Context) -> None:
    """Refuse a class list that nothing can be learned from, and note the rare classes."""
    if examples.classes is None or examples.target is None:
        return
    name, counts = examples.target.name, np.bincount(examples.y)
    if len(counts) < 2:
        raise DataError(
            f"The target {name!r} has only one class, {quote([str(examples.classes[0])])}. "
            "A classifier needs examples of at least two."
        )
    if len(counts) > max(_MANY_CLASSES, len(examples) / 2):
        raise DataError(
            f"The target {name!r} has {len(counts):,} classes in {len(examples):,} rows, too few "
            "examples of each. If it is a quantity, ask for a Regressor; otherwise merge classes."
        )
    if rare := [str(label) for label in examples.classes[counts < 5]]:
        context.note(
            f"These classes have under 5 examples, so their scores say little: {quote(rare, 20)}."
        )


def check_sizes(workflow: Workflow, inputs: list[Described]) -> None:
    """Refuse a table on which the ontology says that some step would exhaust memory."""
    shapes = [given.features.shape for given in inputs if isinstance(given, Dataset)]
    for step in workflow.steps:
        for axis, (trait, noun) in enumerate([("maxRows", "rows"), ("maxColumns", "columns")]):
            most, found = step.spec.value(trait), max((shape[axis] for shape in shapes), default=0)
            if isinstance(most, int) and found > most:
                raise LimitError(
                    f"{step.algorithm} takes at most {most:,} {noun}, and the table has {found:,}. "
                    f"Use another algorithm, or fewer {noun}."
                )


def value_of(given: Described, classifies: bool) -> Any:
    """Return what operators get for an input."""
    if isinstance(given, Dataset):
        return as_table(given, classifies)
    value: Any = given.value if isinstance(given, Given) else given
    if (examples := _examples_of(value)) is not None:
        return value.with_examples(as_table(examples, classifies))
    if isinstance(value, HoldsExamples):
        return value.with_examples(with_classes(value.examples, classifies))
    return value


def schema_of(given: Described) -> Any:
    """Return what reads new data as this input was read, or None if nothing does."""
    schema = getattr(given, "schema", None)
    return schema if hasattr(schema, "conform") else None


def summary(given: Described) -> DataSummary:
    """Return what a result remembers of an input."""
    if (examples := _examples_of(given)) is not None:
        parts = examples.target, examples.groups, examples.time
        target, groups, time = (None if part is None else str(part.name) for part in parts)
        summed = DataSummary(examples.name, len(examples), None, target, groups, time)
        if isinstance(given, Dataset):
            return summed._replace(columns=given.features.shape[1], schema=given.schema)
        reading = getattr(schema_of(given), "reading", None)
        return summed._replace(name=getattr(given, "name", examples.name), reading=reading)
    if isinstance(given, Baskets):
        rows, items = given.matrix.shape
        reading = getattr(given, "reading", {"baskets": True})
        return DataSummary(given.name, rows, items, baskets=dict(reading))
    reader, keywords = getattr(given, "call", None) or ("read", None)
    name = getattr(given, "name", given.describe())
    return DataSummary(name, _count_of(given), reading=keywords, reader=reader)


def _count_of(given: Any) -> int | None:
    """Return how many examples or items a user's own kind of data holds, if it tells."""
    value = given.value if isinstance(given, Given) else given
    value = value.examples if isinstance(value, HoldsExamples) else value
    if isinstance(shape := getattr(value, "shape", None), tuple):
        return int(shape[0]) if shape else None
    counts = isinstance(value, Sized) and not isinstance(value, str | bytes | Mapping)
    return len(value) if counts else None
