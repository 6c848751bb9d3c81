"""The section on runs that hold several sampled lists for each request."""

from dataclasses import dataclass

from recreport.render.page import Page, display
from recreport.render.tables.columns import column
from recreport.render.tables.model import Table
from recreport.results import Row

_MOST_DESCRIBED = 3


@dataclass(frozen=True)
class SampledRun:
    """How many lists a system has for each request, and how the primary metric varies among them."""

    system: str
    least: Row
    most: Row
    sd: Row | None


class DrawsPage(Page[None], section="draws"):
    @property
    def runs(self) -> list[SampledRun]:
        return [
            SampledRun(
                least.system,
                least,
                self.require(least, statistic="most-draws"),
                self.row(least, measure=self.study.primary, statistic="draw-sd"),
            )
            for least in self.rows("least-draws", measure="study")[:_MOST_DESCRIBED]
        ]

    @display
    def scores(self) -> Table | None:
        columns = [
            column("Expected", "mean"),
            column("Lowest draw", "draw-min"),
            column("Highest draw", "draw-max"),
            column("SD over draws"),
            column("SD of the mean", "draw-sd-of-mean"),
        ]
        return self.table(
            "draws",
            self.rows("draw-sd", measure=self.study.metrics),
            by={"measure": "Metric", "system": "System"},
            columns=columns,
            same_digits=True,
            caption=f"Scores over draws, averaged over {self.study.unit}s. "
            "The last column is how much the overall mean would vary if each were served one draw.",
        )
