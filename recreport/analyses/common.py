"""The one summary and comparison, for observations of any kind.

`keys` (group, scenario) go on every row. pages/displays.py has the matching displays.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, TypeVar

import numpy as np

from recreport import stats
from recreport.analyses.extremes import drawable, least_people, public_axis, public_difference_axis
from recreport.analyses.findings import Findings
from recreport.analyses.registry import declare_statistics
from recreport.data import Floats
from recreport.evidence.observations import Observations
from recreport.results import Measure, Outline, Row
from recreport.stats import unpaired
from recreport.stats.shapes import Density, Ecdf
from recreport.stats.tails import crowded_range, is_crowded, smooth_tails
from recreport.support.arrays import quotient
from recreport.support.cores import over_columns
from recreport.support.seeds import generator

Result = TypeVar("Result")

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
    *("relative-difference", "urisk-if-equal"),
)


def outline(observations: Observations) -> Outline:
    """Describe observations for the shared displays, and choose the systems that figures draw."""
    sign = observations.primary.sign
    means = {
        system: sign * np.nanmean(values) if not np.isnan(values).all() else -np.inf
        for system, values in observations.of(observations.primary).items()
    }
    ranked = sorted(observations.systems, key=lambda system: -means.get(system, -np.inf))
    candidates = [system for system in ranked if system != observations.baseline]
    shown = sorted(candidates, key=lambda system: system != observations.proposed)[: MOST_FEATURED - 1]
    systems = observations.systems if len(ranked) <= MOST_FEATURED else ranked
    return Outline(
        unit=observations.unit,
        metrics=[measure.name for measure in observations.measures],
        primary=observations.primary.name,
        systems=systems,
        ranked=ranked,
        baseline=observations.baseline,
        candidates=[observations.proposed] if observations.proposed else candidates,
        featured=[s for s in systems if s == observations.baseline or s in shown],
        paired=observations.paired,
        is_weighted=observations.is_weighted,
        groups={grouping.name: grouping.labels for grouping in observations.groupings},
    )


def by_system(
    observations: Observations, measure: Measure, estimate: Callable[[Floats], Result]
) -> Iterator[tuple[str, Floats, Result]]:
    """Each system, its values, and what `estimate` makes of them. Large columns share out the cores."""
    columns = observations.of(measure)
    return zip(
        columns, columns.values(), over_columns(estimate, columns.values(), len(observations)), strict=True
    )


def by_pair(
    observations: Observations, measure: Measure, compare: Callable[[Floats, Floats], Result]
) -> Iterator[tuple[dict[str, str], Result]]:
    """Each pair's keys, and what `compare` makes of the values of its system and its other side."""
    values = observations.of(measure)
    pairs = [pair for pair in observations.pairs if set(pair) <= values.keys()]
    compared = over_columns(lambda pair: compare(values[pair[0]], values[pair[1]]), pairs, len(observations))
    return zip(({"system": system, "versus": versus} for system, versus in pairs), compared, strict=True)


def add_means(out: Findings, observations: Observations, measure: Measure, **keys: str) -> None:
    design = observations.design_of(measure)
    for system, values, mean in by_system(
        observations, measure, lambda x: stats.mean(x, design, measure.bounds)
    ):
        row = out.add(measure.name, "mean", observations.vetted(mean, measure, system), system=system, **keys)
        if row.n and np.nanmin(values) == np.nanmax(values) not in (0, *measure.bounds):
            out.results.constants.append(row)
    if not (keys or observations.is_weighted) and _is_yes_or_no(list(observations.of(measure).values())):
        out.results.yes_or_no.append(measure.name)


def _is_yes_or_no(columns: Sequence[Floats]) -> bool:
    """Scores that are all 0 could be of any kind, so some must be 1."""
    has_others = any(((values != 0) & (values != 1) & ~np.isnan(values)).any() for values in columns)
    return not has_others and any((values == 1).any() for values in columns)


