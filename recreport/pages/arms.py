"""The section on how the arms of an A/B test differ, and its displays for any experiment's arms."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from recreport.pages.displays import percentiles
from recreport.render.figures import Figure
from recreport.render.page import Page, display
from recreport.render.report import Id, Report, Tabs
from recreport.render.tables.columns import OWN, column
from recreport.render.tables.model import Table
from recreport.results import SOME, Claim, Outline, Row


@dataclass(frozen=True)
class DecidingUser:
    """One user without whom a system's difference from the baseline would read differently."""

    measure: str
    system: str
    arm: str
    """The arm that the user is in."""
    change: str
    """What the difference does without the user, as a predicate."""


@dataclass(frozen=True)
class ArmsFacts:
    deciding_users: list[DecidingUser]


def has_quantiles(report: Report, measure: str) -> bool:
    """Whether the measure's quantiles were compared, as those of a yes-or-no outcome are not."""
    return bool(report.curves("quantile-difference", measure=measure))


def arm_displays(report: Report, about: Outline, id: str, measure: str) -> list[Table | Figure | None]:
    """The displays of the rows that `add_arm_differences` adds for one measure."""
    pairs = report.rows("superiority", measure=measure, system=about.candidates)
    return [
        _quantile_figure(report, about, [id, "quantiles", measure], measure),
        _quantile_table(report, [id, "levels", measure], measure, pairs, ["pair"]),
        _distance_table(report, about, [id, "distances", measure], measure, pairs, ["pair"]),
    ]


def _quantile_figure(report: Report, about: Outline, id: Id, measure: str) -> Figure | None:
    label = report.label(measure)
    return report.figure(
        "lines",
        id,
        report.curves("quantile-difference", measure=measure, system=about.featured, versus=about.baseline),
        series="pair",
        x=f"Percentile of {about.unit}s",
        y=f"Difference in {label}",
        percent="x",
        y_marks=[0],
        height=1.7,
        caption=f"Each percentile of {label} minus the same percentile under {about.baseline}, with "
        f"{report.level} intervals at each point. It compares distributions, and does not say which "
        f"{about.unit}s moved.",
        alt="Differences between the arms’ percentiles, with bands.",
    )


def _quantile_table(report: Report, id: Id, measure: str, rows: Sequence[Row], by: list[str]) -> Table | None:
    if not has_quantiles(report, measure):
        return None
    columns = [column("Mean", "mean-difference", style="signed", mark=OWN)]
    for level in percentiles(report):
        names = (
            ("Median", "difference-of-medians") if level == 50 else (f"{level:g}%", f"p{level:g}-difference")
        )
        columns.append(column(*names, style="signed"))
    columns += [
        column("SD", "sd-difference", style="signed"),
        column("IQR", "iqr-difference", style="signed"),
    ]
    caption = (
        f"Differences between the arms in the level and spread of {report.label(measure)}, with "
        f"{report.level} intervals. A star marks a clear difference in the mean."
    )
    return report.table(id, rows, by=by, columns=columns, same_digits=True, caption=caption)


def _distance_table(
    report: Report, about: Outline, id: Id, measure: str, rows: Sequence[Row], by: list[str]
) -> Table | None:
    columns = [
        column("Superiority", "superiority"),
        column("At zero (points)", "share-zero-difference", style="points"),
        column("Wasserstein", "wasserstein"),
        column("Jensen–Shannon", "jensen-shannon", mark={"statistic": "jensen-shannon-p"}),
    ]
    wins = "does better" if report.is_directed(measure) else "scores higher"
    caption = (
        f"How the arms’ distributions of {report.label(measure)} differ. Superiority is the chance that a "
        f"random {about.unit} {wins} than a random one of the other arm, with ties counting half. "
        "At zero is the change in the share who get nothing. Wasserstein is how far values must move on "
        "average; Jensen–Shannon runs from 0 to 1, and a star marks distributions that clearly differ. "
        "Noise alone makes both distances positive, so read their lower ends."
    )
    return report.table(id, rows, by=by, columns=columns, caption=caption)


class ArmsPage(Page[ArmsFacts], section="arms"):
    @cached_property
    def superiority(self) -> Row | None:
        study = self.study
        row = self.row(
            measure=study.primary, statistic="superiority", system=study.lead, versus=study.baseline
        )
        return row if row and row.n else None

    @property
    def has_headline(self) -> bool:
        """Page one speaks of the shapes only where they differ and the means do not."""
        shapes = self._clear("jensen-shannon")
        return shapes is not None and shapes.is_headline and not self.means_differ

    @property
    def is_blocked(self) -> bool:
        claim = self.claim(self.superiority, statistic="mean-difference")
        return claim is not None and bool(claim.threats)

    def _clear(self, statistic: str) -> Claim | None:
        claim = self.claim(self.superiority, statistic=statistic)
        return claim if claim and claim.is_clear else None

    @property
    def means_differ(self) -> bool:
        return self._clear("mean-difference") is not None

    @property
    def shapes_differ(self) -> bool:
        return self._clear("jensen-shannon") is not None

    @property
    def change_at_zero(self) -> Claim | None:
        return self._clear("share-zero-difference")

    @display
    def by_measure(self) -> Tabs:
        return Tabs({name: arm_displays(self, self.study, "arms", name) for name in self.study.metrics})

    @display
    def by_group(self) -> list[Table | None]:
        study, measure = self.study, self.study.primary
        rows = self.rows(
            "superiority", measure=measure, group=SOME, system=study.featured, versus=study.baseline
        )
        by = ["group", "pair"] if len(study.candidates) > 1 else ["group"]
        return [
            _quantile_table(self, "arm-levels-by-group", measure, rows, by),
            _distance_table(self, study, "arm-distances-by-group", measure, rows, by),
        ]
