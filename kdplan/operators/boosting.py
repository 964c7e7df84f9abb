"""LightGBM with early stopping, bagging, and defaults that follow the number of rows."""

import math
from time import monotonic
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags

from kdplan.errors import BindingError
from kdplan.operators.folds import inner_folds
from kdplan.operators.hedging import hedge
from kdplan.operators.table import codes_of, kind_of, seen_categories

_PATIENCE = 20


def _default_bags(rows: int) -> int:
    return 3 if rows < 10_000 else 1


def _library() -> Any:
    """Import LightGBM, which takes a while and which many runs never need."""
    try:
        import lightgbm
    except OSError as error:
        raise BindingError(
            f"LightGBM cannot load the OpenMP library ({error}). Install it: apt-get install "
            "libgomp1, or on macOS brew install libomp."
        ) from error
    return lightgbm


class _Boosted(BaseEstimator):
    """The mean of `bags` boosters, each stopped by the fold that it was not trained on.

    Boosting also stops at the `deadline` that `fit` is given, a reading of `time.monotonic`.
    """

    hedge_: Any
    __metadata_request__fit: ClassVar = {"groups": True}
    # Settings that cost time and do no harm, so that a final fit may take them untested.
    steadier: ClassVar = {"bags": 5}

    @staticmethod
    def effort(rows: int, bags: int | None = None) -> float:
        """Return how many times each row is learned."""
        # Each of n bags leaves out an nth of the rows, and a lone one leaves out a tenth.
        return max((bags or _default_bags(rows)) - 1, 0.9)

    def __init__(
        self,
        n_estimators: int = 1000,
        learning_rate: float | None = None,
        num_leaves: int | None = None,
        min_samples_leaf: int | None = None,
        feature_fraction: float = 0.7,
        bagging_fraction: float = 1.0,
        lambda_l2: float = 1.0,
        extra_trees: bool = False,
        bags: int | None = None,
        n_jobs: int = 1,
        random_state: int | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.learning_rate = learning_rate
        self.num_leaves = num_leaves
        self.min_samples_leaf = min_samples_leaf
        self.feature_fraction = feature_fraction
        self.bagging_fraction = bagging_fraction
        self.lambda_l2 = lambda_l2
        self.extra_trees = extra_trees
        self.bags = bags
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _settings(self, y: Any, classes: bool) -> dict[str, Any]:
        rows = len(y)
        # A leaf must be able to hold just a part of the smaller of the two main classes.
        largest_leaf = np.clip(np.sort(np.bincount(y))[-2:][0] // 4, 5, 20) if classes else 20
        return {
            "learning_rate": self.learning_rate or 0.1,
            "num_leaves": self.num_leaves or int(np.clip(np.sqrt(rows) / 5, 4, 63)),
            "min_data_in_leaf": self.min_samples_leaf or int(np.clip(rows // 30, 2, largest_leaf)),
            "min_data_per_group": int(np.clip(rows // 30, 2, 100)),
            "min_data_in_bin": 1 if rows < 100 else 3,
            "feature_fraction": self.feature_fraction,
            # A sample of a few rows may be empty.
            "bagging_fraction": self.bagging_fraction if rows >= 50 else 1.0,
            "bagging_freq": 1,
            "lambda_l2": self.lambda_l2,
            "extra_trees": self.extra_trees,
            "seed": (self.random_state or 0) % 2**31,
            "num_threads": self.n_jobs,
            "deterministic": True,
            "force_col_wise": True,
            "verbosity": -1,
        }

    def _target(self, y: Any) -> tuple[Any, dict[str, Any]]:
        """Learn how to read the target. Return it as LightGBM takes it, with the objective."""
        raise NotImplementedError

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        groups: Any = None,
        deadline: float = math.inf,
    ) -> Self:
        lightgbm = _library()
        if self.n_estimators < 1:
            raise ValueError(f"n_estimators must be at least 1, not {self.n_estimators}")
        (y, objective), weights = self._target(y), sample_weight
        rows, classes = len(y), objective["objective"] != "l2"
        kinds = X.dtypes if isinstance(X, pd.DataFrame) else ()
        self.categories_ = {
            i: seen_categories(X.iloc[:, i])
            for i, dtype in enumerate(kinds)
            if kind_of(dtype) == "categories"
        }
        settings = self._settings(y, classes) | objective
        categorical = list(self.categories_)
        data = lightgbm.Dataset(
            self._coded(X), y, weight=weights, categorical_feature=categorical, params=settings
        )
        bags = self.bags or _default_bags(rows)
        folds = inner_folds(y, classes, bags if bags > 1 else 10, self.random_state, groups)[:bags]
        if rows < 12 or not folds:  # Too few to hold any back.
            self.boosters_ = [lightgbm.train(settings, data, min(30, self.n_estimators))]
            self.hedge_ = hedge(y, weights, [], 0.0) if classes else None
            return self
        boosters = [lightgbm.Booster(settings, data.construct().subset(t)) for t, _ in folds]
        for booster, (_, test) in zip(boosters, folds, strict=True):
            booster.add_valid(data.subset(test), "held back")
        rounds, loss = self._grow(boosters, deadline)
        if classes:
            tested = sum(len(test) if weights is None else weights[test].sum() for _, test in folds)
            self.hedge_ = hedge(y, weights, folds, loss * tested)
        # Rebuilding each booster from its text drops the surplus rounds and the training data.
        self.boosters_ = []
        while boosters:
            text = boosters.pop(0).model_to_string(rounds)
            self.boosters_.append(lightgbm.Booster(model_str=text))
        return self

    def _grow(self, boosters: list[Any], deadline: float) -> tuple[int, float]:
        """Add trees while the mean held-back loss falls. Return the best count, and its loss."""
        # Random thresholds gain less in a round, so that a run of rounds with no gain says less.
        patience = _PATIENCE * (2 if self.extra_trees else 1)
        rounds, best, least = 0, 0, math.inf
        while rounds < min(self.n_estimators, best + patience):
            # On small tables a test takes longer than a tree, so later ones are further apart.
            stride = min(1 + rounds // 10, 8, self.n_estimators - rounds)
            for booster in boosters:
                for _ in range(stride):
                    booster.update()
            rounds += stride
            loss = sum(booster.eval_valid()[0][2] for booster in boosters) / len(boosters)
            if loss < least - 1e-5:
                best, least = rounds, loss
            if monotonic() > deadline:
                break
        return best, least

    def _coded(self, X: Any) -> Any:
        """Return a matrix in which categories have the codes that they had in training."""
        if sparse.issparse(X):
            return sparse.csr_matrix(X, dtype=float)
        if not self.categories_:
            return np.asarray(X, dtype=float)
        matrix = np.empty(X.shape, order="F")
        for i, (_, column) in enumerate(X.items()):
            # LightGBM reads the negative code of an unseen category as a gap.
            seen = self.categories_.get(i)
            matrix[:, i] = column if seen is None else codes_of(column, seen)
        return matrix

    def _mean(self, X: Any) -> Any:
        matrix = self._coded(X)
        each = [booster.predict(matrix, num_threads=self.n_jobs) for booster in self.boosters_]
        return np.mean(each, axis=0)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        return tags


class BoostedClassifier(ClassifierMixin, _Boosted):
    """LightGBM on the log loss. Categorical columns of a DataFrame are read as categories."""

    def _target(self, y: Any) -> tuple[Any, dict[str, Any]]:
        self.classes_, y = np.unique(y, return_inverse=True)
        count = len(self.classes_)
        many = {"objective": "multiclass", "num_class": count}
        return y, many if count > 2 else {"objective": "binary"}

    def predict_proba(self, X: Any) -> Any:
        shares = self._mean(X)
        return self.hedge_.apply(
            shares if shares.ndim == 2 else np.column_stack([1 - shares, shares])
        )

    def predict(self, X: Any) -> Any:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


class BoostedRegressor(RegressorMixin, _Boosted):
    """LightGBM on the squared error. Categorical columns of a DataFrame are read as categories."""

    def _target(self, y: Any) -> tuple[Any, dict[str, Any]]:
        # LightGBM keeps targets in 32 bits, which would round large or tiny ones together.
        y = np.asarray(y, dtype=float)
        self.mean_, self.scale_ = float(y.mean()), float(y.std()) or 1.0
        return (y - self.mean_) / self.scale_, {"objective": "l2"}

    def predict(self, X: Any) -> Any:
        return self._mean(X) * self.scale_ + self.mean_
