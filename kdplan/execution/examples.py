"""Find the examples that folds are made of, where a workflow's first steps make them.

Those steps see every example, so they may run just once only if they learn nothing from them.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from joblib import hash as digest
from scipy import sparse

from kdplan.errors import BindingError, DataError, RunError
from kdplan.execution.interpreter import Interpreter
from kdplan.execution.parallel.code import is_own
from kdplan.execution.splits import with_units
from kdplan.execution.state import State
from kdplan.operators import registry
from kdplan.operators.base import Operator
from kdplan.operators.table import Table, with_classes
from kdplan.operators.wrapping import Function, same_cells
from kdplan.workflow.dag import GIVEN, Source

_FEWEST_ITEMS, _CHECKED_ITEMS = 4, 200
_REMEDY = (
    "Let it only make the table and do the learning in a later step, let the input offer "
    "`examples` and `with_examples`, or pass folds=0 to do without scores."
)


@dataclass(frozen=True, kw_only=True)
class ItemState(State):
    """Inputs with an item for each example, from which each fold makes its table anew."""

    listing: tuple[Source, ...]  # The inputs that list the items.
    table: Table  # Made of all items. No model sees its features; they only show the copies.
    made_at: Source

    @property
    def labelled(self) -> Source:
        return self.listing[0]

    @property
    def examples(self) -> Table:
        return self.table

    def take(self, rows: Any, *, hide_target: bool = False) -> State:
        """Return the state with some of the items. They hold their targets, even if hidden."""
        picked = {source: _pick(self.values[source], rows) for source in self.listing}
        return replace(self, values={**self.values, **picked}, table=self.table.take(rows))

    def aligned(self, source: Source, made: Table) -> Table:
        if source != self.made_at:
            return made
        assert self.table.target is not None
        if made.target is None or made.target.tolist() != self.table.target.tolist():
            raise RunError(
                "The step that makes the examples must give a row for each item, in order and with "
                "the same target whatever items are beside it, so that it can be fitted in folds."
            )
        return self.table.with_features(made.features)


def until_labelled(interpreter: Interpreter, goal: Source, start: State) -> State:
    """Run the first steps on the way to a predictive model, until something holds the examples."""
    program = interpreter.program
    for position in program.above([goal], start.values):
        if start.labelled is not None or "Model" in program.makes(Source(position)):
            break
        ports = range(len(program.steps[position].makes))
        start = interpreter.fit([Source(position, port) for port in ports], start)
    if start.labelled is None:
        return start
    examples = start.examples
    if start.operators:
        examples = with_classes(examples, program.classifies)
    return start.with_examples(with_units(examples))


def for_folds(interpreter: Interpreter, given: State, made: State) -> State:
    """Return a state that folds can be cut from with no leak. `made` is from `until_labelled`."""
    steps, source = interpreter.program.steps, made.labelled
    own = [p for p in made.operators if is_own(registry.find(steps[p].operator))]
    if source is None or not own:
        return made
    listing = _listing(given) if isinstance(made.values[source], Table) else ()
    paired = bool(listing) and _length(given.values[listing[0]]) == len(made.examples)
    learned = [p for p in own if _has_learned(made.operators[p], interpreter.build(p))]
    if learned and paired:
        interpreter.seconds.clear()
        return ItemState(given.values, listing=listing, table=made.examples, made_at=source)
    if learned:
        raise BindingError(
            f"{steps[learned[0]].label} learns from all the data before there are examples to hold "
            f"out, which would flatter the scores. {_REMEDY}"
        )
    names = " or ".join(steps[position].label for position in own)
    apart = _treats_items_apart(interpreter, made, listing, paired) if listing else None
    if apart is False:
        raise BindingError(
            f"{names} gives an example other values in another batch, so it learns from the "
            "examples that test it. For a step that learns, register a kdplan.Operator with fit "
            "and apply."
        )
    if apart is None:
        interpreter.context.note(
            "The examples were made once, not in each fold. As with a reader, the scores trust "
            f"{names} to keep the target out of the features."
        )
    return made


def _has_learned(fitted: Operator, fresh: Operator) -> bool:
    """Say whether fitting left something behind. A function keeps only how its table is read."""
    try:
        return not isinstance(fitted, Function) and digest(vars(fitted)) != digest(vars(fresh))
    except Exception:  # What cannot be read may hold anything.
        return True


def _treats_items_apart(
    interpreter: Interpreter, made: State, listing: tuple[Source, ...], paired: bool
) -> bool | None:
    """Say whether some items get the same rows when more follow; None if that cannot be told."""
    assert made.labelled is not None
    steps = interpreter.model(made.labelled, made.operators)
    given = {source: value for source, value in made.values.items() if source.step == GIVEN}

    def table_of(rows: Any) -> Any:
        return steps.predict(given | {source: _pick(given[source], rows) for source in listing})

    rows = np.random.default_rng(0).permutation(_length(given[listing[0]]))[:_CHECKED_ITEMS]
    try:
        whole, part = table_of(rows), table_of(rows[: len(rows) // 2])
    except DataError:  # Other items gave other columns.
        return False if paired else None
    except RunError:
        return None
    if not (isinstance(whole, Table) and isinstance(part, Table) and 0 < len(part) < len(whole)):
        return None
    return same_cells(whole.take(np.arange(len(part))), part)


def _listing(given: State) -> tuple[Source, ...]:
    """Return the inputs that may list the examples: the longest lists, arrays and frames."""
    lengths = {source: _length(value) for source, value in given.values.items()}
    most = max(_FEWEST_ITEMS, *lengths.values())
    return tuple(source for source, length in lengths.items() if length == most)


def _length(value: Any) -> int:
    if type(value) in (list, tuple):
        return len(value)
    shaped = isinstance(value, np.ndarray | pd.DataFrame | pd.Series) or sparse.issparse(value)
    return value.shape[0] if shaped and value.shape else 0


def _pick(items: Any, rows: Any) -> Any:
    if isinstance(items, list | tuple):
        return type(items)(items[row] for row in rows)
    if sparse.issparse(items):
        return items.tocsr()[rows].asformat(items.format)
    return items.take(rows, axis=0)
