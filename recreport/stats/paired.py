"""Two systems on the same rows: `d` is candidate minus baseline, and `bounds` are the score's."""

from dataclasses import replace
from math import nan
from typing import NamedTuple

import numpy as np
from scipy import special

from recreport.stats.comparer import Estimate
from recreport.stats.design import ROUNDING, UNBOUNDED, UNIT, Bounds, Design, defined, difference_bounds
from recreport.stats.means import mean, share
from recreport.stats.order import median
from recreport.stats.paired_means import mean_against_zero
from recreport.support.arrays import Floats

POWER = 0.8


def mean_difference(d: Floats, design: Design, bounds: Bounds = UNBOUNDED) -> Estimate:
    """Return the mean of the differences `d`, with an interval that excludes zero when its test rejects.

    `mean_contrast` takes the two systems' scores, which also tell it how much an unseen user has to lose.
    """
    return mean_against_zero(d, design, difference_bounds(bounds)).estimate(design.alpha)


def detectable_difference(difference: Estimate, design: Design) -> float:
    """Return the true difference that a study this precise finds 80% of the time."""
    margin = (difference.high - difference.low) / 2
    return margin * float(1 + special.ndtri(POWER) / special.ndtri(1 - design.alpha / 2))


def median_difference(d: Floats, design: Design, bounds: Bounds = UNBOUNDED, least: int = 1) -> Estimate:
    """Return the median of the differences `d`, with a distribution-free interval."""
    return median(d, design, difference_bounds(bounds), least)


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
    statistic = mean_against_zero(weighted, design, ((1 + alpha) * least, most))
    urisk = statistic.estimate(design.alpha)
    if not len(d):
        return Risk(urisk, urisk)
    if not (se := statistic.error.standard_error) > 0:
        return Risk(urisk, replace(urisk, value=0.0 if urisk.value == 0 else nan, low=nan, high=nan))
    return Risk(urisk, replace(urisk, value=urisk.value / se, low=urisk.low / se, high=urisk.high / se))
