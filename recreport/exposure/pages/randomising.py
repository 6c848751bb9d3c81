"""The section on what shuffling fixed lists would cost and buy."""

import math
from dataclasses import dataclass
from functools import cached_property

from recreport.render.figures import Figure
from recreport.render.page import Page, display
from recreport.render.tables.columns import column
from recreport.render.tables.model import Table
from recreport.results import Row


@dataclass(frozen=True)
class RandomisingFacts:
    depth: int
    """The rank down to which lists are shuffled."""
    policies: list[str]
    """The measures of the policies that could be tried."""
    plackett_luce_draws: int | None
    """How many times that policy is sampled for each list; None where no list has scores."""


class RandomisingPage(Page[RandomisingFacts], section="randomising"):
    @cached_property
    def relevance_kept(self) -> list[Row]:
        """What each policy keeps of the leading candidate's relevance, or else of the first system's."""
        kept = self.rows("relevance-kept")
        system = self.study.lead if any(row.system == self.study.lead for row in kept) else kept[0].system
        return [row for row in kept if row.system == system and math.isfinite(row.value)]

    @display
    def trade_off(self) -> Figure | None:
        return self.figure(
            "lines",
            "randomising",
            self.curves("trade-off", system=self.study.featured),
            panel="measure",
            markers=True,
            height=1.7,
            x="Normalised disparity: 0 is a uniform shuffle, 1 the list as given",
            y="Normalised relevance",
            caption=f"Relevance against disparity as each list, down to rank {self.facts.depth}, is "
            "re-ranked at random. A curve that stays high towards the left gives up little for a more even "
            "spread.",
            alt="Curves of relevance against disparity, one for each system.",
        )

    @display
    def areas(self) -> Table | None:
        columns = [column("n", shows="n")]
        for policy in self.facts.policies:
            columns.append(column(f"{self.label(policy)}: area", measure=policy))
            columns.append(column("Kept", "relevance-kept", measure=policy, style="percent"))
        first_of_system: dict[str, Row] = {}
        for area in self.rows("ee-auc"):
            first_of_system.setdefault(area.system, area)
        return self.table(
            "randomising",
            list(first_of_system.values()),
            by=["system"],
            columns=columns,
            caption="For each policy, the area under its curve and the relevance kept at half the "
            "disparity, from a random sample of n lists.",
        )
