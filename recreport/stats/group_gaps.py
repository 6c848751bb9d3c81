"""Gaps between each group of rows and all the others. `codes` run from 0 to `count` − 1."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import inf, log, nan

import numpy as np

from recreport.stats.caveats import DOMINANT_USER, NO_BASELINE_LEVEL, TOO_FEW_EVENTS, TOO_FEW_USERS
from recreport.stats.comparer import Estimate, Guard, Margins, Sides, Statistic, relative_estimate
from recreport.stats.design import UNBOUNDED, UNIT, Bounds, Clustering, Design, defined
from recreport.stats.error import MOST_FOR_ONE_USER, UNKNOWN_ERROR, Component, Error
from recreport.stats.group_variances import GroupVariances, group_variances, with_borrowed_spread
from recreport.stats.launch import (
    DailySeries,
    allow_for_days_in_gap,
    allow_for_days_in_mean,
    daily_gaps,
    daily_means,
)
from recreport.stats.mover import PooledShape, combine
from recreport.stats.scale import allow_for_scale, unseen_scale
from recreport.stats.sequential import allow_for_looks
from recreport.stats.unpaired_means import Arm
from recreport.support.arrays import Codes, Floats, group_rows

_MANY_TIMES = 4
"""A rest this many times a group's size adds little to the gap's error, so its rows are not read again."""


@dataclass(frozen=True, eq=False)
class _GroupedRows:
    """What the guards of all groups share. It is worked out only if one of them needs it."""

    everyone: Arm
    codes: Codes
    count: int

    @cached_property
    def shape(self) -> PooledShape:
        residuals = self.everyone.user_residuals
        return PooledShape(self.everyone.mean + residuals, residuals, self.everyone.user_shares)

    @cached_property
    def bounds(self) -> Bounds:
        return UNIT if np.isin(self.everyone.values, (0, 1)).all() else UNBOUNDED

    @cached_property
    def members(self) -> list[Codes]:
        return group_rows(self.codes, self.count)

    def margins(self, rows: Codes) -> Margins:
        """Return the guarded margins of these rows' mean."""
        arm = Arm(self.everyone.values[rows], self.everyone.design.take(rows))
        return arm.margins_among(self.shape, self.bounds)


@dataclass(frozen=True, eq=False)
class GroupComparison:
    """One group and the rest of the rows."""

    inside: float
    """The group's mean."""
    outside: float
    gap: float
    """Their difference, which is exactly zero on constant values."""
    n: int
    between: dict[Clustering, GroupVariances]
    group: int
    rows: _GroupedRows

    def error(self, inside: float = 1.0, outside: float = 1.0) -> Error:
        """Return the error of `inside` times the group's mean, minus `outside` times the rest's."""
        if not self.between:
            return UNKNOWN_ERROR
        at, components = self.group, {}
        for name, part in self.between.items():
            variance = inside**2 * part.inside[at] + outside**2 * part.outside[at]
            variance -= 2 * inside * outside * part.covariance[at]
            components[name] = Component(max(0.0, float(variance)), float(part.df[at]))
        users = self.between["users"]
        if min(users.clusters_inside[at], users.clusters_outside[at]) < 2:
            return replace(UNKNOWN_ERROR, caveat=TOO_FEW_USERS)
        caveat = DOMINANT_USER if users.largest[at] > MOST_FOR_ONE_USER else None
        return replace(Error.of(components), caveat=caveat)

    def contrast(self, ratio: float = 1.0) -> Statistic:
        """Return the group's mean minus `ratio` times the rest's, with its error."""
        value, error = self.gap + (1 - ratio) * self.outside, self.error(1, ratio)
        return Statistic(value, error, self.n, find_guard=lambda: self._guard(ratio, error))

    def in_full(self, ratio: float = 1.0) -> Statistic:
        """Return the contrast with the allowances that its design needs, for days or for repeated looks."""
        contrast, design = self.contrast(ratio), self.rows.everyone.design
        if design.is_over_time and self.between:
            contrast = allow_for_days_in_mean(contrast, daily_gaps(*self._daily_means, ratio=ratio))
        return allow_for_looks(contrast, design)

    @cached_property
    def _daily_means(self) -> tuple[DailySeries | None, DailySeries | None]:
        values, design = self.rows.everyone.values, self.rows.everyone.design
        in_group = self.rows.codes == self.group
        return daily_means(values, design, in_group), daily_means(values, design, ~in_group)

    @property
    def _users(self) -> tuple[float, float]:
        users = self.between["users"]
        return float(users.clusters_inside[self.group]), float(users.clusters_outside[self.group])

    def _guard(self, ratio: float, error: Error) -> Guard | None:
        """A group and the rest are guarded as two arms are."""
        doubts, design = self.rows.shape.doubts(*self._users), self.rows.everyone.design
        if self.rows.everyone.is_constant:
            return Guard(combine(*self._margins, ratio, error, error))
        if not any(doubts):
            return None
        apart = error if design.is_independent else self.error(1, 0) + self.error(0, ratio)
        widening, narrowing = Sides(max(doubts), max(doubts)), 0.0 if design.factors else doubts.lopsided
        return Guard(combine(*self._margins, ratio, error, apart), widening, narrowing)

    @cached_property
    def _margins(self) -> tuple[Margins, Margins]:
        rows, (users, others) = self.rows, self._users
        of_group = rows.margins(rows.members[self.group])
        if others < _MANY_TIMES * users:
            return of_group, rows.margins(np.flatnonzero(rows.codes != self.group))
        error = self.error(0, 1)

        def student(alpha: float) -> Sides:
            return Sides(error.margin(alpha), error.margin(alpha))

        return of_group, rows.shape.extend(student, self.outside, others, rows.bounds)