def add_spread(
    out: Findings, observations: Observations, measure: Measure, span: stats.Bounds | None = None, **keys: str
) -> None:
    """The rest of a sparkline table: median, percentiles, standard deviation and density."""
    if observations.is_weighted:
        return
    span = span or public_axis(out, observations, measure)
    least = least_people(out, observations)
    levels = {"median": 0.5} | {f"p{level:g}": level / 100 for level in out.study.percentiles}

    def spread(values: Floats) -> tuple[dict[str, stats.Estimate], Density | None]:
        quantiles = stats.quantiles(values, list(levels.values()), observations.design, measure.bounds, least)
        drawn = drawable(out, observations, values, measure.bounds)
        sd = stats.sd(values, observations.design, measure.bounds)
        return dict(zip(levels, quantiles, strict=True), sd=sd), _density(drawn, span)

    for system, _, (estimates, density) in by_system(observations, measure, spread):
        for statistic, estimate in estimates.items():
            out.add(measure.name, statistic, estimate, system=system, **keys)
        _add_density(out, measure, "", density, system=system, **keys)


def add_shapes(out: Findings, observations: Observations, measure: Measure, **keys: str) -> None:
    """Extremes, interquartile range, share at zero, histogram and ECDF."""
    if observations.is_weighted:
        return
    span, least = public_axis(out, observations, measure), least_people(out, observations)
    for system, values in observations.of(measure).items():
        at = {"system": system, **keys}
        if not len(known := values[~np.isnan(values)]):
            continue
        n = stats.sample_size(values, observations.design)
        crowded = crowded_range(values, observations.design, least)
        for statistic, extreme in ("min", known.min()), ("max", known.max()):
            is_public = is_crowded(extreme, crowded, measure.bounds)
            out.add(measure.name, statistic, extreme if is_public else None, n, **at)
        out.add(measure.name, "iqr", stats.iqr(values, observations.design, measure.bounds, least), **at)
        if measure.bounds[0] == 0:
            by_unit, unit_design = by_unit_of(observations, values)
            at_zero = np.where(np.isnan(by_unit), np.nan, by_unit == 0)
            out.add(measure.name, "share-zero", stats.share(at_zero, unit_design), **at)
        if not np.isnan(drawn := drawable(out, observations, values, measure.bounds)).all():
            out.curve(measure.name, "histogram", *stats.histogram(drawn, span), (), (), **at)
            out.curve(measure.name, "ecdf", *stats.ecdf(drawn, span), (), (), **at)


def _density(values: Floats, span: stats.Bounds) -> Density | None:
    return None if np.isnan(values).all() else stats.density(values, span)


def _add_density(out: Findings, measure: Measure, suffix: str, density: Density | None, **keys: str) -> None:
    if density is not None:
        out.curve(measure.name, f"density{suffix}", density.x, density.y, (), (), **keys)
        out.curve(measure.name, f"spike{suffix}", [0], [density.zero], (), (), **keys)


def paired_differences(
    observations: Observations, measure: Measure
) -> Iterator[tuple[dict[str, str], Floats]]:
    """Each pair's keys and differences; nothing where the systems are not paired."""
    values = observations.of(measure)
    for system, versus in observations.pairs if observations.paired else ():
        if system in values and versus in values:
            yield {"system": system, "versus": versus}, stats.differences(values[system], values[versus])


def unpaired_arms(
    observations: Observations, measure: Measure
) -> Iterator[tuple[dict[str, str], unpaired.Arm, unpaired.Arm]]:
    """Each pair's keys and arms; nothing where the systems are paired."""
    if observations.paired:
        return
    design = observations.design_of(measure)
    arms = {system: unpaired.Arm.of(values, design) for system, values in observations.of(measure).items()}
    for system, versus in observations.pairs:
        if system in arms and versus in arms:
            yield {"system": system, "versus": versus}, arms[system], arms[versus]


def mean_differences(
    observations: Observations, measure: Measure
) -> Iterator[tuple[dict[str, str], stats.Differences]]:
    """Each pair's keys and its difference in means, absolute and relative, whether it is paired or not."""
    design = observations.design_of(measure)
    compare = partial(stats.compare_means, design=design, bounds=measure.bounds, paired=observations.paired)
    for pair, differences in by_pair(observations, measure, compare):
        vetted = (observations.vetted(difference, measure, *pair.values()) for difference in differences)
        yield pair, stats.Differences(*vetted)


