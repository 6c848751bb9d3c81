"""The one pass over a run's lists."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from recreport.data import REPEAT, Codes, Corpus, Interactions, Lists, Truth
from recreport.data.lists import find_items, keep_entries, slice_lists, take_lists
from recreport.metrics.run import Hits, Run, Total, merge_runs
from recreport.metrics.tally import Chunk, Tables, Tally, item_exposure
from recreport.support import ragged
from recreport.support.memo import per_object
from recreport.support.seeds import generator

CHUNK_ENTRIES = 2**17
SAMPLE_SIZE = 500
SAMPLE_DEPTH = 1_000


def reduce_run(
    batches: Iterable[Lists],
    corpus: Corpus,
    truth: Truth,
    *,
    train: Interactions | None = None,
    patience: float,
    filter_seen: bool = False,
    drop_repeats: bool = False,
    seed: int = 0,
    hits_only: bool = False,
    tallies: Sequence[Tally] = (),
) -> Run:
    """Reduce a run, or one partition of it, to what its metrics and analyses need.

    `hits_only` skips item exposure and the sample of lists; ranking metrics and the audit need neither.
    """
    tallies = tallies if hits_only else [item_exposure, *tallies]
    sampled = None if hits_only else _sampled_requests(truth, seed)
    work = np.diff(truth.offsets)
    if train is not None:
        histories = train.user_offsets(len(corpus.user_ids))
        train_start, train_size = histories[truth.user], np.diff(histories)[truth.user]
        work = work + train_size

    counts: Counter[str] = Counter()
    tables = Tables()
    parts = []
    # Each chunk must fetch the tallies' tables into the processor's cache again, so longer steps gain.
    size = CHUNK_ENTRIES * (2 if tallies else 1)
    for lists in _chunks(batches, work, size, counts):
        if drop_repeats:
            lists = keep_entries(lists, lists.item != REPEAT)
        if train is not None:
            seen, _ = find_items(lists, train.item, train_start[lists.request], train_size[lists.request])
            counts["seen_items_dropped" if filter_seen else "seen_items"] += len(seen)
            if filter_seen:
                keep = np.ones(len(lists.item), bool)
                keep[seen] = False
                lists = keep_entries(lists, keep)
        counts["unknown_items"] += int(np.count_nonzero(lists.item >= corpus.catalogue_size))
        chunk = Chunk(lists, find_hits(lists, truth), truth, corpus.catalogue_size, patience)
        parts.append(
            Run(
                len(truth),
                lists.request,
                chunk.length.astype(np.int32),
                chunk.hits,
                values={name: value for tally in tallies for name, value in tally(chunk, tables).items()},
                sample=None if sampled is None else _sample(chunk, sampled, len(corpus.item_ids)),
            )
        )
    totals = {name: Total.of(tables.pop(name)) for name in list(tables)}
    return replace(merge_runs(parts), counts=counts, totals=totals)


def find_hits(lists: Lists, truth: Truth) -> Hits:
    starts = truth.offsets[lists.request]
    at, entry = find_items(lists, truth.item, starts, truth.offsets[lists.request + 1] - starts)
    of_list = np.repeat(np.arange(len(lists)), np.diff(np.searchsorted(at, lists.offsets)))
    return Hits(of_list, (at - lists.offsets[of_list] + 1).astype(np.int32), truth.grade[entry], entry)


def _chunks(batches: Iterable[Lists], work: Codes, size: int, counts: Counter[str]) -> Iterator[Lists]:
    """Pieces of about equal work, each in order of request. The last is empty, so there is always one."""
    for batch in batches:
        counts.update(batch.audit)
        order = np.argsort(batch.request, kind="stable")
        request = batch.request[order]
        in_order = np.array_equal(request, batch.request)
        done = np.cumsum(np.diff(batch.offsets)[order] + work[request]) // size
        cuts = np.searchsorted(request, request[np.flatnonzero(np.diff(done, prepend=-1))])
        for start, stop in pairwise(sorted({*cuts.tolist(), len(batch)})):
            yield (slice_lists(batch, start, stop) if in_order else take_lists(batch, order[start:stop]))
    yield Lists(np.zeros(0, np.int32), np.zeros(1, np.int64), np.zeros(0, np.int32))


@per_object
def _sampled_requests(truth: Truth, seed: int) -> NDArray[np.bool_]:
    return generator(seed, "sample of lists").permutation(len(truth)) < SAMPLE_SIZE


def _sample(chunk: Chunk, sampled: NDArray[np.bool_], known_items: int) -> Lists:
    first = chunk.first_lists
    lists = take_lists(chunk.lists, first[sampled[chunk.lists.request[first]]], SAMPLE_DEPTH)
    # Codes of unknown items depend on the batch, and the result must not.
    by_position = known_items + ragged.position_of(lists.offsets)
    return replace(lists, item=np.where(lists.item < known_items, lists.item, by_position).astype(np.int32))
