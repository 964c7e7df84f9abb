"""kdplan predict: apply a saved model to a data file."""

import argparse
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kdplan.cli.reading import add_file_options, file_options
from kdplan.cli.reply import Reply
from kdplan.display.words import count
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
    add("data", metavar="DATA", nargs="+", help="data like that which the model was fitted on")
    add("--probabilities", action="store_true", help="add a column for each class")
    add("--out", metavar="FILE", help="write the CSV to this file, which must be new")
    add("--overwrite", action="store_true", help="let --out replace a file")
    which = parser.add_argument_group("RDF and Prolog").add_mutually_exclusive_group()
    which.add_argument("--examples", metavar="CLASS", help="predict for its members")
    which.add_argument("--example", action="append", metavar="NAME", help="may be repeated")
    add_file_options(parser)
    return parser


def predict(args: argparse.Namespace) -> Reply:
    from kdplan.display.tables import to_records
    from kdplan.execution.storage.spreadsheet import to_csv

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
    from kdplan.execution.storage import load_result

    outputs = load_result(folder).outputs
    models = [each for each in outputs if hasattr(each, "predict") and hasattr(each, "schemas")]
    if not models:
        raise TaskError(
            f"The result in {folder} holds no model, so it cannot predict. "
            "Run a goal such as Classifier, Regressor or Clustering."
        )
    return models[0]


def _schema(model: Any, folder: str) -> Any:
    from kdplan.execution.model import is_needed_to_predict

    schemas = list(filter(is_needed_to_predict, model.schemas))
    if len(schemas) != 1 or schemas[0] is None:
        raise TaskError(f"The model in {folder} does not read one source. Use it from Python.")
    return schemas[0]


def _predictions(model: Any, args: argparse.Namespace) -> "pd.DataFrame":
    import pandas as pd

    from kdplan.data.logic.examples import LogicSchema

    if args.probabilities and not hasattr(model, "predict_proba"):
        raise TaskError("This model gives no probabilities. Leave out --probabilities.")
    schema = _schema(model, args.result)
    if isinstance(schema, LogicSchema):
        features = _individuals(schema, args)
        # No row of a file says which example a prediction is for.
        table = features.examples.features.map(lambda key: features.names.get(key, str(key)))
    elif len(args.data) > 1 or args.examples or args.example:
        raise TaskError(
            "Several files, --examples and --example are for models of RDF or Prolog. This one "
            "predicts for each row of one source."
        )
    else:
        features, table = schema.conform(args.data[0], **file_options(args)), pd.DataFrame()
    table = table.assign(prediction=model.predict(features))
    if args.probabilities:
        names = [f"probability_{label}" for label in model.classes_]
        table = table.join(pd.DataFrame(model.predict_proba(features), columns=names))
    return table


def _individuals(schema: Any, args: argparse.Namespace) -> Any:
    """Read RDF or Prolog. Prolog files may list their own examples, as those for training do."""
    import kdplan
    from kdplan.data.logic import reading

    examples, is_prolog = args.examples or args.example, schema.kind == "LogicProgram"
    if is_prolog and args.example:
        examples = [int(name) if name.isdecimal() else name for name in args.example]
    if not (examples or is_prolog):
        raise TaskError("Say which individuals to predict for: --examples CLASS or --example NAME.")
    language = "Prolog" if is_prolog else "RDF"
    amiss = TaskError(f"This model was fitted on {language}. Name {language} files, or a folder.")
    if not reading.accepts(args.data):
        raise amiss
    data = kdplan.read(args.data, examples=examples, **schema.reading, **file_options(args))
    if data.schema != schema:
        raise amiss
    for note in data.notes:
        warnings.warn(note, stacklevel=1)
    return data
