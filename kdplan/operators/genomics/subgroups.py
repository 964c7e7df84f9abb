"""A few conjunctions of terms whose genes are selected unusually often.

The search is exact. Its p-values are corrected for every conjunction that could have been formed,
so the chance of any finding for a random set of genes is at most the significance level.
"""

from collections.abc import Iterator
from math import log

import numpy as np
import pandas as pd
from scipy import stats

from kdplan.data.genes.values import GeneSelection
from kdplan.errors import LimitError
from kdplan.operators.base import Context
from kdplan.operators.genomics.population import Finding, Population, population_of, tabulate
from kdplan.operators.genomics.propagation import PropagatedAnnotations
from kdplan.operators.patterns import bitsets, lattice
from kdplan.operators.patterns.bitsets import Bits, Conjunction, Floats, Indices
from kdplan.operators.patterns.settings import check_whole, share
from kdplan.operators.patterns.significance import log_fisher, log_search_space

_LEAST_GENES = 5
_MAX_CANDIDATES = 10**8  # Of one length: about a minute.
_IMPROVEMENT = 0.001  # The level at which each term must sharpen the rest of its conjunction.


def term_subgroups(
    selection: GeneSelection,
    annotations: PropagatedAnnotations,
    *,
    max_conditions: int = 2,
    max_patterns: int | None = 10,
    significance: float = 0.05,
    unfiltered: bool = False,
    context: Context,
) -> pd.DataFrame:
    """Return significant subgroups, best first, each of which adds to those before it."""
    check_whole(1, max_conditions=max_conditions, max_patterns=max_patterns)
    share("significance", significance)
    population = population_of(
        selection, annotations, whole=False, purpose="subgroups", context=context
    )
    vocabulary = _vocabulary(population)
    bits, total = population.bits[vocabulary], len(population)
    # For each length, the logarithm of Bonferroni's factor.
    factors = [
        log_search_space(len(bits), length, max_conditions * max(len(population.sets), 1))
        for length in range(1, min(max_conditions, len(bits)) + 1)
    ]
    ranked = []
    for outcome, selected in population.sets.items():
        limits = [log(significance) - factor for factor in factors]
        found = list(significant_conjunctions(bits, selected, total, limits))
        found.sort(key=lambda entry: entry[0] + factors[len(entry[1]) - 1])
        conjunctions = [conjunction for _, conjunction in found]
        if not unfiltered:
            conjunctions = _distinct(bits, conjunctions, selected, total, significance)
        for turn, conjunction in enumerate(conjunctions[:max_patterns]):
            raw = _exact(bitsets.cover(bits, conjunction), selected, total)
            terms = tuple(vocabulary[list(conjunction)].tolist())
            corrected = raw * np.exp(factors[len(terms) - 1])
            ranked.append((turn, corrected, Finding(outcome, terms, raw, corrected)))
    if population.sets and not ranked:
        context.note("No subgroup holds more of the selected genes than chance explains.")
    # Each set gets its turn, so that one does not fill the list.
    findings = [finding for *_, finding in sorted(ranked)[:max_patterns]]
    return tabulate(population, sorted(findings, key=lambda finding: finding.p_value))


def significant_conjunctions(
    bits: Bits, selected: Bits, total: int, limits: list[float]
) -> Iterator[tuple[float, Conjunction]]:
    """Yield, with its log chance, each conjunction that beats the limit for its length.

    Each of its terms must also raise the share of selected genes among those of the others.
    """
    chosen = int(bitsets.count(selected))
    (inside,) = bitsets.regroup(bits, [np.flatnonzero(bitsets.unpack(selected, total))])
    # The best that a conjunction can do is to cover selected genes alone.
    at_best = log_fisher(np.arange(chosen + 1), np.arange(chosen + 1), chosen, total)
    level = lattice.singles(np.arange(len(bits)))
    counts = np.array([bitsets.count(inside), bitsets.count(bits)])
    earlier = np.array([[chosen], [total]])
    for length, limit in enumerate(limits, 1):
        chances = log_fisher(counts[0], counts[1], chosen, total)
        good = np.flatnonzero(chances <= limit)
        rest = earlier[:, level.subsets[good]]
        gains = log_fisher(*counts[:, good, None], *rest)
        good = good[(gains <= log(_IMPROVEMENT)).all(axis=1) | (length == 1)]
        yield from zip(
            chances[good].tolist(), map(tuple, level.members[good].tolist()), strict=True
        )
        if length == len(limits):
            return
        hopeful = at_best <= max(limits[length:])
        level, earlier = level.take(hopeful[counts[0]]), counts[:, hopeful[counts[0]]]
        if not lattice.join_size(level):
            return
        level, counts = _longer(level, earlier, (inside, bits), hopeful)


