"""The genes that a selection is compared with, and findings about them as a table."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from kdplan.data.cells import count, quote
from kdplan.data.genes.names import match
from kdplan.data.genes.values import GeneSelection
from kdplan.errors import DataError
from kdplan.operators.base import Context
from kdplan.operators.genomics.propagation import PropagatedAnnotations
from kdplan.operators.patterns import bitsets
from kdplan.operators.patterns.bitsets import Bits, Conjunction
from kdplan.operators.patterns.wording import ARROW

_LEAST_KNOWN = 0.1  # With a smaller share of its genes annotated, a population is of another kind.


@dataclass(frozen=True, kw_only=True, eq=False)
class Population:
    """Genes, with the set of them under each term and in each selected set."""

    names: np.ndarray
    terms: pd.DataFrame
    bits: Bits  # A row for each term. None is empty.
    sets: dict[str, Bits]

    def __len__(self) -> int:
        return len(self.names)


class Finding(NamedTuple):
    """Terms whose genes are unusually often, or seldom, in one set."""

    outcome: str
    terms: Conjunction
    raw_p_value: float
    p_value: float


def population_of(
    selection: GeneSelection,
    annotations: PropagatedAnnotations,
    *,
    whole: bool,
    purpose: str,
    context: Context,
) -> Population:
    """Join genes to their terms. Unless the population is kept `whole`, each must have some.

    Well-studied genes are both more often annotated and more often selected, so with genes that
    have no terms in the population, general terms look enriched.
    """
    genes, rows = _join(selection, annotations)
    specific = ~annotations.terms["is_root"].to_numpy()
    described = np.append(annotations.matrix @ specific, False)[rows]
    if not described.any():
        raise DataError(f"{annotations.name} gives the genes only root terms. Use fuller ones.")
    if note := _note(selection, int(described.sum()), len(genes), whole):
        context.note(f"For {purpose}, the population is {note}")
    kept = described | whole
    genes, rows = [gene for gene, keep in zip(genes, kept, strict=True) if keep], rows[kept]
    places = np.flatnonzero(rows >= 0)
    members, terms = annotations.matrix[rows[places]].nonzero()
    used, terms = np.unique(terms, return_inverse=True)
    symbols = annotations.symbols | selection.symbols
    return Population(
        names=np.array([symbols.get(gene, gene) for gene in genes], object),
        terms=annotations.terms.iloc[used],
        bits=bitsets.scatter(terms, places[members], len(used), len(genes)),
        sets={
            name: bitsets.pack(pd.Index(genes).isin(each)) for name, each in selection.sets.items()
        },
    )


def _join(
    selection: GeneSelection, annotations: PropagatedAnnotations
) -> tuple[list[str], np.ndarray]:
    """Return the population, and the row of each gene in the annotations or else -1."""
    selected = [gene for genes in selection.sets.values() for gene in genes]
    genes = list(dict.fromkeys(selection.population or selected))
    # A GAF file gives each gene both an id and a symbol, and a list may use either.
    spellings = annotations.genes, [annotations.symbols.get(g, g) for g in annotations.genes]
    found, known = max(((match(genes, s), s) for s in spellings), key=lambda pair: len(pair[0]))
    if len(found) < _LEAST_KNOWN * len(genes):
        raise DataError(
            f"Only {len(found):,} of the {len(genes):,} genes ({quote(genes, 3)}) are in "
            f"{annotations.name} ({quote(annotations.genes, 3)}). Use one kind of identifier and "
            "one species: name the column with gene=, or map probes to genes with probes=."
        )
    row_of = {name: row for row, name in reversed(list(enumerate(known)))}
    rows = [row_of[found[gene]] if gene in found else -1 for gene in genes]
    if selection.population is None:
        others = sorted(row_of.keys() - found.values())
        genes, rows = genes + others, rows + [row_of[name] for name in others]
    return genes, np.array(rows, np.intp)


def _note(selection: GeneSelection, described: int, size: int, whole: bool) -> str:
    if selection.population is None:
        return f"all {count(size if whole else described, 'gene')} in the annotations."
    if described == size:
        return ""
    if whole:
        return (
            f"all {size:,} genes given, of which {size - described:,} have no terms. "
            "To leave those out, set annotated_only=True."
        )
    return f"the {described:,} of the {size:,} genes that have terms."


def tabulate(population: Population, findings: Sequence[Finding]) -> pd.DataFrame:
    """Return a row for each finding, in the order given."""
    ids, names = population.terms.index.tolist(), population.terms["name"].tolist()
    shares = {name: bitsets.count(bits) / len(population) for name, bits in population.sets.items()}
    rows = []
    for outcome, terms, raw_p_value, p_value in findings:
        covered = bitsets.cover(population.bits, terms)
        genes = population.names[
            bitsets.unpack(covered & population.sets[outcome], len(population))
        ]
        size, overall = int(bitsets.count(covered)), shares[outcome]
        inside = len(genes) / size
        rule = " and ".join(f"{names[term]} ({ids[term]})" for term in terms)
        rule += f"{ARROW}{'seldom ' if inside < overall else ''}{outcome}"
        parts = outcome, tuple(ids[term] for term in terms), tuple(sorted(genes))
        rows.append((rule, size, len(genes), inside, overall, raw_p_value, p_value, *parts))
    kinds = {"rule": "str", "count": int, "selected": int}
    kinds |= dict.fromkeys(["share", "overall_share", "raw_p_value", "p_value"], float)
    kinds |= {"target": "str", "conditions": object, "items": object}
    return pd.DataFrame(rows, columns=list(kinds)).astype(kinds)
