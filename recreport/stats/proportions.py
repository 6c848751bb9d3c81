"""A part's share of a total that users contribute to, and the ratio of two such shares."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import inf, isnan, nan
from typing import Self

import numpy as np
from scipy import special

from recreport.stats.caveats import DOMINANT_USER, TOO_FEW_USERS
from recreport.stats.comparer import Guard, Sides, Statistic
from recreport.stats.design import UNIT
from recreport.stats.error import UNKNOWN_ERROR, Error, t_quantile
from recreport.stats.guards import carrying_rows, caution, ramp
from recreport.support.arrays import Floats

# A guard with less weight than this hardly moves an interval, and it would slow the test.
_NEGLIGIBLE_WEIGHT = 0.01
# The variance rests on an outlier or two as the number of replicates that carry it falls over this range.
_FEW_CARRYING = (3.0, 1.5)
# Beta quantiles are unreliable in a smaller tail.
_SMALLEST_TAIL = 1e-30
# Shares may be sums in single precision, so two that agree this closely do not differ.
_PRECISION = 1e-6


@dataclass(frozen=True)
class Replicated:
    """A value, with its replicates' deviations, scaled so that their squares sum to its variance."""

    value: float
    deviations: Floats
    """Empty where there are no replicates."""
    df: float

    @classmethod
    def by_jackknife(cls, values: Floats) -> Self:
        """From the value for all users, followed by those without each equal random fold (Kott 2001)."""
        folds, left_out = len(values) - 1, values[1:]
        if folds < 2:
            return cls(float(values[0]), values[:0], 0)
        deviations = (left_out - left_out.sum() / folds) * (1 - 1 / folds) ** 0.5
        return cls(float(values[0]), deviations, folds - 1)

    @classmethod
    def by_half_samples(cls, value: float, of_halves: Floats, folds: int) -> Self:
        """From the values in each of `half_samples(folds)`. Undefined ones are passed over."""
        deviations = of_halves[~np.isnan(of_halves)] - value
        return cls(float(value), deviations / max(len(deviations), 1) ** 0.5, folds - 1)

    def minus(self, other: "Replicated", times: float = 1.0) -> "Replicated":
        """Return this value less a multiple of another that has the same replicates."""
        return Replicated(
            self.value - times * other.value, self.deviations - times * other.deviations, self.df
        )

    @cached_property
    def variance(self) -> float:
        return float(self.deviations @ self.deviations) if len(self.deviations) and self.df else nan


def half_samples(folds: int) -> Floats:
    """Return a row for each balanced half-sample (McCarthy 1969), with 1 for the folds in it and else 0.

    Unlike the jackknife, these give a valid variance for a statistic that moves in steps.
    """
    from scipy.linalg import hadamard

    return np.asarray(hadamard(2 ** folds.bit_length())[:, 1 : folds + 1] > 0, dtype=np.float64)


def share_of_total(value: float, error: Error, deviations: Floats, users: float, n: int) -> Statistic:
    """Return the statistic of a share, given its replicates' deviations and the effective number of users.

    Where the part is rare, or few users make the share vary, Student's limits widen to those of a Beta law
    with the share's variance (Korn and Graubard 1998). As in Fay and Feuer (1997), each limit adds one
    unseen user who lies wholly on its side, so that a part which nobody met still has an upper limit.
    """
    if isnan(error.variance):
        return Statistic(value, UNKNOWN_ERROR, n)
    if users < 2:
        return Statistic(value, error, n, UNIT, caveat=DOMINANT_USER if users > 1 else TOO_FEW_USERS)
    if error.df > users - 1:
        error = replace(error, df=users - 1)
    variance = error.standard_error**2
    events = min(value, 1 - value) ** 2 / variance if variance else 0.0
    weight = max(caution(events), ramp(carrying_rows(deviations), *_FEW_CARRYING))
    if weight < _NEGLIGIBLE_WEIGHT:
        return Statistic(value, error, n, UNIT)

    def margins(alpha: float) -> Sides:
        # The normal tail beyond Student's quantile allows for the variance being an estimate.
        tail = max(float(special.ndtr(-t_quantile(error.df, alpha))), _SMALLEST_TAIL)
        return Sides(*(_margin_above(side, variance, users, tail) for side in (1 - value, value)))

    return Statistic(value, error, n, UNIT, lambda: Guard(margins, Sides(weight, weight)))


