"""Signs that the scores of raters or of a judge are not all points of one scale."""

from collections.abc import Sequence

import numpy as np
from scipy.special import bdtrc, ndtr

from recreport.stats.stray_codes import CODES
from recreport.support.arrays import Floats

_LEAST_LOW, _STRAY_ZEROS = 5, 0.25
_SCALE_TOPS, _SHORT_RUBRIC, _LIKERT_TOPS = (1, 5, 10), (0, 1, 2, 3), (4, 5, 7, 10)
_LEAST_AT_TOP, _LEAST_ABOVE_TOP = 10, 0.4
_LEAST_STRETCH, _CHANCE_STRETCH = 1.5, 6
_ZEROS_PER_LOW, _ALARM = 3, 0.001
_MOST_PARTS, _ROUNDING = 12, 0.0051
_LEAST_EXPECTED, _MOST_ERROR = 2, 0.125
_NEARLY_A_POINT, _LEAST_RATINGS = 0.75, 20
_JOINED_TOPS = (5, 7)
"""Scales from 0 to these are rare, except as what five or seven points span when counted in both ways."""


def codes_past_top(columns: Sequence[Floats]) -> list[float]:
    """Return the highest score if a gap parts it from a usual scale, as with 7s among 1 to 5."""
    scores = np.concatenate(columns)
    values, counts = np.unique(scores[~np.isnan(scores) & ~np.isin(scores, CODES)], return_counts=True)
    if len(values) < 4 or values[-2] not in _LIKERT_TOPS or values[-1] < values[-2] + 2:
        return []
    # Those who skip other points too, or mostly give one system that score, mean it.
    if (np.diff(values[-4:-1]) != 1).any() or any(_is_mostly(own, values[-1]) for own in columns):
        return []
    # A real point would be about as common as the rarer of its two neighbours.
    return [float(values[-1])] * _outnumbers(int(counts[-2:].min()), 0)


def _is_mostly(scores: Floats, value: float) -> bool:
    return bool(2 * np.count_nonzero(scores == value) > np.count_nonzero(~np.isnan(scores)))


def zeros_stand_apart(columns: Sequence[Floats]) -> bool:
    """Return whether 0 stands apart from the scale. Real zeros come with other low scores."""
    scores = np.concatenate(columns)
    scores = scores[~np.isnan(scores) & ~np.isin(scores, CODES)]
    if len(np.unique(scores)) < 4 or scores.min() != 0:
        return False
    # A system that mostly scores 0 is simply poor.
    if any(_is_mostly(own, 0) for own in columns):
        return False
    if _are_small_fractions(np.unique(scores)):
        # The share of one or two claims that hold is 0 or at least a half.
        return any(
            _outnumbers(int((own == 0).sum()), int(((own > 0) & (own <= 0.5)).sum())) for own in columns
        )
    top = _foot(scores)
    counts = [(int((own == 0).sum()), int(((own > 0) & (own <= top)).sum())) for own in columns]
    pooled = tuple(map(sum, zip(*counts, strict=True)))
    if any(zeros >= _ZEROS_PER_LOW * low and _outnumbers(zeros, low) for zeros, low in (pooled, *counts)):
        return True
    # A system that reaches the foot about as often, and never 0, shows where the scale starts.
    # On a slider, a few raters do drag it to the end.
    stray = _STRAY_ZEROS * (scores.max() > max(_LIKERT_TOPS))
    lows = max((low for zeros, low in counts if zeros <= stray * low), default=0)
    return any(lows >= max(_LEAST_LOW, low / 2) and _outnumbers(zeros, low) for zeros, low in counts)


def _outnumbers(zeros: int, low: int) -> bool:
    return bool(zeros > low and bdtrc(zeros - 1, zeros + low, 0.5) < _ALARM)


def _foot(scores: Floats) -> float:
    """The top of the scale's lowest quarter, which takes in its first step where it has whole ones."""
    return max(float(scores.max()) / 4, 0.0 if (scores % 1).any() else 1.0)


