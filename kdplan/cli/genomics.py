"""The options with which `run` reads an expression matrix or a list of genes."""

import argparse
from typing import Any

from kdplan.cli.reading import file_options
from kdplan.errors import TaskError

_OF_MATRICES = ("samples", "probes", "logged")
_OF_BOTH = ("gene", "annotations", "terms")
_OF_TABLES = ("groups", "time", "key", "drop", "kind", "baskets", "basket_columns", "reader")


def add_gene_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("genomics").add_argument
    add("--samples", metavar="FILE", help="DATA is an expression matrix; this has the classes")
    add("--probes", metavar="FILE", help="the gene of each row of the matrix")
    add("--logged", action=argparse.BooleanOptionalAction, help="whether levels are logarithms")
    add(
        "--population",
        metavar="FILE",
        help="DATA is a list of genes, picked from these or `annotated`",
    )
    add("--gene", metavar="COLUMN", help="the column of genes, if that is not plain")
    add("--annotations", metavar="FILE", help="the terms of each gene: GAF, or a table")
    add("--terms", metavar="FILE", help="the ontology of those terms, in OBO")


def read_genomics(args: argparse.Namespace) -> list[Any]:
    """Return the inputs that the options name, or none if the data is of another kind."""
    import kdplan

    if all(getattr(args, name) is None for name in (*_OF_MATRICES, "population", *_OF_BOTH)):
        return []
    options = {"gene": args.gene, **file_options(args)}
    if args.samples:
        _refuse(args, ("population", *_OF_TABLES), "an expression matrix")
        options |= {name: getattr(args, name) for name in (*_OF_MATRICES, "target")}
        inputs: list[Any] = [kdplan.read_expression(args.data, **options)]
    elif args.population:
        _refuse(args, (*_OF_MATRICES, "target", *_OF_TABLES), "a list of genes")
        inputs = [kdplan.read_genes(args.data, population=args.population, **options)]
    else:
        raise TaskError(
            "Say what the data is: --samples FILE for an expression matrix, or --population FILE "
            "for a list of genes."
        )
    if args.annotations:
        inputs.append(kdplan.read_gene_annotations(args.annotations, encoding=args.encoding))
    if args.terms:
        inputs.append(kdplan.read_obo(args.terms, encoding=args.encoding))
    return inputs


def _refuse(args: argparse.Namespace, names: tuple[str, ...], what: str) -> None:
    for name in names:
        if getattr(args, name, None):
            raise TaskError(f"--{name.replace('_', '-')} does not apply to {what}. Leave it out.")
