"""Days or groups in which one arm has far less than its due, while the others do not."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import betainc, betaln

from recreport.support.arrays import Floats, distinct_values, quotient

_MOST_LEFT = 0.05
_NEAREST = 3
_STILL_LEVEL = 0.5
_NEAR_THE_END = 0.2
_MOST_IN_A_DIP, _SURELY_UNDER = 1 / 2, 2 / 3


def silent_parts(
    counts: np.ndarray, sizes: np.ndarray, level: float, *, is_ordered: bool
) -> NDArray[np.bool_]:
    """Return the parts in which an arm has under a twentieth of its due, unless chance explains them all.

    `counts` are users out of `sizes`, with a line for the arm, one for the rest, and a column for each part.
    What is due follows from the other parts; of days, from the nearest, since arms may drift apart.
    """
    from scipy.stats import binom

    def odds(part: np.ndarray, others: np.ndarray, margin: float) -> float:
        (own, rest), (own_size, rest_size) = counts[:, others].sum(axis=1), sizes[:, others].sum(axis=1)
        own, rest = max(own - margin * own**0.5, 0), max(rest + margin * rest**0.5, 1)
        return float(own / max(own_size, 1) * rest_size / rest * even(part))

    def even(part: np.ndarray) -> float:
        return float(sizes[0, part].sum() / max(sizes[1, part].sum(), 1))

    parts = np.arange(counts.shape[1])
    overall = counts[0].sum() / max(sizes[0].sum(), 1) * sizes[1].sum() / max(counts[1].sum(), 1)
    is_silent: NDArray[np.bool_] = counts[0] < _MOST_LEFT * overall * counts[1] * sizes[0] / sizes[1].clip(1)
    heard = parts[~is_silent & (counts.sum(axis=0) > 0)]
    silent = parts[is_silent]
    tests = [(part, len(parts)) for part in silent[:, None]]
    if is_ordered:
        # Days that each prove little may do so together, allowing for every stretch that there could be.
        stretches = np.split(silent, np.flatnonzero(np.diff(silent) > 1) + 1)
        tests += [
            (days, len(parts) * (len(parts) - 1) // 2) for days in stretches if 1 < len(days) < len(heard)
        ]
    for part, tries in tests:
        nearest = np.argsort(abs(heard - part.mean()), kind="stable")[:_NEAREST]
        others = heard[nearest] if is_ordered else heard
        own, rest = counts[:, part].sum(axis=1)
        # An arm that was already far behind on the days around a stretch may just have faded out.
        if len(part) > 1 and odds(part, others, 0) < _STILL_LEVEL * even(part):
            continue
        # One standard error against the finding allows for the error in the other parts' counts.
        least = odds(part, others, 1)
        p = binom.cdf(own, own + rest, least / (1 + least))
        if own < _MOST_LEFT * odds(part, others, 0) * rest and p < level / tries:
            return is_silent
    return np.zeros_like(is_silent)


class Tally(NamedTuple):
    """An outcome's sums, each with a line for each arm and a column for each part."""

    total: Floats
    out_of: np.ndarray
    variance: Floats
    """That of the total, between users."""

    @classmethod
    def of(cls, top: Floats, bottom: Floats, cell: np.ndarray, arms: int, parts: int) -> Self:
        """Add up users' own totals. `cell` is each one's arm times `parts`, plus their part."""
        total, out_of = (np.bincount(cell, one, arms * parts) for one in (top, bottom))
        residuals = top - quotient(total, out_of, 0.0)[cell] * bottom
        variance = np.bincount(cell, residuals**2, arms * parts)
        # A few users who happen to be alike show less than their share of the spread.
        variance += quotient(
            np.bincount(cell, top**2, arms * parts), np.bincount(cell, None, arms * parts), 0.0
        )
        return cls(*(one.reshape(arms, parts) for one in (total, out_of, variance)))


def sunken_parts(tally: Tally, arm: int, level: float) -> NDArray[np.bool_]:
    """Return the parts in which an arm has under half of its due, if one is surely under two thirds.

    Its due is the other arms' rate there, times what it has of their rate in the other parts. It must also
    be well under their rate itself, or a gain elsewhere would look like a loss.
    """
    is_shared = (tally.out_of[arm] > 0) & (tally.out_of.sum(axis=0) > tally.out_of[arm])
    total, out_of, variance = (np.array([one[arm], one.sum(axis=0) - one[arm]]) * is_shared for one in tally)
    exposure = quotient(out_of[0], out_of[1], 0.0)
    even, even_variance = total[1] * exposure, variance[1] * exposure**2
    own_elsewhere, even_elsewhere = total[0].sum() - total[0], even.sum() - even
    usual = quotient(own_elsewhere, even_elsewhere, 0.0)
    is_sunken: NDArray[np.bool_] = total[0] < np.minimum(_MOST_IN_A_DIP * usual, _SURELY_UNDER) * even
    # One standard error against the finding allows for the error in the other parts' totals.
    error = quotient(variance[0].sum() - variance[0], own_elsewhere**2, 0.0)
    error += quotient(even_variance.sum() - even_variance, even_elsewhere**2, 0.0)
    odds = np.minimum(_SURELY_UNDER * usual * np.exp(-np.sqrt(error.clip(0))), 1) * exposure
    # Totals are counted in lumps of a typical user's size, so that one large spender is one event.
    lump = quotient(variance, total, 0.0).max(axis=0)
    own, rest = total[:, is_sunken] / lump[is_sunken]
    p = betainc(rest, own + 1, 1 / (1 + odds[is_sunken]))
    return is_sunken & bool((p < level / len(is_sunken)).any())


def chance_of_none(own: int, rest: int, marked: int) -> float:
    """Return Fisher's p for all `marked` units lying among the `rest`, and none among an arm's `own`."""
    return float(np.exp(betaln(marked, rest + own - marked + 1) - betaln(marked, rest - marked + 1)))


def abrupt_end(own: Floats, rest: Floats) -> float:
    """Return the p-value of Fisher's test that `own` delays go on past their longest as the `rest` do.

    Only those near that end count, since an arm that is merely quicker thins out before it ends.
    """
    from scipy.stats import hypergeom

    if not len(own) or (end := own.max()) <= 0 or not (rest > end).any():
        return 1.0
    # Delays in whole days need a step on each side.
    width = max(_NEAR_THE_END * end, np.diff(distinct_values(np.r_[own, rest])).min())
    # The longest delay was chosen for being there, so it is no evidence.
    last = np.count_nonzero(own > end - width) - 1
    before, after = (np.count_nonzero((low < rest) & (rest <= low + width)) for low in (end - width, end))
    if 2 * last * np.count_nonzero(rest <= end) < before * len(own):
        return 1.0  # It has under half of its usual share there, so it was thinning out already.
    return float(hypergeom.pmf(0, last + before + after, last, after)) if last and after else 1.0
