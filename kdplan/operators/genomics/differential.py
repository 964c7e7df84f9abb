"""Which genes differ between classes of samples."""

from collections.abc import Callable
from numbers import Real
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import optimize, special, stats

from kdplan.data.cells import count
from kdplan.data.genes.values import ExpressionMatrix, GeneSelection
from kdplan.errors import BindingError, DataError
from kdplan.operators.base import Context
from kdplan.operators.patterns.bitsets import Floats
from kdplan.operators.patterns.settings import share

_MOST_PRIOR_DF = 1e6  # As good as infinite.


class _Group(NamedTuple):
    """Some samples, summed up for each gene."""

    size: Floats
    mean: Floats
    variance: Floats


# From two groups to the squared standard error of their difference, and its degrees of freedom.
_Error = Callable[[_Group, _Group], tuple[Floats, Floats]]


def moderated_t_test(matrix: ExpressionMatrix, *, context: Context) -> pd.DataFrame:
    """Test each gene with a variance that is drawn towards those of all genes (Smyth, 2004)."""
    return _compare(matrix, _moderated_error, context)


def welch_t_test(matrix: ExpressionMatrix, *, context: Context) -> pd.DataFrame:
    """Test each gene by itself, with a variance for each class."""
    return _compare(matrix, _welch_error, context)


def significant_genes(
    tests: pd.DataFrame, *, false_discovery_rate: float, min_fold_change: float, context: Context
) -> GeneSelection:
    """Pick the genes that differ, a set for each direction, among all that were tested."""
    share("false_discovery_rate", false_discovery_rate)
    if not isinstance(min_fold_change, Real) or not min_fold_change >= 1:
        raise BindingError(f"min_fold_change must be a ratio from 1, but is {min_fold_change!r}.")
    large = tests["log_fold_change"].abs() >= np.log2(min_fold_change)
    picked = tests[large & (tests["p_value"] <= false_discovery_rate)]
    sets = {str(outcome): tuple(genes) for outcome, genes in picked.groupby("outcome")["gene"]}
    population = tuple(sorted(set(tests["gene"])))
    sizes = ", ".join(f"{len(genes):,} are {outcome}" for outcome, genes in sets.items())
    context.note(
        f"Of {count(len(population), 'gene')} tested, {sizes or 'none differs'} "
        f"at a false discovery rate of {false_discovery_rate:g}."
    )
    symbols = dict(zip(tests["gene"], tests["symbol"], strict=True)) if "symbol" in tests else {}
    return GeneSelection(sets=sets, population=population, symbols=symbols)


def variance_prior(variances: Floats, df: Floats) -> tuple[float, float]:
    """Return the degrees of freedom and the scale of the law that true variances follow.

    They are fitted to the first two moments of the logarithms of the sample variances.
    """
    # The logarithm of a variance of nearly 0 would outweigh all the others.
    logs = np.log(np.maximum(variances, 1e-5 * (np.median(variances) or 1)))
    logs += np.log(df / 2) - special.digamma(df / 2)
    excess = logs.var(ddof=1) - special.polygamma(1, df / 2).mean()

    def gap(prior_df: float) -> float:
        return special.polygamma(1, prior_df / 2) - excess

    prior_df = (
        optimize.brentq(gap, 1e-6, _MOST_PRIOR_DF) if gap(_MOST_PRIOR_DF) < 0 else _MOST_PRIOR_DF
    )
    return prior_df, np.exp(logs.mean() + special.digamma(prior_df / 2) - np.log(prior_df / 2))


def _moderated_error(one: _Group, other: _Group) -> tuple[Floats, Floats]:
    df = one.size + other.size - 2
    squares = (one.size - 1) * one.variance + (other.size - 1) * other.variance
    prior_df, prior = variance_prior(squares / df, df)
    variance = (prior_df * prior + squares) / (prior_df + df)
    return variance * (1 / one.size + 1 / other.size), np.minimum(prior_df + df, df.sum())


def _welch_error(one: _Group, other: _Group) -> tuple[Floats, Floats]:
    # The floor gives a gene that is constant within each class some degrees of freedom.
    left, right = (np.maximum(group.variance / group.size, 1e-30) for group in (one, other))
    spread = left**2 / (one.size - 1) + right**2 / (other.size - 1)
    return left + right, (left + right) ** 2 / spread


def _compare(matrix: ExpressionMatrix, error: _Error, context: Context) -> pd.DataFrame:
    """Compare two classes with each other, or each of several with the rest."""
    members = {label: (matrix.labels == label).to_numpy() for label in sorted(set(matrix.labels))}
    known = [(~np.isnan(matrix.values[:, columns])).sum(axis=1) for columns in members.values()]
    varies = np.nanmax(matrix.values, axis=1) > np.nanmin(matrix.values, axis=1)
    testable = varies & (np.min(known, axis=0) >= 2)
    if testable.sum() < 2:
        raise DataError(
            f"Under two genes of {matrix.name} vary and have two levels in each class. "
            "Check the matrix, or leave out the samples that are mostly gaps."
        )
    if skipped := int((~testable).sum()):
        context.note(f"Left out {count(skipped, 'gene')}, constant or with too many gaps to test.")
    values, genes, labels = matrix.values[testable], matrix.genes[testable], list(members)
    parts = []
    for label in labels[1:] if len(labels) == 2 else labels:
        part = _test(values, members[label], error)
        lower = f"higher in {labels[0]}" if len(labels) == 2 else f"lower in {label}"
        part.insert(0, "outcome", np.where(part["t"] > 0, f"higher in {label}", lower))
        part.insert(0, "gene", genes)
        parts.append(part)
    tests = pd.concat(parts).astype({"gene": "str", "outcome": "str"})
    tests["p_value"] = stats.false_discovery_control(tests["raw_p_value"])
    if matrix.symbols:
        tests.insert(1, "symbol", [matrix.symbols.get(gene, gene) for gene in tests["gene"]])
    return tests.sort_values(["raw_p_value", "gene"], ignore_index=True)


def _test(values: Floats, inside: np.ndarray, error: _Error) -> pd.DataFrame:
    one, other = (
        _Group((~np.isnan(x)).sum(axis=1), np.nanmean(x, axis=1), np.nanvar(x, axis=1, ddof=1))
        for x in (values[:, inside], values[:, ~inside])
    )
    squared_error, df = error(one, other)
    change = one.mean - other.mean
    t = change / np.sqrt(squared_error)
    chance = 2 * stats.t.sf(abs(t), df)
    return pd.DataFrame({"log_fold_change": change, "t": t, "raw_p_value": chance})
