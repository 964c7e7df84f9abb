"""Make operators of plain functions and of scikit-learn estimators."""

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.preprocessing import StandardScaler
from sklearn.utils import get_tags

from kdplan.data.dataset import Dataset
from kdplan.data.reading import read
from kdplan.data.schema import Schema
from kdplan.errors import BindingError
from kdplan.operators import registry
from kdplan.operators.base import Context, Operator, Prediction
from kdplan.operators.fitting import dense
from kdplan.operators.learners import Classifier, Regressor
from kdplan.operators.table import Table, as_table
from kdplan.operators.transformers import CategoryEncoder, Transformer
from kdplan.operators.unsupervised import Clusterer, Detector

# Parameters that kdplan carries out itself, for any estimator.
EXTRA_KEYWORDS = {"scale_target"}
_CHECKED_ROWS = 2_000

_ROLES = {
    "classifier": Classifier,
    "regressor": Regressor,
    "clusterer": Clusterer,
    "density_estimator": Clusterer,
    "outlier_detector": Detector,
}


def wrap_estimator(found: Any, parameters: Mapping[str, Any], transforms: bool) -> Operator:
    """Return the operator that suits an estimator class or instance."""
    own = {key: value for key, value in parameters.items() if key not in EXTRA_KEYWORDS}
    estimator = found(**own) if inspect.isclass(found) else clone(found).set_params(**own)
    role = _ROLES.get(get_tags(estimator).estimator_type or "")
    if hasattr(estimator, "transform") and (transforms or role is None):
        kind = CategoryEncoder if CategoryEncoder.suits(estimator) else Transformer
        return kind(estimator, given=sorted(own))
    if role is None:
        raise BindingError(
            f"{type(estimator).__name__} neither transforms nor says what it predicts. Derive it "
            "from a scikit-learn mixin, such as TransformerMixin or ClassifierMixin."
        )
    if parameters.get("scale_target"):
        estimator = TransformedTargetRegressor(estimator, transformer=StandardScaler())
    return role(estimator, given=sorted(own))


