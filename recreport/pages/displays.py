"""Tables and figures for observations of any kind. `about` is the `Outline` of those observations."""

import math
from collections.abc import Sequence

from recreport.render.figures import Figure
from recreport.render.numbers import Style
from recreport.render.report import Id, Report, in_order
from recreport.render.tables.columns import OWN, Column, column
from recreport.render.tables.model import Table
from recreport.render.text import listing
from recreport.results import ANY, Outline, Row

MOST_LISTED = 20
"""Past this many systems, tables list only the featured ones."""
ONLY_FEATURED = " Only the baseline and the systems with the best means are listed."
DENSITY_KEY = (
    " In each density, ▲ marks the mean and | the median; a solid bar is the share at or next to zero, "
    "on a scale of its own. Under 10% is the score that a tenth fall below, and SD is the typical distance "
    "from the mean."
)
_MOST_COLUMNS = 7


def has_many_systems(about: Outline) -> bool:
    return len(about.systems) > MOST_LISTED


def interval_key(report: Report) -> str:
    return f"Under each value is its {report.level} interval."


def sparkline_key(report: Report) -> str:
    """How to read a sparkline table, in a report whose first page has not said so."""
    study = report.study
    is_explained = study.systems and report.has_section("summary") and not is_share(report, study.primary)
    return "" if is_explained else interval_key(report) + DENSITY_KEY


def trimmed_key(report: Report) -> str:
    """A sentence for a caption, if the primary metric's axis leaves its outliers out."""
    measure = report.study.primary
    if all(math.isclose(sum(drawn.y), 1) for drawn in report.curves("histogram", measure=measure)):
        return ""
    return " The axis leaves out the most extreme 1% of non-zero values, which would squeeze the rest."


def is_share(report: Report, measure: str, scenario: str = "") -> bool:
    """Whether the values are all 0 or 1, and so have no shape to show. A scenario may hold means of them."""
    return measure in report.results.yes_or_no and not scenario


def percentiles(report: Report) -> list[float]:
    """The study's percentiles and the median, in order."""
    return sorted({*report.study.percentiles, 50})


