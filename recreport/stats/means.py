"""Means, shares and standard deviations, with intervals that hold on zero-heavy scores and rare hits."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special

from recreport.stats.comparer import UNDEFINED, Estimate
from recreport.stats.design import UNBOUNDED, UNIT, Bounds, Design, defined, totals
from recreport.stats.error import effective_rows, sampling_error
from recreport.support.arrays import Floats

SETTLED = 25
"""With this many rows carrying the variance, an interval is halfway from the guarded one to Student's."""


def mean(values: Floats, design: Design, bounds: Bounds = UNBOUNDED) -> Estimate:
    """Return the mean of `values`, which lie within `bounds`.

    The interval is Student's where many rows carry the variance. Where few do, it is that of the Bayesian
    bootstrap (Rubin 1981), guarded by one unseen row.
    """
    design, (values,) = defined(design, values)
    if not (n := len(values)):
        return UNDEFINED
    least, most = float(values.min()), float(values.max())
    value = least if least == most else float(values.mean())
    centred = values - value
    rows = effective_rows(values, design)
    carrying = carrying_rows(centred) * rows / n
    if design.users is not None:
        # A handful of hits cannot show how they cluster, so then each user counts as little as one row.
        doubt = caution(5 * carrying_rows(totals(centred, design.users)))
        rows -= doubt * max(0, rows - design.count_users(n))
    variance, below, above = float(np.square(centred).mean()), value - least, most - value
    tail = design.alpha / 2
    down = _guarded_margin(variance, above, below, value - bounds[0], rows, carrying, tail)
    up = _guarded_margin(variance, below, above, bounds[1] - value, rows, carrying, tail)
    if design.count_users(n) < 2:
        down, up = value - bounds[0], bounds[1] - value
    elif not ((values == bounds[0]) | (values == bounds[1])).all():
        student = sampling_error(centred / n, design).margin(design.alpha)
        down, up = (student + caution(carrying) * (margin - student) for margin in (down, up))
    return Estimate(
        value, min(value, max(bounds[0], value - down)), max(value, min(bounds[1], value + up)), n
    )


def carrying_rows(centred: Floats) -> float:
    """How many rows carry the variance: n over the kurtosis. For rare hits it is the number of hits."""
    if not (largest := np.abs(centred).max()):
        return 0.0
    squares = np.square(centred / largest)
    return float(squares.sum() ** 2 / np.square(squares).sum())


def caution(carrying: float) -> float:
    """How far to distrust a variance that so few rows carry, from 1 down to 0."""
    return 1 / (1 + (carrying / SETTLED) ** 2)


def _guarded_margin(
    variance: float, behind: float, ahead: float, room: float, rows: float, carrying: float, tail: float
) -> float:
    """One side of the Bayesian bootstrap of the mean, after adding one unseen row on that side.

    The data reach `ahead` of their mean on this side and `behind` on the other; the bound is `room`
    away. The bootstrap's law is taken as a Beta with its mean and variance, which on 0/1 data gives
    exactly the Clopper–Pearson limit.
    """
    beyond = max(0.0, room - ahead) if np.isfinite(room) else 2 * ahead
    unseen = ahead + beyond / (1 + carrying)
    if unseen <= 0:
        return 0.0
    span, weight = behind + unseen, 1 / (rows + 1)
    centre = (behind + weight * unseen) / span
    spread = (1 - weight) * (variance / span / span + weight * (unseen / span) ** 2) / (rows + 2)
    size = centre * (1 - centre) / spread - 1
    return float(special.betaincinv(centre * size, (1 - centre) * size, 1 - tail)) * span - behind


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
        farthest = 4 * np.abs(values - centre).max()
    squares = mean(np.square(values - centre), design, (0, farthest**2))
    # Deviations are taken from an estimate, whose own error matters where they are all of a size.
    slack = sampling_error((values - centre) / n, design).margin(design.alpha) ** 2
    value, low, high = np.sqrt(np.array([squares.value, squares.low, squares.high]) * n / (n - 1))
    low = np.sqrt(np.maximum(0.0, low**2 - slack))
    high = np.minimum(
        np.sqrt(high**2 + slack), max(value, (bounds[1] - bounds[0]) / 2 * (n / (n - 1)) ** 0.5)
    )
    return Estimate(float(value), float(low), float(high), n)
