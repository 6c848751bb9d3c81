"""What the comparer made of one simulated study, in the columns that its families of cells share."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from benchmarks.calibration.runner import CANNOT_TELL, COVERAGE, FALSE_CLEAR, Outcome, Rate
from recreport import stats
from recreport.support.arrays import Floats

ALPHA = 0.05

TINY_P = Rate("p < 0.001", at_most=0.5)
PASS_ABOVE = Rate("False pass, from below", at_most=4)
"""The interval lies above the truth: a gate that needs at least the true value passes."""
PASS_BELOW = Rate("From above", at_most=4)
RELATIVE_COVERAGE = Rate("Relative covered", at_least=92)
RELATIVE_PASS = Rate("Relative false pass", at_most=4)
RISE_FOUND, FALL_FOUND = Rate("Rise found"), Rate("Fall found")
T_RISE_FOUND, T_FALL_FOUND = Rate("Rise by t"), Rate("Fall by t")
POWER_LOST = Rate("Power lost", at_most=5)
RARELY_CANNOT_TELL = Rate("Cannot tell", at_most=2)


class Sample(NamedTuple):
    """A candidate's and a baseline's scores, as `recreport.evaluate` hands them to the comparer."""

    x: Floats
    y: Floats
    design: stats.Design
    bounds: stats.Bounds
    paired: bool

    def difference(self) -> stats.Estimate:
        return stats.mean_contrast(*self[:4], paired=self.paired).estimate(ALPHA)

    def differences(self) -> stats.Differences:
        return stats.compare_means(*self[:4], paired=self.paired)

    def t_sign(self) -> int:
        """Return the direction that the plain t test on rows finds, or 0."""
        from scipy.stats import ttest_ind, ttest_rel

        if self.paired:
            test = ttest_rel(self.x, self.y)
        else:
            test = ttest_ind(self.x[~np.isnan(self.x)], self.y[~np.isnan(self.y)], equal_var=False)
        return int(np.sign(test.statistic)) if test.pvalue < ALPHA else 0


Draw = Callable[[np.random.Generator, float], Sample]
"""Draws a study in which the candidate's true mean is the baseline's times a given ratio."""


def covers(estimate: stats.Estimate, truth: float) -> bool:
    """An estimate with no interval claims nothing, so it does not miss."""
    return not (estimate.low > truth + 1e-12 or estimate.high < truth - 1e-12)


def sign_found(estimate: stats.Estimate) -> int:
    """Return the direction in which the estimate is clear, or 0."""
    return int(np.sign(estimate.value)) if estimate.p is not None and estimate.p < ALPHA else 0


def errors(draw: Draw, baseline: float, ratio: float, rng: np.random.Generator) -> Outcome:
    """Judge a study with no difference, and one whose true `ratio` is on a gate's margin.

    `baseline` is the baseline's true mean.
    """
    null, truth = draw(rng, 1.0).difference(), (ratio - 1) * baseline
    difference, relative = draw(rng, ratio).differences()
    return {
        FALSE_CLEAR: sign_found(null) != 0,
        TINY_P: null.p is not None and null.p < 0.001,
        PASS_ABOVE: difference.low >= truth,
        PASS_BELOW: difference.high <= truth,
        COVERAGE: covers(difference, truth),
        RELATIVE_PASS: relative.low >= ratio - 1 if ratio < 1 else relative.high <= ratio - 1,
        RELATIVE_COVERAGE: covers(relative, ratio - 1),
        CANNOT_TELL: null.caveat is not None,
    }


def power(draw: Draw, ratio: float, rng: np.random.Generator) -> Outcome:
    """Judge a study whose candidate is `ratio` times as high, and one where it is that much lower."""
    rise, fall = draw(rng, ratio), draw(rng, 1 / ratio)
    return {
        RISE_FOUND: sign_found(rise.difference()) > 0,
        T_RISE_FOUND: rise.t_sign() > 0,
        FALL_FOUND: sign_found(fall.difference()) < 0,
        T_FALL_FOUND: fall.t_sign() < 0,
    }


def power_lost(draw: Draw, ratio: float, rng: np.random.Generator) -> Outcome:
    """Set the comparer against the t test on one well-behaved study."""
    study = draw(rng, ratio)
    difference = study.difference()
    ours, theirs = sign_found(difference) > 0, study.t_sign() > 0
    return {
        RISE_FOUND: ours,
        T_RISE_FOUND: theirs,
        POWER_LOST: int(theirs) - int(ours),
        RARELY_CANNOT_TELL: difference.caveat is not None,
    }
