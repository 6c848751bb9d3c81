"""The section on how each system's scores are distributed."""

from dataclasses import dataclass
from functools import cached_property

from recreport.pages import displays
from recreport.render.figures import Figure
from recreport.render.numbers import digits_for
from recreport.render.page import Page, display
from recreport.render.report import Tabs, in_order
from recreport.render.tables.model import Table
from recreport.results import Row

_MOST_PANELS = 6


@dataclass(frozen=True)
class DistributionFacts:
    per_user: str
    """The scenario of the rows that count each user once, or "" if rows are users already."""


class DistributionPage(Page[DistributionFacts], section="distribution"):
    @cached_property
    def mean(self) -> Row:
        """That of the system that the sentences describe."""
        return self.require(measure=self.study.primary, statistic="mean", system=self.study.ranked[0])

    @cached_property
    def median(self) -> Row:
        """Of users who recur in several scenarios, that of their own means."""
        scenario = self.facts.per_user if self.study.unit == "user" else ""
        return self.require(self.mean, statistic="median", scenario=scenario)

    @property
    def is_share(self) -> bool:
        return displays.is_share(self, self.study.primary)

    @property
    def digits(self) -> int:
        return digits_for([self.mean])

    @property
    def best_word(self) -> str:
        return "best" if self.is_directed(self.study.primary) else "highest"

    @cached_property
    def share_at_zero(self) -> Row | None:
        share = self.row(self.mean, statistic="share-zero")
        return share if share and share.value > 0 else None

    @cached_property
    def better_median(self) -> Row | None:
        """The best median, if it is not that of the system with the best mean."""
        best = self.best(self.rows("median", measure=self.study.primary, scenario=self.median.scenario))
        return best if best and self.median.has_value and best.value != self.median.value else None

    @display
    def by_measure(self) -> Tabs:
        return Tabs(
            {
                measure: [self._sparklines(measure), self._per_user(measure), self._histograms(measure)]
                for measure in self.study.metrics
            }
        )

    def _sparklines(self, measure: str) -> Table | None:
        study = self.study
        lists_more = study.featured != study.systems and not displays.has_many_systems(study)
        if measure == study.primary and self.has_section("summary") and not lists_more:
            return None
        caption = (
            f"The distribution of {self.label(measure)} over {study.unit}s. {displays.sparkline_key(self)}"
        )
        return displays.sparkline_table(self, study, ["distribution", measure], measure, caption)

    def _per_user(self, measure: str) -> Table | None:
        if not (scenario := self.facts.per_user) or (
            self.study.unit == "user" and measure != self.study.primary
        ):
            return None
        rows = "requests" if self.study.unit == "request" else "periods or repetitions"
        caption = f"Each user’s mean {self.label(measure)} over their {rows}, so that every user counts once."
        return displays.sparkline_table(
            self,
            self.study,
            ["per-user", measure],
            measure,
            caption,
            scenario=scenario,
            # Its interval would leave out the variation between runs, and so contradict the mean's own.
            with_mean=self.study.unit == "request",
        )

    def _histograms(self, measure: str) -> Figure | None:
        study, label = self.study, self.label(measure)
        if measure != study.primary or displays.is_share(self, measure):
            return None
        curves = self.curves(["histogram", "density"], measure=measure, system=study.featured)
        return self.figure(
            "histograms",
            ["histogram", measure],
            in_order(curves, study.systems),
            x=label,
            y=f"Share of {study.unit}s",
            caption=f"The share of {study.unit}s in each band of {label}. The line is the density, "
            f"leaving out any spike at zero.{displays.trimmed_key(self)}",
            alt="A histogram with a density curve for each system.",
        )

    @display
    def ecdfs(self) -> list[Figure | None]:
        study = self.study
        graded = [measure for measure in study.metrics if not displays.is_share(self, measure)]
        return [
            self.figure(
                "lines",
                ["ecdf", suffix],
                in_order(self.curves("ecdf", measure=measures, system=study.featured), study.systems),
                panel="measure",
                x="Score",
                y=f"Share of {study.unit}s",
                percent="y",
                share="y",
                height=1.6,
                caption=f"The share of {study.unit}s that score at most each value. "
                "A line that lies lower and further right has more high scores.",
                alt="Cumulative distributions of each metric, one line for each system.",
            )
            for suffix, measures in displays.batches(graded, _MOST_PANELS).items()
        ]
