"""Two systems' means compared, whether the systems share their rows or each has an arm of its own.

The columns `x` and `y` are aligned with the design, and `bounds` are the score's. Where the systems are
not paired, each column is NaN outside its arm.
"""

from math import inf
from typing import NamedTuple

from recreport.stats.comparer import Estimate, Statistic, relative_estimate
from recreport.stats.design import UNBOUNDED, Bounds, Design
from recreport.stats.paired_means import PairedComparison
from recreport.stats.scale import allow_for_scale, unseen_scale
from recreport.stats.uneven_seeds import UnevenComparison
from recreport.stats.unpaired_means import Arm, ArmComparison
from recreport.support.arrays import Floats


def mean_contrast(
    x: Floats, y: Floats, design: Design, bounds: Bounds = UNBOUNDED, *, paired: bool
) -> Statistic:
    """Return the mean of `x` minus that of `y`, with its error."""
    contrast = _comparison(x, y, design, bounds, paired).contrast()
    return allow_for_scale(contrast, unseen_scale([x, y], design, bounds))


class Differences(NamedTuple):
    """One difference between two means in two units. They share a p-value."""

    absolute: Estimate
    relative: Estimate
    """As a share of the second mean."""


def compare_means(
    x: Floats, y: Floats, design: Design, bounds: Bounds = UNBOUNDED, *, paired: bool
) -> Differences:
    """Return the mean of `x` minus that of `y`, and their ratio minus 1, with intervals and the test."""
    comparison = _comparison(x, y, design, bounds, paired)
    absolute = allow_for_scale(comparison.contrast(), unseen_scale([x, y], design, bounds)).estimate(
        design.alpha
    )
    least = 0.0 if bounds[0] >= 0 else -inf
    relative = relative_estimate(absolute, comparison.contrast, comparison.baseline, design.alpha, least)
    return Differences(absolute, relative)


def relative_difference(
    x: Floats, y: Floats, design: Design, bounds: Bounds = UNBOUNDED, *, paired: bool
) -> Estimate:
    """Return the mean of `x` over that of `y`, minus 1. It has the p-value of the absolute difference."""
    return compare_means(x, y, design, bounds, paired=paired).relative


def _comparison(
    x: Floats, y: Floats, design: Design, bounds: Bounds, paired: bool
) -> PairedComparison | UnevenComparison | ArmComparison:
    if paired:
        return UnevenComparison.of(x, y, design, bounds) or PairedComparison.of(x, y, design, bounds)
    return ArmComparison(Arm.of(x, design), Arm.of(y, design), bounds)
