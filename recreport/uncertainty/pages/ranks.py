"""The section on the systems' ranks."""

from functools import cached_property

from recreport.pages.displays import MOST_LISTED, ONLY_FEATURED
from recreport.render.page import Page, display
from recreport.render.tables.columns import column
from recreport.render.tables.model import Table
from recreport.results import Claim, Row

_MOST_COLUMNS = 7


class RanksPage(Page[None], section="ranks"):
    @cached_property
    def ranks(self) -> list[Row]:
        return self.rows("rank", measure=self.study.primary)

    @property
    def has_many_systems(self) -> bool:
        return len(self.ranks) > MOST_LISTED

    @cached_property
    def first(self) -> Claim:
        """The claim that the system with the best mean beats every other."""
        return self.claims("lead-over-second")[0]

    @cached_property
    def contenders(self) -> list[str]:
        """The systems that the paired tests leave open as the best."""
        return [rank.system for rank in self.ranks if rank.low == 1]

    @cached_property
    def distances(self) -> list[Row]:
        return self.rows("rank-distance")

    @cached_property
    def other_orders(self) -> list[str]:
        """The labels of the metrics that clearly order the systems differently from the primary one."""
        return [self.label(claim.estimate.measure) for claim in self.clear("rank-distance")]

    @display
    def rank_table(self) -> Table | None:
        is_cut, measures = self.has_many_systems, self.study.metrics[:_MOST_COLUMNS]
        return self.table(
            "ranks",
            [rank for rank in self.ranks if not is_cut or rank.system in self.study.featured],
            by=["system"],
            columns=[column(self.label(name), measure=name, style="count") for name in measures],
            caption=f"Each system’s rank, and the ranks that paired tests leave open at the {self.level} "
            "level." + ONLY_FEATURED * is_cut,
        )

    @display
    def distance_table(self) -> Table | None:
        if not self.distances:
            return None
        caption = (
            f"How far each metric’s order lies from that of {self.label(self.study.primary)}. "
            "Unlike τ, the distance discounts swaps between systems that are nearly tied."
        )
        if (covered := self.distances[0].n) != len(self.ranks):
            caption += f" It covers the best {covered} systems."
        columns = [
            column("Kendall’s τ", "rank-tau", digits=2),
            column("Rank distance", digits=2),
            column("Adjusted p", "rank-distance-p-adjusted", style="p"),
        ]
        by = {"measure": "Order by"}
        return self.table("rank-distance", self.distances, by=by, columns=columns, caption=caption)
