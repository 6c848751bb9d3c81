"""The section on what raters say of each system."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from recreport.pages import displays
from recreport.pages.effects import Effects, GroupEffects
from recreport.pages.scorecard import group_lines, measure_lines
from recreport.render.figures import Figure
from recreport.render.numbers import show, value_of
from recreport.render.page import Page, display
from recreport.render.scorecard import ScoreLine
from recreport.render.tables.columns import OWN, column
from recreport.render.tables.model import Table
from recreport.results import Claim, Outline
from recreport.user_studies.pages.placing import appendix_of

COUNTS = "user-study"
"""The measure that counts of raters and answers are stored under."""
NO_PREFERENCE = 0.5
_MOST_BAR_SYSTEMS, _MOST_BAR_QUESTIONS = 12, 6


@dataclass(frozen=True)
class RatedText:
    """A system's wording with the best or the worst mean answer to the first question."""

    system: str
    end: Literal["best", "worst"]
    excerpt: str


@dataclass(frozen=True)
class UserStudyFacts:
    questions: dict[str, Literal["rating", "vote", "preference"]]
    """The kind of each question by its measure's name, the primary one first."""
    ratings: Outline | None
    votes: Outline | None
    levels: dict[str, dict[str, str]]
    """For each question with few enough levels: the statistic of each level's share, and its words."""
    texts: list[RatedText]
    least_readers: int
    """How many raters must have seen a wording for it to be quoted."""
    unread: list[str]
    """Columns of numbers that were not taken as questions."""
    sampled: list[str]
    """Those of "rater", "item" and "user" whose variation the intervals allow for."""
    given: list[str]
    """Those of "item" and "user" of which there are several, but too few for that."""
    unnamed_raters: bool
    own_recommendations: bool
    blinded: bool
    simulated: bool

    @property
    def primary(self) -> str:
        return next(iter(self.questions))

    @property
    def outlines(self) -> list[Outline]:
        return [outline for outline in (self.ratings, self.votes) if outline]


