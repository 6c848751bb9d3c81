"""The size of a difference in an outcome whose long tail the sample may lack.

A difference is a relative change times the outcome's level. A sample that misses the tail understates that
level, and with it both ends of the difference's interval, although it shows the direction and the relative
change well. So the ends are scaled up by as much as the level may be understated. Neither changes its sign,
and the test against zero is the same.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from math import inf

import numpy as np

from recreport.stats.comparer import Guard, Sides, Statistic
from recreport.stats.design import Bounds, Design, defined, totals
from recreport.stats.error import effective_rows, sampling_error
from recreport.stats.guards import TAIL_REACH, GuardedBootstrap, skew_weights
from recreport.support.arrays import Floats


def allow_for_scale(difference: Statistic, scale: float) -> Statistic:
    """Return the difference with the ends of its interval scaled up, by the factor from `unseen_scale`."""
    if scale <= 1:
        return difference
    value = difference.value

    def margins(alpha: float) -> Sides:
        down, up = difference.margins(alpha)
        return Sides(down + (scale - 1) * max(0.0, down - value), up + (scale - 1) * max(0.0, up + value))

    return replace(difference, find_guard=lambda: Guard(margins, narrowing=1.0))


def unseen_scale(columns: Sequence[Floats], design: Design, bounds: Bounds) -> float:
    """Return how many times too low the level of these columns may be, because they lack the tail.

    That is the guarded upper limit of the mean over Student's, as far as the skew calls for a guard. A row
    counts with its greatest value, which between arms is its only one.
    """
    if bounds != (0, inf):
        return 1.0
    design, (values,) = defined(design, reduce(np.fmax, columns))
    if (n := len(values)) < 2 or not (level := float(values.mean())) > 0:
        return 1.0
    weight = skew_weights(totals(values - level, design.users), design.leverage("users", n).effective).up
    if not weight or (error := sampling_error((values - level) / n, design)).caveat:
        return 1.0
    rows = effective_rows(values, design, error, by_df=False)
    bootstrap = GuardedBootstrap.of(level, values, rows, design, bounds, tail_reach=TAIL_REACH)
    guarded, student = level + bootstrap.margins(design.alpha).up, level + error.margin(design.alpha)
    return 1 + weight * (guarded / student - 1)
