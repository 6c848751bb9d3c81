"""Ranked lists, in the batches in which a run is read, and ways to search, cut and join them."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from recreport.support.arrays import Codes
from recreport.support.ragged import look_up, offsets_of, pair_keys, spans

REPEAT = -1
"""In `Lists.item`: an item that stands earlier in the same list. It keeps its slot and earns nothing."""


@dataclass(frozen=True)
class Lists:
    """A batch of whole lists, best first. List `l` is `item[offsets[l]:offsets[l + 1]]`.

    A run is a sequence of batches, and all the lists for one request are in the same batch.
    """

    request: Codes
    """For each list, its request's index in the truth. A stochastic run has several lists for a request."""
    offsets: Codes
    item: Codes
    """Item codes or `REPEAT`. Ids that the corpus lacks get codes from `len(corpus.item_ids)` up,
    which tell items apart within one batch only."""
    score: NDArray[np.floating] | None = None
    score_sd: NDArray[np.floating] | None = None
    audit: Counter[str] = field(default_factory=Counter)

    def __len__(self) -> int:
        return len(self.request)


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
    is_match = among.take(places, mode="clip") == wanted
    return candidates[is_match], entries[places[is_match]]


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
