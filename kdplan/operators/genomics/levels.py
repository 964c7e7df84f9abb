"""Preparing expression levels. Nothing here looks at which sample has which class."""

from dataclasses import replace

import numpy as np
import pandas as pd

from kdplan.data.cells import count, quote
from kdplan.data.genes.values import ExpressionMatrix
from kdplan.errors import DataError
from kdplan.operators.base import Context

_DETECTED_SHARE = 0.1


def log_normalise(matrix: ExpressionMatrix, *, context: Context) -> ExpressionMatrix:
    """Bring the samples to one depth, take log2, and drop the rows that are only noise."""
    values = matrix.values / size_factors(matrix)
    # Arrays from which a background was subtracted show their noise as negative levels.
    below = values[values < 0]
    floor = max(1.0, float(-np.median(below))) if len(below) else 1.0
    # A gene that only the smallest class expresses must stay.
    least = max(2, min(int(_DETECTED_SHARE * values.shape[1]), matrix.labels.value_counts().min()))
    kept = (values > floor).sum(axis=1) >= least
    if kept.sum() < 2:
        raise DataError(
            f"Hardly any level in {matrix.name} is above {floor:.3g}, which is taken as noise. "
            "If the levels are logarithms or ratios of them, read it with logged=True."
        )
    context.note(
        f"Samples are scaled to one depth, and levels under {floor:.3g} count as {floor:.3g}. "
        f"Left out {count(int((~kept).sum()), 'row')} above that in under {least} samples."
    )
    logs = np.log2(np.maximum(values[kept], floor))
    return replace(matrix, values=logs, genes=matrix.genes[kept], logged=True)


def size_factors(matrix: ExpressionMatrix) -> np.ndarray:
    """Return each sample's median ratio to the typical sample (Anders and Huber, 2010)."""
    logs = pd.DataFrame(np.log(np.where(matrix.values > 0, matrix.values, np.nan)))
    if empty := matrix.labels.index[logs.count() == 0].tolist():
        raise DataError(
            f"These samples of {matrix.name} have no level above 0: {quote(empty)}. Leave them out."
        )
    present = logs.count(axis=1)
    # Rows with zeros would flatter shallow samples, so the most complete rows are used.
    logs = logs[present >= present[present > 0].quantile(0.75)]
    return np.exp(logs.sub(logs.mean(axis=1), axis=0).median().fillna(0).to_numpy())


def select_probes(matrix: ExpressionMatrix) -> ExpressionMatrix:
    """Keep the brightest probe of each gene, so that no gene counts twice."""
    means = pd.Series(np.nanmean(matrix.values, axis=1))
    rows = means.groupby(matrix.genes, sort=False).idxmax().to_numpy()
    return replace(matrix, values=matrix.values[rows], genes=matrix.genes[rows])
