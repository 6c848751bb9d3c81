"""Comparing the periods before and after a launch, whose days are not independent draws.

A difference between two periods' means holds the launch's step, but also any trend, weekly cycle or slow
drift. So its interval is widened to hold that of the step in an interrupted time series: a segmented
regression of the daily values on time and period (Wagner and others 2002), with AR(1) errors (Prais and
Winsten 1954). A few weeks say little of the autocorrelation, so no single estimate of it is trusted. The
fits are averaged over a grid of error structures, each weighted by its restricted likelihood (REML).
"""

from dataclasses import replace
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from recreport.stats.caveats import Caveat
from recreport.stats.comparer import Guard, Sides, Statistic
from recreport.stats.design import Design
from recreport.stats.error import Error
from recreport.support.arrays import Codes, Floats

LEAST_DAYS = 7
"""A shorter period has not seen every day of the week, and shows next to nothing of how days vary."""
NEAREST_DAYS = 60
"""The step is fitted to this many days on each side of the launch, since no trend stays straight for long."""

NO_DATES = Caveat(
    "no-dates",
    "The log has no dates, so the change cannot be set against the usual change from day to day.",
    "Add a timestamp column, or assign users to the arms at random.",
)
TOO_FEW_DAYS = Caveat(
    "too-few-days",
    f"A period has data on fewer than {LEAST_DAYS} days, too few to show the usual ups and downs.",
    "Log at least a week on each side of the launch, and better four, or assign users to the arms at random.",
)

_LEAST_TO_FIT = 3
_NEARLY_BEST = 0.5
"""The fall in the log-likelihood at one standard error from its maximum."""
_AUTOCORRELATIONS = (0.0, 0.3, 0.5, 0.7, 0.8, 0.9)
_NOISE_SHARES = (0.02, 0.3, 0.7)
"""The share of a typical day's variance that comes from sampling its users, and so does not carry over."""
_WEEKDAY_VARIANCES = (0.0, 0.5, 4.0, 50.0)
"""The variance between the days of the week, as a multiple of the rest."""


class DailySeries(NamedTuple):
    """One period's value on each day that has data."""

    day: Codes
    value: Floats
    weight: Floats
    """The rows, or impressions, behind each value."""


def daily_means(values: Floats, design: Design, rows: NDArray[np.bool_] | None = None) -> DailySeries | None:
    """Return each day's mean of the flagged rows that are not NaN, or None if the design has no days."""
    if design.repetition is None:
        return None
    known = ~np.isnan(values) if rows is None else rows & ~np.isnan(values)
    day, values = design.repetition[known], values[known]
    weights = np.bincount(day, None if design.weight is None else design.weight[known]).astype(np.float64)
    days, centre = np.flatnonzero(weights), values.mean() if len(values) else 0.0
    # Dividing the deviations by the weights also turns a linearised ratio back into each day's own ratio.
    return DailySeries(days, centre + np.bincount(day, values - centre)[days] / weights[days], weights[days])


def daily_gaps(
    group: DailySeries | None, rest: DailySeries | None, *, ratio: float = 1.0, relative: bool = False
) -> DailySeries | None:
    """Return each day's value of a group minus `ratio` times the rest's, or None if there are no days.

    A `relative` gap is the logarithm of their ratio, to first order, so that a day may have a mean of zero.
    """
    if group is None or rest is None:
        return None
    days, in_own, in_rest = np.intersect1d(group.day, rest.day, return_indices=True)

    def levels(series: DailySeries) -> Floats:
        if not relative:
            return series.value
        mean = np.average(series.value, weights=series.weight)
        return np.log(mean) + series.value / mean - 1

    weight = 1 / (1 / group.weight[in_own] + 1 / rest.weight[in_rest])
    return DailySeries(days, levels(group)[in_own] - ratio * levels(rest)[in_rest], weight)


class Step(NamedTuple):
    """How far one period's level lies above the other's, once trend and weekdays are taken out."""

    value: float
    error: Error


def fit_step(x: DailySeries | None, y: DailySeries | None) -> Step | Caveat:
    """Return the step from the period `y` to the period `x`, or the reason that none can be fitted."""
    if x is None or y is None:
        return NO_DATES
    if min(len(x.day), len(y.day)) < LEAST_DAYS:
        return TOO_FEW_DAYS
    first, last = slice(NEAREST_DAYS), slice(-NEAREST_DAYS, None)
    near_x, near_y = (first, last) if x.day.mean() > y.day.mean() else (last, first)
    day, value, weight = (np.r_[ours[near_x], theirs[near_y]] for ours, theirs in zip(x, y, strict=True))
    return _fit(day, value, weight, len(x.day[near_x]))


