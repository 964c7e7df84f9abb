"""What an operator is: something fitted on its input values, then applied to new ones."""

import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Protocol

if TYPE_CHECKING:
    from kdplan.operators.table import Table


@dataclass(frozen=True, kw_only=True)
class Context:
    """What a step may know of its run. Operators must not keep it: it cannot be stored."""

    random_state: int = 0
    n_jobs: int = 1
    folds: int | None = None  # As the user asked, for a step that validates itself; 0 for none.
    target: Any = None  # The name of the target column, for a step that makes the first table.
    classifies: bool = False  # The target is read as classes.
    # Which of Table, Model, Classifier, Regressor, Clustering and OutlierDetector the
    # step's first output falls under.
    makes: frozenset[str] = frozenset()
    # By `time.monotonic`. A step that can stop early with a sound result should do so then.
    deadline: float = math.inf
    notes: list[str] = field(default_factory=list)

    def note(self, text: str) -> None:
        """Tell the user of something that was dropped, converted or assumed."""
        if text not in self.notes:
            self.notes.append(text)


class Prediction(NamedTuple):
    """What a model says of some rows; each field is an array with one entry a row."""

    values: Any  # Positions in the table's class list, quantities, clusters, or -1 for an outlier.
    probabilities: Any = None  # A column for each class in the list.
    scores: Any = None  # Margins or, from an outlier detector, how ordinary each row is.


class Operator:
    """The implementation of an algorithm. Its constructor takes the parameters, by keyword.

    Both methods take one value for each input port, and return the value of the output port, or
    a tuple if there are several. Fitted state goes in attributes, which must be plain data or
    estimators (no lambdas or closures), so that a result can be stored.
    """

    # The output is a model: `apply` returns a `Prediction`, and what `fit` returns is ignored.
    predicts: bool = False
    # Each input is a model to refit: `fit` gets `Recipe`s, and `apply` one value to pass on.
    refits: ClassVar[bool] = False

    def fit(self, *inputs: Any, context: Context) -> Any:
        """Learn from the training values, and return the output for them."""
        return self.apply(*inputs)

    def apply(self, *inputs: Any) -> Any:
        """Return the output for new values, learning nothing. New tables have no target."""
        raise NotImplementedError(f"{type(self).__name__} cannot be applied to new data")


class Fitted(Protocol):
    """A model, with all the steps that prepare its data."""

    def predict(self, given: Any) -> Prediction:
        """Predict for what a refitting operator's `apply` was given."""


class Recipe(Protocol):
    """All the steps above a model port, ready to be fitted on any of the training examples."""

    @property
    def examples(self) -> "Table":
        """The training examples, with their target."""

    def fit(self, rows: Any = None, cores: int | None = None) -> Fitted:
        """Fit afresh on the examples at these positions, or on all of them."""

    def held_out(self) -> tuple[Any, Prediction]:
        """Cross-validate, and return the positions of the tested examples and the predictions."""

    def evaluate(self) -> Any:
        """Cross-validate, and return an `Evaluation`."""
