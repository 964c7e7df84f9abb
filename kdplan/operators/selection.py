"""Feature selectors that always keep at least one column."""

from typing import Any, Self

import numpy as np
from sklearn import ensemble, feature_selection
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import validate_data

from kdplan.operators.fitting import dense


class _Selector(feature_selection.SelectorMixin, BaseEstimator):
    support_: Any

    def _get_support_mask(self) -> Any:
        return self.support_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


class VarianceFilter(_Selector):
    """Drops constant columns."""

    def fit(self, X: Any, y: Any = None) -> Self:
        X = validate_data(self, X, accept_sparse="csr")
        spread = X.max(axis=0) - X.min(axis=0)
        self.support_ = np.ravel(spread.toarray() if hasattr(spread, "toarray") else spread) > 0
        self.support_[0] |= not self.support_.any()
        return self


class RelevanceSelector(_Selector):
    """Keeps the most relevant share of the columns: by default half, and at most 100."""

    def __init__(
        self,
        relevance: str = "f_test",
        share: float | None = None,
        target_type: str = "continuous",
        random_state: int | None = None,
    ) -> None:
        self.relevance = relevance
        self.share = share
        self.target_type = target_type
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, accept_sparse="csr")
        width = X.shape[1]
        kept = min(100, (width + 1) // 2) if self.share is None else round(self.share * width)
        with np.errstate(all="ignore"):
            self.scores_ = np.nan_to_num(self._scores(X, y), nan=-np.inf)
        self.support_ = np.zeros(width, dtype=bool)
        self.support_[np.argsort(-self.scores_, kind="stable")[: max(1, kept)]] = True
        return self

    def _scores(self, X: Any, y: Any) -> Any:
        classes, seed = self.target_type != "continuous", self.random_state
        if self.relevance == "forest":
            forest = ensemble.ExtraTreesClassifier if classes else ensemble.ExtraTreesRegressor
            return forest(50, max_depth=8, random_state=seed).fit(X, y).feature_importances_
        job = "classif" if classes else "regression"
        if self.relevance == "f_test":
            return getattr(feature_selection, f"f_{job}")(X, y)[0]
        if self.relevance == "mutual_information":
            measure = getattr(feature_selection, f"mutual_info_{job}")
            return measure(dense(X), y, n_neighbors=min(3, len(y) - 1), random_state=seed)
        raise ValueError(f"relevance is f_test, mutual_information or forest, not {self.relevance}")