def _fit(day: Codes, value: Floats, weight: Floats, in_first: int) -> Step:
    """The step from the other days to the first `in_first`. If there are no others, the error of a level."""
    # Days' sizes matter only roughly, and rounding them lets most series of a study share their models.
    noise = np.exp2(np.round(np.log2(np.median(weight) / weight)))
    models = _models(tuple((day - day.min()).tolist()), in_first, tuple(noise.tolist()))

    value, df = value - value.mean(), len(day) - (3 if in_first < len(day) else 1)
    steps, squares = models.step @ value, (models.residual @ value) @ value
    if squares.min() <= 0:
        return Step(float(steps.mean()), Error(0.0, df))
    log_likelihood = -(models.log_determinant + df * np.log(squares)) / 2
    share = np.exp(log_likelihood - log_likelihood.max())
    share /= share.sum()
    step = float(share @ steps)
    variances = models.step_variance * squares / df
    variance = share @ (variances + (steps - step) ** 2)
    if in_first == len(day):
        # Slow drift hides in a level, where the residuals cannot show it. So the level takes the greatest
        # error among the structures that fit nearly best, in the manner of Berger and Boos (1994).
        variance = max(variance, variances[log_likelihood >= log_likelihood.max() - _NEARLY_BEST].max())
    return Step(step, Error(float(variance), df))


def allow_for_days(contrast: Statistic, difference: float, step: Step | Caveat) -> Statistic:
    """Return a contrast of two periods, with margins that also hold the step's interval.

    `difference` is the plain difference between the periods, which is the contrast's value unless that
    scales the baseline.
    """
    if isinstance(step, Caveat):
        return replace(contrast, caveat=step)
    shift = step.value - difference

    def margins(alpha: float) -> Sides:
        (down, up), margin = contrast.margins(alpha), step.error.margin(alpha)
        return Sides(max(down, margin - shift), max(up, margin + shift))

    return replace(contrast, find_guard=lambda: Guard(margins))


def allow_for_days_in_mean(mean: Statistic, days: DailySeries | None) -> Statistic:
    """Return one period's mean or gap, with margins that allow for each day's likeness to the last."""
    if days is None or len(days.day) < _LEAST_TO_FIT:
        return mean
    last = slice(-NEAREST_DAYS, None)
    error = _fit(days.day[last], days.value[last], days.weight[last], len(days.day[last])).error

    def margins(alpha: float) -> Sides:
        return Sides(*(max(margin, error.margin(alpha)) for margin in mean.margins(alpha)))

    return replace(mean, find_guard=lambda: Guard(margins))


def allow_for_days_in_gap(
    change: Statistic,
    x: Floats,
    y: Floats,
    in_group: NDArray[np.bool_],
    design: Design,
    *,
    relative: bool = False,
) -> Statistic:
    """As `allow_for_days`, for the change in a group's gap to the rest."""
    gaps = (
        daily_gaps(
            daily_means(column, design, in_group), daily_means(column, design, ~in_group), relative=relative
        )
        for column in (x, y)
    )
    return allow_for_days(change, change.value, fit_step(*gaps))


class _Models(NamedTuple):
    """Generalised least squares under each error structure of the grid, which is the first axis."""

    step: Floats
    """The weights that turn daily values into the step."""
    step_variance: Floats
    """As a multiple of the errors' variance."""
    residual: Floats
    """The quadratic form that gives the residual sum of squares."""
    log_determinant: Floats
    """The part of the restricted deviance that does not depend on the values."""


@lru_cache(maxsize=12)
def _models(days: tuple[int, ...], in_first: int, noise: tuple[float, ...]) -> _Models:
    """`days` are those of one period, `in_first` in number, and then the other's. `noise` is relative."""
    day = np.array(days)
    apart = np.abs(day[:, None] - day)
    # In a log of weekly totals, it is one week that resembles the last.
    lag = apart / np.median(np.diff(np.unique(day)))
    covariances = np.array(
        [
            (1 - share) * correlation**lag + share * np.diag(noise) + weekdays * (apart % 7 == 0)
            for correlation, share, weekdays in product(_AUTOCORRELATIONS, _NOISE_SHARES, _WEEKDAY_VARIANCES)
        ]
    )
    predictors = np.column_stack([np.arange(len(day)) < in_first, np.ones(len(day)), day / day.max()])
    if in_first == len(day):
        predictors = predictors[:, :1]
    precision = np.linalg.inv(covariances)
    weighted = predictors.T @ precision
    information = weighted @ predictors
    variances = np.linalg.inv(information)
    coefficients = variances @ weighted
    return _Models(
        coefficients[:, 0],
        variances[:, 0, 0],
        precision - weighted.transpose(0, 2, 1) @ coefficients,
        np.linalg.slogdet(covariances)[1] + np.linalg.slogdet(information)[1],
    )
