"""kdplan check: find the mistakes in an ontology."""

import argparse
from typing import Any

from kdplan.cli.reply import Reply


def add_parser(subparsers: Any) -> argparse.ArgumentParser:
    parser: argparse.ArgumentParser = subparsers.add_parser(
        "check",
        help="find the mistakes in an ontology",
        description="Report unsatisfiable classes, algorithms without ports or operators, and "
        "types that nothing makes. The exit status is 1 if there is an error.",
    )
    parser.add_argument("files", nargs="+", metavar="FILE", help="an ontology file")
    parser.set_defaults(command=_check)
    return parser


def _check(args: argparse.Namespace) -> Reply:
    from kdplan.checking import check_ontology

    findings = check_ontology(*args.files)
    errors = sum(finding.severity == "error" for finding in findings)
    lines = [*map(str, findings), f"Errors: {errors}. Warnings: {len(findings) - errors}."]
    data = {"findings": [finding._asdict() for finding in findings]}
    return Reply("\n".join(lines), data, status=int(errors > 0))
