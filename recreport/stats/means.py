"""Means, shares and standard deviations, with intervals that hold on zero-heavy scores and rare hits."""

from dataclasses import replace
from math import inf
from typing import Any

import numpy as np
from numpy.typing import NDArray

from recreport.stats.caveats import TOO_FEW_EVENTS
from recreport.stats.comparer import UNDEFINED, Estimate, Guard, Sides, Statistic
from recreport.stats.covariates import allow_for_centre
from recreport.stats.design import UNBOUNDED, UNIT, Bounds, Design, defined
from recreport.stats.error import effective_rows, sampling_error
from recreport.stats.guards import TAIL_REACH, GuardedBootstrap, caution
from recreport.stats.launch import allow_for_days_in_mean, daily_means
from recreport.stats.sequential import allow_for_looks
from recreport.support.arrays import Floats


def mean(values: Floats, design: Design, bounds: Bounds = UNBOUNDED) -> Estimate:
    """Return the mean of `values`, which lie within `bounds`.

    The interval is Student's where many rows carry the variance. Where few do, it is that of the Bayesian
    bootstrap (Rubin 1981), guarded by one unseen row.
    """
    design, (values,) = defined(design, values)
    if not (n := len(values)):
        return UNDEFINED
    least, most = float(values.min()), float(values.max())
    value = min(max(float(values.mean()), least), most)
    error = sampling_error((values - value) / n, design)

    def guard() -> Guard:
        rows = effective_rows(values, design, error)
        bootstrap = GuardedBootstrap.of(value, values, rows, design, bounds, tail_reach=TAIL_REACH)
        is_yes_or_no = ((values == bounds[0]) | (values == bounds[1])).all()
        weight = 1.0 if is_yes_or_no else caution(bootstrap.carrying)
        return Guard(bootstrap.margins, Sides(weight, weight), weight)

    # A linearised ratio's rows may lie outside the bounds, and rounding may put their mean there too.
    span = min(bounds[0], value), max(bounds[1], value)
    caveat = TOO_FEW_EVENTS if least == most == 0 and bounds[1] == inf else None
    statistic = Statistic(value, error, design.sample_size(n), span, guard, caveat=error.caveat or caveat)
    if design.is_over_time:
        statistic = allow_for_days_in_mean(statistic, daily_means(values, design))
    statistic = allow_for_centre(statistic, design.shared_variance)
    return allow_for_looks(statistic, design).interval(design.alpha)


def share(flags: NDArray[Any], design: Design) -> Estimate:
    """Return the share of true rows, with the interval of Clopper and Pearson (1934).

    Clustered rows count at their effective number (Korn and Graubard 1998).
    """
    return mean(flags, design, UNIT)


def sd(values: Floats, design: Design, bounds: Bounds = UNBOUNDED) -> Estimate:
    """Return the standard deviation, with an interval from that of the mean squared deviation."""
    design, (values,) = defined(design, values)
    if (n := len(values)) < 2:
        return replace(UNDEFINED, n=n)
    centre = values[0] if values.min() == values.max() else values.mean()
    farthest = max(centre - bounds[0], bounds[1] - centre)
    if np.isinf(farthest):
        # Constant values have no spread to go by, and zeros have no size either.
        farthest = 4 * np.abs(values - centre).max() or abs(centre) or inf
    squares = mean(np.square(values - centre), design, (0, farthest**2))
    # Deviations are taken from an estimate, whose own error matters where they are all of a size.
    slack = sampling_error((values - centre) / n, design).margin(design.alpha) ** 2
    value, low, high = np.sqrt(np.array([squares.value, squares.low, squares.high]) * n / (n - 1))
    low = np.sqrt(np.maximum(0.0, low**2 - slack))
    high = np.minimum(
        np.sqrt(high**2 + slack), max(value, (bounds[1] - bounds[0]) / 2 * (n / (n - 1)) ** 0.5)
    )
    return replace(squares, value=float(value), low=float(low), high=float(high))
