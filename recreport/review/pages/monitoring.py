"""The section on change over periods."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from recreport.pages.comparisons import Comparison, compare
from recreport.pages.scorecard import score_line
from recreport.render.figures import Figure
from recreport.render.numbers import digits_for, value_of, value_with_interval
from recreport.render.page import Page, display
from recreport.render.report import Id, Tabs
from recreport.render.scorecard import ScoreLine
from recreport.render.tables.columns import column
from recreport.render.tables.model import Table
from recreport.results import SOME, Claim, Curve, Row

_MOST_MARKERS, _MOST_FLAGS, _MOST_GROUPS, _MOST_PERIODS, _MOST_TURNED = 15, 20, 8, 12, 3


@dataclass(frozen=True)
class MonitoringFacts:
    periods: dict[str, str]
    """Each period's name, in order, with the scenario of its rows."""
    steps: dict[str, tuple[str, str]]
    """For the scenario of each tested change, the names of the earlier and the later period."""
    groups: dict[str, list[str]]
    """The groups of each grouping that could be followed."""


@dataclass(frozen=True)
class Shift:
    """One system's change from one period to another."""

    mean: Claim
    shape_test: Row
    before: str
    after: str
    spreads: list[Row]
    """The standard deviations before and after."""

    @property
    def spread_digits(self) -> int:
        return digits_for(self.spreads)


class Mix(NamedTuple):
    """A system's latest change, split into who its users are and how they are served."""

    mix: Claim
    service: Claim
    grown: tuple[Row, Row]
    """The share of the group that grew most, before and after."""


class Finding(NamedTuple):
    hidden: Shift | None
    moved: Shift | None


class _ListView(NamedTuple):
    measure: str
    statistic: str
    axis: str
    is_share: bool
    caption: str


_LIST_VIEWS = {
    "List turnover": _ListView(
        "turnover",
        "mean",
        "New in the top 10",
        True,
        "The mean share of a user’s top 10 that was not there in the period before, among users with a list "
        "in both, with {level} intervals.",
    ),
    "Exposure": _ListView(
        "exposure",
        "gini",
        "Gini of exposure",
        False,
        "How unequally each period’s lists expose the catalogue. "
        "A period with fewer users looks more unequal.",
    ),
    "Cumulative exposure": _ListView(
        "exposure",
        "cumulative-gini",
        "Gini of exposure so far",
        False,
        "How unequally all lists up to each period expose the catalogue. "
        "It falls when a system rotates its items.",
    ),
    "Cumulative coverage": _ListView(
        "exposure",
        "cumulative-coverage",
        "Catalogue listed so far",
        True,
        "The share of the catalogue that has been in some list up to each period.",
    ),
}


