"""The difference between the means of two arms, `x` minus `y`.

It gets Welch's test where that is valid, and the margins of `mover` where it is not.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from math import inf

import numpy as np
from scipy import special

from recreport.stats.caveats import TOO_FEW_EVENTS, Caveat
from recreport.stats.comparer import IN_FULL, NO_STATISTIC, Guard, Margins, Sides, Statistic
from recreport.stats.covariates import allow_for_centre
from recreport.stats.design import UNBOUNDED, Bounds, Design, defined, difference_bounds, is_constant, totals
from recreport.stats.error import Covariance, Error, effective_rows, sampling_error, t_quantile
from recreport.stats.guards import GuardedBootstrap, skew_weights
from recreport.stats.launch import Step, allow_for_days, daily_means, fit_step
from recreport.stats.mover import PooledShape, combine
from recreport.stats.sequential import allow_for_looks
from recreport.support.arrays import Floats

EVEN = 0.8
"""Users weigh about the same where their effective number is over this share of their number."""
LEAST_EVENTS = 3
"""With fewer, nothing can be said of an outcome that has no upper bound."""


@dataclass(frozen=True, eq=False)
class Arm:
    """The values of one arm's rows, and their design."""

    values: Floats
    design: Design

    @classmethod
    def of(cls, values: Floats, design: Design) -> "Arm":
        """Return the arm of the rows whose value is not NaN."""
        design, (values,) = defined(design, values)
        return cls(values, design)

    def __len__(self) -> int:
        return len(self.values)

    @property
    def n(self) -> int:
        return self.design.sample_size(len(self))

    @cached_property
    def ordered(self) -> Floats:
        return np.sort(self.values)

    @cached_property
    def is_constant(self) -> bool:
        return is_constant(self.values)

    @cached_property
    def mean(self) -> float:
        return float(self.values[0] if self.is_constant else self.values.mean())

    @cached_property
    def influence(self) -> Floats:
        """Each row's influence on the mean."""
        return np.zeros(len(self)) if self.is_constant else (self.values - self.mean) / len(self)

    @cached_property
    def error(self) -> Error:
        return sampling_error(self.influence, self.design)

    @cached_property
    def row_shares(self) -> Floats:
        """Each row's share of the arm's weight."""
        weight = np.ones(len(self)) if self.design.weight is None else self.design.weight
        return weight / weight.sum()

    @cached_property
    def user_shares(self) -> Floats:
        return totals(self.row_shares, self.design.users)

    @cached_property
    def user_residuals(self) -> Floats:
        """Each user's own mean, or own ratio, minus the arm's."""
        return totals(self.influence, self.design.users) / self.user_shares

    @cached_property
    def effective_users(self) -> float:
        return 1 / float(self.user_shares @ self.user_shares)

    def margins_among(self, shape: PooledShape, bounds: Bounds) -> Margins:
        """Return the guarded margins of the mean, for an arm that is part of this pooled `shape`."""
        return shape.extend(self._own_margins(bounds), self.mean, self.effective_users, bounds)

    def _own_margins(self, bounds: Bounds) -> Margins:
        rows = effective_rows(self.values, self.design, self.error, by_df=False)
        bootstrap = GuardedBootstrap.of(self.mean, self.values, rows, self.design, bounds)
        if self.is_constant or self.effective_users > EVEN * len(self.user_shares):
            return bootstrap.margins

        def margins(alpha: float) -> Sides:
            # The most extreme row is then a heavy user's, for whom CR2 already allows. Beyond the study's
            # level, the margins grow as Student's do with so few degrees of freedom.
            level = max(alpha, self.design.alpha)
            student, (down, up) = self.error.margin(level), bootstrap.margins(level)
            growth = (
                t_quantile(self.error.df, alpha) / t_quantile(self.error.df, level) if alpha < level else 1
            )
            return Sides(growth * min(down, student), growth * min(up, student))

        return margins

    def standing(self, values: Floats) -> Floats:
        """Return the share of this arm below each value, with ties counting half."""
        distinct, codes = np.unique(values, return_inverse=True)
        below = np.searchsorted(self.ordered, distinct) + np.searchsorted(self.ordered, distinct, "right")
        return below[codes] / (2 * len(self))


