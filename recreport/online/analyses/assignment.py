"""Whether users were assigned one by one and at a steady rate, or by city, by day or in stages."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recreport.analyses.clusters import THREAT, check_clusters, clusters_of, differences_by, may_be_clusters
from recreport.analyses.findings import Findings
from recreport.data import Codes, Floats
from recreport.inputs.ids import encode
from recreport.online.evidence import OnlineExperiment, observe
from recreport.online.logs import Log
from recreport.online.times import is_one_batch
from recreport.pages.sample_ratio import ALARM
from recreport.results import Threat
from recreport.stats.allocation import (
    are_counted_off,
    keeps_clusters_whole,
    lies_in_blocks,
    steady_split,
    turns_of_arms,
)
from recreport.support.arrays import distinct_values

_MOST_ARMS_EACH = 1.05
_NO_SIGN = 0.05


def check_assignment(out: Findings, experiment: OnlineExperiment, log: Log) -> bool:
    """Record the threats, and return whether users seem to have been split at one rate throughout."""
    if _check_turns(out, log, experiment.pooled.baseline):
        return False
    columns, switches = log.spare_columns | log.attributes, False
    if log.user is not None:
        switches = len(experiment.arm) >= _MOST_ARMS_EACH * len(distinct_values(log.user))
        # Had the values that users move between been assigned whole, those users would be in several arms.
        if not switches:
            columns = {name: own for name, own in columns.items() if not _is_passing(own, experiment)}
        elif (window := _check_switchback(out, log, log.user, experiment.pooled.baseline)) is not None:
            _check_entries(out, experiment, replace(log, user=window))
            return False
    has_changed = _check_entries(out, experiment, log)
    check_clusters(out, experiment.pooled, experiment.arm, columns, experiment.log_row)
    if not (switches or out.results.threats):
        _check_ranges(out, experiment, log)
    return not (has_changed or switches)


def _check_ranges(out: Findings, experiment: OnlineExperiment, log: Log) -> None:
    """Ids grow with time, so a range of them holds older users. Rows may also be numbered after sorting."""
    if log.user is None or log.user_ids is None:
        return
    arm = np.zeros(len(log.user_ids), np.int64)
    arm[log.user] = log.arm
    if not lies_in_blocks(arm):
        return
    parts = pc.extract_regex(log.user_ids.cast(pa.string()), r"^(?P<prefix>\D*)(?P<number>\d{1,18})$")
    if parts.null_count or len(pc.unique(parts.field("prefix"))) > 1:
        return
    if not are_counted_off(np.sort(parts.field("number").cast(pa.int64()))):
        finding = "the arms hold separate ranges of user ids, so the split may not be random"
        remedy = "If users were numbered after the split, say so under `accept: {uneven-assignment: REASON}`."
        measures = [measure.name for measure in experiment.pooled.measures]
        out.threaten(Threat("uneven-assignment", finding, remedy, measures, log.arms))


def _check_entries(out: Findings, experiment: OnlineExperiment, log: Log) -> bool:
    """Record a threat if the split changed as users came in, since early and late users differ."""
    if log.entered is None or is_one_batch(log.entered):
        return False
    user = np.arange(len(log.arm)) if log.user is None else log.user.astype(np.int64)
    entry = np.full(int(user.max()) + 1, np.inf)
    np.minimum.at(entry, user, log.entered)
    is_first, arms = log.entered == entry[user], len(log.arms)
    person, arm = np.divmod(distinct_values(user[is_first] * arms + log.arm[is_first]), arms)
    p = steady_split(arm, entry[person])
    if log.over_looks(p, len(arm)) >= ALARM:
        return False
    if sparse := _arm_with_fewer_rows(experiment, log, log.entered, out.study.seed):
        finding = (
            f"the users of {sparse} have fewer rows and first appear later (p < {ALARM}), "
            "as when some of its rows were lost"
        )
        remedy = (
            "Check that every arm's rows were logged alike. If an arm does change how often users act, "
            "add when they were assigned as 'assigned_at'."
        )
    else:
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
    return True


def _arm_with_fewer_rows(experiment: OnlineExperiment, log: Log, times: Floats, seed: int) -> str | None:
    """A ramp-up delays all of a user's rows. Fewer rows delay the first, but not one drawn at random."""
    rows = np.bincount(experiment.unit)
    ordered = times[np.lexsort((times, experiment.unit))]
    starts = np.cumsum(rows) - rows
    drawn = ordered[starts + np.random.default_rng(seed).integers(rows)]
    users = np.bincount(experiment.arm)
    sparse, latest = (np.bincount(experiment.arm, one) / users for one in (rows, ordered[starts]))
    is_explained = sparse.argmin() == latest.argmax() and steady_split(experiment.arm, drawn) > _NO_SIGN
    return log.arms[sparse.argmin()] if is_explained else None


def _check_turns(out: Findings, log: Log, baseline: str) -> bool:
    """Where the arms ran on different days, each turn is one unit, since days in a row are alike."""
    if log.day_of_row is None or (turn := turns_of_arms(log.day_of_row, log.arm, log.user)) is None:
        return False
    user = np.arange(len(turn)) if log.user is None else log.user.astype(np.int64)
    visit = np.unique((user * (int(turn.max()) + 1) + turn) * len(log.arms) + log.arm, return_inverse=True)[1]
    visits = observe(replace(log, user=visit), baseline, out.study)
    own = turn[visits.log_row]
    finding = (
        f"the arms ran on different days, in {turn.max() + 1} turns, and days differ for other reasons too"
    )
    remedy = "Switch arms more often, or assign users one by one. For a single change, give its `launch`."
    threat = Threat(THREAT, finding, remedy, [measure.name for measure in visits.pooled.measures], log.arms)
    if keeps_clusters_whole(own, visits.arm):
        threat = replace(threat, only_between=True, rechecked=differences_by(out, visits.pooled, own))
    out.threaten(threat)
    return True


def _check_switchback(out: Findings, log: Log, user: Codes, baseline: str) -> Codes | None:
    """Where users pass through windows or stores that were assigned whole, each visit stands for a user.

    Returns each row's window, if there are such.
    """
    columns = log.spare_columns
    values = {name: clusters_of(own) for name, own in columns.items() if may_be_clusters(name, own)}
    for name, value in sorted(values.items(), key=lambda pair: int(pair[1].max())):
        key = (value * (int(user.max()) + 1) + user) * len(log.arms) + log.arm
        _, first, visit = np.unique(key, return_index=True, return_inverse=True)
        # A session holds one user, for whom the intervals allow already.
        is_shared = len(distinct_values(key // len(log.arms))) > len(distinct_values(value))
        if is_shared and keeps_clusters_whole(value[first], log.arm[first]):
            visits = observe(replace(log, user=visit), baseline, out.study)
            check_clusters(out, visits.pooled, visits.arm, {name: columns[name]}, visits.log_row)
            return value
    return None


def _is_passing(column: pa.Array | pa.ChunkedArray, experiment: OnlineExperiment) -> bool:
    """Whether most users have several values, as of the shelf or the model that served a row."""
    if pa.types.is_nested(column.type) or pa.types.is_null(column.type):
        return False
    cells = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
    value, is_filled = np.asarray(encode(cells).indices), np.asarray(cells.is_valid())
    unit = experiment.unit[is_filled]
    one_value = np.empty(len(experiment.arm), value.dtype)
    one_value[unit] = value[is_filled]
    return 2 * len(distinct_values(unit[one_value[unit] != value[is_filled]])) > len(experiment.arm)
