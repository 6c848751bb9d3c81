"""The core sections: means and tests, distributions, differences and subgroups."""

from dataclasses import replace

import numpy as np

from recreport import stats
from recreport.analyses import breakdowns, common
from recreport.analyses.findings import Findings
from recreport.analyses.registry import Part, declare_statistics, section
from recreport.evidence.disclosure import USER_MEANS
from recreport.evidence.gathering import Evidence
from recreport.evidence.halves import scores_on_halves
from recreport.evidence.observations import Observations
from recreport.pages.differences import DifferenceFacts, LevelSource
from recreport.pages.distribution import DistributionFacts
from recreport.pages.subgroups import SubgroupFacts
from recreport.results import Row
from recreport.support.arrays import Floats

PER_USER = "unit=user"
_LEAST_ROWS_WITH_A_LEVEL = 60

declare_statistics(
    "gain-slope", "relative-gain-slope*", "gain-slope-by-*", "gain-of-*-served", "group-mean", "rest-mean"
)


@section("estimates", Part.MEANS)
def estimates(evidence: Evidence, out: Findings) -> None:
    if (observations := evidence.observations) is None:
        return
    for measure in observations.measures:
        common.add_means(out, observations, measure)
    common.add_tests(out, observations, observations.measures[:1])
    common.add_tests(out, observations, observations.measures[1:])
    breakdowns.nominate_differences(out, replace(out.results.study, groups={}))


@section("distribution", Part.DISTRIBUTIONS)
def distribution(evidence: Evidence, out: Findings) -> DistributionFacts | None:
    if (observations := evidence.observations) is None:
        return None
    if observations.is_weighted:
        return None
    by_user = observations.measures_by(USER_MEANS)
    has_users = observations.design.users is not None and observations.primary in by_user
    users = observations.user_means() if has_users else None
    for measure in observations.measures:
        common.add_spread(out, observations, measure)
        common.add_shapes(out, observations, measure)
        if users and measure in by_user:
            for add in (common.add_means, common.add_spread, common.add_shapes):
                add(out, users, measure, scenario=PER_USER)
    return DistributionFacts(PER_USER if users else "")


@section("differences", Part.DIFFERENCES)
def differences(evidence: Evidence, out: Findings) -> DifferenceFacts | None:
    if (observations := evidence.observations) is None or not observations.paired or observations.is_weighted:
        return None
    if not observations.pairs:
        out.skip("Differences between systems", "a second system")
        return None
    for measure in observations.measures:
        common.add_differences(out, observations, measure)
    is_directed = observations.primary.higher_is_better is not None
    return DifferenceFacts(_add_who_gains(out, evidence, observations) if is_directed else "")


def _add_who_gains(out: Findings, evidence: Evidence, observations: Observations) -> LevelSource:
    """Binning by the very scores that give the gain would show an effect where there is only luck."""
    measure, design, values = observations.primary, observations.design, observations.of(observations.primary)
    halves = scores_on_halves(evidence.trials, evidence.metrics[0], out.study.seed) if evidence.trials else {}
    tests = []
    for system, versus in (pair for pair in observations.pairs if set(pair) <= values.keys()):
        pair, x, y = {"system": system, "versus": versus}, values[system], values[versus]
        if halves:
            (level_x, gain_x), (level_y, gain_y) = halves[system], halves[versus]
            level = (level_x + level_y) / 2
        else:
            level, gain_x, gain_y = stats.level_elsewhere((x + y) / 2, design), x, y
        # Scenarios can share test items, and with them their luck.
        is_apart = halves or len(observations.scenarios) == 1
        if is_apart and np.count_nonzero(~np.isnan(level)) >= _LEAST_ROWS_WITH_A_LEVEL:
            tests.append(_add_gain_by_level(out, observations, gain_x, gain_y, level, pair))
            continue
        for prefix, scaled in ("", x), ("relative-", _rescaled(x, y)):
            if scaled is not None:
                bracket = stats.gain_bracket(scaled, y, design)
                out.add(measure.name, f"{prefix}gain-slope-by-baseline", bracket.by_baseline, **pair)
                out.add(measure.name, f"{prefix}gain-slope-by-candidate", bracket.by_candidate, **pair)
    out.adjust(tests)
    return "" if not tests else "halves" if halves else "requests"


def _add_gain_by_level(
    out: Findings, observations: Observations, x: Floats, y: Floats, level: Floats, pair: dict[str, str]
) -> Row:
    """Add the gain in each third of the levels and its slope, and return the slope's test."""
    measure, design, least = observations.primary, observations.design, out.study.min_group_size
    gains, slope = stats.gain_by_level(stats.differences(x, y), level, design, measure.bounds, least)
    test = out.add_tested(
        measure.name, "gain-slope", slope, good="neither", companion="relative-gain-slope", **pair
    )
    if (scaled := _rescaled(x, y)) is not None:
        relative = stats.gain_by_level(stats.differences(scaled, y), level, design).slope
        out.add_tested(measure.name, "relative-gain-slope", relative, good="neither", **pair)
    bands = ("worst", "middle", "best")[:: measure.sign] if len(gains) == 3 else ()
    for band, gain in zip(bands, gains, strict=False):
        out.add(measure.name, f"gain-of-{band}-served", gain, **pair)
    return test


def _rescaled(x: Floats, y: Floats) -> Floats | None:
    """`x` scaled to the mean of `y`, which takes out a gain of the same percentage for everyone.

    Such a gain is largest for the well served, and yet favours nobody. None where ratios mean nothing.
    """
    both = ~np.isnan(x + y)
    totals = x[both].sum(), y[both].sum()
    return None if (x < 0).any() or (y < 0).any() or not min(totals) > 0 else x * totals[1] / totals[0]


@section("subgroups", Part.SUBGROUPS)
def subgroups(evidence: Evidence, out: Findings) -> SubgroupFacts | None:
    if (observations := evidence.observations) is None:
        return None
    if not observations.groupings:
        out.skip("Subgroups", "users and user-groups" + ", or train" * bool(evidence.trials))
        return None
    worst = {
        grouping.name: breakdowns.add_subgroups(out, observations, grouping)
        for grouping in observations.groupings
    }
    if evidence.trials:
        _add_relevant_items(out, evidence, observations)
    about = out.results.study
    breakdowns.nominate_groups(out, about, evidence.planned_groupings or list(worst))
    pair = {"system": about.lead, "versus": about.baseline}
    # Page one may name any group whose gap widens, along with that group's own gain or loss.
    tests = ["gap-change-p", "t-test-p"]
    out.nominate(out.rows(tests, measure=[about.primary], group=about.labels(), **pair))
    return SubgroupFacts(evidence.planned_groupings, worst)


def _add_relevant_items(out: Findings, evidence: Evidence, observations: Observations) -> None:
    """A group with more relevant items scores differently under any system, which the report must say."""
    sizes = np.concatenate([np.diff(trial.truth.offsets) for trial in evidence.trials])
    # Seeds repeat the same requests, so only one seed counts.
    rows = slice(None) if observations.design.counted is None else observations.design.counted
    sizes = sizes[rows]
    for grouping in (grouping for grouping in observations.groupings if len(grouping) > 1):
        counts, totals = np.bincount(grouping.codes[rows]), np.bincount(grouping.codes[rows], sizes)
        for label, count, total in zip(grouping.labels, counts.tolist(), totals.tolist(), strict=True):
            rest = len(sizes) - count
            out.add("relevant-items", "group-mean", total / count, count, group=label)
            out.add("relevant-items", "rest-mean", (totals.sum() - total) / rest, rest, group=label)
