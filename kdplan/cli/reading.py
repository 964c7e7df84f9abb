"""The options that say how a data file is laid out, which `run` and `predict` share."""

import argparse
from typing import Any

_OPTIONS = ("separator", "decimal", "date_format", "encoding", "sheet", "header", "skip_rows")


def add_file_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("file layout (found out unless given)")
    group.add_argument("--separator", metavar="CHAR", help=r"between cells, such as ';' or '\t'")
    group.add_argument("--decimal", choices=[".", ","], metavar="CHAR", help="'.' or ','")
    group.add_argument("--date-format", metavar="FORMAT", help="such as %%d/%%m/%%Y")
    group.add_argument("--encoding", metavar="NAME", help="such as cp1252; UTF-8 by default")
    group.add_argument("--sheet", metavar="NAME", help="the sheet of a workbook")
    group.add_argument(
        "--header", action=argparse.BooleanOptionalAction, help="whether a row names the columns"
    )
    group.add_argument("--skip-rows", type=int, metavar="N", help="lines to pass over at the top")


def file_options(args: argparse.Namespace) -> dict[str, Any]:
    """Return the options that were given, as keywords of `read`."""
    return {name: value for name in _OPTIONS if (value := getattr(args, name)) is not None}
