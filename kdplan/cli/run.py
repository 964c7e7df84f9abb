"""kdplan run: from a data file and a goal to a result."""

import argparse
from contextlib import suppress
from pathlib import Path
from typing import Any

from kdplan.cli.genomics import add_gene_options, read_genomics
from kdplan.cli.reading import add_file_options, file_options
from kdplan.cli.reply import Reply
from kdplan.errors import TaskError

_DATA = "a CSV, TSV, ARFF, Parquet or Excel file; or related tables: a folder, or a database URL"
_RUN_OPTIONS: tuple[str, ...] = (
    "metric",
    "folds",
    "time_budget",
    "max_evaluations",
    "prefer",
    "n_jobs",
    "random_state",
    "use",
    "avoid",
)
_RUN_OPTIONS += ("fold_timeout", "experience")


def add_parser(subparsers: Any) -> argparse.ArgumentParser:
    summary = "find a workflow that makes the goal from a data file, and run it"
    parser: argparse.ArgumentParser = subparsers.add_parser(
        "run", help=summary, description=summary
    )
    parser.set_defaults(command=run)
    parser.add_argument("data", metavar="DATA", help=_DATA)
    what = parser.add_mutually_exclusive_group(required=True)
    what.add_argument("--goal", action="append", help="such as Classifier; may be repeated")
    what.add_argument("--workflow", metavar="FILE", help="run the workflow of an annotation")
    parser.add_argument("--out", metavar="DIR", help="save the result in this folder")
    _add_column_options(parser.add_argument_group("columns"))
    _add_run_options(parser.add_argument_group("running"))
    add_gene_options(parser)
    add_file_options(parser)
    return parser


def _add_column_options(group: Any) -> None:
    add = group.add_argument
    add("--target", metavar="COLUMN", help="what to predict or describe")
    add("--groups", metavar="COLUMN", help="keep each group's rows on one side of every split")
    _add_repeated(group, "--time", "COLUMN", "test on later rows; one for each related table")
    _add_repeated(group, "--key", "NAME=KEY", "shops=id, or sales.shop=shops.id", type=_pair)
    _add_repeated(group, "--drop", "COLUMN", "leave a column out")
    _add_repeated(group, "--kind", "COLUMN=KIND", "numbers, categories, dates or text", type=_pair)
    add("--reader", metavar="NAME", help="read DATA with a reader of a plug-in")
    add("--baskets", action="store_true", help="each line is a basket of items")
    add("--basket-columns", nargs=2, metavar=("BASKET", "ITEM"), help="each row is one item")


def _add_run_options(group: Any) -> None:
    add = group.add_argument
    add("--metric", help="the score that picks the winner; by default log_loss or rmse")
    add("--folds", type=int, metavar="N", help="of cross-validation; 0 only fits")
    add("--time-budget", type=float, metavar="SECONDS", help="search and fit within this long")
    add("--max-evaluations", type=int, metavar="N", help="search among this many workflows")
    add("--prefer", choices=["speed", "readable"], help="a quick or a readable model")
    _add_repeated(group, "--use", "NAME", "an algorithm or family that must be used")
    _add_repeated(group, "--avoid", "NAME", "one that must not")
    _add_repeated(group, "--set", "[ALGORITHM.]NAME=VALUE", "set a parameter", type=_pair)
    _add_repeated(group, "--ontology", "FILE", "load your own ontology too")
    add("--n-jobs", type=int, metavar="N", help="cores to use; -1 for all")
    add("--fold-timeout", type=float, metavar="SECONDS", help="give up on a slower candidate")
    add("--experience", metavar="DATABASE", help="a file or URL in which to record and reuse runs")
    add("--random-state", type=int, default=0, metavar="N", help="the seed; 0 by default")


def _add_repeated(group: Any, flag: str, metavar: str, help: str, **more: Any) -> None:
    help = f"{help}; may be repeated"
    group.add_argument(flag, action="append", default=[], metavar=metavar, help=help, **more)


def _pair(text: str) -> tuple[str, str]:
    name, _, value = text.rpartition("=")
    if not name:
        raise argparse.ArgumentTypeError(f"expected NAME=VALUE, not {text!r}")
    return name, value


def run(args: argparse.Namespace) -> Reply:
    import kdplan
    from kdplan.display.tables import to_records
    from kdplan.execution import report_data, report_text, storage
    from kdplan.execution.storage.folder import check_folder

    if args.out is not None:
        check_folder(Path(args.out).expanduser())
    parameters = _parameters(args.set)
    ontology = kdplan.load_ontology(*args.ontology)
    data = read_genomics(args) or kdplan.read(
        args.data,
        target=args.target,
        groups=args.groups,
        time=args.time if len(args.time) > 1 else next(iter(args.time), None),
        keys=dict(args.key),
        reader=args.reader,
        drop=args.drop,
        kinds=dict(args.kind),
        baskets=tuple(args.basket_columns or ()) or args.baskets,
        **file_options(args),
    )
    goal = args.goal or kdplan.read_workflow(args.workflow, ontology=ontology)
    options = {name: getattr(args, name) for name in _RUN_OPTIONS}
    result = kdplan.run(data, goal, ontology=ontology, parameters=parameters, **options)

    text, facts = report_text.to_text(result), report_data.to_data(result)
    if args.json:
        tables = map(report_data.table_of, result.outputs)
        facts["outputs"] = [None if t is None else to_records(t) for t in tables]
    if args.out is None:
        return Reply(f"{text}\n\nNothing was saved: --out DIR keeps the result.", facts)
    try:
        paths = storage.save_result(result, args.out)
    except kdplan.StorageError as error:  # The scores are still worth having.
        return Reply(text, facts, status=1, error=str(error))
    saved = f"Saved in {args.out}: {', '.join(path.name for path in paths)}"
    return Reply(f"{text}\n\n{saved}", facts | {"files": list(map(str, paths))})


def _parameters(settings: list[tuple[str, str]]) -> dict[str, Any]:
    parameters: dict[str, Any] = {}
    for name, text in settings:
        algorithm, _, keyword = name.rpartition(".")
        place = parameters.setdefault(algorithm, {}) if algorithm else parameters
        if not isinstance(place, dict):
            raise TaskError(f"--set has {algorithm} as a parameter and as an algorithm. Drop one.")
        place[keyword] = _value(text)
    return parameters


def _value(text: str) -> object:
    """Read a number, a truth value or None as Python or JSON writes it; all else is text."""
    for number in (int, float):
        with suppress(ValueError):
            return number(text)
    return {"true": True, "false": False, "none": None, "null": None}.get(text.lower(), text)
