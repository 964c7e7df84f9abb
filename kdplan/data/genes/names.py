"""Identifiers of genes, probes and samples: finding their column, and matching them."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from typing import Any

import pandas as pd

from kdplan.data.cells import as_text, quote, tidy
from kdplan.data.files import empty
from kdplan.data.options import Options
from kdplan.data.sources import load
from kdplan.data.table import Table, find_column
from kdplan.errors import DataError

SYMBOL_COLUMN = r"(?i).*symbol|(external.?)?gene.?name"
# Stable identifiers come before symbols, which change.
GENE_COLUMNS = (r"(?i).*entrez.*|.*gene.?(stable.?)?id", r"(?i)genes?|locus|id", SYMBOL_COLUMN)
_NO_NAME = ["", "NA", "N/A", "#N/A", "NULL", "-", "---"]


def load_table(source: Any, options: Options) -> Table:
    """Return a table's cells. A frame's index is a column, unless it only numbers the rows."""
    if isinstance(source, pd.Series):
        source = source.to_frame()
    if isinstance(source, pd.DataFrame) and source.index.nlevels == 1:
        index = source.index
        numbers_rows = index.name is None and index.dtype.kind in "iu"
        if not numbers_rows and index.name not in source.columns:
            source = source.reset_index()
    table = load(source, options)
    if not isinstance(table.cells, pd.DataFrame):
        raise DataError("A sparse matrix has no names of genes or samples. Pass a DataFrame.")
    if table.cells.columns.empty:
        raise empty(table.name)
    return table


def names_in(cells: pd.Series) -> pd.Series:
    """Return a column as identifiers, which are text, with NaN where there is none.

    >>> names_in(pd.Series([7157.0, None])).tolist(), names_in(pd.Series([" 2.0", "---"])).tolist()
    (['7157', nan], ['2', nan])
    """
    texts = pd.Series(pd.array(tidy(as_text(cells)), dtype="str"), cells.index)
    # pandas writes a column of whole numbers that has gaps in this way.
    if texts[~texts.isin(_NO_NAME)].dropna().str.fullmatch(r"\d+\.0").all():
        texts = texts.str.removesuffix(".0")
    signs = (texts == "-") & (texts == "+").any()  # Classes such as a receptor's status.
    return texts.mask(texts.isin(_NO_NAME) & ~signs)


def column_like(columns: Iterable[str], *patterns: str) -> str | None:
    """Return the first column whose name matches, trying the patterns in order."""
    names = list(columns)
    return next((n for pattern in patterns for n in names if re.fullmatch(pattern, n)), None)


def gene_column(table: Table, wanted: Any, taken: Collection[str] = ()) -> str:
    """Return the column that identifies genes: the one named, the only one, or the usual one."""
    if wanted is not None:
        return find_column(wanted, table.cells, "of genes", table.name)
    free = [name for name in table.cells if name not in taken and names_in(table.cells[name]).any()]
    # If the column that is meant for genes is empty, the only other one is not them.
    is_only = len(free) == 1 and not column_like({*table.cells} - {*taken}, *GENE_COLUMNS)
    found = free[0] if is_only else column_like(free, *GENE_COLUMNS)
    if found is None:
        raise DataError(
            f"It is not clear which column of {table.name} identifies the genes. "
            f"Name it with gene=; the columns are {quote(table.cells, 20)}."
        )
    return found


def symbols_in(table: Table, genes: pd.Series) -> dict[str, str]:
    """Return the symbol of each gene, if the table has a column of them."""
    if (column := column_like(table.cells, SYMBOL_COLUMN)) is None:
        return {}
    pairs = pd.DataFrame({"gene": genes, "symbol": names_in(table.cells[column])}).dropna()
    return dict(pairs.drop_duplicates("gene").to_numpy().tolist())


def match(names: Iterable[str], known: Iterable[str]) -> dict[str, str]:
    """Map names to known ones: to themselves, or else to the only one that differs in case.

    >>> match(["tp53", "Ab", "ab", "x"], ["TP53", "Ab", "AB"])
    {'tp53': 'TP53', 'Ab': 'Ab'}
    """
    exact = set(known)
    rivals = Counter(name.casefold() for name in exact)
    folded = {name.casefold(): name for name in exact if rivals[name.casefold()] == 1}
    found = {name: name if name in exact else folded.get(name.casefold()) for name in names}
    return {name: twin for name, twin in found.items() if twin is not None}


def key_column(table: Table, wanted: Collection[str]) -> tuple[str, int]:
    """Return the column that holds most of the wanted names, and how many it holds."""
    held = {n: len(match(wanted, names_in(cells).dropna())) for n, cells in table.cells.items()}
    best = max(held, key=held.__getitem__)
    return best, held[best]


def lookup(keys: pd.Series, values: pd.Series, wanted: Iterable[str]) -> dict[str, list[str]]:
    """Return the distinct values that two columns give for each wanted key that has any."""
    found: dict[str, list[str]] = {}
    for key, value in pd.concat([keys, values], axis=1).dropna().drop_duplicates().to_numpy():
        found.setdefault(key, []).append(value)
    return {name: found[key] for name, key in match(wanted, found).items()}
