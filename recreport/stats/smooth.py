"""Estimates of smooth statistics, by linearisation (the delta method) or by the jackknife."""

from dataclasses import replace

import numpy as np

from recreport.stats.comparer import UNDEFINED, Estimate, Statistic
from recreport.stats.design import ROUNDING, UNBOUNDED, Bounds, Design, defined
from recreport.stats.error import jackknife_error, sampling_error
from recreport.stats.means import mean
from recreport.support.arrays import Floats


def linearised(value: float, influence: Floats, design: Design, bounds: Bounds = UNBOUNDED) -> Estimate:
    """Return the interval and test of any smooth statistic, from its rows' influences, which sum to zero."""
    error, n = sampling_error(influence, design), design.sample_size(len(influence))
    return Statistic(value, error, n, bounds).estimate(design.alpha)


def student_mean(values: Floats, design: Design, bounds: Bounds = UNBOUNDED) -> Estimate:
    """Return the mean with the plain t interval and test, for values that are neither rare nor skewed."""
    return linearised(values.mean(), (values - values.mean()) / len(values), design, bounds)


def ratio(numerator: Floats, denominator: Floats, design: Design, bounds: Bounds = UNBOUNDED) -> Estimate:
    """Return the ratio of two columns' totals, with the interval of the mean of its linearised rows.

    Rows with a large denominator sway the ratio, and get the correction for heavy clusters.
    """
    design, (top, bottom) = defined(design, numerator, denominator)
    if not (total := bottom.sum()):
        return replace(UNDEFINED, n=len(top))
    value = top.sum() / total
    # A row with no denominator still counts as a user, so it keeps a trace of weight.
    weight = np.maximum(np.abs(bottom), ROUNDING * abs(total))
    rows = value + (top - value * bottom) * len(top) / total
    return mean(rows, replace(design, weight=weight), bounds)


def jackknife(value: float, left_out: Floats, n: int, design: Design, bounds: Bounds = UNBOUNDED) -> Estimate:
    """Return `value` with the delete-a-group jackknife's interval (Kott 2001).

    `left_out` holds the statistic without each of some equal random groups of users.
    """
    return Statistic(value, jackknife_error(left_out), n, bounds).estimate(design.alpha)
