"""scikit-learn estimators that plan their own workflow each time they are fitted."""

from collections.abc import Mapping, Sequence
from copy import copy
from os import PathLike
from time import monotonic
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d

from kdplan.api import run
from kdplan.data.reading import read
from kdplan.errors import DataError
from kdplan.experience import login  # noqa: F401 (It must be registered before pickling starts.)
from kdplan.ontology.ontology import Ontology
from kdplan.search.options import check_numbers


class _WorkflowEstimator(BaseEstimator):
    _goal: ClassVar[str]

    def __init__(
        self,
        *,
        metric: str | None = None,
        time: str | None = None,
        folds: int | None = None,
        time_budget: float | None = None,
        max_evaluations: int | None = None,
        prefer: str | None = None,
        ontology: Ontology | None = None,
        use: Sequence[str] = (),
        avoid: Sequence[str] = (),
        parameters: Mapping[str, Any] | None = None,
        n_jobs: int | None = None,
        client: Any = None,
        fold_timeout: float | None = None,
        experience: Any = None,
        random_state: Any = 0,
        progress: bool | None = False,
    ) -> None:
        self.metric = metric
        self.time = time
        self.folds = folds
        self.time_budget = time_budget
        self.max_evaluations = max_evaluations
        self.prefer = prefer
        self.ontology = ontology
        self.use = use
        self.avoid = avoid
        self.parameters = parameters
        self.n_jobs = n_jobs
        self.client = client
        self.fold_timeout = fold_timeout
        self.experience = experience
        self.random_state = random_state
        self.progress = progress

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Find, cross-validate and fit a workflow. `result_` then holds the whole `Result`."""
        if y is None:
            raise DataError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )
        y = y if hasattr(y, "shape") or isinstance(y, list | tuple | str) else np.asarray(y)
        if len(getattr(y, "shape", ())) == 2:
            y = column_or_1d(y, warn=True)
        options = self.get_params(deep=False)
        check_numbers(time_budget=self.time_budget)
        began = monotonic()
        data = read(_checked(X), target=y, groups=groups, time=options.pop("time"))
        if self.time_budget is not None:  # Reading counts.
            options["time_budget"] = max(self.time_budget - (monotonic() - began), 1e-9)
        if isinstance(self.random_state, np.random.RandomState | None):
            options["random_state"] = check_random_state(self.random_state).randint(2**31)
        self.result_ = run(data, self._goal, **options)
        names = [name for name in data.schema.header if name not in data.schema.roles]
        self.n_features_in_ = len(names)
        self.__dict__.pop("feature_names_in_", None)
        if data.schema.named and all(isinstance(name, str) for name in getattr(X, "columns", [0])):
            self.feature_names_in_ = np.array(names, dtype=object)
        return self

    def predict(self, X: Any) -> Any:
        """Return one prediction for each row, in order."""
        return self._call("predict", X)

    def _call(self, method: str, X: Any) -> Any:
        check_is_fitted(self)
        X = _checked(X)
        if hasattr(X, "ndim") and not hasattr(X, "columns") and X.shape[1] != self.n_features_in_:
            raise DataError(
                f"X has {X.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        return getattr(self.result_.output, method)(X)

    def __sklearn_clone__(self) -> Self:
        """Copy the parameters, but share the client and the database, which are connections."""
        bare = copy(self).set_params(client=None, experience=None)
        cloned = BaseEstimator.__sklearn_clone__(bare)
        return cloned.set_params(client=self.client, experience=self.experience)

    def __setattr__(self, name: str, value: Any) -> None:
        """Keep a password from all that shows parameters: any repr, a pipeline's too, and logs."""
        if name == "experience" and isinstance(value, str | PathLike):
            from kdplan.experience.address import concealed  # SQLAlchemy is slow to import.

            value = concealed(value)
        super().__setattr__(name, value)

    def __getstate__(self) -> dict[str, Any]:
        """Leave out the Dask client. Of an open database, keep only the address."""
        address = getattr(self.experience, "address", self.experience)
        return {**super().__getstate__(), "client": None, "experience": address}

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        return tags


def _checked(X: Any) -> Any:
    """Check an array as scikit-learn does. Frames, paths and lists are read as they are."""
    if hasattr(X, "columns") or not (hasattr(X, "__array__") or hasattr(X, "nnz")):
        return X
    return check_array(X, accept_sparse="csr", dtype=None, ensure_all_finite=False)


def _has(method: str, unfitted: bool) -> Any:
    return available_if(
        lambda self: hasattr(self.result_.output, method) if hasattr(self, "result_") else unfitted
    )


class WorkflowClassifier(ClassifierMixin, _WorkflowEstimator):
    """A classifier for raw tables. Its parameters are those of `run`.

    >>> hours = [[h % 10] for h in range(40)]
    >>> model = WorkflowClassifier(max_evaluations=1).fit(hours, [h > 4 for (h,) in hours])
    >>> model.predict([[1], [8]]).tolist()
    [False, True]
    """

    _goal = "Classifier"

    @property
    def classes_(self) -> Any:
        """The labels, in the order of the columns of `predict_proba`."""
        return self.result_.output.classes_

    @_has("predict_proba", unfitted=True)
    def predict_proba(self, X: Any) -> Any:
        """Return the probability of each class for each row."""
        return self._call("predict_proba", X)

    @_has("decision_function", unfitted=False)
    def decision_function(self, X: Any) -> Any:
        """Return the margins, if the chosen learner gives those and no probabilities."""
        return self._call("decision_function", X)


class WorkflowRegressor(RegressorMixin, _WorkflowEstimator):
    """A regressor for raw tables. Its parameters are those of `run`."""

    _goal = "Regressor"
