"""The objects that are known at some point of a run.

At first those are the given inputs. A fold is the same state with fewer examples, and a step whose
outputs are known is not run again. Any input that `HoldsExamples` can be split, not only a table.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from kdplan.errors import RunError
from kdplan.operators.base import Operator
from kdplan.operators.table import HoldsExamples, Table
from kdplan.workflow.dag import GIVEN, Source

Values = Mapping[Source, Any]


@dataclass(frozen=True)
class State:
    """The objects known so far, and the fitted operators that made them."""

    values: Values
    operators: Mapping[int, Operator] = field(default_factory=dict)

    @classmethod
    def of(cls, inputs: Sequence[Any]) -> "State":
        """Return the state in which only the workflow's inputs are known."""
        return cls({Source(GIVEN, i): value for i, value in enumerate(inputs)})

    @property
    def labelled(self) -> Source | None:
        """The object that holds the examples: the first whose examples have a target."""
        holders = (
            (s, value) for s, value in self.values.items() if isinstance(value, HoldsExamples)
        )
        return next((source for source, held in holders if held.examples.target is not None), None)

    @property
    def examples(self) -> Table:
        if self.labelled is None:
            raise RunError("No table in this workflow has a target. Name one: target=...")
        return self.values[self.labelled].examples

    def with_examples(self, examples: Table) -> "State":
        """Return the state with other examples, and all else as it is."""
        source = self.labelled
        assert source is not None
        changed = self.values[source].with_examples(examples)
        return replace(self, values={**self.values, source: changed})

    def take(self, rows: Any, *, hide_target: bool = False) -> "State":
        """Return the state with only some of the examples."""
        table = self.examples
        table = replace(table, target=None, weights=None) if hide_target else table
        return self.with_examples(table.take(rows))

    def aligned(self, source: Source, made: Table) -> Table:
        """Give a table that a step made of the examples their class list, which a fold may lack."""
        if made.classes is None or self.labelled is None or self.examples.classes is None:
            return made
        assert made.target is not None
        if not set(made.classes) <= set(self.examples.classes):
            return made
        return replace(made, target=made.target.cat.set_categories(self.examples.classes))


@dataclass(frozen=True)
class Done:
    """What some steps have already made of one fold's training and test examples."""

    train: State = field(default_factory=lambda: State({}))
    test: Values = field(default_factory=dict)


def lent(value: Any) -> Any:
    """Return a table whose frames a careless operator can write in. pandas copies only then."""
    if not isinstance(value, Table):
        return value
    frames = {name: part for name, part in vars(value).items() if hasattr(part, "iloc")}
    return replace(value, **{name: part.copy(deep=False) for name, part in frames.items()})
