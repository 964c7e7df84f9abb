"""The errors that kdplan raises. Each message names a cause and a remedy."""

from collections.abc import Iterable
from difflib import get_close_matches


class KdplanError(Exception):
    """The base of every error that kdplan raises on purpose."""


class OntologyError(KdplanError):
    """An ontology is malformed, inconsistent, or uses OWL that the planner does not support."""


class TaskError(KdplanError, ValueError):
    """A task names something unknown or asks for something contradictory."""


class NoWorkflowError(KdplanError):
    """It is proven that no workflow meets the task."""


class LimitError(KdplanError):
    """Work stopped at a stated limit, so nothing is proven either way."""


class InvalidWorkflowError(KdplanError):
    """A workflow breaks a rule; `step` is the position of the step at fault, if there is one."""

    def __init__(self, message: str, step: int | None = None) -> None:
        super().__init__(message)
        self.step = step


class DataError(KdplanError, ValueError):
    """Data cannot be read, or cannot serve the goal."""


class BindingError(KdplanError):
    """An algorithm cannot be bound to an operator or to its parameters."""


class PluginError(BindingError):
    """A plug-in is not installed, is broken, or lacks what is asked of it."""


class RunError(KdplanError):
    """A step failed while it ran."""


class StorageError(KdplanError):
    """A result or an annotation cannot be written or read back."""


def suggest(name: str, known: Iterable[str]) -> str:
    """Return a sentence that offers the known names nearest to a mistyped one, or "".

    >>> suggest("clasifier", ["Classifier", "Regressor"])
    ' Did you mean Classifier?'
    """
    by_folded = {candidate.casefold(): candidate for candidate in sorted(known)}
    folded = name.casefold()
    near = get_close_matches(folded, by_folded, n=3)
    near = near or [candidate for candidate in by_folded if folded in candidate][:3]
    return f" Did you mean {' or '.join(by_folded[key] for key in near)}?" if near else ""