def batches(names: Sequence[str], size: int) -> dict[str, Sequence[str]]:
    """Names divided among several displays, each under the suffix of its id."""
    starts = range(0, len(names), size)
    return {str(start // size + 1) if start else "": names[start : start + size] for start in starts}


def sparkline_table(
    report: Report,
    about: Outline,
    id: Id,
    measure: str,
    caption: str,
    *,
    systems: Sequence[str] = (),
    groups: Sequence[str] = (),
    scenario: str = "",
    extremes: bool = True,
    with_mean: bool = True,
) -> Table | None:
    """Each system's mean, density, percentiles and spread; with `groups`, a block of lines for each."""
    is_cut = not systems and has_many_systems(about)
    is_part = bool(groups or scenario)
    means = [
        mean
        for group in groups or [""]
        for system in systems or (about.featured if is_cut else about.systems)
        for mean in report.rows("mean", measure=measure, system=system, group=group, scenario=scenario)
    ]
    columns = [column("n", shows="n")] if is_part or not about.paired else []
    by = ["group", "system"] if groups else ["system"]
    if is_share(report, measure, scenario):
        columns.append(column(f"Share of {about.unit}s", style="percent", best=not is_part))
        columns += difference_columns(about, "points") if groups else []
        caption = (
            f"{report.label(measure)} is 1 or 0 for each {about.unit}, so this is the share that score 1"
            f"{', in each group' if groups else ''}. {interval_key(report)}"
        )
        caption += difference_key(about) * bool(groups) + ONLY_FEATURED * is_cut
        return report.table(id, means, by=by, columns=columns, caption=caption)
    columns += [column("Mean", best=not is_part)] * with_mean
    if groups:
        columns += difference_columns(about)
        caption += difference_key(about)
    columns.append(column("Density", shows="sparkline"))
    for level in percentiles(report):
        header, statistic = ("Median", "median") if level == 50 else (f"{level:g}%", f"p{level:g}")
        # A percentile next to zero would otherwise set the digits of a table with no mean.
        columns.append(column(header, statistic, like="mean"))
    columns.append(column("SD", "sd"))
    for end in ["min", "max"] * extremes:
        if any(row and row.has_value for row in (report.row(mean, statistic=end) for mean in means)):
            columns.append(column(end.title(), end))
    places = ["median", *(f"p{level:g}" for level in report.study.percentiles), *["min", "max"] * extremes]
    stored = (report.row(mean, statistic=place) for mean in means for place in places)
    if any(row and row.n and not row.has_value for row in stored):
        caption += " An extreme or percentile that would describe a few people is left out."
    caption += ONLY_FEATURED * is_cut
    return report.table(id, means, by=by, columns=columns, same_digits=True, caption=caption)


def difference_columns(about: Outline, style: Style = "signed") -> list[Column]:
    """Beside a system's mean: its difference from the baseline's, absolute and relative."""
    header = "Difference, points" if style == "points" else "Difference"
    return [
        column(header, "mean-difference", versus=about.baseline, style=style, mark=OWN),
        column("Relative", "relative-difference", versus=about.baseline, style="change"),
    ]


def difference_key(about: Outline) -> str:
    return f" Differences are from {about.baseline}, and a star marks a clear one." * bool(about.candidates)


def group_means_table(report: Report, about: Outline, id: Id, measure: str, grouping: str) -> Table | None:
    """Each featured system's mean in each group, with its difference from the baseline's."""
    means = [
        mean
        for group in about.groups[grouping]
        for system in about.featured
        if (mean := report.row(measure=measure, statistic="mean", system=system, group=group))
    ]
    columns = [column("n", shows="n"), column("Mean"), *difference_columns(about)]
    caption = f"Mean {report.label(measure)} by {grouping}.{difference_key(about)}"
    return report.table(id, means, by=["group", "system"], columns=columns, same_digits=True, caption=caption)


def star_key(report: Report, baseline: str, rows: Sequence[Row], columns: Sequence[Column]) -> str:
    """The sentence that ends the caption of a table with stars. It names the columns that have no test."""
    tested: list[str] = []
    untested: list[str] = []
    for one in columns:
        cells = [cell for row in rows if (cell := report.row(row, **one.keys))]
        has_test = one.mark is not None and any(report.row(cell, **one.mark) for cell in cells)
        if cells:
            (tested if has_test else untested).append(one.header)
    if not tested:
        return ""
    exceptions = f"; there is no test of {listing(untested, None, 'or')}" * bool(untested)
    return f" A star marks a clear difference from {baseline}{exceptions}."


def means_tables(
    report: Report, about: Outline, id: str, measures: Sequence[str], caption: str
) -> list[Table]:
    """A line for each system and a column for each measure, in as many tables as fit the page."""
    is_cut, tables = has_many_systems(about), []
    against_baseline = {"statistic": "t-test-p", "versus": about.baseline}
    for suffix, part in batches(measures, _MOST_COLUMNS).items():
        columns = [
            column(report.label(name), measure=name, best=True, mark=against_baseline) for name in part
        ]
        means = [
            mean
            for system in (about.featured if is_cut else about.systems)
            for mean in report.rows("mean", measure=part, system=system)[:1]
        ]
        text = caption + ONLY_FEATURED * is_cut
        tables.append(report.table([id, suffix], means, by=["system"], columns=columns, caption=text))
    return [table for table in tables if table]


def tests_table(
    report: Report, id: Id, differences: Sequence[Row], caption: str, *, names_measures: bool = True
) -> Table | None:
    """Mean differences beside the adjusted p-values of the three paired tests."""
    by = {"measure": "Metric", "pair": "Comparison"} if names_measures else {"pair": "Comparison"}
    columns = [
        column("Mean difference", style="signed", mark=OWN),
        column("Relative", "relative-difference", style="change"),
        column("t test", "t-test-p-adjusted", style="p"),
        column("Randomization", "randomization-p-adjusted", style="p"),
        column("Wilcoxon", "wilcoxon-p-adjusted", style="p"),
    ]
    return report.table(id, differences, by=by, columns=columns, caption=caption)


def differences_table(
    report: Report, about: Outline, id: Id, measure: str, *, with_key: bool = True
) -> Table | None:
    """Who gains and loses in each comparison."""
    is_directed = report.is_directed(measure)
    columns = [
        column("Helped" if is_directed else "Higher", style="percent"),
        column("Hurt" if is_directed else "Lower", "hurt", style="percent"),
        column("Tied", "tied", style="percent"),
        column("Superiority", "superiority"),
    ]
    if not is_share(report, measure):
        columns += [
            column("Median difference", "median-difference", style="signed", like="mean-difference"),
            column("Difference of medians", "difference-of-medians", style="signed", like="mean-difference"),
        ]
    key = (
        f" Tied means within {report.study.tie_margin:g}. Superiority is the chance of "
        f"{'doing better' if is_directed else 'scoring higher'}, with exact ties counting half."
    )
    caption = f"Differences in {report.label(measure)} for each {about.unit}.{key * with_key}"
    return _pairs_table(report, about, id, [measure], columns, caption)


def risk_table(report: Report, about: Outline, id: Id, measures: Sequence[str]) -> Table | None:
    """URisk on those of the measures that have a direction, without which there is no loss."""
    columns = [
        column("URisk", "urisk", style="signed"),
        column("If equal", "urisk-if-equal", style="signed", like="urisk", shows="value"),
    ]
    caption = (
        f"URisk is the mean gain with losses weighted {1 + report.study.risk_alpha:g} times; "
        "it is below zero even for two equal systems, which would show the figure beside it."
    )
    return _pairs_table(report, about, id, list(filter(report.is_directed, measures)), columns, caption)


def _pairs_table(
    report: Report, about: Outline, id: Id, measures: list[str], columns: Sequence[Column], caption: str
) -> Table | None:
    is_cut = has_many_systems(about)
    listed = about.featured if is_cut else ANY
    pairs = in_order(report.rows("helped", measure=measures, system=listed, versus=listed), about.systems)
    by = {"pair": "Comparison"}
    if len(measures) > 1:
        by = {"measure": "Metric"} | by
    return report.table(id, pairs, by=by, columns=columns, caption=caption + ONLY_FEATURED * is_cut)


def difference_ecdf(report: Report, about: Outline, id: Id, measure: str) -> Figure | None:
    """The cumulative distribution of each featured system's differences from the baseline."""
    if is_share(report, measure):
        return None
    curves = report.curves("ecdf-difference", measure=measure, system=about.featured, versus=about.baseline)
    label = report.label(measure)
    return report.figure(
        "lines",
        id,
        in_order(curves, about.systems),
        series="pair",
        x=f"Difference in {label}",
        y=f"Share of {about.unit}s",
        percent="y",
        x_marks=[0],
        height=1.7,
        caption=f"The share of {about.unit}s whose difference in {label} is at most each value. "
        f"The height just left of zero is the share that score lower than under {about.baseline}.",
        alt="Cumulative distribution of differences from the baseline, one line for each system.",
    )
