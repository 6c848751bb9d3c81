"""Online experiments: what users did in each arm."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from recreport.analyses import breakdowns, common
from recreport.analyses.arms import add_arm_differences
from recreport.analyses.deciding_user import deciding_users
from recreport.analyses.findings import Findings
from recreport.analyses.privacy import count_people, note_changes
from recreport.analyses.ranking import PER_USER
from recreport.analyses.registry import Part, declare_statistics, section
from recreport.analyses.sample_ratio import add_sample_ratio
from recreport.analyses.threats.units import different_units
from recreport.evidence.baselines import check_baseline, choose_baseline, control_among, incumbent_among
from recreport.evidence.disclosure import USER_MEANS
from recreport.evidence.gathering import Evidence
from recreport.evidence.observations import Observations
from recreport.groups import group_by
from recreport.inputs.words import NO
from recreport.online.analyses.assignment import check_assignment
from recreport.online.analyses.balance import (
    check_covariates,
    check_crossings,
    check_delays,
    check_extremes,
    check_history,
    check_mix,
    check_responses,
    check_silent_baseline,
    check_windows,
)
from recreport.online.analyses.definitions import check_definitions
from recreport.online.analyses.doubtful_rows import check_doubtful_rows
from recreport.online.analyses.launch import add_days, add_steps
from recreport.online.analyses.outsiders import check_outsiders
from recreport.online.analyses.reversals import check_reversals
from recreport.online.evidence import OnlineExperiment, observe
from recreport.online.logs import Log, read_log
from recreport.online.pages.outcomes import COUNTS, OnlineFacts
from recreport.online.privacy import protect_experiment
from recreport.online.settings import Online, OnlineStudy
from recreport.pages.sample_ratio import SampleRatioFacts
from recreport.results import Measure, Results
from recreport.stats.sequential import level_of_look
from recreport.study import Study
from recreport.support.arrays import distinct_values

declare_statistics(
    *("relative-difference", "rows", "users", "users-in-several-arms"),
    *("outside-plan", "blank-as-zero", "blank-outcomes"),
    *("cap", "users-capped", "variance-removed"),
)
_FIRST_BY_CUSTOM = ("a", "off", *sorted(NO))


@section("online", Part.PEOPLE)
def online(evidence: Evidence, out: Findings) -> OnlineFacts | None:
    """Compare the arms on each outcome, overall and by group, and check their sizes."""
    study = OnlineStudy.of(out.study)
    if study.online is None:
        if {"explanations", "user_study"} & set(study.evidence_settings):
            out.skip("An online experiment", "online")
        return None
    settings = _with_study_settings(study.online, study, has_rankings=evidence.observations is not None)
    log = read_log(settings)
    out.say_how_read(log.readings)
    check_baseline(study, log.arms, settings.baseline, "online")
    evident = log.control or (control_among if isinstance(settings.log, dict) else incumbent_among)(log.arms)
    baseline = choose_baseline(study, log.arms, settings.baseline, evident)
    is_ordered = isinstance(settings.log, dict) or baseline.casefold() in _FIRST_BY_CUSTOM
    observe_by = partial(observe, log, baseline, study)
    experiment = observe_by()
    pooled = experiment.pooled
    out.define(pooled.measures)
    count_people(out, pooled)

    rows, arms = np.arange(len(log.arm)), [log.arm == at for at in range(len(log.arms))]
    least = study.min_group_size
    named = (group_by(log.attributes, names, rows, least, log.user, arms) for names in settings.groups)
    distinct = list({grouping.name: grouping for grouping in named}.values())
    protected, groupings = protect_experiment(experiment, observe_by, distinct, least)
    note_changes(out, protected)

    distributions = _add_outcomes(out, experiment, protected.measures_by(USER_MEANS))
    _add_adjustments(out, experiment)
    for threat in different_units(experiment.own):
        out.threaten(threat)
    grouped_by = {name for names in settings.groups for name in names}
    # What is wrong with the assignment is known first, but said last, since lost rows can look like it.
    of_assignment = Findings("threats", study, Results())
    is_steady = not log.over_time and check_assignment(of_assignment, experiment, log)
    observe_other = partial(observe, baseline=baseline, study=study)
    check_doubtful_rows(out, experiment, log, observe_other, grouped_by, is_steady=is_steady)
    for threat in of_assignment.results.threats:
        out.threaten(threat)
    check_definitions(out, experiment, log)
    check_silent_baseline(out, experiment, log)
    if log.over_time:
        add_steps(out, pooled)
        add_days(out, pooled, protected)
    else:
        check_responses(out, experiment, log)
        uneven = check_mix(out, experiment, log, grouped_by)
        check_outsiders(out, experiment, log, grouped_by, settings.allocation, uneven)
        check_crossings(out, experiment, log)
        check_extremes(out, experiment, log)
    if is_steady:
        check_history(out, experiment, log)
        check_windows(out, experiment, log)
        check_delays(out, experiment, log)
        check_reversals(out, experiment, log)
    for grouping in groupings:
        within = replace(observe_by(grouping).pooled, disclosure=protected.disclosure)
        # A linearised ratio has the right mean, but its percentiles are nobody's.
        breakdowns.add_subgroups(out, within, within.groupings[0], shapes=False)
        for label, own in within.groupings[0].rows().items() if log.over_time else ():
            add_steps(out, within.take(own), group=label)
    _add_sizes(out, log, settings.allocation, pooled.measures)
    about = replace(common.outline(pooled), groups={one.name: one.labels for one in groupings})
    out.offer(about)
    is_main = out.results.main_measure == about.primary
    secondary = about.metrics[1:] if is_main else about.metrics[:1]
    out.nominate(out.rows("t-test-p", measure=secondary, versus=baseline))
    if is_main:
        breakdowns.nominate_differences(out, about)
    assigned = "row" if log.user is None else "user"
    amounts = [measure for measure in pooled.measures if not experiment.own.is_yes_or_no(measure)]
    return OnlineFacts(
        about=about,
        sample_ratio=None if log.over_time else SampleRatioFacts(COUNTS, assigned, bool(settings.allocation)),
        distributions=distributions,
        over_time=log.over_time,
        by_day=log.day is not None,
        simulated=settings.simulated,
        planned_users=log.planned_users,
        covariates={name: covariate.formula for name, covariate in experiment.covariates.items()},
        ratios={f"online:{name}": formula for name, formula in settings.ratios.items()},
        is_baseline_guessed=not is_ordered and baseline not in (settings.baseline, study.baseline, evident),
        deciding_users=list(deciding_users(pooled, amounts, experiment.without)),
    )


def _with_study_settings(settings: Online, study: Study, has_rankings: bool) -> Online:
    """Fill in, from the top of the study, the settings that the log does not give itself."""
    inherited: dict[str, object] = {"blank_outcomes": study.blank_outcomes}
    if not has_rankings:
        # With no ranking study to claim them, these can only be meant for the log.
        inherited |= {"users": study.users, "allocation": study.allocation, "groups": study.user_groups}
    unset = inherited.keys() - settings.model_fields_set
    return settings.model_copy(update={key: inherited[key] for key in unset})


def _add_outcomes(
    out: Findings, experiment: OnlineExperiment, spreads: Collection[Measure]
) -> dict[str, str]:
    """Add means and differences, and the distributions of `spreads`. Returns the latter's scenarios."""
    pooled, tests, distributions = experiment.pooled, [], {}
    for measure in pooled.measures:
        common.add_means(out, pooled, measure)
        tests += common.add_mean_differences(out, pooled, measure)
        # The mean of a yes-or-no outcome says all.
        if measure in spreads and not experiment.own.is_yes_or_no(measure):
            distributions[measure.name] = _add_distribution(out, pooled, experiment.own, measure)
    out.adjust([test for test in tests if test.measure == pooled.primary.name], "primary outcome")
    out.adjust([test for test in tests if test.measure != pooled.primary.name], "secondary outcomes")
    return distributions


