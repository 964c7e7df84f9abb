"""One evaluated workflow, as frozen values."""

import getpass
import hashlib
import json
import platform
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache, cached_property
from importlib.metadata import version
from typing import Any, Literal, NamedTuple

from kdplan import __version__
from kdplan.experience.data import DataRecord
from kdplan.workflow.dag import Workflow

Status = Literal["ok", "error", "timeout", "died"]

_LIBRARIES = ("scikit-learn", "lightgbm", "numpy", "pandas", "scipy")
_GAINS = ("accuracy", "balanced_accuracy", "f1_macro", "roc_auc", "r2")
_LOSSES = ("log_loss", "rmse", "mae", "bias", "variance")
HIGHER_IS_BETTER = dict.fromkeys(_GAINS, True) | dict.fromkeys(_LOSSES, False)


def to_json(content: object) -> str:
    """Write a value in one fixed way. numpy's numbers count as Python's."""
    return json.dumps(content, sort_keys=True, default=_plain)


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else repr(value)


def digest(*content: object) -> str:
    """Name values by their content."""
    return hashlib.sha256(to_json(content).encode()).hexdigest()


@cache
def installed_versions() -> dict[str, str]:
    """Return the versions of Python and of the libraries that decide a run's outcome."""
    own = {"python": platform.python_version(), "kdplan": __version__}
    return own | {name: version(name) for name in _LIBRARIES}


def current_user() -> str:
    """Return the login name, which a container's user may lack."""
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return "unknown"


@dataclass(frozen=True, kw_only=True, eq=False)
class Setup:
    """Everything that decides the outcome of a run."""

    data: DataRecord
    workflow: Workflow | str  # Concrete; or the name of an algorithm that ran outside kdplan.
    split: str = ""  # Any text that, with the data and the seed, fixes the folds.
    seed: int = 0
    sample: int | None = None  # The rows that each fold trained on, if it did not use all.
    versions: Mapping[str, str] = field(default_factory=installed_versions)
    code: str = ""  # A digest of operators that no version covers, such as the user's own.

    @cached_property
    def workflow_key(self) -> str:
        if isinstance(self.workflow, str):
            return digest(self.workflow)
        steps = [(s.iri, s.inputs, s.operator, s.parameters) for s in self.workflow.steps]
        return digest(steps, self.workflow.goals)

    @cached_property
    def key(self) -> str:
        """The same for two setups exactly when one's outcome can stand for the other's."""
        manner = self.split, self.seed, self.sample, dict(self.versions), self.code
        return digest(self.data.fingerprint, self.workflow_key, *manner)


class Fold(NamedTuple):
    """One model, trained on some rows and tested on others."""

    scores: Mapping[str, float]
    seconds: float | None = None
    train_rows: int | None = None
    test_rows: int | None = None


@dataclass(frozen=True, kw_only=True, eq=False)
class Run:
    """What came of a setup: its scores, or why it has none."""

    setup: Setup
    goal: str = ""
    abstract: Workflow | None = None
    validation: str = ""  # In words.
    status: Status = "ok"
    error: str = ""
    scores: Mapping[str, float] = field(default_factory=dict)  # Over all folds.
    folds: tuple[Fold, ...] = ()
    # For outside results, whose folds are known only by their number and mean size.
    fold_count: int = 0
    train_rows: int | None = None
    seconds: float | None = None  # For all folds; with no folds, for one model.
    step_seconds: tuple[float, ...] = ()  # For each step, in one fold, shared with others or not.
    # These and `error` may quote cells, so they are stored sealed: see `privacy`.
    predictions: tuple[Any, ...] = field(default=(), repr=False)  # Arrays of numbers, or None.
    notes: tuple[str, ...] = ()
    files: Mapping[str, str] = field(default_factory=dict)  # A stamp of each that it read.
    higher_is_better: Mapping[str, bool] = field(default_factory=dict)  # For one's own metrics.
    user: str = field(default_factory=current_user)
    finished: datetime = field(default_factory=lambda: datetime.now(UTC))
