"""The section on expected exposure for each request."""

from dataclasses import dataclass
from functools import cached_property

from recreport.exposure.pages import concentration
from recreport.exposure.pages.concentration import (
    compared_column,
)
from recreport.pages import displays
from recreport.pages.comparisons import Comparison, compare
from recreport.render.page import Page, display
from recreport.render.report import Tabs
from recreport.render.tables.columns import column
from recreport.render.tables.model import Table
from recreport.results import Outline, Row

_LOSS = "ee-l"


@dataclass(frozen=True)
class ExpectedExposureFacts:
    is_geometric: bool
    """Whether the browsing model is geometric, which is the one that has normalised measures."""
    stochastic: list[str]
    """The systems with several sampled lists for a request."""
    adjusted_measures: list[str]
    """The normalised and the debiased measures."""
    groupings: list[str]
    is_pooled: dict[str, bool]
    """For each item attribute, whether its smaller groups were pooled."""


def featured_candidate(study: Outline, stochastic: list[str]) -> str:
    """The best candidate that is stochastic, or else the best."""
    return next((name for name in study.candidates if name in stochastic), study.lead)


class ExpectedExposurePage(Page[ExpectedExposureFacts], section="expected-exposure"):
    @cached_property
    def comparison(self) -> Comparison | None:
        """The featured candidate's loss against the baseline's."""
        system = featured_candidate(self.study, self.facts.stochastic)
        return compare(self, self.study, system, _LOSS) if system else None

    @property
    def baseline_loss(self) -> Row:
        return self.require(measure=_LOSS, statistic="mean", system=self.study.baseline)

    @cached_property
    def unequal_lengths(self) -> tuple[float, float] | None:
        return concentration.unequal_lengths(self)

    @property
    def is_disparity_fixed(self) -> bool:
        """Whether disparity depends on nothing but the length of a list."""
        return self.facts.is_geometric and not self.facts.stochastic

    @display
    def of_items(self) -> Table | None:
        return self._spread("ee", "", "items")

    @display
    def adjusted(self) -> list[Table]:
        caption = ""
        if self.facts.is_geometric:
            caption += (
                "Normalised expected exposure, which runs from 0 to 1 between the least and the most "
                "that a full list of candidates can score. "
            )
        if self.facts.stochastic:
            caption += (
                "Few draws overstate disparity and loss; "
                "the debiased values remove that wherever there are two or more."
            )
        return displays.means_tables(self, self.study, "ee-normalised", self.facts.adjusted_measures, caption)

    @display
    def differences(self) -> Table | None:
        with_key = not self.has_section("differences")
        return displays.differences_table(self, self.study, "ee-differences", _LOSS, with_key=with_key)

    @display
    def of_item_groups(self) -> Tabs:
        tables = {}
        for name, is_pooled in self.facts.is_pooled.items():
            subject = f"the groups of {name}" + ", with the smaller ones pooled" * is_pooled
            tables[name] = [self._spread(["ee-by", name], name, subject)]
        return Tabs(tables, printed=1)

    @display
    def by_user_group(self) -> Table | None:
        if not self.facts.groupings:
            return None
        name, *others = self.facts.groupings
        caption = f"EE-L by {name}. The supplement has the gaps and their tests"
        caption += ", and the other groupings." if others else "."
        return displays.sparkline_table(
            self,
            self.study,
            "ee-subgroups",
            _LOSS,
            caption,
            systems=[self.study.baseline, *([self.comparison.system] if self.comparison else [])],
            groups=self.study.groups[name],
            extremes=False,
        )

    def _spread(self, id: str | list[str], attribute: str, subject: str) -> Table | None:
        """Disparity and relevance get lines of their own for items under sampled lists, and else columns."""
        study, in_full = self.study, bool(self.facts.stochastic) and not attribute
        means = [
            mean
            for measure in ([_LOSS, "ee-d", "ee-r"] if in_full else [_LOSS])
            for mean in self.rows("mean", measure=measure, group=attribute, system=study.featured)
        ]
        columns = [
            compared_column(self, "Mean", "mean"),
            column("Density", shows="sparkline"),
            column("Median", "median"),
            column("SD", "sd"),
            column(f"Against {study.baseline}", "mean-difference", versus=study.baseline, style="signed"),
        ]
        if not in_full:
            columns.append(column("Mean EE-D", measure="ee-d", shows="value", like="mean"))
            columns.append(column("Mean EE-R", measure="ee-r"))
        by = ["measure", "system"] if in_full else ["system"]
        caption = f"{'Expected exposure' if in_full else 'EE-L'} of {subject}, over {study.unit}s."
        return self.table(id, means, by=by, columns=columns, caption=caption)
