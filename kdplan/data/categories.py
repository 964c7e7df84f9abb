"""Categories, and which spellings mean the same one: in one table, and in new data."""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable
from decimal import Decimal
from functools import lru_cache

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from kdplan.data.cells import BOOLEANS, NO_LABEL, TEXT, Distinct, fold, matches, quote, tidy

_VALUE = r"(?i)true|false|[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d{1,3})?"
_MOST_COMPARED = 1000  # With more labels, two may look alike by chance.


def as_categorical(found: Distinct) -> pd.Categorical:
    """Return a column whose categories are the labels, sorted."""
    order = pc.sort_indices(found.labels)
    ranks = np.empty(len(order), dtype=np.int32)
    ranks[order.to_numpy()] = np.arange(len(order))
    labels = found.labels.take(order)
    dtype = _small_dtype(tuple(labels.to_pylist())) if len(labels) <= 10 else _dtype(labels)
    return pd.Categorical.from_codes(found.spread(ranks, -1), dtype=dtype, validate=False)


def _dtype(labels: Collection[str]) -> pd.CategoricalDtype:
    return pd.CategoricalDtype(pd.Index(pd.array(labels, dtype=TEXT)))


_small_dtype = lru_cache(maxsize=1024)(_dtype)  # Wide tables and single rows repeat them.


def respelled(found: Distinct, known: tuple[str, ...]) -> Distinct:
    """Respell each label as the one known category that it stands for, if there is one.

    >>> found = Distinct(pa.array(["7.0", "Pay  later", "a", "N/A"]), np.arange(4))
    >>> respelled(found, ("007", "pay later", "b")).texts().tolist()
    ['007', 'pay later', 'a', nan]
    """
    written, spellings = found.labels.to_pylist(), set(known)
    if spellings.issuperset(written):
        return found
    by_meaning, by_likeness = _lookups(known)
    tidied = tidy(found.labels)
    unknown = np.where(matches(tidied, NO_LABEL), None, tidied.to_numpy(zero_copy_only=False))
    labels = [
        text if text in spellings else by_meaning.get(key) or by_likeness.get(_fold(key), otherwise)
        for text, key, otherwise in zip(written, _meanings(tidied), unknown, strict=True)
    ]
    return found.relabelled(pa.array(labels, pa.large_string()))


def unified(found: Distinct, name: str) -> tuple[Distinct, list[str]]:
    """Give each category its commonest spelling, unless letter case has a meaning. Add notes."""
    if len(found.labels) > _MOST_COMPARED:
        return found, []
    labels, groups = found.labels.to_pylist(), defaultdict(list)
    for label in labels:
        groups[fold(label)].append(label)
    if not (alike := [group for group in groups.values() if len(group) > 1]):
        return found, []
    shown = quote(label for group in alike for label in group)
    if any(map(_case_matters, alike)):
        return found, [
            f"Column {name!r} has values that differ only in letter case, and they were kept "
            f"apart: {shown}. If they mean the same, write them alike."
        ]
    counts = dict(zip(labels, found.counts, strict=True))
    usual = {key: max(sorted(group), key=counts.__getitem__) for key, group in groups.items()}
    merged = pa.array([usual[fold(label)] for label in labels], pa.large_string())
    return found.relabelled(merged), [
        f"Column {name!r} spells some values in several ways, which were merged: {shown}. "
        f"To keep them apart, pass kinds={{{name!r}: 'categories'}}."
    ]


def _case_matters(spellings: list[str]) -> bool:
    """Whether these are codes, as the genotypes Aa and AA or aB and Ab are, and not a word."""
    letters = set(filter(str.isalpha, fold(spellings[0])))
    if len({"".join(filter(str.isalpha, text)) for text in spellings}) == 1 or len(letters) > 4:
        return False
    casings = (str.lower, str.upper, str.title, str.capitalize)
    return len(letters) < 2 or not all(any(t == case(t) for case in casings) for t in spellings)


@lru_cache(maxsize=64)  # A model may be asked for one row at a time.
def _lookups(known: tuple[str, ...]) -> tuple[dict[Hashable, str], dict[Hashable, str]]:
    meanings = _meanings(tidy(pa.array(known, pa.large_string())))
    return _unrivalled(meanings, known), _unrivalled(list(map(_fold, meanings)), known)


def _unrivalled(keys: list[Hashable], known: tuple[str, ...]) -> dict[Hashable, str]:
    times = Counter(keys)
    return {key: category for key, category in zip(keys, known, strict=True) if times[key] == 1}


def _meanings(tidied: pa.Array) -> list[Hashable]:
    """Return keys under which "007" meets "7.0", and "TRUE" meets "True" and "1"."""
    return [
        text if not is_value else BOOLEANS[text.lower()] if text.isalpha() else Decimal(text)
        for text, is_value in zip(tidied.to_pylist(), matches(tidied, _VALUE), strict=True)
    ]


def _fold(meaning: Hashable) -> Hashable:
    return fold(meaning) if isinstance(meaning, str) else meaning
