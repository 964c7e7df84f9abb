"""One candidate of a run, and what has become of it."""

import math
from dataclasses import dataclass, field

from kdplan.errors import KdplanError
from kdplan.execution.job import Job
from kdplan.execution.parallel.executor import Validation
from kdplan.metalearning.history import Design
from kdplan.operators.base import Prediction
from kdplan.workflow.dag import Workflow

TOO_SLOW, POOR = "too slow for the budget", "poor on a sample"
_BRIEF = 0.3  # Much of a fit that takes fewer seconds does not depend on the rows.


@dataclass(eq=False)
class Trial:
    """A workflow, with its held-out predictions, its error, or why it was dropped."""

    abstract: Workflow
    workflow: Workflow
    design: Design | None = None  # In a search.
    origin: str = ""  # Why a search tried it.
    doubtful: bool = False  # The ontology says that one of its steps ill suits the data.
    job: Job | None = None
    prediction: Prediction | None = None
    scores: dict[str, float] = field(default_factory=dict)
    seconds: float = 0.0
    error: KdplanError | None = None
    dropped: str = ""
    weight: float = 0.0  # In the final model.
    pace: dict[int, float] = field(default_factory=dict)  # The seconds of a fit, by its rows.
    step_seconds: tuple[float, ...] = ()

    @property
    def name(self) -> str:
        return " and ".join(
            self.workflow.steps[s].algorithm for s, _ in self.workflow.goals if s >= 0
        )

    @property
    def label(self) -> str:
        """The design as it ran: planning may leave out a step, and the user may fix a value."""
        if self.design is None:
            return ""
        ran = {step.algorithm: dict(step.parameters) for step in self.workflow.steps}
        settings = (
            setting._replace(value=value)
            for setting in self.design.settings
            if (value := ran.get(setting.algorithm, {}).get(setting.keyword)) is not None
        )
        return str(Design(tuple(filter(ran.__contains__, self.design.algorithms)), tuple(settings)))

    def clock(self, rows: int, made: Validation) -> None:
        """Keep how long it took to fit this many rows."""
        if made.fold_seconds and not made.error:
            self.pace[rows] = max(sum(made.fold_seconds) / len(made.fold_seconds), 1e-4)
            self.step_seconds = made.step_seconds

    def seconds_for(self, rows: int) -> float:
        """Estimate one fit. Time grows as it has so far, and at least about as the rows do."""
        if not self.pace:
            return 0.0
        *smaller, (known, seconds) = sorted(self.pace.items())
        power = least = 0.7 if seconds < _BRIEF else 1.0
        if smaller and rows > known:
            fewer, quicker = smaller[-1]
            power = min(max(math.log(seconds / quicker, known / fewer), least), 3)
        return float(seconds * (rows / known) ** power)
