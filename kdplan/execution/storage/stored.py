"""What a result is once it has been saved: the same, less its ontology and its rows."""

from dataclasses import dataclass, field
from os import PathLike
from typing import Any, NamedTuple

from kdplan.execution.result import Result
from kdplan.expressions import Expression
from kdplan.knowledge import Description
from kdplan.planning.pddl.files import write_pddl


class Plot(NamedTuple):
    title: str
    svg: str


class StoredTask(NamedTuple):
    """What was asked. It has no ontology, so it cannot plan again."""

    inputs: tuple[Description, ...]
    goals: tuple[Expression, ...]
    constraints: tuple[str, ...]
    domain: str = ""  # Empty if PDDL cannot state the task.
    problem: str = ""

    def pddl(self) -> dict[str, str]:
        """Return the PDDL by file name."""
        return {"domain.pddl": self.domain, "problem.pddl": self.problem} if self.domain else {}

    def to_pddl(self, directory: str | PathLike[str]) -> None:
        """Write domain.pddl and problem.pddl."""
        if self.domain:
            write_pddl(directory, self.domain, self.problem)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class StoredResult(Result):
    """A loaded result. Plots stand in for `held_out`, which holds each example's target."""

    plots: tuple[Plot, ...] = ()
    versions: dict[str, str] = field(default_factory=dict)  # Of the libraries that made it.
    probes: tuple[Any, ...] = ()  # For each output, a `Probe` or None.
