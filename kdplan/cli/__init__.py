"""The command line. Each command is a module that imports what is slow only when it runs."""

import argparse
import io
import json
import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module

from kdplan import __version__
from kdplan.errors import KdplanError

_COMMANDS = ("plan", "run", "predict", "check", "plugins", "history")


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, print its answer, and return the exit status."""
    args = _parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):  # Its encoding may lack a user's characters.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            reply = args.command(args)
        print(json.dumps(reply.data, indent=2, allow_nan=False) if args.json else reply.text)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader, such as `head`, has seen enough. Python flushes once more at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (KdplanError, OSError) as error:
        return _fail(error, 1)
    except MemoryError:
        return _fail("out of memory. Use fewer rows or columns, or a larger machine.", 1)
    except KeyboardInterrupt:
        return _fail("interrupted", 130)
    return _fail(reply.error, reply.status) if reply.error else int(reply.status)


def _fail(cause: object, status: int) -> int:
    print(f"kdplan: {cause}", file=sys.stderr)
    return status


def _show_warning(message: object, *_: object, **__: object) -> None:
    print(f"kdplan: warning: {message}", file=sys.stderr)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="kdplan", description="Plan, run and record knowledge discovery workflows."
    )
    parser.add_argument("--version", action="version", version=f"kdplan {__version__}")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in _COMMANDS:
        command = import_module(f"kdplan.cli.{name}").add_parser(subparsers)
        command.add_argument("--json", action="store_true", help="print the answer as JSON")
    return parser
