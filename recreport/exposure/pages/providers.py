"""The section on the exposure of providers and their groups."""

from dataclasses import dataclass
from functools import cached_property

from recreport.exposure.outside import is_mostly_outside_catalogue
from recreport.exposure.pages import concentration, targets
from recreport.exposure.pages.concentration import (
    PROVIDERS,
    Evenness,
    ProviderShift,
    ascending,
    change_column,
    compared_column,
    leading_system,
    starred_table,
)
from recreport.exposure.pages.targets import GroupExposure, InfiniteDivergence
from recreport.render.page import Page, display
from recreport.render.report import Tabs, html_only
from recreport.render.tables.columns import column
from recreport.render.tables.model import Table
from recreport.results import SOME, Row


@dataclass(frozen=True)
class ProviderFacts:
    margin: float
    """The part of an equal share by which a provider's share must move to count as a gain or a loss."""
    top: int
    """A provider is shown if it is within this many places of the top of some list."""
    groups: dict[str, list[str]]
    """For each provider attribute, the labels of its groups that have rows."""
    listed: list[str]
    """The labels of the providers who have a share of their own."""


class ProvidersPage(Page[ProviderFacts], section="providers"):
    @cached_property
    def evenness(self) -> Evenness:
        return concentration.evenness(self, PROVIDERS)

    @cached_property
    def shift(self) -> ProviderShift | None:
        return concentration.provider_shift(self)

    @property
    def headline_shift(self) -> ProviderShift | None:
        is_stated = self.shift and self.shift.claim.is_headline and not is_mostly_outside_catalogue(self)
        return self.shift if is_stated else None

    @property
    def provider_count(self) -> float:
        return self.require(measure=PROVIDERS, statistic="providers").value

    @cached_property
    def never_shown(self) -> Row:
        return self.require(measure=PROVIDERS, statistic="never-shown", system=leading_system(self))

    @cached_property
    def largest_unknown_share(self) -> Row | None:
        """The most exposure that any system gives to items with no known provider, if any does."""
        shares = ascending(self.rows("share-unknown", measure=PROVIDERS))
        return shares[-1] if shares and shares[-1].value > 0 else None

    @property
    def infinite(self) -> list[InfiniteDivergence]:
        return targets.infinite_divergences(self, PROVIDERS)

    @cached_property
    def groups(self) -> dict[str, GroupExposure]:
        return targets.group_exposures(self, PROVIDERS, self.facts.groups)

    @display
    def overview(self) -> Table | None:
        baseline = self.study.baseline
        columns = [
            compared_column(self, "Gini", "gini"),
            change_column(self, "gini"),
            compared_column(self, "Never shown", "never-shown", "percent"),
            column("Gain", "gaining", style="percent", versus=baseline),
            column("Lose", "losing", style="percent", versus=baseline),
        ]
        caption = f"Exposure over providers. Never shown: in no list’s top {self.facts.top}."
        if self.study.candidates:
            caption += (
                f" A provider gains or loses if its share moves from {baseline}’s beyond chance, "
                f"and by over {100 * self.facts.margin:g}% of an equal share."
            )
        ginis = self.rows("gini", measure=PROVIDERS)
        return starred_table(self, "providers", ginis, columns, caption)

    @display
    def divergences(self) -> Table | None:
        statistics = ["kl-to-ideal", "js-to-ideal", "kl-to-custom"]
        return targets.divergence_table(self, PROVIDERS, "providers", statistics)

    @display
    def by_provider(self) -> Tabs:
        listed = self.facts.listed
        which = (
            "each provider"
            if len(listed) == self.provider_count
            else f"the {len(listed)} providers with most items"
        )
        return html_only(targets.share_table(self, PROVIDERS, "provider-shares", listed, which))

    @display
    def lorenz_curves(self) -> Tabs:
        return html_only(concentration.concentration_figure(self, PROVIDERS, "provider"))

    @display
    def movers(self) -> Table | None:
        if self.shift is None or not self.shift.claim.is_clear:
            return None
        lead, baseline = self.study.lead, self.study.baseline
        return self.table(
            "provider-movers",
            self.rows("share-change", measure=PROVIDERS, group=SOME, system=lead, versus=baseline),
            by={"group": "Provider"},
            columns=[column("Change in share, points", style="points")],
            caption=f"The providers who clearly gain and lose most with {lead} in place of {baseline}. "
            "They were picked for the size of their change, so they carry no interval.",
        )

    @display
    def group_displays(self) -> list[object]:
        return [groups.displays for groups in self.groups.values()]
