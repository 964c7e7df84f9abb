"""A fitted workflow as a plain scikit-learn pipeline, for those who take the code away."""

from typing import Any, NamedTuple

from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import VotingClassifier, VotingRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import TargetEncoder
from sklearn.utils.metadata_routing import get_routing_for_object

from kdplan.data.schema import Schema
from kdplan.execution.interpreter import FittedSteps
from kdplan.execution.model import Model
from kdplan.operators.columns import JoinColumns, SelectColumns
from kdplan.operators.combining import Voting, WeightedAverage
from kdplan.operators.fitting import Wrapped, takes_sparse
from kdplan.operators.transformers import Transformer
from kdplan.workflow.dag import GIVEN, Source


class _NoPipelineError(Exception):
    """scikit-learn has no parts that do just the same."""


class _Chain(NamedTuple):
    """Estimators in a row, on some of the input's columns or, with None, on all of them."""

    columns: list[str] | None
    parts: list[Any]
    sparse: bool = False  # What the last part gives.
    categories: bool = False  # What it gives still holds categories.


def to_pipeline(model: Model) -> Any:
    """Return an unfitted estimator that, fitted on `schema.conform(X)`, predicts as a model does.

    It is a pipeline, or a vote of several. There is None for stacking, calibration and functions.
    """
    if len(model.schemas) > 1 or not isinstance(model.schemas[0], Schema):
        return None
    try:
        estimator = _estimator(model.steps_, model.schemas[0])
    except _NoPipelineError:
        return None
    # Groups travel by metadata routing, under which this encoder fails unless it gets them too.
    encodes = any(isinstance(part, TargetEncoder) for part in estimator.get_params().values())
    return None if encodes and is_grouped(model.steps_) else estimator


def is_grouped(model: FittedSteps) -> bool:
    """Say whether a learner was told which rows belong together, as its pipeline must be too."""
    last = model.operators[model.goal.step]
    if isinstance(last, Voting):
        return any(map(is_grouped, last.members_))
    return getattr(last, "grouped_", False)


def _estimator(model: FittedSteps, schema: Schema) -> Any:
    last, step = model.operators[model.goal.step], model.program.steps[model.goal.step]
    if isinstance(last, Voting) and type(last) in (Voting, WeightedAverage):
        return _vote(last, schema)
    if not isinstance(last, Wrapped) or not hasattr(last.estimator_, "predict"):
        raise _NoPipelineError
    routing = get_routing_for_object(last.estimator_)
    if is_grouped(model) and not routing.consumes("fit", ["groups"]):
        raise _NoPipelineError
    chain = _then(_whole(_chain(model, schema, step.inputs[0])), last.estimator_)
    return make_pipeline(*chain.parts)


def _vote(average: Voting, schema: Schema) -> Any:
    members = [(f"model{i}", _estimator(m, schema)) for i, m in enumerate(average.members_, 1)]
    weights = average.weights_.tolist() if isinstance(average, WeightedAverage) else None
    if not average.classes_:
        return VotingRegressor(members, weights=weights)
    if not all(hasattr(member, "predict_proba") for _, member in members):
        raise _NoPipelineError
    return VotingClassifier(members, voting="soft", weights=weights)


def _chain(model: FittedSteps, schema: Schema, source: Source) -> _Chain:
    if source.step == GIVEN:
        return _Chain(None, [], schema.sparse)
    step, operator = model.program.steps[source.step], model.operators[source.step]
    before = [_chain(model, schema, each) for each in step.inputs]
    if step.operator == "read_table":
        return before[0]
    if isinstance(operator, SelectColumns) and not before[0].parts and not schema.sparse:
        return _Chain(operator.names_, [], categories=operator.kinds == "categories")
    if isinstance(operator, JoinColumns):
        return _joined(before, operator.sparse_)
    if not isinstance(operator, Transformer):
        raise _NoPipelineError
    if operator.estimator_ is None:
        return before[0]
    chain = _then(before[0], operator.estimator_)
    chain = chain._replace(sparse=operator.sparse_, categories=False)
    if not before[0].parts and chain.columns is None and schema.names("text", "categories"):
        # A ColumnTransformer, even with one branch, is what makes an encoder's output dense.
        return _whole(chain._replace(columns=schema.names()))
    return chain


def _then(chain: _Chain, estimator: Any) -> _Chain:
    if chain.sparse and not takes_sparse(estimator, gaps=False):
        if not chain.parts or not isinstance(chain.parts[-1], ColumnTransformer):
            raise _NoPipelineError
        chain.parts[-1].set_params(sparse_threshold=0)
    return chain._replace(parts=[*chain.parts, clone(estimator)])


def _whole(chain: _Chain) -> _Chain:
    """Return a chain that picks its own columns."""
    if chain.columns is None or (chain.parts and isinstance(chain.parts[0], ColumnTransformer)):
        return chain
    return _joined([chain], chain.sparse)


def _joined(chains: list[_Chain], sparse: bool) -> _Chain:
    branches, columns = list[Any](), list[str]()
    for chain in chains:
        if chain.columns is None:
            raise _NoPipelineError
        if chain.columns:
            parts = chain.parts or ["passthrough"]
            part = parts[0] if len(parts) == 1 else make_pipeline(*parts)
            branches.append((f"branch{len(branches) + 1}", part, chain.columns))
            columns += chain.columns
    joined = ColumnTransformer(branches, sparse_threshold=1 if sparse else 0)
    categories = any(chain.categories and chain.columns for chain in chains)
    if categories:
        joined.set_output(transform="pandas")
    return _Chain(columns, [joined], sparse, categories)
