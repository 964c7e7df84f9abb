"""Sets of rows, packed 64 to a word. A matrix holds one set in each of its rows."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Bits: TypeAlias = NDArray[np.uint64]
Indices: TypeAlias = NDArray[np.intp]
Floats: TypeAlias = NDArray[np.float64]
Conjunction: TypeAlias = tuple[int, ...]  # Positions of sets in a matrix.

MAX_WORDS = 250_000_000  # The largest matrix that may be built: 2 GB.
_CACHED_WORDS = 40_000  # Work in pieces that stay in the processor's cache.


def words_for(rows: int) -> int:
    """Return the number of words in a set over this many rows."""
    return -(-rows // 64)


def pack(flags: NDArray) -> Bits:
    """Pack the last axis of a boolean array.

    >>> pack(np.array([[True, False, True]])).tolist()
    [[5]]
    """
    packed = np.packbits(flags, axis=-1, bitorder="little")
    padded = np.zeros((*flags.shape[:-1], 8 * words_for(flags.shape[-1])), np.uint8)
    padded[..., : packed.shape[-1]] = packed
    return padded.view(np.uint64)


def unpack(bits: Bits, rows: int) -> NDArray[np.bool_]:
    """Undo `pack`."""
    octets = np.ascontiguousarray(bits).view(np.uint8)
    return np.unpackbits(octets, axis=-1, count=rows, bitorder="little").view(np.bool_)


def scatter(sets: Indices, members: Indices, height: int, rows: int) -> Bits:
    """Pack distinct pairs of a set and a row in it. A set of -1 is skipped."""
    words = words_for(rows)
    bits = np.zeros((height + 1) * words, np.uint64)
    # Distinct bits add up to their union, and adding is numpy's fast way to scatter.
    np.add.at(bits, (sets + 1) * words + (members >> 6), 1 << (members & 63).astype(np.uint64))
    return bits[words:].reshape(height, words)


def count(bits: Bits) -> NDArray[np.int64]:
    """Return the size of each set."""
    return np.bitwise_count(bits).sum(axis=-1, dtype=np.int64)


def weigh(bits: Bits, weights: NDArray) -> NDArray:
    """Sum each set's rows, given one weight (or one row of weights) for each word."""
    return np.bitwise_count(bits).astype(weights.dtype) @ weights


def cover(bits: Bits, conjunction: Sequence[int]) -> Bits:
    """Intersect some sets, at least one."""
    return np.bitwise_and.reduce(bits[list(conjunction)])


def covers(bits: Bits, conjunctions: Indices) -> Bits:
    """Intersect the sets named in each row of `conjunctions`."""
    result = bits.take(conjunctions[:, 0], axis=0)
    for column in conjunctions.T[1:]:
        result &= bits.take(column, axis=0)
    return result


def weigh_extensions(
    bits: Bits, weights: NDArray, prefixes: Indices, prefix: Indices, last: Indices
) -> NDArray:
    """Weigh each conjunction of `prefixes[prefix[i]]` and `last[i]`.

    Neighbours with the same prefix share the work of intersecting it. No cover is kept, so
    memory does not grow with the number of rows times the number of conjunctions.
    """
    totals = np.empty((len(prefix), *weights.shape[1:]), weights.dtype)
    fresh = np.ones(len(prefix), bool)
    np.not_equal(prefix[1:], prefix[:-1], out=fresh[1:])
    used, run = prefixes.take(prefix[fresh], axis=0), fresh.cumsum() - 1
    step = max(8, _CACHED_WORDS // max(1, bits.shape[1]))
    for start in range(0, len(prefix), step):
        piece = slice(start, start + step)
        runs = run[piece]
        extended = covers(bits, used[runs[0] : runs[-1] + 1]).take(runs - runs[0], axis=0)
        extended &= bits.take(last[piece], axis=0)
        totals[piece] = weigh(extended, weights)
    return totals


def regroup(bits: Bits, groups: Sequence[Indices]) -> list[Bits]:
    """Return, for each group of rows, the sets over those rows alone, in the group's order."""
    parts = [np.empty((len(bits), words_for(len(rows))), np.uint64) for rows in groups]
    step = max(1, _CACHED_WORDS // (4 * bits.shape[1]))
    for start in range(0, len(bits), step):
        flags = unpack(bits[start : start + step], 64 * bits.shape[1])
        for part, rows in zip(parts, groups, strict=True):
            part[start : start + step] = pack(flags.take(rows, axis=1))
    return parts
