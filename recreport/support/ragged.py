"""Rows of unequal length, stored as one flat array and the offsets at which rows start."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from recreport.data import Codes, Floats, Lists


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
    packed |= np.arange(len(keys))
    packed.sort()
    packed &= 2**bits - 1
    return packed


def pair_keys(sizes: Codes, item: Codes, stride: int = 2**32) -> Codes:
    """One integer for each (row, item) pair, which sorts by row and then by item, if below `stride`."""
    kind: type = np.int32 if (len(sizes) + 1) * stride < 2**31 else np.int64
    keys: Codes = np.repeat(np.arange(len(sizes), dtype=kind) * stride, sizes)
    keys += item
    return keys


def find_items(lists: Lists, items: Codes, starts: Codes, sizes: Codes) -> tuple[Codes, Codes]:
    """The entries that are in their list's ascending span of `items`, and their indices in `items`."""
    entries = spans(starts, sizes)
    # Most entries miss. A table of their keys' low bits rules them out several times faster than a search.
    table = np.zeros(1 << (32 * len(entries)).bit_length(), np.uint8)
    among, mask = items.take(entries), len(table) - 1
    # The stride has room for every item and for `REPEAT`, and ends in bits that spread rows over the table.
    stride = int(max(lists.item.max(initial=0), among.max(initial=0))) + 2
    stride += ((int(0.618 * mask) | 1) - stride) & mask
    keys, among = pair_keys(np.diff(lists.offsets), lists.item, stride), pair_keys(sizes, among, stride)
    table[among & mask] = 1
    candidates = look_up(table, keys & mask).view(bool).nonzero()[0]
    wanted = keys.take(candidates)
    places = np.searchsorted(among, wanted)
    found = among.take(places, mode="clip") == wanted
    return candidates[found], entries[places[found]]


def spans_of(rows: Codes, wanted: Codes) -> tuple[Codes, Codes]:
    """Where each wanted row starts among the sorted `rows`, and its size."""
    wanted = wanted.astype(rows.dtype)
    starts = np.searchsorted(rows, wanted)
    return starts, np.searchsorted(rows, wanted, "right") - starts


def _with_entries(lists: Lists, request: Codes, offsets: Codes, entries: NDArray | slice) -> Lists:
    return Lists(
        request,
        offsets,
        lists.item[entries],
        None if lists.score is None else lists.score[entries],
        None if lists.score_sd is None else lists.score_sd[entries],
    )


def slice_lists(lists: Lists, start: int, stop: int) -> Lists:
    """Consecutive lists, without a copy of their entries."""
    offsets = lists.offsets[start : stop + 1].astype(np.int64)
    entries = slice(offsets[0], offsets[-1])
    return _with_entries(lists, lists.request[start:stop], offsets - offsets[0], entries)


def take_lists(lists: Lists, which: Codes, depth: int | None = None) -> Lists:
    """The chosen lists in the order given, each cut at `depth`."""
    sizes = lists.offsets[which + 1] - lists.offsets[which]
    if depth is not None:
        sizes = np.minimum(sizes, depth)
    return _with_entries(lists, lists.request[which], offsets_of(sizes), spans(lists.offsets[which], sizes))


def keep_entries(lists: Lists, keep: NDArray[np.bool_]) -> Lists:
    """The same lists with some entries dropped and the ranks closed up."""
    return _with_entries(lists, lists.request, offsets_of(keep)[lists.offsets], keep)


def join_lists(parts: list[Lists]) -> Lists:
    """Several batches as one, in order of request."""
    joined = Lists(
        np.concatenate([part.request for part in parts]),
        offsets_of(np.concatenate([np.diff(part.offsets) for part in parts])),
        np.concatenate([part.item for part in parts]),
        _joined([part.score for part in parts]),
        _joined([part.score_sd for part in parts]),
    )
    return take_lists(joined, np.argsort(joined.request, kind="stable"))


def _joined(columns: list[NDArray | None]) -> NDArray | None:
    given = [column for column in columns if column is not None]
    return np.concatenate(given) if len(given) == len(columns) else None
