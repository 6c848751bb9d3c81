"""The section on catalogue health."""

import math
from dataclasses import dataclass
from functools import cached_property

from recreport.exposure.pages.concentration import (
    ITEMS,
    against_baseline,
    change_column,
    compared_column,
    leading_system,
    score_lines,
    starred_table,
)
from recreport.render.numbers import digits_for, value_of
from recreport.render.page import Page, display
from recreport.render.scorecard import ScoreLine
from recreport.render.tables.columns import Column, column
from recreport.render.tables.model import Table
from recreport.render.text import listing
from recreport.results import Claim, Row

_MOST_LIST_MEASURES = 3
_MEANINGS = {
    "Coverage": "Coverage is the share of the catalogue that appears there.",
    "Entropy": "Entropy, in nats, grows as all exposure spreads over more items.",
    "Popularity lift": "Lift is how much more popular the items are than the users’ own.",
    "Novelty": "Novelty grows with their rarity; its interval takes this training set as given.",
    "Diversity": "Diversity is how unlike each other a list’s items are.",
    "Miscalibration": "Miscalibration is how far a list’s mix is from its user’s history.",
}


@dataclass(frozen=True)
class HealthFacts:
    top: int
    """How many of a list's items were looked at."""
    list_measures: list[str]
    """The measures of novelty, diversity and miscalibration."""
    tiers: list[str]
    """The tiers of popularity; none without a training set."""
    has_diversity: bool
    has_miscalibration: bool


@dataclass(frozen=True)
class TradeOff:
    """The leading candidate's clear differences from the baseline, in the primary metric and in Gini."""

    mean: Claim
    gini: Claim


class HealthPage(Page[HealthFacts], section="catalogue-health"):
    @property
    def _coverage(self) -> str:
        return f"coverage@{self.facts.top}"

    @property
    def _popularity(self) -> str:
        return f"popularity@{self.facts.top}"

    @cached_property
    def coverage(self) -> Row:
        return self.require(measure=ITEMS, statistic=self._coverage, system=leading_system(self))

    @cached_property
    def baseline_coverage(self) -> Row | None:
        """None where the two cannot be compared, as with arms of unequal size."""
        is_comparable = self.row(self.coverage, **against_baseline(self, self._coverage))
        return self.row(self.coverage, system=self.study.baseline) if is_comparable else None

    @property
    def coverage_digits(self) -> int:
        return digits_for(self.rows(self._coverage, measure=ITEMS), "percent")

    @cached_property
    def lift(self) -> Claim | None:
        """That the leading system's lists differ in popularity from its users' histories."""
        lift = self.claim(measure=self._popularity, statistic="lift", system=leading_system(self))
        return lift if lift and math.isfinite(lift.estimate.value) else None

    @property
    def lift_digits(self) -> int:
        return digits_for(self.rows("lift", measure=self._popularity), "percent")

    @cached_property
    def trade_off(self) -> TradeOff | None:
        pair = {"system": self.study.lead, "versus": self.study.baseline}
        mean = self.claim(None, measure=self.study.primary, statistic="mean-difference", **pair)
        gini = self.claim(None, measure=ITEMS, statistic="gini-difference", **pair)
        return TradeOff(mean, gini) if mean and gini and mean.is_clear and gini.is_clear else None

    def score_lines(self) -> list[ScoreLine]:
        return score_lines(self, f"Catalogue shown in a top {self.facts.top}", ITEMS, self._coverage)

    def _mean_column(self, measure: str) -> Column:
        return column(self.label(measure), "mean", measure=measure, mark=against_baseline(self, "mean"))

    @display
    def overview(self) -> Table | None:
        columns = [
            compared_column(self, "Coverage", self._coverage, "percent"),
            change_column(self, self._coverage),
            compared_column(self, "Entropy", "entropy"),
        ]
        if self.facts.tiers:
            columns.append(column("Popularity lift", "lift", measure=self._popularity, style="percent"))
        columns += map(self._mean_column, self.facts.list_measures[:_MOST_LIST_MEASURES])
        meanings = [
            meaning for name, meaning in _MEANINGS.items() if any(name in one.header for one in columns)
        ]
        caption = f"What the top {self.facts.top} of the lists hold. {' '.join(meanings)}"
        return starred_table(self, "health", self.rows(self._coverage, measure=ITEMS), columns, caption)

    @display
    def by_tier(self) -> Table | None:
        if not (tiers := self.facts.tiers):
            return None
        columns = [column(f"Exposure, {tier}", f"{tier}-share", style="percent") for tier in tiers]
        columns += [self._mean_column(f"recall-{tier}@{self.facts.top}") for tier in tiers]
        sizes = [
            value_of(self.require(measure=ITEMS, statistic=f"{tier}-items"), "percent") for tier in tiers
        ]
        caption = (
            "Exposure and accuracy by popularity. The head, torso and tail each have about a third of the "
            f"training interactions, and hold {listing(sizes)} of the catalogue. "
            f"Recall is over those with a relevant item in the tier."
        )
        shares = self.rows("head-share", measure=ITEMS)
        return starred_table(self, "tiers", shares, columns, caption)
