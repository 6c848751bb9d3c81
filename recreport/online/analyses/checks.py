"""What could mislead in a comparison of arms: one extreme user, or a covariate that the arms moved."""

from collections.abc import Iterator

import numpy as np

from recreport import stats
from recreport.analyses.findings import Findings
from recreport.evidence.observations import Observations
from recreport.online.evidence import OnlineExperiment
from recreport.online.pages.outcomes import DecidingUser
from recreport.online.totals import linearise
from recreport.pages.sample_ratio import ALARM
from recreport.results import Measure, Threat
from recreport.stats.design import totals

LEAST_SHARE_OF_VARIANCE = 0.25
"""Any user can tip a result that is on the edge. Only one with this share of its variance stands out."""


def deciding_users(experiment: OnlineExperiment) -> Iterator[DecidingUser]:
    """Yield each difference from the baseline that would read differently without its most extreme user."""
    pooled = experiment.pooled
    for measure in pooled.measures:
        if experiment.own.is_yes_or_no(measure):
            continue
        for system in (one for one in pooled.systems if one != pooled.baseline):
            if deciding := _deciding_user(experiment, measure, system):
                yield deciding


def _deciding_user(experiment: OnlineExperiment, measure: Measure, system: str) -> DecidingUser | None:
    pooled = experiment.pooled
    pair, users = (system, pooled.baseline), pooled.design.users
    x, y = (pooled.of(measure)[arm] for arm in pair)
    if min(np.count_nonzero(~np.isnan(values)) for values in (x, y)) < 3:
        return None
    ours, theirs = (np.nan_to_num(v - np.nanmean(v)) / np.count_nonzero(~np.isnan(v)) for v in (x, y))
    squares = totals(ours - theirs, users) ** 2
    if not squares.max() > LEAST_SHARE_OF_VARIANCE * squares.sum():
        return None
    is_theirs = (np.arange(len(x)) if users is None else users) == squares.argmax()
    whole, rest = (_difference(one, measure, *pair) for one in (pooled, experiment.without(is_theirs)))
    was_clear, is_clear = (one.low > 0 or one.high < 0 for one in (whole, rest))
    if was_clear != is_clear:
        change = "no longer excludes zero" if was_clear else "excludes zero"
        change = f"has an interval that {change}"
    elif whole.value * rest.value < 0:
        change = "points the other way"
    elif abs(rest.value) < abs(whole.value) / 2:
        change = "is less than half as large"
    else:
        return None
    arm = system if not np.isnan(x[is_theirs]).all() else pooled.baseline
    own = experiment.own.of(measure)[arm]
    return DecidingUser(measure.name, system, arm, change, bool((own[is_theirs] == np.nanmax(own)).any()))


def _difference(observations: Observations, measure: Measure, system: str, versus: str) -> stats.Estimate:
    values, design = observations.of(measure), observations.design_of(measure)
    contrast = stats.mean_contrast(values[system], values[versus], design, measure.bounds, paired=False)
    return contrast.interval(design.alpha)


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
