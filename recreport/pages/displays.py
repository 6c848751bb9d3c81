"""Tables and figures for observations of any kind. `about` is the `Outline` of those observations."""

from collections.abc import Sequence

from recreport.render.figures import Figure
from recreport.render.report import Id, Report, in_order
from recreport.render.tables.columns import OWN, column
from recreport.render.tables.model import Table
from recreport.results import ANY, Outline, Row

MOST_LISTED = 20
"""Past this many systems, tables list only the featured ones."""
ONLY_FEATURED = " Only the baseline and the systems with the best means are listed."
DENSITY_KEY = (
    " In each density, ▲ marks the mean and | the median; a solid bar is the share at or next to zero, "
    "on a scale of its own."
)
_MOST_COLUMNS = 7


def has_many_systems(about: Outline) -> bool:
    return len(about.systems) > MOST_LISTED


def interval_key(report: Report) -> str:
    return f"Under each value is its {report.level} interval."


def sparkline_key(report: Report) -> str:
    """How to read a sparkline table, in a report whose first page has not said so."""
    is_explained = report.study.systems and report.has_section("summary")
    return "" if is_explained else interval_key(report) + DENSITY_KEY


def trimmed_key(report: Report) -> str:
    """A sentence for a caption, if the primary metric's axis leaves its outliers out."""
    measure = report.study.primary
    if not (drawn := report.curves("ecdf", measure=measure)):
        return ""
    extremes = report.rows(["min", "max"], measure=measure)
    if all(drawn[0].x[0] <= row.value <= drawn[0].x[-1] for row in extremes):
        return ""
    return " The axis leaves out the most extreme 1% of non-zero values, which would squeeze the rest."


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
    columns += [column("Mean", best=not is_part), column("Density", shows="sparkline")]
    for level in percentiles(report):
        columns.append(column("Median", "median") if level == 50 else column(f"{level:g}%", f"p{level:g}"))
    columns.append(column("SD", "sd"))
    if extremes:
        columns += [column("Min", "min"), column("Max", "max")]
    by = ["group", "system"] if groups else ["system"]
    caption += ONLY_FEATURED * is_cut
    return report.table(id, means, by=by, columns=columns, same_digits=True, caption=caption)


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
    """Who gains and loses in each comparison. Risk needs a direction, so a measure with none has no risk."""
    is_cut, is_directed = has_many_systems(about), report.is_directed(measure)
    listed = about.featured if is_cut else ANY
    columns = [
        column("Helped" if is_directed else "Higher", style="percent"),
        column("Hurt" if is_directed else "Lower", "hurt", style="percent"),
        column("Tied", "tied", style="percent"),
        column("Superiority", "superiority"),
        column("Median difference", "median-difference", style="signed", like="mean-difference"),
        column("Difference of medians", "difference-of-medians", style="signed", like="mean-difference"),
    ]
    key = (
        f" Tied means within {report.study.tie_margin:g}. Superiority is the chance of "
        f"{'doing better' if is_directed else 'scoring higher'}, with exact ties counting half."
    )
    if is_directed:
        columns.append(column("URisk", "urisk", style="signed"))
        columns.append(column("If equal", "urisk-if-equal", style="signed", like="urisk", shows="value"))
        key += (
            f" URisk is the mean gain with losses weighted {1 + report.study.risk_alpha:g} times; "
            "it is below zero even for two equal systems, which would show the figure beside it."
        )
    caption = f"Differences in {report.label(measure)} for each {about.unit}."
    helped = in_order(report.rows("helped", measure=measure, system=listed, versus=listed), about.systems)
    caption += key * with_key + ONLY_FEATURED * is_cut
    return report.table(id, helped, by=["pair"], columns=columns, caption=caption)


def difference_ecdf(report: Report, about: Outline, id: Id, measure: str) -> Figure | None:
    """The cumulative distribution of each featured system's differences from the baseline."""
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
