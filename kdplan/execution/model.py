"""Fitted workflows as scikit-learn estimators that take raw data."""

import warnings
from dataclasses import replace
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array
from sklearn.base import BaseEstimator, ClassifierMixin, ClusterMixin, OutlierMixin, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from kdplan.data.dataset import Dataset
from kdplan.data.reading import read
from kdplan.data.schema import Schema
from kdplan.errors import DataError
from kdplan.execution.examples import until_labelled
from kdplan.execution.inputs import Given, value_of
from kdplan.execution.interpreter import FittedSteps, Interpreter
from kdplan.execution.metrics import subset
from kdplan.execution.program import Program
from kdplan.execution.state import State
from kdplan.operators.base import Context, Prediction
from kdplan.operators.table import HoldsExamples, Table, as_table
from kdplan.workflow.dag import Source


class Model(BaseEstimator):
    """The steps above one model of a workflow. `fit` refits those steps; it does not plan again.

    `schemas` says how each input is read, and is None for one that is taken as it is. A workflow
    with several inputs takes a list of them wherever scikit-learn takes `X`.
    """

    def __init__(
        self,
        program: Program,
        goal: Source,
        schemas: tuple[Schema | None, ...],
        random_state: int = 0,
    ) -> None:
        self.program = program
        self.goal = goal
        self.schemas = schemas
        self.random_state = random_state

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        labels = (
            self.program.steps[position].label for position in self.program.above([self.goal])
        )
        shown = [label for label in labels if label not in ("SelectColumns", "JoinColumns")]
        return f"{type(self).__name__}({', '.join(shown)})"

    def fit(self, X: Any, y: Any = None) -> Self:
        """Fit the same steps on other data, whose columns are read as the first data's were."""
        first, *others = self._inputs(X)
        if y is not None and isinstance(first, HoldsExamples):
            # Reading the target beside the row numbers tells which rows have one.
            known = read(np.arange(len(first.examples))[:, None] + 0.5, target=y)
            rows = known.features.iloc[:, 0].to_numpy(dtype=np.intp)
            target = as_table(known, self.program.classifies).target
            first = first.with_examples(replace(first.examples.take(rows), target=target))
        context = Context(random_state=self.random_state, classifies=self.program.classifies)
        interpreter = Interpreter(self.program, context)
        with warnings.catch_warnings(action="ignore"):
            start = until_labelled(interpreter, self.goal, State.of([first, *others]))
            fitted = interpreter.fit([self.goal], start)
        return self.adopt(interpreter.model(self.goal, fitted.operators), start)

    def adopt(self, steps: FittedSteps, start: State) -> Self:
        """Become the estimator for steps that were fitted from this state."""
        self.steps_ = steps
        return self

    def predict(self, X: Any) -> Any:
        """Return one prediction for each row, in order."""
        return self._predict(X).values

    @property
    def estimator_(self) -> Any:
        """The fitted estimator of the last step, which takes prepared data."""
        return self._last.estimator_

    @property
    def _last(self) -> Any:
        return self.steps_.operators[self.goal.step]

    def _predict(self, X: Any) -> Prediction:
        check_is_fitted(self, "steps_")
        first, *others = self._inputs(X)
        if isinstance(first, Table) and not len(first):
            # scikit-learn refuses no rows; a row of gaps shows the shape of the answer.
            blank = csr_array((1, first.width)) if first.is_sparse else first.features.reindex([0])
            return subset(self.steps_.predict(State.of([Table(blank), *others]).values), slice(0))
        if isinstance(first, HoldsExamples) and not len(first.examples):
            nothing = np.empty((0, len(self.classes_)) if hasattr(self, "classes_") else 0)
            return Prediction(np.arange(0), nothing, nothing)
        return self.steps_.predict(State.of([first, *others]).values)

    def _inputs(self, X: Any) -> list[Any]:
        count, needed = len(self.schemas), [*map(is_needed_to_predict, self.schemas)]
        if count > 1 and sum(needed) == 1 and not isinstance(X, list | tuple):
            X = [X if need else None for need in needed]
        if count > 1 and not (isinstance(X, list | tuple) and len(X) == count):
            raise DataError(f"This model was fitted on {count} inputs. Pass a list of {count}.")
        pairs = zip(X if count > 1 else [X], self.schemas, strict=True)
        return [_conformed(value, schema, self.program.classifies) for value, schema in pairs]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        return tags


def is_needed_to_predict(schema: Any) -> bool:
    """Say whether a fitted model reads an input. If not, its steps are applied to None."""
    return not getattr(schema, "training_only", False)


def _conformed(value: Any, schema: Any, classifies: bool) -> Any:
    value = value.value if isinstance(value, Given) else value
    if schema is None:
        return value
    if not isinstance(schema, Schema):
        return value_of(schema.conform(value), classifies)
    return Table(schema.conform(value.features if isinstance(value, Table | Dataset) else value))


class ClassifierModel(ClassifierMixin, Model):
    """A fitted workflow that predicts the original labels."""

    def adopt(self, steps: FittedSteps, start: State) -> Self:
        self.classes_: Any = start.examples.classes
        sample = steps.predict(start.take(np.zeros(1, dtype=np.intp), hide_target=True).values)
        self.gives_ = [part for part, value in sample._asdict().items() if value is not None]
        return super().adopt(steps, start)

    def predict(self, X: Any) -> Any:
        """Return one label for each row, in order."""
        positions = self._predict(X).values
        return self.classes_[positions]

    @available_if(lambda model: "probabilities" in getattr(model, "gives_", ["probabilities"]))
    def predict_proba(self, X: Any) -> Any:
        """Return a row of probabilities for each row, with a column for each of `classes_`."""
        return self._predict(X).probabilities

    @available_if(lambda model: "scores" in getattr(model, "gives_", ()))
    def decision_function(self, X: Any) -> Any:
        """Return the margins: a vector if there are two classes, else a column for each class."""
        scores = self._predict(X).scores
        return scores[:, 1] if scores.shape[1] == 2 else scores

    @property
    def rules_(self) -> Any:
        """The rules, if the model is a rule list."""
        return self.estimator_.rules_

    def __str__(self) -> str:
        return str(self.estimator_) if hasattr(self, "rules_") else repr(self)


class RegressorModel(RegressorMixin, Model):
    """A fitted workflow that predicts a quantity."""


class _Unsupervised(Model):
    @property
    def labels_(self) -> Any:
        """What the model says of the rows that it was fitted on."""
        return self._last.labels_


class ClusterModel(ClusterMixin, _Unsupervised):
    """A fitted workflow that gives each row the number of its cluster, or -1 for none."""


class OutlierModel(OutlierMixin, _Unsupervised):
    """A fitted workflow that gives -1 for an outlier and 1 for an ordinary row."""

    def decision_function(self, X: Any) -> Any:
        """Return a score for each row: negative for outliers, and lower the more unusual."""
        return self._predict(X).scores


_BY_ROLE = {
    "Classifier": ClassifierModel,
    "Regressor": RegressorModel,
    "Clustering": ClusterModel,
    "OutlierDetector": OutlierModel,
}


def publish(
    steps: FittedSteps, start: State, schemas: tuple[Schema | None, ...], seed: int
) -> Model:
    """Return the estimator for some fitted steps."""
    roles = steps.program.makes(steps.goal)
    kind = next((kind for role, kind in _BY_ROLE.items() if role in roles), Model)
    return kind(steps.program, steps.goal, schemas, seed).adopt(steps, start)
