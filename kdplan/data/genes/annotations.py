"""Which terms describe which genes, from a table or from a GO annotation file (GAF)."""

import re
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from kdplan.data import files
from kdplan.data.cells import count, quote
from kdplan.data.genes.names import column_like, gene_column, load_table, names_in, symbols_in
from kdplan.data.genes.values import GeneAnnotations
from kdplan.data.options import Options
from kdplan.data.table import Table, find_column
from kdplan.errors import DataError

_TERMS = r"[A-Za-z]\w*:\d+([;,|\s]+[A-Za-z]\w*:\d+)*[;,|\s]*"
_GAF_COLUMNS = {"id": 1, "symbol": 2, "qualifier": 3, "term": 4}
_GAF_WIDTH = 15


def read_gene_annotations(
    source: Any, *, gene: str | None = None, term: str | None = None, **options: Any
) -> GeneAnnotations:
    """Return the terms that describe each gene. Statements qualified by NOT are left out.

    Parameters
    ----------
    source
        A GAF file, or a table (a file or a frame, with or without a header) with a column of
        genes and a column of terms. A cell may list several terms, as goatools' files do.
    gene, term
        Those two columns, where the table does not show them itself.
    options
        How the file is laid out, as for `read`.

    Examples
    --------
    >>> read_gene_annotations([("CD33", "GO:0007155;GO:0005886"), ("ZYX", "GO:0007155")])
    <GeneAnnotations data: 2 genes, 2 terms>
    """
    table = _load(source, Options(**options))
    column = _term_column(table, term)
    genes = names_in(table.cells[gene_column(table, gene, [column])])
    pairs = pd.DataFrame({"gene": genes, "term": names_in(table.cells[column])}).dropna()
    notes = list(table.notes)
    if qualifier := column_like(table.cells, "(?i)qualifiers?"):
        denied = names_in(table.cells[qualifier]).str.contains(r"(?i)^not(?:$|[^a-z])")
        pairs = pairs[~denied[pairs.index]]
        if denied.any():
            notes.append(f"Left out {count(int(denied.sum()), 'annotation')} qualified by NOT.")
    if pairs["term"].str.contains(r"[;,|\s]").any():
        pairs = pairs.assign(term=pairs["term"].str.findall(r"[^;,|\s]+")).explode("term").dropna()
    if pairs.empty:
        raise DataError(f"{table.name} links no gene to a term. Check that it was saved in full.")
    return GeneAnnotations(
        pairs=pairs.astype("str").drop_duplicates(ignore_index=True),
        symbols=symbols_in(table, genes),
        notes=tuple(notes),
        name=table.name,
    )


def _load(source: Any, options: Options) -> Table:
    if isinstance(source, str | PathLike):
        path = files.local_path(source)
        if files.suffix(path) == ".gaf" or files.read_bytes(path).startswith(b"!gaf-version"):
            return _read_gaf(path, options)
    if options.header is not None:
        return load_table(source, options)
    table = load_table(source, replace(options, header=True))
    # A header names no term. A first gene that has none leaves its cell blank.
    last = table.cells.columns[-1]
    if column_like(table.cells, _TERMS) or (table.cells.shape[1] == 2 and last == "Unnamed: 1"):
        return load_table(source, replace(options, header=False))
    return table


def _read_gaf(path: Path, options: Options) -> Table:
    rows = []
    for number, line in enumerate(
        re.split(r"\r\n?|\n", files.read_text(path, options.encoding)), 1
    ):
        if line.startswith("!") or not line.strip():
            continue
        cells = line.split("\t")
        if len(cells) < _GAF_WIDTH:
            raise DataError(
                f"Line {number:,} of {path.name} has {count(len(cells), 'cell')}, but a GAF line "
                f"has at least {_GAF_WIDTH}, separated by tabs. The file may be truncated. Copy it "
                "again, or complete or delete that line."
            )
        rows.append([cells[position] for position in _GAF_COLUMNS.values()])
    if not rows:
        raise files.empty(path.name)
    return Table(cells=pd.DataFrame(rows, columns=list(_GAF_COLUMNS), dtype="str"), name=path.name)


def _term_column(table: Table, wanted: str | None) -> str:
    if wanted is not None:
        return find_column(wanted, table.cells, "of terms", table.name)
    samples = {name: names_in(cells).dropna()[:1000] for name, cells in table.cells.items()}
    found = [name for name, texts in samples.items() if texts.str.fullmatch(_TERMS).mean() > 0.5]
    # Genes and references may be written in the same way, as in MGI:87853.
    found = [name for name in found if samples[name].str.startswith("GO:").any()] or found
    if len(found) != 1:
        raise DataError(
            f"{table.name} has {'several columns' if found else 'no column'} of term ids such as "
            f"GO:0006915. Name it with term=; the columns are {quote(found or table.cells, 20)}."
        )
    return found[0]