def _add_adjustments(out: Findings, experiment: OnlineExperiment) -> None:
    for name, cap in experiment.caps.items():
        # A percentile with few people above it is next to the value of one of them.
        is_private = cap.is_percentile and 0 < cap.users < out.study.min_group_size
        out.add(name, "cap", None if is_private else cap.limit)
        out.add(name, "users-capped", cap.users)
    for name, share in experiment.variance_removed.items():
        out.add(name, "variance-removed", share)
    check_covariates(out, experiment)


def _add_distribution(out: Findings, pooled: Observations, own: Observations, measure: Measure) -> str:
    """Add the distribution of users' own values, and return the scenario that its rows are under."""
    values = own.of(measure)
    # An outcome that a covariate adjusts is treated as a ratio is: its pooled values are nobody's own.
    is_ratio = not all(
        np.array_equal(values[arm], v, equal_nan=True) for arm, v in pooled.of(measure).items()
    )
    keys = {"scenario": PER_USER if is_ratio else ""}
    if is_ratio:
        common.add_means(out, own, measure, **keys)
    if planned := own.design.planned_users:
        # Percentiles have no sequential form, so they take the fixed level that is as strict as this look.
        level = level_of_look(own.design.alpha, len(own) // len(own.systems), planned)
        own = replace(own, design=replace(own.design, confidence=1 - max(level, 1e-12), planned_users=0))
    common.add_spread(out, own, measure, None, **keys)
    common.add_shapes(out, own, measure, **keys)
    # Only means and gaps can be set against the change from day to day, or be tested at every look.
    if not (is_ratio or own.design.is_over_time or planned):
        out.adjust(add_arm_differences(out, own, measure), f"distributions of {measure.name}")
    return keys["scenario"]


def _add_sizes(out: Findings, log: Log, allocation: Mapping[str, float], outcomes: list[Measure]) -> None:
    user = np.arange(len(log.arm)) if log.user is None else log.user.astype(np.int64)
    person, arm = np.divmod(distinct_values(user * len(log.arms) + log.arm), len(log.arms))
    counts = {
        "rows": len(log.arm),
        "users": len(distinct_values(person)),
        "users-in-several-arms": int(np.count_nonzero(np.bincount(person) > 1)),
        "outside-plan": log.audit["outside_plan"],
        "blank-as-zero": log.audit["blank_as_zero"],
        "blank-outcomes": log.audit["blank_outcomes"],
    }
    for name, count in counts.items():
        out.add(COUNTS, name, count)
    if not log.over_time:
        add_sample_ratio(
            out,
            COUNTS,
            dict(zip(log.arms, np.bincount(arm).tolist(), strict=True)),
            allocation,
            outcomes,
            log.planned_users,
        )
