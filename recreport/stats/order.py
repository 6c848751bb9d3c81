"""Quantiles and their differences, from the law of order statistics: nothing is resampled."""

from collections.abc import Sequence
from math import ceil, floor, nan

import numpy as np
from scipy import special

from recreport.stats.comparer import UNDEFINED, Estimate
from recreport.stats.design import UNBOUNDED, Bounds, Design, defined, difference_bounds
from recreport.stats.error import effective_rows, sampling_error
from recreport.stats.tails import crowded_range, is_crowded
from recreport.support.arrays import Floats


def quantiles(
    values: Floats, levels: Sequence[float], design: Design, bounds: Bounds = UNBOUNDED, least: int = 1
) -> list[Estimate]:
    """Return the quantiles at `levels` between 0 and 1, with distribution-free binomial intervals.

    Where the data are too few to give an end, it is the bound. So is an end with under `least` people
    at or beyond it, and such a quantile is left blank.
    """
    design, (values,) = defined(design, values)
    if not (n := len(values)):
        return [UNDEFINED] * len(levels)
    ordered, size = np.sort(values), design.sample_size(n)
    crowded, estimates = crowded_range(values, design, least), []
    for level in levels:
        position = (n - 1) * level
        before, after = ordered[floor(position)], ordered[ceil(position)]
        value = float(before + (after - before) * (position % 1))
        if not is_crowded(value, crowded, bounds):
            estimates.append(Estimate(nan, nan, nan, size))
            continue
        rows = n if design.is_independent else effective_rows(_below(values, value), design)
        low, high = (floor(_rank(side, rows, design.alpha / 2) * n / rows) for side in (level, 1 - level))
        ends = (
            ordered[low - 1] if low and is_crowded(ordered[low - 1], crowded, bounds) else bounds[0],
            ordered[n - high] if high and is_crowded(ordered[n - high], crowded, bounds) else bounds[1],
        )
        estimates.append(Estimate(value, min(value, float(ends[0])), max(value, float(ends[1])), size))
    return estimates


def _rank(level: float, rows: float, tail: float) -> float:
    """The rank whose value exceeds the true quantile with chance `tail`.

    The count of rows below a quantile is binomial, in new samples and in bootstrap resamples alike.
    """
    return 0.0 if (1 - level) ** rows > tail else float(special.bdtrik(tail, rows, level)) + 1


def _below(values: Floats, quantile: float) -> Floats:
    return (values < quantile) + 0.5 * (values == quantile)


def median(values: Floats, design: Design, bounds: Bounds = UNBOUNDED, least: int = 1) -> Estimate:
    """Return the median, with a distribution-free interval."""
    return quantiles(values, [0.5], design, bounds, least)[0]


def iqr(values: Floats, design: Design, bounds: Bounds = UNBOUNDED, least: int = 1) -> Estimate:
    """Return the interquartile range, with an interval from those of the two quartiles."""
    design, (values,) = defined(design, values)
    lower, upper = quantiles(values, [0.25, 0.75], design, bounds, least)
    if not lower.n:
        return UNDEFINED
    together = _correlation(_below(values, upper.value), _below(values, lower.value), design)
    return subtract(upper, lower, together, (0, bounds[1] - bounds[0]))


def difference_of_medians(
    x: Floats, y: Floats, design: Design, bounds: Bounds = UNBOUNDED, least: int = 1
) -> Estimate:
    """Return the median of `x` minus that of `y`, on paired rows."""
    design, (x, y) = defined(design, x, y)
    if not len(x):
        return UNDEFINED
    first, second = median(x, design, bounds, least), median(y, design, bounds, least)
    together = _correlation(_below(x, first.value), _below(y, second.value), design)
    return subtract(first, second, together, difference_bounds(bounds))


def _correlation(a: Floats, b: Floats, design: Design) -> float:
    """The correlation between the errors of two columns' means."""
    of_a, of_b, of_sum = (sampling_error(v - v.mean(), design).variance for v in (a, b, a + b))
    return min(1.0, (of_sum - of_a - of_b) / (2 * (of_a * of_b) ** 0.5)) if of_a > 0 and of_b > 0 else 0.0


def subtract(
    first: Estimate, second: Estimate, correlation: float = 0, bounds: Bounds = UNBOUNDED
) -> Estimate:
    """Return the difference of two estimates, with an interval that keeps the skew of theirs.

    This is the method of variance estimates recovery, MOVER (Zou and Donner 2008).
    """

    def margin(a: float, b: float) -> float:
        return a + b if np.isinf(a + b) else float(np.sqrt((a - b) ** 2 + 2 * (1 - correlation) * a * b))

    value, caveat = first.value - second.value, first.caveat or second.caveat
    low = value - margin(first.value - first.low, second.high - second.value)
    high = value + margin(first.high - first.value, second.value - second.low)
    return Estimate(value, max(low, bounds[0]), min(high, bounds[1]), min(first.n, second.n), None, caveat)
