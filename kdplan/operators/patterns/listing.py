"""Itemsets and rules as DataFrames. Arrow joins the texts, of which there may be millions."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from kdplan.operators.patterns import bitsets
from kdplan.operators.patterns.apriori import Itemsets
from kdplan.operators.patterns.bitsets import Bits, Conjunction, Floats, Indices
from kdplan.operators.patterns.wording import ARROW

_TEXT = pa.large_string()


class Listing(NamedTuple):
    """Itemsets by name, each with its items in alphabetical order."""

    items: NDArray[np.object_]  # Tuples of names.
    texts: pa.Array
    counts: NDArray[np.int64]


def list_all(itemsets: Itemsets, names: Sequence[str]) -> Listing:
    """List every itemset, level by level from the empty one. Each extends a shorter one."""
    ranks = np.argsort(np.argsort(np.array(names, object)))
    singles, words = _objects([(name,) for name in names]), pa.array(names, _TEXT)
    items, texts = [_objects([()])], [pa.array([""], _TEXT)]
    for level in itemsets.levels[1:]:
        length = level.members.shape[1]
        flat = ranks.take(level.members).argmax(axis=1) + length * np.arange(len(level))
        rest, last = level.subsets.take(flat), level.members.take(flat)
        items.append(items[-1].take(rest) + singles.take(last))
        word = words.take(last)
        texts.append(_join(texts[-1].take(rest), ", ", word) if length > 1 else word)
    return Listing(np.concatenate(items), pa.concat_arrays(texts), np.concatenate(itemsets.counts))


def list_some(itemsets: Sequence[Conjunction], bits: Bits, names: Sequence[str]) -> Listing:
    """List and count these itemsets."""
    items = [tuple(sorted(names[item] for item in itemset)) for itemset in itemsets]
    counts = [bitsets.count(bitsets.cover(bits, itemset)) for itemset in itemsets]
    texts = pa.array([", ".join(itemset) for itemset in items], _TEXT)
    return Listing(_objects(items), texts, np.array(counts, np.int64))


def itemset_table(listing: Listing, rows: int, shown: slice, **extra: Floats) -> pd.DataFrame:
    """Tabulate itemsets, most frequent first."""
    absences = (rows - listing.counts).astype(np.min_scalar_type(rows))  # Narrow sorts fastest.
    order = np.argsort(absences, kind="stable")[shown]
    counts = listing.counts[order]
    columns = {
        "rule": pd.array(listing.texts.take(order), dtype="str"),
        "count": counts,
        "support": counts / rows,
        **{name: column[order] for name, column in extra.items()},
        "items": _column(listing.items[order]),
    }
    return pd.DataFrame(columns, copy=False)


def rule_table(
    listing: Listing, places: Indices, rows: int, shown: slice, **extra: Floats
) -> pd.DataFrame:
    """Tabulate rules by leverage, given the places of their itemsets and of their two sides."""
    both, left, right = listing.counts[places]
    order = np.lexsort((left, left * right - both * rows))[shown]
    both, left, right = both[order], left[order], right[order]
    _, antecedent, consequent = places[:, order]
    texts = _join(listing.texts.take(antecedent), ARROW, listing.texts.take(consequent))
    columns = {
        "rule": pd.array(texts, dtype="str"),
        "count": both,
        "support": both / rows,
        "confidence": both / left,
        "lift": both * rows / (left * right),
        "leverage": (both * rows - left * right) / rows**2,
        **{name: column[order] for name, column in extra.items()},
        "antecedent": _column(listing.items[antecedent]),
        "consequent": _column(listing.items[consequent]),
    }
    return pd.DataFrame(columns, copy=False)


def _join(left: pa.Array, separator: str, right: pa.Array) -> pa.Array:
    return pc.binary_join_element_wise(left, right, pa.scalar(separator, _TEXT))


def _objects(tuples: Sequence[tuple[str, ...]]) -> NDArray[np.object_]:
    return np.fromiter(tuples, object, len(tuples))


def _column(tuples: NDArray[np.object_]) -> pd.Series:
    return pd.Series(tuples, dtype=object, copy=False)