def _margin_above(share: float, variance: float, users: float, tail: float) -> float:
    """The distance from a share to its upper Beta limit, once an unseen user with a share of 1 is added."""
    room, unseen = 1 - share, 1 / (users + 1)
    if room < _PRECISION:
        return 0.0
    mean = share + unseen * room
    spread = (1 - unseen) ** 2 * variance + (1 - unseen) * unseen * room**2 / (users + 2)
    if (size := mean * (1 - mean) / spread - 1) <= 0:
        return room
    return max(0.0, float(special.betainccinv(mean * size, (1 - mean) * size, tail)) - share)


def relative_excess(share: Statistic, target: Statistic, residual: Error) -> Statistic:
    """Return the statistic of share / target − 1, for two shares that come from the same users.

    `residual` is the error of share − ratio × target, at the estimated ratio. Where either share is guarded,
    the limits are recovered from those of both (MOVER, Donner and Zou 2012), which extends Fieller's method.
    """
    if not target.value > 0 or isnan(share.value):
        return Statistic(nan, UNKNOWN_ERROR, share.n)
    ratio, bounds, caveat = share.value / target.value, (-1.0, inf), share.caveat or target.caveat
    if isnan(residual.variance):
        return Statistic(ratio - 1, UNKNOWN_ERROR, share.n)
    error = residual.scaled(1 / target.value)
    error = replace(error, variance=error.variance + _PRECISION**2, df=share.error.df)
    if caveat or not (share.guard or target.guard):
        return Statistic(ratio - 1, error, share.n, bounds, caveat=caveat)

    own, other = share.error.standard_error, ratio * target.error.standard_error
    correlation = (own**2 + other**2 - residual.standard_error**2) / (2 * own * other) if own * other else 0.0
    correlation = min(max(correlation, -1.0), 1 - _PRECISION)

    def margins(alpha: float) -> Sides:
        top, bottom = share.margins(alpha), target.margins(alpha)
        low = _least_ratio(share.value, top.down, target.value, bottom.up, correlation)
        least_inverse = _least_ratio(target.value, bottom.down, share.value, top.up, correlation)
        return Sides(ratio - low, 1 / least_inverse - ratio if least_inverse else inf)

    # The guard gives the whole of each margin, so Student's is left at zero.
    return Statistic(ratio - 1, Error(0.0, error.df), share.n, bounds, lambda: Guard(margins))


def share_difference(share: Statistic, other: Statistic, residual: Error) -> Statistic:
    """Return the statistic of share − other, whose error is `residual`.

    Where either share is guarded, the limits are recovered from those of both (MOVER, Newcombe 1998).
    """
    value, n = share.value - other.value, min(share.n, other.n)
    if isnan(value) or isnan(residual.variance):
        return Statistic(value, UNKNOWN_ERROR, n)
    bounds, caveat = (-1.0, 1.0), share.caveat or other.caveat
    error = replace(residual, df=min(residual.df, share.error.df))
    if caveat or not (share.guard or other.guard):
        return Statistic(value, error, n, bounds, caveat=caveat)

    own, theirs = share.error.standard_error, other.error.standard_error
    correlation = (own**2 + theirs**2 - error.standard_error**2) / (2 * own * theirs) if own * theirs else 0.0
    # A few events that happen to coincide would claim a correlation of 1, and so no uncertainty at all.
    trust = 1 - max(guard.widening.up for guard in (share.guard, other.guard) if guard)
    correlation = min(max(correlation, -1.0), trust)

    def margins(alpha: float) -> Sides:
        ours, others = share.margins(alpha), other.margins(alpha)
        pairs = (ours.down, others.up), (ours.up, others.down)
        return Sides(*(max(a * a + b * b - 2 * correlation * a * b, 0.0) ** 0.5 for a, b in pairs))

    return Statistic(value, Error(0.0, error.df), n, bounds, lambda: Guard(margins))


def _least_ratio(top: float, down: float, bottom: float, up: float, correlation: float) -> float:
    """The ratio at which top − ratio × bottom has a lower limit of zero, given the margins that lower it."""
    if top <= down:
        return 0.0
    square, linear, constant = bottom**2 - up**2, top * bottom - correlation * down * up, top**2 - down**2
    divisor = linear + max(linear**2 - square * constant, 0.0) ** 0.5
    return constant / divisor if divisor > 0 else 0.0
