"""Plan, run and record knowledge discovery workflows.

Names load on first use, so that planning never pays for importing pandas or scikit-learn.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from kdplan.errors import (
    BindingError,
    DataError,
    InvalidWorkflowError,
    KdplanError,
    LimitError,
    NoWorkflowError,
    OntologyError,
    RunError,
    StorageError,
    TaskError,
)

if TYPE_CHECKING:
    from kdplan.workflow.dag import Workflow

__version__ = "0.1.0"

_HOMES = {
    "Workflow": "workflow.dag",
}

__all__ = [
    "BindingError",
    "DataError",
    "InvalidWorkflowError",
    "KdplanError",
    "LimitError",
    "NoWorkflowError",
    "OntologyError",
    "RunError",
    "StorageError",
    "TaskError",
    "Workflow",
]


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'kdplan' has no attribute {name!r}")
    return getattr(import_module(f"kdplan.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
