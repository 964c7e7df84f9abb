"""kdplan predict: apply a saved model to a data file."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kdplan.cli.reading import add_file_options, file_options
from kdplan.cli.reply import Reply
from kdplan.errors import StorageError, TaskError

if TYPE_CHECKING:
    import pandas as pd


def add_parser(subparsers: Any) -> argparse.ArgumentParser:
    summary = "predict with a saved model: one row of CSV for each row of a data file, in order"
    parser: argparse.ArgumentParser = subparsers.add_parser(
        "predict", help=summary, description=summary
    )
    parser.set_defaults(command=predict)
    add = parser.add_argument
    add("result", metavar="DIR", help="a folder that `kdplan run --out` wrote")
    add("data", metavar="DATA", help="a file with the columns that the model was fitted on")
    add("--probabilities", action="store_true", help="add a column for each class")
    add("--out", metavar="FILE", help="write the CSV to this file, which must be new")
    add("--overwrite", action="store_true", help="let --out replace a file")
    add_file_options(parser)
    return parser


def predict(args: argparse.Namespace) -> Reply:
    from kdplan.execution.report_text import to_records
    from kdplan.execution.storage_csv import to_csv
    from kdplan.workflow.labels import count

    if args.out and Path(args.out).exists() and not args.overwrite:
        raise StorageError(f"{args.out} exists. Name a new file, or add --overwrite.")
    table = _predictions(_model(args.result), args)
    if not args.out:
        return Reply("", to_records(table)) if args.json else Reply(to_csv(table)[:-1], None)
    Path(args.out).parent.mkdir(parents=True, exist_ok=True)
    Path(args.out).write_text(to_csv(table), encoding="utf-8", newline="")
    written = f"Wrote {count(len(table), 'prediction')} to {args.out}"
    return Reply(written, {"rows": len(table), "file": args.out})


def _model(folder: str) -> Any:
    from kdplan.execution.model import Model
    from kdplan.execution.storage import load_result

    models = [output for output in load_result(folder).outputs if isinstance(output, Model)]
    if not models:
        raise TaskError(
            f"The result in {folder} holds no model, so it cannot predict. "
            "Run a goal such as Classifier, Regressor or Clustering."
        )
    if len(models[0].schemas) != 1 or models[0].schemas[0] is None:
        raise TaskError(f"The model in {folder} does not read one source. Use it from Python.")
    return models[0]


def _predictions(model: Any, args: argparse.Namespace) -> "pd.DataFrame":
    import pandas as pd

    if args.probabilities and not hasattr(model, "predict_proba"):
        raise TaskError("This model gives no probabilities. Leave out --probabilities.")
    features = model.schemas[0].conform(args.data, **file_options(args))
    table = pd.DataFrame({"prediction": model.predict(features)})
    if args.probabilities:
        names = [f"probability_{label}" for label in model.classes_]
        table = table.join(pd.DataFrame(model.predict_proba(features), columns=names))
    return table
