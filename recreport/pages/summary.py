"""Page one. Its findings are the other sections' headlines."""

from dataclasses import dataclass
from functools import cached_property

from recreport.pages import displays
from recreport.render.figures import Figure
from recreport.render.page import Page, display, pages_of
from recreport.render.scorecard import ScoreLine
from recreport.render.tables.model import Table


@dataclass(frozen=True)
class SummaryFacts:
    simulated: bool


class SummaryPage(Page[SummaryFacts], section="summary"):
    def size(self, what: str) -> int:
        """The number of users, rows, repetitions or periods; 0 where the study has no such thing."""
        row = self.row(measure="study", statistic=what)
        return int(row.value) if row else 0

    @property
    def recurrences(self) -> str:
        """What a user has a value for each of, and is counted once in: repetitions, periods or nothing."""
        return " and ".join(filter(self.size, ("repetitions", "periods")))

    @cached_property
    def meaning(self) -> str:
        """The first sentence of the primary metric's meaning, as a phrase."""
        sentence = self.results.measures[self.study.primary].meaning.partition(". ")[0].removesuffix(".")
        is_acronym = not sentence[1:2].islower()
        return sentence if is_acronym else sentence[0].lower() + sentence[1:]

    @cached_property
    def lines(self) -> list[ScoreLine]:
        """Every section's lines on the pair that the first of them is about."""
        lines = [line for page in pages_of(self).values() for line in page.score_lines()]
        # A line on one scenario, such as the latest period, is what the answer rests on.
        lines.sort(key=lambda line: not line.change.scenario)
        return [line for line in lines if line.change[3:5] == lines[0].change[3:5]]

    @display
    def scorecard(self) -> Figure | None:
        """One line alone would only repeat the answer, and without sizes there is nothing to draw."""
        lines = self.lines
        if len(lines) < 2 or not any(line.has_size for line in lines):
            return None
        system, baseline = lines[0].change.system, lines[0].change.versus
        caption = f"The change with {system} in place of {baseline}."
        caption += " Periods are pooled unless one is named." * bool(self.size("periods"))
        caption += (
            f" A bar is the {self.level} interval, the range that the true change is likely to lie in. "
            "Unclear means that chance could explain it."
        )
        if any(line.is_unclear_among_many for line in lines):
            caption += (
                " Among so many bars, some can miss zero by luck, "
                "so this page is stricter than the sections, which each compare fewer."
            )
        if any(line.style == "points" for line in lines):
            caption += " Pts are points out of 100."
        alt = "; ".join(
            f"{line.name} {line.size + ', ' if line.has_size else ''}{line.verdict}" for line in lines
        )
        return self.figure("scorecard", "scorecard", lines, caption=caption, alt=f"Scorecard: {alt}.")

    @display
    def sparklines(self) -> Table | None:
        study = self.study
        # Weighted values have means, but no distribution to draw.
        if not study.systems or study.is_weighted:
            return None
        caption = f"How {self.label(study.primary)} varies over {study.unit}s"
        caption += f" and {self.recurrences}" * bool(self.recurrences)
        if study.featured != study.systems:
            best = "best" if self.is_directed(study.primary) else "highest"
            caption += f", for the baseline and the systems with the {best} means"
        caption += f". {displays.interval_key(self)}{displays.DENSITY_KEY}{displays.trimmed_key(self)}"
        return displays.sparkline_table(
            self, study, "summary", study.primary, caption, systems=study.featured
        )
