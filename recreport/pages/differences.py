"""The section on who gains and who loses."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from recreport.pages import displays
from recreport.pages.comparisons import loses
from recreport.render.page import Page, display
from recreport.render.report import Tabs
from recreport.render.tables.columns import OWN, column
from recreport.render.tables.model import Table
from recreport.results import Row, Verdict

Favoured = Literal["well", "badly", ""]
LevelSource = Literal["halves", "requests", ""]


@dataclass(frozen=True)
class DifferenceFacts:
    level_from: LevelSource
    """Where the level of service was measured, apart from the gain; "" if there was nowhere."""


@dataclass(frozen=True)
class Trend:
    """Whether the gain depends on how well a user is served."""

    favours: Favoured
    """Whom it clearly favours, if anyone."""
    test: Row | None
    """The slope's p-value. None where one score for each user allows only a bracket around the slope."""
    is_smaller_loss: bool = False
    """Whether those who are favoured lose too."""
    is_proportional: bool = False
    """Whether the change grows with the level, but not clearly by more than in proportion to it."""


class DifferencesPage(Page[DifferenceFacts], section="differences"):
    @cached_property
    def helped(self) -> Row:
        study = self.study
        return self.require(
            measure=study.primary, statistic="helped", system=study.lead, versus=study.baseline
        )

    @property
    def hurt(self) -> Row:
        return self.require(self.helped, statistic="hurt")

    @property
    def is_share(self) -> bool:
        return displays.is_share(self, self.study.primary)

    @property
    def has_headline(self) -> bool:
        """A fault that leaves the mean difference in doubt does the same to these shares."""
        claim = self.claim(self.helped, statistic="mean-difference")
        return claim is not None and not (claim.threats or claim.distortions)

    @cached_property
    def trend(self) -> Trend | None:
        if slope := self.claim(self.helped, statistic="gain-slope"):
            if not slope.is_clear:
                trend = Trend(
                    "", slope.test, is_proportional=slope.is_significant and not slope.companion_agrees
                )
                return trend if slope.verdict is Verdict.UNDECIDED else None
            band = f"gain-of-{'best' if slope.is_higher else 'worst'}-served"
            favoured = self.claim(self.helped, statistic=band)
            is_loss = favoured is not None and favoured.is_unfavourable
            return Trend("well" if slope.is_higher else "badly", slope.test, is_loss)
        absolute, relative = self._bracketed(""), self._bracketed("relative-")
        if absolute is None:
            return None
        if relative is not None and relative != absolute:
            return Trend("", None, is_proportional=bool(absolute))
        return Trend(absolute, None, loses(self, self.helped))

    def _bracketed(self, prefix: str) -> Favoured | None:
        """Whom the change favours even when users are sorted by the system against which luck works."""
        by_baseline, by_candidate = (
            self.claim(self.helped, statistic=f"{prefix}gain-slope-by-{side}")
            for side in ("baseline", "candidate")
        )
        if by_baseline is None or by_candidate is None:
            return None
        if by_baseline.is_clear and by_baseline.is_higher:
            return "well"
        return "badly" if by_candidate.is_clear and not by_candidate.is_higher else ""

    @display
    def by_measure(self) -> Tabs:
        study = self.study

        def table(measure: str) -> Table | None:
            id, is_first = ["differences", measure], measure == study.primary
            return displays.differences_table(self, study, id, measure, with_key=is_first)

        ecdf = displays.difference_ecdf(self, study, ["differences", study.primary], study.primary)
        return Tabs(
            {name: [table(name), ecdf if name == study.primary else None] for name in study.metrics},
            printed=1,
        )

    @display
    def risks(self) -> Table | None:
        return displays.risk_table(self, self.study, "risks", self.study.metrics)

    @display
    def gain_by_level(self) -> Table | None:
        study = self.study
        columns = [
            column("Slope", style="signed", mark=OWN),
            column("Worst-served third", "gain-of-worst-served", style="signed"),
            column("Middle third", "gain-of-middle-served", style="signed"),
            column("Best-served third", "gain-of-best-served", style="signed"),
        ]
        level = (
            "The level is measured on one random half of the relevant items and the difference on the other "
            "half, so these are not on the scale of the full metric."
            if self.facts.level_from == "halves"
            else "The level is the mean on the user’s other requests."
        )
        caption = (
            f"The mean difference in {self.label(study.primary)} by how well the two systems serve a "
            f"{study.unit}. {level} The slope is the change from the lowest level to the highest."
        )
        slopes = self.rows("gain-slope", measure=study.primary)
        return self.table(
            "gain-by-level", slopes, by=["pair"], columns=columns, same_digits=True, caption=caption
        )
