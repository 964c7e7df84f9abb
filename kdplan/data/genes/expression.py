"""An expression matrix, with the class of each sample and the gene of each probe."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from kdplan.data.cells import count, quote
from kdplan.data.columns import Column, convert, plain_dtype
from kdplan.data.genes.names import (
    GENE_COLUMNS,
    column_like,
    gene_column,
    key_column,
    load_table,
    lookup,
    names_in,
    symbols_in,
)
from kdplan.data.genes.values import ExpressionMatrix, call_of
from kdplan.data.habits import Habits
from kdplan.data.options import Options
from kdplan.data.table import Table, check_names, find_column
from kdplan.errors import DataError

# No logarithm of a count or an intensity reaches this, and the highest raw levels pass it.
_HIGHEST_LOG = 50
_SEVERAL_GENES = "///|[;,|]"


def read_expression(
    source: Any,
    *,
    samples: Any,
    target: str | None = None,
    probes: Any = None,
    gene: str | None = None,
    logged: bool | None = None,
    **options: Any,
) -> ExpressionMatrix:
    """Return expression levels, with the class of each sample and the gene of each row.

    Parameters
    ----------
    source
        A table (a file or a frame) with a row for each gene or probe and a column for each
        sample, or the other way round.
    samples
        A table with a row for each sample, or a mapping from each sample to its class.
    target
        The column of `samples` that holds the classes, if there are over two columns.
    probes
        A table or a mapping that gives the gene of each probe. Without it, the rows are genes.
    gene
        The column that identifies genes, in `probes` or else in `source`, if that is not plain.
    logged
        Whether the levels are logarithms already. By default, those below 50 are, unless counts.
    options
        How the file of `source` is laid out, as for `read`. The encoding holds for all three.

    Examples
    --------
    >>> levels = {"gene": ["CD19", "MPO"], "a": [9, 2], "b": [8, 3], "c": [1, 7], "d": [2, 9]}
    >>> read_expression(levels, samples={"a": "ALL", "b": "ALL", "c": "AML", "d": "AML"})
    <ExpressionMatrix data: 2 rows for 2 genes, samples 2 ALL, 2 AML>
    """
    named = {"samples": samples, "target": target, "probes": probes, "gene": gene, "logged": logged}
    call = call_of("read_expression", **named, **options)
    options.setdefault("header", True)  # Samples may be named by numbers.
    layout = Options(**options)
    aside = Options(header=True, encoding=layout.encoding)
    table, sheet = load_table(source, layout), _load_map(samples, aside, "sample", "class")
    table = _samples_in_columns(table, sheet)
    notes = [*table.notes, *sheet.notes]
    labels = _labels(table, sheet, target, notes)
    if probes is None:
        genes = names_in(table.cells[_row_column(table, labels, gene)])
        symbols = symbols_in(table, genes)
    else:
        rows = names_in(table.cells[_row_column(table, labels, None)])
        genes, symbols = _genes_of(rows, _load_map(probes, aside, "probe", "gene"), gene)
    habits = Habits(table, layout)
    values = np.column_stack([_levels(table, sample, habits) for sample in labels.index])
    measured = ~np.isnan(values).all(axis=1)
    kept = measured & genes.notna().to_numpy()
    if kept.sum() < 2:
        raise DataError(f"{table.name} has under two rows with a gene and levels. Check the file.")
    if lacking := int((measured & ~kept).sum()):
        notes.append(f"Left out {count(lacking, 'row')} of {table.name} with no gene, or several.")
    if logged is None and (logged := _look_logged(values)):
        notes.append(f"The levels in {table.name} are read as logarithms. If not: logged=False.")
    return ExpressionMatrix(
        values=values[kept],
        genes=genes.to_numpy(object)[kept],
        labels=labels,
        logged=bool(logged),
        symbols=symbols,
        call=call,
        notes=tuple(notes),
        name=table.name,
    )


def _look_logged(values: np.ndarray) -> bool:
    """Small levels are logarithms, unless all are counts: whole, and none negative."""
    return bool(np.nanmax(values) < _HIGHEST_LOG and ((values < 0) | (values % 1 > 0)).any())


def _load_map(source: Any, layout: Options, key: str, value: str) -> Table:
    if isinstance(source, Mapping) and all(np.ndim(each) == 0 for each in source.values()):
        source = {key: list(source), value: list(source.values())}
    table = load_table(source, layout)
    return replace(table, name=f"{key}s") if table.name == "data" else table


def _samples_in_columns(table: Table, sheet: Table) -> Table:
    """Turn a matrix whose first column, rather than its header, names the samples."""
    first = names_in(table.cells.iloc[:, 0])
    down, across = (key_column(sheet, list(n))[1] for n in (first.dropna(), table.cells))
    # Samples and genes may both be numbered, so the share that matches decides.
    if down * table.cells.shape[1] > across * first.count():
        check_names(first.dropna().tolist(), table.name)
        turned = table.cells.iloc[:, 1:][first.notna()].set_axis(first.dropna()).T
        return replace(table, cells=turned.rename_axis(index="gene", columns=None).reset_index())
    if not across:
        raise DataError(
            f"No sample of {sheet.name} ({quote(sheet.cells.iloc[:, 0], 3)}) is a column of "
            f"{table.name} ({quote(table.cells, 4)}). Use the same names in both."
        )
    return table


def _labels(table: Table, sheet: Table, target: str | None, notes: list[str]) -> pd.Series:
    key, _ = key_column(sheet, list(table.cells))
    others = [name for name in sheet.cells if name != key and names_in(sheet.cells[name]).any()]
    if target is None and len(others) != 1:
        raise DataError(
            f"Name the column of {sheet.name} that holds the classes, with target=. "
            f"Its columns are {quote(sheet.cells, 20)}."
        )
    column = (
        others[0] if target is None else find_column(target, sheet.cells, "of classes", sheet.name)
    )
    names = names_in(sheet.cells[key])
    found = lookup(names, names_in(sheet.cells[column]), table.cells)
    if torn := [sample for sample, classes in found.items() if len(classes) > 1]:
        raise DataError(f"{sheet.name} gives {quote(torn)} more than one class. Keep one for each.")
    if unlabelled := [name for name in table.cells.columns[1:] if name not in found]:
        notes.append(f"These columns are not samples with a class: {quote(unlabelled)}.")
    measured = {name.casefold() for name in table.cells}
    if absent := [name for name in names.dropna() if name.casefold() not in measured]:
        notes.append(f"These samples are not in {table.name}: {quote(absent)}.")
    labels = pd.Series({name: each[0] for name, each in found.items()}, name=column, dtype="str")
    sizes = labels.value_counts()
    if len(twins := sizes.index[sizes.index.str.casefold().duplicated(keep=False)]):
        raise DataError(
            f"The classes {quote(twins)} differ only in case. Spell each class one way."
        )
    if len(sizes) < 2 or sizes.min() < 2:
        raise DataError(
            f"Comparing needs two classes or more, each of two samples or more, but {column!r} in "
            f"{sheet.name} has {quote(f'{label}: {n}' for label, n in sizes[::-1].items()) or 0}. "
            "Correct the labels, blank those of samples to leave out, or name another target."
        )
    return labels


def _row_column(table: Table, labels: pd.Series, gene: str | None) -> str:
    if gene is not None:
        return gene_column(table, gene)
    others = [name for name in table.cells if name not in labels.index]
    if not others:
        raise DataError(f"{table.name} does not name its rows. Put genes or probes in column one.")
    # pandas and R write row numbers in a first column with no name.
    numbered = others[0].startswith("Unnamed: ") and column_like(
        others, "(?i)probe.*", *GENE_COLUMNS
    )
    return numbered or others[0]


def _genes_of(rows: pd.Series, table: Table, gene: str | None) -> tuple[pd.Series, dict[str, str]]:
    """A probe that matches several genes measures none of them."""
    key, held = key_column(table, rows.dropna().tolist())
    if not held:
        raise DataError(
            f"No row of the matrix ({quote(rows, 3)}) is in {table.name} "
            f"({quote(table.cells.iloc[:, 0], 3)}). Pass the probe table of this platform."
        )
    genes = names_in(table.cells[gene_column(table, gene, [key])])
    found = lookup(names_in(table.cells[key]), genes, rows.dropna())
    single = rows.map({probe: each[0] for probe, each in found.items() if len(each) == 1})
    single = single.astype("str")
    return single.mask(single.str.contains(_SEVERAL_GENES)), symbols_in(table, genes)


def _levels(table: Table, sample: str, habits: Habits) -> np.ndarray:
    cells = plain_dtype(table.cells[sample])
    converted = convert(cells, Column(sample, "numbers"), habits)
    if converted.unread:
        raise DataError(
            f"Sample {sample!r} of {table.name} holds {quote(converted.unread, 3)}, where levels "
            "must be numbers. Correct those cells, or leave them empty."
        )
    return converted.values
