"""The section on means and tests."""

from functools import cached_property

from recreport.pages import displays
from recreport.pages.comparisons import Comparison, Tally, by_verdict, compare, tally
from recreport.pages.scorecard import measure_lines
from recreport.render.figures import Figure
from recreport.render.page import Page, display
from recreport.render.report import Tabs, in_order
from recreport.render.scorecard import ScoreLine
from recreport.render.tables.columns import OWN, column
from recreport.render.tables.model import Table
from recreport.results import ANY, Row, Verdict

_CORRECTIONS = {
    "holm": "Holm’s method",
    "bonferroni": "Bonferroni’s method",
    "bh": "Benjamini and Hochberg’s method",
    "none": "",
}
_MOST_IN_FULL = 2


class EstimatesPage(Page[None], section="estimates"):
    @cached_property
    def tally(self) -> Tally:
        return tally(self, self.study, self.study.primary)

    @property
    def is_tallied(self) -> bool:
        """Whether there are too many candidates for a sentence each."""
        return len(self.study.candidates) > _MOST_IN_FULL

    @cached_property
    def comparisons(self) -> list[Comparison]:
        named = self.study.candidates[:1] if self.is_tallied else self.study.candidates
        return [compare(self, self.study, system, self.study.primary) for system in named]

    def score_lines(self) -> list[ScoreLine]:
        return measure_lines(self, self.study)

    @property
    def others_ahead(self) -> list[str]:
        """The systems that clearly beat the baseline, where the leading candidate does not."""
        is_directed = self.is_directed(self.study.primary)
        return self.tally.ahead if is_directed and self.study.lead not in self.tally.ahead else []

    @cached_property
    def best_mean(self) -> Row | None:
        return self.row(measure=self.study.primary, statistic="mean", system=self.study.ranked[0])

    @cached_property
    def secondary(self) -> dict[Verdict, list[str]]:
        """The labels of the secondary metrics on which the leading candidate clearly differs, by verdict."""
        study = self.study
        clear = self.clear(
            "mean-difference", measure=study.metrics[1:], system=study.lead, versus=study.baseline
        )
        return {
            verdict: [self.label(claim.estimate.measure) for claim in claims]
            for verdict, claims in by_verdict(clear).items()
        }

    @property
    def correction(self) -> str:
        return _CORRECTIONS[self.study.correction]

    @property
    def means_repeat_page_one(self) -> bool:
        return len(self.study.metrics) == 1 and self.has_section("summary") and self.has_section("details")

    @cached_property
    def _means_of_many(self) -> list[Row]:
        ranked = self.study.ranked if displays.has_many_systems(self.study) else []
        return [
            mean for name in ranked for mean in self.rows("mean", measure=self.study.primary, system=name)
        ]

    @property
    def best_word(self) -> str:
        return "best" if self.is_directed(self.study.primary) else "highest"

    @display
    def ladder(self) -> Figure | None:
        label = self.label(self.study.primary)
        return self.figure(
            "ladder",
            "ladder",
            self._means_of_many,
            x="Place by mean",
            y=label,
            caption=f"Every system’s mean {label} with its {self.level} interval, {self.best_word} first.",
            alt=f"The mean and interval of every system, {self.best_word} first.",
        )

    @display
    def all_systems(self) -> Table | None:
        baseline, is_directed = self.study.baseline, self.is_directed(self.study.primary)
        columns = [
            column("Mean", best=True),
            column("Density", shows="sparkline"),
            column("Median", "median"),
            column("Difference", "mean-difference", style="signed", mark=OWN, versus=baseline),
            column("p", "t-test-p-adjusted", style="p", versus=baseline),
            column("Helped" if is_directed else "Higher", "helped", style="percent", versus=baseline),
            column("Hurt" if is_directed else "Lower", "hurt", style="percent", versus=baseline),
        ]
        caption = (
            f"Every system’s {self.label(self.study.primary)}, {self.best_word} first, and how it "
            f"compares with {baseline}. results.csv has every other statistic. {displays.sparkline_key(self)}"
        )
        means = self._means_of_many
        return self.table(
            "all-systems", means, by=["system"], columns=columns, same_digits=True, caption=caption
        )

    @display
    def means(self) -> list[Table]:
        study, caption = self.study, f"Means with {self.level} intervals."
        if self.tally.count:
            caption += " The best in each column is bold." * any(map(self.is_directed, study.metrics))
            caption += f" A star marks a clear difference from {study.baseline} by the t test"
            caption += ", after correction." if self.correction else "."
        return displays.means_tables(self, study, "means", study.metrics, caption)

    @display
    def tests(self) -> Tabs | None:
        if not self.study.paired:
            return None
        return Tabs({self.study.primary: [self._tests(True)], "Secondary metrics": [self._tests(False)]})

    def _tests(self, of_primary: bool) -> Table | None:
        study, is_cut = self.study, displays.has_many_systems(self.study)
        listed = study.featured if is_cut else ANY
        measures = study.metrics[:1] if of_primary else study.metrics[1:]
        differences = self.rows("mean-difference", measure=measures, system=listed, versus=listed)
        caption = f"Paired tests of {self.label(study.primary) if of_primary else 'the secondary metrics'}"
        caption += ", as p-values " + (
            f"adjusted by {self.correction}." if self.correction else "with no correction."
        )
        caption += f" A p-value under {self.results.alpha:g} rules chance out."
        if of_primary and not study.is_weighted:
            caption += (
                " The t test decides. Wilcoxon’s test answers another question: "
                f"whether the typical {study.unit} gains."
            )
        if self.row(measure="study", statistic="repetitions"):
            caption += " Only the t test allows for the variation between repetitions."
        return displays.tests_table(
            self,
            ["tests", "primary" if of_primary else "secondary"],
            in_order(differences, study.systems),
            caption + displays.ONLY_FEATURED * is_cut,
            names_measures=not of_primary,
        )
