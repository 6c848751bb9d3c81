"""The section on how far the raters can be trusted."""

import math
from dataclasses import dataclass
from functools import cached_property

from recreport.render.page import Page, display
from recreport.render.tables.columns import column
from recreport.render.tables.model import Table
from recreport.results import SOME, Row
from recreport.user_studies.pages.placing import appendix_of
from recreport.user_studies.pages.user_study import COUNTS, UserStudyFacts

RELIABLE_ALPHA = 0.667
"""The least alpha at which Krippendorff (Content Analysis, 2004) accepts even tentative conclusions."""
GOOD_ALPHA = 0.8
"""The least at which he relies on the labels."""


@dataclass(frozen=True)
class ChangedVerdict:
    """A comparison whose verdict depends on the outliers. It holds no number, so it can be published."""

    measure: str
    system: str
    versus: str


@dataclass(frozen=True)
class WithoutOutliers:
    """What leaving the outlying raters out does."""

    scenario: str
    """The scenario of the rows that leave them out."""
    means_withheld: bool
    """Whether subtraction would give the means of a few people, so that only verdicts are published."""
    changed: list[ChangedVerdict]


@dataclass(frozen=True)
class RaterFacts:
    without_outliers: WithoutOutliers | None
    """None where no rater is an outlier, or every one is."""


class RatersPage(Page[RaterFacts], section="raters"):
    appendix = property(appendix_of)
    reliable_alpha, good_alpha = RELIABLE_ALPHA, GOOD_ALPHA

    @cached_property
    def _user_study(self) -> UserStudyFacts:
        facts = self.facts_of("user-study", UserStudyFacts)
        assert facts is not None
        return facts

    @property
    def _questions(self) -> list[str]:
        return list(self._user_study.questions)

    def count(self, kind: str = "") -> int:
        """How many raters are "flagged", "unvarying", "discordant" or "compared"; by default, all."""
        return int(self.require(measure=COUNTS, statistic=f"{kind}-raters" if kind else "raters").value)

    @cached_property
    def alphas(self) -> list[Row]:
        """Krippendorff's alpha for each question on which raters share explanations."""
        return self.rows("ordinal-alpha", measure=self._questions)

    @cached_property
    def alpha(self) -> Row | None:
        """The first that is defined."""
        return next((alpha for alpha in self.alphas if math.isfinite(alpha.value)), None)

    @property
    def grades(self) -> list[str]:
        """Whether agreement is "good", "fair" or "poor"; then any other grade in its interval."""
        assert self.alpha is not None
        values = [self.alpha.value, *([self.alpha.low, self.alpha.high] if self.alpha.has_interval else [])]
        grades = (
            "good" if one >= GOOD_ALPHA else "fair" if one >= RELIABLE_ALPHA else "poor" for one in values
        )
        return list(dict.fromkeys(grades))

    @property
    def agreement_is_headline(self) -> bool:
        return self.alpha is not None and not (self.appendix or self.has_section("online"))

    @property
    def changed(self) -> list[ChangedVerdict]:
        return self.facts.without_outliers.changed if self.facts.without_outliers else []

    @property
    def primary_verdict_changes(self) -> bool:
        return any(verdict.measure == self._user_study.primary for verdict in self.changed)

    @property
    def verdicts_were_rechecked(self) -> bool:
        return bool(self.facts.without_outliers and self.rows("t-test-p", measure=self._questions))

    @display
    def agreement(self) -> Table | None:
        columns = [
            column("Same answer", "exact-agreement", style="percent"),
            column("Kappa", "kappa"),
            column("Linear kappa", "linear-kappa"),
            column("Quadratic kappa", "quadratic-kappa"),
            column("Fleiss’s kappa", "fleiss-kappa"),
            column("Ordinal alpha"),
        ]
        return self.table(
            "agreement",
            self.alphas,
            by={"measure": "Question"},
            columns=columns,
            same_digits=True,
            caption=f"Agreement on the explanations that two or more raters judged, with {self.level} "
            "intervals. For each kappa and for Krippendorff’s alpha, 0 is chance and 1 is perfect. "
            "The weighted kappas and alpha give credit for a near miss.",
        )

    @display
    def majorities(self) -> Table | None:
        """On the first question of each kind."""
        first_of_kind: dict[str, str] = {}
        for question, kind in self._user_study.questions.items():
            first_of_kind.setdefault(kind, question)
        columns = [
            column("n", shows="n"),
            column("Majority for", style="percent"),
            column("Against", "majority-against", style="percent"),
            column("No majority", "no-majority", style="percent"),
        ]
        return self.table(
            "majorities",
            [row for name in first_of_kind.values() for row in self.rows("majority-for", measure=name)],
            by={"measure": "Question", "pair": "System"},
            columns=columns,
            caption="Majority votes: the share of explanations on which over half of the raters were for, or "
            "against. A rating counts by its side of the scale’s middle. "
            "Intervals take these raters as given.",
        )

    @display
    def with_and_without_outliers(self) -> Table | None:
        if (without := self.facts.without_outliers) is None:
            return None
        by = {"measure": "Question"}
        if without.means_withheld:
            rows = self.alphas
            columns = [column("All raters"), column("Without outliers", scenario=without.scenario)]
            caption = "Krippendorff’s alpha with and without the outliers."
        else:
            by["pair"] = "Comparison"
            rows = self.rows(["mean-difference", "preference"], measure=self._questions)
            rows = rows or self.rows("mean", measure=self._questions)
            test = {"statistic": "t-test-p"}
            columns = [
                column("All raters", mark=test),
                column("Without outliers", scenario=without.scenario, mark=test),
                column(
                    "Alpha without them",
                    "ordinal-alpha",
                    digits=2,
                    system="",
                    versus="",
                    scenario=without.scenario,
                ),
            ]
            caption = (
                "The results with and without the outliers: differences in means, or for a preference its "
                "share. A star marks a clear one."
            )
        caption += " Every other result includes all raters."
        return self.table("without-outliers", rows, by=by, columns=columns, same_digits=True, caption=caption)

    @display
    def make_up(self) -> Table | None:
        return self.table(
            "make-up",
            self.rows("share-of-raters", group=SOME),
            by=["group"],
            columns=[column("Raters", shows="n"), column("Share", style="percent", digits=0)],
            caption=f"Who the raters are. Groups of under {self.study.min_group_size} are merged.",
        )
