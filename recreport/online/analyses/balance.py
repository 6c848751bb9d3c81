"""Whether the arms are alike in traits, covariates and response, as a random split makes them."""

from collections.abc import Collection

import numpy as np
import pyarrow as pa

from recreport import stats
from recreport.analyses.clusters import differences_in
from recreport.analyses.findings import Findings
from recreport.analyses.hulls import hulls
from recreport.analyses.response import check_response
from recreport.analyses.threats.failure_codes import silence_threat
from recreport.online.analyses.labels import excludes_some, is_standing, is_trait, labels_of, parts_the_arms
from recreport.online.analyses.outages import SAME_WINDOW, WINDOWS
from recreport.online.evidence import OnlineExperiment
from recreport.online.history import histories
from recreport.online.logs import Log
from recreport.online.times import conversion_delays, observation_windows
from recreport.online.totals import linearise
from recreport.pages.sample_ratio import ALARM
from recreport.results import Threat
from recreport.stats.allocation import beyond_same_mix, extremes_of_one_arm, same_mix, steady_split
from recreport.stats.outages import abrupt_end
from recreport.stats.stray_codes import is_silent

_LEAST_STEADY = 0.9
_LEAST_APART = 20
_UNEVENLY_KNOWN = 0.05


def check_covariates(out: Findings, experiment: OnlineExperiment) -> None:
    """Record a threat for each covariate that differs between the arms by more than a random split allows."""
    pooled, arm = experiment.pooled, experiment.arm
    baseline = pooled.systems.index(pooled.baseline)
    for name, covariate in experiment.covariates.items():
        values = linearise(covariate.top, covariate.bottom, arm).values
        by_arm = [np.where(arm == at, values, np.nan) for at in range(len(pooled.systems))]
        level = ALARM / (len(by_arm) - 1)
        gaps = (
            stats.mean_contrast(own, by_arm[baseline], pooled.design, paired=False).interval(level)
            for at, own in enumerate(by_arm)
            if at != baseline
        )
        if any(gap.low > 0 or gap.high < 0 for gap in gaps):
            finding = (
                f"the covariate {covariate.formula} differs between the arms (p < {ALARM}), "
                "so it is not from before the experiment or the split was not random"
            )
            remedy = "Take the covariate from before users were assigned, and check the assignment."
            out.threaten(Threat("unbalanced-covariate", finding, remedy, [name], pooled.systems))


def check_history(out: Findings, experiment: OnlineExperiment, log: Log) -> None:
    """Record a threat if the arms' users already differed before the experiment."""
    columns = dict(histories(log))
    arm, measures = experiment.arm, [measure.name for measure in experiment.pooled.measures]
    for name, of_rows in columns.items():
        value = of_rows[experiment.log_row]
        # What changes from row to row is a running count, which the arm may move.
        if not np.array_equal(value[experiment.unit], of_rows, equal_nan=True):
            continue
        # The arm may also decide whose past is known, as when it was joined to orders.
        is_known = ~np.isnan(value)
        if not is_known.any() or same_mix(is_known.astype(np.int64), arm) < _UNEVENLY_KNOWN:
            continue
        p = steady_split(arm[is_known], value[is_known])
        if log.over_looks(p, len(arm)) < ALARM / len(columns):
            finding = f"the arms' users differ in '{name}' (p < {ALARM}), so the split may not be random"
            remedy = (
                f"Check how users were assigned. If '{name}' is not from before the experiment, "
                "say so under `accept: {unbalanced-covariate: REASON}`."
            )
            out.threaten(Threat("unbalanced-covariate", finding, remedy, measures, log.arms))
            return


def check_mix(out: Findings, experiment: OnlineExperiment, log: Log, groups: Collection[str]) -> list[str]:
    """Record a threat for each group or usual trait in which the arms differ, and return their names."""
    uneven = []
    traits = dict(labels_of(log, lambda name: name in groups or is_trait(name)))
    baseline = log.arms.index(experiment.pooled.baseline)
    traits |= {
        name: own for name, own in labels_of(log, is_standing) if excludes_some(own, log.arm, baseline)
    }
    arm, measures = experiment.arm, [measure.name for measure in experiment.pooled.measures]
    for name, of_rows in traits.items():
        value = of_rows[experiment.log_row]
        # What changes from row to row, such as the page, describes no user.
        if np.mean(value[experiment.unit] == of_rows) < _LEAST_STEADY:
            continue
        if parts_the_arms(log, name, of_rows) and np.bincount(value).max() >= _LEAST_APART:
            finding = f"no value of '{name}' is in more than one arm, so the split was not random"
            remedy = (
                "Assign users at random, or say why they compare under `accept: {uneven-assignment: REASON}`."
            )
            out.threaten(Threat("uneven-assignment", finding, remedy, measures, log.arms))
            uneven.append(name)
            continue
        p = same_mix(value, arm)
        if log.over_looks(p, len(arm)) < ALARM / len(traits):
            finding = f"the arms' users differ in '{name}' (p < {ALARM}), so the split may not be random"
            remedy = (
                f"Check how users were assigned and logged. If the arm itself changes '{name}', "
                "say so under `accept: {uneven-assignment: REASON}`."
            )
            again = differences_in(out, experiment.without(beyond_same_mix(value, arm, out.study.seed)))
            out.threaten(Threat("uneven-assignment", finding, remedy, measures, log.arms, rechecked=again))
            uneven.append(name)
    return uneven


