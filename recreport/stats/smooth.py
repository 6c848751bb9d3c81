"""Estimates of smooth statistics, by linearisation (the delta method) or by the jackknife."""

from dataclasses import replace

from recreport.stats.comparer import UNDEFINED, Estimate, Statistic
from recreport.stats.design import UNBOUNDED, Bounds, Design, defined
from recreport.stats.error import jackknife_error, sampling_error
from recreport.support.arrays import Floats


def linearised(value: float, influence: Floats, design: Design, bounds: Bounds = UNBOUNDED) -> Estimate:
    """Return the interval and test of any smooth statistic, from its rows' influences, which sum to zero."""
    return Statistic(value, sampling_error(influence, design), len(influence), bounds).estimate(design.alpha)


def student_mean(values: Floats, design: Design, bounds: Bounds = UNBOUNDED) -> Estimate:
    """Return the mean with the plain t interval and test, for values that are neither rare nor skewed."""
    return linearised(values.mean(), (values - values.mean()) / len(values), design, bounds)


def ratio(numerator: Floats, denominator: Floats, design: Design, bounds: Bounds = UNBOUNDED) -> Estimate:
    """Return the ratio of two columns' totals, with the delta method's interval."""
    design, (top, bottom) = defined(design, numerator, denominator)
    if not (total := bottom.sum()):
        return replace(UNDEFINED, n=len(top))
    value = top.sum() / total
    return linearised(value, (top - value * bottom) / total, design, bounds)


def jackknife(value: float, left_out: Floats, n: int, design: Design, bounds: Bounds = UNBOUNDED) -> Estimate:
    """Return `value` with the delete-a-group jackknife's interval (Kott 2001).

    `left_out` holds the statistic without each of some equal random groups of users.
    """
    return Statistic(value, jackknife_error(left_out), n, bounds).estimate(design.alpha)
