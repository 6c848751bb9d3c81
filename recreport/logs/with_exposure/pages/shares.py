"""The section on the exposure that each policy would give."""

from dataclasses import dataclass
from math import inf

from recreport.render.page import Page, display
from recreport.render.tables.columns import OWN, column
from recreport.render.tables.model import Table
from recreport.results import Claim, Measure

SHARE = Measure("log:exposure", "Share of exposure", (0.0, inf), higher_is_better=None)


@dataclass(frozen=True)
class ShareFacts:
    groups: list[str]
    by_slots: bool
    """Whether every slot counts alike, since examination is unknown."""


class SharePage(Page[ShareFacts], section="log-exposure"):
    @property
    def largest_shift(self) -> Claim | None:
        clear = self.clear("mean-difference", measure=SHARE.name, group=self.facts.groups)
        return max(clear, key=lambda claim: abs(claim.estimate.value), default=None)

    @display
    def shares(self) -> Table | None:
        study = self.study
        change = column(
            f"Points against {study.baseline}",
            "mean-difference",
            versus=study.baseline,
            style="points",
            mark=OWN,
        )
        return self.table(
            "log-exposure",
            [
                row
                for group in self.facts.groups
                for row in self.rows("mean", measure=SHARE.name, group=group, system=study.featured)
            ],
            by=["group", "system"],
            columns=[column("Share", style="percent"), change],
            caption=f"Each group’s share of the {'slots' if self.facts.by_slots else 'attention'}, with "
            f"{self.level} intervals. A star marks a clear change.",
        )