class Function(Operator):
    """A registered function. It is kept by name, so that a stored result holds no code.

    Where the ontology says that it makes a table, it may return just the new columns or,
    if it reads no table, whatever `read` takes. Where it
    makes a model, it returns something fitted whose `predict` takes a table's `features`.
    """

    def __init__(self, name: str, parameters: dict[str, Any]) -> None:
        self.name = name
        self.parameters = parameters

    @cached_property
    def _function(self) -> Any:
        """The function as at first use: editing a notebook's cell changes no fitted model."""
        return registry.find(self.name)

    @cached_property
    def _keywords(self) -> set[str]:
        return registry.keywords(self.name) or set()

    def __getstate__(self) -> dict[str, Any]:
        looked_up = ("_function", "_keywords")
        return {key: value for key, value in vars(self).items() if key not in looked_up}

    def fit(self, *inputs: Any, context: Context) -> Any:
        self.makes_table_ = "Table" in context.makes
        self.schema_: Schema | None = None
        made = self._call(inputs, context)
        on_table = len(inputs) == 1 and isinstance(inputs[0], Table)
        if "Model" in context.makes and on_table and hasattr(made, "predict"):
            self.predicts = True
            self.estimator_ = made
            self.classes_ = inputs[0].classes if "Classifier" in context.makes else None
        return made

    def apply(self, *inputs: Any) -> Any:
        if not self.predicts:
            return self._call(inputs, Context())
        features = self._handed(inputs[0]).features
        values = np.asarray(self.estimator_.predict(features))
        if self.classes_ is None:
            return Prediction(values)
        # scikit-learn hands back a target of True and False as 1.0 and 0.0, which equal them.
        index = pd.Index(
            self.classes_.astype(float) if self.classes_.dtype == bool else self.classes_
        )

        def position(labels: Any) -> Any:
            return index.get_indexer(labels.astype(float) if labels.dtype == bool else labels)

        if (position(values) < 0).any():
            raise BindingError(
                f"The model from {self.name} predicts labels that the target does not hold. "
                "Fit it on the table's `target`."
            )
        probabilities = None
        if hasattr(self.estimator_, "predict_proba") and hasattr(self.estimator_, "classes_"):
            probabilities = np.zeros((len(values), len(self.classes_)))
            known = position(np.asarray(self.estimator_.classes_))
            probabilities[:, known] = self.estimator_.predict_proba(features)
        return Prediction(position(values), probabilities)

    def check_row_wise(self, inputs: Sequence[Any]) -> None:
        """Refuse a step between tables whose result for a row depends on the rows beside it."""
        tables = [value for value in inputs if isinstance(value, Table)]
        if (
            self._is_bundled()
            or not self.makes_table_
            or len({len(table) for table in tables}) != 1
        ):
            return

        def made(rows: Any) -> Table | None:
            new = (
                replace(value, target=None).take(rows) if isinstance(value, Table) else value
                for value in inputs
            )
            table = self.apply(*new)
            return table if isinstance(table, Table) and len(table) == len(rows) else None

        rows = np.sort(np.random.default_rng(0).permutation(len(tables[0]))[:_CHECKED_ROWS])
        whole = made(rows)
        for part in (np.arange(0, len(rows), 2), np.arange(len(rows))[-2:]):
            alone = made(rows[part])
            if whole is not None and alone is not None and not same_cells(whole.take(part), alone):
                raise BindingError(
                    f"The function {self.name} gives a row other values in another batch of rows, "
                    "so predictions would depend on the batch. A function is called afresh on new "
                    "data. For a step that learns, register a kdplan.Operator with fit and apply, "
                    "or a scikit-learn transformer."
                )

    def _is_bundled(self) -> bool:
        return str(getattr(self._function, "__module__", "")).startswith("kdplan.")

    def _handed(self, value: Any) -> Any:
        """Undo kdplan's own choice of sparse storage, which depends on the size of the data."""
        if not isinstance(value, Table) or value.sparse_names is None or self._is_bundled():
            return value
        frame = pd.DataFrame(dense(value.features), columns=value.sparse_names, copy=False)
        return value.with_features(frame)

    def _call(self, inputs: tuple[Any, ...], context: Context) -> Any:
        offered = {"context": context, "random_state": context.random_state}
        wanted = {key: offered[key] for key in offered if key in self._keywords}
        made = self._function(*map(self._handed, inputs), **(wanted | self.parameters))
        if not self.makes_table_ or isinstance(made, Table | tuple):
            return made
        source = next((value for value in inputs if isinstance(value, Table)), None)
        if source is None or isinstance(made, Dataset):
            return self._first_table(made, context)
        if made.shape[0] != len(source) and source.target is not None:
            raise BindingError(
                f"{self.name} returned {made.shape[0]} rows for {len(source)} examples, so they no "
                "longer match the target. To drop rows, return `table.take(rows)`."
            )
        return source.with_features(made)

    def _first_table(self, made: Any, context: Context) -> Table:
        """Read a table that was made from other knowledge, and later ones in the same way."""
        if self.schema_ is not None:
            return Table(self.schema_.conform(made.features if isinstance(made, Dataset) else made))
        dataset = made if isinstance(made, Dataset) else read(made, target=context.target)
        self.schema_ = dataset.schema
        for note in dataset.notes:
            context.note(note)
        return as_table(dataset, context.classifies)


def same_cells(one: Table, other: Table) -> bool:
    """Whether two tables have the same cells, but for rounding."""
    if one.width != other.width or one.is_sparse != other.is_sparse:
        return False
    if one.is_sparse:
        return not (abs(one.features - other.features) > 1e-4 * abs(one.features).max()).nnz
    if list(one.features) != list(other.features):
        return False
    for (_, left), (_, right) in zip(one.features.items(), other.features.items(), strict=True):
        if left.dtype.kind in "fiub" and right.dtype.kind in "fiub":
            a, b = (cells.to_numpy(float, na_value=np.nan) for cells in (left, right))
            rounding = 1e-6 * np.abs(a[np.isfinite(a)]).max(initial=1)
            if not np.allclose(a, b, atol=rounding, equal_nan=True):
                return False
        elif not left.astype("str").equals(right.astype("str")):
            return False
    return True
