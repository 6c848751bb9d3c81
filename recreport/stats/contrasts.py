"""Two systems' means compared, whether the systems share their rows or each has an arm of its own.

The columns `x` and `y` are aligned with the design, and `bounds` are the score's. Where the systems are
not paired, each column is NaN outside its arm.
"""

from math import inf

from recreport.stats.arms import Arm, ArmComparison
from recreport.stats.comparer import Estimate, Statistic, relative_estimate
from recreport.stats.design import UNBOUNDED, Bounds, Design
from recreport.stats.pairs import PairedComparison
from recreport.support.arrays import Floats


def mean_contrast(
    x: Floats, y: Floats, design: Design, bounds: Bounds = UNBOUNDED, *, paired: bool
) -> Statistic:
    """Return the mean of `x` minus that of `y`, with its error."""
    return _comparison(x, y, design, bounds, paired).contrast()


def relative_difference(
    x: Floats, y: Floats, design: Design, bounds: Bounds = UNBOUNDED, *, paired: bool
) -> Estimate:
    """Return the mean of `x` over that of `y`, minus 1. It has the p-value of the absolute difference."""
    comparison = _comparison(x, y, design, bounds, paired)
    least = 0.0 if bounds[0] >= 0 else -inf
    return relative_estimate(comparison.contrast, comparison.baseline, design.alpha, least)


def _comparison(
    x: Floats, y: Floats, design: Design, bounds: Bounds, paired: bool
) -> PairedComparison | ArmComparison:
    if paired:
        return PairedComparison.of(x, y, design, bounds)
    return ArmComparison(Arm.of(x, design), Arm.of(y, design), bounds)
