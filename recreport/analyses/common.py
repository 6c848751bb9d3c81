"""The one summary, comparison and subgroup breakdown, for observations of any kind.

`keys` (group, scenario) go on every row. pages/displays.py has the matching displays.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from recreport import stats
from recreport.analyses.findings import Findings
from recreport.analyses.registry import declare_statistics
from recreport.data import Codes, Floats
from recreport.evidence.observations import Observations
from recreport.groups import Grouping
from recreport.results import Measure, Outline, Row
from recreport.stats import unpaired
from recreport.support.arrays import quotient
from recreport.support.seeds import generator

MOST_FEATURED = 8

declare_statistics(
    *("mean", "median", "p[0-9]*", "sd", "min", "max", "iqr", "share-zero"),
    *("density", "spike", "histogram", "ecdf", "density-difference", "spike-difference", "ecdf-difference"),
    *("mean-difference", "detectable-difference", "t-test-p", "randomization-p", "wilcoxon-p"),
    *(
        "helped",
        "hurt",
        "tied",
        "median-difference",
        "difference-of-medians",
        "superiority",
        "urisk",
        "trisk",
    ),
    *("relative-difference", "relative-gap", "relative-gap-change", "urisk-if-equal"),
    *("gap", "gap-change", "worst-group", "group-utility"),
)


def outline(found: Observations) -> Outline:
    """Describe observations for the shared displays, and choose the systems that figures draw."""
    sign = found.primary.sign
    means = {
        system: sign * np.nanmean(values) if not np.isnan(values).all() else -np.inf
        for system, values in found.of(found.primary).items()
    }
    ranked = sorted(found.systems, key=lambda system: -means.get(system, -np.inf))
    candidates = [system for system in ranked if system != found.baseline]
    systems = found.systems if len(ranked) <= MOST_FEATURED else ranked
    return Outline(
        unit=found.unit,
        metrics=[measure.name for measure in found.measures],
        primary=found.primary.name,
        systems=systems,
        ranked=ranked,
        baseline=found.baseline,
        candidates=candidates,
        featured=[s for s in systems if s == found.baseline or s in candidates[: MOST_FEATURED - 1]],
        paired=found.paired,
        groups={grouping.name: grouping.labels for grouping in found.groupings},
    )


def add_means(out: Findings, found: Observations, measure: Measure, **keys: str) -> None:
    design = found.design_of(measure)
    for system, values in found.of(measure).items():
        out.add(measure.name, "mean", stats.mean(values, design, measure.bounds), system=system, **keys)


def add_spread(
    out: Findings, found: Observations, measure: Measure, span: stats.Bounds | None = None, **keys: str
) -> None:
    """The rest of a sparkline table: median, percentiles, standard deviation and density."""
    span = span or stats.extent(*found.of(measure).values(), bounds=measure.bounds)
    levels = {"median": 0.5} | {f"p{level:g}": level / 100 for level in out.study.percentiles}
    for system, values in found.of(measure).items():
        quantiles = stats.quantiles(values, list(levels.values()), found.design, measure.bounds)
        for statistic, estimate in zip(levels, quantiles, strict=True):
            out.add(measure.name, statistic, estimate, system=system, **keys)
        out.add(measure.name, "sd", stats.sd(values, found.design, measure.bounds), system=system, **keys)
        _add_density(out, measure, "", values, span, system=system, **keys)


def add_shapes(out: Findings, found: Observations, measure: Measure, **keys: str) -> None:
    """Extremes, interquartile range, share at zero, histogram and ECDF."""
    span = stats.extent(*found.of(measure).values(), bounds=measure.bounds)
    for system, values in found.of(measure).items():
        at = {"system": system, **keys}
        if not len(known := values[~np.isnan(values)]):
            continue
        n = stats.sample_size(values, found.design)
        out.add(measure.name, "min", known.min(), n, **at)
        out.add(measure.name, "max", known.max(), n, **at)
        out.add(measure.name, "iqr", stats.iqr(values, found.design, measure.bounds), **at)
        if measure.bounds[0] == 0:
            by_unit, unit_design = by_unit_of(found, values)
            at_zero = np.where(np.isnan(by_unit), np.nan, by_unit == 0)
            out.add(measure.name, "share-zero", stats.share(at_zero, unit_design), **at)
        out.curve(measure.name, "histogram", *stats.histogram(known, span), (), (), **at)
        out.curve(measure.name, "ecdf", *stats.ecdf(known, span), (), (), **at)


def _add_density(
    out: Findings, measure: Measure, suffix: str, values: Floats, span: stats.Bounds, **keys: str
) -> None:
    if not np.isnan(values).all():
        density = stats.density(values, span)
        out.curve(measure.name, f"density{suffix}", density.x, density.y, (), (), **keys)
        out.curve(measure.name, f"spike{suffix}", [0], [density.zero], (), (), **keys)


def paired_differences(found: Observations, measure: Measure) -> Iterator[tuple[dict[str, str], Floats]]:
    """Each pair's keys and differences; nothing where the systems are not paired."""
    values = found.of(measure)
    for system, versus in found.pairs if found.paired else ():
        if system in values and versus in values:
            yield {"system": system, "versus": versus}, stats.differences(values[system], values[versus])


