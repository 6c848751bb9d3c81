"""The section on the exposure of items and their groups."""

import math
from dataclasses import dataclass
from functools import cached_property

from recreport.exposure.outside import is_mostly_outside_catalogue, most_outside_catalogue
from recreport.exposure.pages import concentration, targets
from recreport.exposure.pages.concentration import (
    ITEMS,
    Evenness,
    change_column,
    compared_column,
    starred_table,
)
from recreport.exposure.pages.targets import GroupExposure, InfiniteDivergence
from recreport.render.figures import Figure
from recreport.render.page import Page, display
from recreport.render.scorecard import ScoreLine
from recreport.render.tables.columns import column
from recreport.render.tables.model import Table
from recreport.results import Row

_NOTABLE_SHARE_OUTSIDE = 0.1


@dataclass(frozen=True)
class ExposureFacts:
    """The settings that the methods describe, and the groups that were measured."""

    is_cascade: bool
    stop: float | None
    """A cascade's chance of stopping on a relevant item; None where that depends on the grade."""
    is_graded: bool
    candidates: str
    is_fractional: bool
    has_partial_catalogue: bool
    groups: dict[str, list[str]]
    """For each item attribute, the labels of its groups that have rows."""


class ExposurePage(Page[ExposureFacts], section="exposure"):
    @property
    def has_headline(self) -> bool:
        return not is_mostly_outside_catalogue(self)

    @cached_property
    def notable_share_outside(self) -> Row | None:
        """The largest share of exposure outside the catalogue, if page one must mention it."""
        share = most_outside_catalogue(self)
        return share if share and share.value > _NOTABLE_SHARE_OUTSIDE else None

    @property
    def shares_outside(self) -> list[Row]:
        """Each system's share of exposure outside the catalogue, with the largest first."""
        shares = self.rows("share-outside", measure=ITEMS)
        return sorted(shares, key=lambda share: -share.value)

    @cached_property
    def evenness(self) -> Evenness:
        return concentration.evenness(self, ITEMS)

    @cached_property
    def headline_evenness(self) -> Evenness | None:
        return self.evenness.on_page_one()

    def score_lines(self) -> list[ScoreLine]:
        return concentration.score_lines(self, "Inequality between items (Gini)", ITEMS, "gini")

    @property
    def catalogue_size(self) -> float:
        return self.require(measure=ITEMS, statistic="items").value

    @cached_property
    def ideal_gini(self) -> Row | None:
        gini = self.require(measure=ITEMS, statistic="ideal-gini", system=self.study.baseline)
        return gini if math.isfinite(gini.value) else None

    @cached_property
    def runs_with_lower_gini(self) -> Row | None:
        """In how many of several runs the leading candidate's Gini is below the baseline's."""
        study = self.study
        return self.row(measure=ITEMS, statistic="gini-lower-in", system=study.lead, versus=study.baseline)

    @cached_property
    def unequal_lengths(self) -> tuple[float, float] | None:
        return concentration.unequal_lengths(self)

    @property
    def infinite(self) -> list[InfiniteDivergence]:
        return targets.infinite_divergences(self, ITEMS)

    @cached_property
    def groups(self) -> dict[str, GroupExposure]:
        return targets.group_exposures(self, ITEMS, self.facts.groups)

    @display
    def overview(self) -> Table | None:
        columns = [
            compared_column(self, "Gini", "gini"),
            change_column(self, "gini"),
            column("Held by top tenth", "top-tenth-share", style="percent", digits=1),
        ]
        if most_outside_catalogue(self):
            title = "Items not in the data" if self.facts.has_partial_catalogue else "Outside catalogue"
            columns.append(column(title, "share-outside", style="percent", digits=1))
        caption = "Exposure over items. Gini runs from 0, where all get the same, to nearly 1."
        return starred_table(self, "exposure", self.rows("gini", measure=ITEMS), columns, caption)

    @display
    def divergences(self) -> Table | None:
        return targets.divergence_table(self, ITEMS, "items", ["l2-to-ideal", "kl-to-ideal", "js-to-ideal"])

    @display
    def lorenz_curves(self) -> Figure | None:
        return concentration.concentration_figure(self, ITEMS, "item")

    @display
    def group_displays(self) -> list[object]:
        return [groups.displays for groups in self.groups.values()]