def _longer(
    level: lattice.Level, counts: Indices, sets: tuple[Bits, Bits], hopeful: np.ndarray
) -> tuple[lattice.Level, Indices]:
    """Return the hopeful conjunctions one term longer, with their selected genes and sizes."""
    if (size := lattice.join_size(level)) > _MAX_CANDIDATES:
        raise LimitError(
            f"The search would try {size:,} conjunctions of {level.members.shape[1] + 1} terms, "
            f"past the limit of {_MAX_CANDIDATES:,}. Lower max_conditions, or set a namespace."
        )

    def weigh(bits: Bits, subsets: Indices, last: Indices) -> Indices:
        ones = np.ones(bits.shape[1], np.float32)
        return bitsets.weigh_extensions(bits, ones, level.members, subsets[:, -1], last).astype(int)

    parts, weights = [], []
    for subsets, last in lattice.candidates(level):
        hits = weigh(sets[0], subsets, last)
        subsets, last, hits = (each[hopeful[hits]] for each in (subsets, last, hits))
        sizes = weigh(sets[1], subsets, last)
        # A term that removes no gene, as an ancestor of another does, never will.
        narrower = (sizes[:, None] < counts[1][subsets]).all(axis=1)
        parts.append(lattice.extend(level, subsets[narrower], last[narrower]))
        weights.append(np.array([hits, sizes])[:, narrower])
    return lattice.concatenate(parts), np.hstack(weights)


def _vocabulary(population: Population) -> Indices:
    """Return the terms to build on, whatever is selected. Of equal sets, the deepest stays."""
    sizes = bitsets.count(population.bits)
    usable = (sizes >= _LEAST_GENES) & (sizes < len(population)) & ~population.terms["is_root"]
    order = np.lexsort((population.terms.index, -population.terms["ancestors"], sizes))
    firsts: dict[bytes, int] = {}
    for term in order[usable.to_numpy()[order]]:
        firsts.setdefault(population.bits[term].tobytes(), term)
    return np.array(list(firsts.values()), np.intp)


def _distinct(
    bits: Bits, conjunctions: list[Conjunction], selected: Bits, total: int, significance: float
) -> list[Conjunction]:
    """Keep, in order, those that are still enriched among the genes that no earlier one covers."""
    if not conjunctions:
        return []
    covers = np.array([bitsets.cover(bits, conjunction) for conjunction in conjunctions])
    limit = log(significance / len(conjunctions))
    kept, waiting = [], np.arange(len(conjunctions))
    while len(waiting):
        kept.append(conjunctions[waiting[0]])
        taken = covers[0]
        total -= int(bitsets.count(taken))
        waiting, covers, selected = waiting[1:], covers[1:] & ~taken, selected & ~taken
        adds = _log_chances(covers, selected, total) <= limit
        waiting, covers = waiting[adds], covers[adds]
    return kept


def _log_chances(covers: Bits, selected: Bits, total: int) -> Floats:
    hits, sizes = bitsets.count(covers & selected), bitsets.count(covers)
    return log_fisher(hits, sizes, bitsets.count(selected), total)


def _exact(covered: Bits, selected: Bits, total: int) -> float:
    hits, size, chosen = map(bitsets.count, (covered & selected, covered, selected))
    return float(stats.hypergeom.sf(hits - 1, total, size, chosen))