def unpaired_arms(
    found: Observations, measure: Measure
) -> Iterator[tuple[dict[str, str], unpaired.Arm, unpaired.Arm]]:
    """Each pair's keys and arms; nothing where the systems are paired."""
    if found.paired:
        return
    design = found.design_of(measure)
    arms = {system: unpaired.Arm.of(values, design) for system, values in found.of(measure).items()}
    for system, versus in found.pairs:
        if system in arms and versus in arms:
            yield {"system": system, "versus": versus}, arms[system], arms[versus]


def mean_differences(
    found: Observations, measure: Measure
) -> Iterator[tuple[dict[str, str], stats.Estimate]]:
    """Each pair's keys and difference in means, paired or not."""
    values, design = found.of(measure), found.design_of(measure)
    for system, versus in found.pairs:
        if system in values and versus in values:
            x, y = values[system], values[versus]
            contrast = stats.mean_contrast(x, y, design, measure.bounds, paired=found.paired)
            yield {"system": system, "versus": versus}, contrast.estimate(design.alpha)


def add_mean_differences(out: Findings, found: Observations, measure: Measure, **keys: str) -> list[Row]:
    """Add each pair's difference, absolute and relative. Returns the tests, for the caller to adjust."""
    tests = []
    for pair, difference in mean_differences(found, measure):
        tests.append(
            out.add_tested(measure.name, "mean-difference", difference, test="t-test-p", **pair, **keys)
        )
        detectable = stats.detectable_difference(difference, found.design)
        out.add(measure.name, "detectable-difference", detectable, difference.n, **pair, **keys)
        x, y = (found.values[system, measure.name] for system in pair.values())
        relative = stats.relative_difference(
            x, y, found.design_of(measure), measure.bounds, paired=found.paired
        )
        if not np.isnan(relative.value):
            out.add(measure.name, "relative-difference", relative, None, **pair, **keys)
    return tests


def add_tests(out: Findings, found: Observations, family: Sequence[Measure], **keys: str) -> None:
    """Mean differences with the t, Wilcoxon and randomization tests, each adjusted across `family`."""
    t, wilcoxon, randomization = [], [], []
    for measure in family:
        t += add_mean_differences(out, found, measure, **keys)
        for pair, d in paired_differences(found, measure):
            n = stats.sample_size(d, found.design)
            rng = generator(out.study.seed, "randomization", measure.name, *pair.values(), *keys.values())
            p = stats.randomization(d, found.design, out.study.resamples, rng)
            randomization.append(out.add(measure.name, "randomization-p", p, n, **pair, **keys))
            wilcoxon.append(
                out.add(measure.name, "wilcoxon-p", stats.wilcoxon(d, found.design), n, **pair, **keys)
            )
    name = "primary" if family and family[0] is found.primary else "secondary"
    for tests in (t, wilcoxon, randomization):
        out.adjust(tests, f"{name} measures")


