"""kdplan history: list and compare the runs in an experiment database."""

import argparse
from datetime import datetime
from textwrap import dedent
from typing import TYPE_CHECKING, Any

from kdplan.cli.reply import Reply

if TYPE_CHECKING:
    import pandas as pd

    from kdplan.experience.database import Experience

_LISTED = ("run", "finished", "dataset", "learner", "train_rows", "status", "seconds")
_USUAL_METRICS = ("accuracy", "log_loss", "rmse", "r2")


def add_parser(subparsers: Any) -> argparse.ArgumentParser:
    summary = "list, compare or rank the runs in an experiment database"
    parser: argparse.ArgumentParser = subparsers.add_parser(
        "history", help=summary, description=summary
    )
    parser.set_defaults(command=history)
    add = parser.add_argument
    add("database", metavar="DATABASE", help="a SQLite file, or a postgresql:// URL")
    add("--dataset", action="append", metavar="NAME", help="only this dataset; may be repeated")
    add("--learner", action="append", metavar="NAME", help="only this learner; may be repeated")
    add("--metric", help="the score to show, or to rank by")
    add("--limit", type=int, default=20, metavar="N", help="list the newest N runs (default 20)")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--compare", nargs="+", metavar="RUN", help="show these runs side by side")
    add("--ranks", action="store_true", help="rank the learners over the datasets")
    return parser


def history(args: argparse.Namespace) -> Reply:
    from kdplan.display.tables import to_records
    from kdplan.experience.database import Experience

    with Experience(args.database, create=False) as experience:
        if args.compare:
            table = experience.compare(*args.compare)
            data: dict[str, Any] = dict(zip(table, to_records(table.T), strict=True))
            return Reply(_text(table.reset_index(names="")), data)
        if args.ranks:
            ranks = experience.ranks(args.metric, datasets=args.dataset, learners=args.learner)
            data = {"ranks": to_records(ranks.table), **ranks.statistics, "notes": ranks.notes}
            return Reply(repr(ranks), data)
        table = experience.runs(datasets=args.dataset, learners=args.learner, limit=args.limit)
        return Reply(_listing(experience, table, args.metric), to_records(table))


def _listing(experience: "Experience", table: "pd.DataFrame", metric: str | None) -> str:
    from kdplan.experience.scope import unknown

    known = experience.query("SELECT name FROM metrics ORDER BY name")["name"].tolist()
    if metric and metric not in known:
        raise unknown("metric", metric, known)
    if table.empty:
        return "No runs."
    usual = [name for name in _USUAL_METRICS if name in table]
    shown = [metric] if metric else usual or [name for name in known if name in table]
    failed = table.dropna(subset="error")
    errors = [f"{run}: {error}" for run, error in zip(failed["run"], failed["error"], strict=True)]
    columns = list(dict.fromkeys([*_LISTED, *shown]))
    return "\n".join([_text(table.reindex(columns=columns)), *errors])


def _text(table: "pd.DataFrame") -> str:
    from kdplan.display.tables import TextTable, cell

    def written(value: object) -> str:
        return f"{value:%Y-%m-%d %H:%M}Z" if isinstance(value, datetime) else cell(value)

    rows = [list(map(written, row)) for row in table.astype(object).to_numpy()]
    words = tuple(i for i, dtype in enumerate(table.dtypes) if dtype.kind not in "iuf")
    return dedent(TextTable(list(table), rows, words).to_text("")).lstrip("\n")
