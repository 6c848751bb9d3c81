"""Change over periods: distributions, group gaps, lists and exposure."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from recreport import stats
from recreport.analyses import common
from recreport.analyses.extremes import least_people, public_axis
from recreport.analyses.findings import Findings
from recreport.analyses.registry import Part, declare_statistics, section
from recreport.data import Floats
from recreport.evidence.disclosure import PERIODS
from recreport.evidence.gathering import Evidence
from recreport.evidence.observations import Observations
from recreport.evidence.periods import Period, both_periods, periods_of, steps_of
from recreport.evidence.sampling import has_sampled_lists
from recreport.evidence.trials import Trial
from recreport.groups import Grouping
from recreport.metrics import Run, inequality
from recreport.results import Measure, Row
from recreport.review import turnover
from recreport.review.analyses.latest import add_latest_step
from recreport.review.pages.monitoring import MonitoringFacts
from recreport.stats.drift import drift

_BAND = (0.1, 0.5, 0.9)
TURNOVER = Measure(
    "turnover",
    "List turnover",
    higher_is_better=None,
    meaning=f"The share of a user's top {turnover.TOP} catalogue items that are new since the last period.",
)

declare_statistics("mean-change", "shift-p", "*-by-period", "gini", "cumulative-gini", "cumulative-coverage")


@section("monitoring", Part.PERIODS)
def monitoring(evidence: Evidence, out: Findings) -> MonitoringFacts | None:
    if (observations := evidence.observations) is None:
        return None
    if len(periods := periods_of(observations)) < 2:
        return None
    _add_levels(out, observations, periods)
    _add_latest(out, observations, periods[-1])
    steps = _add_shifts(out, observations, periods)
    add_latest_step(out, observations, *periods[-2:])
    groups = {
        grouping.name: _add_gaps(out, observations, grouping, periods)
        for grouping in observations.disclosure.period_groupings
    }
    for system in observations.systems if evidence.trials else ():
        trials = [[evidence.trials[index] for index in period.scenarios] for period in periods]
        if not has_sampled_lists(evidence):
            _add_exposure(out, system, periods, trials)
        _add_turnover(out, system, periods, [some[-1] for some in trials])
    return MonitoringFacts({period.name: period.label for period in periods}, steps, groups)


def _add_curve(out: Findings, rows: list[Row], first: int = 0) -> None:
    """One statistic over the periods, from the one numbered `first`."""
    like = rows[0]
    values, lows, highs = zip(*((row.value, row.low, row.high) for row in rows), strict=True)
    keys = {"system": like.system, "group": like.group}
    out.curve(
        like.measure,
        f"{like.statistic}-by-period",
        range(first, first + len(rows)),
        values,
        lows,
        highs,
        **keys,
    )


def _add_levels(out: Findings, observations: Observations, periods: list[Period]) -> None:
    measure, observations = observations.primary, replace(observations, groupings=[])
    span, least = public_axis(out, observations, measure), least_people(out, observations)
    tests, parts = [], [observations.take(period.rows) for period in periods]
    measures = observations.measures_by(PERIODS)
    for period, within in zip(periods, parts, strict=True):
        common.add_spread(out, within, measure, span, scenario=period.label)
        tests += common.add_mean_differences(out, within, measure, scenario=period.label)
        for each in measures:
            common.add_means(out, within, each, scenario=period.label)
    labels = [period.label for period in periods]
    # Page one opens with the latest period, so a long history must not weaken its test.
    out.adjust(
        [test for test in tests if test.scenario in labels[-2:]], "differences in the last two periods"
    )
    out.adjust([test for test in tests if test.scenario in labels[:-2]], "differences in earlier periods")
    for system, values in observations.of(measure).items():
        _add_curve(out, out.rows("mean", measure=measure.name, system=system, scenario=labels))
        if observations.is_weighted:
            continue
        bands = [
            stats.quantiles(values[period.rows], _BAND, part.design, measure.bounds, least)
            for period, part in zip(periods, parts, strict=True)
        ]
        low, middle, high = np.array([[one.value for one in band] for band in bands]).T
        out.curve(measure.name, "band-by-period", range(len(periods)), middle, low, high, system=system)


def _add_latest(out: Findings, observations: Observations, period: Period) -> None:
    """The further comparisons that gates read, since a gate must hold in the latest period too."""
    at = {"scenario": period.label}
    latest = replace(observations, groupings=observations.disclosure.period_groupings).take(period.rows)
    primary, *others = observations.measures_by(PERIODS)
    tests = [test for measure in others for test in common.add_mean_differences(out, latest, measure, **at)]
    out.adjust(tests, "secondary differences in the latest period")
    for measure in (primary, *others):
        common.add_shapes(out, latest, measure, **at)
        common.add_differences(out, latest, measure, **at)
    for grouping in latest.groupings:
        tests = []
        for label, rows in grouping.rows().items():
            common.add_means(out, group := latest.take(rows), primary, group=label, **at)
            tests += common.add_mean_differences(out, group, primary, group=label, **at)
        out.adjust(tests, f"differences by {grouping.name} in the latest period")


def _add_shifts(
    out: Findings, observations: Observations, periods: list[Period]
) -> dict[str, tuple[str, str]]:
    """Test each period against the one before; and, for slow drift, the last against the first.

    Returns the two periods' names under each step's scenario.
    """
    name, of_means, of_shapes = observations.primary.name, [], []
    names = {}
    for before, after in steps_of(periods):
        label = after.label_against(before)
        names[label] = before.name, after.name
        both, later = both_periods(observations, before, after)
        for system, values in both.of(both.primary).items():
            change, p = drift(values, later, both.design)
            keys = {"system": system, "scenario": label}
            if both.is_weighted:
                # The shape of weighted values follows the weights, so only their mean is tested.
                change, p = both.vetted_gaps([change] * 2, both.primary, later, system)[1], np.nan
            of_means.append(out.add_tested(name, "mean-change", change, **keys))
            of_shapes.append(out.add(name, "shift-p", p, change.n, **keys))
    out.adjust(of_means, "changes in the mean")
    out.adjust(of_shapes, "shifts")
    out.nominate([*of_means, *of_shapes])
    return names


def _add_gaps(
    out: Findings, observations: Observations, grouping: Grouping, periods: list[Period]
) -> list[str]:
    """Returns the labels of the groups that it followed."""
    measure = observations.primary
    if len(grouping) < 2:
        return []
    for system, values in observations.of(measure).items():
        over_time = [
            stats.gaps(
                values[period.rows],
                grouping.codes[period.rows],
                len(grouping),
                observations.design.take(period.rows),
                measure.bounds,
            )
            for period in periods
        ]
        if observations.is_weighted:
            over_time = [
                observations.take(period.rows).vetted_gaps(gaps, measure, grouping.codes[period.rows], system)
                for period, gaps in zip(periods, over_time, strict=True)
            ]
        for label, gaps in zip(grouping.labels, zip(*over_time, strict=True), strict=True):
            rows = [
                out.add(measure.name, "gap", gap, system=system, group=label, scenario=period.label)
                for period, gap in zip(periods, gaps, strict=True)
            ]
            _add_curve(out, rows)
    return grouping.labels


def _add_exposure(out: Findings, system: str, periods: list[Period], trials: list[list[Trial]]) -> None:
    """The cumulative figures describe the lists that were served, so they have no interval."""
    so_far = np.zeros(trials[0][0].corpus.catalogue_size)
    series: dict[str, list[Row]] = {}
    for period, some in zip(periods, trials, strict=True):
        runs = [trial.runs[system] for trial in some if system not in trial.slot.repeated]
        exposure = np.sum([run.exposure for run in runs], axis=0)
        so_far += exposure
        values: dict[str, float | stats.Estimate] = {
            "gini": _gini(exposure, runs, out.results.alpha),
            "cumulative-gini": inequality.gini(so_far),
            "cumulative-coverage": float(np.mean(so_far > 0)),
        }
        for statistic, value in values.items():
            row = out.add("exposure", statistic, value, len(so_far), system=system, scenario=period.label)
            series.setdefault(statistic, []).append(row)
    for rows in series.values():
        _add_curve(out, rows)


def _gini(exposure: Floats, runs: list[Run], alpha: float) -> stats.Estimate:
    """The Gini index of these runs' `exposure`, with the jackknife's interval over their folds of users."""
    by_fold = np.zeros((max(run.totals["folds"].shape[0] for run in runs), len(exposure) + 1))
    for run in runs:
        run.totals["folds"].add_to(by_fold[: run.totals["folds"].shape[0]])
    left_out = np.array([inequality.gini(row) for row in (by_fold.sum(axis=0) - by_fold)[:, :-1]])
    error = stats.jackknife_error(left_out)
    return stats.Statistic(inequality.gini(exposure), error, len(exposure), stats.UNIT).interval(alpha)


def _add_turnover(out: Findings, system: str, periods: list[Period], trials: list[Trial]) -> None:
    if not all(turnover.has_turnover(trial.scenario) for trial in trials):
        return
    tops = (turnover.top_by_user(trial.runs[system], trial.truth.user) for trial in trials)
    design, rows = stats.Design(out.study.confidence), []
    for period, (before, after) in zip(periods[1:], pairwise(tops), strict=True):
        shares = turnover.turnover(before, after)
        if np.count_nonzero(~np.isnan(shares)) < out.study.min_group_size:
            shares = shares[:0]
        keys = {"system": system, "scenario": period.label}
        rows.append(out.add(TURNOVER.name, "mean", stats.mean(shares, design, stats.UNIT), None, **keys))
        for name, level in (("p10", 0.1), ("p90", 0.9)):
            (quantile,) = stats.quantiles(shares, [level], design, stats.UNIT, out.study.min_group_size)
            out.add(TURNOVER.name, name, quantile, None, **keys)
    if any(row.n for row in rows):
        out.define([TURNOVER])
        _add_curve(out, rows, first=1)
