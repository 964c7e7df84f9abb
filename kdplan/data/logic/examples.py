"""The examples of a first-order problem: which individuals they are, and their labels."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import pandas as pd

from kdplan.data.cells import quote
from kdplan.data.dataset import Dataset
from kdplan.data.logic.terms import Mode
from kdplan.data.schema import Schema
from kdplan.errors import DataError

Keys = tuple[Any, ...]


def labelled(pairs: Iterable[tuple[Keys, Any]], name: str) -> Dataset:
    """Return a table of examples. One that is listed twice counts once, if its labels agree."""
    labels: dict[Keys, Any] = {}
    for keys, label in pairs:
        if labels.setdefault(keys, label) != label:
            raise DataError(
                f"The example {quote(keys)} has two labels, {labels[keys]!r} and {label!r}. "
                "Keep one of them."
            )
    values = list(labels.values())
    if set(values) <= {"true", "false"}:
        values = [value == "true" for value in values]
    target = pd.Series(values, name=name)
    if target.dtype.kind == "f" and (target % 1).any():
        raise DataError(
            f"The target {name!r} holds continuous numbers, but first-order learners need classes. "
            "Cut it into classes first."
        )
    return unlabelled(list(labels), target.astype(str) if target.dtype == object else target)


def unlabelled(keys: Sequence[Keys], target: pd.Series | None = None) -> Dataset:
    """Return a table of examples, in this order."""
    if not keys:
        raise DataError("There are no examples. Check the target, or the list of examples.")
    names = ["example", *(f"example {i + 1}" for i in range(1, len(keys[0])))]
    features = pd.DataFrame(keys, columns=names, dtype=object)
    return Dataset(features=features, schema=Schema(()), target=target)


def keys_of(examples: Any) -> list[Keys]:
    """Return the arguments that identify each example."""
    return list(examples.features.itertuples(index=False, name=None))


@dataclass(frozen=True)
class LogicSchema:
    """The kind of knowledge that a model was fitted on. It is saved with the model."""

    kind: str
    reading: dict[str, str] = field(default_factory=dict, compare=False)  # Keywords of `read`.

    def conform(self, source: Any, **_options: Any) -> Any:
        """Return other knowledge of the same kind."""
        if getattr(source, "schema", None) == self:
            return source
        raise DataError(
            f"This model predicts for a {self.kind}, which says what the examples are. Pass what "
            "kdplan.read(files, examples=...) returns."
        )


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class AboutExamples:
    """Logical knowledge with examples. The labels are in `examples` and nowhere else."""

    schema: LogicSchema
    examples: Any = None  # A table: the keys of each example, and the target.
    head: Mode | None = None  # The target predicate, with an argument for each key of an example.
    names: Mapping[str, str] = field(default_factory=dict)  # Short names to print for IRIs.
    notes: tuple[str, ...] = ()
    name: str = "data"

    def __len__(self) -> int:
        return 0 if self.examples is None else len(self.examples)

    def describe(self) -> str:
        """Return the class of knowledge, in Manchester syntax."""
        return self.schema.kind

    def with_examples(self, examples: Any) -> Self:
        """Return the same knowledge about other examples."""
        return replace(self, examples=examples)

    def take(self, rows: Any) -> Self:
        """Return the same knowledge about the examples at these positions."""
        return self.with_examples(self.examples.take(rows))