class UserStudyPage(Page[UserStudyFacts], section="user-study"):
    appendix = property(appendix_of)

    @property
    def is_main(self) -> bool:
        """Whether the primary question is the whole study's primary measure."""
        return self.results.main_measure == self.facts.primary

    @property
    def leads_page_one(self) -> bool:
        """Whether page one's table is that of the ratings."""
        return self.is_main

    def score_lines(self) -> list[ScoreLine]:
        if self.effects is None:
            return []
        about = self.effects.about
        lines = measure_lines(self, about, list(self.facts.questions))
        return lines + group_lines(self, about, list(about.groups))

    def count(self, what: str) -> int:
        return int(self.require(measure=COUNTS, statistic=what).value)

    @cached_property
    def effects(self) -> Effects | None:
        """None where the primary question is a preference."""
        primary, *others = self.facts.questions
        about = {"rating": self.facts.ratings, "vote": self.facts.votes}.get(self.facts.questions[primary])
        return Effects(self, about, others) if about else None

    @cached_property
    def preference(self) -> Claim | None:
        """The strongest preference: on the primary question if that is one, or else on any."""
        questions = list(self.facts.questions) if self.effects else [self.facts.primary]
        strongest = self.best(self.rows("preference", measure=questions))
        return self.results.claim(strongest) if strongest else None

    @cached_property
    def position_bias(self) -> Claim | None:
        """That raters favour one side. None where the sides were not swapped."""
        share = self.claim(measure=COUNTS, statistic="first-shown-preference")
        return replace(share, null=NO_PREFERENCE) if share else None

    @cached_property
    def groups(self) -> GroupEffects | None:
        outlines = self.facts.outlines
        return GroupEffects(self, outlines[0], "raters") if outlines else None

    @property
    def _rating_levels(self) -> dict[str, str]:
        return self.facts.levels.get(self.facts.ratings.primary, {}) if self.facts.ratings else {}

    @property
    def top_rating_is_unused(self) -> bool:
        """If so, the scale may really end lower than the study says."""
        if not (self.facts.ratings and self._rating_levels):
            return False
        shares = self.rows(list(self._rating_levels)[-1], measure=self.facts.ratings.metrics)
        return not any(share.value for share in shares)

    def _means(self, about: Outline, id: str, subject: str) -> list[Table]:
        caption = f"{subject}, with {self.level} intervals."
        if about.candidates:
            caption += " A star marks a clear difference from the baseline, after correction."
        return displays.means_tables(self, about, id, about.metrics, caption)

    @display
    def mean_ratings(self) -> list[Table]:
        if not (about := self.facts.ratings):
            return []
        low, high = self.results.measures[about.primary].bounds
        return self._means(about, "ratings", f"Mean ratings from {low:g} to {high:g}")

    @display
    def up_votes(self) -> list[Table]:
        about = self.facts.votes
        return self._means(about, "votes", "The share of votes that were up") if about else []

    @display
    def rating_shares(self) -> Figure | None:
        if not (about := self.facts.ratings):
            return None
        levels, questions = self._rating_levels, about.metrics[:_MOST_BAR_QUESTIONS]
        shares = [
            share
            for system in about.systems[:_MOST_BAR_SYSTEMS]
            for share in self.rows(list(levels), measure=questions, system=system)
        ]
        return self.figure(
            "diverging",
            "ratings",
            shares,
            levels=levels,
            x="Share of ratings",
            caption="How often each rating was given, in percent. Those above the middle of the scale lie "
            "right of zero, and those at the middle straddle it.",
            alt="Diverging stacked bars of the ratings, one bar for each system.",
        )

    @display
    def distribution(self) -> Table | None:
        if not (about := self.facts.ratings):
            return None
        caption = f"{self.label(about.primary)} over ratings. {displays.sparkline_key(self)}"
        return displays.sparkline_table(
            self, about, "rating-distribution", about.primary, caption, extremes=False
        )

    @display
    def preferences(self) -> Table | None:
        shares = self.rows("preference", measure=list(self.facts.questions))
        is_liking = all(self.results.measures[share.measure].higher_is_better for share in shares)
        chosen = "Preferred" if is_liking else "Chosen"
        columns = [
            column("n", shows="n"),
            column(chosen, style="percent", mark=OWN),
            column("Wins", "share-wins", style="percent"),
            column("Ties", "share-ties", style="percent"),
            column("Losses", "share-loses", style="percent"),
            column("p", "t-test-p-adjusted", style="p"),
        ]
        return self.table(
            "preferences",
            shares,
            by={"measure": "Question", "system": "System", "versus": "Against"},
            columns=columns,
            caption=f"Choices between two explanations. {chosen} counts a tie as half a win; "
            "a star marks a clear departure from 50%, after correction.",
        )

    @display
    def by_group(self) -> Table | None:
        return self.groups.table("rater-groups") if self.groups else None

    @display
    def rated_texts(self) -> Table | None:
        primary, lines = self.facts.primary, []
        for text in self.facts.texts:
            mean = self.require(measure=primary, statistic=f"{text.end}-text-mean", system=text.system)
            numbers = value_of(mean, digits=2), show(mean.n, "count")
            lines.append([text.system, text.end.capitalize(), text.excerpt, *numbers])
        return self.text_table(
            "rated-texts",
            ["System", "Rated", "Explanation", "Mean", "n"],
            lines,
            text_columns=3,
            caption=f"Each system’s wordings with the best and worst mean {self.label(primary)}, among those "
            f"that {self.facts.least_readers} raters or more saw. They were picked for being extreme, "
            "so luck is part of their means.",
        )

    @display
    def tests(self) -> list[Table | None]:
        return [self._tests(about) for about in self.facts.outlines]

    def _tests(self, about: Outline) -> Table | None:
        if about.paired:
            scope = "where one rater judged both systems’ explanations of a recommendation"
        else:
            scope = "between all of each system’s answers"
        differences = self.rows("mean-difference", measure=about.metrics)
        caption = f"Differences in {about.unit}s, {scope}. The p-values are adjusted."
        return displays.tests_table(self, ["rated-tests", about.unit], differences, caption)
