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
    PluginError,
    RunError,
    StorageError,
    TaskError,
)

if TYPE_CHECKING:
    from kdplan.api import run
    from kdplan.authoring import algorithm
    from kdplan.checking import check_ontology
    from kdplan.data.baskets import Baskets
    from kdplan.data.dataset import Dataset
    from kdplan.data.genes.annotations import read_gene_annotations
    from kdplan.data.genes.expression import read_expression
    from kdplan.data.genes.lists import read_genes
    from kdplan.data.genes.obo import read_obo
    from kdplan.data.reading import read
    from kdplan.data.scenarios.reading import read_scenario
    from kdplan.estimators import WorkflowClassifier, WorkflowRegressor
    from kdplan.execution.binding import instantiate
    from kdplan.execution.inputs import Given
    from kdplan.execution.record import read_workflow
    from kdplan.execution.result import Result
    from kdplan.execution.storage import load_result
    from kdplan.experience.database import Experience
    from kdplan.ontology.load import load_ontology
    from kdplan.ontology.ontology import Ontology
    from kdplan.operators.base import Context, Operator, Prediction
    from kdplan.operators.registry import register
    from kdplan.operators.table import Table
    from kdplan.planning.ape import read_ape
    from kdplan.planning.task import Task, WorkflowList, plan
    from kdplan.plugins import Plugin
    from kdplan.profiling import profile
    from kdplan.workflow.dag import Source, Step, Workflow

__version__ = "0.1.0"

_HOMES = {
    "Operator": "operators.base",
    "Context": "operators.base",
    "Prediction": "operators.base",
    "Table": "operators.table",
    "Plugin": "plugins",
    "register": "operators.registry",
    "Given": "execution.inputs",
    "Baskets": "data.baskets",
    "Dataset": "data.dataset",
    "Experience": "experience.database",
    "Ontology": "ontology.ontology",
    "Result": "execution.result",
    "Source": "workflow.dag",
    "Step": "workflow.dag",
    "Task": "planning.task",
    "Workflow": "workflow.dag",
    "WorkflowClassifier": "estimators",
    "WorkflowList": "planning.task",
    "WorkflowRegressor": "estimators",
    "algorithm": "authoring",
    "check_ontology": "checking",
    "instantiate": "execution.binding",
    "load_ontology": "ontology.load",
    "load_result": "execution.storage",
    "plan": "planning.task",
    "profile": "profiling",
    "read": "data.reading",
    "read_ape": "planning.ape",
    "read_expression": "data.genes.expression",
    "read_gene_annotations": "data.genes.annotations",
    "read_genes": "data.genes.lists",
    "read_obo": "data.genes.obo",
    "read_scenario": "data.scenarios.reading",
    "read_workflow": "execution.record",
    "run": "api",
}

__all__ = [
    "Baskets",
    "BindingError",
    "Context",
    "DataError",
    "Dataset",
    "Experience",
    "Given",
    "InvalidWorkflowError",
    "KdplanError",
    "LimitError",
    "NoWorkflowError",
    "Ontology",
    "OntologyError",
    "Operator",
    "Plugin",
    "PluginError",
    "Prediction",
    "Result",
    "RunError",
    "Source",
    "Step",
    "StorageError",
    "Table",
    "Task",
    "TaskError",
    "Workflow",
    "WorkflowClassifier",
    "WorkflowList",
    "WorkflowRegressor",
    "algorithm",
    "check_ontology",
    "instantiate",
    "load_ontology",
    "load_result",
    "plan",
    "profile",
    "read",
    "read_ape",
    "read_expression",
    "read_gene_annotations",
    "read_genes",
    "read_obo",
    "read_scenario",
    "read_workflow",
    "register",
    "run",
]


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'kdplan' has no attribute {name!r}")
    return getattr(import_module(f"kdplan.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
