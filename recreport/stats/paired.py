"""Two systems on the same rows: `d` is candidate minus baseline, and `bounds` are the score's."""

from dataclasses import replace
from math import nan
from typing import NamedTuple

import numpy as np
from scipy import special

from recreport.stats.design import (
    UNBOUNDED,
    UNDEFINED,
    UNIT,
    Bounds,
    Design,
    Estimate,
    Floats,
    defined,
    linearised,
    sampling_error,
)
from recreport.stats.means import mean, share
from recreport.stats.order import difference_bounds, median

ROUNDING = 1e-12
"""Values that differ by less than this fraction of their size differ only by floating-point error."""
POWER = 0.8


def differences(x: Floats, y: Floats) -> Floats:
    """`x - y`, with exactly zero where they differ only by rounding."""
    d = np.subtract(x, y, dtype=np.float64)
    d[np.abs(d) <= ROUNDING * np.abs(x)] = 0
    return d


def mean_difference(d: Floats, design: Design, bounds: Bounds = UNBOUNDED) -> Estimate:
    """The paired t test, with an interval that excludes zero exactly when it rejects."""
    return _tested_mean(d, design, difference_bounds(bounds))


def _tested_mean(values: Floats, design: Design, bounds: Bounds) -> Estimate:
    design, (values,) = defined(design, values)
    if not (n := len(values)):
        return replace(UNDEFINED, p=nan)
    guarded = mean(values, design, bounds)
    value = guarded.value
    test = linearised(value, (values - value) / n, design, bounds)
    if value and is_constant(values) and (users := design.count_users(n)) > 1:
        test = by_chance(test, 2.0 ** (1 - users), design.alpha)
    return agreeing(guarded, test)


def is_constant(values: Floats) -> bool:
    return bool(np.ptp(values) <= ROUNDING * abs(values[0]))


def by_chance(test: Estimate, p: float, alpha: float) -> Estimate:
    """With no spread a t test claims certainty, though a few coarse scores agree with the chance `p`."""
    low, high = (test.value, test.value) if p < alpha else sorted((0.0, test.value))
    return replace(test, low=low, high=high, p=p)


def agreeing(guarded: Estimate, test: Estimate) -> Estimate:
    """A guarded interval with a test's p. Where they disagree about zero, the test gives the nearer end."""
    low = test.low if (test.low > 0) != (guarded.low > 0) else guarded.low
    high = test.high if (test.high < 0) != (guarded.high < 0) else guarded.high
    return replace(guarded, low=low, high=high, p=test.p)


def detectable_difference(difference: Estimate, design: Design) -> float:
    """The true difference that a study this precise finds 80% of the time. Smaller ones are easily missed."""
    margin = (difference.high - difference.low) / 2
    return margin * float(1 + special.ndtri(POWER) / special.ndtri(1 - design.alpha / 2))


def median_difference(d: Floats, design: Design, bounds: Bounds = UNBOUNDED) -> Estimate:
    return median(d, design, difference_bounds(bounds))


class Outcomes(NamedTuple):
    helped: Estimate
    hurt: Estimate
    tied: Estimate


def outcomes(d: Floats, design: Design, margin: float) -> Outcomes:
    """The shares of rows that gain more than `margin`, lose more than it, and do neither."""
    design, (d,) = defined(design, d)
    margin *= 1 + ROUNDING
    return Outcomes(share(d > margin, design), share(d < -margin, design), share(np.abs(d) <= margin, design))


def superiority(d: Floats, design: Design) -> Estimate:
    """The chance that the candidate scores higher on a row, with ties counting half."""
    return mean((np.sign(d) + 1) / 2, design, UNIT)


class Risk(NamedTuple):
    urisk: Estimate
    trisk: Estimate


def risk(d: Floats, design: Design, alpha: float, bounds: Bounds = UNBOUNDED) -> Risk:
    """URisk, the mean with losses weighted 1 + `alpha`, and TRisk, which is URisk in standard errors."""
    design, (d,) = defined(design, d)
    weighted = np.where(d < 0, (1 + alpha) * d, d)
    least, most = difference_bounds(bounds)
    urisk = _tested_mean(weighted, design, ((1 + alpha) * least, most))
    if not (n := len(d)):
        return Risk(urisk, urisk)
    error = sampling_error((weighted - urisk.value) / n, design)
    se = max(error.variance, error.repetition_variance + error.recurring_variance) ** 0.5
    if not se > 0:
        return Risk(urisk, Estimate(0.0 if urisk.value == 0 else nan, nan, nan, n, urisk.p))
    return Risk(urisk, Estimate(urisk.value / se, urisk.low / se, urisk.high / se, n, urisk.p))
