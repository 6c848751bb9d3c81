"""Online experiments: what users did in each arm."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from recreport import stats
from recreport.analyses import common
from recreport.analyses.arms import add_arm_differences
from recreport.analyses.findings import Findings
from recreport.analyses.privacy import count_people, note_changes
from recreport.analyses.ranking import PER_USER
from recreport.analyses.registry import Part, section
from recreport.analyses.sample_ratio import add_sample_ratio
from recreport.evidence.baselines import check_baseline, choose_baseline
from recreport.evidence.disclosure import USER_MEANS
from recreport.evidence.gathering import Evidence
from recreport.evidence.observations import Observations
from recreport.groups import group_by
from recreport.online.evidence import observe
from recreport.online.logs import Log, read_log
from recreport.online.privacy import protect_experiment
from recreport.results import Measure
from recreport.stats.comparer import reconcile_interval_with_test

COUNTS = "online"


@section("online", Part.PEOPLE)
def online(evidence: Evidence, out: Findings) -> None:
    if (settings := (study := out.study).online) is None:
        if study.explanations or study.user_study:
            out.skip("An online experiment", "online")
        return
    if evidence.observations is None:
        # With no ranking study to claim them, the study's own settings can only be meant for the log.
        own = {key: getattr(study, key) for key in ("users", "allocation")}
        own["groups"] = study.user_groups
        settings = settings.model_copy(
            update={key: own[key] for key in own.keys() - settings.model_fields_set}
        )
    if "blank_outcomes" not in settings.model_fields_set:
        settings = settings.model_copy(update={"blank_outcomes": study.blank_outcomes})
    log = read_log(settings)
    check_baseline(study, log.arms, settings.baseline, "online")
    baseline = choose_baseline(study, log.arms, settings.baseline, log.control)
    arguments = (log, baseline, study)
    experiment = observe(*arguments)
    found = experiment.pooled
    out.define(found.measures)
    count_people(out, found)
    rows, arms = np.arange(len(log.arm)), [log.arm == at for at in range(len(log.arms))]
    least = study.min_group_size
    named = (group_by(log.attributes, names, rows, least, log.user, arms) for names in settings.groups)
    protected, groupings = protect_experiment(
        experiment, partial(observe, *arguments), list({one.name: one for one in named}.values()), least
    )
    note_changes(out, protected)
    tests, spread = [], {}
    for measure in found.measures:
        common.add_means(out, found, measure)
        tests += common.add_mean_differences(out, found, measure)
        _add_lifts(out, found, measure)
        if measure not in protected.measures_by(USER_MEANS):
            continue
        if (scenario := _add_distribution(out, found, experiment.own, measure)) is not None:
            spread[measure.name] = scenario
    out.adjust([test for test in tests if test.measure == found.primary.name])
    out.adjust([test for test in tests if test.measure != found.primary.name])

    groups = {grouping.name: grouping.labels for grouping in groupings}
    for grouping in groupings:
        within = replace(observe(*arguments, grouping).pooled, disclosure=protected.disclosure)
        # A linearised ratio has the right mean, but its percentiles are nobody's.
        common.add_subgroups(out, within, within.groupings[0], shapes=False)
    _add_sizes(out, log, settings.allocation)
    out.facts.update(
        about=replace(common.outline(found), groups=groups),
        allocated=bool(settings.allocation),
        spread=spread,
        over_time=log.over_time,
        by_day=log.day is not None and all(np.ptp(log.day[arm]) for arm in arms),
        simulated=settings.simulated,
    )


def _add_lifts(out: Findings, found: Observations, measure: Measure) -> None:
    """The relative difference of positive means, by the delta method on its logarithm."""
    values = found.of(measure)
    for system, versus in found.pairs:
        difference = out.results.rows.get(
            measure=measure.name, statistic="mean-difference", system=system, versus=versus
        )
        x, y = values[system], values[versus]
        if difference is None or min(np.nansum(x), np.nansum(y)) <= 0:
            continue
        rows = np.flatnonzero(~(np.isnan(x) & np.isnan(y)))
        pull_x, pull_y = (np.nan_to_num((v - np.nanmean(v)) / np.nansum(v)) for v in (x, y))
        log = stats.linearised(
            np.log(np.nanmean(x) / np.nanmean(y)), (pull_x - pull_y)[rows], found.design.take(rows)
        )
        ends = ("value", "low", "high")
        lift = replace(log, **{end: np.expm1(min(getattr(log, end), 700)) for end in ends})
        test = replace(lift, **{end: getattr(difference, end) / np.nanmean(y) for end in ends})
        lift = reconcile_interval_with_test(lift, test)
        out.add(measure.name, "relative-difference", lift, None, system=system, versus=versus)


def _add_distribution(out: Findings, pooled: Observations, own: Observations, measure: Measure) -> str | None:
    """Returns the rows' scenario; or None for a yes-or-no outcome, whose mean says all."""
    values = own.of(measure)
    if own.is_yes_or_no(measure):
        return None
    is_ratio = not all(
        np.array_equal(values[arm], v, equal_nan=True) for arm, v in pooled.of(measure).items()
    )
    keys = {"scenario": PER_USER if is_ratio else ""}
    if is_ratio:
        common.add_means(out, own, measure, **keys)
    common.add_spread(out, own, measure, None, **keys)
    common.add_shapes(out, own, measure, **keys)
    if not is_ratio:
        out.adjust(add_arm_differences(out, own, measure))
    return keys["scenario"]


def _add_sizes(out: Findings, log: Log, allocation: Mapping[str, float]) -> None:
    user = np.arange(len(log.arm)) if log.user is None else log.user.astype(np.int64)
    person, arm = np.divmod(np.unique(user * len(log.arms) + log.arm), len(log.arms))
    counts = {
        "rows": len(log.arm),
        "users": len(np.unique(person)),
        "users-in-several-arms": int(np.count_nonzero(np.bincount(person) > 1)),
        "outside-plan": log.audit["outside_plan"],
        "blank-as-zero": log.audit["blank_as_zero"],
        "blank-outcomes": log.audit["blank_outcomes"],
    }
    for name, count in counts.items():
        out.add(COUNTS, name, count)
    if not log.over_time:
        add_sample_ratio(out, COUNTS, dict(zip(log.arms, np.bincount(arm).tolist(), strict=True)), allocation)
