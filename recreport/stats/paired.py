"""Two systems on the same rows: `d` is candidate minus baseline, and `bounds` are the score's."""

from math import nan
from typing import NamedTuple

import numpy as np
from scipy import special

from recreport.stats.comparer import NO_STATISTIC, Estimate, Statistic, sign_test_p
from recreport.stats.design import UNBOUNDED, UNIT, Bounds, Design, defined, difference_bounds
from recreport.stats.error import sampling_error
from recreport.stats.means import mean, share
from recreport.stats.order import median
from recreport.support.arrays import Floats

ROUNDING = 1e-12
"""Values that differ by less than this fraction of their size differ only by floating-point error."""
POWER = 0.8


def differences(x: Floats, y: Floats) -> Floats:
    """Return `x - y`, with exactly zero where they differ only by rounding."""
    d = np.subtract(x, y, dtype=np.float64)
    d[np.abs(d) <= ROUNDING * np.abs(x)] = 0
    return d


def mean_difference(d: Floats, design: Design, bounds: Bounds = UNBOUNDED) -> Estimate:
    """Return the mean of `d` with the paired t test, and an interval that excludes zero when it rejects."""
    return paired_contrast(d, design, bounds).estimate(design.alpha)


def paired_contrast(d: Floats, design: Design, bounds: Bounds = UNBOUNDED) -> Statistic:
    """Return the mean of the differences `d`, with its error."""
    return _mean_against_zero(d, design, difference_bounds(bounds))


def _mean_against_zero(values: Floats, design: Design, bounds: Bounds) -> Statistic:
    design, (values,) = defined(design, values)
    if not (n := len(values)):
        return NO_STATISTIC
    constant, users = is_constant(values), design.count_users(n)
    value = float(values[0] if constant else values.mean())
    error = sampling_error(np.zeros(n) if constant else (values - value) / n, design)
    exact_p = sign_test_p(users) if value and constant and users > 1 else None
    return Statistic(value, error, n, bounds, lambda: mean(values, design, bounds), exact_p)


def is_constant(values: Floats) -> bool:
    """Return whether the values differ only by floating-point error."""
    return bool(np.ptp(values) <= ROUNDING * abs(values[0]))


def detectable_difference(difference: Estimate, design: Design) -> float:
    """Return the true difference that a study this precise finds 80% of the time."""
    margin = (difference.high - difference.low) / 2
    return margin * float(1 + special.ndtri(POWER) / special.ndtri(1 - design.alpha / 2))


def median_difference(d: Floats, design: Design, bounds: Bounds = UNBOUNDED) -> Estimate:
    """Return the median of the differences `d`, with a distribution-free interval."""
    return median(d, design, difference_bounds(bounds))


class Outcomes(NamedTuple):
    helped: Estimate
    hurt: Estimate
    tied: Estimate


def outcomes(d: Floats, design: Design, margin: float) -> Outcomes:
    """Return the shares of rows that gain more than `margin`, lose more than it, and do neither."""
    design, (d,) = defined(design, d)
    margin *= 1 + ROUNDING
    return Outcomes(share(d > margin, design), share(d < -margin, design), share(np.abs(d) <= margin, design))


def superiority(d: Floats, design: Design) -> Estimate:
    """Return the chance that the candidate scores higher on a row, with ties counting half."""
    return mean((np.sign(d) + 1) / 2, design, UNIT)


class Risk(NamedTuple):
    urisk: Estimate
    trisk: Estimate


def risk(d: Floats, design: Design, alpha: float, bounds: Bounds = UNBOUNDED) -> Risk:
    """Return URisk, the mean with losses weighted 1 + `alpha`, and TRisk, which is URisk in standard errors.

    URisk is from Wang, Bennett and Collins-Thompson (2012), and TRisk from Dinçer, Macdonald and
    Ounis (2014).
    """
    design, (d,) = defined(design, d)
    weighted = np.where(d < 0, (1 + alpha) * d, d)
    least, most = difference_bounds(bounds)
    statistic = _mean_against_zero(weighted, design, ((1 + alpha) * least, most))
    urisk = statistic.estimate(design.alpha)
    if not (n := len(d)):
        return Risk(urisk, urisk)
    se = statistic.error.standard_error
    if not se > 0:
        return Risk(urisk, Estimate(0.0 if urisk.value == 0 else nan, nan, nan, n, urisk.p))
    return Risk(urisk, Estimate(urisk.value / se, urisk.low / se, urisk.high / se, n, urisk.p))