class MonitoringPage(Page[MonitoringFacts], section="monitoring"):
    @cached_property
    def periods(self) -> list[str]:
        return list(self.facts.periods)

    @cached_property
    def _shifts(self) -> list[Shift]:
        changes = self.claims("mean-change", measure=self.study.primary, scenario=list(self.facts.steps))
        return [self._shift(change) for change in changes]

    def _shift(self, change: Claim) -> Shift:
        row = change.estimate
        names = self.facts.steps[row.scenario]
        spreads = self.rows(
            "sd",
            measure=row.measure,
            system=row.system,
            scenario=[self.facts.periods[name] for name in names],
        )
        return Shift(change, self.require(row, statistic="shift-p-adjusted"), *names, spreads)

    @cached_property
    def moved(self) -> list[Shift]:
        """The clear changes in a mean, the clearest first."""
        return sorted((one for one in self._shifts if one.mean.is_clear), key=lambda one: one.mean.p)

    @cached_property
    def hidden(self) -> list[Shift]:
        """The clear changes in a distribution that its mean does not show, the clearest first."""
        steady = (one for one in self._shifts if not (one.mean.is_clear or one.mean.threats))
        hidden = (one for one in steady if self.results.is_clear(one.shape_test))
        return sorted(hidden, key=lambda one: one.shape_test.value)

    @property
    def has_withheld(self) -> bool:
        """Whether a threat takes away the verdict on some change in a mean."""
        return any(one.mean.threats for one in self._shifts)

    def finding(self, on_page_one: bool) -> Finding:
        """The clearest shift of each kind. A change for the worse comes before one for the better."""
        hidden = (
            one for one in self.hidden if not on_page_one or self.results.survives_page_one(one.shape_test)
        )
        moved = (one for one in self.moved if not on_page_one or one.mean.is_headline)
        # The latest change has a sentence of its own.
        moved = (one for one in moved if one is not self.latest_shift)
        return Finding(next(hidden, None), min(moved, key=lambda one: one.mean.is_favourable, default=None))

    @cached_property
    def latest(self) -> Comparison | None:
        """The leading candidate against the baseline in the latest period, if both have values there."""
        latest = self.facts.periods[self.periods[-1]]
        comparison = compare(self, self.study, self.study.lead, self.study.primary, latest)
        return comparison if comparison.claim else None

    def score_lines(self) -> list[ScoreLine]:
        if not (self.latest and self.latest.claim):
            return []
        block, name = f"Latest period ({self.periods[-1]})", self.label(self.study.primary)
        return [score_line(self, block, name, self.latest.claim, is_primary=True)]

    @cached_property
    def pooled(self) -> Comparison:
        return compare(self, self.study, self.study.lead, self.study.primary)

    @cached_property
    def others_turned(self) -> list[Claim]:
        """The other candidates' clear differences in the latest period that pooling would not show."""
        keys = {"measure": self.study.primary, "versus": self.study.baseline}
        latest = self.clear("mean-difference", scenario=self.facts.periods[self.periods[-1]], **keys)
        return [
            claim
            for claim in latest
            if claim.estimate.system != self.study.lead
            and self.results.claim(self.require(claim.estimate, scenario="")).verdict is not claim.verdict
        ][:_MOST_TURNED]

    @cached_property
    def _latest_step(self) -> str:
        return next(step for step, names in self.facts.steps.items() if list(names) == self.periods[-2:])

    @cached_property
    def _followed(self) -> str:
        return self.study.lead if self.study.candidates else self.study.baseline

    @cached_property
    def difference_change(self) -> Claim | None:
        """How the leading candidate's difference from the baseline moved into the latest period."""
        keys = {"system": self.study.lead, "versus": self.study.baseline, "scenario": self._latest_step}
        return self.claim(None, measure=self.study.primary, statistic="difference-change", **keys)

    @cached_property
    def latest_shift(self) -> Shift | None:
        """The change into the latest period of the leading candidate, or of the only system."""
        key = self._followed, self._latest_step
        shifts = (
            one for one in self._shifts if (one.mean.estimate.system, one.mean.estimate.scenario) == key
        )
        return next((one for one in shifts if not math.isnan(one.mean.estimate.value)), None)

    def mix(self, on_page_one: bool) -> Mix | None:
        """The largest clear change in the mix, if it is at least half the size of the latest change."""
        if self.latest_shift is None:
            return None
        change = self.latest_shift.mean.estimate
        keys = {"measure": change.measure, "system": change.system, "scenario": change.scenario}
        claims = [
            claim
            for claim in self.clear("mix-change", group=SOME, **keys)
            if abs(claim.estimate.value) >= abs(change.value) / 2 and (claim.is_headline or not on_page_one)
        ]
        if (mix := max(claims, key=lambda claim: abs(claim.estimate.value), default=None)) is None:
            return None
        service = self.results.claim(self.require(mix.estimate, statistic="service-change"))
        (before,) = self.rows("share-before", group=self.facts.groups[mix.estimate.group], **keys)
        return Mix(mix, service, (before, self.require(before, statistic="share-after")))

    @property
    def latest_turnover(self) -> list[Row]:
        latest = self.facts.periods[self.periods[-1]]
        rows = self.rows("mean", measure="turnover", system=self.study.featured[:3], scenario=latest)
        return [row for row in rows if row.n]

    def _series(self, statistic: str, measure: str, **keys: Sequence[str]) -> list[Curve]:
        return self.curves(f"{statistic}-by-period", measure=measure, system=self.study.featured, **keys)

    def _over_time(self, id: Id, curves: list[Curve], **options: Any) -> Figure | None:
        markers = len(self.periods) <= _MOST_MARKERS
        return self.figure(
            "lines", id, curves, x="Period", x_names=self.periods, markers=markers, height=1.6, **options
        )

    @display
    def means(self) -> Figure | None:
        label = self.label(self.study.primary)
        return self._over_time(
            "period-means",
            self._series("mean", self.study.primary),
            y=f"Mean {label}",
            caption=f"Mean {label} in each period, with {self.level} intervals.",
            alt="Means over time with bands, one line for each system.",
        )

    @display
    def bands(self) -> Figure | None:
        label = self.label(self.study.primary)
        return self._over_time(
            "period-bands",
            self._series("band", self.study.primary),
            panel="system",
            y=label,
            caption=f"The median of {label} in each period. The band runs from the 10th to the 90th "
            f"percentile: it holds 80% of {self.study.unit}s, and is not an interval. "
            "It is left out where a period has too few people.",
            alt="Medians and percentile bands over time, one panel for each system.",
        )

    @display
    def flags(self) -> Table | None:
        digits, flagged = digits_for(one.mean.estimate for one in self._shifts), self.hidden + self.moved
        lines = [
            [
                one.mean.estimate.system,
                f"{one.before} → {one.after}",
                "Mean" if one.mean.is_clear else "Distribution only",
                value_with_interval(one.mean.estimate, "signed", digits),
                value_of(one.mean.test, "p"),
                value_of(one.shape_test, "p"),
            ]
            for one in flagged[:_MOST_FLAGS]
        ]
        caption = (
            f"{f'The {_MOST_FLAGS} clearest' if len(flagged) > _MOST_FLAGS else 'Clear'} changes in "
            f"{self.label(self.study.primary)}, with adjusted p-values. Each period is tested against the "
            "one before, and the last against the first."
        )
        header = ["System", "Periods", "What shifted", "Change in mean", "p, mean", "p, distribution"]
        return self.text_table("period-flags", header, lines, text_columns=3, caption=caption)

    @display
    def mix_table(self) -> Table | None:
        keys = {"system": self.study.featured, "group": SOME, "scenario": self._latest_step}
        return self.table(
            "period-mix",
            self.rows("mix-change", measure=self.study.primary, **keys),
            by={"system": "System", "group": "Grouping"},
            columns=[
                column("Who the users are", style="signed"),
                column("How they are served", "service-change", style="signed"),
            ],
            same_digits=True,
            caption=f"The change in mean {self.label(self.study.primary)} from {self.periods[-2]} to "
            f"{self.periods[-1]} in two parts: from the groups’ sizes, and within the groups.",
        )

    @display
    def gaps(self) -> Tabs:
        return Tabs({name: [self._gaps(name, groups)] for name, groups in self.facts.groups.items()})

    def _gaps(self, grouping: str, groups: list[str]) -> Figure | None:
        # Two groups have one gap.
        drawn = groups[: 1 if len(groups) == 2 else _MOST_GROUPS]
        cut = f" (the first {_MOST_GROUPS} groups)" * (len(groups) > _MOST_GROUPS)
        return self._over_time(
            ["period-gaps", grouping],
            self._series("gap", self.study.primary, group=drawn),
            panel="group",
            y="Gap to the rest",
            y_marks=[0],
            caption=f"Mean {self.label(self.study.primary)} minus that of everyone else, by {grouping}{cut}, "
            f"with {self.level} intervals.",
            alt="Gaps over time with bands, one panel for each group.",
        )

    @display
    def lists(self) -> Tabs:
        return Tabs({title: [self._list_view(title, view)] for title, view in _LIST_VIEWS.items()})

    def _list_view(self, title: str, view: _ListView) -> Figure | None:
        return self._over_time(
            ["period", view.measure, view.statistic],
            self._series(view.statistic, view.measure),
            y=view.axis,
            percent="y" * view.is_share,
            caption=view.caption.format(level=self.level),
            alt=f"{title} over time, one line for each system.",
        )

    @display
    def levels(self) -> Table | None:
        measure, scenarios = self.study.primary, list(self.facts.periods.values())[-_MOST_PERIODS:]
        means = [
            mean
            for system in self.study.featured
            for mean in self.rows("mean", measure=measure, system=system, scenario=scenarios)
        ]
        columns = [
            column("n", shows="n"),
            column("Mean"),
            column("Density", shows="sparkline"),
            column("Median", "median"),
            column("SD", "sd"),
        ]
        which = "each period" if len(self.periods) <= _MOST_PERIODS else f"the last {_MOST_PERIODS} periods"
        by, caption = {"system": "System", "scenario": "Period"}, f"{self.label(measure)} in {which}."
        return self.table("periods", means, by=by, columns=columns, same_digits=True, caption=caption)
