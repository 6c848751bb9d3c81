"""The tails of a sample, where so few people lie that a number would describe them."""

import numpy as np

from recreport.stats.design import UNBOUNDED, Bounds, Design, defined
from recreport.support.arrays import Floats


def crowded_range(values: Floats, design: Design, least: int) -> Bounds:
    """Return the least and greatest number with `least` people at or beyond it on each side.

    Where there is no such number, the first end is above the second.
    """
    if least < 2:
        return UNBOUNDED
    design, (values,) = defined(design, values)
    if not len(values) or design.count_users(len(values)) < least:
        return np.inf, -np.inf
    # On tied values, NumPy sorts several times sooner than it partitions.
    if (users := design.users) is None:
        lowest = highest = np.sort(values)
    else:
        lowest, highest = np.full((2, users.max() + 1), [[np.inf], [-np.inf]])
        np.minimum.at(lowest, users, values)
        np.maximum.at(highest, users, values)
        lowest, highest = np.sort(lowest), np.sort(highest)
    return float(lowest[least - 1]), float(highest[-least])


def is_crowded(number: float, crowded: Bounds, bounds: Bounds = UNBOUNDED) -> bool:
    """Return whether a number may be published. A bound is a fact about the measure."""
    return crowded[0] <= number <= crowded[1] or number in bounds


def smooth_tails(values: Floats, design: Design, least: int, bounds: Bounds = UNBOUNDED) -> Floats:
    """Return the values to draw: those outside `crowded_range` are spread evenly next to it.

    Zeros and bounds stay. All are NaN where the people are too few to have a crowded range.
    """
    low, high = crowded_range(values, design, least)
    if low > high:
        return np.full(len(values), np.nan)
    smooth = values.astype(float)
    is_free = ~np.isin(values, (0, *bounds))
    for sign, end, bound in ((-1, -low, -bounds[0]), (1, high, bounds[1])):
        outward = sign * values
        # No value crosses zero, so that the share below it stays exact.
        for start, stop in ((end, 0.0), (0.0, bound)) if end < 0 < bound else ((end, bound),):
            if len(rows := np.flatnonzero(is_free & (start < outward) & (outward < stop))):
                # The width is kept only to a factor of two, and an outlier among several does not set it.
                typical = np.quantile(outward[rows] - start, 0.5, method="lower")
                width = min(2 * np.exp2(np.round(np.log2(typical))), stop - start)
                smooth[rows] = sign * (start + width * (np.arange(len(rows)) + 0.5) / len(rows))
    return smooth
