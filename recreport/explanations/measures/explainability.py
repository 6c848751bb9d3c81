"""How much of a list can be explained: MEP, MER and fidelity."""

from collections.abc import Iterable
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from recreport.data import REPEAT, Codes, Corpus, Lists
from recreport.data.lists import find_items, keep_entries, take_lists
from recreport.explanations.measures import pooled
from recreport.explanations.measures.features import as_sets, common_entries, shared_sizes
from recreport.explanations.measures.scores import SystemScores
from recreport.explanations.measures.tokens import Rows
from recreport.support.arrays import quotient
from recreport.support.ragged import offsets_of, position_of

_BLOCK_CELLS = 4_000_000


def as_matrix(user: Codes, item: Codes, corpus: Corpus) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(user)), (user, item)), (len(corpus.user_ids), len(corpus.item_ids)))


def from_neighbours(seen: sparse.csr_array, users: Codes, neighbours: int, above: float) -> Rows:
    """For each of `users`, the items that more than a share `above` of their nearest neighbours have.

    Neighbours are the others who share an item, nearest by cosine; ties go to the earlier user.
    """
    sizes = np.maximum(np.diff(seen.indptr), 1)
    by_item = seen.T.tocsr()
    rows, items = [users[:0]], [users[:0]]
    step = max(1, _BLOCK_CELLS // len(sizes))
    for start in range(0, len(users), step):
        block = users[start : start + step]
        # Squared, so that equal cosines are equal floats.
        closeness = (seen[block] @ by_item).toarray() ** 2 / sizes
        closeness[np.arange(len(block)), block] = 0
        last = len(sizes) - min(neighbours, len(sizes))
        least = np.partition(closeness, last, axis=1)[:, [last]]
        nearer, tied = closeness > least, (closeness == least) & (least > 0)
        chosen = nearer | (tied & (tied.cumsum(axis=1) <= neighbours - nearer.sum(axis=1, keepdims=True)))
        votes = (sparse.csr_array(chosen, dtype=float) @ seen).tocoo()
        enough = votes.data / chosen.sum(axis=1)[votes.row] > above
        rows.append(votes.row[enough] + start)
        items.append(votes.col[enough])
    return as_sets(np.concatenate(rows), np.concatenate(items), len(users))


def rows_of(pairs: sparse.csr_array, users: Codes) -> Rows:
    chosen = pairs[users].tocoo()
    return as_sets(chosen.row, chosen.col, len(users))


def without(sets: Rows, removed: Rows) -> Rows:
    keep = np.ones(len(sets.code), bool)
    keep[common_entries(sets, removed)] = False
    return Rows(offsets_of(keep)[sets.offsets], sets.code[keep])


def top_items(batches: Iterable[Lists], requests: Codes, top: int, dropped: Rows | None) -> Rows:
    """The distinct items that head each request's first list, once its `dropped` items are taken out."""
    rows: list[Codes] = [requests[:0]]
    items: list[Codes] = [requests[:0]]
    for lists in batches:
        listed, first = np.unique(lists.request, return_index=True)
        lists = take_lists(lists, first[np.isin(listed, requests)])
        row = np.searchsorted(requests, lists.request)
        if dropped is not None:
            keep = np.ones(len(lists.item), bool)
            keep[find_items(lists, dropped.code, dropped.offsets[row], dropped.sizes[row])[0]] = False
            lists = keep_entries(lists, keep)
        head = (position_of(lists.offsets) < top) & (lists.item != REPEAT)
        rows.append(np.repeat(row, np.diff(lists.offsets))[head])
        items.append(lists.item[head])
    return as_sets(np.concatenate(rows), np.concatenate(items), len(requests))


def score_lists(recommended: Rows, explainable: Rows, counted: NDArray[np.bool_]) -> SystemScores:
    both = np.where(counted, shared_sizes(recommended, explainable), np.nan)
    each = {"mep": quotient(both, recommended.sizes), "mer": quotient(both, explainable.sizes)}
    return SystemScores(each, {"fidelity": fidelity(recommended, explainable, counted)})


def fidelity(recommended: Rows, sets: Rows, counted: NDArray[np.bool_]) -> pooled.Pooling:
    """The share of the `counted` lists' items that are in their row's set."""
    length = recommended.sizes.astype(float)
    share = partial(pooled.ratio_of_totals, shared_sizes(recommended, sets), length, 0)
    return pooled.Pooling(counted & (length > 0), share)
