"""The true path rule: a gene that has a term has every more general term too."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from kdplan.data.cells import count, quote
from kdplan.data.genes.names import match
from kdplan.data.genes.values import GeneAnnotations, TermGraph
from kdplan.errors import BindingError, DataError, LimitError, suggest
from kdplan.operators.base import Context

MAX_CHAINS = 500_000_000  # The work of one product in the closure, and a bound on its size.


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class PropagatedAnnotations:
    """A boolean matrix with a row for each gene and a column for each term."""

    matrix: sparse.csr_array
    genes: tuple[str, ...]
    # `name`, `namespace`, `ancestors` (how many) and `is_root`, indexed by id.
    terms: pd.DataFrame
    symbols: dict[str, str]
    name: str

    def __repr__(self) -> str:
        size = f"{count(len(self.genes), 'gene')}, {count(len(self.terms), 'term')}"
        return f"<PropagatedAnnotations {self.name}: {size}>"


def propagate(
    annotations: GeneAnnotations,
    graph: TermGraph,
    *,
    follow_part_of: bool = True,
    namespace: str | None = None,
    context: Context,
) -> PropagatedAnnotations:
    """Give each gene the ancestors of its terms, in all namespaces or in one."""
    stated = annotations.pairs["term"]
    spelled = match(stated.unique(), [*graph.terms.index.tolist(), *graph.renamed])
    live = {term: graph.renamed.get(twin, twin) for term, twin in spelled.items()}
    columns = graph.terms.index.get_indexer(stated.map(live))
    known = columns >= 0
    if not known.any():
        raise DataError(
            f"No term of {annotations.name} ({quote(stated.unique(), 3)}) is in {graph.name} "
            f"({quote(graph.terms.index, 3)}). Pass the ontology that the annotations use."
        )
    if len(unknown := stated[~known].unique()):
        context.note(
            f"Left out {count(int((~known).sum()), 'annotation')} to {count(len(unknown), 'term')} "
            f"that {graph.name} lacks or marks as obsolete ({quote(unknown, 3)})."
        )
    rows, genes = pd.factorize(annotations.pairs["gene"][known])
    above = _ancestors(graph, follow_part_of)
    matrix = _flags(rows, columns[known], (len(genes), len(graph.terms))) @ above
    ancestors = above.sum(axis=1) - 1
    terms = graph.terms.assign(
        ancestors=ancestors, is_root=(ancestors == 0) & (above.sum(axis=0) > 1)
    )
    kept = np.flatnonzero((matrix.sum(axis=0) > 0) & _within(graph, namespace))
    return PropagatedAnnotations(
        matrix=matrix[:, kept],
        genes=tuple(genes),
        terms=terms.iloc[kept],
        symbols=annotations.symbols,
        name=annotations.name,
    )


def _flags(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(rows), bool), (rows, columns)), shape=shape)


def _ancestors(graph: TermGraph, follow_part_of: bool) -> sparse.csr_array:
    """Return the reflexive, transitive closure of the links. A cycle does no harm."""
    links = graph.links if follow_part_of else graph.links[graph.links["relation"] == "is_a"]
    size, place = len(graph.terms), graph.terms.index.get_indexer
    step = _flags(place(links["term"]), place(links["parent"]), (size, size))
    reached = step + sparse.eye_array(size, dtype=bool, format="csr")
    while reached.sum(axis=0) @ reached.sum(axis=1) <= MAX_CHAINS:
        if (further := reached @ reached).nnz == reached.nnz:
            return reached
        reached = further
    raise LimitError(
        f"{graph.name} has over {MAX_CHAINS:,} chains of three terms, each under the next, which "
        "is the limit. Keep the part of the ontology that the annotations use."
    )


def _within(graph: TermGraph, namespace: str | None) -> np.ndarray:
    spaces = graph.terms["namespace"]
    if namespace is not None and not (spaces == namespace).any():
        advice = suggest(str(namespace), set(spaces)) or f" It has {quote(spaces.unique())}."
        raise BindingError(f"{graph.name} has no namespace {namespace!r}.{advice}")
    return (spaces == namespace).to_numpy() | (namespace is None)