def add_mean_differences(
    out: Findings, observations: Observations, measure: Measure, **keys: str
) -> list[Row]:
    """Add each pair's difference, absolute and relative. Returns the tests, for the caller to adjust."""
    tests = []
    for pair, (difference, relative) in mean_differences(observations, measure):
        tests.append(
            out.add_tested(measure.name, "mean-difference", difference, test="t-test-p", **pair, **keys)
        )
        detectable = stats.detectable_difference(difference, observations.design)
        out.add(measure.name, "detectable-difference", detectable, difference.n, **pair, **keys)
        # On a scale such as −3 to 3, zero is the middle, so a share of the baseline's mean says nothing.
        is_bipolar = measure.name.startswith("rating:") and measure.bounds[0] < 0
        if not (np.isnan(relative.value) or is_bipolar):
            out.add(measure.name, "relative-difference", relative, None, **pair, **keys)
    return tests


def add_tests(out: Findings, observations: Observations, family: Sequence[Measure], **keys: str) -> None:
    """Mean differences with the t, Wilcoxon and randomization tests, each adjusted across `family`."""
    t, wilcoxon, randomization = [], [], []
    for measure in family:
        t += add_mean_differences(out, observations, measure, **keys)
        # Weights skew the differences, which both of these tests take to be symmetric.
        for pair, d in () if observations.is_weighted else paired_differences(observations, measure):
            n = stats.sample_size(d, observations.design)
            rng = generator(out.study.seed, "randomization", measure.name, *pair.values(), *keys.values())
            p = stats.randomization(d, observations.design, out.study.resamples, rng)
            randomization.append(out.add(measure.name, "randomization-p", p, n, **pair, **keys))
            wilcoxon.append(
                out.add(measure.name, "wilcoxon-p", stats.wilcoxon(d, observations.design), n, **pair, **keys)
            )
    name = "primary" if family and family[0] is observations.primary else "secondary"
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


def add_differences(out: Findings, observations: Observations, measure: Measure, **keys: str) -> None:
    """How the differences are spread: who gains and loses, medians, superiority, risk and shape."""
    if observations.is_weighted or not observations.paired:
        return
    design, bounds, sign = observations.design, measure.bounds, measure.sign
    span, least = public_difference_axis(out, observations, measure), least_people(out, observations)

    def spread(x: Floats, y: Floats) -> tuple[dict[str, Any], Density | None, Ecdf | None]:
        d = stats.differences(x, y)
        by_unit, unit_design = by_unit_of(observations, d)
        estimates = {
            **stats.outcomes(sign * by_unit, unit_design, out.study.tie_margin)._asdict(),
            "median-difference": stats.median_difference(d, design, bounds, least),
            "difference-of-medians": stats.difference_of_medians(x, y, design, bounds, least),
            "superiority": stats.superiority(sign * by_unit, unit_design),
            **stats.risk(sign * d, design, out.study.risk_alpha, bounds)._asdict(),
            # Two equal systems gain and lose as often as each other, so half of every difference is a loss.
            "urisk-if-equal": stats.mean(-out.study.risk_alpha / 2 * np.abs(d), design),
        }
        density = _density(drawable(out, observations, d, stats.UNBOUNDED), span)
        return estimates, density, difference_ecdf(out, observations, d, span)

    for pair, (estimates, density, ecdf) in by_pair(observations, measure, spread):
        for statistic, estimate in estimates.items():
            out.add(measure.name, statistic, estimate, **pair, **keys)
        _add_density(out, measure, "-difference", density, **pair, **keys)
        if ecdf:
            out.curve(measure.name, "ecdf-difference", ecdf.x, ecdf.y, (), (), **pair, **keys)


def difference_ecdf(out: Findings, observations: Observations, d: Floats, span: stats.Bounds) -> Ecdf | None:
    """The ECDF of the units' differences, unless there are too few people to draw."""
    drawn = smooth_tails(*by_unit_of(observations, d), least_people(out, observations))
    return None if np.isnan(drawn).all() else stats.ecdf(drawn, span)
