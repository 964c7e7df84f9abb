"""What a run made, how good it is, and how it came about."""

from dataclasses import dataclass, field
from datetime import datetime
from importlib import import_module
from os import PathLike
from typing import TYPE_CHECKING, Any, NamedTuple

from kdplan.workflow.dag import Workflow

if TYPE_CHECKING:
    from kdplan.planning.task import Task


class DataSummary(NamedTuple):
    """One input of a run, without its values."""

    name: str
    rows: int | None = None
    columns: int | None = None  # Features only.
    target: str | None = None
    groups: str | None = None
    time: str | None = None
    schema: Any = None  # How a table was read.
    baskets: dict[str, Any] | None = None  # The keywords of `read` that made baskets.
    reading: dict[str, Any] | None = None  # Those that made anything else but a table.
    reader: str = "read"  # The public function that takes them.


class HeldOut(NamedTuple):
    """Predictions for examples by models that had not seen them; arrays, one entry an example."""

    rows: Any  # Positions among the examples that the run kept.
    truth: Any  # Original labels, or quantities.
    predicted: Any
    probabilities: Any = None  # A column for each of `classes`.
    classes: Any = None


class Candidate(NamedTuple):
    """A concrete workflow that was tried, with its own cross-validated scores or its error."""

    workflow: Workflow
    scores: dict[str, float]
    seconds: float
    error: str = ""
    chosen: bool = False
    weight: float = 0.0  # In the chosen ensemble, if it is a member.
    dropped: str = ""  # Why a search did not cross-validate it.
    design: str = ""  # What a search chose; planning supplied the other steps.
    origin: str = ""  # Why a search tried it.


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Result:
    """The outputs of a run, with their scores and their history.

    Each candidate has its `workflow`, `scores`, `seconds` and any `error`. `held_out` has arrays
    with an entry for each tested example: `rows`, `truth`, `predicted` and `probabilities`.
    """

    outputs: tuple[Any, ...]  # One for each goal.
    workflow: Workflow  # Concrete.
    abstract: Workflow
    task: "Task | None" = None
    data: tuple[DataSummary, ...] = ()
    metric: str = ""  # The score that chose among the candidates.
    validation: str = ""  # How the scores were estimated, in words.
    scores: dict[str, float] = field(default_factory=dict)
    baseline: dict[str, float] = field(default_factory=dict)  # Those of a constant guess.
    fold_scores: tuple[dict[str, float], ...] = ()
    held_out: HeldOut | None = None
    candidates: tuple[Candidate, ...] = ()  # In the order tried.
    notes: tuple[str, ...] = ()
    step_seconds: tuple[float, ...] = ()  # For each step of `workflow`, in the final fit.
    random_state: int = 0
    started: datetime
    ended: datetime

    @property
    def output(self) -> Any:
        """What meets the first goal."""
        return self.outputs[0]

    @property
    def leaderboard(self) -> Any:
        """The candidates as a DataFrame, the best first. Its index is the order of trying."""
        return _module("leaderboard").leaderboard(self)

    def save(self, directory: str | PathLike[str]) -> None:
        """Write the result to a folder, from which `kdplan.load_result` reads it."""
        _module("storage").save_result(self, directory)

    def to_rdf(self) -> Any:
        """Return the task, both workflows and the run as an `rdflib.Graph`."""
        return _module("record").to_rdf(self)

    def to_script(self) -> str:
        """Return Python source that rebuilds the workflow."""
        return _module("script").to_script(self)

    def to_html(self) -> str:
        """Return a report, as one self-contained page."""
        return _module("report").to_html(self)

    def _repr_html_(self) -> str:
        return _module("report").to_fragment(self)

    def __repr__(self) -> str:
        return _module("report_text").to_text(self)


def _module(name: str) -> Any:
    """Import a writer on first use: they need libraries that running does not."""
    return import_module(f"kdplan.execution.{name}")