def by_unit_of(observations: Observations, values: Floats) -> tuple[Floats, stats.Design]:
    """Values and their design with a row for each unit, so that a share of users does not count user-weeks.

    A user who recurs in several periods, splits or seeds gets their mean.
    """
    users = observations.design.users
    if observations.unit != "user" or users is None:
        return values, observations.design
    means = quotient(np.bincount(users, np.nan_to_num(values)), np.bincount(users, ~np.isnan(values)))
    # Gains and losses that cancel must tie, whatever the order of the sum.
    return np.where(np.abs(means) < 1e-15, 0, means), stats.Design(observations.design.confidence)


def add_differences(out: Findings, found: Observations, measure: Measure, **keys: str) -> None:
    """How the differences are spread: who gains and loses, medians, superiority, risk and shape."""
    design, bounds, values = found.design, measure.bounds, found.of(measure)
    sign = measure.sign
    pairs = list(paired_differences(found, measure))
    span = stats.extent(np.zeros(1), *(d for _, d in pairs))
    for pair, d in pairs:
        x, y = values[pair["system"]], values[pair["versus"]]
        by_unit, unit_design = by_unit_of(found, d)
        estimates = {
            **stats.outcomes(sign * by_unit, unit_design, out.study.tie_margin)._asdict(),
            "median-difference": stats.median_difference(d, design, bounds),
            "difference-of-medians": stats.difference_of_medians(x, y, design, bounds),
            "superiority": stats.superiority(sign * by_unit, unit_design),
            **stats.risk(sign * d, design, out.study.risk_alpha, bounds)._asdict(),
            # Two equal systems gain and lose as often as each other, so half of every difference is a loss.
            "urisk-if-equal": stats.mean(-out.study.risk_alpha / 2 * np.abs(d), design),
        }
        for statistic, estimate in estimates.items():
            out.add(measure.name, statistic, estimate, **pair, **keys)
        _add_density(out, measure, "-difference", d, span, **pair, **keys)
        ecdf = stats.ecdf(by_unit, span)
        out.curve(measure.name, "ecdf-difference", ecdf.x, ecdf.y, (), (), **pair, **keys)


def add_subgroups(
    out: Findings, found: Observations, grouping: Grouping, shapes: bool = True
) -> dict[str, str]:
    """Each group's means and differences; for the primary measure also the gaps and, if asked, its shapes.

    Returns the label of the group that each system serves worst.
    """
    primary = found.primary
    span = stats.extent(*found.of(primary).values(), bounds=primary.bounds)
    difference_span = stats.extent(np.zeros(1), *(d for _, d in paired_differences(found, primary)))
    primary_tests: list[Row] = []
    other_tests: list[Row] = []
    groups = [found.take(rows) for rows in grouping.rows().values()]
    measures = [measure for measure in found.measures_by(grouping.name) if measure is not primary]
    for label, group in zip(grouping.labels, groups, strict=True):
        for measure in [primary, *measures]:
            add_means(out, group, measure, group=label)
            tests = add_mean_differences(out, group, measure, group=label)
            (primary_tests if measure is primary else other_tests).extend(tests)
        if shapes:
            add_spread(out, group, primary, span, group=label)
        for pair, d in paired_differences(group, primary):
            ecdf = stats.ecdf(by_unit_of(group, d)[0], difference_span)
            out.curve(primary.name, "ecdf-difference", ecdf.x, ecdf.y, (), (), group=label, **pair)
    out.adjust(primary_tests, f"differences by {grouping.name}")
    out.adjust(other_tests, f"secondary differences by {grouping.name}")
    if len(grouping) < 2:
        return {}
    _add_gaps(out, found, grouping)
    return _add_worst_groups(out, found, grouping)


