"""Page one. Its findings are the other sections' headlines."""

from dataclasses import dataclass
from functools import cached_property

from recreport.pages import displays
from recreport.render.page import Page, display
from recreport.render.tables.model import Table


@dataclass(frozen=True)
class SummaryFacts:
    simulated: bool


class SummaryPage(Page[SummaryFacts], section="summary"):
    def size(self, what: str) -> int:
        """The number of users, rows, repetitions or periods; 0 where the study has no such thing."""
        row = self.row(measure="study", statistic=what)
        return int(row.value) if row else 0

    @cached_property
    def meaning(self) -> str:
        """The first sentence of the primary metric's meaning, as a phrase."""
        sentence = self.results.measures[self.study.primary].meaning.partition(". ")[0].removesuffix(".")
        is_acronym = not sentence[1:2].islower()
        return sentence if is_acronym else sentence[0].lower() + sentence[1:]

    @display
    def sparklines(self) -> Table | None:
        study = self.study
        # Weighted values have means, but no distribution to draw.
        if not study.systems or study.is_weighted:
            return None
        caption = f"The distribution of {self.label(study.primary)} over {study.unit}s"
        if study.featured != study.systems:
            best = "best" if self.is_directed(study.primary) else "highest"
            caption += f", for the baseline and the systems with the {best} means"
        caption += f". {displays.interval_key(self)}{displays.DENSITY_KEY}{displays.trimmed_key(self)}"
        return displays.sparkline_table(
            self, study, "summary", study.primary, caption, systems=study.featured
        )
