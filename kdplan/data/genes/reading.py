"""The genomics files that need no more than their path."""

from os import PathLike
from pathlib import Path
from typing import Any

from kdplan.data import files
from kdplan.data.building import Request
from kdplan.data.genes.annotations import read_gene_annotations
from kdplan.data.genes.obo import read_obo
from kdplan.data.genes.values import GeneAnnotations, TermGraph
from kdplan.data.options import Options
from kdplan.errors import DataError

KINDS = ("TermGraph", "GeneAnnotations", "ExpressionMatrix", "GeneSelection")
_BY_SUFFIX = {".obo": "TermGraph", ".gaf": "GeneAnnotations"}


def accepts(source: Any) -> bool:
    """Say whether a source is an OBO or a GAF file, or what was read from one."""
    if isinstance(source, str | PathLike):
        return files.suffix(Path(source)) in _BY_SUFFIX
    return isinstance(source, TermGraph | GeneAnnotations)


def read(source: Any, request: Request, options: Options) -> TermGraph | GeneAnnotations:
    """Return an OBO file as a `TermGraph`, or a GAF file as `GeneAnnotations`."""
    if request.roles or request.drop or request.kinds:
        raise DataError(
            "An ontology or an annotation file has no target or other columns. Leave out those "
            "options. The classes of samples go to read_expression(..., samples=, target=)."
        )
    if isinstance(source, TermGraph | GeneAnnotations):
        return source
    return read_as(_BY_SUFFIX[files.suffix(Path(source))], source, options.encoding)


def read_as(kind: str, source: Any, encoding: str | None = None) -> TermGraph | GeneAnnotations:
    """Return a source as one of the `KINDS`, if it is enough by itself."""
    if kind == "TermGraph":
        return read_obo(source, encoding=encoding)
    if kind == "GeneAnnotations":
        return read_gene_annotations(source, encoding=encoding)
    raise DataError(
        f"The workflow takes an input of the class {kind}, which one table does not give. Read "
        "it with read_expression(..., samples=) or read_genes(..., population=), and pass that."
    )
