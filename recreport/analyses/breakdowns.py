"""The one breakdown by group, for observations of any kind."""

from collections.abc import Callable, Iterator, Sequence

from recreport import stats
from recreport.analyses.common import (
    add_mean_differences,
    add_means,
    add_spread,
    by_pair,
    by_system,
    difference_ecdf,
    paired_differences,
)
from recreport.analyses.extremes import public_axis, public_difference_axis
from recreport.analyses.findings import Findings
from recreport.analyses.registry import declare_statistics
from recreport.data import Codes, Floats
from recreport.evidence.observations import Observations
from recreport.groups import Grouping
from recreport.results import Measure, Outline, Row
from recreport.stats import unpaired
from recreport.stats.group_gaps import clip_gap

declare_statistics("gap", "relative-gap", "gap-change", "relative-gap-change", "worst-group", "group-utility")


def add_subgroups(
    out: Findings, observations: Observations, grouping: Grouping, shapes: bool = True
) -> dict[str, str]:
    """Each group's means and differences; for the primary measure also the gaps and, if asked, its shapes.

    Returns the label of the group that each system serves worst.
    """
    primary = observations.primary
    span = public_axis(out, observations, primary)
    difference_span = public_difference_axis(out, observations, primary)
    primary_tests: list[Row] = []
    other_tests: list[Row] = []
    groups = [observations.take(rows) for rows in grouping.rows().values()]
    measures = [measure for measure in observations.measures_by(grouping.name) if measure is not primary]
    for label, group in zip(grouping.labels, groups, strict=True):
        for measure in [primary, *measures]:
            add_means(out, group, measure, group=label)
            tests = add_mean_differences(out, group, measure, group=label)
            (primary_tests if measure is primary else other_tests).extend(tests)
        if shapes:
            add_spread(out, group, primary, span, group=label)
        for pair, d in () if group.is_weighted else paired_differences(group, primary):
            if ecdf := difference_ecdf(out, group, d, difference_span):
                out.curve(primary.name, "ecdf-difference", ecdf.x, ecdf.y, (), (), group=label, **pair)
    out.adjust(primary_tests, f"differences by {grouping.name}")
    out.adjust(other_tests, f"secondary differences by {grouping.name}")
    if len(grouping) < 2:
        return {}
    _add_gaps(out, observations, grouping)
    return _add_worst_groups(out, observations, grouping)


def gap_changes(
    observations: Observations, measure: Measure, codes: Codes, count: int
) -> Iterator[tuple[dict[str, str], list[stats.Estimate]]]:
    """Each pair's keys, and how far the system changes each group's gap to the rest."""
    design, width = observations.design_of(measure), measure.bounds[1] - measure.bounds[0]

    def compare(x: Floats, y: Floats) -> list[stats.Estimate]:
        if observations.paired:
            return stats.gaps(stats.differences(x, y), codes, count, design, (-width, width))
        return [clip_gap(change, 2 * width) for change in unpaired.gap_changes(x, y, codes, count, design)]

    for pair, changes in by_pair(observations, measure, compare):
        yield pair, observations.vetted_gaps(changes, measure, codes, *pair.values())


def relative_gap_changes(
    observations: Observations, measure: Measure, codes: Codes, count: int
) -> Iterator[tuple[dict[str, str], list[stats.Estimate]]]:
    """As `gap_changes`, for each group's ratio to the rest. Nothing where values can be negative."""
    if not has_natural_zero(observations, measure):
        return
    design, paired = observations.design_of(measure), observations.paired
    for pair, changes in by_pair(
        observations,
        measure,
        lambda x, y: stats.relative_gap_changes(x, y, codes, count, design, paired=paired),
    ):
        yield pair, observations.vetted_gaps(changes, measure, codes, *pair.values())


