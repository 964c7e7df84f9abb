"""A readable list of rules as a scikit-learn classifier, and the operator around it."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_array,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from kdplan.errors import DataError
from kdplan.operators.base import Context, Operator, Prediction
from kdplan.operators.patterns.bitsets import Bits
from kdplan.operators.patterns.columns import (
    Column,
    Note,
    column_of,
    frame_of,
    ignore,
    name_of,
    usable_columns,
)
from kdplan.operators.patterns.conditions import conditions_for, finer_bounds, spell
from kdplan.operators.patterns.covering import Rule, learn_rules
from kdplan.operators.patterns.grouping import Grouping
from kdplan.operators.patterns.settings import check_whole
from kdplan.operators.patterns.wording import ARROW, value_text

_INTERVALS = 16
_PRIOR_ROWS = 4.0  # A rule's class shares are pulled towards the overall ones by this many rows.


def smoothed_shares(counts: NDArray[np.int64]) -> NDArray[np.float64]:
    """Return class probabilities from a row of class counts for each rule."""
    # A class that the training rows lack is unlikely, not impossible.
    overall = np.maximum(counts.sum(axis=0), 0.5)
    smoothed = counts + _PRIOR_ROWS * overall / overall.sum()
    return smoothed / smoothed.sum(axis=1, keepdims=True)


class RuleListClassifier(ClassifierMixin, BaseEstimator):
    """An ordered list of rules: the first that a row meets gives its class probabilities.

    It reads numbers and categories as they are, gaps included.

    Examples
    --------
    >>> patients = pd.DataFrame({"age": range(20, 80)})
    >>> risk = pd.Series(["low"] * 40 + ["high"] * 20, name="risk")
    >>> print(RuleListClassifier().fit(patients, risk))
    if age >= 60 then risk = high (89%, 20 rows)
    else risk = low (97%, 40 rows)
    """

    def __init__(self, max_conditions: int = 3, max_patterns: int = 15) -> None:
        self.max_conditions = max_conditions
        self.max_patterns = max_patterns

    def fit(self, X: Any, y: Any) -> "RuleListClassifier":
        """Learn the rules. Columns that are not numbers are read as categories."""
        frame, name = self._frame(X, reset=True), name_of(y)
        y = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=None, input_name="y")
        check_consistent_length(frame, y)
        check_classification_targets(y)
        classes, labels = np.unique(y, return_inverse=True)
        columns = {name: column_of(series) for name, series in frame.items()}
        return self._learn(columns, labels, classes, name, ignore, None)

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Return the class probabilities of the first rule that each row meets."""
        check_is_fitted(self)
        return self._probabilities(self._frame(X, reset=False))

    def predict(self, X: Any) -> NDArray[Any]:
        """Return the most probable class of each row."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    @property
    def rules_(self) -> pd.DataFrame:
        """The rules in order, one a row. `count` is the training rows that each one took."""
        check_is_fitted(self)
        premises = [spell(conditions) for conditions in self.conditions_]
        predictions = self.classes_[self.probabilities_.argmax(axis=1)]
        texts = [
            f"{' and '.join(premise) or 'otherwise'}{ARROW}{self._outcome(label)}"
            for premise, label in zip(premises, predictions, strict=True)
        ]
        return pd.DataFrame(
            {
                "rule": texts,
                "count": self.counts_.sum(axis=1),
                "probability": self.probabilities_.max(axis=1),
                "target": predictions,
                "conditions": premises,
            }
        )

    def __str__(self) -> str:
        if not hasattr(self, "conditions_"):
            return repr(self)
        lines = []
        for _, size, probability, label, premise in self.rules_.itertuples(index=False):
            test = f"if {' and '.join(premise)} then " if premise else ""
            lines.append(f"{test}{self._outcome(label)} ({probability:.0%}, {size:,} rows)")
        return "\nelse ".join(lines)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _outcome(self, label: Any) -> str:
        return f"{self.target_name_} = {value_text(label)}"

    def _learn(
        self,
        columns: dict[str, Column],
        labels: NDArray,
        classes: NDArray,
        name: str,
        note: Note,
        grouping: Grouping | None,
    ) -> "RuleListClassifier":
        check_whole(1, max_conditions=self.max_conditions, max_patterns=self.max_patterns)
        conditions, bits = conditions_for(columns, len(labels), _INTERVALS, note, negate=True)
        choices = len(conditions)

        def learn(bits: Bits) -> list[Rule]:
            return learn_rules(
                bits,
                labels,
                depth=self.max_conditions,
                limit=self.max_patterns - 1,
                choices=choices,
                lengths=grouping.prices(bits, labels) if grouping else None,
            )

        # A first list shows which bounds matter, and so where finer ones are worth their cost.
        parts = [bits]
        for place in sorted({place for rule in learn(bits) for place in rule.conditions}):
            if (bound := conditions[place]).test in ("<", ">="):
                finer, part = finer_bounds(bound, columns[bound.column], _INTERVALS)
                conditions += finer
                parts.append(part)
        rules = learn(np.concatenate(parts))
        order = {name: place for place, name in enumerate(columns)}
        self.classes_, self.target_name_ = classes, name
        self.conditions_ = [
            sorted((conditions[place] for place in rule.conditions), key=lambda c: order[c.column])
            for rule in rules
        ]
        self.counts_ = np.zeros((len(rules), len(classes)), np.int64)
        self.counts_[:, : labels.max() + 1] = [rule.counts for rule in rules]
        self.probabilities_ = smoothed_shares(self.counts_)
        return self

    def _probabilities(self, frame: pd.DataFrame) -> NDArray[np.float64]:
        used = {condition.column for rule in self.conditions_ for condition in rule}
        columns = {name: column_of(frame[name]) for name in used}
        first = np.zeros(len(frame), np.intp)
        for place, rule in reversed(list(enumerate(self.conditions_))):
            met = np.ones(len(frame), bool)
            for condition in rule:
                met &= condition.holds(columns[condition.column])
            first[met] = place
        return self.probabilities_[first]

    def _frame(self, X: Any, *, reset: bool) -> pd.DataFrame:
        if isinstance(X, pd.DataFrame):
            validate_data(self, X, reset=reset, skip_check_array=True)
        else:
            X = pd.DataFrame(validate_data(self, X, reset=reset, ensure_all_finite="allow-nan"))
        names = getattr(self, "feature_names_in_", range(X.shape[1]))
        return X.set_axis([str(name) for name in names], axis=1)


class RuleList(Operator):
    """Learns a rule list from a table's numbers and categories; `estimator_` holds it."""

    predicts = True

    def __init__(self, max_conditions: int = 3, max_patterns: int = 15) -> None:
        self.estimator = RuleListClassifier(max_conditions, max_patterns)

    def fit(self, *inputs: Any, context: Context) -> None:
        (table,) = inputs
        if table.classes is None:
            raise DataError("Rules need a target that holds classes. Name one: target=...")
        columns, name = usable_columns(table, context.note), name_of(table.target)
        self.estimator_ = RuleListClassifier(**self.estimator.get_params())
        grouping = Grouping.of(table.groups)
        self.estimator_._learn(columns, table.y, table.classes, name, context.note, grouping)

    def apply(self, *inputs: Any) -> Prediction:
        probabilities = self.estimator_._probabilities(frame_of(inputs[0]))
        return Prediction(probabilities.argmax(axis=1), probabilities)
