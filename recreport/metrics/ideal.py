"""The best possible lists: each request's relevant items, highest grade first."""

from dataclasses import dataclass

import numpy as np

from recreport.data import Codes, Floats, Truth
from recreport.metrics.run import Hits, Run
from recreport.support.memo import per_object
from recreport.support.ragged import blocks_of, levels_of, position_of, row_of, stable_order

PIECE_ROWS = 2**17


@per_object
def ideal_run(truth: Truth) -> Run:
    request, (levels, level) = row_of(truth.offsets), levels_of(truth.grade)
    entry = stable_order((request + 1) * len(levels) - level) if len(levels) > 1 else np.arange(len(level))
    hits = Hits(request, (position_of(truth.offsets) + 1).astype(np.int32), truth.grade[entry], entry)
    return Run(len(truth), np.arange(len(truth)), np.diff(truth.offsets), hits)


@dataclass(frozen=True)
class Tiers:
    """Some requests' ideal lists as stretches of one grade, each from below rank `above` to rank `last`."""

    first_request: int
    request_count: int
    request: Codes
    """Counted from `first_request`."""
    grade: Floats
    above: Codes
    last: Codes


@per_object
def ideal_tiers(truth: Truth) -> list[Tiers]:
    """A fraction of the size of `ideal_run`, in pieces that fit the processor's cache."""
    return [_tiers(truth, first, stop) for first, stop in blocks_of(truth.offsets, PIECE_ROWS)]


def _tiers(truth: Truth, first: int, stop: int) -> Tiers:
    offsets = truth.offsets[first : stop + 1]
    if offsets[0] == offsets[-1]:
        none = np.zeros(0, np.int32)
        return Tiers(first, stop - first, none, np.zeros(0), none, none)
    levels, level = levels_of(truth.grade[offsets[0] : offsets[-1]])
    offsets, bits = (offsets - offsets[0]).astype(np.int32), (len(levels) - 1).bit_length()
    kind = np.promote_types(np.int32, np.min_scalar_type(-len(offsets) << bits))
    key = np.repeat(np.arange(stop - first, dtype=kind) << bits, np.diff(offsets))
    key |= len(levels) - 1 - level
    key.sort()
    bounds = np.flatnonzero(np.r_[True, key[1:] != key[:-1], True]).astype(np.int32)
    key = key.take(bounds[:-1])
    request = key >> bits
    start = offsets.take(request)
    grade = levels[::-1].take(key & (2**bits - 1))
    return Tiers(first, stop - first, request, grade, bounds[:-1] - start, bounds[1:] - start)


@per_object
def top_grades(truth: Truth) -> Floats:
    """Return each request's highest grade, or 0 if it has no relevant item."""
    top, filled = np.zeros(len(truth)), np.flatnonzero(np.diff(truth.offsets))
    top[filled] = np.maximum.reduceat(truth.grade, truth.offsets[filled])
    return top