def _are_small_fractions(values: Floats) -> bool:
    """Whether these are shares of a few things. Only thirds tell those from scores in tenths."""
    if values.max() != 1 or len(values) > _MOST_PARTS**2:
        return False
    parts = np.arange(1, _MOST_PARTS + 1)[:, None]
    fits = np.abs(values - np.rint(values * parts) / parts) < _ROUNDING
    return bool(fits.any(axis=0).all() and (np.abs(values - 2 / 3) < _ROUNDING).any())


def scale_tops(low: Floats, high: Floats) -> tuple[int, float] | None:
    """Return the top of a usual scale at which `low` stops, and `high`'s, if much of that lies beyond."""
    top = next((top for top in _SCALE_TOPS if low.max() <= top), None)
    if top is None or low.min() == low.max():
        return None
    beyond = (high > top).mean()
    # Scores that are merely poor thin out towards their highest, and do not pile up at it.
    is_capped = (low > 0.9 * top).sum() >= max(_LEAST_AT_TOP, 0.15 * len(low))
    is_apart = beyond >= _LEAST_ABOVE_TOP and (is_capped or np.median(high) > 2 * top)
    # A longer scale also spreads the scores, where a better system only moves them.
    is_stretched = (
        beyond >= _LEAST_ABOVE_TOP / 2
        and low.max() >= 0.8 * top
        and high.max() > _LEAST_STRETCH * top
        and high.std() > max(_LEAST_STRETCH, 1 + _CHANCE_STRETCH / len(low) ** 0.5) * low.std()
    )
    if not (is_apart or is_stretched):
        return None
    if high.min() == 0 and np.isin(high, _SHORT_RUBRIC).all():
        # Marks of 0, 1 and 2 are a rubric of their own, and not the foot of a scale to 5.
        return top, float(high.max())
    return top, next((one for one in (*_SCALE_TOPS, 100) if high.max() <= one), float(high.max()))


def unpassed_top(low: Floats, high: Floats, stated_top: int) -> int | None:
    """Return the top of a shorter scale that `low` nears and never passes, though much of `high` does.

    Raters differ too much for all of them to keep to the lower half, so unlike a judge's scores theirs need
    not pile up at that top.
    """
    top = next((top for top in _SCALE_TOPS[1:] if 0.8 * top <= low.max() <= top <= stated_top / 2), None)
    if top is None or low.min() < 0 or len(low) < _LEAST_RATINGS:
        return None
    return top if (high > top).mean() >= _LEAST_ABOVE_TOP else None


def stretched(low: Floats, high: Floats, top: int, other_top: float) -> Floats:
    """Return `low` on `high`'s scale. On one that starts at 1, a share of 0 is a 1."""
    foot = float(top == 1 and high.min() >= 1)
    return foot + low * (other_top - foot) / top


def splits_scale(low: Floats, high: Floats, top: int) -> bool:
    """Return whether a stated scale from 0 to `top` seems to be two, even with few answers at its ends."""
    if top not in _JOINED_TOPS or low.min() != 0 or high.min() < 1 or low.max() >= top:
        return False
    # The unused ends prove little here, so the gap must be well measured, and fit a whole point.
    error = np.sqrt(low.var() / len(low) + high.var() / len(high))
    return bool(error < _MOST_ERROR and high.mean() - low.mean() > 1 - 2 * error)


def is_zero_based(low: Floats, high: Floats) -> bool:
    """Return whether `low` seems to count from 0 and `high` from 1, as 0 to 4 beside 1 to 5."""
    top = high.max()
    if top not in _LIKERT_TOPS or low.min() != 0 or high.min() < 1 or low.max() != top - 1:
        return False
    # Rounding to whole points adds a twelfth to a variance, which would fatten the tails below.
    # A gap of about one point is itself a sign of the fault, so there the check stays keener.
    rounding = 1 / 12 if high.mean() - low.mean() < _NEARLY_A_POINT else 0
    low_sd, high_sd = (np.sqrt(max(own.var() - rounding, 0)) for own in (low, high))
    if (low % 1).any() or (high % 1).any() or not (low_sd and high_sd):
        return False
    # On one scale from 0, bell curves would put this many scores on the two points that are never used.
    at_top = len(low) * ndtr((low.mean() - (top - 0.5)) / low_sd)
    at_zero = len(high) * ndtr((0.5 - high.mean()) / high_sd)
    return bool(at_top + at_zero >= _LEAST_EXPECTED)
