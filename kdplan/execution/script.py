"""A result as a script that does the same work again."""

from contextlib import suppress
from typing import Any

import pandas as pd
from sklearn.base import is_classifier, is_regressor

from kdplan.data.schema import KINDS
from kdplan.execution.model import Model
from kdplan.execution.pipeline import is_grouped, to_pipeline
from kdplan.execution.result import DataSummary, Result
from kdplan.execution.script_source import Coder, Group, UnwritableError, prefixed, write

_PIPELINE = '''\
"""The scikit-learn pipeline of a kdplan workflow.

`python pipeline.py TRAINING_DATA NEW_DATA` fits it, and prints a prediction for each new row.
"""

import sys

import kdplan
{imports}
{constants}

def build():
    """Return the pipeline, not yet fitted."""
    {pipeline}


def read(source, target={target}):
    """Read a file or a table as the run did."""
    {read}


def fit(source, target={target}):
    """Return the fitted pipeline, and the function that reads new data for it."""
    data = read(source, target)
    {fit}, data.schema.conform


if __name__ == "__main__":
    pipeline, prepare = fit(sys.argv[1])
    print(*pipeline.predict(prepare(sys.argv[-1])), sep="\\n")
'''

_GROUPED_FIT = """\
groups = units_of(data)  # These rows stay together while a learner tunes itself.
    with config_context(enable_metadata_routing=True):
        return build().fit(data.features, data.target, groups=groups)"""
_GROUPED_IMPORTS = (
    "from kdplan.execution.splits import units_of",
    "from sklearn import config_context",
)

_RERUN = '''\
"""Runs a kdplan workflow that no scikit-learn pipeline can stand for.

`python pipeline.py DATA` prints the result. It takes the workflow from the saved result, so
keep it in that folder.
"""

import sys
from pathlib import Path

import kdplan
{constants}

def read(source, target={target}):
    """Read a file or a table as the run did."""
    {read}


def run(source, *others, target={target}, **options):
    """Run the same steps with the same parameters. The options are those of `kdplan.run`."""
    workflow = kdplan.load_result(Path(__file__).parent).workflow
    options.setdefault("random_state", {seed})
    return kdplan.run([read(source, target), *others], workflow, **options)


if __name__ == "__main__":
    print(run(*sys.argv[1:]))
'''


def to_script(result: Result) -> str:
    """Return the source of a scikit-learn pipeline or, failing that, of a call to kdplan."""
    model, data = result.output, next(iter(result.data), DataSummary("data"))
    columns = _columns(data)
    parts = {
        "constants": "".join(
            "\n" + write(prefixed(f"{name} = ", Coder({})(names)))
            for name, names in columns.items()
        )
        + "\n" * bool(columns),
        "target": repr(_column(data, data.target)),
        "read": write(_reading(data, columns, model), 4),
    }
    if (pipeline := _pipeline(result)) is not None:
        with suppress(UnwritableError):
            code = Coder(columns)
            parts["pipeline"] = write(prefixed("return ", code(pipeline)), 4)
            fit, needed = _fitting(model)
            imports = "\n".join(sorted([*code.imports(), *needed]))
            return _PIPELINE.format(imports=imports, fit=fit, **parts)
    return _RERUN.format(seed=int(result.random_state), **parts)


def _pipeline(result: Result) -> Any:
    model = result.output
    return to_pipeline(model) if len(result.outputs) == 1 and isinstance(model, Model) else None


def _fitting(model: Model) -> tuple[str, tuple[str, ...]]:
    """Write the code that fits the pipeline, and the imports that it needs."""
    if is_grouped(model.steps_):
        return _GROUPED_FIT, _GROUPED_IMPORTS
    learns = is_classifier(model) or is_regressor(model)
    return f"return build().fit(data.features{', data.target' * learns})", ()


def _columns(data: DataSummary) -> dict[str, list[str]]:
    if data.schema is None or data.schema.sparse:
        return {}
    return {kind.upper(): names for kind in KINDS if (names := data.schema.names(kind))}


def _column(data: DataSummary, name: str | None) -> str | None:
    """Return the name of a role's column; None if the role was given as values."""
    if data.schema is None or name not in data.schema.header:
        return None
    return name if name in data.schema.roles or name == data.time else None


def _reading(data: DataSummary, columns: dict[str, list[str]], model: Any) -> Group | str:
    """Write the call of `read`, with what it inferred spelled out, so that it infers no other."""
    code = Coder({})
    if (keywords := data.baskets or data.reading) is not None:
        call = code.call(f"return kdplan.{data.reader}", [], keywords)
        return call._replace(items=["source", *call.items])
    if data.schema is None:
        return "return source"
    roles = {"groups": _column(data, data.groups), "time": _column(data, data.time)}
    used = {*data.schema.names(), *data.schema.roles, roles["time"]}
    left_out = [name for name in data.schema.header if name not in used]
    keywords = roles | {"drop": left_out or None} | data.schema.options.stated()
    stated = {keyword: value for keyword, value in keywords.items() if value is not None}
    kinds: list[Group | str] = [f"**dict.fromkeys({name}, {name.lower()!r})" for name in columns]
    if _column(data, data.target) and _are_numerals(getattr(model, "classes_", [])):
        kinds.append("target: 'categories'")
    call = code.call("return kdplan.read", [], stated)
    typed = [Group("kinds={", kinds, "}")] if kinds else []
    return call._replace(items=["source", "target=target", *typed, *call.items])


def _are_numerals(labels: Any) -> bool:
    """Say whether the labels are text that would be read as numbers unless told otherwise."""
    texts = [label for label in labels if isinstance(label, str)]
    return bool(texts) and bool(pd.to_numeric(pd.Series(texts), errors="coerce").notna().all())