def has_natural_zero(observations: Observations, measure: Measure) -> bool:
    """Whether ratios of the measure's values mean anything."""
    if observations.is_weighted:
        # A correction can take one row below zero, although no outcome is.
        return measure.bounds[0] >= 0
    return not any((values < 0).any() for values in observations.of(measure).values())


def _add_gaps(out: Findings, observations: Observations, grouping: Grouping) -> None:
    """A change in a gap is a claim only if it shows in both absolute and relative terms.

    When everyone gains the same percentage, the absolute gaps grow with the scores; when everyone gains the
    same amount, the relative gaps shrink. Neither says that a group was treated differently.
    """
    measure, groups = observations.primary, (grouping.codes, len(grouping))
    design = observations.design_of(measure)

    def of_each(
        estimate: Callable[[Floats], list[stats.Estimate]],
    ) -> list[tuple[dict[str, str], list[stats.Estimate]]]:
        return [
            ({"system": system}, observations.vetted_gaps(gaps, measure, grouping.codes, system))
            for system, _, gaps in by_system(observations, measure, estimate)
        ]

    columns = {
        "gap": of_each(lambda x: stats.gaps(x, *groups, design, measure.bounds)),
        "gap-change": list(gap_changes(observations, measure, *groups)),
        "relative-gap-change": list(relative_gap_changes(observations, measure, *groups)),
    }
    for statistic, compared in columns.items():
        companion = "relative-gap-change" if statistic == "gap-change" else ""
        tests = [
            out.add_tested(measure.name, statistic, gap, companion=companion, group=label, **keys)
            for keys, gaps in compared
            for label, gap in zip(grouping.labels, gaps, strict=True)
        ]
        # Two groups have one gap, seen from either side, which must count once.
        for family in (tests[::2], tests[1::2]) if len(grouping) == 2 else (tests,):
            out.adjust(family, f"{statistic}s by {grouping.name}")
    if has_natural_zero(observations, measure):
        for keys, gaps in of_each(lambda x: stats.relative_gaps(x, *groups, design)):
            for label, gap in zip(grouping.labels, gaps, strict=True):
                out.add(measure.name, "relative-gap", gap, group=label, **keys)


def nominate_groups(out: Findings, about: Outline, groupings: Sequence[str]) -> None:
    """Nominate for page one what a `GapFinding` picks from: these groupings' gaps, and the lead's changes."""
    keys = {"measure": [about.primary], "group": about.labels(list(groupings))}
    out.nominate(out.rows("gap-p", system=[about.baseline, about.lead], **keys))
    out.nominate(out.rows(["gap-change-p", "t-test-p"], system=about.lead, versus=about.baseline, **keys))


def nominate_differences(out: Findings, about: Outline) -> None:
    """Nominate for page one what its scorecard shows: the lead's difference on each measure and group."""
    pair = {"system": about.lead, "versus": about.baseline}
    out.nominate(out.rows("t-test-p", measure=about.metrics[1:], **pair))
    out.nominate(out.rows("t-test-p", measure=[about.primary], group=about.labels(), **pair))


def _add_worst_groups(out: Findings, observations: Observations, grouping: Grouping) -> dict[str, str]:
    measure, by_group = (
        observations.primary,
        (grouping.codes, len(grouping), observations.design_of(observations.primary)),
    )
    worst: dict[str, str] = {}
    if measure.higher_is_better is None:
        return worst
    overlap = observations.overlap
    for system, values in observations.of(measure).items():
        if overlap and any(overlap.gap_caveats(system, measure.name, grouping.codes, len(grouping))):
            continue
        index, estimate = stats.worst_group(values, *by_group, measure.bounds, measure.sign > 0)
        worst[system] = grouping.labels[index]
        out.add(measure.name, "worst-group", estimate, system=system, group=grouping.name)
        if measure.higher_is_better and measure.bounds[0] >= 0:
            utility = stats.group_utility(values, *by_group, measure.bounds)
            out.add(measure.name, "group-utility", utility, system=system, group=grouping.name)
    return worst