def gaps(
    values: Floats, codes: Codes, count: int, design: Design, bounds: Bounds = UNBOUNDED
) -> list[Estimate]:
    """Return each group's mean minus that of all other rows, with Welch's test where it is valid.

    On the differences between two systems, this is the change in each gap. The values' `bounds`
    limit the intervals.
    """
    comparisons = compare_groups(values, codes, count, design)
    scale = unseen_scale([values], design, bounds)
    contrasts = [allow_for_scale(one.in_full(), scale) for one in comparisons]
    if bounds[1] == inf and not (np.abs(values) > 0).any():
        contrasts = [replace(one, caveat=TOO_FEW_EVENTS) for one in contrasts]
    return [clip_gap(one.estimate(design.alpha), bounds[1] - bounds[0]) for one in contrasts]


def clip_gap(gap: Estimate, widest: float) -> Estimate:
    """Return the gap with its interval cut to ±`widest`, unless weights took the gap itself past that."""
    if gap.caveat or not abs(gap.value) <= widest:
        return gap
    low, high = np.clip([gap.low, gap.high], -widest, widest).tolist()
    return replace(gap, low=low, high=high)


def relative_gaps(values: Floats, codes: Codes, count: int, design: Design) -> list[Estimate]:
    """Return each group's mean over that of all other rows, minus 1. It has the p-value of the gap."""
    least = -inf if (values < 0).any() else 0.0

    def relative(comparison: GroupComparison) -> Estimate:
        gap = comparison.in_full().estimate(design.alpha)
        return relative_estimate(gap, comparison.in_full, comparison.outside, design.alpha, least)

    return [relative(one) for one in compare_groups(values, codes, count, design)]


def relative_gap_changes(
    x: Floats, y: Floats, codes: Codes, count: int, design: Design, *, paired: bool
) -> list[Estimate]:
    """Return the share by which each group's ratio to the rest is greater in `x` than in `y`.

    It is zero where every group gains the same percentage. The interval is the delta method's, on the
    logarithm. Where the systems are not paired, each column is NaN outside its arm.
    """
    if paired:
        design, (x, y, as_floats) = defined(design, x, y, codes)
        codes = as_floats.astype(np.intp)
    in_x, in_y = (compare_groups(column, codes, count, design) for column in (x, y))
    if paired:
        # Each row's influence on its own group's ratio of x to y.
        ratios = np.array(
            [a.inside / b.inside if b.inside > 0 else 0 for a, b in zip(in_x, in_y, strict=True)]
        )
        residuals = compare_groups(x - ratios[codes] * y, codes, count, design)
    changes = []
    for group, (ours, theirs) in enumerate(zip(in_x, in_y, strict=True)):
        n = ours.n if paired else ours.n + theirs.n
        if not all(level > 0 for one in (ours, theirs) for level in (one.inside, one.outside)):
            changes.append(Estimate(nan, nan, nan, n, nan, NO_BASELINE_LEVEL))
            continue
        error = (residuals[group] if paired else ours).error(1 / ours.inside, 1 / ours.outside)
        if not paired:
            error += theirs.error(1 / theirs.inside, 1 / theirs.outside)
        # Rounding keeps the last bits of equal ratios from passing as a change.
        value = round(log(ours.inside / ours.outside) - log(theirs.inside / theirs.outside), 12)
        statistic = Statistic(value, error, n)
        if design.is_over_time:
            statistic = allow_for_days_in_gap(statistic, x, y, codes == group, design, relative=True)
        change = allow_for_looks(statistic, design).estimate(design.alpha)
        with np.errstate(over="ignore"):
            value, low, high = np.expm1([change.value, change.low, change.high]).tolist()
        changes.append(replace(change, value=value, low=low, high=high))
    return changes


def compare_groups(values: Floats, codes: Codes, count: int, design: Design) -> list[GroupComparison]:
    """Return each group set against the rest, in one pass over the rows."""
    if not (known := ~np.isnan(values)).all():
        values, codes, design = values[known], codes[known], design.take(known)
    values, codes, n = np.asarray(values, np.float64), codes.astype(np.intp, copy=False), len(values)
    sizes = np.bincount(codes, minlength=count)
    counted = sizes if design.counted is None else np.bincount(codes[design.counted], minlength=count)
    rows = _GroupedRows(Arm(values, design), codes, count)
    if np.count_nonzero(sizes) < 2:
        return [GroupComparison(nan, nan, nan, int(size), {}, 0, rows) for size in counted]
    centre = values[0] if values.min() == values.max() else values.mean()
    raw_sums, values = np.bincount(codes, values, count), values - centre
    with np.errstate(divide="ignore", invalid="ignore"):
        sums = np.bincount(codes, values, count)
        inside, outside = sums / sizes, (values.sum() - sums) / (n - sizes)
        between = {
            name: group_variances(values, codes, inside, outside, clusters, design.weight)
            for name, clusters in design.clusterings.items()
        }
        between["users"] = with_borrowed_spread(between["users"], values, sizes, design)
        means = raw_sums / sizes, (raw_sums.sum() - raw_sums) / (n - sizes), inside - outside
    return [
        GroupComparison(own, rest, gap, int(counted[group]), between, group, rows)
        for group, (own, rest, gap) in enumerate(np.transpose(means).tolist())
    ]
