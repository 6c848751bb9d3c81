"""The estimates and tests that every quantitative section on explanations makes."""

from collections.abc import Collection
from dataclasses import replace

from recreport.analyses import breakdowns, common
from recreport.analyses.findings import Findings
from recreport.analyses.privacy import count_people, note_changes, protect_quantiles
from recreport.evidence.gathering import Evidence
from recreport.explanations.analyses.groups import group_by_user
from recreport.explanations.analyses.pooled import add_pooled, add_pooled_differences
from recreport.explanations.data import measures_quality
from recreport.explanations.evidence.aligned import AlignedScores
from recreport.explanations.pages.scores import GROW_WITH_SIZE, ScoreFacts
from recreport.results import Outline


def add_estimates(
    out: Findings,
    evidence: Evidence,
    aligned: AlignedScores,
    with_spread: Collection[str] = (),
    grouped: AlignedScores | None = None,
) -> ScoreFacts:
    """Add means, tests and subgroups as for ranking metrics, and return what was measured.

    The measures that `with_spread` names also get their distributions. A caller that has the
    result of `group_by_user` already passes it as `grouped`.
    """
    observations, pooled = aligned.observations, [measure.name for measure in aligned.pooled]
    if aligned.user_ids is not None and observations.measures and not evidence.of_topics:
        count_people(out, observations, [observations.primary])
        note_changes(out, observations)
    out.define([*observations.measures, *aligned.pooled])
    _add_pooled_measures(out, aligned)
    if not observations.measures:
        about = Outline(systems=observations.systems, baseline=observations.baseline)
        out.offer(replace(about, metrics=pooled, is_proxy=True))
        return ScoreFacts(about=about, pooled=pooled)

    primary, *others = observations.measures
    spread = [measure for measure in observations.measures if measure.name in with_spread]
    for measure in observations.measures:
        common.add_means(out, observations, measure)
    for measure in spread:
        common.add_spread(out, observations, measure)
        common.add_shapes(out, observations, measure)
    common.add_tests(out, observations, [primary])
    common.add_tests(out, observations, [one for one in others if one.meaning])
    if primary in spread:
        common.add_differences(out, observations, primary)

    grouped = grouped or group_by_user(out, evidence, aligned)
    _add_groups(out, grouped)
    protect_quantiles(out, grouped.observations)
    about = common.outline(replace(observations, groupings=grouped.observations.groupings))
    # Length or emptiness is no measure of quality, so neither page one nor a gate should default to it.
    judged_by = about.primary if measures_quality(primary) else ""
    out.offer(replace(about, metrics=[*about.metrics, *pooled], primary=judged_by, is_proxy=True))
    if judged_by and out.results.main_measure == judged_by:
        breakdowns.nominate_differences(out, about)
    return ScoreFacts(about=about, pooled=pooled, spread=[measure.name for measure in spread])


def _add_pooled_measures(out: Findings, aligned: AlignedScores) -> None:
    tests = []
    for measure in aligned.pooled:
        add_pooled(out, aligned, measure)
        if measure.higher_is_better is not None:
            tests += add_pooled_differences(out, aligned, measure)
    out.adjust(tests, "pooled measures")


def _add_groups(out: Findings, grouped: AlignedScores) -> None:
    for grouping in grouped.observations.groupings:
        breakdowns.add_subgroups(out, grouped.observations, grouping)
        for label, rows in grouping.rows().items():
            group = grouped.take(rows)
            for measure in grouped.pooled:
                if measure.name not in GROW_WITH_SIZE:
                    add_pooled(out, group, measure, group=label)
