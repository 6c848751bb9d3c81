"""The appendix on what was changed so that nobody can be singled out."""

from recreport.render.page import Page, display
from recreport.render.tables.model import Table
from recreport.render.text import counted
from recreport.results import PrivacyChange


class PrivacyPage(Page[None], section="privacy"):
    @property
    def aligned(self) -> list[PrivacyChange]:
        return [change for change in self.results.privacy_changes if change.kind == "aligned"]

    @property
    def primary_alignment(self) -> PrivacyChange | None:
        """Page one must say so if the primary measure's means leave some values out."""
        return next((change for change in self.aligned if change.measure == self.study.primary), None)

    @display
    def changes(self) -> Table | None:
        lines = [self._line(change) for change in self.results.privacy_changes]
        caption = "What was aligned, pooled or withheld."
        return self.text_table("privacy", ["What", "Change", "Effect"], lines, caption=caption)

    def _line(self, change: PrivacyChange) -> list[str]:
        if change.kind == "pooled":
            return [change.breakdown, "Pooled", "Some are only shown together"]
        if change.kind == "withheld":
            return [self.label(change.measure), "Withheld", f"Not given by {change.breakdown}"]
        if change.kind == "percentiles":
            effect = "A group’s percentile, or its interval, that would point at a few people"
            return [self.label(change.measure), "Widened or withheld", effect]
        people = counted(change.people, "person", "people")
        effect = f"Values of {people} that some systems lack are left out for every system"
        return [self.label(change.measure), "Aligned", effect]