def gap_changes(
    found: Observations, measure: Measure, codes: Codes, count: int
) -> Iterator[tuple[dict[str, str], list[stats.Estimate]]]:
    """Each pair's keys, and how far the system changes each group's gap to the rest."""
    design = found.design_of(measure)
    for pair, d in paired_differences(found, measure):
        yield pair, stats.gaps(d, codes, count, design)
    values = found.of(measure)
    for system, versus in () if found.paired else found.pairs:
        if system in values and versus in values:
            changes = unpaired.gap_changes(values[system], values[versus], codes, count, design)
            yield {"system": system, "versus": versus}, changes


def relative_gap_changes(
    observations: Observations, measure: Measure, codes: Codes, count: int
) -> Iterator[tuple[dict[str, str], list[stats.Estimate]]]:
    """As `gap_changes`, for each group's ratio to the rest. Nothing where values can be negative."""
    values, design = observations.of(measure), observations.design_of(measure)
    for system, versus in observations.pairs if has_natural_zero(observations, measure) else ():
        if system in values and versus in values:
            x, y = values[system], values[versus]
            changes = stats.relative_gap_changes(x, y, codes, count, design, paired=observations.paired)
            yield {"system": system, "versus": versus}, changes


def has_natural_zero(observations: Observations, measure: Measure) -> bool:
    """Whether ratios of the measure's values mean anything."""
    return not any((values < 0).any() for values in observations.of(measure).values())


def _add_gaps(out: Findings, found: Observations, grouping: Grouping) -> None:
    """A change in a gap is a claim only if it shows in both absolute and relative terms.

    When everyone gains the same percentage, the absolute gaps grow with the scores; when everyone gains the
    same amount, the relative gaps shrink. Neither says that a group was treated differently.
    """
    measure, groups = found.primary, (grouping.codes, len(grouping))
    design, values = found.design_of(measure), found.of(measure)
    columns = {
        "gap": [({"system": system}, stats.gaps(x, *groups, design)) for system, x in values.items()],
        "gap-change": list(gap_changes(found, measure, *groups)),
        "relative-gap-change": list(relative_gap_changes(found, measure, *groups)),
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
    for system, x in values.items() if has_natural_zero(found, measure) else ():
        for label, gap in zip(grouping.labels, stats.relative_gaps(x, *groups, design), strict=True):
            out.add(measure.name, "relative-gap", gap, system=system, group=label)


def nominate_groups(out: Findings, about: Outline, groupings: Sequence[str]) -> None:
    """Nominate for page one what a `GapFinding` picks from: these groupings' gaps, and the lead's changes."""
    keys = {"measure": [about.primary], "group": about.labels(list(groupings))}
    out.nominate(out.rows("gap-p", system=[about.baseline, about.lead], **keys))
    out.nominate(out.rows(["gap-change-p", "t-test-p"], system=about.lead, versus=about.baseline, **keys))


def _add_worst_groups(out: Findings, found: Observations, grouping: Grouping) -> dict[str, str]:
    measure, by_group = found.primary, (grouping.codes, len(grouping), found.design_of(found.primary))
    worst: dict[str, str] = {}
    if measure.higher_is_better is None:
        return worst
    for system, values in found.of(measure).items():
        index, estimate = stats.worst_group(values, *by_group, measure.bounds, measure.sign > 0)
        worst[system] = grouping.labels[index]
        out.add(measure.name, "worst-group", estimate, system=system, group=grouping.name)
        if measure.higher_is_better and measure.bounds[0] >= 0:
            utility = stats.group_utility(values, *by_group, measure.bounds)
            out.add(measure.name, "group-utility", utility, system=system, group=grouping.name)
    return worst
