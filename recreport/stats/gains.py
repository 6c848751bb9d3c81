"""Whether gains go to users who were well or badly served, free of regression to the mean.

A score is a user's true level plus luck. Gains seem to fall with the baseline's score and to rise with
the candidate's through luck alone, and two scores a user cannot tell how much of that is real. So either
the level is measured apart from the gain (`gain_by_level`), or the answer is a bracket (`gain_bracket`).
"""

from dataclasses import replace
from math import nan
from typing import NamedTuple

import numpy as np

from recreport.stats.comparer import UNDEFINED, Estimate
from recreport.stats.design import UNBOUNDED, Bounds, Design, defined
from recreport.stats.paired import mean_difference
from recreport.stats.paired_means import differences
from recreport.stats.smooth import linearised
from recreport.support.arrays import Floats, quotient


class GainBracket(NamedTuple):
    by_baseline: Estimate
    """The slope of the gain on the baseline's score, which luck pushes down."""
    by_candidate: Estimate
    """The slope of the gain on the candidate's score, which luck pushes up."""
    direction: int
    """1 if gains clearly rise with the level in spite of luck, -1 if they clearly fall, else 0."""


def gain_bracket(x: Floats, y: Floats, design: Design) -> GainBracket:
    """What the candidate's scores `x` and the baseline's `y` can show by themselves."""
    design, (x, y) = defined(design, x, y)
    d = differences(x, y)
    by_baseline, by_candidate = _slope(d, y, design), _slope(d, x, design)
    return GainBracket(by_baseline, by_candidate, int(by_baseline.low > 0) - int(by_candidate.high < 0))


class GainByLevel(NamedTuple):
    gains: list[Estimate]
    """The mean difference in each third, from the worst served to the best. Tied levels share a band."""
    slope: Estimate
    """The change in the gain from the worst-served user to the best-served, on a straight line in rank."""


def gain_by_level(
    d: Floats, level: Floats, design: Design, bounds: Bounds = UNBOUNDED, least: int = 10
) -> GainByLevel:
    """Gains by a `level` that shares no luck with `d`. No bands are given if one has under `least` users."""
    design, (d, level) = defined(design, d, level)
    _, codes, counts = np.unique(level, return_inverse=True, return_counts=True)
    rank = (np.cumsum(counts) - counts / 2)[codes] / max(1, len(d))
    band = (rank * 3).astype(int)
    parts = [(d[band == one], design.take(band == one)) for one in np.unique(band)]
    shown = all(part.count_users(len(values)) >= least for values, part in parts)
    gains = [mean_difference(values, part, bounds) for values, part in parts] if shown else []
    return GainByLevel(gains, _slope(d, rank, design))


def level_elsewhere(y: Floats, design: Design) -> Floats:
    """For each row, the mean of its user's other rows: a level for `gain_by_level`. NaN if there are none."""
    if design.users is None:
        return np.full(len(y), nan)
    known = ~np.isnan(y)
    own = np.where(known, y, 0)
    others = np.bincount(design.users, known)[design.users] - known
    total = np.bincount(design.users, own)[design.users] - own
    # Rounding stops the subtraction's error, which depends on the row's own score, from breaking ties.
    return np.round(quotient(total, others), 9)


def _slope(d: Floats, on: Floats, design: Design) -> Estimate:
    if len(d) < 3 or on.min() == on.max():
        return replace(UNDEFINED, n=len(d), p=nan)
    on = on - on.mean()
    weight = on / np.square(on).sum()
    slope = float((weight * d).sum())
    # Residuals from a flat line, as the null has it, keep the test's level when a few rows have the leverage.
    influence = weight * (d - d.mean())
    return linearised(slope, influence - influence.mean(), design)
