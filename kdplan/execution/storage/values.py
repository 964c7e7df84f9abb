"""Values as skops files. Loading builds only types that are on a list, whatever the file asks."""

import inspect
import logging
import pkgutil
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from importlib import import_module
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import skops.io
from skops.io.exceptions import UntrustedTypesFoundException

import kdplan.operators
from kdplan import plugins
from kdplan.data.files import ALWAYS_UNPACKED, MAX_EXPANSION
from kdplan.errors import PluginError, StorageError
from kdplan.execution.storage.packing import packed, unpacked
from kdplan.operators import registry

# Beyond what skops trusts by itself, which is scikit-learn's estimators and numpy's arrays.
_LIBRARY_TYPES = {
    "builtins": ["frozenset"],
    "collections": ["Counter"],
    "datetime": ["date", "datetime", "timedelta", "timezone"],
    "lightgbm.basic": ["Booster"],
    "numpy": ["dtype", "mean"],
    "scipy._lib.array_api_compat.numpy._aliases": ["asarray"],
    "scipy.interpolate._bsplines": ["BSpline", "_BSpline"],
    "scipy.sparse._csc": ["csc_array"],
    "scipy.sparse._csr": ["csr_array"],
    "sklearn.ensemble._hist_gradient_boosting.predictor": ["TreePredictor"],
    "sklearn.gaussian_process._gpc": ["_BinaryGaussianProcessClassifierLaplace"],
    "sklearn.gaussian_process.kernels": ["ConstantKernel", "Product", "RBF", "Sum", "WhiteKernel"],
    "sklearn.impute._iterative": ["IterativeImputer", "_ImputerTriplet"],
    "sklearn.metrics._dist_metrics": ["EuclideanDistance64", "ManhattanDistance64"],
    "sklearn.model_selection._split": ["KFold"],
    "sklearn.neighbors._ball_tree": ["BallTree"],
    "sklearn.neighbors._kd_tree": ["KDTree"],
    "sklearn.neural_network._stochastic_optimizers": ["AdamOptimizer", "SGDOptimizer"],
    "sklearn.tree._tree": ["Tree"],
}
# Modules whose classes only hold data, as do those under kdplan.operators.
_OWN_MODULES = (
    "data.baskets",
    "data.columns",
    "data.genes.values",
    "data.logic.examples",
    "data.logic.terms",
    "data.options",
    "data.relational.layout",
    "data.relational.schema",
    "data.schema",
    "execution.evaluation",
    "execution.interpreter",
    "execution.model",
    "execution.program",
    "execution.result",
    "execution.storage.columns",
    "execution.storage.packing",
    "execution.storage.probes",
    "execution.storage.stored",
    "expressions",
    "knowledge",
    "workflow.dag",
)


def dumps(value: Any) -> bytes:
    """Return a value as the content of a skops file, which has been seen to load."""
    try:
        value = packed(value)
        content = skops.io.dumps(value, compression=ZIP_DEFLATED, compresslevel=1)
        if _unpacks_too_far(content):
            content = skops.io.dumps(value)
        try:
            unpacked(skops.io.loads(content, _allowed()))
        except UntrustedTypesFoundException:
            others = _unknown_types(content, _allowed())
            unpacked(skops.io.loads(content, [*_allowed(), *others]))
            if others := sorted({*others} - {*_plugin_types()[0]}):
                logging.getLogger("kdplan").warning(
                    "Load this result with load_result(..., trusted=%s).", others
                )
    except Exception as error:  # An operator can keep anything, so skops can fail in any way.
        raise StorageError(
            f"Cannot save this result: a step keeps something that skops cannot store ({error}). "
            "Operators must keep plain data, or instances of top-level classes, and no lambdas."
        ) from error
    return content


def loads(content: bytes, trusted: Iterable[str | type], folder: Path) -> Any:
    """Return the value in a skops file."""
    trusted = [trusted] if isinstance(trusted, str | type) else trusted
    allowed = [*_allowed(), *(kind if isinstance(kind, str) else _name(kind) for kind in trusted)]
    try:
        if _unpacks_too_far(content):
            raise StorageError(
                f"The model in {folder} unpacks to over {MAX_EXPANSION} times its size, which no "
                "model that kdplan saves does. Repeat the run."
            )
        with suppress(UntrustedTypesFoundException):
            return unpacked(skops.io.loads(content, allowed))
        # Plug-ins are imported only for a result that may need them.
        offered, faults = _plugin_types()
        allowed += offered
        return unpacked(skops.io.loads(content, allowed))
    except UntrustedTypesFoundException:
        others = _unknown_types(content, allowed)
        raise StorageError(
            f"The model in {folder} holds types that kdplan does not trust: {', '.join(others)}. "
            "If they are your own operators, register them first; if a plug-in's, install it. If "
            f"you know their code, you can call load_result(..., trusted={others}).{faults}"
        ) from None
    except StorageError:
        raise
    except Exception as error:  # The file drives skops and each class's own __setstate__.
        raise StorageError(
            f"Cannot load the model in {folder}: {error}. Install the versions of the libraries "
            "that its kdplan.json lists, or repeat the run."
        ) from error


def _unpacks_too_far(content: bytes) -> bool:
    unpacked_size = sum(member.file_size for member in ZipFile(BytesIO(content)).infolist())
    return unpacked_size > max(ALWAYS_UNPACKED, MAX_EXPANSION * len(content))


def _unknown_types(content: bytes, allowed: Iterable[str]) -> list[str]:
    return sorted(set(skops.io.get_untrusted_types(data=content)) - set(allowed))


def _allowed() -> list[str]:
    library = [f"{module}.{name}" for module, names in _LIBRARY_TYPES.items() for name in names]
    return [*library, *_own_types(), *_operator_types(registry.implementations())]


def _operator_types(operators: Iterable[Any]) -> list[str]:
    fitted = (each for each in operators if hasattr(each, "fit"))
    return [_name(each if inspect.isclass(each) else type(each)) for each in fitted]


def _plugin_types() -> tuple[list[str], str]:
    """Return the types that plug-ins vouch for, and the faults of those that cannot be asked."""
    names, faults = [], ""
    for entry in plugins.installed():
        try:
            plugin = entry.load()
            names += [*_operator_types(plugin.operators.values()), *map(_name, plugin.types)]
        except PluginError as error:
            faults += f" {error}"
    return names, faults


@cache
def _own_types() -> list[str]:
    operators = pkgutil.walk_packages(kdplan.operators.__path__, "kdplan.operators.")
    modules = [*(f"kdplan.{name}" for name in _OWN_MODULES), *(found.name for found in operators)]
    return [
        _name(kind)
        for module in modules
        for _, kind in inspect.getmembers(import_module(module), inspect.isclass)
        if kind.__module__ == module
    ]


def _name(kind: type) -> str:
    return f"{kind.__module__}.{kind.__name__}"
