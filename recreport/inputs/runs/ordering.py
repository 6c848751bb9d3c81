"""Put rows into lists, best first. Each step first checks whether the rows are already in order."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from recreport.data import REPEAT, Codes
from recreport.inputs.columns import Columns
from recreport.support.ragged import offsets_of, row_of, stable_order
from recreport.support.threads import in_threads

Mask = NDArray[np.bool_]
_STEP = 2**17


def group(key: Codes, lengths: Codes | None, columns: Columns) -> tuple[Codes, Codes, Columns]:
    """Bring together the rows of each list: its key, the offsets and the columns.

    `key[k]` stands for `lengths[k]` rows, or for one. Rows keep their order unless ranks place them.
    """
    changes = key[1:] != key[:-1]
    if np.count_nonzero(changes) <= key.max():
        starts = np.r_[0, np.flatnonzero(changes) + 1]
        heads = np.sort(key[starts])
        if (heads[1:] != heads[:-1]).all():
            bounds = np.r_[starts, len(key)]
            return key[starts], bounds if lengths is None else offsets_of(lengths)[bounds], columns
    key = key if lengths is None else np.repeat(key, lengths)
    sizes = np.zeros(int(key.max()) + 1, int)
    for span in _spans(len(key), max(_STEP, len(sizes))):
        sizes += np.bincount(key[span], minlength=len(sizes))
    bounds, used = offsets_of(sizes), np.flatnonzero(sizes)
    placed = _place_by_rank(key, bounds, columns) or _reordered(columns, stable_order(key))
    return used, np.r_[bounds[used], len(key)], placed


def _spans(rows: int, step: int = _STEP) -> Iterator[slice]:
    return (slice(start, min(start + step, rows)) for start in range(0, rows, step))


def _place_by_rank(key: Codes, bounds: Codes, columns: Columns) -> Columns | None:
    """Where every list's ranks count up without a gap, each row's place is known and nothing is sorted."""
    if "rank" not in columns or columns["rank"][:0].dtype.kind != "i":
        return None
    rank = columns["rank"]
    starts = bounds - min(int(rank[span].min()) for span in _spans(len(key)))
    placed = {
        role: np.empty(len(key), column[:0].dtype) for role, column in columns.items() if role != "rank"
    }
    placed["item"].fill(-1)

    def place(span: slice) -> bool:
        rows = starts.take(key[span]) + rank[span]
        if (rows >= bounds[1:].take(key[span])).any():
            return False
        for role, column in placed.items():
            column[rows] = columns[role][span]
        return True

    if not all(in_threads(place, _spans(len(key)))) or placed["item"].min() < 0:
        return None
    # Scores must not reorder what the ranks have placed.
    if "score" in placed:
        placed["rank"] = np.arange(len(key), dtype=np.int32)
    return placed


def _reordered(columns: Columns, rows: Codes) -> Columns:
    order = pa.array(rows)
    moved = in_threads(lambda column: pa.array(column[:]).take(order).to_numpy(), columns.values())
    return dict(zip(columns, moved, strict=True))


def neighbours(compare: np.ufunc, values: np.ndarray, offsets: Codes) -> Mask:
    """For each row but the first: whether it compares so with the row above it in its own list."""
    found: Mask = compare(values[1:], values[:-1])
    found[offsets[1:-1] - 1] = False
    return found


def sort_within(key: np.ndarray, offsets: Codes) -> Codes:
    """The permutation that sorts each list by ascending key. Ties fall in any order."""
    lengths = np.diff(offsets)
    # NumPy's vectorised sorts skip narrow types.
    key = key.astype(np.int32) if key.itemsize < 4 and key.dtype.kind != "f" else key
    if (lengths == lengths[0]).all():
        return (np.argsort(key.reshape(len(lengths), -1), axis=1) + offsets[:-1, None]).ravel()
    by_key = np.argsort(key)
    packed = row_of(offsets)[by_key] << 32 | np.arange(len(key))
    packed.sort()
    return by_key[packed & 0xFFFFFFFF]


def tied_rows(tied: Mask) -> tuple[Codes, Codes]:
    """The rows that tie with a neighbour, and the number of each one's tie, from 0."""
    follows = np.r_[False, tied]
    rows = np.flatnonzero(follows | np.r_[tied, False])
    return rows, np.cumsum(~follows[rows]) - 1


def mark_repeats(item: Codes, offsets: Codes) -> tuple[Codes, int]:
    """Items with each later copy in a list replaced by `REPEAT`, and how many there are."""
    lengths = np.diff(offsets)
    if (lengths == lengths[0]).all():
        ordered = np.sort(item.reshape(len(lengths), -1), axis=1).ravel()
    else:
        span = int(item.max()) + 1
        kind: type = np.int32 if span * len(lengths) < 2**31 else np.int64
        ordered = np.repeat(np.arange(len(lengths), dtype=kind) * span, lengths) + item
        ordered.sort()
    if not neighbours(np.equal, ordered, offsets).any():
        return item, 0
    order = sort_within(item.astype(np.int64) << 32 | np.arange(len(item)), offsets)
    repeats = order[1:][neighbours(np.equal, item[order], offsets)]
    item = item.copy()
    item[repeats] = REPEAT
    return item, len(repeats)
