"""How evenly exposure is spread. In every function, `measure` is that of items or that of providers."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from operator import attrgetter

from recreport.exposure.outside import is_mostly_outside_catalogue
from recreport.pages.changes import percent_digits
from recreport.pages.displays import star_key
from recreport.render.figures import Figure
from recreport.render.numbers import Style, digits_for
from recreport.render.report import Id, Report
from recreport.render.scorecard import ScoreLine
from recreport.render.tables.columns import OWN, Column, column
from recreport.render.tables.model import Table
from recreport.results import Claim, Row

ITEMS, PROVIDERS = "exposure", "provider-exposure"
_LARGE_GINI_CHANGE = 0.1
# Lists differ in length where the ranks that only some have would get this much attention.
_NOTICEABLE_ATTENTION = 0.01


def ascending(rows: Iterable[Row]) -> list[Row]:
    """The rows that have a finite value, the lowest first."""
    return sorted((row for row in rows if math.isfinite(row.value)), key=attrgetter("value"))


def leading_system(report: Report) -> str:
    """The system that sentences are about: the best candidate, or the baseline if it is alone."""
    return report.study.lead or report.study.baseline


def starred_table(
    report: Report, id: Id, rows: list[Row], columns: list[Column], caption: str
) -> Table | None:
    """A line for each system, under a caption that ends by saying which columns can have a star."""
    caption += star_key(report, report.study.baseline, rows, columns)
    return report.table(id, rows, by=["system"], columns=columns, caption=caption)


def change_column(report: Report, statistic: str) -> Column:
    """A column of the difference from the baseline in a statistic that runs from 0 to 1."""
    versus = report.study.baseline
    return column("Change, points", f"{statistic}-difference", versus=versus, style="points", mark=OWN)


def score_lines(report: Report, name: str, measure: str, statistic: str) -> list[ScoreLine]:
    """The scorecard's line for such a statistic, if the leading candidate's can be compared."""
    pair = {"system": report.study.lead, "versus": report.study.baseline}
    claim = report.claim(None, measure=measure, statistic=f"{statistic}-difference", **pair)
    if claim is None or not math.isfinite(claim.estimate.value) or is_mostly_outside_catalogue(report):
        return []
    digits = percent_digits(claim.estimate, claim.is_clear)
    return [ScoreLine("Exposure", name, claim, claim.estimate, "points", digits)]


def against_baseline(report: Report, statistic: str) -> dict[str, str]:
    """A column's `mark`, which stars a system that clearly differs from the baseline in this statistic."""
    return {"statistic": f"{statistic}-difference", "versus": report.study.baseline}


def compared_column(report: Report, header: str, statistic: str, style: Style = "number") -> Column:
    """A column of a statistic, starred where it clearly differs from the baseline's."""
    return column(header, statistic, style=style, mark=against_baseline(report, statistic))


@dataclass(frozen=True)
class GiniChange:
    """The leading candidate's Gini index against the baseline's."""

    claim: Claim
    own: Row
    base: Row
    digits: int
    lowest: Row | None
    """The lowest Gini, if it is a third system's that is clearly below the baseline's."""

    @property
    def is_large(self) -> bool:
        return abs(self.claim.estimate.value) >= _LARGE_GINI_CHANGE


@dataclass(frozen=True)
class Evenness:
    """What can be said of evenness: a change, else why there is none, else one system's concentration."""

    change: GiniChange | None = None
    has_unequal_arms: bool = False
    gini: Row | None = None
    top_tenth: Row | None = None

    def on_page_one(self) -> "Evenness | None":
        """The same without a third system, unless it is a difference that page one's correction undoes."""
        if self.change is None:
            return self
        if self.change.claim.is_clear and not self.change.claim.is_headline:
            return None
        return replace(self, change=replace(self.change, lowest=None))


def evenness(report: Report, measure: str) -> Evenness:
    """Choose the finding on how evenly the systems spread exposure."""
    study, ginis = report.study, ascending(report.rows("gini", measure=measure))
    claims = report.claims("gini-difference", measure=measure, versus=study.baseline)
    by_system = {claim.estimate.system: claim for claim in claims if math.isfinite(claim.estimate.value)}
    if by_system:
        claim = by_system.get(study.lead) or next(iter(by_system.values()))
        return Evenness(_gini_change(report, claim, ginis[0]))
    if len(ginis) > 1 and not study.paired:
        return Evenness(has_unequal_arms=True)
    if not ginis:
        return Evenness()
    return Evenness(gini=ginis[0], top_tenth=report.require(ginis[0], statistic="top-tenth-share"))


def _gini_change(report: Report, claim: Claim, lowest: Row) -> GiniChange:
    change = claim.estimate
    own, base = (report.require(lowest, system=system) for system in (change.system, change.versus))
    shows_in_two_digits = abs(change.value) >= 0.03 and max(own.value, base.value) < 0.995
    digits = 2 if shows_in_two_digits else digits_for([change])
    third = report.claim(change, system=lowest.system) if lowest.system != own.system else None
    return GiniChange(claim, own, base, digits, lowest if third and third.is_clear else None)


@dataclass(frozen=True)
class ProviderShift:
    """The shares of providers who clearly gain and lose exposure when a system replaces the baseline."""

    claim: Claim
    """That some provider does."""
    gaining: Row
    losing: Row


def provider_shift(report: Report) -> ProviderShift | None:
    """The shift under the leading candidate, if the study has providers and such a comparison."""
    study = report.study
    gaining = report.row(measure=PROVIDERS, statistic="gaining", system=study.lead, versus=study.baseline)
    if gaining is None or (claim := report.claim(gaining, statistic="shifted")) is None:
        return None
    return ProviderShift(claim, gaining, report.require(gaining, statistic="losing"))


def unequal_lengths(report: Report) -> tuple[float, float] | None:
    """The shortest and longest of the systems' lists, where users would notice the difference."""
    if not (depths := [row.value for row in report.rows("depth", measure=ITEMS)]):
        return None
    shortest, longest, patience = min(depths), max(depths), report.study.patience
    return (shortest, longest) if patience**shortest - patience**longest > _NOTICEABLE_ATTENTION else None


def concentration_figure(report: Report, measure: str, unit: str) -> Figure | None:
    """Lorenz curves, exposure by place, and mean score against Gini. `unit` is "item" or "provider"."""
    study = report.study
    if not (curves := report.curves(["lorenz", "by-place"], measure=measure, system=study.featured)):
        return None
    curves += report.curves(["ideal-lorenz", "ideal-by-place"], measure=measure, system=curves[0].system)
    utility = [
        (gini, mean)
        for gini in report.rows("gini", measure=measure)
        if study.candidates and math.isfinite(gini.value)
        if (mean := report.row(gini, measure=study.primary, statistic="mean"))
    ]
    caption = (
        f"The further a Lorenz curve (first panel) sags below the diagonal, the fewer {unit}s hold the "
        f"exposure. The second panel gives each {unit}’s exposure, on log scales."
    )
    alt = (
        f"Lorenz curves of exposure, and exposure by {unit} from most to least exposed, "
        "one line for each system."
    )
    if utility:
        caption += (
            f" The third sets each system’s mean score against its Gini, with {report.level} intervals; "
            "the top left is best"
        )
        caption += ", and the systems not named are grey." if study.featured != study.systems else "."
        alt += " Beside them, each system’s mean score against its Gini."
    return report.figure(
        "concentration", measure, curves, unit=unit, utility=utility, caption=caption, alt=alt
    )
