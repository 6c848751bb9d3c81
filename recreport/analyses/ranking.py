"""The core sections: means and tests, distributions, differences and subgroups."""

import numpy as np

from recreport import stats
from recreport.analyses import common
from recreport.analyses.findings import Findings
from recreport.analyses.registry import Part, declare_statistics, section
from recreport.evidence.disclosure import USER_MEANS
from recreport.evidence.gathering import Evidence
from recreport.evidence.halves import scores_on_halves
from recreport.evidence.observations import Observations
from recreport.pages.differences import DifferenceFacts, LevelSource
from recreport.pages.distribution import DistributionFacts
from recreport.pages.subgroups import SubgroupFacts

PER_USER = "unit=user"
_LEAST_ROWS_WITH_A_LEVEL = 60

declare_statistics("gain-slope", "gain-slope-by-*", "gain-of-*-served", "group-mean", "rest-mean")


@section("estimates", Part.MEANS)
def estimates(evidence: Evidence, out: Findings) -> None:
    if (found := evidence.observations) is None:
        return
    for measure in found.measures:
        common.add_means(out, found, measure)
    common.add_tests(out, found, found.measures[:1])
    common.add_tests(out, found, found.measures[1:])


@section("distribution", Part.DISTRIBUTIONS)
def distribution(evidence: Evidence, out: Findings) -> DistributionFacts | None:
    if (found := evidence.observations) is None:
        return None
    by_user = found.measures_by(USER_MEANS)
    has_users = found.unit == "request" and found.design.users is not None and found.primary in by_user
    users = found.user_means() if has_users else None
    for measure in found.measures:
        common.add_spread(out, found, measure)
        common.add_shapes(out, found, measure)
        if users and measure in by_user:
            for add in (common.add_means, common.add_spread, common.add_shapes):
                add(out, users, measure, scenario=PER_USER)
    return DistributionFacts(PER_USER if users else "")


@section("differences", Part.DIFFERENCES)
def differences(evidence: Evidence, out: Findings) -> DifferenceFacts | None:
    if (found := evidence.observations) is None or not found.paired:
        return None
    if not found.pairs:
        out.skip("Differences between systems", "a second system")
        return None
    for measure in found.measures:
        common.add_differences(out, found, measure)
    is_directed = found.primary.higher_is_better is not None
    return DifferenceFacts(_add_who_gains(out, evidence, found) if is_directed else "")


def _add_who_gains(out: Findings, evidence: Evidence, found: Observations) -> LevelSource:
    """Binning by the very scores that give the gain would show an effect where there is only luck."""
    measure, design, values = found.primary, found.design, found.of(found.primary)
    halves = scores_on_halves(evidence.trials, evidence.metrics[0], out.study.seed) if evidence.trials else {}
    tests = []
    level_from: LevelSource = ""
    for pair, d in common.paired_differences(found, measure):
        x, y = (values[system] for system in pair.values())
        if halves:
            (level_x, gain_x), (level_y, gain_y) = (halves[system] for system in pair.values())
            level, d = (level_x + level_y) / 2, stats.differences(gain_x, gain_y)
        else:
            level = stats.level_elsewhere((x + y) / 2, design)
        # Scenarios can share test items, and with them their luck.
        is_apart = halves or len(found.scenarios) == 1
        if is_apart and np.count_nonzero(~np.isnan(level)) >= _LEAST_ROWS_WITH_A_LEVEL:
            gains, slope = stats.gain_by_level(
                d, level, design, measure.bounds, least=out.study.min_group_size
            )
            level_from = "halves" if halves else "requests"
            tests.append(out.add_tested(measure.name, "gain-slope", slope, good="neither", **pair))
            for band, gain in zip(
                ("worst", "middle", "best")[:: measure.sign], gains if len(gains) == 3 else (), strict=False
            ):
                out.add(measure.name, f"gain-of-{band}-served", gain, **pair)
        else:
            bracket = stats.gain_bracket(x, y, design)
            out.add(measure.name, "gain-slope-by-baseline", bracket.by_baseline, **pair)
            out.add(measure.name, "gain-slope-by-candidate", bracket.by_candidate, **pair)
    out.adjust(tests)
    return level_from


@section("subgroups", Part.SUBGROUPS)
def subgroups(evidence: Evidence, out: Findings) -> SubgroupFacts | None:
    if (found := evidence.observations) is None:
        return None
    if not found.groupings:
        out.skip("Subgroups", "users and user-groups" + ", or train" * bool(evidence.trials))
        return None
    worst = {grouping.name: common.add_subgroups(out, found, grouping) for grouping in found.groupings}
    if evidence.trials:
        _add_relevant_items(out, evidence, found)
    return SubgroupFacts(evidence.planned_groupings, worst)


def _add_relevant_items(out: Findings, evidence: Evidence, found: Observations) -> None:
    """A group with more relevant items scores differently under any system, which the report must say."""
    sizes = np.concatenate([np.diff(trial.truth.offsets) for trial in evidence.trials])
    for grouping in (grouping for grouping in found.groupings if len(grouping) > 1):
        counts, totals = np.bincount(grouping.codes), np.bincount(grouping.codes, sizes)
        for label, count, total in zip(grouping.labels, counts.tolist(), totals.tolist(), strict=True):
            rest = len(sizes) - count
            out.add("relevant-items", "group-mean", total / count, count, group=label)
            out.add("relevant-items", "rest-mean", (totals.sum() - total) / rest, rest, group=label)
