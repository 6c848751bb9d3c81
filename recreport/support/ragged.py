"""Rows of unequal length, stored as one flat array and the offsets at which rows start."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from recreport.support.arrays import Codes, Floats
from recreport.support.threads import in_threads

_PACKED_AT_ONCE = 2**17
_WORTH_TWO_THREADS = 2**21


def offsets_of(sizes: Codes | NDArray[np.bool_]) -> Codes:
    offsets = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=offsets[1:])
    return offsets


def row_of(offsets: Codes) -> Codes:
    """For each entry, its row."""
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))


def spans(starts: Codes, sizes: Codes) -> Codes:
    """The indices `start, start + 1, …` of each span, one span after another."""
    offsets = offsets_of(sizes)
    return np.repeat(starts - offsets[:-1], sizes) + np.arange(offsets[-1])


def blocks_of(offsets: Codes, entries: int) -> Iterator[tuple[int, int]]:
    """The first row, and the one past the last, of blocks of whole rows with about this many entries."""
    cuts = np.searchsorted(offsets, np.arange(0, offsets[-1], entries))
    return pairwise(sorted({*cuts.tolist(), len(offsets) - 1}))


def position_of(offsets: Codes) -> Codes:
    """For each entry, its place in its row, from 0."""
    return np.arange(offsets[-1]) - np.repeat(offsets[:-1], np.diff(offsets))


def row_sums(values: Floats | NDArray[np.bool_], offsets: Codes) -> Floats:
    sums = np.zeros(len(offsets) - 1)
    filled = np.flatnonzero(np.diff(offsets))
    sums[filled] = np.add.reduceat(values, offsets[filled], dtype=float)
    return sums


def look_up(table: NDArray, indices: Codes) -> NDArray:
    """`table[indices]`, read-only and unchecked. NumPy would first widen the indices, at twice the cost."""
    return pc.take(pa.array(table), pa.array(indices), boundscheck=False).to_numpy()


def levels_of(values: Floats) -> tuple[Floats, Codes]:
    """The distinct values, ascending, and each value's index among them. Quicker than a sort, given few."""
    encoded = pa.array(values).dictionary_encode()
    levels, level = np.unique(encoded.dictionary.to_numpy(), return_inverse=True)
    return levels, look_up(level.astype(np.int32), encoded.indices.to_numpy())


def stable_order(keys: Codes) -> Codes:
    """A stable argsort of keys from 0 up. Sorting them with the row number packed in is much faster."""
    bits = len(keys).bit_length()
    if int(keys.max(initial=0)).bit_length() + bits > 63:
        return np.argsort(keys, kind="stable")
    packed = np.left_shift(keys, bits, dtype=np.int64)
    for start in range(0, len(keys), _PACKED_AT_ONCE):
        stop = min(start + _PACKED_AT_ONCE, len(keys))
        packed[start:stop] |= np.arange(start, stop)
    if len(keys) < _WORTH_TWO_THREADS:
        packed.sort()
    else:
        # Once split at the median, the two halves sort independently.
        middle = len(keys) // 2
        packed.partition(middle)
        list(in_threads(np.ndarray.sort, [packed[:middle], packed[middle:]]))
    packed &= 2**bits - 1
    return packed


def pair_keys(sizes: Codes, item: Codes, stride: int = 2**32) -> Codes:
    """One integer for each (row, item) pair, which sorts by row and then by item, if below `stride`."""
    kind: type = np.int32 if (len(sizes) + 1) * stride < 2**31 else np.int64
    keys: Codes = np.repeat(np.arange(len(sizes), dtype=kind) * stride, sizes)
    keys += item
    return keys


def spans_of(rows: Codes, wanted: Codes) -> tuple[Codes, Codes]:
    """Where each wanted row starts among the sorted `rows`, and its size."""
    wanted = wanted.astype(rows.dtype)
    starts = np.searchsorted(rows, wanted)
    return starts, np.searchsorted(rows, wanted, "right") - starts
