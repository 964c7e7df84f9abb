"""A list of genes to study, and the population that it was picked from."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from kdplan.data.cells import count, quote
from kdplan.data.genes.names import (
    GENE_COLUMNS,
    column_like,
    gene_column,
    load_table,
    match,
    names_in,
)
from kdplan.data.genes.values import GeneSelection, call_of
from kdplan.data.options import Options
from kdplan.errors import DataError


def read_genes(
    source: Any, *, population: Any = None, gene: str | None = None, **options: Any
) -> GeneSelection:
    """Return a list of genes, to be described by the terms that set it apart.

    Parameters
    ----------
    source
        A file with a gene a line, a table with a column of genes, or a list of them.
    population
        In the same forms, all the genes that could have been listed: usually those measured.
        It must be given. "annotated" stands for every gene in the annotations, which is right
        only if any gene of the genome could have been listed.
    gene
        The column of genes, where a table does not show it itself.
    options
        How the files are laid out, as for `read`.

    Examples
    --------
    >>> read_genes(["CD33", "ZYX"], population=["CD19", "CD33", "MPO", "ZYX"])
    <GeneSelection data: 2 listed, among 4>
    """
    layout = Options(**options)
    genes, name = _read_list(source, gene, layout)
    call = call_of("read_genes", population=population, gene=gene, **options)
    if population is None:
        raise DataError(
            "A list of genes needs its population: all the genes that could have been listed, "
            "such as those measured. Against the whole genome, whatever is typical of the tissue "
            'looks enriched. Pass them as population=, or population="annotated" if any gene '
            "could have been listed."
        )
    if isinstance(population, str) and population == "annotated":
        return GeneSelection(sets={"listed": genes}, population=None, call=call, name=name)
    everyone, other = _read_list(population, gene, layout)
    found = match(genes, everyone)
    outside = [each for each in genes if each not in found]
    if len(outside) > len(genes) / 2 or len(set(found.values())) == len(everyone):
        raise DataError(
            f"The population ({other}: {quote(everyone, 3)}) must hold the listed genes ({name}: "
            f"{quote(outside or genes, 3)}) and others, but it holds {len(found):,} of the "
            f"{len(genes):,} and has {len(everyone):,} in all. Check that the two are not swapped "
            "and use one kind of identifier."
        )
    note = f"Left out {count(len(outside), 'listed gene')} not in the population: {quote(outside)}."
    return GeneSelection(
        sets={"listed": tuple(dict.fromkeys(found.values()))},
        population=everyone,
        listed=True,
        call=call,
        notes=(note,) if outside else (),
        name=name,
    )


def _read_list(source: Any, gene: str | None, options: Options) -> tuple[tuple[str, ...], str]:
    if _is_flat(source):
        cells, name = (
            pd.Series(sorted(source, key=str) if isinstance(source, set) else source),
            "data",
        )
    else:
        cells, name = _column(source, gene, options)
    genes = names_in(cells).dropna()
    genes = genes[~genes.str.startswith("#")]
    if genes.empty:
        raise DataError(f"{name} lists no gene. Give one gene a line.")
    return tuple(genes.unique()), name


def _is_flat(source: Any) -> bool:
    if isinstance(source, str | PathLike | Mapping) or not isinstance(source, Collection):
        return False
    return getattr(source, "ndim", 1) == 1 and all(np.ndim(each) == 0 for each in source)


def _column(source: Any, gene: str | None, options: Options) -> tuple[pd.Series, str]:
    table = load_table(source, replace(options, header=options.header is not False))
    names = [name for name in table.cells if not name.startswith("Unnamed: ")]
    is_file = isinstance(source, str | PathLike)
    if not names or (table.cells.empty and column_like(names, *GENE_COLUMNS)):
        return table.cells[gene_column(table, gene)], table.name
    if is_file and table.cells.empty and options.header is None:  # They are all on one line.
        return pd.Series(names, dtype=object), table.name
    if len(names) > 1 or options.header is not None or not is_file:
        return table.cells[gene_column(table, gene)], table.name
    # In a single column, the first line is a gene unless it is a usual header, such as R's "x".
    first = [] if names[0] == gene or column_like(names, "x", *GENE_COLUMNS) else names
    return pd.concat([pd.Series(first, dtype=object), table.cells[names[0]]]), table.name
