"""Find the column that names the subject of several rows, such as the patient of some visits.

If the target hardly varies within a subject, a model can score well just by knowing subjects again.
"""

import numpy as np
import pandas as pd

from kdplan.data.roles import is_whole, read_groups
from kdplan.data.screening import never_repeats

_FEWEST_SUBJECTS = 20
_LEAST_REPEATS = 0.05  # Of the rows. With fewer, the column is a row id.
_LEAST_EVIDENCE = 8  # The repeats that would have another target if subjects did not matter.
# The share of the target's variation that may lie within subjects. Shops differ much in their
# sales without settling them, so numbers get less room.
_WITHIN_LABELS, _WITHIN_RANKS = 0.2, 0.03


def find_subjects(ids: pd.DataFrame, target: pd.Series) -> pd.Series | None:
    """Return as groups the coarsest column within whose many values the target stays the same."""
    repeating = (cells for _, cells in ids.items() if _repeats(cells))
    groups = (read_groups(cells)[0] for cells in repeating)
    return min((g for g in groups if _settles(g, target)), key=pd.Series.nunique, default=None)


def _repeats(cells: pd.Series) -> bool:
    if never_repeats(cells):
        return False
    return _FEWEST_SUBJECTS <= cells.nunique() < (1 - _LEAST_REPEATS) * cells.count()


def _settles(groups: pd.Series, target: pd.Series) -> bool:
    known = (groups != "").to_numpy()
    if known.mean() < 0.5:
        return False
    subjects, target = pd.factorize(groups[known])[0], target[known]
    labels, sizes = pd.factorize(target)[0], np.bincount(subjects)
    rows, repeats, classes = len(labels), len(labels) - len(sizes), labels.max() + 1
    numeric = target.dtype.kind in "iuf"
    coded = not numeric or (is_whole(target) and float(target.max() - target.min()) <= classes)
    if coded and len(sizes) < 2 * classes:  # The class's own id: a fold would lack whole classes.
        return False
    # The chance that two rows differ in their target: any two, and two of one subject.
    overall = (rows - (np.bincount(labels) ** 2).sum() / rows) / (rows - 1)
    if repeats * overall < _LEAST_EVIDENCE:
        return False
    pairs, counts = np.unique(subjects * classes + labels, return_counts=True)
    within = (rows - (counts**2 / sizes[pairs // classes]).sum()) / repeats
    if within <= _WITHIN_LABELS * overall or not numeric:
        return bool(within <= _WITHIN_LABELS * overall)
    ranks = target.rank().to_numpy()
    left = ranks - (np.bincount(subjects, ranks) / sizes)[subjects]
    return bool(left @ left / repeats <= _WITHIN_RANKS * ranks.var())