def check_windows(out: Findings, experiment: OnlineExperiment, log: Log) -> None:
    """Record a threat if a column says that the arms' users were observed for different lengths of time."""
    arm, measures = experiment.arm, [measure.name for measure in experiment.pooled.measures]
    # In a log with none of the usual outcomes, every column of numbers is read as one.
    columns = {name: pa.array(own) for name, own in log.outcomes.items()} | log.spare_columns | log.attributes
    for name, of_rows in observation_windows(columns, log.arm, log.entered):
        window = np.full(len(arm), -np.inf)
        np.maximum.at(window, experiment.unit, of_rows)
        p = steady_split(arm, window)
        if log.over_looks(p, len(arm)) < ALARM:
            finding = f"the arms differ in '{name}', so they were observed for different lengths of time"
            beyond = beyond_same_mix(np.unique(window, return_inverse=True)[1], arm, out.study.seed)
            again = [] if beyond.all() else differences_in(out, experiment.without(beyond))
            remedy = f"{SAME_WINDOW} If '{name}' is what was tested, set `accept: {{{WINDOWS}: REASON}}`."
            out.threaten(Threat(WINDOWS, finding, remedy, measures, log.arms, rechecked=again))
            return


def check_silent_baseline(out: Findings, experiment: OnlineExperiment, log: Log) -> None:
    """Record a threat for each outcome that the baseline never has, though its users should often have it."""
    baseline = experiment.pooled.baseline
    is_own = experiment.arm == log.arms.index(baseline)
    for measure, values in zip(experiment.pooled.measures, log.outcomes.values(), strict=True):
        if measure.higher_is_better is not False and not values[is_own[experiment.unit]].any():
            totals = np.bincount(experiment.unit, np.abs(np.nan_to_num(values)))
            if is_silent(totals[is_own], totals[~is_own]):
                out.threaten(silence_threat("lost-data", measure, baseline))


def check_delays(out: Findings, experiment: OnlineExperiment, log: Log) -> None:
    """Record a threat if one arm's conversions end abruptly some time after entry, and the others' go on."""
    arm, measures = experiment.arm, dict(zip(log.outcomes, experiment.pooled.measures, strict=True))
    if not (names := [measures[name].name for name in ("conversion", "revenue") if name in measures]):
        return
    entered = None
    if log.entered is not None:
        entry = np.full(len(arm), np.inf)
        np.minimum.at(entry, experiment.unit, log.entered)
        entered = entry[experiment.unit]
    for of_rows in conversion_delays(log.spare_columns, entered):
        delay = np.full(len(arm), np.nan)
        np.fmin.at(delay, experiment.unit, of_rows)
        for at, name in enumerate(log.arms):
            own, rest = (delay[(delay >= 0) & side] for side in (arm == at, arm != at))
            if log.over_looks(abrupt_end(own, rest), len(arm)) < ALARM / len(log.arms):
                finding = (
                    f"the conversions of {name} stop sooner after a user's entry than those of the rest, "
                    "as when it was observed for less time"
                )
                # Only a conversion can be cut to the window, since a user's revenue may be of several times.
                is_late = delay > own.max()
                cut = [one._replace(top=np.where(is_late, 0, one.top)) for one in experiment.totals]
                again = differences_in(out, experiment.observations_of(cut, experiment.covariates))
                again = [row for row in again if row.measure == names[0] and "conversion" in measures]
                out.threaten(Threat(WINDOWS, finding, SAME_WINDOW, names, log.arms, rechecked=again))
                return


def check_extremes(out: Findings, experiment: OnlineExperiment, log: Log) -> None:
    """Record a threat if one arm has nearly all of the few users with the most impressions or clicks."""
    columns = [log.impressions, *([np.nan_to_num(log.outcomes["click"])] if "click" in log.outcomes else [])]
    is_extreme = np.logical_or.reduce(
        [extremes_of_one_arm(np.bincount(experiment.unit, one), experiment.arm, ALARM) for one in columns]
    )
    if is_extreme.any():
        arm = log.arms[np.bincount(experiment.arm[is_extreme]).argmax()]
        finding = f"a few users are far more active than the rest, as bots are, and nearly all are in {arm}"
        remedy = "Leave bots out, or say why these count under `accept: {extreme-users: REASON}`."
        measures = [measure.name for measure in experiment.pooled.measures]
        again = differences_in(out, experiment.without(is_extreme))
        out.threaten(Threat("extreme-users", finding, remedy, measures, log.arms, rechecked=again))


def check_crossings(out: Findings, experiment: OnlineExperiment, log: Log) -> None:
    """Record a threat if some users are in several arms. If most are, that is the design."""
    if log.user is None:
        return
    user = log.user[experiment.log_row]
    arms_of_user = np.bincount(user)
    if 0 < np.count_nonzero(arms_of_user > 1) < np.count_nonzero(arms_of_user == 1):
        finding = "some users are in more than one arm, and what they did may count for the wrong one"
        remedy = "Give each user the arm to which they were first assigned."
        measures = [measure.name for measure in experiment.pooled.measures]
        # They may belong to any one arm. Only leaving them out could rob that arm of its best users.
        left_out = ((arms_of_user[user] > 1) & (experiment.arm != at) for at in range(len(log.arms)))
        versions = [row for rows in left_out for row in differences_in(out, experiment.without(rows))]
        again = hulls(versions, are_exhaustive=True)
        out.threaten(Threat("several-arms", finding, remedy, measures, log.arms, rechecked=again))


def check_responses(out: Findings, experiment: OnlineExperiment, log: Log) -> None:
    """Record a threat for each outcome that is missing for more of one arm's users than of another's."""
    for measure, values in zip(experiment.own.measures, log.outcomes.values(), strict=True):
        if (is_blank := np.isnan(values)).any():
            is_measured = np.bincount(experiment.unit, ~is_blank) > 0
            response = {
                arm: np.where(experiment.arm == at, is_measured, np.nan) for at, arm in enumerate(log.arms)
            }
            check_response(out, experiment.own, measure, response, experiment.without)
