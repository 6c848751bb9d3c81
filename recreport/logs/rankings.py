"""What a ranking would have put in each slot of the log.

A ranking is given as its fillers: for each impression's slot, the impression of the same request whose item
the ranking puts there, or `UNSEEN` if the request never showed that item.
"""

import re
from collections import Counter
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recreport.data import Codes, Corpus, Truth
from recreport.errors import UserError
from recreport.inputs import RunFile
from recreport.inputs.roles import fold
from recreport.inputs.runs.ties import Ties
from recreport.logs.impressions import Impressions
from recreport.support.arrays import distinct_values
from recreport.support.ragged import spans
from recreport.support.seeds import generator

UNSEEN = -1
_BLOCK = 2**20
_CLEAR = 3
"""In standard errors."""
_RANK = re.compile(r"^(rank|position)(?!.*score|er)|(rank|ranking|position|pos|slot)$")
_DISTANCE = re.compile(r"distance|dist$|dissimilarity")


def request_blocks(log: Impressions) -> Iterator[tuple[Codes, Codes]]:
    """Yield requests of one size, and a matrix with a line of impressions for each of them."""
    sizes = log.requests.sizes
    for size in np.flatnonzero(np.bincount(sizes)).tolist():
        requests = np.flatnonzero(sizes == size)
        for block in np.array_split(requests, 1 + len(requests) * size // _BLOCK):
            yield block, log.requests.offsets[block, None] + np.arange(size)


def refuse_rank_as_score(log: Impressions, column: str, system: str) -> None:
    """Refuse a score column that holds ranks, since it would be read upside down."""
    # Tied items may share the mean of their ranks, which can end in a half.
    if _RANK.search(fold(column)) and not (log.columns[column] % 0.5).any():
        raise UserError(
            f"'{column}' looks like a rank, but a score puts its highest value first. If the lowest comes "
            f"first, write `{system}: {{rank: {column}}}`. Otherwise rename the column."
        )
    if _DISTANCE.search(fold(column)) and _is_lower_on_responses(log, log.columns[column]):
        raise UserError(
            f"'{column}' looks like a distance, and its low values get more responses, but a score puts its "
            f"highest value first. If the lowest comes first, write `{system}: {{rank: {column}}}`. "
            "Otherwise rename the column."
        )
    if _counts_down_the_responses(log, log.columns[column]):
        raise UserError(
            f"'{column}' numbers the items of each request, and the low numbers get more responses, but a "
            f"score puts its highest value first. If it is a rank, write `{system}: {{rank: {column}}}`. "
            "Otherwise give the scores themselves."
        )


def _is_lower_on_responses(log: Impressions, values: np.ndarray) -> bool:
    """Whether the items that got a response lie below the means of their requests, on the whole."""
    offset = values - log.requests.spread(log.requests.total(values) / log.requests.sizes)
    return bool(offset[next(iter(log.outcomes.values())) != 0].sum() < 0)


def _counts_down_the_responses(log: Impressions, values: np.ndarray) -> bool:
    """Whether the values are 1, 2, 3… or 0, 1, 2… in every request, and clearly lower on its responses."""
    sizes, first = log.requests.sizes.astype(np.float64), values.min()
    middle = first + (sizes - 1) / 2
    if first not in (0, 1) or not np.array_equal(log.requests.total(values), middle * sizes):
        return False
    responded = next(iter(log.outcomes.values())) != 0
    offset = (values - log.requests.spread(middle))[responded]
    return bool(offset.sum() < -_CLEAR * np.sqrt(np.square(offset).sum()))


def fillers_by_score(log: Impressions, column: str, ties: Ties, *, lowest_first: bool = False) -> Codes:
    """Return the fillers of the ranking that sorts each request's items by a column."""
    if log.requests.sizes.max() == 1:
        raise UserError(
            f"Each request in {log.label} has one item, so '{column}' has nothing to reorder. Name the "
            "request column with `columns: {request: NAME}`, or give the policy's `probability`."
        )
    fillers, rng = np.empty(len(log), np.int32), generator(ties.seed, "log", "ties")
    for _, slots in request_blocks(log):
        rows = slots if ties.rule == "written" else rng.permuted(slots, axis=1)
        values = log.columns[column][rows].astype(np.float64)
        order = np.argsort(values if lowest_first else -values, axis=1, kind="stable")
        fillers[slots] = np.take_along_axis(rows, order, axis=1)
    return fillers


def tied_share(log: Impressions, column: str) -> float:
    """Return the share of the pairs of items in a request whose order the column leaves open."""
    tied = pairs = 0
    for _, slots in request_blocks(log):
        values, place = np.sort(log.columns[column][slots], axis=1), np.arange(1, slots.shape[1])
        run_start = np.maximum.accumulate(np.where(values[:, 1:] == values[:, :-1], 0, place), axis=1)
        tied += int((place - run_start).sum())
        pairs += len(slots) * int(place.sum())
    return tied / max(pairs, 1)


def fillers_at_best(log: Impressions, column: str, outcome: np.ndarray, *, lowest_first: bool) -> Codes:
    """Return the fillers by a column if each tie went to the item with the higher outcome."""
    fillers = np.empty(len(log), np.int32)
    for _, slots in request_blocks(log):
        values = log.columns[column][slots].astype(np.float64)
        order = np.lexsort((-outcome[slots].astype(np.float64), values if lowest_first else -values))
        fillers[slots] = np.take_along_axis(slots, order, axis=1)
    return fillers


def fillers_by_lists(log: Impressions, file: RunFile, system: str, ties: Ties) -> tuple[Codes, str]:
    """Return the fillers of a file's lists, and a line on how it was read.

    A list's kth item takes position k. A file with no request column serves all of a user's requests.
    """
    requests = log.requests
    if requests.user_ids is None:
        raise UserError(
            f"{log.label} has no user or request column, so {file.label} cannot be matched with it."
        )
    listed, counts = np.full(len(log), UNSEEN, np.int32), Counter[str]()
    for scenario, span in requests.periods.items():
        ids = requests.ids[span] if requests.ids is not None and file.has_requests else None
        user = requests.user[span]
        is_new = np.r_[True, user[1:] != user[:-1]] if ids is None else np.ones(len(user), bool)
        # The impressions of each owner of a list, who is a request or a user, lie together.
        offsets = np.append(requests.offsets[span][is_new], requests.offsets[span.stop])
        truth = Truth(user[is_new], offsets - offsets[0], log.item[offsets[0] : offsets[-1]], np.ones(0), ids)
        corpus = Corpus(requests.user_ids, log.item_ids, len(log.item_ids), True, {scenario: truth})
        for lists in file.lists(corpus, truth, system=system, scenario=scenario, ties=ties):
            if len(distinct_values(lists.request)) < len(lists):
                raise UserError(
                    f"{file.label} has several lists for one request. Give a random policy as "
                    "its `probability`."
                )
            sizes = np.diff(offsets)[lists.request]
            slots = spans(offsets[lists.request], sizes)
            entry = np.repeat(lists.offsets[:-1], sizes) + log.position[slots]
            is_listed = entry < np.repeat(lists.offsets[1:], sizes)
            listed[slots[is_listed]] = lists.item[entry[is_listed]]
            counts.update(lists.audit)
    return _find_in_requests(log, listed), file.describe(counts, ties)


def _find_in_requests(log: Impressions, items: Codes) -> Codes:
    """For each slot, the impression of its request that shows the given item."""
    fillers = np.empty(len(log), np.int32)
    for _, rows in request_blocks(log):
        line = np.arange(len(rows), dtype=np.int64)[:, None] << 32
        # One is added so that an empty slot's key stays within its own request.
        shown, wanted = (pa.array((line + codes[rows] + 1).ravel()) for codes in (log.item, items))
        at = pc.index_in(wanted, shown).fill_null(UNSEEN).to_numpy()
        fillers[rows.ravel()] = np.where(at == UNSEEN, UNSEEN, rows.ravel()[at])
    return fillers
