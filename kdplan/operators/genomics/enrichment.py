"""Terms that are more common, or less, among the selected genes than in the population."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import special, stats

from kdplan.data.genes.values import GeneSelection
from kdplan.errors import BindingError
from kdplan.operators.base import Context
from kdplan.operators.genomics.population import Finding, population_of, tabulate
from kdplan.operators.genomics.propagation import PropagatedAnnotations
from kdplan.operators.patterns import bitsets
from kdplan.operators.patterns.bitsets import Floats
from kdplan.operators.patterns.settings import check_whole, share

_CORRECTIONS = {
    "fdr": stats.false_discovery_control,
    "bonferroni": lambda chances: np.minimum(chances * len(chances), 1),
}
_ROUNDING = 1e-7  # Outcomes whose log chances differ by less are equally likely.


def enriched_terms(
    selection: GeneSelection,
    annotations: PropagatedAnnotations,
    *,
    correction: str = "fdr",
    annotated_only: bool | None = None,
    significance: float = 0.05,
    max_patterns: int | None = None,
    unfiltered: bool = False,
    context: Context,
) -> pd.DataFrame:
    """Test every term in every set, and return the significant ones: enriched, then depleted.

    By default, genes that have no terms stay only in a population that the user listed.
    """
    share("significance", significance)
    check_whole(1, max_patterns=max_patterns)
    if correction not in _CORRECTIONS:
        raise BindingError(f'correction must be "fdr" or "bonferroni", but is {correction!r}.')
    whole = selection.listed if annotated_only is None else not annotated_only
    population = population_of(
        selection, annotations, whole=whole, purpose="single terms", context=context
    )
    sizes, outcomes = bitsets.count(population.bits), list(population.sets)
    raw, depleted = np.empty(0), np.empty(0, bool)
    for selected in population.sets.values():
        hits, chosen = bitsets.count(population.bits & selected), int(bitsets.count(selected))
        raw = np.append(raw, fisher_two_sided(hits, sizes, chosen, len(population)))
        depleted = np.append(depleted, hits * len(population) < sizes * chosen)
    corrected = _CORRECTIONS[correction](raw)
    order = np.lexsort((raw, depleted))
    shown = order[(corrected[order] <= significance) | unfiltered][:max_patterns]
    if outcomes and not len(shown):
        context.note("No term is significant. To list them all, set unfiltered=True.")
    findings = [
        Finding(outcomes[at // len(sizes)], (at % len(sizes),), raw[at], corrected[at])
        for at in shown
    ]
    return tabulate(population, findings)


def fisher_two_sided(hits: NDArray, sizes: NDArray, chosen: int, total: int) -> Floats:
    """Return Fisher's exact test for terms of these sizes with so many of the `chosen` genes.

    Terms of one size share one distribution, so it is worked out once for them.

    >>> fisher_two_sided(np.array([3]), np.array([3]), 3, 6).round(6).tolist()
    [0.1]
    """
    log_factorial = special.gammaln(np.arange(total + 1) + 1)
    chances = np.ones(len(sizes))
    for size in np.unique(sizes):
        both = np.arange(max(0, size + chosen - total), min(size, chosen) + 1)
        cells = both, size - both, chosen - both, total - size - chosen + both
        logs = -log_factorial[np.array(cells)].sum(axis=0)
        rising = np.sort(logs)
        tails = np.exp(rising - rising[-1]).cumsum()
        terms = sizes == size
        as_rare = np.searchsorted(rising, logs[hits[terms] - both[0]] + _ROUNDING)
        chances[terms] = tails[as_rare - 1] / tails[-1]
    return chances
