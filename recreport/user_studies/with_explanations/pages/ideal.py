"""The section that scores explanations against those that raters would have given."""

from dataclasses import dataclass
from functools import cached_property

from recreport.pages import displays
from recreport.pages.effects import Effects
from recreport.render.page import Page, display
from recreport.render.tables.model import Table
from recreport.results import Outline
from recreport.user_studies.pages.placing import appendix_of

COUNTS = "ideal"
"""The measure that counts of the raters' labels are stored under."""


@dataclass(frozen=True)
class IdealFacts:
    about: Outline
    simulated: bool


class IdealPage(Page[IdealFacts], section="ideal-explanations"):
    appendix = property(appendix_of)

    @property
    def speaks_for_raters(self) -> bool:
        """Whether page one has nothing else from raters."""
        return not self.has_section("user-study")

    def count(self, what: str) -> int:
        row = self.row(measure=COUNTS, statistic=what)
        return int(row.value) if row else 0

    @cached_property
    def effects(self) -> Effects:
        return Effects(self, self.facts.about)

    @display
    def means(self) -> list[Table]:
        caption = (
            f"Mean scores against the ideal explanations, with {self.level} intervals. "
            "A star marks a clear difference from the baseline."
        )
        return displays.means_tables(self, self.facts.about, "ideal", self.facts.about.metrics, caption)

    @display
    def distribution(self) -> Table | None:
        about = self.facts.about
        caption = (
            f"{self.label(about.primary)} against the ideal explanations. {displays.sparkline_key(self)}"
        )
        return displays.sparkline_table(
            self, about, "ideal-distribution", about.primary, caption, extremes=False
        )
