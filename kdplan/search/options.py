"""The options of a run, checked before any work is done."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from kdplan.errors import TaskError
from kdplan.execution.binding import check_settings
from kdplan.metalearning.transitions import check_preference
from kdplan.ontology.ontology import Ontology

_NUMBERS: dict[str, tuple[type, Callable[[Any], bool], str]] = {
    "folds": (Integral, lambda n: n == 0 or n >= 2, "0, or a whole number from 2"),
    "time_budget": (Real, lambda n: 0 < n < math.inf, "a number of seconds above 0"),
    "fold_timeout": (Real, lambda n: n > 0, "a number of seconds above 0"),
    "max_evaluations": (Integral, lambda n: n >= 1, "a whole number from 1"),
    "n_jobs": (Integral, lambda n: n != 0, "a number of cores, or -1 for all"),
    "repeats": (Integral, lambda n: n >= 2, "a whole number from 2"),
    "random_state": (Integral, lambda n: 0 <= n < 2**32, "a whole number from 0 to 2**32 - 1"),
}
_REQUIRED = ("repeats", "random_state")


@dataclass(frozen=True, kw_only=True)
class Options:
    """What steers a run. `run` describes each."""

    metric: str | None
    folds: int | None
    time_budget: float | None
    max_evaluations: int | None
    prefer: str | None
    ontology: Ontology
    use: Sequence[str]
    avoid: Sequence[str]
    operators: Mapping[str, str]
    parameters: Mapping[str, Any]
    n_jobs: int | None
    fold_timeout: float | None
    random_state: int

    def __post_init__(self) -> None:
        check_numbers(**{name: value for name, value in vars(self).items() if name in _NUMBERS})
        check_preference(self.prefer)
        check_settings(self.operators, self.parameters)
        if self.time_budget is not None and self.folds == 0:
            raise TaskError("A search needs folds to compare workflows by. Leave out folds=0.")


def check_numbers(**values: Any) -> None:
    """Refuse options that are not numbers of the kind that their names call for."""
    for name, value in values.items():
        kind, holds, expected = _NUMBERS[name]
        sound = isinstance(value, kind) and not isinstance(value, bool) and holds(value)
        if not sound and (value is not None or name in _REQUIRED):
            raise TaskError(f"{name} must be {expected}, not {value!r}.")
