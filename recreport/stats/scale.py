"""The size of a difference in an outcome whose long tail the sample may lack.

A difference is a relative change times the outcome's level. A sample that misses the tail understates that
level, and with it both ends of the difference's interval, although it shows the direction and the relative
change well. So the ends are scaled up by as much as the level may be understated. Neither changes its sign,
and the test against zero is the same.
"""

from dataclasses import replace
from math import inf

import numpy as np

from recreport.stats.comparer import Guard, Sides, Statistic
from recreport.stats.design import Bounds, Design, defined, totals
from recreport.stats.error import effective_rows, sampling_error
from recreport.stats.guards import TAIL_REACH, GuardedBootstrap, skew_weights
from recreport.support.arrays import Floats


def allow_for_scale(difference: Statistic, x: Floats, y: Floats, design: Design, bounds: Bounds) -> Statistic:
    """Return the difference between the means of `x` and `y`, with margins that allow for an unseen tail."""
    if bounds != (0, inf) or (scale := _understatement(np.fmax(x, y), design, bounds)) <= 1:
        return difference
    value = difference.value

    def margins(alpha: float) -> Sides:
        down, up = difference.margins(alpha)
        return Sides(down + (scale - 1) * max(0.0, down - value), up + (scale - 1) * max(0.0, up + value))

    return replace(difference, find_guard=lambda: Guard(margins, narrowing=1.0))


def _understatement(values: Floats, design: Design, bounds: Bounds) -> float:
    """The guarded upper limit of the mean of `values` over Student's, as far as their skew calls for it."""
    design, (values,) = defined(design, values)
    if (n := len(values)) < 2 or not (level := float(values.mean())) > 0:
        return 1.0
    weight = skew_weights(totals(values - level, design.users), design.leverage("users", n).effective).up
    if not weight or (error := sampling_error((values - level) / n, design)).caveat:
        return 1.0
    rows = effective_rows(values, design, error, by_df=False)
    bootstrap = GuardedBootstrap.of(level, values, rows, design, bounds, tail_reach=TAIL_REACH)
    guarded, student = level + bootstrap.margins(design.alpha).up, level + error.margin(design.alpha)
    return 1 + weight * (guarded / student - 1)
