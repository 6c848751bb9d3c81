"""The mean of the differences between two systems on the same rows.

It gets the paired t test where that is valid. The margin widens to the guarded bootstrap's on the long
side of skewed differences, and on both sides where few users differ or all differ alike.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from math import inf, nan
from typing import Self

import numpy as np

from recreport.stats.caveats import TOO_FEW_EVENTS
from recreport.stats.comparer import NO_STATISTIC, Guard, Sides, Statistic, sign_test_p
from recreport.stats.design import ROUNDING, Bounds, Design, defined, difference_bounds, is_constant, totals
from recreport.stats.error import Covariance, Error, effective_rows, sampling_error
from recreport.stats.guards import GuardedBootstrap, carrying_rows, ramp, skew_weights
from recreport.support.arrays import Floats

FEW_DIFFER = (1 / 20, 1 / 4)
"""One over the number of users who carry the variance at which a guard starts, and counts in full."""
ALL_ALIKE = (6, 12)
"""The same, for the standard errors by which one user who lost a typical score would move the mean.

That is reckoned for 100 users at least, since in a smaller study any one user can do so.
"""


def differences(x: Floats, y: Floats) -> Floats:
    """Return `x - y`, with exactly zero where they differ only by rounding."""
    d = np.subtract(x, y, dtype=np.float64)
    # Writing to the many that are zero already would cost more than all the rest.
    d[(np.abs(d) <= ROUNDING * np.abs(x)) & (d != 0)] = 0
    return d


def mean_against_zero(values: Floats, design: Design, bounds: Bounds, typical_score: float = 0) -> Statistic:
    """Return the mean of differences that lie within `bounds`, with its error.

    `typical_score` is how much a typical user has to lose, where that is known.
    """
    design, (values,) = defined(design, values)
    if not (n := len(values)):
        return NO_STATISTIC
    constant = is_constant(values)
    value = float(values[0] if constant else values.mean())
    values = np.full(n, value) if constant else values
    error = sampling_error((values - value) / n, design)
    return Statistic(
        value,
        error,
        design.sample_size(n),
        bounds,
        lambda: _guard(value, values, error, design, bounds, typical_score),
        sign_test_p(design.count_users(n)) if constant else 0.0,
    )


def _guard(
    value: float, values: Floats, error: Error, design: Design, bounds: Bounds, typical_score: float
) -> Guard | None:
    n = len(values)
    by_user, users = totals(values - value, design.users), design.leverage("users", n).effective
    # Normal values have a kurtosis of 3, so a third of their users carry the variance.
    carrying = carrying_rows(by_user)
    sparse = ramp(1 / carrying - 3 / users, *FEW_DIFFER) if carrying else 1.0
    # Differences that hardly vary say nothing of a rare user who loses much, and would outweigh them.
    sway = typical_score / (users * max(users, 100)) ** 0.5
    alike = ramp(sway / error.standard_error, *ALL_ALIKE) if error.standard_error else 1.0
    skewed = skew_weights(by_user, users)
    widening = Sides(max(sparse, alike, skewed.down), max(sparse, alike, skewed.up))
    if not any(widening):
        return None
    # An unseen user may differ as much as a typical one does, either way. On hits this gives McNemar's test.
    size = max(float(np.abs(values).sum()) / max(1, int(np.count_nonzero(values))), alike * typical_score)
    if value and typical_score and not error.standard_error:
        # The bounds would overstate what there is to lose.
        bounds = max(bounds[0], -size), min(bounds[1], size)
    unseen = Sides(min(size + value, value - bounds[0]), min(size - value, bounds[1] - value))
    rows = effective_rows(values, design, error, by_df=False)
    return Guard(GuardedBootstrap.of(value, values, rows, design, bounds, unseen).margins, widening)


@dataclass(frozen=True, eq=False)
class PairedComparison:
    """Two systems' scores on the rows that both have, which lie within `bounds`."""

    x: Floats
    y: Floats
    design: Design
    bounds: Bounds

    @classmethod
    def of(cls, x: Floats, y: Floats, design: Design, bounds: Bounds) -> Self:
        """Return the comparison of two columns, without the rows where either is NaN."""
        design, (x, y) = defined(design, x, y)
        return cls(x, y, design, bounds)

    @cached_property
    def baseline(self) -> float:
        """The mean of `y`."""
        return float(self.y.mean()) if len(self.y) else nan

    def contrast(self, ratio: float = 1.0) -> Statistic:
        """Return the mean of `x` minus `ratio` times that of `y`, with its error."""
        difference = self._difference
        if ratio == 1:
            return difference
        error = self._covariance.error([1, 1 - ratio])

        def margins(alpha: float) -> Sides:
            # What the guard adds to the difference's squared margins is added here too, in the larger scale.
            student, scale = difference.error.margin(alpha), max(1.0, abs(ratio))
            down, up = (
                (error.margin(alpha) ** 2 + scale**2 * max(0.0, margin**2 - student**2)) ** 0.5
                for margin in difference.margins(alpha)
            )
            return Sides(down, up)

        value = difference.value + (1 - ratio) * self.baseline
        return Statistic(value, error, difference.n, find_guard=lambda: Guard(margins))

    @cached_property
    def _differences(self) -> Floats:
        return differences(self.x, self.y)

    @cached_property
    def _difference(self) -> Statistic:
        if not len(self.x):
            return NO_STATISTIC
        least, most = self.bounds
        floor = least if most - least < inf else min(self.x.min(), self.y.min())
        typical_score = float(self.x.mean() + self.baseline) / 2 - floor
        if most - least == inf and is_constant(self.x) and is_constant(self.y):
            # Constant scores have no range, so what a user has to lose is the score itself.
            typical_score = max(typical_score, abs(self.baseline))
        difference = mean_against_zero(
            self._differences, self.design, difference_bounds(self.bounds), typical_score
        )
        has_no_events = most == inf and not (self.x.any() or self.y.any())
        return replace(difference, caveat=TOO_FEW_EVENTS) if has_no_events else difference

    @cached_property
    def _covariance(self) -> Covariance:
        """That of the mean difference and the baseline's mean."""
        columns = self._differences, self.y
        return Covariance.of([(column - column.mean()) / len(column) for column in columns], self.design)