@dataclass(frozen=True, eq=False)
class ArmComparison:
    """Two arms whose values lie within `bounds`. They may share users or repetitions."""

    x: Arm
    y: Arm
    bounds: Bounds = UNBOUNDED

    @property
    def baseline(self) -> float:
        """The mean of `y`."""
        return self.y.mean if len(self.y) else np.nan

    def contrast(self, ratio: float = 1.0) -> Statistic:
        """Return the mean of `x` minus `ratio` times that of `y`, with its error."""
        x, y = self.x, self.y
        if not (len(x) and len(y)):
            return NO_STATISTIC
        error = apart = x.error + y.error.scaled(ratio)
        if self._joint_covariance is not None and apart.variance > 0:
            error = self._joint_covariance.error([1, -ratio])
        least_p = 0.0
        if x.is_constant and y.is_constant:
            least_p = 2 / float(special.binom(len(x.user_shares) + len(y.user_shares), len(x.user_shares)))
        contrast = Statistic(
            x.mean - ratio * y.mean,
            error,
            x.n + y.n,
            difference_bounds(self.bounds),
            lambda: self._guard(ratio, error, apart),
            min(least_p, 1.0),
            apart.caveat or (TOO_FEW_EVENTS if self._has_too_few_events else None),
        )
        if x.design.is_over_time:
            return allow_for_days(contrast, x.mean - y.mean, self._step)
        contrast = allow_for_centre(contrast, (1 - ratio) ** 2 * x.design.shared_variance)
        return allow_for_looks(contrast, x.design)

    @cached_property
    def _step(self) -> Step | Caveat:
        return fit_step(*(daily_means(arm.values, arm.design) for arm in (self.x, self.y)))

    @cached_property
    def _joint_covariance(self) -> Covariance | None:
        """The covariance of the two means, where the arms share users or runs and so are not independent."""
        x, y = self.x.design, self.y.design
        if x.user is None or y.user is None:
            return None
        has_runs = x.repetition is not None or x.seed is not None
        if not (has_runs and x.join(y).factors) and not np.isin(x.user, y.user).any():
            return None
        design = replace(x.join(y), weight=np.r_[self.x.row_shares, self.y.row_shares])
        ours, theirs = self.x.influence, self.y.influence
        return Covariance.of([np.r_[ours, 0 * theirs], np.r_[0 * ours, theirs]], design)

    @cached_property
    def _has_too_few_events(self) -> bool:
        if self.bounds[1] < inf:
            return False
        events = sum(arm.design.users_among(arm.values != 0) for arm in (self.x, self.y))
        users = sum(arm.design.count_users(len(arm)) for arm in (self.x, self.y))
        return events < min(LEAST_EVENTS, users / 2)

    def _guard(self, ratio: float, error: Error, apart: Error) -> Guard | None:
        widening, narrowing = self._guard_weights
        return (
            Guard(combine(*self._margins, ratio, error, apart), widening, narrowing)
            if any(widening)
            else None
        )

    @cached_property
    def _shape(self) -> PooledShape:
        arms = self.x, self.y
        weights = np.concatenate([arm.user_shares * len(arm.user_shares) for arm in arms])
        return PooledShape(
            np.concatenate([arm.mean + arm.user_residuals for arm in arms]),
            np.concatenate([arm.user_residuals for arm in arms]),
            weights / weights.sum(),
        )

    @cached_property
    def _guard_weights(self) -> tuple[Sides, float]:
        """How far Welch's margins are to be widened on each side, and narrowed."""
        x, y = self.x, self.y
        if x.is_constant and y.is_constant:
            return IN_FULL, 0.0
        doubts = self._shape.doubts(x.effective_users, y.effective_users)
        # One arm may have a skew of its own, which the other hides in the pooled shape.
        influence = np.r_[x.user_residuals * x.user_shares, -y.user_residuals * y.user_shares]
        own = skew_weights(influence, 2 * min(x.effective_users, y.effective_users))
        # Only Student's margins allow for having few repetitions or seeds, so those are never narrowed.
        return Sides(
            max(*doubts, own.down), max(*doubts, own.up)
        ), 0.0 if x.design.factors else doubts.lopsided

    @cached_property
    def _margins(self) -> tuple[Margins, Margins]:
        return self.x.margins_among(self._shape, self.bounds), self.y.margins_among(self._shape, self.bounds)
