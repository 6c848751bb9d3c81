"""Whether the arms are alike in traits, covariates, entry and response, as a random split makes them."""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from recreport import stats
from recreport.analyses import common
from recreport.analyses.clusters import check_clusters, clusters_of, may_be_clusters
from recreport.analyses.findings import Findings
from recreport.analyses.hulls import hulls
from recreport.analyses.response import check_response
from recreport.data import Codes
from recreport.inputs.ids import encode
from recreport.inputs.roles import fold
from recreport.online.analyses.outages import labels_of
from recreport.online.evidence import OnlineExperiment, observe
from recreport.online.logs import Log
from recreport.online.times import is_one_batch
from recreport.online.totals import linearise
from recreport.pages.sample_ratio import ALARM
from recreport.results import Results, Row, Threat
from recreport.stats.allocation import beyond_same_mix, keeps_clusters_whole, same_mix, steady_split
from recreport.stats.sequential import always_valid_p
from recreport.support.arrays import distinct_codes

# Any other column, such as a plan or a status, may be an effect of the arm.
_TRAIT = re.compile(
    "(user|geo)?(device|platform|os|browser|country|region|locale|gender)(type|category|name|code)?|usertype"
)
_LEAST_STEADY = 0.9
_MOST_ARMS_EACH = 1.05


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


def check_entries(out: Findings, experiment: OnlineExperiment, log: Log) -> None:
    """Record a threat if the split changed as users came in, since early and late users differ."""
    if log.entered is None or is_one_batch(log.entered):
        return
    user = np.arange(len(log.arm)) if log.user is None else log.user.astype(np.int64)
    entry = np.full(int(user.max()) + 1, np.inf)
    np.minimum.at(entry, user, log.entered)
    is_first, arms = log.entered == entry[user], len(log.arms)
    person, arm = np.divmod(distinct_codes(user[is_first] * arms + log.arm[is_first]), arms)
    p = steady_split(arm, entry[person])
    if (always_valid_p(p, len(arm), log.planned_users) if log.planned_users else p) < ALARM:
        finding = (
            f"the arms' shares of new users changed over time (p < {ALARM}), as in a ramp-up, "
            "so they may not hold comparable users"
        )
        remedy = (
            "If the log does not say when users were assigned, add that as 'assigned_at', since an arm may "
            "make them act sooner. If the split did change, keep only the users of one stage."
        )
        measures = [measure.name for measure in experiment.pooled.measures]
        out.threaten(Threat("changing-split", finding, remedy, measures, log.arms))


def check_assignment(out: Findings, experiment: OnlineExperiment, log: Log) -> None:
    """Record a threat if some column of the log or of its users was assigned whole."""
    columns = log.spare_columns | log.attributes
    if log.user is not None:
        # Had the values that users move between been assigned whole, those users would be in several arms.
        if len(experiment.arm) < _MOST_ARMS_EACH * len(distinct_codes(log.user)):
            columns = {name: own for name, own in columns.items() if not _is_passing(own, experiment)}
        elif _check_switchback(out, log, log.user, experiment.pooled.baseline):
            return
    check_clusters(out, experiment.pooled, experiment.arm, columns, experiment.log_row)


def _check_switchback(out: Findings, log: Log, user: Codes, baseline: str) -> bool:
    """Where users pass through windows or stores that were assigned whole, each visit stands for a user."""
    columns = log.spare_columns
    values = {name: clusters_of(own) for name, own in columns.items() if may_be_clusters(name, own)}
    for name, value in sorted(values.items(), key=lambda pair: int(pair[1].max())):
        key = (value * (int(user.max()) + 1) + user) * len(log.arms) + log.arm
        _, first, visit = np.unique(key, return_index=True, return_inverse=True)
        # A session holds one user, for whom the intervals allow already.
        is_shared = len(distinct_codes(key // len(log.arms))) > len(distinct_codes(value))
        if is_shared and keeps_clusters_whole(value[first], log.arm[first]):
            visits = observe(replace(log, user=visit), baseline, out.study)
            check_clusters(out, visits.pooled, visits.arm, {name: columns[name]}, visits.log_row)
            return True
    return False


def _is_passing(column: pa.Array | pa.ChunkedArray, experiment: OnlineExperiment) -> bool:
    """Whether most users have several values, as of the shelf or the model that served a row."""
    if pa.types.is_nested(column.type) or pa.types.is_null(column.type):
        return False
    cells = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
    value, is_filled = np.asarray(encode(cells).indices), np.asarray(cells.is_valid())
    unit = experiment.unit[is_filled]
    one_value = np.empty(len(experiment.arm), value.dtype)
    one_value[unit] = value[is_filled]
    return 2 * len(distinct_codes(unit[one_value[unit] != value[is_filled]])) > len(experiment.arm)


def check_mix(out: Findings, experiment: OnlineExperiment, log: Log, groups: Collection[str]) -> None:
    """Record a threat for each of the study's groups, and each usual trait, in which the arms differ."""
    traits = dict(labels_of(log, lambda name: name in groups or bool(_TRAIT.fullmatch(fold(name)))))
    arm, measures = experiment.arm, [measure.name for measure in experiment.pooled.measures]
    for name, of_rows in traits.items():
        value = of_rows[experiment.log_row]
        # What changes from row to row, such as the page, describes no user.
        if np.mean(value[experiment.unit] == of_rows) < _LEAST_STEADY:
            continue
        p = same_mix(value, arm)
        if (always_valid_p(p, len(arm), log.planned_users) if log.planned_users else p) < ALARM / len(traits):
            finding = f"the arms' users differ in '{name}' (p < {ALARM}), so the split may not be random"
            remedy = (
                f"Check how users were assigned and logged. If the arm itself changes '{name}', "
                "say so under `accept: {uneven-assignment: REASON}`."
            )
            again = _differences_without(out, experiment, beyond_same_mix(value, arm, out.study.seed))
            out.threaten(Threat("uneven-assignment", finding, remedy, measures, log.arms, rechecked=again))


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
        versions = [row for rows in left_out for row in _differences_without(out, experiment, rows)]
        again = hulls(versions, are_exhaustive=True)
        out.threaten(Threat("several-arms", finding, remedy, measures, log.arms, rechecked=again))


def _differences_without(
    out: Findings, experiment: OnlineExperiment, is_left_out: NDArray[np.bool_]
) -> list[Row]:
    again, rest = Findings("threats", out.study, Results()), experiment.without(is_left_out)
    for measure in rest.measures:
        common.add_mean_differences(again, rest, measure)
    return again.results.rows.all()


def check_responses(out: Findings, experiment: OnlineExperiment, log: Log) -> None:
    """Record a threat for each outcome that is missing for more of one arm's users than of another's."""
    for measure, values in zip(experiment.own.measures, log.outcomes.values(), strict=True):
        if (is_blank := np.isnan(values)).any():
            is_measured = np.bincount(experiment.unit, ~is_blank) > 0
            response = {
                arm: np.where(experiment.arm == at, is_measured, np.nan) for at, arm in enumerate(log.arms)
            }
            check_response(out, experiment.own, measure, response, experiment.without)
