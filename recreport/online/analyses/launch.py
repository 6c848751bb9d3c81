"""Before and after a launch: the step at the launch itself, and the outcome from day to day."""

from dataclasses import replace
from functools import cache
from itertools import product
from math import exp, inf

import numpy as np

from recreport import stats
from recreport.analyses.findings import Findings
from recreport.analyses.registry import declare_statistics
from recreport.data import Codes
from recreport.evidence.disclosure import Breakdown
from recreport.evidence.leaks import would_leak
from recreport.evidence.observations import Observations
from recreport.results import Row
from recreport.results.records import Records
from recreport.stats.launch import DailySeries, Step, daily_means, fit_step
from recreport.support.arrays import distinct_values, group_rows

declare_statistics("launch-step", "relative-launch-step", "daily-mean")
_DAYS_FOR_A_STEP = 14
"""Until a period has each weekday twice, a busy weekend can pass for a trend, and bias the step."""
_LOG_FACTORS = 0.1 * 2.0 ** np.arange(7)
"""How far from its start a search for a ratio looks, in turn. The last is a factor of 600."""


def add_steps(out: Findings, pooled: Observations, **keys: str) -> None:
    """Add the part of each difference between periods that came at the launch, and not by a trend.

    The relative difference is widened to hold the relative step. On a rising trend, a step is a smaller
    share of the level at the launch than of the earlier period's mean, and a gate in percent reads that row.
    """
    widened: dict[tuple[str, ...], Row] = {}
    for measure, (system, versus) in product(pooled.measures, pooled.pairs):
        values, design = pooled.of(measure), pooled.design_of(measure)
        at = {"system": system, "versus": versus, **keys}
        x, y = daily_means(values[system], design), daily_means(values[versus], design)
        difference = out.row(None, measure=measure.name, statistic="mean-difference", **at)
        if not (difference and x and y and isinstance(step := fit_step(x, y), Step)):
            continue
        margin = step.error.margin(design.alpha)
        steps = {"launch-step": stats.Estimate(step.value, step.value - margin, step.value + margin, 0)}
        plain = out.row(difference, statistic="relative-difference")
        if plain and (relative := relative_step(x, y, design.alpha)):
            steps["relative-launch-step"] = relative
            widened[plain[1:7]] = plain._replace(
                low=min(plain.low, relative.low), high=max(plain.high, relative.high)
            )
        for statistic, estimate in steps.items() if max(len(x.day), len(y.day)) >= _DAYS_FOR_A_STEP else ():
            out.add(measure.name, statistic, replace(estimate, n=len(pooled)), **at)
    out.results.rows = Records(widened.get(row[1:7], row) for row in out.results.rows.all())


def relative_step(x: DailySeries, y: DailySeries, alpha: float) -> stats.Estimate | None:
    """Return the factor, less 1, by which `y` must be scaled to run on into `x` with no step.

    The interval holds each factor that leaves no clear step, as in Fieller's method. There is no estimate
    where no factor closes the step.
    """
    from scipy.optimize import brentq

    @cache
    def step_at(log_factor: float) -> Step:
        step = fit_step(x, y._replace(value=y.value * exp(log_factor)))
        assert isinstance(step, Step)
        return step

    def crossing(start: float, side: int) -> float:
        """The log factor nearest `start` at which the step is `side` margins from zero."""

        def excess(log_factor: float) -> float:
            step = step_at(log_factor)
            return step.value - side * step.error.margin(alpha)

        direction = 1 if excess(start) > 0 else -1
        for end in start + direction * _LOG_FACTORS:
            if direction * excess(end) <= 0:
                return float(brentq(excess, start, end, xtol=1e-6))
        return direction * inf

    if not np.isfinite(centre := crossing(0.0, 0)):
        return None
    low, high = crossing(centre, 1), crossing(centre, -1)
    return stats.Estimate(exp(centre) - 1, exp(low) - 1, exp(high) - 1, len(x.day) + len(y.day))


def add_days(out: Findings, pooled: Observations, protected: Observations) -> None:
    """Add each period's curve of the primary outcome by day, with the later period starting at day 0.

    Days with few people are joined. There is no curve if its points and the published means of `protected`
    would together isolate a few people.
    """
    measure, least = pooled.primary, out.study.min_group_size
    if (day := pooled.design.repetition) is None:
        return
    starts = _starts_of_spans(protected, least)
    if would_leak(protected, measure, [Breakdown(codes=_spans(protected, starts))]):
        return
    span, design = _spans(pooled, starts), pooled.design_of(measure)
    launch = max(day[~np.isnan(values)].min(initial=day.max()) for values in pooled.of(measure).values())
    middle = np.bincount(span, day)[np.unique(span)] / np.bincount(span)[np.unique(span)] - launch
    for system, values in pooled.of(measure).items():
        if series := daily_means(values, replace(design, repetition=span)):
            x = middle[np.searchsorted(np.unique(span), series.day)]
            out.curve(measure.name, "daily-mean", x, series.value, system=system)


def _starts_of_spans(observations: Observations, least: int) -> dict[str, list[int]]:
    """For each period, the first day of each run of days that has `least` people."""
    day, starts = observations.design.repetition, {}
    assert day is not None
    user = np.arange(len(day)) if observations.design.user is None else observations.design.user
    for system, values in observations.of(observations.primary).items():
        known = np.flatnonzero(~np.isnan(values))
        own, people = [0], set[int]()
        for at, rows in enumerate(group_rows(day[known], int(day.max()) + 1)):
            people.update(distinct_values(user[known[rows]])[:least].tolist())
            if len(people) >= least:
                own, people = [*own, at + 1], set()
        # What follows the last full run joins it.
        starts[system] = own[:-1] or own
    return starts


def _spans(observations: Observations, starts: dict[str, list[int]]) -> Codes:
    """Each row's run of days, numbered through both periods."""
    day, first = observations.design.repetition, 0
    assert day is not None
    span = np.zeros(len(day), np.int64)
    for system, values in observations.of(observations.primary).items():
        known = ~np.isnan(values)
        span[known] = first + np.searchsorted(starts[system], day[known], "right") - 1
        first += len(starts[system])
    return span
